"""A fitted RoadBoost with its training rows, ready for questions."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from byroad.models import homes
from byroad.models.boost.fitting import Boosted, level_rows, means_and_noise, training_days
from byroad.models.intervals import Estimate
from byroad.models.own_rows import OwnRowFinder
from byroad.models.status import Doubts
from byroad.models.time.history import OwnRows
from byroad.models.time.index import Index
from byroad.models.time.period import YEAR, Spans
from byroad.models.time.readings import Readings
from byroad.models.training import Places, Training
from byroad.network.locations import Locations
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.dates import from_days, parse_dates

# A held-out sale has neighbours from its own months, and a later one has none. Real markets showed this much more.
_STALENESS, _STALE_AFTER = 0.17, 14.0  # of the variance; days
_SAMPLED_ROWS = 5000
_MOST_NOISE = 0.9  # of a reading's variance: the rest is its site's, which no number of readings averages away


class Predictor:
    """Its places are all on the network, and its numbers are on the model's scale unless it says otherwise."""

    def __init__(self, training: Training, fitted: Boosted, finder: OwnRowFinder) -> None:
        self.training, self.fitted, self.inputs, self._finder = training, fitted, fitted.inputs, finder
        self.attributes = fitted.inputs.columns.names

    def estimate(self, places: Places) -> Estimate:
        """Give values in the target's units."""
        value, spread = self.without_history(places, self.inputs.encode(places))
        shift, spread = self.history(places, spread)
        return self.in_target_units(Estimate(value + shift, spread))

    def in_target_units(self, scaled: Estimate) -> Estimate:
        scale = self.fitted.scale
        return Estimate(scale.back(scaled.value).clip(*self.training.bounds), scale.spread(*scaled))

    def without_history(self, places: Places, numbers: Floats, spans: Spans | None = None) -> Estimate:
        """Value homes with these attributes at the places, as if the places' own homes had never been seen."""
        own = self._finder.find(places)
        rows = self._levels if places.own_history else self._levels_with_twins
        levels = np.where(own < 0, -1, self.fitted.levels[own])
        locations = places.locations
        if not places.own_history:  # twins get the very same treatment
            levels = np.where(own < 0, -1, self._first_twin[levels])
            locations = self._at_first_twin(locations, levels)
        value, spread = self.fitted.stack.estimate(rows, numbers, locations, levels)
        return Estimate(value + self.market(places, numbers, spans), np.hypot(spread, self.fitted.noise))

    def market(self, places: Places, numbers: Floats, spans: Spans | None = None) -> Floats:
        """Give what the rows' own dates add, or those of `spans`."""
        if (market := self.fitted.market) is None:
            return np.zeros(len(places))
        spans, index = spans or self.inputs.spans(places), market.index
        if self.inputs.is_price:
            return market.at(places.locations.xy, numbers, spans)
        in_season = spans.in_season_from(index.first_day - index.step + 3)  # an earlier July is still a July
        return market.at(places.locations.xy, numbers, in_season) + self._smearing(places, spans)

    def history(self, places: Places, spread: Floats) -> tuple[Floats, Floats]:
        """Give what the homes' own rows add, and the spread after that."""
        shift, spread = np.zeros(len(places)), spread.copy()
        rows, own = self._own_rows(places)
        shift[rows], spread[rows] = self.fitted.history.correct(own, spread[rows])
        if len(rows) and self._has_periods:  # the part of a period that was measured needs no estimate
            share, residual = self._measured(places[rows])
            shift[rows] += share * (residual - self._smearing(places, self.inputs.spans(places))[rows] - shift[rows])
        return shift, spread

    def uses_history(self, places: Places) -> Bools:
        uses = np.zeros(len(places), bool)
        rows, own = self._own_rows(places)
        uses[rows] = own.n_rows > 0
        return uses

    def as_if_unsold(self, rows: Ints) -> Places:
        """Give training rows as places whose own values play no part, each at the date that it was learned at."""
        places = replace(self.training.places[rows], own=rows, own_history=False)
        if (date := self.inputs.date) is None or not np.isnan(self.training.days[rows]).any():
            return places
        middle = from_days(training_days(self.training)[np.isnan(self.training.days)][0])
        return replace(places, table=places.table.assign(**{date: parse_dates(places.table[date]).fillna(middle)}))

    def add_doubts(self, places: Places, estimate: Estimate, doubts: Doubts) -> None:
        """The index's error is shared by all rows, and adds to each one's own. A mean is surer than one reading."""
        if (market := self.fitted.market) is None:
            return
        index, spans = market.index, self.inputs.spans(places)
        spread = estimate.spread / (estimate.value if self.fitted.scale.is_log else 1)
        spread = np.nan_to_num(spread, nan=np.inf).clip(1e-12)
        noise = np.minimum((self._noise / spread) ** 2, _MOST_NOISE) * self._averaged_away(places, spans)
        if self._has_periods and len(rows := np.flatnonzero(self.uses_history(places))):
            # A known site's level drifts, which no number of readings in the unmeasured part averages away.
            drift = (1 - self._measured(places[rows])[0]) * (self._readings.drift / spread[rows]) ** 2
            noise[rows] = np.where(noise[rows] > 0, np.minimum(noise[rows], 1 - drift), 0)
        doubts.widening = np.sqrt(doubts.widening**2 - noise + self._lateness(index, spans, spread))
        first, last = (f"{from_days(day):%Y-%m-%d}" for day in (index.first_day, index.last_trusted))
        doubts.add(index.is_untested(spans), f"{self.inputs.date}: after {last}, as far as the trend was tested")
        doubts.add(spans.start < index.first_day - index.step, f"{self.inputs.date}: before the first known, {first}")

    def back_test(self, mae: float) -> pd.DataFrame:
        """Give the index's back-tested error at each horizon, and what the held-out `mae` becomes there."""
        fitted, rows = self.fitted, self.training.sample(_SAMPLED_ROWS)
        assert fitted.market is not None
        index, known, (values, spread) = fitted.market.index, self.training.places[rows], fitted.held_out
        if fitted.scale.is_log:  # in today's money
            today = np.exp(values[rows] - self.market(known, self.inputs.encode(known)))
            mae *= today.sum() / np.exp(values[rows]).sum()
        lateness = self._lateness(index, Spans(*2 * [index.last_day + index.horizons]), spread.mean().clip(1e-12))
        months = pd.Index(np.rint(12 * index.horizons / YEAR).astype(int), name="months")
        table = pd.DataFrame({"index_error": index.back_test_errors, "mae": mae * np.sqrt(1 + lateness)}, months)
        table.attrs = {"is_share": index.is_log, "last_date": from_days(index.last_day), "last_mae": float(mae)}
        return table

    def _lateness(self, index: Index, spans: Spans, spread: Floats) -> Floats:
        """Give what lying outside the training dates adds to the variance of errors, as a share of the usual."""
        staleness = _STALENESS * self.inputs.is_price * np.clip((spans.middle - index.last_day) / _STALE_AFTER, 0, 1)
        return np.asarray(staleness + (index.drift(spans) / (self.fitted.tail * spread)) ** 2)

    @property
    def _has_periods(self) -> bool:
        """Whether a mean over a period is that of many readings."""
        return self.fitted.market is not None and not self.inputs.is_price

    def _averaged_away(self, places: Places, spans: Spans) -> Floats:
        if (market := self.fitted.market) is None or self.inputs.is_price:
            return np.zeros(len(places))
        return self._readings.averaged_away(_whole_days(places, spans), market.index.count_steps(spans))

    def _smearing(self, places: Places, spans: Spans) -> Floats:
        return self._readings.smearing * self._averaged_away(places, spans)

    def _measured(self, places: Places) -> tuple[Floats, Floats]:
        sites = self.training.groups[self._finder.find(places)]
        return self._readings.measured(sites, _whole_days(places, self.inputs.spans(places)))

    def _at_first_twin(self, locations: Locations, twins: Ints) -> Locations:
        """Value equal homes next door at one spot, as the trees' steps could fall between them."""
        if not self._finder.tells_homes_apart:
            return locations
        theirs, rows = self._levels.locations[twins], np.arange(len(locations))
        moves = (twins >= 0) & (np.hypot(*(theirs.xy - locations.xy).T) <= 2 * homes.NEXT_DOOR)
        return Locations.joined([locations, theirs])[rows + moves * len(rows)]

    def _own_rows(self, places: Places) -> tuple[Ints, OwnRows]:
        own = self._finder.find(places)
        rows = np.flatnonzero((own >= 0) & places.own_history)
        spans = Spans(*(ends[rows] for ends in self.inputs.spans(places)))
        return rows, self.fitted.history.own_rows(self.training.groups[own[rows]], spans)

    @cached_property
    def _readings(self) -> Readings:
        return Readings(self.fitted.history, self.fitted.scale.is_log)

    @cached_property
    def _noise(self) -> float:
        """Readings whose attributes vary, as the weather does, share no level, so their residuals show the noise."""
        history, counts = self.fitted.history, np.diff(self.fitted.history.starts)
        if self.fitted.noise or self.inputs.is_price or counts.max() < 2:
            return self.fitted.noise
        sites = homes.numbered(np.repeat(np.arange(len(counts)), counts))
        return history.size * means_and_noise(history.residuals, sites)[1]

    @cached_property
    def _levels(self) -> Training:
        return level_rows(self.training, self.fitted.levels)

    @cached_property
    def _levels_with_twins(self) -> Training:
        return self._levels.grouped(homes.numbered(self._finder.twins[homes.first_rows(self.fitted.levels)]))

    @cached_property
    def _first_twin(self) -> Ints:
        """For each level, the first of its twins; itself if its home has none."""
        blocks, own = self._levels_with_twins.groups, self.training.by_home[homes.first_rows(self.fitted.levels)]
        has_twins = np.bincount(blocks[homes.first_rows(own)])[blocks] > 1
        return np.where(has_twins, homes.first_rows(blocks)[blocks], np.arange(len(blocks)))


def _whole_days(places: Places, spans: Spans) -> Spans:
    """A date that `as_of` gives without an hour lasts until that day ends."""
    is_day = places.as_of is not None and places.as_of.end == places.as_of.end.normalize()
    return Spans(spans.start, spans.end + is_day * (1 - 1e-6))
