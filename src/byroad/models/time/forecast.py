"""Smooth a noisy series and carry it on: a damped trend and a season, weighted by how they would have done.

Each candidate is a Gaussian process. With its covariance K = LLᵀ and z = L⁻¹y, the forecast of step j from
the steps up to i is Σₖ≤ᵢ L[j, k] z[k], so one factorisation back-tests every origin and horizon.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import softmax

from byroad.support.arrays import Floats

_CANDIDATES = 96
_TREND_LIVES = (1.5, 3.0, 8.0)  # years for growth to fade by a factor of e
_SHOCK_LIFE = 0.04  # years
_UNKNOWN_LEVEL = 30.0


@dataclass(frozen=True)
class Prior:
    """The least and the most standard deviation of each part of a series, with time in years."""

    trend: tuple[float, float]  # growth that fades
    drift: tuple[float, float]  # growth that lasts
    walk: tuple[float, float]
    season: tuple[float, float]
    sharp_season: tuple[float, float]  # such as a holiday month
    shock: tuple[float, float]  # such as the weather


# Prices in shares of their level, and measurements in standard deviations of their own series.
PRICES = Prior((0.015, 0.15), (0.01, 0.06), (0.003, 0.02), (0.003, 0.015), (0.001, 0.004), (0.001, 0.005))
MEASUREMENTS = Prior((0.01, 0.3), (0.01, 0.3), (0.02, 0.5), (0.2, 1.2), (0.1, 1.0), (0.05, 0.5))


class Forecast(NamedTuple):
    mean: Floats  # at the times asked for
    deviation: Floats
    back_tests: Floats  # steps × origins: each step as it was forecast from the steps up to the origin


def forecast(years: Floats, values: Floats, noise: Floats, asked: Floats, prior: Prior) -> Forecast:
    """`values` were seen at `years`, with the covariance `noise`, in the prior's units."""
    origin, centre, count = min(years[0], asked[0]) - 0.1, values.mean(), len(years)
    times = np.append(years, asked) - origin
    parts, alone = _covariances(times[:, None], times[:count]), _covariances(times[count:], times[count:])
    low, high = np.log(list(vars(prior).values())).T
    drawn = np.exp(2 * np.random.default_rng(0).uniform(low, high, (_CANDIDATES, len(low))))
    means, variances = np.empty((2, _CANDIDATES, len(asked)))
    scores, back_tests = np.empty((_CANDIDATES, count)), np.empty((_CANDIDATES, count, count))
    for at, (trend, *others) in enumerate(drawn):
        sizes = np.array([*trend * np.eye(len(_TREND_LIVES))[at % len(_TREND_LIVES)], *others, _UNKNOWN_LEVEL])
        covariance = np.tensordot(sizes, parts, 1)
        factor = np.linalg.cholesky(covariance[:count] + noise)
        surprises, pull = (
            solve_triangular(factor, each, lower=True) for each in (values - centre, covariance[count:].T)
        )
        means[at], variances[at] = surprises @ pull, sizes @ alone - (pull**2).sum(axis=0)
        scores[at] = np.cumsum(-(surprises**2) / 2 - np.log(factor.diagonal()))
        back_tests[at] = np.cumsum(factor * surprises, axis=1)
    weights = softmax(scores, axis=0)  # at each origin, by the one-step forecasts until then
    mean = weights[:, -1] @ means
    deviation = np.sqrt(weights[:, -1] @ (variances.clip(0) + (means - mean) ** 2))
    return Forecast(centre + mean, deviation, centre + np.einsum("co,cjo->jo", weights, back_tests))


def _covariances(one: Floats, other: Floats) -> Floats:
    """Give each part's covariance at unit size: the trends, the rest of a Prior's parts, and the level."""
    apart, earlier = np.abs(one - other), np.minimum(one, other)
    trends = [  # an Ornstein-Uhlenbeck process, integrated
        life**2 * (2 * earlier / life + np.exp(-one / life) + np.exp(-other / life) - np.exp(-apart / life) - 1)
        for life in _TREND_LIVES
    ]
    season = np.cos(2 * np.pi * apart) + np.cos(4 * np.pi * apart) / 4
    sharp_season = np.exp(-np.abs(np.sin(np.pi * apart)) / (2 * np.pi * _SHOCK_LIFE))
    shock = np.exp(-apart / _SHOCK_LIFE)
    return np.array([*trends, one * other, earlier, season, sharp_season, shock, np.ones_like(apart)])
