"""Betweenness: how many trips pass along each edge, if people take the easiest route.

Routes prefer main roads and avoid turns, which follows real traffic far better than shortest paths do.
"""

from typing import NamedTuple

import numpy as np

from byroad.network.classes.roles import Kind
from byroad.network.features.attributes import travel_directions
from byroad.network.features.strokes import find_turns
from byroad.network.graph import Network
from byroad.network.search.heap import pop, push
from byroad.support.arrays import Floats, Ints, starts_of
from byroad.support.kernels import in_chunks, kernel

# The effort of a metre of road, where a local street's is 1.
_PACE = {
    Kind.MOTORWAY: 0.45,
    Kind.PRIMARY: 0.6,
    Kind.SECONDARY: 0.7,
    Kind.TERTIARY: 0.8,
    Kind.SERVICE: 1.5,
    Kind.PATH: 3.0,
    Kind.FERRY: 3.0,
}
_TURN_COSTS = (50.0, 150.0, 450.0)  # metres that a right angle is worth; travellers differ, so sources take turns
_WRONG_WAY = 10.0  # times the effort; a ban would cut off the streets behind one wrongly tagged
_LEAST_EFFORT = 0.01
_MOST_CHUNKS = 16  # each holds arrays as long as the network


class Sources(NamedTuple):
    """The edges that trips start from, the metres of road that each stands for, and its dislike of turns."""

    edge: Ints
    metres: Floats
    turn_cost: Floats


class _Moves(NamedTuple):
    """From edge e, one can move to `onto[starts[e]:starts[e + 1]]`, from middle to middle."""

    starts: Ints
    onto: Ints
    effort: Floats
    right_angles: Floats


class RouteChoice(NamedTuple):
    """Which trips people make, and by which routes."""

    radius: float  # the most effort that a trip takes, in metres
    ends: Floats  # for each edge: how many trips start or end there, as metres of ordinary road
    pace: Floats | float = 1.0  # for each edge: a factor on the effort that its class takes
    turn_costs: tuple[float, ...] = _TURN_COSTS


def betweenness(network: Network, choice: RouteChoice) -> Floats:
    """Estimate the trips along each edge."""
    return count_trips(network, choice, _sample_sources(network, choice))


def count_trips(network: Network, choice: RouteChoice, sources: Sources) -> Floats:
    """Count the trips along each edge, given one between each two kilometres of trip ends.

    A trip counts for more the further it has come (Geisberger's linear scaling), so that the streets
    around a sampled source don't look busy. With every edge as a source, the count is exact.
    """
    moves, ends, count = _find_moves(network, choice.pace), np.array(choice.ends), network.n_edges

    def work(start: int, stop: int) -> Ints:
        trips, slots = np.zeros(count, np.int64), len(moves.onto) + 2  # whole numbers add up alike on any cores
        tree = np.full(count, np.inf), np.zeros(count), np.empty(count, np.int32), np.empty(count, np.int32)
        heap = np.empty(slots), np.empty(slots, np.int32)
        _count_trips(moves, ends, sources, start, stop, float(choice.radius), *tree, *heap, trips)
        return trips

    chunks = in_chunks(work, len(sources.edge), smallest=len(sources.edge) // _MOST_CHUNKS + 1)
    return np.asarray(sum(chunks) / 1e6)


def _find_moves(network: Network, pace: Floats | float) -> _Moves:
    pace = pace * np.array([_PACE.get(kind, 1.0) for kind in Kind])[network.edge_roles.kind]
    effort, turns = np.maximum(pace * network.edge_length, _LEAST_EFFORT), network.cached(find_turns)
    here, onto = turns.arrive >> 1, turns.leave >> 1
    starts = starts_of(np.bincount(here, minlength=network.n_edges))
    direction = network.cached(travel_directions)
    closed = np.column_stack([direction < 0, direction > 0]).ravel()  # the edge ends where no one may enter
    effort = (effort[here] + effort[onto]) / 2 * np.where(closed[turns.arrive ^ 1] | closed[turns.leave], _WRONG_WAY, 1)
    return _Moves(starts, onto, effort, turns.angle / (np.pi / 2))


def _sample_sources(network: Network, choice: RouteChoice) -> Sources:
    """Pick one edge in each cell of a grid. Cells scale with the radius, so every radius costs about the same."""
    xy, ends = network.node_xy[network.edge_nodes[:, 0]], choice.ends
    cells_per_radius = np.clip(1000 / np.sqrt(network.n_edges), 2.5, 8)
    size = min(choice.radius, np.ptp(xy, axis=0).max() / 2 + 1) / cells_per_radius
    column, row = ((xy - xy.min(axis=0)) / size).astype(np.int64).T
    cell = column * (row.max() + 1) + row
    order = np.argsort(cell, kind="stable")
    metres = np.add.reduceat(ends[order], np.flatnonzero(np.diff(cell[order], prepend=-1)))
    edges = order[np.searchsorted(np.cumsum(ends[order]), np.cumsum(metres) - metres / 2)]
    return Sources(edges, metres, np.resize(choice.turn_costs, len(edges)))


@kernel
def _count_trips(
    moves: _Moves,
    ends: Floats,
    sources: Sources,
    start: int,
    stop: int,
    radius: float,
    efforts: Floats,
    beyond: Floats,
    parent: Ints,
    reached: Ints,
    keys: Floats,
    heap: Ints,
    trips: Ints,
) -> None:
    """Grow each source's tree of easiest routes, then gather the trips from its leaves back."""
    for source in range(start, stop):
        root, turn_cost = sources.edge[source], sources.turn_cost[source]
        efforts[root], keys[0], heap[0], count = 0.0, 0.0, root, 0
        size = int(np.int64(1))  # for a literal, `pop` would be compiled twice
        while size:
            effort, edge = keys[0], heap[0]
            size = pop(keys, heap, size)
            if effort > efforts[edge]:
                continue
            reached[count] = edge
            count += 1
            for move in range(moves.starts[edge], moves.starts[edge + 1]):
                onto, further = moves.onto[move], effort + moves.effort[move] + turn_cost * moves.right_angles[move]
                if further < efforts[onto] and further <= radius:
                    efforts[onto], parent[onto] = further, edge
                    size = push(keys, heap, size, further, onto)
        for at in range(count - 1, 0, -1):
            edge = reached[at]
            beyond[edge] += ends[edge] / efforts[edge]
            beyond[parent[edge]] += beyond[edge]
            trips[edge] += int(sources.metres[source] * efforts[edge] * beyond[edge])
            efforts[edge], beyond[edge] = np.inf, 0.0
        efforts[root], beyond[root] = np.inf, 0.0
