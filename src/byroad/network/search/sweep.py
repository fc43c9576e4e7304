"""Label every node with its k nearest known points, in one sweep out from all of them."""

import math

import numpy as np

from byroad.network.core import Adjacency, Graph
from byroad.network.search.candidates import NOBODY, Neighbours, SortedPoints, no_neighbours, offer, offer_from_end
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.kernels import kernel

# Each round advances by a little less than a typical edge, so that few labels are passed on too early
# and need correcting. Within a round, nodes go in memory order, which is three times faster than a heap.
_STRIDE_IN_EDGES = 0.8
_SHORTEST_STRIDE = 10.0  # metres


def sweep(network: Graph, points: SortedPoints, k: int) -> Neighbours:
    """Give each node's neighbours."""
    labels = no_neighbours(network.n_nodes, k)
    _label_edge_ends(network.adjacency, points, NOBODY, *labels)
    pending = labels.distances[:, 0].copy()  # a node's labels from this distance on have not been passed on
    is_waiting = np.isfinite(pending)
    waiting, next_waiting = np.flatnonzero(is_waiting), np.empty(2 * network.n_nodes, np.int64)
    stride = max(_STRIDE_IN_EDGES * float(np.median(network.edge_length[::16])), _SHORTEST_STRIDE)
    horizon = 0.0
    while len(waiting):
        horizon = max(horizon, pending[waiting].min()) + stride
        count = _pass_on(network.adjacency, horizon, waiting, next_waiting, is_waiting, pending, *labels)
        waiting = np.sort(next_waiting[:count])
    return labels


@kernel
def _label_edge_ends(adjacency: Adjacency, points: SortedPoints, groups: Ints, distances: Floats, rows: Ints) -> None:
    starts, ends, _, lengths = adjacency
    for node in range(len(rows)):
        for slot in range(starts[node], starts[node + 1]):
            offer_from_end(points, ends[slot], lengths[slot], 0.0, groups, len(groups), distances, rows, node)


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
    count = 0
    for i in range(len(waiting)):
        node = waiting[i]
        since = pending[node]
        if since <= horizon:
            pending[node] = math.inf
            for label in range(rows.shape[1]):
                if distances[node, label] < since:
                    continue
                if distances[node, label] > horizon:
                    pending[node] = distances[node, label]
                    break
                for slot in range(starts[node], starts[node + 1]):
                    other, distance = neighbours[slot], distances[node, label] + lengths[slot]
                    if offer(distances, rows, other, distance, rows[node, label]) > 0 and distance < pending[other]:
                        pending[other] = distance
                        if not is_waiting[other]:
                            is_waiting[other], next_waiting[count] = True, other
                            count += 1
        is_waiting[node] = pending[node] < math.inf
        if is_waiting[node]:
            next_waiting[count] = node
            count += 1
    return count
