"""Find rows that are much alike though not among the nearest: the same landlord's, or the same flat listed twice."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from byroad.models.boost.numerics import in_batches
from byroad.models.boost.stage1.rank_encoding import APART, Profile, RankEncoding
from byroad.support.arrays import Floats, Ints, Singles, sample_rows

_DIMENSIONS = 10  # besides x and y; a k-d tree is slow with more
_SLACK = 1.0  # a row found may be twice as far as the true one, which is several times quicker
_CIRCLE = 0.6  # the radius that puts two random points on a circle about 1 apart


@dataclass(frozen=True, eq=False)
class Space:
    """Where rows that are alike lie close. An attribute gives a line for its rank, and a circle for its value."""

    dimensions: Ints  # which of the lines, cosines and sines are used
    stretch: Floats
    reach: float  # metres that count as 1
    count: int  # of rows to find

    @classmethod
    def design(
        cls, encoding: RankEncoding, differing: Singles, matching: Singles, n_groups: int, reach: float, count: int
    ) -> Space:
        """Keep the dimensions that matter most, given what differing and matching weigh for each attribute."""
        sample = encoding.profile(encoding.known[sample_rows(len(encoding.known), 2000)], are_known=True)
        repeats = encoding.n_distinct < n_groups / 2
        radius = _CIRCLE * (repeats * matching * sample.rarity.mean(axis=0) + encoding.is_category * APART * differing)
        stretch = np.concatenate([~encoding.is_category * differing, radius, radius]).astype(float)
        spread = stretch * _dimensions(sample, np.arange(len(stretch))).std(axis=0)
        dimensions = np.argsort(-spread, kind="stable")[:_DIMENSIONS]
        return cls(dimensions, stretch[dimensions], reach, count)

    def place(self, profile: Profile, xy: Floats) -> Floats:
        return np.hstack([_dimensions(profile, self.dimensions) * self.stretch, xy / self.reach])


class AttributeIndex:
    """The known rows, ready for searching."""

    def __init__(self, space: Space, encoding: RankEncoding, xy: Floats) -> None:
        placed = in_batches(
            lambda rows: space.place(encoding.profile(encoding.known[rows], True), xy[rows]), len(xy), 5000
        )
        self._space, self._tree = space, cKDTree(placed, leafsize=32, balanced_tree=False)

    def find(self, profile: Profile, xy: Floats) -> Ints:
        """Give each query's known rows, the most alike first; -1 where there are no more."""
        distances, rows = self._tree.query(self._space.place(profile, xy), self._space.count, eps=_SLACK)
        return np.where(np.isfinite(distances), rows, -1)


def _dimensions(profile: Profile, wanted: Ints) -> Singles:
    """Of n attributes, the first n dimensions are the positions; then come the cosines and the sines."""
    kind, column = np.divmod(wanted, profile.position.shape[1])
    angle = profile.angle[:, column]
    return np.where(kind == 0, profile.position[:, column], np.where(kind == 1, np.cos(angle), np.sin(angle)))
