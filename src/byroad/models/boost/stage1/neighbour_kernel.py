"""Learn how much a neighbour's residual counts, from how near and how alike the neighbour is.

A neighbour's weight is Σₕ exp(bₕ − θₕ·φ), where φ holds the ways in which it differs from the row
and θ ≥ 0. Each of the few terms h comes to stand for one kind of evidence, such as the district,
the building or the same flat. The estimate is Σwr / (1 + Σw): the 1 is the weight of having no residual.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from byroad.models.boost.numerics import Adam
from byroad.models.boost.stage1.rank_encoding import APART
from byroad.support.arrays import Bools, Ints, Singles

_FIRST_ATTRIBUTE_SLOPES = (0.5, 4.0, 10.0)  # how much likeness counts in each term before learning
_DISTANCE_FEATURES = 7
_BATCH = 128
_RATE = 0.05
_PENALTY = 10.0
_SAME_SPOT = 1.5  # metres


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows, each with its candidate neighbours."""

    position: Singles  # rows × attributes
    rarity: Singles
    neighbours: Ints  # rows × candidates; -1 for none
    distance: Singles  # by road
    straight: Singles

    def __getitem__(self, rows: Ints | slice) -> Pairs:
        return Pairs(*(array[rows] for array in vars(self).values()))

    def differences(self, known: Singles, unit: float) -> _Differences:
        road, straight = self.distance, self.straight
        rank = np.broadcast_to(np.log1p(np.arange(road.shape[1], dtype=np.float32)), road.shape)
        far = [np.log1p(road / unit), np.log1p(road / 10), np.minimum(road / unit, 50) / 4, rank]
        far += [straight > _SAME_SPOT, np.log1p(straight / unit), np.log1p(straight / 10)]
        apart = known.take(self.neighbours, axis=0)
        apart -= self.position[:, None]
        np.minimum(np.abs(apart, out=apart), APART, out=apart)
        same = (apart == 0).astype(np.float32)
        return _Differences(np.stack(far, axis=1), apart, same, self.rarity, self.neighbours >= 0)


@dataclass(frozen=True, eq=False)
class _Differences:
    """φ in its three parts, which would be slow to join."""

    far: Singles  # rows × features × candidates
    apart: Singles  # rows × candidates × attributes
    same: Singles
    rarity: Singles  # a match counts as minus this
    exists: Bools

    def weights(self, slopes: Singles, levels: Singles) -> Singles:
        """Give rows × terms × candidates."""
        far, apart, same = _split(slopes)
        scores = levels[:, None] - far @ self.far - apart @ self.apart.mT + (same * self.rarity[:, None]) @ self.same.mT
        weights: Singles = np.exp(scores.clip(-30, 10)) * self.exists[:, None]
        return weights

    def total(self, amounts: Singles) -> Singles:
        """Sum φ, weighted by rows × terms × candidates, to terms × features."""
        parts = amounts @ self.far.mT, amounts @ self.apart, -(amounts @ self.same) * self.rarity[:, None]
        return np.hstack([part.sum(axis=0) for part in parts])


@dataclass(frozen=True, eq=False)
class NeighbourKernel:
    """θ and b."""

    slopes: Singles  # terms × features
    levels: Singles
    unit: float  # metres; the usual distance to a neighbour

    @classmethod
    def first_guess(cls, pairs: Pairs, known: Singles, unit: float) -> NeighbourKernel:
        count, terms = known.shape[1], np.arange(len(_FIRST_ATTRIBUTE_SLOPES), dtype=np.float32)
        slopes = np.zeros((len(terms), _DISTANCE_FEATURES + 2 * count), np.float32)
        slopes[:, 0], slopes[:, _DISTANCE_FEATURES - 1] = 1, 0 if count else terms / 2
        variety = np.random.default_rng(0).uniform(0.5, 1.5, (len(terms), 2 * count))
        slopes[:, _DISTANCE_FEATURES:] = np.c_[list(_FIRST_ATTRIBUTE_SLOPES)] * variety / max(2 * count, 10)
        return cls(slopes, slopes @ _usual_differences(pairs, known, unit) - 1.5 - terms, unit)

    @property
    def attribute_slopes(self) -> tuple[Singles, Singles]:
        """What differing and what matching weigh for each attribute, over all the terms."""
        _, apart, same = _split(self.slopes)
        return apart.mean(axis=0), same.mean(axis=0)

    def weights(self, pairs: Pairs, known: Singles) -> Singles:
        weights: Singles = pairs.differences(known, self.unit).weights(self.slopes, self.levels).sum(axis=1)
        return weights

    def improved(self, pairs: Pairs, known: Singles, residuals: Singles, own: Singles, steps: int) -> NeighbourKernel:
        """Descend on a smooth absolute error. `own` has the pairs' own residuals, which are to be predicted."""
        rng, usual = np.random.default_rng(0), _usual_differences(pairs, known, self.unit)
        # With φ centred, a step in a slope leaves the total weight as it was.
        parameters = np.column_stack([self.slopes, self.levels - self.slopes @ usual])
        slopes, centred, adam = parameters[:, :-1], parameters[:, -1], Adam(parameters, _RATE, steps)
        penalty = np.where(np.arange(len(usual)) < _DISTANCE_FEATURES, 0, _PENALTY / len(own)).astype(np.float32)
        for _ in range(steps):
            rows = rng.integers(len(own), size=_BATCH)
            batch = pairs[rows]
            differences, seen = batch.differences(known, self.unit), residuals[batch.neighbours]
            weights = differences.weights(slopes, centred + slopes @ usual)
            total = 1 + weights.sum(axis=(1, 2))
            estimate = (weights.sum(axis=1) * seen).sum(axis=1) / total
            error = estimate - own[rows]
            slope = (error / np.hypot(error, 1) / total / _BATCH)[:, None] * (seen - estimate[:, None])
            weights *= slope[:, None]
            on_levels = weights.sum(axis=(0, 2))
            on_slopes = on_levels[:, None] * usual - differences.total(weights) + penalty * np.sqrt(slopes)
            parameters -= adam.step(np.column_stack([on_slopes, on_levels]))
            np.maximum(slopes, 0, out=slopes)
        return NeighbourKernel(slopes.copy(), centred + slopes @ usual, self.unit)


def _split(slopes: Singles) -> list[Singles]:
    return np.split(slopes, [_DISTANCE_FEATURES, (slopes.shape[1] + _DISTANCE_FEATURES) // 2], axis=1)


def _usual_differences(pairs: Pairs, known: Singles, unit: float) -> Singles:
    differences = pairs[:: len(pairs.neighbours) // 200 + 1].differences(known, unit)
    shares = (differences.exists[:, None] / differences.exists.sum()).astype(np.float32)
    usual: Singles = differences.total(shares)[0]
    return usual
