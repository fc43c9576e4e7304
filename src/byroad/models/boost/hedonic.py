"""What each attribute and the date are worth: a robust ridge regression on differences between neighbours.

Subtracting the neighbours' mean from both sides cancels location (Robinson's partially linear
model), so an attribute takes no credit for the districts where it is common.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from byroad.models.boost.basis import Basis
from byroad.models.boost.numerics import times, usual_size
from byroad.network.search import Neighbours
from byroad.support.arrays import Floats, Ints, Singles

_NEIGHBOURS = 20
_CANCELLED = 0.95  # of the neighbours' mean; the rest lets attributes of whole districts count a little
_PENALTIES = np.logspace(-1, 4, 21)[:, None]
_REWEIGHTINGS = 3
_HUBER = 1.4  # usual errors
_BATCH = 4000


@dataclass(frozen=True, eq=False)
class Hedonic:
    """A sum of one curve for each attribute."""

    basis: Basis
    weights: Singles

    def predict(self, attributes: Floats) -> Floats:
        return times(self.basis.expand(attributes), self.weights[:, None])[:, 0].astype(float)

    def effects(self, attributes: Floats) -> Floats:
        """Give each attribute's part of each prediction."""
        owners = self.basis.attribute[:, None] == np.arange(attributes.shape[1])
        return times(self.basis.expand(attributes), owners * self.weights[:, None]).astype(float)


def fit_hedonic(basis: Basis, attributes: Floats, values: Floats, rows: Ints, found: Neighbours) -> Hedonic:
    """Fit to the `rows` of the table, whose neighbours outside their own group are `found`."""
    from scipy.sparse import csr_array

    neighbours, distances = found.rows[:, :_NEIGHBOURS], found.distances[:, :_NEIGHBOURS]
    nearness = 1 / (distances + np.median(distances[:, 2]).clip(0, 1e4) + 10)
    shares = np.column_stack([np.ones(len(rows)), -_CANCELLED * nearness / nearness.sum(axis=1, keepdims=True)])
    members = np.column_stack([rows, neighbours.clip(0)])

    def differences(batch: Ints) -> Floats:
        needed, where = np.unique(members[batch].ravel(), return_inverse=True)
        contrasts = csr_array((shares[batch].ravel(), where, np.arange(len(batch) + 1) * members.shape[1]))
        return np.asarray(contrasts @ np.column_stack([basis.expand(attributes[needed]), values[needed]]))

    table = np.vstack([differences(batch) for batch in np.array_split(np.arange(len(rows)), len(rows) // _BATCH + 1)])
    table -= table.mean(axis=0)
    return Hedonic(basis, _robust_ridge(table[:, :-1], table[:, -1]).astype(np.float32))


def _robust_ridge(design: Floats, target: Floats) -> Floats:
    """Huber's loss by reweighting, with the penalty that has the greatest marginal likelihood."""
    trust = np.ones(len(target))
    for _ in range(_REWEIGHTINGS):
        weighed, aim = design * trust[:, None], target * trust
        strengths, directions = np.linalg.eigh(weighed.T @ weighed)
        pulls = directions.T @ (weighed.T @ aim)
        unexplained = np.maximum(aim @ aim - (pulls**2 / (strengths + _PENALTIES)).sum(axis=1), 1e-12)
        deviance = len(aim) * np.log(unexplained) + np.log1p(strengths / _PENALTIES).sum(axis=1)
        weights: Floats = directions @ (pulls / (strengths + _PENALTIES[deviance.argmin()]))
        errors = target - design @ weights
        trust = np.maximum(np.abs(errors) / (_HUBER * usual_size(errors)), 1) ** -0.5
    return weights
