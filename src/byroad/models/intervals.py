"""Conformal intervals from held-out errors.

Errors are divided by a learned scale, which grows with the model's own spread, with the prediction
and with the distance from data. Their quantiles are then taken within bands of the prediction,
so that cheap and dear places are each covered.
"""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.errors import ByroadError

_ROWS_PER_BAND = 300
_MOST_BANDS = 8
_NEAR = 10.0  # metres; the least usual distance from data

_ROWS_TO_LEARN_FROM = 50
_LARGEST_SCORE = 5.0  # in learning the scale, so that outliers don't set it
_CONSTANT_SHARE = 0.1  # of the typical error: no scale is less
# Held-out rows seldom lie far from data, so they can't show that errors grow there. These hold regardless.
_SPREAD_SHARE = 0.2
_WIDENINGS = (0.05, 1.0)  # the least and the most, for each factor of e in the distance from data
_ABSURD = 4.0  # times the score that 99% of rows stay within
_ROUNDING = 1e-12


class Estimate(NamedTuple):
    """A model's answer for some rows."""

    value: Floats
    spread: Floats  # the model's own doubt, in the target's units; only its relative size matters

    def take(self, rows: Ints | Bools) -> Estimate:
        return Estimate(self.value[rows], self.spread[rows])


@dataclass(frozen=True, eq=False)
class Intervals:
    """What held-out errors say about the errors to come."""

    scale_weights: Floats  # of 1, the spread and the prediction's size; then the widening with distance
    usual_distance: float
    lowest: float  # that the target can be
    highest: float
    repeats: float  # rows for each site: its readings err together, and count as one
    band_centres: Floats
    band_starts: Ints
    scores: Floats  # scaled errors, sorted within each band
    mean_scores: Floats  # for each band: the shift, in scales, that makes totals add up

    @classmethod
    def calibrate(
        cls,
        truth: Floats,
        held_out: Estimate,
        nearest: Floats,
        bounds: tuple[float, float] = (-np.inf, np.inf),
        repeats: float = 1.0,
    ) -> Intervals:
        """Learn from held-out estimates. `nearest` is each row's distance to the nearest row that informed it."""
        errors, usual = truth - held_out.value, max(float(np.median(nearest)), _NEAR) if len(truth) else _NEAR
        weights = _learn_scale(np.abs(errors), held_out, nearest / usual)
        scale = _scale(weights, held_out, nearest / usual)
        order = np.argsort(held_out.value)
        starts = _band_starts(held_out.value[order], int(repeats * _ROWS_PER_BAND))
        bands = np.split(order, starts[1:-1])
        centres = np.array([np.median(held_out.value[band]) if len(band) else 0.0 for band in bands])
        # Each row counts towards the bands as it will later draw from them, so the totals match exactly.
        shares = np.array([np.interp(held_out.value, centres, peak) for peak in np.eye(len(bands))])
        means = shares @ (scale * _without_absurd(errors / scale)) / (shares @ scale) if len(truth) else np.zeros(1)
        return cls(
            scale_weights=weights,
            usual_distance=usual,
            lowest=bounds[0],
            highest=bounds[1],
            repeats=repeats,
            band_centres=centres,
            band_starts=starts,
            scores=np.concatenate([np.sort(errors[band] / scale[band]) for band in bands]),
            mean_scores=means,
        )

    def bounds(
        self, estimate: Estimate, nearest: Floats, level: float, widening: Floats | float = 1.0
    ) -> tuple[Floats, Floats]:
        """Give the interval that misses equally often on each side; infinite if no row could be held out."""
        check_level(level)
        if not len(self.scores):
            return estimate.value - np.inf, estimate.value + np.inf
        reaches = np.array([self._reaches(band, level) for band in np.split(self.scores, self.band_starts[1:-1])])
        below, above = (
            widening * self._in_target_units(reach, estimate, nearest) + _ROUNDING * np.abs(estimate.value)
            for reach in reaches.T
        )
        lower, upper = estimate.value - below, estimate.value + above
        return self._within_bounds(lower, estimate), self._within_bounds(upper, estimate)

    def mean(self, estimate: Estimate, nearest: Floats) -> Floats:
        """Shift predictions so that they add up to the true total."""
        shift = self._in_target_units(self.mean_scores, estimate, nearest)
        return self._within_bounds(estimate.value + shift, estimate)

    def chance_above(self, estimate: Estimate, nearest: Floats, limit: float, widening: Floats | float = 1.0) -> Floats:
        """Give the chance that the true value exceeds `limit`."""
        needed = (limit - estimate.value) / widening / self._scale_at(estimate, nearest)
        bands = np.split(self.scores, self.band_starts[1:-1])
        chances = [(len(band) - np.searchsorted(band, needed, "right") + 0.5) / (len(band) + 1) for band in bands]
        shares = [np.interp(estimate.value, self.band_centres, peak) for peak in np.eye(len(bands))]
        chance = np.sum(np.multiply(chances, shares), axis=0)
        return np.where(np.isnan(needed), np.nan, (limit < self.highest) * np.maximum(chance, limit < self.lowest))

    def _reaches(self, band: Floats, level: float) -> Floats:
        """Give how many scales the interval reaches down and up, by the band's own scores where they are enough."""
        reaches = np.zeros(2)
        for scores in band, self.scores:
            rank = int(np.ceil((len(scores) + self.repeats) * (1 + level) / 2 - 1e-9))
            ranked, within = np.sort(scores, kind="stable"), min(rank, len(scores))
            reaches = np.maximum(reaches, [-ranked[-within], ranked[within - 1]])
            if rank == within:
                return reaches
        return np.full(2, reaches.max() * _stretch(len(self.scores) / self.repeats, level))

    def _scale_at(self, estimate: Estimate, nearest: Floats) -> Floats:
        return _scale(self.scale_weights, estimate, nearest / self.usual_distance)

    def _in_target_units(self, band_scores: Floats, estimate: Estimate, nearest: Floats) -> Floats:
        return self._scale_at(estimate, nearest) * np.interp(estimate.value, self.band_centres, band_scores)

    def _within_bounds(self, values: Floats, estimate: Estimate) -> Floats:
        return values.clip(np.minimum(self.lowest, estimate.value), np.maximum(self.highest, estimate.value))


def check_level(level: float) -> None:
    """Refuse what is no chance, such as 90."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ByroadError(f"level must lie between 0 and 1, such as 0.9, not {level!r}.")


def _without_absurd(scores: Floats) -> Floats:
    """A long tail belongs in a mean, but one mistyped value must not move every other."""
    limit = _ABSURD * np.quantile(np.abs(scores), 0.99, method="lower")
    return scores.clip(-limit, limit) if limit else scores


def _stretch(count: float, level: float) -> float:
    """The largest of `count` errors holds count / (count + 1) of new ones. Past that, assume Student's tails."""
    from scipy.special import stdtrit

    return max(1.0, float(stdtrit(count, (1 + level) / 2) / stdtrit(count, (1 + count / (count + 1)) / 2)))


def _band_starts(ordered: Floats, size: int) -> Ints:
    """Cut sorted predictions into bands of like size, never between equal ones."""
    count, starts = len(ordered), [0]
    bands = np.clip(count // size, 1, _MOST_BANDS)
    for cut in np.searchsorted(ordered, ordered[np.arange(1, bands) * count // bands]):
        if cut - starts[-1] >= size // 2:
            starts.append(cut)
    return np.array([*starts, count], np.int64)


def _scale(weights: Floats, estimate: Estimate, remoteness: Floats) -> Floats:
    """`remoteness` is the distance from data, in usual distances."""
    near = weights[0] + weights[1] * estimate.spread + weights[2] * np.abs(estimate.value)
    scale: Floats = near * (1 + weights[3] * np.log1p(remoteness))
    return scale


def _learn_scale(misses: Floats, estimate: Estimate, remoteness: Floats) -> Floats:
    """Give the weights for `_scale`: a guess from the spread, refined where there are rows enough."""
    from scipy.optimize import nnls

    if not misses.any():
        return np.array([1.0, 0, 0, 0])
    typical = np.median(misses[misses > 0])
    per_spread = typical / np.median(estimate.spread[estimate.spread > 0]) if estimate.spread.any() else 0
    weights = np.array([typical / 2, per_spread / 2, 0, _WIDENINGS[0]])
    terms = np.column_stack([np.ones_like(misses), estimate.spread, np.abs(estimate.value)])
    for _ in range(3 if len(misses) >= _ROWS_TO_LEARN_FROM else 0):
        # Large errors are noisier, so each round weighs the rows by the last round's scale.
        scale, far = _scale(weights, estimate, remoteness), np.log1p(remoteness)
        scores, near = np.minimum(misses / scale, _LARGEST_SCORE), terms @ weights[:3]
        weights[:3] = 0.9 * nnls(terms / near[:, None], scores)[0] + 0.1 * weights[:3]
        share = terms @ weights[:3] / scale
        flat, widening = nnls(np.column_stack([share, share * far]), scores)[0]
        weights[3] = np.clip(widening / (flat + _ROUNDING), *_WIDENINGS)
    weights[:2] = np.maximum(weights[:2], [_CONSTANT_SHARE * typical, _SPREAD_SHARE * per_spread])
    return weights
