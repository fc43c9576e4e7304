"""What each attribute and the date are worth: a robust ridge regression on differences between neighbours.

Subtracting the neighbours' mean from both sides cancels location (Robinson's partially linear
model), so an attribute takes no credit for the districts where it is common.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from byroad.models.boost.basis import Basis
from byroad.models.boost.numerics import in_batches, times, usual_size
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Bools, Floats, Ints, Singles

_NEIGHBOURS = 20
_CANCELLED = 0.95  # of the neighbours' mean; the rest lets attributes of whole districts count a little
_FIRST_PENALTY, _LEAST_PENALTY = 10.0, 0.01
_POOLING = 1.0  # degrees of freedom at which an attribute's penalty is half its own, and half that of all
_ROUNDS = 6
_MOST_LEVERAGE = 0.8
_TINY = 1e-9
_HUBER = 1.4  # usual errors
_BATCH = 4000


@dataclass(frozen=True, eq=False)
class Hedonic:
    """A sum of one curve for each attribute."""

    basis: Basis
    weights: Singles

    def predict(self, attributes: Floats) -> Floats:
        def predict(rows: slice) -> Floats:
            return np.asarray(np.vecdot(self.basis.expand(attributes[rows]), self.weights), float)

        return in_batches(predict, len(attributes), 1024) if len(attributes) else np.empty(0)

    def only(self, chosen: Bools) -> Hedonic:
        """Keep the curves of some attributes."""
        return Hedonic(self.basis, self.weights * chosen[self.basis.attribute])

    def effects(self, attributes: Floats) -> Floats:
        """Give each attribute's part of each prediction."""
        owners = self.basis.attribute[:, None] == np.arange(attributes.shape[1])
        return times(self.basis.expand(attributes), owners * self.weights[:, None]).astype(float)


def fit_hedonic(
    basis: Basis, attributes: Floats, values: Floats, rows: Ints, found: Neighbours
) -> tuple[Hedonic, Floats]:
    """Fit to the `rows` of the table, whose neighbours outside their own group are `found`.

    Also give how far each of those rows pulled its own prediction.
    """
    neighbours, nearness = found.rows[:, :_NEIGHBOURS], inverse_distances(found.distances[:, :_NEIGHBOURS])
    shares = np.column_stack([np.ones(len(rows)), -_CANCELLED * nearness / nearness.sum(axis=1, keepdims=True)])
    members = np.column_stack([rows, neighbours.clip(0)])

    def differences(batch: Ints) -> Floats:
        needed, where = np.unique(members[batch].ravel(), return_inverse=True)
        contrasts = csr_array((shares[batch].ravel(), where, np.arange(len(batch) + 1) * members.shape[1]))
        return np.asarray(contrasts @ np.column_stack([basis.expand(attributes[needed]), values[needed]]))

    table = np.vstack([differences(batch) for batch in np.array_split(np.arange(len(rows)), len(rows) // _BATCH + 1)])
    table -= table.mean(axis=0)
    weights, loo_correction = _robust_ridge(table[:, :-1], table[:, -1], basis.attribute)
    return Hedonic(basis, weights.astype(np.float32)), loo_correction


def inverse_distances(distances: Floats) -> Floats:
    """Weigh neighbours, softened by the usual distance to the third, so that the nearest can't take all the weight."""
    return np.asarray(1 / (distances + np.median(distances[:, 2]).clip(0, 1e4) + 10))


def _robust_ridge(design: Floats, target: Floats, attribute: Ints) -> tuple[Floats, Floats]:
    """Take turns at Huber's reweighting and MacKay's update of each attribute's penalty."""
    trust, penalties = np.ones(len(target)), np.full(len(attribute), _FIRST_PENALTY)
    for _ in range(_ROUNDS):
        weighed = design * trust[:, None]
        inverse = _penalised_inverse(weighed, penalties)
        weights = inverse @ (weighed.T @ (target * trust))
        errors, freedom = target - design @ weights, np.maximum(1 - penalties * inverse.diagonal(), _TINY)
        noise = np.sum((errors * trust) ** 2) / max(len(target) - freedom.sum(), 1)
        squares, shares = np.bincount(attribute, weights**2), np.bincount(attribute, freedom)
        own, common = (squares + _TINY) / (shares + _TINY), (squares.sum() + _TINY) / (shares.sum() + _TINY)
        variance = common * (own / common) ** (shares / (shares + _POOLING))
        penalties = np.maximum(noise / variance, _LEAST_PENALTY)[attribute]
        trust = np.maximum(np.abs(errors) / (_HUBER * usual_size(errors)), 1) ** -0.5
    leverage = np.minimum((weighed @ inverse * weighed).sum(axis=1), _MOST_LEVERAGE)
    return weights, errors * leverage / (1 - leverage)


def _penalised_inverse(design: Floats, penalties: Floats) -> Floats:
    """Give (XᵀX + Λ)⁻¹. With far fewer rows than terms, Woodbury's identity inverts the smaller matrix."""
    if 2 * len(design) > len(penalties):
        return np.asarray(np.linalg.inv(design.T @ design + np.diag(penalties)), float)
    scaled = design / penalties
    explained = scaled.T @ np.linalg.solve(np.eye(len(design)) + scaled @ design.T, scaled)
    return np.asarray(np.diag(1 / penalties) - explained)
