"""The unknowns of the field on a network cut at the observed locations, and the pattern of their precision."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from byroad.models.kriging.groups import GroupLayout
from byroad.models.kriging.matern import link_precisions
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.network.split import SplitGraph, split_edges
from byroad.support.arrays import Bools, Floats, Ints, ranges, starts_of
from byroad.support.kernels import group_by


class Mesh:
    """All that doesn't depend on the field's parameters or on the values observed, so that fields can share it.

    The unknowns are the value at each node, numbered as the nodes, and then for smoothness 2 the free slopes.

    Args:
        network: The roads.
        locations: Where the rows were observed; all on the network.
        groups: Each row's group, numbered from 0. A group's rows are held out together.
        smoothness: 1 or 2.
        edges: Marks the edges to keep, among them those of the locations; all by default.
    """

    def __init__(
        self, network: Network, locations: Locations, groups: Ints, smoothness: int, edges: Bools | None = None
    ) -> None:
        self.locations, self.smoothness = locations, smoothness
        self.split = split_edges(network, _to_whole_metres(network, locations))
        if edges is not None:
            self.split = _keep_edges(self.split, edges)
        self.row_node = self.split.location_node
        self.groups = GroupLayout(groups, self.row_node, locations.xy)
        self._ends = _link_ends(self.split, smoothness)
        self.n_unknowns = self._ends.shape[1]
        self._observe = csr_array(
            (np.ones(len(locations)), (self.row_node, np.arange(len(locations)))), (self.n_unknowns, len(locations))
        )
        self.pattern, self._assemble = _assembly(self._ends, 2 * smoothness, self.groups.node_pairs())
        self._diagonal = self.pattern.indptr[1:] - 1
        is_dead_end = np.bincount(self.split.nodes.ravel())[self.split.nodes] == 1
        self._dead_ends = np.nonzero(np.repeat(is_dead_end, smoothness, axis=1))

    def prior(self, kappa: float) -> Floats:
        """Give the entries of the precision of a field whose variance along an endless road is 1."""
        blocks = link_precisions(kappa * self.split.length, self.smoothness)
        links, parts = self._dead_ends
        blocks[links, parts, parts] += 0.5  # as if the road went on, where the variance would otherwise double
        entries: Floats = self._assemble @ blocks.ravel()
        return entries

    def precision(self, prior: Floats, weights: Floats) -> csc_array:
        """Give the upper triangle of the precision, after observing rows with these inverse noise variances."""
        entries = prior.copy()
        entries[self._diagonal] += self.gather(weights)
        return self.on_pattern(entries)

    def on_pattern(self, entries: Floats) -> csc_array:
        return csc_array((entries, self.pattern.indices, self.pattern.indptr), self.pattern.shape)

    def gather(self, of_rows: Floats) -> Floats:
        """Sum a vector, or each column, from the rows onto their nodes."""
        sums: Floats = self._observe @ of_rows
        return sums

    def link_states(self, unknowns: Floats) -> Floats:
        """Give the states at each link's start and stop, side by side."""
        return np.reshape(self._ends @ unknowns, (-1, 2 * self.smoothness))

    def link_covariances(self, entries: Floats) -> Floats:
        """Give the covariance of each link's states, from that of the unknowns on the pattern."""
        halved = entries.copy()
        halved[self._diagonal] /= 2
        half: Floats = (self._assemble.T @ halved).reshape(-1, 2 * self.smoothness, 2 * self.smoothness)
        return half + half.swapaxes(1, 2)


def _to_whole_metres(network: Network, locations: Locations) -> Locations:
    """Let rows under a metre apart share a node, since tiny links make the precision ill-conditioned."""
    offset, length = np.rint(locations.offset), network.edge_length[locations.edge]
    return replace(locations, offset=np.where(offset > length - 0.5, length, offset))


def _keep_edges(split: SplitGraph, edges: Bools) -> SplitGraph:
    links = edges[split.edge]
    is_used = np.bincount(split.nodes[links].ravel(), minlength=split.n_nodes) > 0
    number = np.cumsum(is_used) - 1
    return SplitGraph(
        n_nodes=int(is_used.sum()),
        nodes=number[split.nodes[links]],
        edge=split.edge[links],
        start=split.start[links],
        stop=split.stop[links],
        first_link=starts_of(np.diff(split.first_link) * edges),
        location_node=number[split.location_node],
    )


def _link_ends(split: SplitGraph, smoothness: int) -> csr_array:
    """Give the matrix that takes the unknowns to the state at each end of each link."""
    node = split.nodes.ravel()
    values = csr_array((np.ones(len(node)), node, np.arange(len(node) + 1)), (len(node), split.n_nodes))
    if smoothness == 1:
        return values
    # The slopes out of a node sum to zero: each free slope leaves by one end and arrives by the node's next.
    # That of a dead end only leaves.
    starts, ends = group_by(node, split.n_nodes)
    has_next = np.append(np.diff(node[ends]) == 0, False)
    free = np.flatnonzero(has_next | (np.diff(starts)[node[ends]] == 1))
    slope, arrives = split.n_nodes + np.arange(len(free)), has_next[free]
    end = np.concatenate([ends[free], ends[free[arrives] + 1]])
    outward = np.repeat([1.0, -1.0], [len(free), int(arrives.sum())])
    signs = np.concatenate([values.data, np.where(end % 2, -outward, outward)])
    rows = np.concatenate([2 * np.arange(len(node)), 2 * end + 1])
    return csr_array((signs, (rows, np.concatenate([node, slope, slope[arrives]]))))


def _assembly(ends: csr_array, size: int, also: tuple[Ints, Ints]) -> tuple[csc_array, csr_array]:
    """Give the upper pattern of `ends.T @ blocks @ ends`, and the matrix from the blocks' entries to its entries.

    The pattern has room for the pairs of unknowns `also`, so that the selected inverse holds their covariance.
    """
    # Pair each term of `ends` with every term of the same link.
    state, unknown, sign = np.repeat(np.arange(ends.shape[0]), np.diff(ends.indptr)), ends.indices, ends.data
    first_term = ends.indptr[::size]
    counts = np.diff(first_term)[state // size]
    one, other = np.repeat(np.arange(len(state)), counts), ranges(first_term[state // size], counts)
    upper = unknown[one] <= unknown[other]
    one, other = one[upper], other[upper]
    rows, columns = np.append(unknown[one], also[0]), np.append(unknown[other], also[1])
    pattern = csc_array((np.ones(len(rows)), (rows, columns)), (ends.shape[1], ends.shape[1]))
    pattern.data = np.arange(pattern.nnz)
    entries = pattern[unknown[one], unknown[other]], state[one] * size + state[other] % size
    return pattern, csr_array((sign[one] * sign[other], entries), (pattern.nnz, ends.shape[0] * size))
