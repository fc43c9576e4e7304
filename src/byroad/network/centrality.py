"""Betweenness: how many trips pass along each edge, if people take the easiest route."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from byroad.network.heap import pop, push
from byroad.network.strokes import find_turns
from byroad.support.arrays import Floats, Ints, starts_of
from byroad.support.kernels import in_chunks, kernel

if TYPE_CHECKING:
    from byroad.network.graph import Network

_SOURCES_ACROSS = 4  # to a radius, so that some 30 sources reach each edge


class _Moves(NamedTuple):
    """From edge e, one can move to `onto[starts[e]:starts[e + 1]]`. A cost runs from middle to middle."""

    starts: Ints
    onto: Ints
    cost: Floats


def betweenness(
    network: Network, radius: float, effort: Floats, turn_cost: float, across: float = _SOURCES_ACROSS
) -> Floats:
    """Estimate the trips through each edge, among those that cost at most `radius`."""
    turns = network.cached(find_turns)
    here, onto = turns.arrive >> 1, turns.leave >> 1
    cost = (effort[here] + effort[onto]) / 2 + turn_cost * turns.angle / (np.pi / 2)
    moves = _Moves(starts_of(np.bincount(here, minlength=network.n_edges)), onto, cost)
    mass = network.edge_length / 1000
    sources, shares = _sample_sources(network, mass, radius, across)

    def work(start: int, stop: int) -> Floats:
        count, slots = network.n_edges, len(onto) + 2
        trips = np.zeros(count)
        scratch = np.full(count, np.inf), np.zeros(count), *np.empty((2, count), np.int32)
        heap = np.empty(slots), np.empty(slots, np.int32)
        _count_trips(moves, mass, sources[start:stop], shares[start:stop], radius, *scratch, *heap, trips)
        return trips

    return np.asarray(sum(in_chunks(work, len(sources), smallest=8)))


def _sample_sources(network: Network, mass: Floats, radius: float, across: float) -> tuple[Ints, Floats]:
    """Pick one edge in each cell of a grid, to stand for the mass of that cell."""
    xy = network.node_xy[network.edge_nodes[:, 0]]
    size = min(radius, np.ptp(xy, axis=0).max() / 2 + 1) / across
    column, row = ((xy - xy.min(axis=0)) // size).astype(np.int64).T
    cell = column * (row.max() + 1) + row
    order = np.argsort(cell, kind="stable")
    first = np.flatnonzero(np.diff(cell[order], prepend=-1))
    shares = np.add.reduceat(mass[order], first)
    return order[np.searchsorted(np.cumsum(mass[order]), np.cumsum(shares) - shares / 2)], shares


@kernel
def _count_trips(
    moves: _Moves,
    mass: Floats,
    sources: Ints,
    shares: Floats,
    radius: float,
    costs: Floats,
    beyond: Floats,
    parent: Ints,
    reached: Ints,
    keys: Floats,
    heap: Ints,
    trips: Floats,
) -> None:
    for i in range(len(sources)):
        costs[sources[i]], count = 0.0, 0
        keys[0], heap[0], size = 0.0, sources[i], 1
        while size:
            cost, edge = keys[0], heap[0]
            size = pop(keys, heap, size)
            if cost > costs[edge]:
                continue
            reached[count] = edge
            count += 1
            for move in range(moves.starts[edge], moves.starts[edge + 1]):
                onto, further = moves.onto[move], cost + moves.cost[move]
                if further < costs[onto] and further <= radius:
                    costs[onto], parent[onto] = further, edge
                    size = push(keys, heap, size, further, onto)
        for at in range(count - 1, 0, -1):
            edge = reached[at]
            beyond[edge] += mass[edge] / costs[edge]
            beyond[parent[edge]] += beyond[edge]
            trips[edge] += shares[i] * costs[edge] * beyond[edge]
            costs[edge], beyond[edge] = np.inf, 0.0
        costs[sources[i]], beyond[sources[i]] = np.inf, 0.0
