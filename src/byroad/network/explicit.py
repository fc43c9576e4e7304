"""The paper's explicit graph: road nodes, target nodes and the connectors between them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from byroad.network.core import Graph
from byroad.network.locations import SAME_PLACE, Locations
from byroad.network.shapes import cut_shapes, positions
from byroad.network.split import split_edges
from byroad.support.arrays import Ints
from byroad.support.garbage import collector_paused

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False)
class ExplicitGraph:
    """The graph as two tables, in metres."""

    crs: CRS
    nodes: pd.DataFrame  # kind ("road" or "target"), x, y; a node's number is its row
    edges: pd.DataFrame  # u, v, kind ("road" or "connector"), length, road_row (-1 for a connector), geometry
    point_node: Ints  # each point's target node; -1 off the network

    def to_networkx(self) -> nx.MultiGraph:
        """Convert. A target node lists its points in `rows`, and `graph["point_node"]` maps the other way."""
        import networkx as nx

        graph = nx.MultiGraph(crs=self.crs, point_node=self.point_node.tolist())
        with collector_paused():
            graph.add_nodes_from(enumerate(_records(self.nodes)))
            for row, node in enumerate(self.point_node.tolist()):
                if node >= 0:
                    graph.nodes[node].setdefault("rows", []).append(row)
            for edge in _records(self.edges):
                graph.add_edge(edge.pop("u"), edge.pop("v"), **edge)
        return graph


def _records(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Do as `to_dict("records")`, a column at a time, which is several times quicker."""
    columns = {name: cells.tolist() for name, cells in table.items()}
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def explicit_graph(network: Graph, points: Locations) -> ExplicitGraph:
    """Split the edges where points attach, and hang one target node there for each place."""
    attached = np.flatnonzero(points.on_network)
    first_rows, place = np.unique(_first_at_same_place(points[attached]), return_inverse=True)
    places = points[attached[first_rows]]
    split = split_edges(network, places)
    targets = split.n_nodes + np.arange(len(places))
    point_node = np.full(len(points), -1)
    point_node[attached] = targets[place]

    xy = np.concatenate([network.node_xy, np.empty((split.n_nodes - network.n_nodes, 2)), places.xy])
    xy[split.location_node] = positions(network, places.edge, places.offset)
    kinds = np.repeat(["road", "target"], [split.n_nodes, len(places)])
    roads = {
        "u": split.nodes[:, 0],
        "v": split.nodes[:, 1],
        "kind": "road",
        "length": split.length,
        "road_row": network.edge_row[split.edge],
        "geometry": cut_shapes(network, split.edge, split.start, split.stop),
    }
    connectors = {
        "u": split.location_node,
        "v": targets,
        "kind": "connector",
        "length": places.access,
        "road_row": -1,
        "geometry": shapely.linestrings(np.stack([xy[split.location_node], places.xy], axis=1)),
    }
    edges = pd.concat([pd.DataFrame(roads), pd.DataFrame(connectors)], ignore_index=True)
    return ExplicitGraph(network.crs, pd.DataFrame({"kind": kinds, "x": xy[:, 0], "y": xy[:, 1]}), edges, point_node)


def _first_at_same_place(points: Locations) -> Ints:
    """Give, for each point, the first point that is at its place."""
    _, first, same = np.unique(points.xy, axis=0, return_index=True, return_inverse=True)
    shapes = shapely.points(points.xy[first])
    one, other = shapely.STRtree(shapes).query(shapes, predicate="dwithin", distance=SAME_PLACE)
    earliest = first.copy()
    np.minimum.at(earliest, one, first[other])
    return earliest[same]
