"""How each group of rows is held out.

A group at a few nearby nodes is taken out of the posterior by a small correction, which needs those
nodes' covariance. For a large or scattered group that would fill the sparse factors, so such groups
are dealt into folds, and each fold costs a factorisation.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csc_array, csr_array

from byroad.models import homes
from byroad.support.arrays import Bools, Floats, Ints, starts_of

_MOST_NODES = 16
_NEAR = 1000.0  # metres
_FEW_SCATTERED = 50  # so many add little fill
_FOLDS = 10


class GroupLayout:
    """The rows as cells, each of which holds the rows of one group at one node."""

    def __init__(self, groups: Ints, row_node: Ints, xy: Floats) -> None:
        keys = groups.astype(np.int64) * (int(row_node.max()) + 1) + row_node
        _, first_row, self.row_cell = np.unique(keys, return_index=True, return_inverse=True)
        self._cell_node, sizes = row_node[first_row], np.bincount(groups[first_row])
        first_cell = starts_of(sizes)[:-1]
        scattered = homes.is_wider(xy, groups, _NEAR)
        small = (sizes <= _MOST_NODES) & (~scattered | (np.count_nonzero(scattered) <= _FEW_SCATTERED))
        # For each size of small group, the cells of one group a row.
        self._blocks = [
            first_cell[small & (sizes == size), None] + np.arange(size) for size in range(1, _MOST_NODES + 1)
        ]
        self._row_fold = np.where(small, -1, np.cumsum(~small) % _FOLDS)[groups]

    def folds(self) -> list[Bools]:
        """Mark the rows of each fold of large groups."""
        return [self._row_fold == fold for fold in np.unique(self._row_fold[self._row_fold >= 0])]

    def node_pairs(self) -> tuple[Ints, Ints]:
        """Give the pairs of nodes that share a small group, the lower node first."""
        one, other = (self._cell_node[cells] for cells in self._cell_pairs())
        return np.minimum(one, other), np.maximum(one, other)

    def held_out_covariance(self, upper: csc_array, weights: Floats) -> csr_array:
        """Give the covariance among each small group's cells, without what the group's own rows have told.

        `upper` is the posterior covariance C of the nodes. Taking the rows' weights W out gives (I − CW)⁻¹C.
        """
        pairs = self._cell_pairs()
        entries = upper[self.node_pairs()] if len(pairs[0]) else np.empty(0)  # SciPy gives no array for no pairs
        cell_weight = np.bincount(self.row_cell, weights)
        starts = starts_of(np.array([cells.size * cells.shape[1] for cells in self._blocks]))
        for cells, block in zip(self._blocks, np.split(entries, starts[1:-1]), strict=True):
            size = cells.shape[1]
            known = block.reshape(-1, size, size)
            kept = np.eye(size) - known * cell_weight[cells][:, None]
            known[:] = known / kept if size == 1 else np.linalg.solve(kept, known)
        return csr_array((entries, pairs), (len(cell_weight), len(cell_weight)))

    def _cell_pairs(self) -> tuple[Ints, Ints]:
        one = [np.repeat(cells, cells.shape[1]) for cells in self._blocks]
        other = [np.tile(cells, cells.shape[1]).ravel() for cells in self._blocks]
        return np.concatenate(one), np.concatenate(other)
