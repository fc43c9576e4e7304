"""The graph that searches run on: each chain of edges between two junctions is one edge.

Many files cut their roads at every vertex or change of name. Lengths add up exactly, so distances are the same.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from byroad.network.core import Adjacency, Graph, link_nodes
from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Ints, read_only
from byroad.support.kernels import kernel

_STRIDE_IN_EDGES = 0.8
_SHORTEST_STRIDE = 10.0  # metres


@dataclass(frozen=True, eq=False)
class Chains:
    """The fields that a `Graph` has too mean the same here, with chains for edges and junctions for nodes."""

    edge_nodes: Ints
    edge_length: Floats
    adjacency: Adjacency
    node_xy: Floats
    chain: Ints  # for each of the network's own edges
    start: Floats  # how far along that chain its first node lies; negated if it runs the other way
    spare: list[Any] = field(default_factory=list)  # the searches' scratch arrays, while no thread has them

    @property
    def n_edges(self) -> int:
        return len(self.edge_nodes)

    @property
    def n_nodes(self) -> int:
        return len(self.node_xy)

    @cached_property
    def stride(self) -> float:
        """How far a search advances in each round: less than most edges, so that little needs correcting."""
        return max(_STRIDE_IN_EDGES * float(np.median(self.edge_length[:: self.n_edges // 1000 + 1])), _SHORTEST_STRIDE)

    def place(self, locations: Locations) -> Locations:
        """Give the same locations by chain."""
        chain = np.where(locations.on_network, self.chain.take(locations.edge), np.int32(-1))
        offset = np.abs(self.start.take(locations.edge) + locations.offset)
        return Locations(locations.xy, chain, offset, locations.access)

    def at_nodes(self, nodes: Ints) -> Locations:
        """Give the junctions as locations that no point shares, since they have no coordinates."""
        ends = self.adjacency.end[self.adjacency.starts[nodes]]
        offset = (ends & 1) * self.edge_length[ends >> 1]
        return Locations(np.full((len(nodes), 2), np.nan), ends >> 1, offset, np.zeros(len(nodes)))


def find_chains(network: Graph) -> Chains:
    """Use it as `network.cached(find_chains)`."""
    count, nodes = network.n_edges, network.edge_nodes.ravel()
    degree, paired = np.zeros((2, network.n_nodes), np.int32)
    chain, start = np.full(count, -1, np.int32), np.empty(count)
    ends, lengths, junction_ends = np.empty(2 * count, np.int32), np.empty(count), np.empty_like(degree)
    found, junctions = _walk(nodes, network.edge_length, degree, paired, chain, start, ends, lengths, junction_ends)
    edge_nodes, lengths, at = ends[: 2 * found].reshape(-1, 2), lengths[:found], junction_ends[:junctions]
    node_xy = network.xy.take(np.where(at & 1, network.edge_last.take(at >> 1), network.edge_first.take(at >> 1)), 0)
    return read_only(Chains(edge_nodes, lengths, link_nodes(edge_nodes, lengths, junctions), node_xy, chain, start))


@kernel
def _walk(
    nodes: Ints,
    length: Floats,
    degree: Ints,
    paired: Ints,
    chain: Ints,
    start: Floats,
    chain_nodes: Ints,
    chain_length: Floats,
    junction_ends: Ints,
) -> tuple[int, int]:
    """At a node of degree 2, `paired` is the XOR of its two edge ends; at a junction, its new number."""
    for end in range(len(nodes)):
        degree[nodes[end]] += 1
        paired[nodes[end]] ^= end
    chains = junctions = walked = 0
    for turn in range(2 * len(nodes)):  # the second round finds the rings that have no junction
        if walked == len(length):
            break
        first = end = turn - len(nodes) * (turn >= len(nodes))
        if chain[first >> 1] >= 0 or (degree[nodes[first]] == 2 and turn == first):
            continue
        along = 0.0
        degree[nodes[first]] += degree[nodes[first]] == 2
        while True:
            chain[end >> 1], start[end >> 1] = chains, -along - length[end >> 1] if end & 1 else along
            along, walked = along + length[end >> 1], walked + 1
            if degree[nodes[end ^ 1]] != 2:
                break
            end = paired[nodes[end ^ 1]] ^ end ^ 1
        for side in range(2):
            at = end ^ 1 if side else first
            if degree[nodes[at]]:  # 0 once it has its number
                degree[nodes[at]], paired[nodes[at]], junction_ends[junctions] = 0, junctions, at
                junctions += 1
            chain_nodes[2 * chains + side] = paired[nodes[at]]
        chain_length[chains] = along
        chains += 1
    return chains, junctions
