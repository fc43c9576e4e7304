"""Shortest routes between pairs of locations."""

import math
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from byroad.network.core import Adjacency, Graph
from byroad.network.locations import SAME_PLACE, Locations
from byroad.network.search.chains import Chains, find_chains
from byroad.network.search.heap import pop, push
from byroad.network.shapes import cut_vertices
from byroad.support.arrays import Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.kernels import in_chunks, kernel

_AIM = 0.999  # keeps A*'s straight-line estimate under the rounded lengths


class _Router:
    """One thread's scratch arrays for routing between the rows of two sets of locations."""

    def __init__(self, network: Graph | Chains, origins: Locations, destinations: Locations) -> None:
        self.network, self.origins, self.destinations = network, origins, destinations
        nodes, slots = network.n_nodes, 2 * network.n_edges + 3
        self.arrived_by = np.empty(nodes, np.int32)
        self.scratch = np.zeros(nodes, np.int32), np.empty(nodes), np.empty(slots), np.empty(slots, np.int32)

    def search(self, rows: Ints) -> tuple[Floats, Ints]:
        """Give each row's distance between the kerbs, and the side (0 or 1; -1 for none) by which it arrives."""
        network, origins, destinations = self.network, self.origins, self.destinations
        distances, sides = np.empty(len(rows)), np.empty(len(rows), np.int32)
        roads = network.adjacency, network.edge_nodes, network.edge_length, network.node_xy
        ends = origins.edge[rows], origins.offset[rows], destinations.edge[rows], destinations.offset[rows]
        _a_star(
            *roads,
            *ends,
            destinations.xy[rows],
            destinations.access[rows],
            rows,
            *self.scratch,
            self.arrived_by,
            distances,
            sides,
        )
        return distances, sides

    def stretches(self, row: int) -> list[tuple[int, float, float]]:
        """Give one row's route as (edge, from offset, to offset), by tracing it back from its destination."""
        nodes, lengths = self.network.edge_nodes, self.network.edge_length
        side = self.search(np.array([row]))[1][0]
        origin, edge, stop = self.origins.edge[row], self.destinations.edge[row], self.destinations.offset[row]
        stretches = []
        if side >= 0:
            stretches.append((edge, side * lengths[edge], stop))
            while (end := int(self.arrived_by[nodes[edge, side]])) >= 0:
                edge, side = divmod(end, 2)
                stretches.append((edge, side * lengths[edge], (1 - side) * lengths[edge]))
            stop = (-1 - end) * lengths[origin]
        return [(origin, self.origins.offset[row], stop), *reversed(stretches)]


def distances_between(network: Graph, origins: Locations, destinations: Locations) -> Floats:
    """Give access + shortest path + access for each pair of rows."""
    origins, destinations, same, rows = _pair(network, origins, destinations)
    distances = np.where(origins.on_network & destinations.on_network, np.inf, np.nan)
    chains = network.cached(find_chains)
    router = partial(_Router, chains, chains.place(origins), chains.place(destinations))
    found = in_chunks(lambda i, j: router().search(rows[i:j])[0], len(rows), smallest=4, largest=1000)
    distances[rows] = origins.access[rows] + np.concatenate(found) + destinations.access[rows]
    distances[same] = 0
    return distances


def routes_between(network: Graph, origins: Locations, destinations: Locations) -> NDArray[Any]:
    """Give each pair's route from door to door as a line in metres, or None."""
    origins, destinations, same, rows = _pair(network, origins, destinations)
    routes = np.full(len(origins), None, object)
    if len(rows):
        traced = list(map(_Router(network, origins, destinations).stretches, rows))
        edges, starts, stops = (np.array(column) for column in zip(*chain(*traced), strict=True))
        xy, counts = cut_vertices(network, edges, starts, stops)
        each = np.arange(len(rows))
        owners = np.concatenate([each, each.repeat([len(route) for route in traced]).repeat(counts), each])
        order = np.argsort(owners, kind="stable")
        vertices = np.concatenate([origins.xy[rows], xy, destinations.xy[rows]])[order]
        routes[rows] = shapely.remove_repeated_points(shapely.linestrings(vertices, indices=owners[order]))
    routes[same] = shapely.linestrings(np.stack([origins.xy[same], destinations.xy[same]], axis=1))
    return routes


def _pair(network: Graph, origins: Locations, destinations: Locations) -> tuple[Locations, Locations, Ints, Ints]:
    """Match the two lengths, and give the rows that are at one place and the rows that need a search."""
    if len(origins) != len(destinations):
        if 1 not in (len(origins), len(destinations)):
            raise ByroadError(
                f"There are {len(origins):,} origins and {len(destinations):,} destinations. "
                "They pair up row by row, so give as many of each, or just one of either."
            )
        origin_rows, destination_rows = np.broadcast_arrays(np.arange(len(origins)), np.arange(len(destinations)))
        origins, destinations = origins[origin_rows], destinations[destination_rows]
    linked = origins.on_network & destinations.on_network
    linked &= network.edge_piece[origins.edge] == network.edge_piece[destinations.edge]
    same = linked & (np.hypot(*(origins.xy - destinations.xy).T) <= SAME_PLACE)
    return origins, destinations, np.flatnonzero(same), np.flatnonzero(linked & ~same)


@kernel
def _a_star(
    adjacency: Adjacency,
    edge_nodes: Ints,
    edge_length: Floats,
    node_xy: Floats,
    from_edge: Ints,
    from_offset: Floats,
    to_edge: Ints,
    to_offset: Floats,
    to_xy: Floats,
    to_access: Floats,
    rows: Ints,
    stamps: Ints,
    reached: Floats,
    keys: Floats,
    heap: Ints,
    arrived_by: Ints,
    distances: Floats,
    sides: Ints,
) -> None:
    """`arrived_by` holds the edge end that led to each node, or -1 - side for the origin's own edge."""
    starts, ends, neighbours, lengths = adjacency
    for i in range(len(rows)):
        origin, goal, stamp = from_edge[i], to_edge[i], rows[i] + 1
        best, sides[i] = abs(from_offset[i] - to_offset[i]) if origin == goal else math.inf, -1
        onward = (to_offset[i], edge_length[goal] - to_offset[i])
        size, node, first, last = int(np.int64(0)), -1, 0, 2  # for a plain 0, Numba would compile the heap twice
        while True:
            for slot in range(first, last):
                if node < 0:
                    other, way = edge_nodes[origin, slot], -1 - slot
                    distance = edge_length[origin] - from_offset[i] if slot else from_offset[i]
                else:
                    other, way, distance = neighbours[slot], ends[slot], reached[node] + lengths[slot]
                if stamps[other] == -stamp or (stamps[other] == stamp and reached[other] <= distance):
                    continue
                stamps[other], reached[other], arrived_by[other] = stamp, distance, way
                for side in range(2):
                    if edge_nodes[goal, side] == other and distance + onward[side] < best:
                        best, sides[i] = distance + onward[side], side
                if node < 0 or starts[other + 1] - starts[other] > 1:  # a dead end leads nowhere
                    east, north = to_xy[i, 0] - node_xy[other, 0], to_xy[i, 1] - node_xy[other, 1]
                    left = _AIM * math.sqrt(east * east + north * north) - to_access[i]
                    size = push(keys, heap, size, distance + left, other)
            while size and stamps[heap[0]] == -stamp:
                size = pop(keys, heap, size)
            if not size or keys[0] >= best:
                break
            node = heap[0]
            stamps[node], first, last = -stamp, starts[node], starts[node + 1]
        distances[i] = best
