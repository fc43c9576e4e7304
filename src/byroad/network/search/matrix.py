"""The road distance from each of some locations to each of some others."""

import math

import numpy as np

from byroad.network.core import Adjacency, Graph
from byroad.network.locations import SAME_PLACE, Locations
from byroad.network.search.chains import find_chains
from byroad.network.search.heap import pop, push
from byroad.support.arrays import Bools, Floats, Ints, read_only
from byroad.support.errors import ByroadError
from byroad.support.kernels import in_chunks, kernel

MOST_PAIRS = 1_000_000_000  # 8 GB
_SOURCES_AT_ONCE = 32  # keeps Ctrl-C prompt


def distance_matrix(network: Graph, sources: Locations, targets: Locations, limit: float) -> Floats:
    """Give sources × targets: inf with no route within `limit`, and NaN for a point off the network."""
    if len(sources) * len(targets) > MOST_PAIRS:
        raise ByroadError(
            f"A matrix of {len(sources):,} × {len(targets):,} distances is over the limit of {MOST_PAIRS:,}. "
            "Ask for some rows at a time, or for neighbours alone with network.nearest."
        )
    if len(sources) > len(targets):  # each source costs a search, and roads run both ways
        return distance_matrix(network, targets, sources, limit).T
    chains, distances = network.cached(find_chains), np.full((len(sources), len(targets)), np.nan)
    rows, sources, targets = np.flatnonzero(sources.on_network), chains.place(sources), chains.place(targets)
    is_wanted = np.zeros(chains.n_nodes, bool)
    is_wanted[chains.edge_nodes[targets.edge[targets.on_network]]] = True
    start_at, end_at = (read_only((at.xy.view(), at.edge, at.offset, at.access.view())) for at in (sources, targets))
    roads = chains.adjacency, chains.edge_nodes, chains.edge_length
    fixed = *roads, start_at, end_at, is_wanted, int(is_wanted.sum()), limit
    nodes, slots = chains.n_nodes, 2 * chains.n_edges + 3

    def work(start: int, stop: int) -> None:
        scratch = np.zeros(nodes, np.int32), np.empty(nodes), np.empty(slots), np.empty(slots, np.int32)
        _fill_rows(*fixed, rows[start:stop], *scratch, distances)

    in_chunks(work, len(rows), smallest=1, largest=_SOURCES_AT_ONCE)
    return distances


@kernel
def _fill_rows(
    adjacency: Adjacency,
    edge_nodes: Ints,
    edge_length: Floats,
    sources: tuple[Floats, Ints, Floats, Floats],
    targets: tuple[Floats, Ints, Floats, Floats],
    is_wanted: Bools,
    n_wanted: int,
    limit: float,
    rows: Ints,
    stamps: Ints,
    reached: Floats,
    keys: Floats,
    heap: Ints,
    distances: Floats,
) -> None:
    """Run Dijkstra's search from each source until the nodes at the ends of all targets' edges are settled."""
    starts, _, neighbours, lengths = adjacency
    (from_xy, from_edge, from_offset, from_access), (to_xy, to_edge, to_offset, to_access) = sources, targets
    for row in rows:
        edge, offset, access, stamp = from_edge[row], from_offset[row], from_access[row], row + 1
        size, left = 0, n_wanted
        for side in range(2):
            node, distance = edge_nodes[edge, side], access + (edge_length[edge] - offset if side else offset)
            if stamps[node] != stamp or distance < reached[node]:
                stamps[node], reached[node] = stamp, distance
                size = push(keys, heap, size, distance, node)
        while size and left and keys[0] <= limit:
            distance, node = keys[0], heap[0]
            size = pop(keys, heap, size)
            if distance > reached[node]:
                continue
            left -= is_wanted[node]
            for slot in range(starts[node], starts[node + 1]):
                other, onward = neighbours[slot], distance + lengths[slot]
                if stamps[other] != stamp or onward < reached[other]:
                    stamps[other], reached[other] = stamp, onward
                    size = push(keys, heap, size, onward, other)
        for column in range(len(to_edge)):
            goal, along = to_edge[column], to_offset[column]
            if goal < 0:
                continue
            best = access + abs(along - offset) if goal == edge else math.inf
            for side in range(2):
                node = edge_nodes[goal, side]
                if stamps[node] == stamp:
                    best = min(best, reached[node] + (edge_length[goal] - along if side else along))
            best += to_access[column]
            east, north = to_xy[column, 0] - from_xy[row, 0], to_xy[column, 1] - from_xy[row, 1]
            is_same_place = east * east + north * north <= SAME_PLACE**2
            distances[row, column] = 0.0 if is_same_place else best if best <= limit else math.inf
