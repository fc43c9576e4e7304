"""Read a road network from whatever holds it. Each format's library loads only when it is needed."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
from pyproj import CRS

from byroad.io.roads.columns import from_table
from byroad.io.roads.extent import box_around
from byroad.io.roads.formats import OSM_FORMATS, road_format
from byroad.io.roads.lines import RoadLines, check_size
from byroad.io.roads.tables import read_line_table
from byroad.io.tables.coordinates import parse_crs
from byroad.network.classes.recognise import Mode
from byroad.network.graph import Network
from byroad.network.health import describe
from byroad.network.locations import Points
from byroad.support.errors import ByroadError
from byroad.support.garbage import collector_paused
from byroad.support.progress import log

if TYPE_CHECKING:
    import networkx as nx


@collector_paused()
def read_network(
    source: str | PathLike[str] | gpd.GeoDataFrame | nx.Graph,
    *,
    layer: str | None = None,
    crs: Any = None,
    around: Points | None = None,
    margin: float = 2000.0,
    overpass_url: str | None = None,
    mode: Mode = "all",
    tolerance: float = 0.5,
    simplify: float = 0.0,
    join_crossings: bool | None = None,
    max_access: float = 1000.0,
    class_column: str | None = None,
    classes: Mapping[Any, str] | None = None,
) -> Network:
    """Read roads and build their graph. The arguments from `mode` on are those of `Network.from_lines`.

    Args:
        source: A road file, a GeoDataFrame, an OSMnx graph, or "osm" to download the roads `around` some points.
        layer: The layer, in a file with several that hold lines; or some of them, as "A,B".
        crs: The roads' CRS, in place of the file's own.
        around: The points that the roads are for; an array is taken as longitude and latitude.
            A download and an OSM PBF or XML file are clipped to their surroundings.
        margin: How many metres of roads to keep around those points.
        overpass_url: The server to download from, in place of BYROAD_OVERPASS_URL or the public one.
    """
    given_crs = None if crs is None else parse_crs(crs)
    if isinstance(source, str) and source.lower() == "osm":
        from byroad.io.roads.overpass import download_roads

        if around is None:
            raise ByroadError("To download roads, give the points that they are for (--points; in Python: around=).")
        roads = download_roads(box_around(around, margin), overpass_url)
    elif isinstance(source, str | PathLike):
        roads = _read_file(Path(source).expanduser(), layer, given_crs, around, margin)
    elif isinstance(source, gpd.GeoDataFrame | gpd.GeoSeries):
        roads = from_table(source.to_frame("geometry") if source.ndim == 1 else source, given_crs)
    else:
        from byroad.io.roads.graphs import read_graph

        roads = read_graph(source, given_crs)
    network = Network.from_lines(
        roads.table,
        node_ids=roads.node_ids,
        mode=mode,
        tolerance=tolerance,
        simplify=simplify,
        join_crossings=join_crossings,
        max_access=max_access,
        class_column=class_column,
        classes=classes,
    )
    log.info(describe(network))
    return network


def is_clipped_to_points(source: str) -> bool:
    """Tell whether `read_network` uses `around` for this source."""
    return source.lower() == "osm" or road_format(Path(source).expanduser()) in OSM_FORMATS


def _read_file(path: Path, layer: str | None, crs: CRS | None, around: Points | None, margin: float) -> RoadLines:
    if not path.exists():
        raise ByroadError(f"There is no file {path}. Give a road file, or 'osm' to download the roads.")
    form = road_format(path)
    if form not in OSM_FORMATS or around is None:  # a clipped file is streamed, so of any size
        check_size(path, size=path.stat().st_size)
    if form in OSM_FORMATS:
        from byroad.io.roads.osm_files import read_osm

        return read_osm(path, form, None if around is None else box_around(around, margin))
    if form == "overpass":
        from byroad.io.roads.overpass import read_reply

        return read_reply(path, str(path))
    if form == "graphml":
        from byroad.io.roads.graphs import load_graphml, read_graph

        return read_graph(load_graphml(path), crs)
    if form == "table":
        return from_table(read_line_table(path, layer), crs)
    from byroad.io.roads.layers import read_layer

    return from_table(read_layer(path, layer), crs)
