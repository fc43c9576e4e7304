"""Error, bias and coverage of predictions whose true values are known."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from byroad.support.arrays import Bools, Floats, Ints

CONFIDENCE = 0.95

_LEAST_POSITIVE_SHARE = 0.95  # a stray 0 doesn't make errors in percent meaningless


@dataclass(frozen=True)
class Measured:
    """A value with its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def with_error(cls, value: float, standard_error: float, freedom: int) -> Measured:
        margin = float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * standard_error
        return cls(value, value - margin, value + margin)

    def named(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


@dataclass(frozen=True, eq=False)
class Tested:
    """Predictions and their intervals beside the true values, and where their rows are."""

    xy: Floats
    actual: Floats
    predicted: Floats
    lower: Floats
    upper: Floats
    units: Floats  # what each row's target was divided by; 1 where it is whole

    def __len__(self) -> int:
        return len(self.actual)

    def __getitem__(self, rows: Ints | Bools) -> Tested:
        return Tested(*(each[rows] for each in vars(self).values()))

    @property
    def errors(self) -> Floats:
        return self.predicted - self.actual

    @property
    def covered(self) -> Floats:
        """1 where the interval holds the true value, 0 where it doesn't, and NaN where it has no ends."""
        return np.where(np.isfinite(self.upper), (self.lower <= self.actual) & (self.actual <= self.upper), np.nan)

    @property
    def is_positive(self) -> bool:
        """Whether errors can be told in percent."""
        return bool((self.actual > 0).mean() >= _LEAST_POSITIVE_SHARE)

    def measures(self) -> dict[str, float]:
        """Give the plain measures, by their names in JSON."""
        positive = self[self.actual > 0]
        shares = np.abs(positive.errors / positive.actual) if self.is_positive else np.array([np.nan])
        return {
            "mae": float(np.abs(self.errors).mean()),
            "rmse": float(np.mean(self.errors**2) ** 0.5),
            "bias": float(self.errors.mean()),
            "mdape": float(np.median(shares)),
            "within_10": float(np.heaviside(0.1 - shares, 1).mean()),
            "within_20": float(np.heaviside(0.2 - shares, 1).mean()),
            "coverage": float(self.covered.mean()),
            "interval_width": float(np.median(self.upper - self.lower)),
        }

    def mean(self, of: Floats) -> Measured:
        """Average over the rows. Those at one place err alike, so the standard error is clustered by place."""
        sums = np.bincount(self._places, of - of.mean())
        variance = (sums**2).sum() * len(sums) / (len(sums) - 1 or np.nan)
        return Measured.with_error(float(of.mean()), float(variance**0.5 / len(of)), len(sums) - 1)

    def share(self, of: Floats) -> Measured:
        """Average ones and zeros. All alike, they have no scatter, and the binomial's exact bound stands in."""
        mean = self.mean(of)
        if mean.value in (0, 1):
            margin = 1 - ((1 - CONFIDENCE) / 2) ** (1 / (self._places.max() + 1))
            mean = Measured(mean.value, mean.value - margin, mean.value + margin)
        return Measured(mean.value, *map(float, np.clip([mean.low, mean.high], 0, 1)))

    def errors_by_place(self, relative: bool) -> tuple[Floats, Floats]:
        """Give each place once, with the median of its rows' errors: as shares of the true values if `relative`."""
        errors = self.errors / (np.maximum(self.actual, 1e-30) if relative else 1)
        medians = pd.DataFrame(np.column_stack([self.xy, errors])).groupby(self._places).median().to_numpy()
        return medians[:, :2], medians[:, 2]

    @property
    def _places(self) -> Ints:
        codes: Ints = pd.factorize(self.xy[:, 0] + 1j * self.xy[:, 1])[0]
        return codes
