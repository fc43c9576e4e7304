"""Read a graph in OSMnx's layout, as a NetworkX object or from GraphML."""

from __future__ import annotations

from pathlib import Path
from xml.etree.ElementTree import ParseError

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from byroad.io.compressed import unpacked
from byroad.io.roads.columns import without_lists
from byroad.io.roads.lines import RoadLines, joined_at_ends
from byroad.io.tables.coordinates import parse_crs
from byroad.support.errors import ByroadError

_BOOKKEEPING = ["geometry", "reversed", "from", "to", "id"]


def load_graphml(path: Path) -> nx.Graph:
    """Read the file as it is, with every value as text."""
    try:
        with unpacked(path) as file:
            return nx.read_graphml(file, force_multigraph=True)
    except (OSError, ParseError, nx.NetworkXError, KeyError, ValueError, EOFError) as error:
        raise ByroadError(f"{path} is damaged, cut off or not GraphML ({error}). Save it again.") from error


def read_graph(graph: nx.Graph, crs: CRS | None) -> RoadLines:
    """Give a line for each street, although the graph holds a two-way one twice."""
    if not isinstance(graph, nx.Graph):
        raise ByroadError(f"Roads are a path, a GeoDataFrame or an OSMnx graph, not a {type(graph).__name__}.")
    if not graph.number_of_edges():
        raise ByroadError("The graph has no edges. Give a graph of roads, such as OSMnx makes.")
    number = {node: place for place, node in enumerate(graph)}
    ends = np.array([(number[first], number[last]) for first, last in graph.edges()])
    edges = pd.DataFrame([values for *_, values in graph.edges(data=True)], range(len(ends)))
    try:
        xy = np.array([(float(node["x"]), float(node["y"])) for node in graph.nodes.values()])
        shapes = shapely.linestrings(xy[ends])
        drawn = edges.get("geometry", pd.Series()).dropna()
        shapes[drawn.index] = [shapely.from_wkt(each) if isinstance(each, str) else each for each in drawn]
    except (KeyError, TypeError, ValueError, shapely.GEOSException) as error:
        raise ByroadError(
            "The graph is not as OSMnx makes them: nodes need x and y, and a geometry is a line."
        ) from error

    # In an undirected graph, a line may be drawn from either of its nodes.
    start = shapely.bounds(shapely.get_point(shapes, 0))[:, None, :2]
    ends = np.take_along_axis(ends, np.abs(xy[ends] - start).sum(axis=2).argsort(axis=1), axis=1)
    either_way = shapely.to_wkb(shapely.normalize(shapes))
    lines = pd.DataFrame({"low": ends.min(axis=1), "high": ends.max(axis=1), "shape": either_way})
    first = ~lines.duplicated().to_numpy()
    attributes = edges[first].drop(columns=_BOOKKEEPING, errors="ignore")
    if crs is None and "crs" in graph.graph:
        crs = parse_crs(graph.graph["crs"])
    table = without_lists(gpd.GeoDataFrame(attributes, geometry=shapes[first], crs=crs))
    return joined_at_ends(table, pd.Series(ends[first, 0]), pd.Series(ends[first, 1]))
