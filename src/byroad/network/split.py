"""The road graph with a node at each of some locations, for the models that work on nodes."""

from dataclasses import dataclass

import numpy as np

from byroad.network.core import Graph
from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Ints, last_at_most, starts_of


@dataclass(frozen=True, eq=False)
class SplitGraph:
    """The network's edges cut into links, in order along each edge. The network's nodes keep their numbers."""

    n_nodes: int
    nodes: Ints  # links × 2
    edge: Ints  # the edge that each link is part of
    start: Floats  # the offsets of the link's two nodes along that edge
    stop: Floats
    first_link: Ints  # edge e's links are first_link[e]:first_link[e + 1]
    location_node: Ints  # the node at each of the locations

    @property
    def length(self) -> Floats:
        return self.stop - self.start

    def locate(self, locations: Locations) -> tuple[Ints, Floats]:
        """Give the link that holds each location, which must be on the network, and how far along it (0 to 1)."""
        low, high = self.first_link[locations.edge], self.first_link[locations.edge + 1] - 1
        link = last_at_most(self.start, low, high, locations.offset)
        start = self.start[link]
        return link, (locations.offset - start) / np.maximum(self.stop[link] - start, 1e-9)


def split_edges(network: Graph, locations: Locations) -> SplitGraph:
    """Cut the edges at the locations, which must be on the network. Equal offsets share a node."""
    edge, offset = locations.edge, locations.offset
    at_last = offset >= network.edge_length[edge]
    location_node = network.edge_nodes[edge, at_last.astype(int)].astype(np.int64)
    inside = np.flatnonzero((offset > 0) & ~at_last)
    inside = inside[np.lexsort((offset[inside], edge[inside]))]
    is_new = np.ones(len(inside), bool)
    is_new[1:] = (np.diff(edge[inside]) != 0) | (np.diff(offset[inside]) != 0)
    location_node[inside] = network.n_nodes + np.cumsum(is_new) - 1
    cuts = inside[is_new]

    counts = np.bincount(edge[cuts], minlength=network.n_edges) + 1
    link_edge = np.repeat(np.arange(network.n_edges), counts)
    nodes = network.edge_nodes[link_edge].astype(np.int64)
    start, stop = np.zeros(len(link_edge)), network.edge_length[link_edge]
    before = edge[cuts] + np.arange(len(cuts))  # the link that ends at each cut
    nodes[before, 1] = nodes[before + 1, 0] = location_node[cuts]
    stop[before] = start[before + 1] = offset[cuts]
    return SplitGraph(network.n_nodes + len(cuts), nodes, link_edge, start, stop, starts_of(counts), location_node)
