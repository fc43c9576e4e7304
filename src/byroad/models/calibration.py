"""What a model learns about its own errors from rows that it has not seen.

A row at a place with other rows can be far easier than one at a new place, and a home that is known easier
still. The data say whether that is so. Each such regime is then calibrated apart, and a query takes its own.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from byroad.models import homes
from byroad.models.intervals import Estimate, Intervals
from byroad.models.status import Familiar
from byroad.models.training import HoldOut, Places, Training
from byroad.support.arrays import Bools, Floats, Ints

_FEWEST_ROWS = 50  # of a regime; with fewer, its queries take the interval of a new place
_EASIER = 0.93  # the error of all rows, over that of the rows that stand alone
_FEWEST_ALONE = 0.2


class _HeldOut(NamedTuple):
    truth: Floats
    value: Floats
    spread: Floats
    nearest: Floats  # to a row that was not held out
    group: Ints  # that was held out with it

    def where(self, rows: Bools) -> _HeldOut:
        return _HeldOut(self.truth[rows], self.value[rows], self.spread[rows], self.nearest[rows], self.group[rows])


@dataclass(frozen=True, eq=False)
class Errors:
    """The held-out errors of one regime."""

    n_rows: int
    mae: float
    rmse: float
    intervals: Intervals


@dataclass(frozen=True, eq=False)
class Calibration(Errors):
    """Its own errors are those at new places."""

    median_mae: float  # of always predicting the median, for comparison
    familiar: Familiar
    known_place: Errors | None  # another home at a place with rows, such as a flat in the same building
    known_home: Errors | None  # a home or site with rows of its own

    def regimes(
        self, is_known_place: Bools, has_history: Bools, estimate: Estimate, nearest: Floats, widening: Floats
    ) -> Regimes:
        """Sort some queries into their regimes. `nearest` is the distance to a row that informed each."""
        known = [(has_history, self.known_home), (is_known_place & ~has_history, self.known_place)]
        parts = [(rows, errors.intervals) for rows, errors in known if errors is not None]
        rest = ~np.any([np.zeros(len(nearest), bool), *(rows for rows, _ in parts)], axis=0)
        return Regimes([*parts, (rest, self.intervals)], estimate, nearest, widening)


@dataclass(frozen=True, eq=False)
class Regimes:
    """Queries, each with the intervals that hold for it."""

    parts: list[tuple[Bools, Intervals]]
    estimate: Estimate
    nearest: Floats
    widening: Floats

    def bounds(self, level: float) -> Floats:
        bounds = np.empty((2, len(self.nearest)))
        for rows, intervals in self.parts:
            bounds[:, rows] = intervals.bounds(self.estimate.take(rows), self.nearest[rows], level, self.widening[rows])
        return bounds

    def mean(self) -> Floats:
        means = np.empty(len(self.nearest))
        for rows, intervals in self.parts:
            means[rows] = intervals.mean(self.estimate.take(rows), self.nearest[rows])
        return means

    def chance_above(self, limit: float) -> Floats:
        chance, widening = np.empty(len(self.nearest)), self.widening
        for rows, intervals in self.parts:
            chance[rows] = intervals.chance_above(self.estimate.take(rows), self.nearest[rows], limit, widening[rows])
        return chance


def calibrate(
    training: Training, rows: Ints, hold_out: Callable[[Ints, HoldOut], tuple[Ints, Estimate]]
) -> Calibration:
    """`hold_out` estimates some or all of the rows that it is given."""

    def held_out(rows: Ints, held: HoldOut) -> _HeldOut:
        rows, estimate = hold_out(rows, held)
        nearest = np.zeros(len(rows)) if held == "row" else training.by(held).others(rows, 1).distances[:, 0]
        found = _HeldOut(training.values[rows], *estimate, nearest, training.by(held).groups[rows])
        return found.where(np.isfinite(found.value) & np.isfinite(nearest))

    def regime(found: _HeldOut) -> Errors | None:
        return _errors(found, training) if len(found.truth) >= _FEWEST_ROWS else None

    new, known_place, known_home = held_out(rows, "home"), None, None
    if _are_known_places_easier(new) and homes.count(training.by("place").groups) > 1:
        new, known_place = held_out(rows, "place"), regime(new.where(new.nearest == 0))
    if (copies := training.by("row").groups) is not training.groups:
        has_others = np.bincount(training.groups[homes.first_rows(copies)])[training.groups] > 1
        if len(repeated := rows[(has_others & ~training.in_district)[rows]]) >= _FEWEST_ROWS:
            known_home = regime(held_out(repeated, "row"))
    return Calibration(
        **vars(_errors(new, training)),
        median_mae=float(np.abs(training.values[rows] - np.median(training.values)).mean()),
        familiar=Familiar.from_training(training, new.nearest),
        known_place=known_place,
        known_home=known_home,
    )


def distance_from_data(
    training: Training, places: Places, nearest: Floats, has_history: Bools, tells_homes_apart: bool
) -> Floats:
    """Give the distance to the nearest row that informed each estimate, as `calibrate` measures it."""
    apart = np.where(has_history, 0, nearest)
    if places.own is not None and len(rows := np.flatnonzero((places.own >= 0) & ~has_history)):
        training = training.grouped(training.by_home) if tells_homes_apart else training.by("address")
        apart[rows] = training.others(places.own[rows], 1).distances[:, 0]
    return np.where(np.isinf(apart), 0, apart)


def _errors(found: _HeldOut, training: Training) -> Errors:
    misses = np.abs(found.truth - found.value) if len(found.truth) else np.array([np.nan])
    repeats = max(len(found.group), 1) / max(len(np.unique(found.group)), 1)
    intervals = Intervals.calibrate(
        found.truth, Estimate(found.value, found.spread), found.nearest, training.bounds, repeats
    )
    return Errors(len(found.truth), float(misses.mean()), float(np.sqrt(np.mean(misses**2))), intervals)


def _are_known_places_easier(found: _HeldOut) -> bool:
    """Errors are taken in proportion where they can be, as crowded places may simply be cheaper."""
    alone = found.nearest > 0
    if alone.all():
        return False
    misses = np.abs(found.truth - found.value) / (found.value if (found.value > 0).all() else 1)
    return bool(alone.mean() < _FEWEST_ALONE or misses.mean() < _EASIER * misses[alone].mean())
