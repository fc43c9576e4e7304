"""The k nearest known points by road.

A query is one Dijkstra search that stops once its k points are certain. Where known points are
sparse or far away, those searches grow long; one sweep out from the known points then labels every
node with its own k nearest, and a query just reads the two ends of its edge. Both give the same
answers, with equal distances ordered by row.
"""

import math

import numpy as np

from byroad.network.core import Adjacency, Graph
from byroad.network.locations import SAME_PLACE, Locations
from byroad.network.search.candidates import (
    NOBODY,
    SortedPoints,
    no_neighbours,
    offer,
    offer_along,
    offer_from_end,
    sort_along_edges,
)
from byroad.network.search.candidates import Neighbours as Neighbours
from byroad.network.search.heap import pop, push
from byroad.network.search.sweep import sweep
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.kernels import cores, in_chunks, kernel

_PROBED_QUERIES = 200
_MOST_LABELS = 200_000_000  # 2.4 GB


class RoadIndex:
    """Known points, ready for searching. They must all be on the network."""

    def __init__(self, network: Graph, known: Locations) -> None:
        self.network, self.known = network, known
        self._sorted = sort_along_edges(known, network.n_edges)
        self._labels = no_neighbours(0, 1)
        self._piece_has_points = np.ones(1, bool)
        if network.n_pieces > 1:
            self._piece_has_points = np.bincount(network.edge_piece, np.diff(self._sorted.starts)) > 0

    def nearest(
        self, queries: Locations, k: int, query_groups: Ints | None = None, known_groups: Ints | None = None
    ) -> Neighbours:
        """Find each query's k nearest known points, passing over those of its own group where groups are given."""
        network, found = self.network, no_neighbours(len(queries), k)
        order = network.grid.cells.order(queries.xy)
        order = order[self.can_reach(queries)[order]]
        if query_groups is not None and known_groups is not None:
            groups = query_groups.astype(np.int32), known_groups.astype(np.int32, copy=False)
            self._search(queries, order, found, groups=groups)
            return found
        labels = self._labels
        if not len(labels.rows) or labels.rows.shape[1] < k:
            # Searching may settle about as many nodes as would fit in the sweep's time.
            budget = network.n_nodes * k * cores() if network.n_nodes * k <= _MOST_LABELS else math.inf
            probe = order[:: len(order) // _PROBED_QUERIES + 1].copy()
            is_large = len(order) > 20 * _PROBED_QUERIES
            hopeful = not is_large or self._search(queries, probe, found, budget * len(probe) / len(order))
            if hopeful and self._search(queries, order, found, budget + 4 * len(order)):
                return found
            labels = self._labels = sweep(network, self._sorted, k)
        self._search(queries, order, found, labels=labels)
        return found

    def can_reach(self, queries: Locations) -> Bools:
        """Mark the queries that have a route to some known point."""
        if self._piece_has_points.all():
            return queries.on_network
        return queries.on_network & self._piece_has_points[self.network.edge_piece[queries.edge]]

    def _search(
        self,
        queries: Locations,
        order: Ints,
        found: Neighbours,
        budget: float = math.inf,
        groups: tuple[Ints, Ints] = (NOBODY, NOBODY),
        labels: Neighbours | None = None,
    ) -> bool:
        """Fill in `found` for the queries in `order`, unless that settles more nodes than `budget`."""
        network, left = self.network, np.array([budget], float)
        roads = network.adjacency, network.edge_nodes, network.edge_length
        fixed = *roads, self._sorted, self.known.xy, *(labels or no_neighbours(0, 1)), *groups

        def work(start: int, stop: int) -> None:
            rows = order[start:stop]
            asked = rows, queries.edge[rows], queries.offset[rows], queries.access[rows], queries.xy
            slots = 2 * network.n_edges + 3
            scratch = np.zeros(network.n_nodes, np.int32), np.empty(slots), np.empty(slots, np.int32)
            _search(*fixed, *asked, *scratch, left, *found)

        in_chunks(work, len(order), smallest=200)
        return bool(left[0] >= 0)


@kernel
def _search(
    adjacency: Adjacency,
    edge_nodes: Ints,
    edge_length: Floats,
    points: SortedPoints,
    known_xy: Floats,
    label_distances: Floats,
    label_rows: Ints,
    query_groups: Ints,
    groups: Ints,
    queries: Ints,
    edges: Ints,
    offsets: Floats,
    accesses: Floats,
    query_xy: Floats,
    settled: Ints,
    keys: Floats,
    heap: Ints,
    budget: Floats,
    distances: Floats,
    rows: Ints,
) -> None:
    starts, ends, neighbours, lengths = adjacency
    k, spent = rows.shape[1], 0
    for i in range(len(queries)):
        query, edge, offset, access = queries[i], edges[i], offsets[i], accesses[i]
        group = query_groups[query] if len(groups) else -1
        low, high = points.starts[edge], points.starts[edge + 1]
        middle, above = low, high
        while middle < above:
            half = (middle + above) >> 1
            middle, above = (half + 1, above) if points.offset[half] < offset - SAME_PLACE else (middle, half)

        # Points at the query's own place are at distance 0, without the two access legs.
        at = middle
        while at < high and points.offset[at] <= offset + SAME_PLACE:
            if abs(points.access[at] - access) <= SAME_PLACE:
                for member in range(at, at + points.run[at]):
                    row = points.rows[member]
                    gap = math.hypot(known_xy[row, 0] - query_xy[query, 0], known_xy[row, 1] - query_xy[query, 1])
                    is_neighbour = gap <= SAME_PLACE and (len(groups) == 0 or groups[row] != group)
                    if is_neighbour and offer(distances, rows, query, 0.0, row) < 0:
                        break
            middle += points.run[at] if points.offset[at] < offset else 0
            at += points.run[at]

        size = 0
        for side in range(2):
            at, stop, step = (middle, high, 1) if side else (middle - 1, low - 1, -1)
            offer_along(points, at, stop, step, access - step * offset, groups, group, distances, rows, query)
            to_end = edge_length[edge] - offset if side else offset
            size = push(keys, heap, size, access + to_end, edge_nodes[edge, side])

        while size and keys[0] <= distances[query, k - 1]:
            distance, node = keys[0], heap[0]
            size = pop(keys, heap, size)
            if settled[node] == i + 1:
                continue
            settled[node] = i + 1
            spent += 1
            if len(label_rows):
                for label in range(k):
                    if label_rows[node, label] >= 0:
                        offer(distances, rows, query, distance + label_distances[node, label], label_rows[node, label])
                continue
            for slot in range(starts[node], starts[node + 1]):
                end, other, onward = ends[slot], neighbours[slot], distance + lengths[slot]
                if points.starts[end >> 1] != points.starts[(end >> 1) + 1]:
                    offer_from_end(points, end, lengths[slot], distance, groups, group, distances, rows, query)
                if (settled[other] != i + 1) & (onward <= distances[query, k - 1]):
                    size = push(keys, heap, size, onward, other)

        # Threads share the budget without a lock: a lost update changes only which search runs.
        if spent > 1000:
            budget[0], spent = budget[0] - spent, 0
            if budget[0] < 0:
                return
