"""The k nearest known points by road.

A query's neighbours lie on its own edge, or are among those of that edge's two ends. So there are three ways to
find them, which give the same answers, with equal distances ordered by row:

- Search from each query.
- Where the queries outnumber their edges' ends, as on a map, search from those ends and merge their lists.
- Where known points are sparse or far away, so that searches grow long, label all nodes in one sweep, and merge.
"""

import math
from functools import partial

import numpy as np

from byroad.network.core import Graph
from byroad.network.locations import Locations
from byroad.network.search.candidates import Neighbours as Neighbours
from byroad.network.search.candidates import no_neighbours, sort_along_edges
from byroad.network.search.chains import find_chains
from byroad.network.search.dijkstra import search
from byroad.network.search.sweep import merge_labels, sweep
from byroad.support.arrays import Bools, Ints
from byroad.support.kernels import cores

_PROBED_QUERIES = 200
_MOST_LABELS = 200_000_000  # 2.4 GB
_WORTH_MARKING = 1000  # nodes of the network for each one asked about
_ENDS_WORTH_SHARING = 0.7  # for each query


class RoadIndex:
    """Known points, ready for searching. They must all be on the network."""

    def __init__(self, network: Graph, known: Locations) -> None:
        self.network, self.known, self._chains = network, known, network.cached(find_chains)
        points = sort_along_edges(self._chains.place(known), self._chains.n_edges)
        self._search = partial(search, self._chains, points, known.xy)
        self._labels: Neighbours | None = None
        self._piece_has_points = np.zeros(network.n_pieces, bool)
        self._piece_has_points.put(network.edge_piece.take(known.edge), True)

    def nearest(
        self, queries: Locations, k: int, query_groups: Ints | None = None, known_groups: Ints | None = None
    ) -> Neighbours:
        """Find each query's k nearest known points, passing over those of its own group where groups are given."""
        found, order = no_neighbours(len(queries), k), self.network.grid.cells.order(queries.xy)
        order, queries = order[self.can_reach(queries)[order]], self._chains.place(queries)
        if query_groups is not None and known_groups is not None:
            groups = query_groups.astype(np.int32), np.ascontiguousarray(known_groups, np.int32)
            has_group = (query_groups[order] >= 0) & (query_groups[order] <= known_groups.max())
            self._search(queries, order[has_group], found, groups=groups)
            order = order[~has_group]
        if len(order):
            self._fill(queries, order, found)
        return found

    def can_reach(self, queries: Locations) -> Bools:
        """Mark the queries that have a route to some known point."""
        if self._piece_has_points.all():
            return queries.on_network
        return queries.on_network & self._piece_has_points.take(self.network.edge_piece.take(queries.edge))

    def _fill(self, queries: Locations, order: Ints, found: Neighbours) -> None:
        """Choose among the three ways."""
        chains, k, labels = self._chains, found.rows.shape[1], self._labels
        ends = chains.edge_nodes.take(queries.edge.take(order), axis=0)
        if labels is None or labels.rows.shape[1] < k:
            nodes = _distinct(ends, chains.n_nodes)
            if len(nodes) > _ENDS_WORTH_SHARING * len(order):
                if self._search_unless_long(queries, order, found):
                    return
                labels = self._sweep(k)
            else:
                labels, near_first = no_neighbours(len(nodes), k), self.network.grid.cells.order(chains.node_xy[nodes])
                if self._search_unless_long(chains.at_nodes(nodes), near_first, labels):
                    position = np.empty(chains.n_nodes, np.int32)
                    position[nodes] = np.arange(len(nodes))
                    ends = position.take(ends)
                else:
                    labels = self._sweep(k)
        merge_labels(chains, labels, ends, queries, order, len(self.known), found)
        self._search(queries, order, found, radius=-1.0)

    def _search_unless_long(self, queries: Locations, order: Ints, found: Neighbours) -> bool:
        """Give up once the searches have taken about as long as a sweep would, or a sample says that they will."""
        n_labels, k = self._chains.n_nodes * found.rows.shape[1], found.rows.shape[1]
        budget = n_labels * (1 + k / 32) * cores() + 4 * len(order) if n_labels <= _MOST_LABELS else math.inf
        if len(order) > 20 * _PROBED_QUERIES:
            probe = queries[order[:: len(order) // _PROBED_QUERIES]]
            share = budget * len(probe) / len(order)
            if not self._search(probe, np.arange(len(probe)), no_neighbours(len(probe), k), budget=share):
                return False
        return self._search(queries, order, found, budget=budget)

    def _sweep(self, k: int) -> Neighbours:
        """Label every node, for this call and later ones."""
        nodes = np.arange(self._chains.n_nodes)
        labels = no_neighbours(len(nodes), k)
        self._search(self._chains.at_nodes(nodes), nodes, labels, radius=0.0)
        sweep(self._chains, labels)
        self._labels = labels
        return labels


def _distinct(nodes: Ints, n_nodes: int) -> Ints:
    """A few queries must not cost a pass over the whole network."""
    if _WORTH_MARKING * nodes.size < n_nodes:
        return np.array(sorted(set(nodes.ravel().tolist())))
    is_there = np.zeros(n_nodes, bool)
    is_there[nodes] = True
    return np.flatnonzero(is_there)
