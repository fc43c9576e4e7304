"""The measures of valuers and assessors, which set each estimate against its true value."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from byroad.support.arrays import Floats, Ints

# The usual reading of the IAAO's standard for homes: over the first number and up to the second.
IAAO_RANGES = {"median_ratio": (0.9, 1.1), "cod": (5.0, 15.0), "prd": (0.98, 1.03), "prb": (-0.05, 0.05)}


@dataclass(frozen=True)
class Ratios:
    """Percentage errors (as shares) and the IAAO ratio study, with no outliers trimmed."""

    mdape: float
    within_10: float
    within_20: float
    median_ratio: float
    cod: float  # uniformity: the mean distance of the ratios from their median, in percent
    prd: float  # over 1 where cheap properties are overvalued against dear ones
    prb: float  # the change in the ratio when value doubles


@dataclass(frozen=True, eq=False)
class Tested:
    """Predictions beside the true values, and where their rows are."""

    xy: Floats
    actual: Floats
    predicted: Floats

    def __getitem__(self, rows: Ints) -> Tested:
        return Tested(*(each[rows] for each in vars(self).values()))

    def errors(self, relative: bool) -> Floats:
        return (self.predicted - self.actual) / (np.maximum(self.actual, 1e-30) if relative else 1)


def ratio_study(estimates: Floats, prices: Floats) -> Ratios:
    """Measure the rows with a positive price."""
    positive = prices > 0
    estimates, prices = estimates[positive], prices[positive]
    ratios = estimates / prices
    median, errors = np.median(ratios), np.abs(ratios - 1)
    with np.errstate(divide="ignore", invalid="ignore"):  # NaN, for a model whose estimates are not positive
        relative, worth = ratios / median - 1, np.log2((np.maximum(estimates / median, 0) + prices) / 2)
        worth -= worth.mean()
        return Ratios(
            mdape=float(np.median(errors)),
            within_10=float((errors <= 0.1).mean()),
            within_20=float((errors <= 0.2).mean()),
            median_ratio=float(median),
            cod=float(100 * np.abs(relative).mean()),
            prd=float(ratios.mean() / (estimates.sum() / prices.sum())),
            prb=float((worth * relative).sum() / (worth**2).sum()),
        )
