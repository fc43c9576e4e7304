"""A sparse LDLᵀ factorisation, with its determinant and its selected inverse."""

from __future__ import annotations

import numpy as np
import qdldl
from scipy.sparse import csc_array

from byroad.support.arrays import Floats, Ints
from byroad.support.kernels import kernel

_ENTRIES_AT_ONCE = 200_000  # keeps Ctrl-C prompt: a running kernel can't be interrupted


class Factor:
    """The factors of a symmetric positive definite matrix, given by its upper triangle."""

    def __init__(self, upper: csc_array) -> None:
        self._solver = qdldl.Solver(upper, upper=True)

    def update(self, upper: csc_array) -> None:
        """Factorise another matrix of the same pattern, which saves ordering it again."""
        self._solver.update(upper, upper=True)

    def solve(self, vectors: Floats) -> Floats:
        """Multiply a vector, or each column, by the inverse."""
        if vectors.ndim == 1:
            return np.asarray(self._solver.solve(vectors))
        return np.array([self._solver.solve(column) for column in np.ascontiguousarray(vectors.T)]).T

    def log_determinant(self) -> float:
        return float(np.log(self._solver.factors()[1]).sum())

    def inverse_on(self, pattern: csc_array) -> Floats:
        """Give the entries of the inverse where the matrix has its own, in the order of `pattern.data`."""
        lower, pivots, order = self._solver.factors()
        starts, rows = lower.indptr.astype(np.int64), lower.indices.astype(np.int32, copy=False)
        below, diagonal = np.zeros(len(rows)), 1 / pivots
        cuts = np.append(np.searchsorted(starts, np.arange(0, len(rows), _ENTRIES_AT_ONCE)), len(pivots))
        for first, stop in zip(cuts[-2::-1], cuts[:0:-1], strict=True):
            _invert_columns(starts, rows, lower.data, first, stop, below, diagonal)
        rank = np.argsort(order)
        one, other = (rank[indices] for indices in pattern.tocoo().coords)
        inverse = csc_array((below, lower.indices, lower.indptr), lower.shape)
        entries: Floats = np.where(one == other, diagonal[one], inverse[np.maximum(one, other), np.minimum(one, other)])
        return entries


@kernel
def _invert_columns(
    starts: Ints, rows: Ints, lower: Floats, first: int, stop: int, below: Floats, diagonal: Floats
) -> None:
    """Takahashi's recursion, Z = D⁻¹L⁻¹ + (I − Lᵀ)Z, from the last column back, on the pattern of L alone."""
    one = np.uint64(1)  # unsigned indices spare the check for negative ones
    for column in range(stop - 1, first - 1, -1):
        begin, end = np.uint64(starts[column]), np.uint64(starts[column + 1])
        for entry in range(begin, end):
            row, weight = rows[entry], lower[entry]
            total, found = diagonal[row] * weight, np.uint64(starts[row])
            for later in range(entry + one, end):
                while rows[found] != rows[later]:  # the later rows of this column all occur in column `row`
                    found += one
                total += below[found] * lower[later]
                below[later] -= below[found] * weight
                found += one
            below[entry] -= total
            diagonal[column] -= below[entry] * weight
