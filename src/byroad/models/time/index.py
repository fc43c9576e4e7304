"""The course in time that all rows share: a price index or a measurement's seasons, with its forecast."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from byroad.models.time.forecast import MEASUREMENTS, PRICES, forecast
from byroad.models.time.period import YEAR, Spans
from byroad.models.time.steps import calendar, step_levels
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.dates import from_days, require_dates, to_days
from byroad.support.errors import ByroadError

_HORIZONS = np.array([1, 3, 6, 12, 18]) * YEAR / 12
_TESTED_SHARE = 0.6  # of the training period: the longest horizon, which leaves origins to test it from
_SLACK = 3.0  # days, as months differ in length
_BRISK_GROWTH = 0.08  # a year; a market that grows faster, as under high inflation, is less steady too
_SHORTEST_STEP = {True: 7.0, False: 2.0}  # days, for prices and for measurements
_LATEST_START = 31.0  # days after the last training date, for the user's own index


@dataclass(frozen=True, eq=False)
class Index:
    """Values are on the model's scale, which `is_log` or the target's own."""

    days: Floats  # equal steps, from the first training date to some years past the last
    values: Floats
    deviation: Floats  # of a forecast's error; 0 until the last training date
    first_day: float
    last_day: float
    last_trusted: float  # the last day that a back-test, or the user's own index, reaches
    horizons: Floats  # in days
    back_test_errors: Floats  # the mean absolute error at each horizon
    is_log: bool

    def at(self, spans: Spans) -> Floats:
        """Give each row's value: the mean of the steps in its period, or else the value at its middle."""
        values = np.interp(self._within_calendar(spans.middle), self.days, self.values)
        first, count = self._steps_within(spans)
        if len(rows := np.flatnonzero(count)):
            totals = np.append(0, np.cumsum(np.exp(self.values - self.values.max()) if self.is_log else self.values))
            means = (totals[(first + count)[rows]] - totals[first[rows]]) / count[rows]
            values[rows] = self.values.max() + np.log(means) if self.is_log else means
        return values

    def is_untested(self, spans: Spans) -> Bools:
        """Mark the rows that rest on steps past `last_trusted`. A year of yearly data rests on its first day alone."""
        last_step = self.days[np.searchsorted(self.days, spans.end, "right") - 1]
        rests_on_steps = (self._steps_within(spans)[1] > 0) & (spans.end <= self.days[-1])
        return np.where(rests_on_steps, last_step, spans.end) > self.last_trusted

    def drift(self, spans: Spans) -> Floats:
        """Give the standard deviation of the index's error. It grows alike before the training dates and after."""
        ahead = np.maximum(spans.middle - self.last_day, self.first_day - spans.middle).clip(0)
        furthest = self.days[-1] - self.last_day
        deviation = np.interp(self.last_day + ahead, self.days, self.deviation)
        return np.asarray(deviation * np.sqrt(np.maximum(ahead / furthest, 1)))

    def count_steps(self, spans: Spans) -> Ints:
        """Count the steps that each row's period is the mean of."""
        return self._steps_within(spans)[1].clip(1)

    @property
    def step(self) -> float:
        return float(np.diff(self.days).mean())

    def following(self, given: pd.Series) -> Index:
        """Let the user's own index take over from the last training date."""
        days, levels = _read_index(given)
        beyond = self.days[-1] + self.step * np.arange(1, max(days[-1] + 2 * YEAR - self.days[-1], 0) / self.step)
        steps = np.union1d([*self.days, *beyond], days[days > self.last_day])
        growth = np.interp(steps, days, levels) / np.interp(self.last_day, days, levels)
        last = np.interp(self.last_day, self.days, self.values)
        carried = last + np.log(growth) if self.is_log else last * growth
        values = np.where(steps > self.last_day, carried, np.interp(steps, self.days, self.values))
        deviation = self.drift(Spans(steps, steps))
        trusted = days[-1] + _period_of(days)
        return replace(self, days=steps, values=values, deviation=deviation, last_trusted=max(trusted, self.last_day))

    def _steps_within(self, spans: Spans) -> tuple[Ints, Ints]:
        """Give the first step in each row's period, and their number; 0 for a single date."""
        shift = spans.end - self._within_calendar(spans.end)
        first = np.searchsorted(self.days, spans.start - shift)
        stop = np.searchsorted(self.days, spans.end - shift, "right")
        return first, (stop - first) * (spans.end > spans.start)

    def _within_calendar(self, days: Floats) -> Floats:
        """Past the calendar's end growth stops, and the seasons go on."""
        return np.asarray(days - YEAR * np.ceil(np.maximum(days - self.days[-1], 0) / YEAR))


def fit_index(days: Floats, values: Floats, sites: Ints, is_price: bool, is_log: bool, is_flat: bool) -> Index:
    """`values` are on the model's scale, less what attributes and location add to the usual level."""
    steps, first, last = calendar(days, _SHORTEST_STEP[is_price]), float(days.min()), float(days.max())
    size = 1.0 if is_log else float(np.abs(values).mean()) or 1.0
    seen, levels, noise = step_levels(steps, days, values / size, sites)
    years = steps / YEAR
    if is_price:
        growth = np.polyfit(years[seen], levels, 1)[0] if last - first > YEAR / 2 else 0
        unit = max(abs(growth) / _BRISK_GROWTH, 1)
    else:
        sampling = np.mean(noise.diagonal() - noise.mean(axis=1))
        unit = np.sqrt(max(levels.var() - sampling, sampling / 10, 1e-8))
    found = forecast(years[seen], levels / unit, noise / unit**2, years, PRICES if is_price else MEASUREMENTS)
    course, deviation, back_tests = (size * unit * part for part in found)
    if is_flat:
        flat = np.interp(last, steps, course)
        deviation, course = np.hypot(deviation, course - flat), np.where(steps > last, flat, course)
        back_tests = np.broadcast_to(course[seen], back_tests.shape)

    reach = min(_TESTED_SHARE * (last - first), _HORIZONS[-1])
    horizons, errors = _back_test(steps[seen], course[seen], back_tests, reach)
    tested = np.interp(steps - last, [0, *horizons], [0, *errors]) * np.sqrt(np.pi / 2)
    deviation = np.maximum.accumulate(np.where(steps > last, np.maximum(deviation, tested), 0))
    trusted = last + np.clip(steps[steps > last][0] - last, reach, _HORIZONS[-1]) + _SLACK
    return Index(steps, course, deviation, first, last, trusted, horizons, errors, is_log)


def _back_test(days: Floats, course: Floats, back_tests: Floats, reach: float) -> tuple[Floats, Floats]:
    """Give the horizons that could be tested, and how far forecasts lay from the index as it turned out."""
    ahead, misses = days[:, None] - days, np.abs(course[:, None] - back_tests)
    has_past = days >= days[0] + min(YEAR, 0.3 * np.ptp(days))
    tests = {
        horizon: misses[has_past & (np.abs(ahead - horizon) < max(horizon / 8, 16)) & (ahead > 0)]
        for horizon in _HORIZONS[reach + _SLACK >= _HORIZONS]
    }
    horizons, errors = np.reshape([(at, each.mean()) for at, each in tests.items() if len(each)], (-1, 2)).T
    return horizons.copy(), errors.copy()


def reaches_past(given: pd.Series, last_day: float) -> bool:
    """Whether the user's own index says anything of the time after this day."""
    return bool(_read_index(given)[0][-1] > last_day)


def check_index(given: pd.Series, last_day: float) -> None:
    """Refuse an index that can't take over from the last training date."""
    days = _read_index(given)[0]
    if days[0] > last_day + _LATEST_START or days[-1] <= last_day:
        raise ByroadError(
            f"The index for trend runs from {from_days(days[0]):%Y-%m-%d} to {from_days(days[-1]):%Y-%m-%d}. "
            f"It must start by the last training date, {from_days(last_day):%Y-%m-%d}, and go beyond it."
        )


def _period_of(days: Floats) -> float:
    """Give the days that an index's last level stands for: from a month to a year."""
    return float(np.clip(np.diff(days).min(initial=YEAR) if len(days) > 2 else 0, _LATEST_START, YEAR))


def _read_index(given: pd.Series) -> tuple[Floats, Floats]:
    levels = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    days = to_days(require_dates(given.index, "The index for trend"))
    known = given.notna().to_numpy() & ~np.isnan(days)
    days, levels = days[known], levels[known]
    if not len(days) or not ((levels > 0) & (levels < np.inf)).all() or len(np.unique(days)) < len(days):
        raise ByroadError("The index for trend must have one number over 0 for each of its dates, such as 100, 101.5.")
    return np.sort(days), levels[np.argsort(days)]
