"""The IAAO's ratio study, which sets each estimate against its price."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr
from scipy.stats import binom

from byroad.evaluation.metrics import CONFIDENCE, Measured, Tested
from byroad.support.arrays import Bools, Floats

NAMES = {"median_ratio": "median ratio", "cod": "COD", "prd": "PRD", "prb": "PRB"}
# The usual reading of the standard for homes: over the first number and up to the second.
IAAO_RANGES = {"median_ratio": (0.9, 1.1), "cod": (5.0, 15.0), "prd": (0.98, 1.03), "prb": (-0.05, 0.05)}
FEWEST_TO_JUDGE = 30
OUTLIER_IQRS = 3

_FEWEST_FOR_BOUNDS = 6  # the range of fewer ratios holds their median less than 95% of the time
_RESAMPLES = 1000
_LARGEST_RESAMPLE = 2000
_NEAR_ONE = (0.98, 1.02)
_BUNCHED_SHARE = 0.05


@dataclass(frozen=True)
class Bunching:
    """How ratios crowd within 2% of 1, as they do where estimates were moved to the prices."""

    share: float
    expected_share: float  # under a normal distribution with the ratios' mean and standard deviation
    tied_share: float  # of the rows that have the commonest ratio there

    @property
    def is_clear(self) -> bool:
        """Honest ratios are more peaked than a normal distribution, so the share alone is no sign."""
        return self.share - self.expected_share > _BUNCHED_SHARE and self.tied_share > _BUNCHED_SHARE


@dataclass(frozen=True, eq=False)
class RatioStudy:
    """Estimates and their positive prices. A measure that they leave undefined is NaN."""

    estimates: Floats
    prices: Floats

    @classmethod
    def of(cls, tested: Tested) -> RatioStudy:
        """Take whole prices, though the model's target be per unit."""
        priced = tested[tested.actual > 0]
        return cls(priced.predicted * priced.units, priced.actual * priced.units)

    @property
    def ratios(self) -> Floats:
        return self.estimates / self.prices

    @np.errstate(divide="ignore", invalid="ignore")
    def measures(self) -> dict[str, float]:
        """Give the median ratio, COD (uniformity), and PRD and PRB (how cheap homes fare against dear ones)."""
        if not len(self.prices):
            return dict.fromkeys(NAMES, np.nan)
        values: tuple[Any, ...] = np.median(self.ratios), *_cod_and_prd(self.ratios, self.prices), self._prb().value
        return dict(zip(NAMES, map(float, values), strict=True))

    @np.errstate(divide="ignore", invalid="ignore")
    def with_bounds(self) -> dict[str, Measured]:
        """Add confidence intervals: by ranks for the median, by least squares for PRB, and else by the bootstrap."""
        values, count = self.measures(), len(self.prices)
        if count < _FEWEST_FOR_BOUNDS:
            return {name: Measured(value, np.nan, np.nan) for name, value in values.items()}
        rank = int(binom.ppf((1 - CONFIDENCE) / 2, count, 0.5))
        median = Measured(values["median_ratio"], *np.sort(self.ratios)[[rank - 1, -rank]])
        # Past some size, smaller resamples do: their scatter is scaled down to that of the whole.
        size, ends = min(count, _LARGEST_RESAMPLE), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
        drawn = np.random.default_rng(0).integers(count, size=(_RESAMPLES, size))
        cod, prd = (
            Measured(values[name], *values[name] + (np.quantile(each, ends) - values[name]) * (size / count) ** 0.5)
            for name, each in zip(("cod", "prd"), _cod_and_prd(self.ratios[drawn], self.prices[drawn]), strict=True)
        )
        return dict(zip(NAMES, (median, cod, prd, self._prb()), strict=True))

    def bunching(self) -> Bunching:
        """Look for sales chasing in the ratios' own distribution."""
        ratios = self.ratios
        near = ratios[(ratios >= _NEAR_ONE[0]) & (ratios <= _NEAR_ONE[1])]
        under, over = ndtr((np.array(_NEAR_ONE) - ratios.mean()) / (ratios.std() or 1.0))
        tied = np.unique(near.round(4), return_counts=True)[1].max(initial=0)
        return Bunching(len(near) / len(ratios), float(over - under), float(tied / len(ratios)))

    def _prb(self) -> Measured:
        """The change in the ratio when value doubles."""
        median = np.median(self.ratios)
        change = self.ratios / median - 1
        doublings = np.log2(value_proxy(self.estimates, self.prices, median))
        change, doublings = change - change.mean(), doublings - doublings.mean()
        freedom = len(change) - 2
        slope = (doublings * change).sum() / (doublings**2).sum()
        variance = ((change - slope * doublings) ** 2).sum() / freedom / (doublings**2).sum()
        return Measured.with_error(float(slope), float(np.sqrt(variance)), freedom)


def value_proxy(estimates: Floats, prices: Floats, median_ratio: float) -> Floats:
    """Take value as half of each. Sorted by price alone, even fair estimates look too high for cheap homes."""
    return (np.maximum(estimates / median_ratio, 0) + prices) / 2


def outliers(tested: Tested) -> Bools:
    """Mark the ratios that lie over three interquartile ranges outside the quartiles."""
    ratios = tested.predicted / np.where(tested.actual > 0, tested.actual, np.nan)
    first, third = np.nanquantile(ratios, [0.25, 0.75]) if (tested.actual > 0).any() else (0, 0)
    reach = OUTLIER_IQRS * (third - first)
    marked: Bools = (ratios < first - reach) | (ratios > third + reach)
    return marked


def meets_standard(name: str, value: float) -> bool:
    """Whether a measure is within the IAAO's range for homes."""
    return IAAO_RANGES[name][0] < value <= IAAO_RANGES[name][1]


def _cod_and_prd(ratios: Floats, prices: Floats) -> tuple[Floats, Floats]:
    """Work along the last axis, so that all resamples go at once."""
    median = np.median(ratios, axis=-1, keepdims=True)
    weighted_mean = (ratios * prices).sum(axis=-1) / prices.sum(axis=-1)
    return 100 * np.abs(ratios / median - 1).mean(axis=-1), ratios.mean(axis=-1) / weighted_mean
