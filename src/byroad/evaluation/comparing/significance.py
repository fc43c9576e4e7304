"""How sure an average error is, and whether two models' errors differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr

from byroad.evaluation.comparing.splits import Plan
from byroad.evaluation.metrics import CONFIDENCE, Measured
from byroad.support.arrays import Floats, Ints

_RESAMPLES = 2000


@dataclass(frozen=True)
class Difference:
    """One model's MAE less another's, on the same rows."""

    mae: Measured
    p_value: float

    @property
    def is_clear(self) -> bool:
        return self.p_value < 1 - CONFIDENCE


@dataclass(frozen=True, eq=False)
class Resampling:
    """Replicates of a mean over the test rows, whose scatter gives its standard error.

    Each replicate takes units (folds or spatial blocks) a number of times.
    """

    name: str
    unit: Ints  # each test row's
    times: Floats  # replicates × units
    inflation: float  # the variance of the mean, as a multiple of the replicates'

    @classmethod
    def for_plan(cls, plan: Plan) -> Resampling:
        """Use the folds of a cross-validation, and otherwise the spatial blocks."""
        if plan.split != "kfold":
            return cls.of_blocks(plan.block[plan.tested], plan.seed)
        count = len(plan.folds)
        return cls.of_folds(np.repeat(np.arange(count), [len(fold.test) for fold in plan.folds]), count // plan.repeats)

    @classmethod
    def of_folds(cls, fold: Ints, k: int) -> Resampling:
        """Nadeau and Bengio's correction, as the folds of k-fold cross-validation share their training rows."""
        count = int(fold.max()) + 1
        return cls("paired t-test, corrected for overlapping folds", fold, np.eye(count), 1 / count + 1 / (k - 1))

    @classmethod
    def of_blocks(cls, block: Ints, seed: int) -> Resampling:
        """The block bootstrap: draw whole blocks, as errors near each other are alike."""
        labels, unit = np.unique(block, return_inverse=True)
        count = len(labels)
        times = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        return cls("paired spatial block bootstrap", unit, times.astype(float), count / max(count - 1, 1))

    def mean(self, losses: Floats) -> Measured:
        """Give the mean of the test rows' losses."""
        return self._measured(float(losses.mean()), self._standard_error(self._replicates(losses)))

    def root_mean(self, losses: Floats) -> Measured:
        """Give the square root of their mean."""
        return self._measured(float(losses.mean() ** 0.5), self._standard_error(self._replicates(losses) ** 0.5))

    def difference(self, losses: Floats, others: Floats) -> Difference:
        """Test, on both sides, whether two models' mean losses differ."""
        gap = float((losses - others).mean())
        error = self._standard_error(self._replicates(losses - others))
        # Models that agree but for rounding would otherwise differ with certainty.
        if abs(gap) <= 1e-9 * others.mean() or not self._freedom:
            p_value = 1.0
        else:
            p_value = 2 * float(stdtr(self._freedom, -abs(gap) / error)) if error else 0.0
        return Difference(self._measured(gap, error), p_value)

    @property
    def _freedom(self) -> int:
        return int(self.times.shape[1]) - 1

    def _replicates(self, losses: Floats) -> Floats:
        return (self.times @ np.bincount(self.unit, losses)) / (self.times @ np.bincount(self.unit))

    def _standard_error(self, replicates: Floats) -> float:
        return float(np.sqrt(self.inflation * replicates.var(ddof=1)))

    def _measured(self, value: float, error: float) -> Measured:
        return Measured.with_error(value, error, self._freedom)


def holm(differences: Sequence[Difference]) -> list[Difference]:
    """Adjust the p-values, so that the chance of any false finding among them stays at the level of one."""
    p_values = np.array([each.p_value for each in differences])
    order = np.argsort(p_values)
    p_values[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return [replace(each, p_value=float(p)) for each, p in zip(differences, p_values, strict=True)]
