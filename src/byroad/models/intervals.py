"""Conformal intervals from held-out errors.

Errors are divided by a learned scale, which grows with the model's own spread, with the prediction
and with the distance from data. Their quantiles are then taken within bands of the prediction,
so that cheap and dear places are each covered.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from byroad.support.arrays import Floats, Ints, starts_of
from byroad.support.errors import ByroadError

_ROWS_PER_BAND = 300
_MOST_BANDS = 8


class Estimate(NamedTuple):
    """A model's answer for some rows."""

    value: Floats
    spread: Floats  # the model's own doubt, in the target's units; only its relative size matters


@dataclass(frozen=True, eq=False)
class Intervals:
    """What held-out errors say about the errors to come."""

    scale_weights: Floats
    usual_distance: float
    lowest: float  # 0 for a target that is never negative
    band_centres: Floats
    band_starts: Ints
    scores: Floats  # scaled errors, sorted within each band
    mean_scores: Floats  # for each band: the shift, in scales, that makes totals add up

    @classmethod
    def calibrate(cls, truth: Floats, held_out: Estimate, nearest: Floats) -> Intervals:
        """Learn from held-out estimates. `nearest` is each row's distance to the nearest row that informed it."""
        from scipy.optimize import nnls

        errors, usual = truth - held_out.value, max(float(np.median(nearest)), 10.0) if len(truth) else 10.0
        terms = _scale_terms(held_out, nearest, usual)
        weights = np.array([1e-12 + (np.abs(errors).mean() if len(truth) else 0), 0, 0, 0])
        for _ in range(3 if len(truth) > 20 else 0):  # large errors are noisier, so weigh by the last round's scale
            scale = terms @ weights
            weights = 0.9 * nnls(terms / scale[:, None], np.minimum(np.abs(errors) / scale, 5))[0] + 0.1 * weights
        scale = terms @ weights
        bands = np.array_split(np.argsort(held_out.value), np.clip(len(truth) // _ROWS_PER_BAND, 1, _MOST_BANDS))
        return cls(
            scale_weights=weights,
            usual_distance=usual,
            lowest=0.0 if (truth >= 0).all() else -np.inf,
            band_centres=np.array([held_out.value[band].sum() / max(len(band), 1) for band in bands]),
            band_starts=starts_of(np.array([len(band) for band in bands])),
            scores=np.concatenate([np.sort(errors[band] / scale[band]) for band in bands]),
            mean_scores=np.array([errors[band].sum() / max(scale[band].sum(), 1e-300) for band in bands]),
        )

    def bounds(self, estimate: Estimate, nearest: Floats, level: float) -> tuple[Floats, Floats]:
        """Give the interval that misses equally often on each side; infinite if too few rows were held out."""
        if not 0 < level < 1:
            raise ByroadError(f"level must lie between 0 and 1, such as 0.9, not {level}.")
        counts = np.diff(self.band_starts)
        starts, scores, centres = self.band_starts[:-1], self.scores, self.band_centres
        if (counts.min() + 1) * (1 - level) < 2:  # too far out in the tails for a band to tell
            counts, starts, scores, centres = counts.sum(keepdims=True), starts[:1], np.sort(scores), centres[:1]
        ranks = np.ceil((counts + 1) * (1 + level) / 2 - 1e-9).astype(int)
        if (ranks > counts).any():
            return estimate.value - np.inf, estimate.value + np.inf
        scale = self._scale(estimate, nearest)
        below = np.interp(estimate.value, centres, np.minimum(scores[starts + counts - ranks], 0))
        above = np.interp(estimate.value, centres, np.maximum(scores[starts + ranks - 1], 0))
        lower = np.maximum(estimate.value + below * scale, np.minimum(self.lowest, estimate.value))
        return lower, estimate.value + above * scale

    def mean(self, estimate: Estimate, nearest: Floats) -> Floats:
        """Shift predictions so that they add up to the true total."""
        shift = np.interp(estimate.value, self.band_centres, self.mean_scores)
        return estimate.value + shift * self._scale(estimate, nearest)

    def _scale(self, estimate: Estimate, nearest: Floats) -> Floats:
        scale: Floats = (_scale_terms(estimate, nearest, self.usual_distance) * self.scale_weights).sum(axis=1)
        return scale


def _scale_terms(estimate: Estimate, nearest: Floats, usual_distance: float) -> Floats:
    size = np.abs(estimate.value)
    return np.column_stack([np.ones_like(size), estimate.spread, size, size * np.log1p(nearest / usual_distance)])
