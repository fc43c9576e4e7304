"""Turn dated rows into a series: the steps of its calendar, and each step's level."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from byroad.models.time.period import YEAR
from byroad.support.arrays import Floats, Ints
from byroad.support.dates import from_days, to_days

_MOST_STEPS = 200
_YEARS_AHEAD = 3
_MONTH = YEAR / 12
_HUBER = 1.5  # standard deviations
_UNCLIPPED = 0.87  # the share of normal errors within that
_ROWS_PER_STEP, _WINDOW = 8, 25
_ROUNDS = 2


class Levels(NamedTuple):
    """The steps that have rows."""

    steps: Ints
    values: Floats
    noise: Floats  # their covariance


def calendar(days: Floats, shortest: float) -> Floats:
    """Give equal steps over the days and some years beyond. Monthly or yearly data keep their own dates."""
    distinct = np.unique(days)
    first, last = distinct[[0, -1]]
    usual = float(np.median(np.diff(distinct))) if len(distinct) > 1 else _MONTH
    step = max(usual, (last - first) / min(_MOST_STEPS, len(days)), shortest)
    before, after = round((last - first) / step), int(np.ceil(_YEARS_AHEAD * YEAR / step))
    if usual < _MONTH - 3:
        return np.asarray(last + step * np.arange(-before, after + 1))
    months = max(round(step / _MONTH), 1)
    counts = range(-round((last - first) / _MONTH / months), after + 1)
    return to_days(pd.Series([from_days(last) + pd.DateOffset(months=months * count) for count in counts]))


def step_levels(steps: Floats, days: Floats, residuals: Floats, sites: Ints) -> Levels:
    """Fit residual = its step's level + its site's effect + noise, by generalised least squares with Huber's loss.

    So a level doesn't move just because other sites were read in that step.
    """
    seen, step = np.unique(np.searchsorted((steps[1:] + steps[:-1]) / 2, days), return_inverse=True)
    site = np.unique(sites, return_inverse=True)[1]
    visits = csr_array((np.ones(len(days)), (site, step)))
    n_readings = np.bincount(site)
    levels = pd.Series(residuals).groupby(step).median().to_numpy()
    # A step with few rows would explain them away, so its errors are measured from its neighbours' median.
    in_order = pd.Series(residuals).iloc[np.argsort(days, kind="stable")]
    running = in_order.rolling(_WINDOW, 1, center=True).median().sort_index().groupby(step).mean().to_numpy()
    for _ in range(_ROUNDS):
        levels = np.where(np.bincount(step) < _ROWS_PER_STEP, running, levels)
        rest = residuals - levels[step]
        effects = pd.Series(rest).groupby(site).transform("median").to_numpy()
        total, repeated = _deviation(rest), n_readings[site] > 1
        within = total
        if repeated.sum() > 2 * len(seen):
            centred = rest - (np.bincount(site, rest) / n_readings)[site]
            within = min(_deviation((centred / np.sqrt(1 - 1 / n_readings[site].clip(2)))[repeated]), total)
        between = max(total**2 - within**2, 0) ** 0.5
        effects = effects * (between > 0)
        tamed = _clipped(effects, total) + _clipped(rest - effects, within)
        shrinkage = between**2 / (within**2 + n_readings * between**2)
        information = np.diag(np.bincount(step)) - (visits.T @ (visits * shrinkage[:, None])).toarray()
        inverse = np.linalg.inv(information)
        levels = levels + inverse @ np.bincount(step, tamed - (shrinkage * np.bincount(site, tamed))[site])
    return Levels(seen, levels, 1.2 * within**2 * inverse)  # real errors have heavy tails


def _deviation(errors: Floats) -> float:
    """Give the standard deviation of the bulk; never 0, so that the algebra stays well posed."""
    sizes = np.abs(errors)
    return max(float(np.quantile(sizes, 0.7)) or float(sizes.mean()), 1e-4)


def _clipped(errors: Floats, deviation: float) -> Floats:
    return np.asarray(errors.clip(-_HUBER * deviation, _HUBER * deviation) / _UNCLIPPED)
