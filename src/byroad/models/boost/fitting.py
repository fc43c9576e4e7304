"""Fit RoadBoost: take the market out, learn each home's level, and then what its own rows add."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from byroad.models import homes
from byroad.models.boost.inputs import Inputs
from byroad.models.boost.market import Market, Trend, fit_market
from byroad.models.boost.numerics import usual_size
from byroad.models.boost.stack import Stack, fit_stack
from byroad.models.intervals import Estimate
from byroad.models.target_transform import TargetTransform
from byroad.models.time.history import History, fit_history
from byroad.models.time.period import Spans
from byroad.models.training import Training
from byroad.support.arrays import Floats, Ints
from byroad.support.progress import step

_PAIRED_ROWS = 20_000
_BLUNDER = 30.0  # usual sizes
_WILDEST = 4.0  # usual distances of a reading from its site's middle one


@dataclass(frozen=True, eq=False)
class Boosted:
    """All that RoadBoost learned. A value on the model's scale is stack + market + history."""

    inputs: Inputs
    scale: TargetTransform
    market: Market | None
    levels: Ints  # each training row's row in the stack, which sees a home's equal rows as one
    stack: Stack
    history: History
    noise: float  # the usual distance of a reading from its site's level
    held_out: Estimate  # of each training row without its group, on the model's scale
    with_history: Estimate  # the same with its home's other rows; NaN where it has none, or was not tried
    tail: float  # the standard deviation that would give the errors' 90% range, in spreads

    def check(self, training: Training) -> None:
        """Raise ValueError unless the parts fit the training rows and are safe to run."""
        self.stack.check(level_rows(training, self.levels))


def level_rows(training: Training, levels: Ints) -> Training:
    """Give one training row for each level."""
    return training if homes.count(levels) == len(training) else training.subset(homes.first_rows(levels))


def fit_boosted(training: Training, inputs: Inputs, roads: bool, trend: Trend) -> Boosted:
    """The matrices are small, so BLAS's threads would only slow them down, and change their rounding."""
    with threadpool_limits(1, "blas"):
        return _fit(training, inputs, roads, trend)


def _fit(training: Training, inputs: Inputs, roads: bool, trend: Trend) -> Boosted:
    is_price, attributes = training.schema.target.is_price, inputs.columns.encode(training.places.table)
    is_market = is_price and inputs.date is not None and training.values.min() > 0
    scale = TargetTransform.choose(training.values, True if is_market else "auto")  # markets move in proportion
    values, days = _without_blunders(scale.forward(training.values)), training_days(training)
    market, timed = None, np.zeros(len(training))
    if inputs.date is not None:
        with step("Following the dates"):
            is_category = inputs.columns.is_category
            market = fit_market(training, attributes, is_category, values, scale.is_log, trend, inputs.usual_span)
            timed = market.at(training.locations.xy, attributes, Spans(days, days))

    levels: Ints = np.arange(len(training), dtype=np.int32)
    if homes.count(training.groups) < len(training):
        levels = homes.numbered(training.groups, training.place, attributes)
    level_values, noise = means_and_noise(values - timed, levels)
    numbers = inputs.numbers(attributes[homes.first_rows(levels)], np.bincount(levels, days) / np.bincount(levels))
    rows = level_rows(training, levels)
    stack, unseen = fit_stack(rows, numbers, inputs.is_category, inputs.has_day, level_values, scale.is_log, roads)

    noise = 0.0 if is_price else noise
    held_out = Estimate(unseen.value[levels] + timed, np.hypot(unseen.spread[levels], noise))
    residuals = values - held_out.value
    counts = np.zeros(len(training), bool)
    counts[homes.first_rows(training.by("row").groups)] = True  # a copy is no second opinion
    counts &= ~training.in_district
    tested = training.sample(len(training))
    tested = tested[(np.bincount(training.groups, counts)[training.groups] > 1)[tested]]
    tested = tested[:: len(tested) // _PAIRED_ROWS + 1]
    history, pairs = fit_history(training.groups, days, residuals, held_out.spread, counts, tested, is_price)
    with_history = Estimate(*np.full((2, len(training)), np.nan))
    with_history.value[pairs.rows] = held_out.value[pairs.rows] + pairs.shift
    with_history.spread[pairs.rows] = pairs.spread
    tail = float(np.quantile(np.abs(residuals) / held_out.spread.clip(1e-12), 0.9)) / 1.645
    return Boosted(inputs, scale, market, levels, stack, history, noise, held_out, with_history, max(tail, 1.0))


def training_days(training: Training) -> Floats:
    """A row with no date counts as of the middle one, where it bends the trend least."""
    days = training.days
    return np.nan_to_num(days, nan=0.0 if np.isnan(days).all() else float(np.nanmedian(days)))


def _without_blunders(values: Floats) -> Floats:
    """Rein in the odd value such as -999999, which would swamp even a robust fit's first round."""
    centre = np.median(values)
    limit = max(_BLUNDER * usual_size(values), np.quantile(np.abs(values - centre), 0.99, method="lower"))
    return values.clip(centre - limit, centre + limit)


def means_and_noise(values: Floats, levels: Ints) -> tuple[Floats, float]:
    """Give each level's mean, in which a wild reading counts for less, and the readings' usual distance from it."""
    counts = np.bincount(levels)
    if len(counts) == len(values):
        return values, 0.0
    middle, is_repeated = pd.Series(values).groupby(levels).transform("median").to_numpy(), counts[levels] > 1
    limit = _WILDEST * usual_size((values - middle)[is_repeated])
    means = np.bincount(levels, middle + (values - middle).clip(-limit, limit)) / counts
    apart = np.abs(values - means[levels]) / np.sqrt(1 - 1 / counts.clip(2))[levels]
    return means, float(np.minimum(apart[is_repeated], limit).mean())
