"""Learn how much a neighbour's residual counts, from how near and how alike the neighbour is.

A neighbour's weight is Σₕ exp(bₕ − θₕ·φ), where φ holds the ways in which it differs from the row
and θ ≥ 0. Each of the few terms h comes to stand for one kind of evidence, such as the district,
the building or the same flat. The estimate is Σwr / (1 + Σw): the 1 is the weight of having no residual.

A residual r is the neighbour's value adjusted to the row. But a flat that is listed twice, or one of a landlord's
several, has the same price however it is described. So each term also learns a share γ of the adjustment to undo.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from byroad.models.boost.numerics import Adam
from byroad.models.boost.stage1.rank_encoding import APART
from byroad.support.arrays import Ints, Singles
from byroad.support.kernels import kernel

_FIRST_ATTRIBUTE_SLOPES = (0.5, 4.0, 10.0)  # how much likeness counts in each term before learning
_DISTANCE_FEATURES = 7
_BATCH = 128
_RATE = 0.05
_PENALTY = 10.0
_SMOOTHING = 0.5  # usual residuals; the loss is absolute for errors much over this
_SAME_SPOT = 1.5  # metres
_APART, _TINY = np.float32(APART), np.float32(1e-30)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows, each with its candidate neighbours."""

    position: Singles  # rows × attributes
    rarity: Singles
    neighbours: Ints  # rows × candidates; -1 for none
    distance: Singles  # by road
    straight: Singles
    excess: Singles  # of the neighbour's worth over the row's

    @classmethod
    def join(cls, parts: list[Pairs]) -> Pairs:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, rows: Ints | slice) -> Pairs:
        return Pairs(*(array[rows] for array in vars(self).values()))

    def weigh(self, known: Singles, using: NeighbourKernel, keep: bool = False) -> tuple[Singles, Singles]:
        """Give the weights, as rows × terms × candidates. With `keep`, also φ, as rows × features × candidates."""
        (count, width), unit, road, straight = self.neighbours.shape, using.unit, self.distance, self.straight
        far = np.empty((_DISTANCE_FEATURES, count, width), np.float32)
        for at, metres, scale in (0, road, unit), (1, road, 10), (5, straight, unit), (6, straight, 10):
            np.log(1 + metres * np.float32(1 / scale), out=far[at])  # log1p is several times slower
        np.minimum(road * np.float32(0.25 / unit), 12.5, out=far[2])
        far[3], far[4] = np.log1p(np.arange(width)), straight > _SAME_SPOT
        scores = np.ascontiguousarray(using.levels[:, None] - using.slopes[:, :_DISTANCE_FEATURES] @ far.swapaxes(0, 1))
        features = np.empty((count if keep else 1, using.slopes.shape[1], width), np.float32)
        features[:, :_DISTANCE_FEATURES] = far.swapaxes(0, 1)[: len(features)]
        if known.shape[1]:
            _compare(known, self.position, self.rarity, self.neighbours.clip(0), using.slopes, features, scores)
        np.exp(scores.clip(-30, 10, out=scores), out=scores)
        scores *= (self.neighbours >= 0).astype(np.float32)[:, None]
        return scores, features


@kernel
def _compare(
    known: Singles, position: Singles, rarity: Singles, others: Ints, slopes: Singles, phi: Singles, scores: Singles
) -> None:
    """Fill in the attributes' part of φ, and take θ·φ off the scores. With room for one row, φ stays in the cache."""
    n_attributes, width = known.shape[1], others.shape[1]
    for row in range(len(others)):
        slot = row % len(phi)
        for column in range(n_attributes):
            apart, same = _DISTANCE_FEATURES + column, _DISTANCE_FEATURES + n_attributes + column
            own, match = position[row, column], -rarity[row, column]
            for at in range(width):
                gap = abs(known[np.uint32(others[row, at]), column] - own)
                phi[slot, apart, at], phi[slot, same, at] = gap if gap < _APART else _APART, match * (gap == 0)
            for term in range(len(slopes)):
                on_apart, on_same = slopes[term, apart], slopes[term, same]
                for at in range(width):
                    scores[row, term, at] -= on_apart * phi[slot, apart, at] + on_same * phi[slot, same, at]


@dataclass(frozen=True, eq=False)
class NeighbourKernel:
    """θ, b and γ."""

    slopes: Singles  # terms × features
    levels: Singles
    undone: Singles
    unit: float  # metres; the usual distance to a neighbour

    @classmethod
    def first_guess(cls, count: int, unit: float) -> NeighbourKernel:
        """For `count` attributes. The levels are those of a usual pair, until it is `centred`."""
        terms = np.arange(len(_FIRST_ATTRIBUTE_SLOPES), dtype=np.float32)
        slopes = np.zeros((len(terms), _DISTANCE_FEATURES + 2 * count), np.float32)
        slopes[:, 0], slopes[:, _DISTANCE_FEATURES - 1] = 1, 0 if count else terms / 2
        variety = np.random.default_rng(0).uniform(0.5, 1.5, (len(terms), 2 * count))
        slopes[:, _DISTANCE_FEATURES:] = np.c_[list(_FIRST_ATTRIBUTE_SLOPES)] * variety / max(2 * count, 10)
        return cls(slopes, -1.5 - terms, np.zeros_like(terms), unit)

    def centred(self, pairs: Pairs, known: Singles) -> NeighbourKernel:
        return replace(self, levels=self.levels + self.slopes @ self._usual_features(pairs, known))

    def fits(self, n_attributes: int) -> bool:
        return self.slopes.shape == (*self.levels.shape, _DISTANCE_FEATURES + 2 * n_attributes)

    @property
    def attribute_slopes(self) -> tuple[Singles, Singles]:
        """What differing and what matching weigh for each attribute, over all the terms."""
        apart, same = np.split(self.slopes[:, _DISTANCE_FEATURES:], 2, axis=1)
        return apart.mean(axis=0), same.mean(axis=0)

    def apply(self, pairs: Pairs, known: Singles, residuals: Singles) -> tuple[Singles, Singles]:
        """Give each candidate's weight, and what it says that the row's residual is."""
        by_term = pairs.weigh(known, self)[0]
        weights, seen = by_term.sum(axis=1), residuals.take(pairs.neighbours)
        if known.shape[1]:
            seen += pairs.excess * (by_term * self.undone[:, None]).sum(axis=1) / (weights + _TINY)
        return weights, seen

    def improved(self, pairs: Pairs, known: Singles, residuals: Singles, own: Singles, steps: int) -> NeighbourKernel:
        """Descend on a smooth absolute error. `own` has the pairs' own residuals, which are to be predicted."""
        rng, usual = np.random.default_rng(0), self._usual_features(pairs, known)
        # With φ centred, a step in a slope leaves the total weight as it was.
        parameters = np.column_stack([self.slopes, self.levels - self.slopes @ usual, self.undone])
        slopes, (centred, undone), adam = parameters[:, :-2], parameters[:, -2:].T, Adam(parameters, _RATE, steps)
        penalty = np.where(np.arange(len(usual)) < _DISTANCE_FEATURES, 0, _PENALTY / len(own)).astype(np.float32)

        def current() -> NeighbourKernel:
            return NeighbourKernel(slopes.copy(), centred + slopes @ usual, undone.copy(), self.unit)

        for _ in range(steps):
            rows = rng.integers(len(own), size=_BATCH)
            batch = pairs[rows]
            weights, features = batch.weigh(known, current(), keep=True)
            seen = residuals.take(batch.neighbours)[:, None] + undone[:, None] * batch.excess[:, None]
            total = 1 + weights.sum(axis=(1, 2))
            estimate = np.vecdot(weights, seen).sum(axis=1) / total
            error = estimate - own[rows]
            weights *= (error / np.hypot(error, _SMOOTHING) / total / _BATCH)[:, None, None]
            on_undone = np.vecdot(weights, batch.excess[:, None]).sum(axis=0) + _PENALTY / len(own) * undone
            weights *= seen - estimate[:, None, None]
            on_levels = weights.sum(axis=(0, 2))
            on_slopes = on_levels[:, None] * usual - (weights @ features.mT).sum(axis=0) + penalty * np.sqrt(slopes)
            parameters -= adam.step(np.column_stack([on_slopes, on_levels, on_undone]))
            np.maximum(slopes, 0, out=slopes)
            undone.clip(0, 1, out=undone)
        return current()

    def _usual_features(self, pairs: Pairs, known: Singles) -> Singles:
        sample = pairs[np.arange(0, len(pairs.neighbours), len(pairs.neighbours) // 200 + 1)]
        usual: Singles = sample.weigh(known, self, keep=True)[1].mT[sample.neighbours >= 0].mean(axis=0)
        return usual
