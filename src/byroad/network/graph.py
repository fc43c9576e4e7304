"""The road network."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from byroad.network.build.edges import exact, label_pieces, measure_edges
from byroad.network.build.junctions import segment_lengths
from byroad.network.build.pipeline import BuildSummary, build
from byroad.network.classes.recognise import Mode
from byroad.network.classes.roles import Roles
from byroad.network.crs import reproject
from byroad.network.explicit import explicit_graph
from byroad.network.locations import Locations, Points, coordinates
from byroad.network.search.grid import SegmentGrid, index_segments, lay_out_cells
from byroad.network.search.routes import distances_between, routes_between
from byroad.network.search.snap import snap
from byroad.network.shapes import cut_shapes, positions
from byroad.support.arrays import Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.kernels import group_by

if TYPE_CHECKING:
    import geopandas as gpd
    import networkx as nx

Derived = TypeVar("Derived")


class Adjacency(NamedTuple):
    """Node n's edge ends are at `starts[n]:starts[n + 1]`. End 2e is edge e's first, and 2e + 1 its last."""

    starts: Ints
    end: Ints
    neighbour: Ints
    length: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """An undirected road graph in flat arrays, in metres. It never changes, so models and threads share it.

    Build one with `Network.from_lines` or `byroad.read_network`.
    """

    crs: CRS  # true metres; the CRS of every array here
    source_crs: CRS  # the CRS that the roads came in
    xy: Floats  # vertices; edge e runs through xy[edge_first[e] : edge_last[e] + 1]
    edge_first: Ints
    edge_last: Ints
    edge_nodes: Ints  # edges × 2
    edge_row: Ints  # each edge's row in `attributes` and `roles`
    attributes: pd.DataFrame  # the road table without its geometry
    roles: Roles
    summary: BuildSummary
    max_access: float  # a point further than this from every road is off the network
    _derived: dict[Any, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if not 0 < self.max_access <= 1e6:
            raise ByroadError(f"max_access must be over 0 and at most 1,000,000 metres, not {self.max_access}.")

    @classmethod
    def from_lines(
        cls,
        lines: gpd.GeoDataFrame | gpd.GeoSeries,
        *,
        mode: Mode = "all",
        tolerance: float = 0.5,
        simplify: float = 0.0,
        join_crossings: bool = False,
        max_access: float = 1000.0,
        node_ids: Ints | None = None,
    ) -> Network:
        """Build the graph from road centre lines in any CRS.

        Args:
            lines: The roads. Rows that hold no line are counted in `summary` and left out.
            mode: Keep "all" roads in use, or those where one can "walk" or "drive".
            tolerance: Gaps of up to this many metres close.
            simplify: Douglas-Peucker's tolerance in metres; 0 keeps every vertex.
            join_crossings: Join lines that cross without a shared vertex, which otherwise count as bridges.
            max_access: Points further than this many metres from every road are off the network.
            node_ids: One whole number for each vertex, in the order of `shapely.get_coordinates`.
                Lines then join at equal ids and nowhere else, as in OpenStreetMap.
        """
        if not hasattr(lines, "geometry"):
            raise ByroadError("The roads must be a GeoDataFrame of lines. To read a file, use byroad.read_network.")
        built = build(lines, node_ids, mode, tolerance, simplify, join_crossings)
        edges, flat = built.edges, built.joined.lines
        network = cls(
            crs=built.crs,
            source_crs=lines.crs,
            xy=flat.xy,
            edge_first=edges.first,
            edge_last=edges.last,
            edge_nodes=edges.nodes,
            edge_row=flat.row[edges.line].astype(np.int32),
            attributes=built.attributes,
            roles=built.roles,
            summary=built.summary,
            max_access=max_access,
        )
        network._derived[_index_segments] = built.joined.grid
        return network

    def distance(self, origins: Points, destinations: Points) -> Floats:
        """Give the road distance in metres, row by row: inf with no route, NaN for a point off the network."""
        return distances_between(self, self.locate(origins), self.locate(destinations))

    def route(self, origins: Points, destinations: Points) -> gpd.GeoSeries:
        """Give the shortest route along the streets, row by row, in the roads' CRS; None where there is none."""
        routes = self.to_geoseries(routes_between(self, self.locate(origins), self.locate(destinations)))
        for ends in (destinations, origins):  # so that the routes can be assigned to either table, the origins first
            if isinstance(ends, pd.DataFrame | pd.Series) and len(ends) == len(routes):
                routes.index = ends.index
        return routes

    def to_networkx(self, points: Points | None = None) -> nx.MultiGraph:
        """Give the paper's graph: road nodes and edges, with a target node and a connector for each place."""
        return explicit_graph(self, self.locate(np.empty((0, 2)) if points is None else points)).to_networkx()

    def locate(self, points: Points) -> Locations:
        """Attach points to the streets that they front on."""
        if isinstance(points, Locations):
            return points
        return snap(self, reproject(*coordinates(points, self.source_crs), self.crs))

    def locations_along(self, edges: Ints, offsets: Floats, access: float = 0.0) -> Locations:
        """Give locations on the roads themselves, as if they stood `access` metres back."""
        offsets = exact(offsets).clip(0, self.edge_length[edges])
        return Locations(
            positions(self, edges, offsets), edges.astype(np.int32), offsets, exact(np.full(len(edges), access))
        )

    def edge_shapes(self) -> NDArray[Any]:
        """Give each edge as a Shapely line, in metres."""
        return cut_shapes(self, np.arange(self.n_edges), np.zeros(self.n_edges), self.edge_length)

    def to_geoseries(self, shapes: NDArray[Any]) -> gpd.GeoSeries:
        """Bring Shapely geometries from the network's metres to the CRS that the roads came in."""
        import geopandas as gpd

        moved = shapely.transform(shapes, lambda xy: reproject(xy, self.crs, self.source_crs))
        return gpd.GeoSeries(moved, crs=self.source_crs)

    def cached(self, derive: Callable[[Network], Derived]) -> Derived:
        """Compute `derive(network)` once, for every fold and model to share."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        result: Derived = self._derived[derive]
        return result

    @property
    def n_edges(self) -> int:
        return len(self.edge_nodes)

    @cached_property
    def n_nodes(self) -> int:
        return int(self.edge_nodes.max()) + 1

    @cached_property
    def n_pieces(self) -> int:
        return int(self.node_piece.max()) + 1

    @cached_property
    def measures(self) -> tuple[Ints, Floats, Floats]:
        """Each segment's edge, each vertex's offset along that edge, and each edge's length."""
        return measure_edges(self.xy, self.edge_first, self.edge_last)

    @property
    def edge_length(self) -> Floats:
        return self.measures[2]

    @cached_property
    def edge_roles(self) -> Roles:
        return self.roles[self.edge_row]

    @cached_property
    def node_xy(self) -> Floats:
        xy = np.empty((self.n_nodes, 2))
        xy[self.edge_nodes[:, 0]], xy[self.edge_nodes[:, 1]] = self.xy[self.edge_first], self.xy[self.edge_last]
        return xy

    @cached_property
    def node_piece(self) -> Ints:
        """The connected piece that each node is in."""
        return label_pieces(self.edge_nodes, self.n_nodes)

    @cached_property
    def edge_piece(self) -> Ints:
        return self.node_piece[self.edge_nodes[:, 0]]

    @cached_property
    def piece_lengths(self) -> Floats:
        return np.bincount(self.edge_piece, self.edge_length).astype(float)

    @cached_property
    def adjacency(self) -> Adjacency:
        nodes = self.edge_nodes.ravel()
        starts, ends = group_by(nodes, self.n_nodes)
        return Adjacency(starts, ends, nodes.take(ends ^ 1), self.edge_length.take(ends >> 1))

    @property
    def grid(self) -> SegmentGrid:
        return self.cached(_index_segments)

    def __repr__(self) -> str:
        return f"<Network: {self.n_edges:,} edges, {self.n_nodes:,} nodes, {self.edge_length.sum() / 1000:,.1f} km>"

    def __deepcopy__(self, memo: object) -> Network:
        """Let `sklearn.clone` share the network."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what can be derived, which is most of the size."""
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"_derived": {}}


def _index_segments(network: Network) -> SegmentGrid:
    lengths = segment_lengths(network.xy) * (network.measures[0] >= 0)
    return index_segments(lay_out_cells(network.xy, lengths), network.xy, lengths)
