"""Which columns a model reads, and the date that each row is valued at."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from byroad.models.columns.schema import Column, Columns
from byroad.models.time.period import YEAR, Spans
from byroad.models.training import Places, Training
from byroad.support.arrays import Bools, Floats
from byroad.support.errors import ByroadError
from byroad.support.progress import log

_MOST_ATTRIBUTES = 500
_ROWS_PER_LONE_DATE = 1000
_LONG_GAP, _AGES = 180.0, 20 * YEAR  # days


@dataclass(frozen=True, eq=False)
class Inputs:
    """A row becomes a number for each attribute and then, for a dated price, its day."""

    columns: Columns
    date: str | None
    first_day: float
    last_day: float
    is_price: bool
    typical: Floats  # one row's attributes

    @property
    def has_day(self) -> bool:
        """Whether the stack sees the day, so that recent sales can count for more. A site's level has none."""
        return self.date is not None and self.is_price

    @property
    def is_category(self) -> Bools:
        return np.pad(self.columns.is_category, (0, int(self.has_day)))

    @property
    def usual_span(self) -> Spans:
        """A price without a date is that of the last training date; a measurement is the training period's mean."""
        return Spans(np.array([self.last_day if self.is_price else self.first_day]), np.array([self.last_day]))

    def encode(self, places: Places) -> Floats:
        attributes = places.encoded.matrix(self.columns)
        return self.numbers(attributes, self.spans(places).middle) if self.has_day else attributes

    def numbers(self, attributes: Floats, days: Floats) -> Floats:
        """The stack knows nothing of other days than those that it saw."""
        return np.column_stack([attributes, days.clip(self.first_day, self.last_day)]) if self.has_day else attributes

    def spans(self, places: Places) -> Spans:
        """Give each row the period of `as_of`, or else its own day, or else the usual period."""
        if places.as_of is not None and self.date is not None:
            period = places.as_of if self.is_price else places.as_of.whole  # the NO₂ of 2018 is not January's
            return Spans(*np.repeat(period.days[:, None], len(places), axis=1))
        is_dated = self.date is not None and self.date in places.table
        own = places.encoded.column(Column(str(self.date), "date")) if is_dated else np.full(len(places), np.nan)
        return Spans(*(np.where(np.isnan(own), usual, own) for usual in self.usual_span))


def choose_inputs(training: Training) -> Inputs:
    """Take every column that is safe to learn from, and say which are not."""
    table, schema = training.places.table, training.schema
    if len(table.columns) > _MOST_ATTRIBUTES:
        raise ByroadError(
            f"There are {len(table.columns):,} columns, and RoadBoost takes at most {_MOST_ATTRIBUTES}. "
            "Choose those that matter, and give a category as one column of text."
        )
    training.screening.announce()
    columns, is_price = schema.select(list(training.screening.kept)), schema.target.is_price
    known = [cells[~np.isnan(cells)] for cells in columns.encode(table).T]
    typical = [_typical(*each, len(table)) for each in zip(known, columns.is_category, strict=True)]
    if schema.date is None:
        if dates := [column.name for column in columns.each if column.kind == "date"]:
            log.warning(f"No column is taken as the sale date. For a price index, name it: {' or '.join(dates)}.")
        return Inputs(columns, None, 0.0, 0.0, is_price, np.array(typical, float))
    if (span := schema[schema.date].range) is None:
        raise ByroadError(f"The date column {schema.date!r} is empty. Name another, or none.")
    return Inputs(columns, schema.date, *span, is_price, np.array(typical, float))


def far_off_dates(days: Floats) -> Bools:
    """Mark the few days that a long gap parts from all the rest, as when 2022 was typed as 2202.

    Ages apart, they may be more: registers write 1900-01-01 or 1970-01-01 for an unknown date.
    """
    ordered = np.sort(days[~np.isnan(days)])
    if len(ordered) < 10:
        return np.zeros(len(days), bool)
    if (is_far := _beyond_gaps(days, ordered, len(ordered) // 4, _AGES)).any():
        return is_far | far_off_dates(np.where(is_far, np.nan, days))
    return _beyond_gaps(days, ordered, max(len(ordered) // 100, 1), _LONG_GAP)


def _beyond_gaps(days: Floats, ordered: Floats, few: int, shortest: float) -> Bools:
    gaps, core = np.diff(ordered), ordered[few:-few]
    is_unusual = gaps > max(shortest, 5 * np.diff(core).max())
    # The last date is that of every undated row, so a lone one must not set it, however long the history.
    is_lone_last = np.arange(len(gaps), 0, -1) <= len(ordered) // _ROWS_PER_LONE_DATE + 1
    is_long = is_unusual & ((gaps > np.ptp(core) / 3) | is_lone_last)
    early, late = np.flatnonzero(is_long[:few]), np.flatnonzero(is_long[::-1][:few])
    first, last = ordered[early.max(initial=-1) + 1], ordered[-2 - late.max(initial=-1)]
    return np.asarray((days < first) | (days > last))


def _typical(known: Floats, is_category: bool, n_rows: int) -> float:
    """Give the commonest category or the middle number; a gap where most rows have one."""
    if len(known) < n_rows / 2:
        return np.nan
    return 0.0 if is_category else float(np.quantile(known, 0.5, method="lower"))
