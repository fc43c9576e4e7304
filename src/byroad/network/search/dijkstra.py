"""A search out from each query, which stops once its k nearest known points are certain.

It is Dijkstra's without the heap (Δ-stepping): each round expands all the nodes within one stride of the nearest.
A few must be expanded again, but nearly nothing branches, which makes it twice as fast.
"""

import math
from typing import Any

import numpy as np

from byroad.network.core import Adjacency
from byroad.network.locations import SAME_PLACE, Locations
from byroad.network.search.candidates import Neighbours, SortedPoints, offer
from byroad.network.search.chains import Chains
from byroad.support.arrays import Floats, Index, Ints, read_only
from byroad.support.kernels import in_chunks, kernel, subkernel

_NOBODY = np.empty(0, np.int32)  # as groups: pass over no one
_UNREACHED = 1e30
_LAST_STAMP = 2**30
_SAME_SQUARED = SAME_PLACE**2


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
    """Improve `found` for the queries in `order`, and say whether that was done before `budget` nodes were expanded.

    Args:
        groups: Those of the queries and those of the known points. A query passes over its own.
        radius: Expand no node beyond this. Under 0, only the query's own edge is searched.
    """
    roads, left = (chains.adjacency, chains.edge_nodes, chains.edge_length, chains.stride), np.array([budget], float)
    fixed = *roads, points, *read_only((known_xy.view(), queries.xy.view(), groups[0].view(), groups[1].view()))

    def work(start: int, stop: int) -> None:
        rows = order[start:stop].astype(np.int32)
        asked = rows, queries.edge.take(rows), queries.offset.take(rows), queries.access.take(rows)
        try:
            scratch, stamp = chains.spare.pop()
        except IndexError:
            scratch, stamp = _new_scratch(chains), 1
        arguments: tuple[Any, ...] = *fixed, *asked, stamp, *scratch, radius, left, *found
        _search(*arguments)
        if stamp < _LAST_STAMP:
            chains.spare.append((scratch, stamp + len(rows)))

    in_chunks(work, len(order), smallest=200)
    return bool(left[0] >= 0)


def _new_scratch(chains: Chains) -> tuple[Any, ...]:
    """These are kept for later searches, as clearing them takes longer than one query on a large network."""
    marks = np.zeros(chains.n_nodes, np.int32), np.zeros(chains.n_edges, np.int32), np.zeros(chains.n_nodes)
    slots = chains.n_nodes + 2 * chains.n_edges + 3
    return *marks, np.empty(slots), *np.empty((3, slots), np.uint32)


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
    query: Index,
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
    stride: float,
    points: SortedPoints,
    known_xy: Floats,
    query_xy: Floats,
    query_groups: Ints,
    groups: Ints,
    queries: Ints,
    edges: Ints,
    offsets: Floats,
    accesses: Floats,
    first_stamp: int,
    stamps: Ints,
    offered: Ints,
    reached: Floats,
    keys: Floats,
    waiting: Ints,
    due: Ints,
    entered: Ints,
    radius: float,
    budget: Floats,
    distances: Floats,
    rows: Ints,
) -> None:
    """A node has the query's stamp once `reached` has a distance for it, and an edge once its points were offered.

    Lists grow without a branch: an entry is always written, and the count moves on only if it is wanted.
    """
    starts, ends, neighbours, lengths = adjacency
    last, spent = rows.shape[1] - 1, 0
    for i in range(len(queries)):
        query, edge, offset, access, stamp = np.uint32(queries[i]), edges[i], offsets[i], accesses[i], first_stamp + i
        group = query_groups[query] if len(groups) else -1
        count = last + 1 if rows[query, 0] >= 0 else 0
        middle, high = points.starts[edge], points.starts[edge + 1]
        above = high
        while middle < above:
            half = (middle + above) >> 1
            middle, above = (half + 1, above) if points.offset[half] < offset - SAME_PLACE else (middle, half)

        # Points at the query's own place are at distance 0, without the two access legs.
        at = middle
        while at < high and points.offset[at] <= offset + SAME_PLACE:
            if abs(points.access[at] - access) <= SAME_PLACE:
                for member in range(at, at + points.run[at]):
                    row = points.rows[member]
                    east, north = known_xy[row, 0] - query_xy[query, 0], known_xy[row, 1] - query_xy[query, 1]
                    if east * east + north * north <= _SAME_SQUARED and (len(groups) == 0 or groups[row] != group):
                        longer = offer(distances, rows, query, count, 0.0, row, 0.0)
                        if longer < 0:
                            break
                        count = longer if longer else count
            middle += points.run[at] if points.offset[at] < offset else 0
            at += points.run[at]

        size, least, to_ends = 0, math.inf, (access + offset, access + edge_length[edge] - offset)
        for side in range(2):
            node, key, entered[side] = np.uint32(edge_nodes[edge, side]), to_ends[side], 2 * edge + side
            if stamps[node] != stamp or key < reached[node]:
                stamps[node], reached[node], keys[size], waiting[size] = stamp, key, key, node
                size, least = size + 1, key if key < least else least

        n_entered, is_first, has_some = 2, True, count > 0
        while True:
            for turn in range(n_entered):
                along, side = entered[turn] >> 1, entered[turn] & 1
                base, low, high = reached[edge_nodes[along, side]], points.starts[along], points.starts[along + 1]
                since, offered[along] = base if offered[along] == stamp else math.inf, stamp
                at, stop, step = (high - 1, low - 1, -1) if side else (low, high, 1)
                halfway = (base + edge_length[along] + reached[edge_nodes[along, 1 - side]]) / 2
                if is_first:  # from the query itself, both ways along its edge
                    at, base, halfway = middle - side, access - step * offset, math.inf
                    since = 0.0 if has_some else math.inf
                elif along == edge and base >= to_ends[side]:
                    continue
                else:
                    base, since = base + side * edge_length[along], 0.0 if along == edge else since
                count = _offer_along(
                    points, at, stop, step, base, halfway, since, groups, group, distances, rows, query, count
                )
            if not size or least > distances[query, last] or least > radius:
                break

            horizon, n_waiting, n_due, size = least + stride if radius else 0.0, size, 0, 0
            least = math.inf
            for at in range(n_waiting):
                key, node = keys[at], waiting[at]
                is_live = (key == reached[node]) & (key <= distances[query, last])
                due[np.uint64(n_due)], keys[np.uint64(size)], waiting[np.uint64(size)] = node, key, node
                n_due, size = n_due + (is_live & (key <= horizon)), size + (is_live & (key > horizon))
                key += _UNREACHED * (key <= horizon)
                least = key if key < least else least
            spent, n_entered, is_first = spent + n_due, 0, False
            for turn in range(n_due):
                node = due[turn]
                distance = reached[node]
                for slot in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
                    end, other, onward = np.uint32(ends[slot]), np.uint32(neighbours[slot]), distance + lengths[slot]
                    before = reached[other] + _UNREACHED * (stamp - stamps[other])
                    stamps[other], reached[other] = stamp, onward if onward < before else before
                    keys[np.uint64(size)], waiting[np.uint64(size)], size = onward, other, size + (onward < before)
                    key = onward + _UNREACHED * (onward >= before)
                    least = key if key < least else least
                    entered[np.uint64(n_entered)] = end
                    n_entered += points.starts[end >> 1] != points.starts[(end >> 1) + 1]

        # Threads share the budget without a lock: a lost update changes only which search runs.
        if spent > 1000:
            budget[0], spent = budget[0] - spent, 0
            if budget[0] < 0:
                return
