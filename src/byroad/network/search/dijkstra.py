"""Dijkstra's search from each query, which stops once its k nearest known points are certain."""

import math

import numpy as np

from byroad.network.core import Adjacency
from byroad.network.locations import SAME_PLACE, Locations
from byroad.network.search.candidates import Neighbours, SortedPoints, offer
from byroad.network.search.chains import Chains
from byroad.network.search.heap import pop, push
from byroad.support.arrays import Floats, Ints, read_only
from byroad.support.kernels import in_chunks, kernel, subkernel

_NOBODY = np.empty(0, np.int32)  # as groups: pass over no one


def search(
    chains: Chains,
    points: SortedPoints,
    known_xy: Floats,
    queries: Locations,
    order: Ints,
    found: Neighbours,
    *,
    groups: tuple[Ints, Ints] = (_NOBODY, _NOBODY),
    radius: float = math.inf,
    budget: float = math.inf,
) -> bool:
    """Improve `found` for the queries in `order`, and say whether that was done before `budget` nodes were settled.

    Args:
        groups: Those of the queries and those of the known points. A query passes over its own.
        radius: Settle no node beyond this. Under 0, only the query's own edge is searched.
    """
    roads, left = (chains.adjacency, chains.edge_nodes, chains.edge_length), np.array([budget], float)
    fixed = *roads, points, *read_only((known_xy.view(), queries.xy.view(), groups[0].view(), groups[1].view()))
    nodes, slots = chains.n_nodes, 2 * chains.n_edges + 3

    def work(start: int, stop: int) -> None:
        rows = order[start:stop].astype(np.int32)
        asked = rows, queries.edge.take(rows), queries.offset.take(rows), queries.access.take(rows)
        scratch = np.zeros(nodes, np.int32), np.empty(nodes), np.empty(slots), np.empty(slots, np.int32)
        _search(*fixed, *asked, *scratch, radius, left, *found)

    in_chunks(work, len(order), smallest=200)
    return bool(left[0] >= 0)


@subkernel
def _offer_along(
    points: SortedPoints,
    at: int,
    stop: int,
    step: int,
    base: float,
    halfway: float,
    since: float,
    groups: Ints,
    group: int,
    distances: Floats,
    rows: Ints,
    query: int,
    count: int,
) -> int:
    """Offer an edge's points from `at` to `stop`, each at `base + step × offset` plus its access.

    Beyond `halfway`, they are nearer from the edge's other end. `since` is as for `offer`.
    """
    while at != stop:
        kerb = base + step * points.offset[at]
        if kerb > halfway or kerb > distances[query, rows.shape[1] - 1]:
            break
        run, distance = points.run[at], kerb + points.access[at]
        first = at if step > 0 else at - run + 1
        for member in range(first, first + run):
            row = points.rows[member]
            if len(groups) == 0 or groups[row] != group:
                longer = offer(distances, rows, query, count, distance, row, since)
                if longer < 0:
                    break
                count = longer if longer else count
        at += step * run
    return count


@kernel
def _search(
    adjacency: Adjacency,
    edge_nodes: Ints,
    edge_length: Floats,
    points: SortedPoints,
    known_xy: Floats,
    query_xy: Floats,
    query_groups: Ints,
    groups: Ints,
    queries: Ints,
    edges: Ints,
    offsets: Floats,
    accesses: Floats,
    stamps: Ints,
    reached: Floats,
    keys: Floats,
    heap: Ints,
    radius: float,
    budget: Floats,
    distances: Floats,
    rows: Ints,
) -> None:
    """A node's stamp is the query's once `reached` has a distance for it, and negated once that is final."""
    starts, ends, neighbours, lengths = adjacency
    last, spent = rows.shape[1] - 1, 0
    for i in range(len(queries)):
        query, edge, offset, access, stamp = np.uint32(queries[i]), edges[i], offsets[i], accesses[i], i + 1
        group = query_groups[query] if len(groups) else -1
        count = last + 1 if rows[query, 0] >= 0 else 0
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
                    if gap <= SAME_PLACE and (len(groups) == 0 or groups[row] != group):
                        longer = offer(distances, rows, query, count, 0.0, row, 0.0)
                        if longer < 0:
                            break
                        count = longer if longer else count
            middle += points.run[at] if points.offset[at] < offset else 0
            at += points.run[at]

        size, since = 0, 0.0 if count else math.inf
        to_ends = access + offset, access + edge_length[edge] - offset
        for side in range(2):
            at, stop, step = (middle, high, 1) if side else (middle - 1, low - 1, -1)
            base = access - step * offset
            count = _offer_along(
                points, at, stop, step, base, math.inf, since, groups, group, distances, rows, query, count
            )
            size = push(keys, heap, size, to_ends[side], edge_nodes[edge, side])

        while size and keys[0] <= distances[query, last] and keys[0] <= radius:
            distance, node = keys[0], np.uint32(heap[0])
            size = pop(keys, heap, size)
            if stamps[node] == -stamp:
                continue
            stamps[node], reached[node] = -stamp, distance
            spent += 1
            for slot in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
                end, other, onward = np.uint32(ends[slot]), np.uint32(neighbours[slot]), distance + lengths[slot]
                before = reached[other] if abs(stamps[other]) == stamp else math.inf
                low, high = points.starts[end >> 1], points.starts[(end >> 1) + 1]
                if low != high and (end >> 1 != edge or distance < to_ends[end & 1]):
                    at, stop, step, base = (high - 1, low - 1, -1, onward) if end & 1 else (low, high, 1, distance)
                    since = 0.0 if end >> 1 == edge else distance if stamps[other] == -stamp else math.inf
                    halfway = (before + onward) / 2
                    count = _offer_along(
                        points, at, stop, step, base, halfway, since, groups, group, distances, rows, query, count
                    )
                leads_on = starts[other + 1] - starts[other] > 1
                if (onward < before) & (onward <= distances[query, last]) & leads_on:
                    stamps[other], reached[other] = stamp, onward
                    size = push(keys, heap, size, onward, other)

        # Threads share the budget without a lock: a lost update changes only which search runs.
        if spent > 1000:
            budget[0], spent = budget[0] - spent, 0
            if budget[0] < 0:
                return
