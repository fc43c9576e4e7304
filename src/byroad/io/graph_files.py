"""Write the paper's graph, with its road nodes, target nodes and connectors, for a GIS or a graph library."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from byroad.io.atomic import check_output, replacing
from byroad.io.tables.datasets import gdal_output
from byroad.network.build.edges import label_pieces
from byroad.network.explicit import explicit_graph
from byroad.network.graph import Network
from byroad.network.health import point_risks
from byroad.network.locations import Points
from byroad.support.columns import unused_name
from byroad.support.errors import ByroadError

_NOT_IN_XML = dict.fromkeys([*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF])
_OSMNX_VALUES = {  # the columns that OSMnx converts on loading, and what it accepts in them
    "osmid": r"-?\d+",
    **dict.fromkeys(("oneway", "reversed"), "True|False"),
    **dict.fromkeys(("bearing", "grade", "grade_abs", "speed_kph", "travel_time"), r"-?\d+(\.\d+)?(e[-+]\d+)?"),
}


def check_graph_output(path: str | Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any work is done, an output that `write_graph` could not or should not write."""
    check_output(path, inputs)
    if Path(path).suffix.lower() not in (".gpkg", ".graphml"):
        raise ByroadError(f"Can't tell the format of {path}. End its name in .gpkg or .graphml.")


def write_graph(network: Network, path: str | Path, points: Points | None = None) -> None:
    """Write a GeoPackage or GraphML file. Coordinates are in the roads' CRS, and lengths in metres."""
    check_graph_output(path)
    layers = _layers(network, np.empty((0, 2)) if points is None else points)
    with replacing(path) as draft:
        if draft.suffix.lower() == ".graphml":
            _write_graphml(draft, **layers)
            return
        with gdal_output(draft) as file:
            for name, layer in layers.items():
                if len(layer):
                    layer.to_file(file, layer=name, driver="GPKG", use_arrow=True)


def _layers(network: Network, points: Points) -> dict[str, gpd.GeoDataFrame]:
    locations = network.locate(points)
    graph = explicit_graph(network, locations)

    def layer(columns: pd.DataFrame, shapes: Any) -> gpd.GeoDataFrame:
        return gpd.GeoDataFrame(columns, geometry=network.to_geoseries(shapes).array)

    ends = graph.edges[["u", "v"]].to_numpy(np.int32)
    piece = label_pieces(np.ascontiguousarray(ends), len(graph.nodes))[ends[:, 0]]
    rank = np.argsort(np.argsort(-np.bincount(piece, graph.edges["length"]), kind="stable"))
    edges = graph.edges.drop(columns=["geometry", "road_row"]).assign(piece=rank[piece] + 1)
    for name, column in network.attributes.reindex(graph.edges["road_row"]).reset_index(drop=True).items():
        edges[unused_name(str(name), [*edges, "geometry", "geom", "fid", "key"])] = column
    rows = {
        "row": np.arange(len(locations)) + 1,
        "node": pd.Series(graph.point_node, dtype="Int64").where(locations.on_network),
        "access_distance": locations.access,
        "risk": point_risks(network, locations),
    }
    places = np.where(locations.has_coordinates, shapely.points(locations.xy), None)
    return {
        "edges": layer(edges, graph.edges["geometry"].to_numpy()),
        "nodes": layer(graph.nodes[["kind"]].reset_index(names="node"), shapely.points(graph.nodes[["x", "y"]])),
        "points": layer(pd.DataFrame(rows), places),
    }


def _write_graphml(path: Path, edges: gpd.GeoDataFrame, nodes: gpd.GeoDataFrame, points: gpd.GeoDataFrame) -> None:
    """Follow OSMnx: all values are text, with `x` and `y` on nodes and WKT on edges. `rows` has a node's points."""
    import networkx as nx

    rows = points["row"].astype(str).groupby(points["node"]).agg(" ".join)
    graph = nx.MultiGraph(crs=edges.crs.to_string())
    graph.add_nodes_from(enumerate(_records(nodes.get_coordinates().assign(kind=nodes["kind"], rows=rows))))
    clashes = [name for name in edges if name in _OSMNX_VALUES and not _suits_osmnx(edges[name])]
    edges = edges.rename(columns={name: unused_name(name, list(edges)) for name in clashes})
    lines = _records(edges.to_wkt(rounding_precision=-1))
    graph.add_edges_from((int(line.pop("u")), int(line.pop("v")), key, line) for key, line in enumerate(lines))
    nx.write_graphml(graph, path)


def _suits_osmnx(cells: pd.Series) -> bool:
    return bool(cells.dropna().map(str).astype(str).str.fullmatch(_OSMNX_VALUES[str(cells.name)]).all())


def _records(table: pd.DataFrame) -> list[dict[str, str]]:
    """GraphML has no gaps."""
    return [
        {name: str(value).translate(_NOT_IN_XML) for name, value in record.items() if pd.isna(value) is not True}
        for record in table.to_dict("records")
    ]
