"""`byroad graph`."""

from pathlib import Path
from typing import Annotated

import typer

from byroad.cli.options import PointOptions, RoadOptions
from byroad.support.progress import log, step


def graph(
    roads: Annotated[str, typer.Argument(metavar="ROADS", help="A road file, or 'osm' to download the roads.")],
    point_options: PointOptions,
    road_options: RoadOptions,
    points: Annotated[
        Path | None, typer.Option("--points", metavar="POINTS", help="Also check how well the roads serve these.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the graph as .gpkg or .graphml.")
    ] = None,
) -> None:
    """Say whether a road network is fit for use, and export its graph."""
    from byroad.io.graph_files import check_graph_output, write_graph
    from byroad.network.health import check_network
    from byroad.views.health_report import health_report

    if output:
        check_graph_output(output, [roads, points])
    places = point_options.read(points, needed=()) if points else None
    network = road_options.read(roads, places)
    with step("Checking the network"):
        health = check_network(network, places)
    print(health_report(network, health), flush=True)
    if output:
        with step(f"Writing {output.name}"):
            write_graph(network, output, health.locations)
        log.info(f"Wrote {output}.")
