"""The arrays of a road network, and those that follow from them."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from pyproj import CRS

from byroad.network.build.edges import Measures, label_pieces, measure_edges
from byroad.network.build.junctions import segment_lengths
from byroad.network.build.pipeline import BuildSummary
from byroad.network.classes.roles import Roles
from byroad.network.grid import SegmentGrid, index_segments, lay_out_cells
from byroad.support.arrays import Floats, Ints, read_only
from byroad.support.errors import ByroadError
from byroad.support.kernels import group_by

Derived = TypeVar("Derived")


class Adjacency(NamedTuple):
    """Node n's edge ends are at `starts[n]:starts[n + 1]`. End 2e is edge e's first, and 2e + 1 its last."""

    starts: Ints
    end: Ints
    neighbour: Ints
    length: Floats


def link_nodes(edge_nodes: Ints, edge_length: Floats, n_nodes: int) -> Adjacency:
    """List the edge ends at each node."""
    nodes = edge_nodes.ravel()
    starts, ends = group_by(nodes, n_nodes)
    return read_only(Adjacency(starts, ends, nodes.take(ends ^ 1), edge_length.take(ends >> 1)))


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """All of a `Network` that the searches need. Its arrays are read-only."""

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
    copies: Ints | None = None  # of lines that repeat another, as `find_copies` gives them
    _derived: dict[Any, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if not 0 < self.max_access <= 1e6:
            raise ByroadError(f"max_access must be over 0 and at most 1,000,000 metres, not {self.max_access}.")
        read_only((self.xy, self.edge_first, self.edge_last, self.edge_nodes, self.edge_row, self.roles))

    def cached(self, derive: Callable[[Self], Derived]) -> Derived:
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
    def measures(self) -> Measures:
        return read_only(measure_edges(self.xy, self.edge_first, self.edge_last))

    @property
    def edge_length(self) -> Floats:
        return self.measures.edge_length

    @cached_property
    def edge_roles(self) -> Roles:
        return read_only(self.roles[self.edge_row])

    @cached_property
    def node_xy(self) -> Floats:
        xy = np.empty((self.n_nodes, 2))
        xy[self.edge_nodes[:, 0]], xy[self.edge_nodes[:, 1]] = self.xy[self.edge_first], self.xy[self.edge_last]
        return read_only(xy)

    @cached_property
    def node_piece(self) -> Ints:
        """The connected piece that each node is in."""
        return read_only(label_pieces(self.edge_nodes, self.n_nodes))

    @cached_property
    def edge_piece(self) -> Ints:
        return read_only(self.node_piece.take(self.edge_nodes[:, 0]))

    @cached_property
    def piece_lengths(self) -> Floats:
        return read_only(np.bincount(self.edge_piece, self.edge_length).astype(float))

    @cached_property
    def adjacency(self) -> Adjacency:
        return link_nodes(self.edge_nodes, self.edge_length, self.n_nodes)

    @property
    def grid(self) -> SegmentGrid:
        return self.cached(index_edges)

    def __repr__(self) -> str:
        return f"<Network: {self.n_edges:,} edges, {self.n_nodes:,} nodes, {self.edge_length.sum() / 1000:,.1f} km>"

    def __deepcopy__(self, memo: object) -> Self:
        """Let `sklearn.clone` share the network."""
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        """Leave out what can be derived, which is most of the size."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self) if each.init)


def index_edges(network: Graph) -> SegmentGrid:
    """Index the segments that are part of an edge."""
    lengths = segment_lengths(network.xy) * (network.measures.segment_edge >= 0)
    return index_segments(lay_out_cells(network.xy, lengths), network.xy, lengths)
