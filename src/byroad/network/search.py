"""The k nearest known points by road.

A query is one Dijkstra search that stops once its k points are certain. Where known points are
sparse or far away, those searches grow long; one sweep out from the known points then labels every
node with its own k nearest, and a query just reads the two ends of its edge. Both give the same
answers, with equal distances ordered by row.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from byroad.network.heap import pop, push
from byroad.network.locations import SAME_PLACE, Locations
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.kernels import cores, group_by, in_chunks, kernel, subkernel

if TYPE_CHECKING:
    from byroad.network.graph import Adjacency, Network

_PROBED_QUERIES = 200
_MOST_LABELS = 200_000_000  # 2.4 GB
_NOBODY = np.empty(0, np.int32)


class Neighbours(NamedTuple):
    """Each query's neighbours, nearest first; inf and -1 where no more are in reach."""

    distances: Floats
    rows: Ints


class _Sorted(NamedTuple):
    """The known points in order along each edge: edge e's are at `starts[e]:starts[e + 1]`."""

    starts: Ints
    rows: Ints
    offset: Floats
    access: Floats
    run: Ints  # at each end of a run of points at one spot, such as a block of flats: its length


class RoadIndex:
    """Known points, ready for searching. They must all be on the network."""

    def __init__(self, network: Network, known: Locations) -> None:
        self.network, self.known = network, known
        starts, rows = group_by(known.edge, network.n_edges)
        self._sorted = _Sorted(starts, rows, np.empty(len(rows)), np.empty(len(rows)), np.empty_like(rows))
        self._labels = _no_neighbours(0, 1)
        in_chunks(self._sort_edges, network.n_edges, smallest=2000)
        self._piece_has_points = np.ones(1, bool)
        if network.n_pieces > 1:
            self._piece_has_points = np.bincount(network.edge_piece, np.diff(starts)) > 0

    def nearest(
        self, queries: Locations, k: int, query_groups: Ints | None = None, known_groups: Ints | None = None
    ) -> Neighbours:
        """Find each query's k nearest known points, passing over those of its own group where groups are given."""
        network, found = self.network, _no_neighbours(len(queries), k)
        order = network.grid.cells.order(queries.xy)
        order = order[self.can_reach(queries)[order]]
        if query_groups is not None and known_groups is not None:
            groups = query_groups.astype(np.int32), known_groups.astype(np.int32, copy=False)
            self._search(queries, order, found, groups=groups)
            return found
        labels = self._labels
        if not len(labels.rows) or labels.rows.shape[1] < k:
            # Searching may settle about as many nodes as would fit in the sweep's time.
            budget = network.n_nodes * k * cores() / 2 if network.n_nodes * k <= _MOST_LABELS else math.inf
            probe = order[:: len(order) // _PROBED_QUERIES + 1].copy()
            hopeful = len(probe) == len(order) or self._search(queries, probe, found, budget * len(probe) / len(order))
            if hopeful and self._search(queries, order, found, budget + 4 * len(order)):
                return found
            labels = self._labels = self._sweep(k)
        self._search(queries, order, found, labels=labels)
        return found

    def can_reach(self, queries: Locations) -> Bools:
        """Mark the queries that have a route to some known point."""
        if self._piece_has_points.all():
            return queries.on_network
        return queries.on_network & self._piece_has_points[self.network.edge_piece[queries.edge]]

    def _sort_edges(self, first: int, last: int) -> None:
        starts, rows, offset, access, _ = self._sorted
        span = slice(starts[first], starts[last])
        offset[span], access[span] = self.known.offset.take(rows[span]), self.known.access.take(rows[span])
        _sort_along_edges(self._sorted, first, last)

    def _search(
        self,
        queries: Locations,
        order: Ints,
        found: Neighbours,
        budget: float = math.inf,
        groups: tuple[Ints, Ints] = (_NOBODY, _NOBODY),
        labels: Neighbours | None = None,
    ) -> bool:
        """Fill in `found` for the queries in `order`, unless that settles more nodes than `budget`."""
        network, left = self.network, np.array([budget], float)
        roads = network.adjacency, network.edge_nodes, network.edge_length
        fixed = *roads, self._sorted, self.known.xy, *(labels or _no_neighbours(0, 1)), *groups

        def work(start: int, stop: int) -> None:
            rows = order[start:stop]
            asked = rows, queries.edge[rows], queries.offset[rows], queries.access[rows], queries.xy
            slots = 2 * network.n_edges + 3
            scratch = np.zeros(network.n_nodes, np.int32), np.empty(slots), np.empty(slots, np.int32)
            _search(*fixed, *asked, *scratch, left, *found)

        in_chunks(work, len(order), smallest=500)
        return bool(left[0] >= 0)

    def _sweep(self, k: int) -> Neighbours:
        """Give every node's k nearest known points."""
        network = self.network
        labels = _no_neighbours(network.n_nodes, k)
        slots = 8 * network.n_edges + 1024
        scratch = np.full(network.n_nodes, np.inf), np.empty(slots), np.empty(slots, np.int32)
        _sweep(network.adjacency, self._sorted, *labels, *scratch)
        return labels


def _no_neighbours(count: int, k: int) -> Neighbours:
    return Neighbours(np.full((count, k), np.inf), np.full((count, k), -1, np.int32))


@kernel
def _sort_along_edges(points: _Sorted, first: int, last: int) -> None:
    """Shell-sort each edge's points by offset, access and row, and mark the runs."""
    starts, rows, offsets, accesses, runs = points
    for edge in range(first, last):
        low, high = starts[edge], starts[edge + 1]
        gap = (high - low) // 4 + 1
        while gap:
            for i in range(low + gap, high):
                offset, access, row, at = offsets[i], accesses[i], rows[i], i
                while at - gap >= low:
                    other = at - gap
                    if offsets[other] < offset or (
                        offsets[other] == offset
                        and (accesses[other] < access or (accesses[other] == access and rows[other] < row))
                    ):
                        break
                    offsets[at], accesses[at], rows[at], at = offsets[other], accesses[other], rows[other], other
                offsets[at], accesses[at], rows[at] = offset, access, row
            gap = gap * 2 // 5 if gap != 2 else 1
        begun = low
        for i in range(low, high):
            if i + 1 == high or offsets[i + 1] != offsets[i] or accesses[i + 1] != accesses[i]:
                runs[begun] = runs[i] = i + 1 - begun
                begun = i + 1


@subkernel
def _offer(distances: Floats, rows: Ints, owner: int, distance: float, row: int) -> int:
    """Put a point in its place in one sorted list. Give 1 if it went in, 0 if it is there, -1 if it is too far."""
    at = rows.shape[1] - 1
    if distance > distances[owner, at] or (distance == distances[owner, at] and row > rows[owner, at]):
        return -1
    for slot in range(rows.shape[1]):
        if rows[owner, slot] == row or rows[owner, slot] < 0:
            at = slot
            if distances[owner, slot] <= distance:
                return 0
            break
    while at > 0 and (
        distances[owner, at - 1] > distance or (distances[owner, at - 1] == distance and rows[owner, at - 1] > row)
    ):
        distances[owner, at], rows[owner, at] = distances[owner, at - 1], rows[owner, at - 1]
        at -= 1
    distances[owner, at], rows[owner, at] = distance, row
    return 1


@subkernel
def _offer_along(
    points: _Sorted,
    at: int,
    stop: int,
    step: int,
    base: float,
    groups: Ints,
    group: int,
    distances: Floats,
    rows: Ints,
    owner: int,
) -> None:
    """Offer an edge's points from `at` to `stop`, each at `base + step × offset` plus its access."""
    while at != stop:
        kerb = base + step * points.offset[at]
        if kerb > distances[owner, rows.shape[1] - 1]:
            return
        run, distance = points.run[at], kerb + points.access[at]
        first = at if step > 0 else at - run + 1
        for member in range(first, first + run):
            row = points.rows[member]
            if (len(groups) == 0 or groups[row] != group) and _offer(distances, rows, owner, distance, row) < 0:
                break
        at += step * run


@subkernel
def _offer_from_end(
    points: _Sorted,
    end: int,
    length: float,
    distance: float,
    groups: Ints,
    group: int,
    distances: Floats,
    rows: Ints,
    owner: int,
) -> None:
    """Offer the points on an edge whose end is reached at `distance`."""
    low, high = points.starts[end >> 1], points.starts[(end >> 1) + 1]
    at, stop, step, base = (high - 1, low - 1, -1, distance + length) if end & 1 else (low, high, 1, distance)
    _offer_along(points, at, stop, step, base, groups, group, distances, rows, owner)


@kernel
def _search(
    adjacency: Adjacency,
    edge_nodes: Ints,
    edge_length: Floats,
    points: _Sorted,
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
                    if is_neighbour and _offer(distances, rows, query, 0.0, row) < 0:
                        break
            middle += points.run[at] if points.offset[at] < offset else 0
            at += points.run[at]

        size = 0
        for side in range(2):
            at, stop, step = (middle, high, 1) if side else (middle - 1, low - 1, -1)
            _offer_along(points, at, stop, step, access - step * offset, groups, group, distances, rows, query)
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
                        _offer(distances, rows, query, distance + label_distances[node, label], label_rows[node, label])
                continue
            for slot in range(starts[node], starts[node + 1]):
                _offer_from_end(points, ends[slot], lengths[slot], distance, groups, group, distances, rows, query)
                if settled[neighbours[slot]] != i + 1 and distance + lengths[slot] <= distances[query, k - 1]:
                    size = push(keys, heap, size, distance + lengths[slot], neighbours[slot])

        # Threads share the budget without a lock: a lost update changes only which search runs.
        if spent > 1000:
            budget[0], spent = budget[0] - spent, 0
            if budget[0] < 0:
                return


@kernel
def _sweep(
    adjacency: Adjacency, points: _Sorted, distances: Floats, rows: Ints, pending: Floats, keys: Floats, heap: Ints
) -> None:
    """A node's labels from `pending[node]` on have not reached its neighbours yet; the nearest go first."""
    starts, ends, neighbours, lengths = adjacency
    for node in range(len(pending)):
        for slot in range(starts[node], starts[node + 1]):
            _offer_from_end(points, ends[slot], lengths[slot], 0.0, heap[:0], -1, distances, rows, node)
        pending[node] = distances[node, 0]
    while True:
        # The heap starts from `pending`, and again whenever outdated entries have filled it.
        size = 0
        for node in range(len(pending)):
            if pending[node] < math.inf:
                size = push(keys, heap, size, pending[node], node)
        if not size:
            return
        while size:
            since, node = keys[0], heap[0]
            if size + starts[node + 1] - starts[node] >= len(heap):
                break
            size = pop(keys, heap, size)
            if pending[node] != since:
                continue
            pending[node] = math.inf
            for slot in range(starts[node], starts[node + 1]):
                other = neighbours[slot]
                for label in range(rows.shape[1]):
                    if distances[node, label] < since:
                        continue
                    if rows[node, label] < 0:
                        break
                    distance = distances[node, label] + lengths[slot]
                    outcome = _offer(distances, rows, other, distance, rows[node, label])
                    if outcome < 0:
                        break
                    if outcome > 0 and distance < pending[other]:
                        pending[other] = distance
                        size = push(keys, heap, size, distance, other)
