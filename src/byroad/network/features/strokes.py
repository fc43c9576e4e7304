"""Strokes: edges chained through their straightest continuation, as a driver would see one street."""

from dataclasses import dataclass

import numpy as np

from byroad.network.build.edges import label_pieces
from byroad.network.graph import Network
from byroad.network.shapes import positions
from byroad.support.arrays import Floats, Ints, ranges

_SIGHT = 15.0  # metres of an edge that give its heading, so that a kink at the junction doesn't
_SHARPEST = np.radians(45)  # a stroke ends rather than turn more at a junction
_MOST_EXITS = 8  # keeps the number of turns linear at a hub that joins thousands of edges


@dataclass(frozen=True, eq=False)
class Turns:
    """Every way through a node, from one edge end into another, grouped by the first."""

    arrive: Ints
    leave: Ints
    angle: Floats  # radians; 0 is straight on


def find_turns(network: Network) -> Turns:
    """List the turns at all nodes."""
    starts, ends = network.adjacency[:2]
    heading, node = _end_headings(network), network.edge_nodes.ravel()
    degree = np.diff(starts)[node]
    slot = np.empty_like(ends)
    slot[ends] = np.arange(len(ends))
    exits = np.minimum(degree - 1, _MOST_EXITS)
    arrive = np.repeat(np.arange(len(node), dtype=np.int32), exits)
    # An end's exits are the ends that follow it in its node's list, wrapping round.
    leave = ends[starts[node][arrive] + ranges(slot - starts[node] + 1, exits) % degree[arrive]]
    return Turns(arrive, leave, np.abs(np.abs(heading[arrive] - heading[leave]) - np.pi))


def find_strokes(network: Network) -> Ints:
    """Give each edge's stroke. Two edges chain where each is the other's straightest way on."""
    turns, n_ends = network.cached(find_turns), 2 * network.n_edges
    is_only_way = np.bincount(turns.arrive, minlength=n_ends)[turns.arrive] == 1
    gentle = (turns.angle < _SHARPEST) | is_only_way
    arrive, leave, angle = turns.arrive[gentle], turns.leave[gentle], turns.angle[gentle]
    least, onward = np.full(n_ends, np.inf), np.full(n_ends, -1, np.int32)
    np.minimum.at(least, arrive, angle)
    best = angle == least[arrive]
    np.maximum.at(onward, arrive[best], leave[best])
    chained = (onward[arrive] == leave) & (onward[leave] == arrive)
    return label_pieces(np.column_stack([arrive[chained], leave[chained]]) >> 1, network.n_edges)


def headings(network: Network, edges: Ints, start: Floats, stop: Floats) -> Floats:
    """Give the direction from one offset to another along each edge, in radians."""
    east, north = (positions(network, edges, stop) - positions(network, edges, start)).T
    return np.asarray(np.arctan2(north, east))


def _end_headings(network: Network) -> Floats:
    """Give the direction in which each edge end leaves its node."""
    length = network.edge_length
    sight = np.minimum(_SIGHT, length / 2)
    start, stop = np.column_stack([0 * length, length]), np.column_stack([sight, length - sight])
    return headings(network, np.arange(start.size) >> 1, start.ravel(), stop.ravel())
