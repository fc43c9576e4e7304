"""Label every node with its k nearest known points in one sweep out from all of them, and read such labels."""

import math

import numpy as np

from byroad.network.core import Adjacency
from byroad.network.locations import Locations
from byroad.network.search.candidates import Neighbours, offer
from byroad.network.search.chains import Chains
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.kernels import in_chunks, kernel


def sweep(chains: Chains, labels: Neighbours) -> None:
    """Complete the labels, which start as the nearest points on each node's own edges.

    Within a round, nodes go in memory order, which is three times faster than a heap.
    """
    pending = labels.distances[:, 0].copy()  # a node's labels from this distance on have not been passed on
    is_waiting = np.isfinite(pending)
    waiting, next_waiting = np.flatnonzero(is_waiting), np.empty(2 * chains.n_nodes, np.int64)
    horizon = 0.0
    while len(waiting):
        horizon = max(horizon, pending[waiting].min()) + chains.stride
        count = _pass_on(chains.adjacency, horizon, waiting, next_waiting, is_waiting, pending, *labels)
        waiting = np.sort(next_waiting[:count])


def merge_labels(
    chains: Chains, labels: Neighbours, ends: Ints, queries: Locations, order: Ints, n_known: int, found: Neighbours
) -> None:
    """Give the queries in `order` the nearest of the labels at their edges' two `ends`, which are rows of `labels`."""

    def work(start: int, stop: int) -> None:
        rows = order[start:stop]
        offset, access = queries.offset.take(rows), queries.access.take(rows)
        legs = access + offset, access + (chains.edge_length.take(queries.edge.take(rows)) - offset)
        _merge(*labels, rows, ends[start:stop], *legs, np.zeros(n_known, np.int32), *found)

    in_chunks(work, len(order))


@kernel
def _merge(
    label_distances: Floats,
    label_rows: Ints,
    queries: Ints,
    ends: Ints,
    to_first: Floats,
    to_last: Floats,
    stamps: Ints,
    distances: Floats,
    rows: Ints,
) -> None:
    k = rows.shape[1]
    for i in range(len(queries)):
        query, first, last = np.uint32(queries[i]), np.uint32(ends[i, 0]), np.uint32(ends[i, 1])
        one = other = count = 0
        while count < k:  # neither list runs out before then
            by_first, by_last = to_first[i] + label_distances[first, one], to_last[i] + label_distances[last, other]
            first_row, last_row = label_rows[first, one], label_rows[last, other]
            is_first = (by_first < by_last) | ((by_first == by_last) & (first_row <= last_row))
            row = first_row if is_first else last_row
            distances[query, count], rows[query, count] = by_first if is_first else by_last, row
            if row < 0:
                break
            one, other = one + is_first, other + (not is_first)
            count += stamps[row] != i + 1
            stamps[row] = i + 1


@kernel
def _pass_on(
    adjacency: Adjacency,
    horizon: float,
    waiting: Ints,
    next_waiting: Ints,
    is_waiting: Bools,
    pending: Floats,
    distances: Floats,
    rows: Ints,
) -> int:
    """Offer the waiting nodes' labels, up to the horizon, to the nodes next to them."""
    starts, _, neighbours, lengths = adjacency
    count, k = 0, rows.shape[1]
    for i in range(len(waiting)):
        node = waiting[i]
        since = pending[node]
        if since <= horizon:
            pending[node] = math.inf
            for label in range(k):
                if distances[node, label] < since:
                    continue
                if distances[node, label] > horizon:
                    pending[node] = distances[node, label]
                    break
                for slot in range(starts[node], starts[node + 1]):
                    other, distance = np.uint32(neighbours[slot]), distances[node, label] + lengths[slot]
                    row = rows[node, label]
                    if offer(distances, rows, other, k, distance, row, 0.0) > 0 and distance < pending[other]:
                        pending[other] = distance
                        if not is_waiting[other]:
                            is_waiting[other], next_waiting[count] = True, other
                            count += 1
        is_waiting[node] = pending[node] < math.inf
        if is_waiting[node]:
            next_waiting[count] = node
            count += 1
    return count
