"""Which columns a model reads, and the date that each row is valued at."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from byroad.models.columns.schema import Columns, days
from byroad.models.columns.screening import screen_columns
from byroad.models.training import Places, Training
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.progress import log

_MOST_ATTRIBUTES = 500


@dataclass(frozen=True, eq=False)
class Inputs:
    """A row becomes a number for each attribute and then, if there is a date, its day."""

    columns: Columns
    date: str | None
    first_day: float
    last_day: float
    typical: Floats  # one such row, on the last day

    @property
    def is_category(self) -> Bools:
        return np.pad(self.columns.is_category, (0, int(self.date is not None)))

    def encode(self, places: Places) -> Floats:
        """The trend is flat outside the dates that were seen."""
        attributes = self.columns.encode(places.table)
        if self.date is None:
            return attributes
        return np.column_stack([attributes, self.valuation_days(places).clip(self.first_day, self.last_day)])

    def encode_training(self, training: Training) -> Floats:
        """A training row with no date counts as of the middle one, where it bends the trend least."""
        numbers = self.encode(training.places)
        if (is_dated := ~np.isnan(self._own_days(training.places))).any():
            numbers[~is_dated, -1] = np.median(numbers[is_dated, -1])
        return numbers

    def valuation_days(self, places: Places) -> Floats:
        """Give each row's own day, or else that of `as_of`, or else the last one that was seen."""
        default = self.last_day if places.as_of is None else days(pd.Series([places.as_of]))[0]
        own = self._own_days(places)
        return np.where(np.isnan(own), default, own)

    def is_beyond_dates(self, places: Places) -> Bools:
        """Mark the rows with a date beyond those that were seen."""
        day = self.valuation_days(places)
        return (self.date is not None) & ((day < self.first_day) | (day > self.last_day))

    def mention_unused_dates(self, places: Places) -> None:
        if self.date is None and places.as_of is not None:
            log.warning("The model was fitted without dates, so the valuation date changes nothing.")
        dates = [str(name) for name, dtype in places.table.dtypes.items() if dtype.kind == "M"]
        unused = [name for name in dates if name not in self.columns.names]
        if unused and places.as_of is None and self.date not in (None, *map(str, places.table.columns)):
            log.warning(f"The rows are valued at the last date. To use {unused[0]!r}, rename it {self.date!r}.")

    def _own_days(self, places: Places) -> Floats:
        names = list(map(str, places.table.columns))
        if self.date not in names:
            return np.full(len(places), np.nan)
        return days(places.table.iloc[:, names.index(self.date)])


def choose_inputs(training: Training) -> Inputs:
    """Take every column that is safe to learn from, and say which are not."""
    table, schema = training.places.table, training.schema
    if len(table.columns) > _MOST_ATTRIBUTES:
        raise ByroadError(
            f"There are {len(table.columns):,} columns, and RoadBoost takes at most {_MOST_ATTRIBUTES}. "
            "Choose those that matter, and give a category as one column of text."
        )
    screening = screen_columns(table, training.values, schema.date, training.locations.xy)
    labels = {name: "the groups" for name in screening.kept if _labels_groups(table[name], training.groups)}
    replace(screening, left_out=screening.left_out | labels).announce()
    columns = schema.select([name for name in screening.kept if name not in labels])
    known = [cells[~np.isnan(cells)] for cells in columns.encode(table).T]
    typical = [_typical(*each, len(table)) for each in zip(known, columns.is_category, strict=True)]
    if schema.date is None:
        if dates := [column.name for column in columns.each if column.kind == "date"]:
            log.warning(f"No column is taken as the sale date. For a price index, name it: {' or '.join(dates)}.")
        return Inputs(columns, None, 0.0, 0.0, np.array(typical, float))
    if (span := schema[schema.date].range) is None:
        raise ByroadError(f"The date column {schema.date!r} is empty. Name another, or none.")
    return Inputs(columns, schema.date, *span, np.array([*typical, span[1]]))


def _labels_groups(cells: pd.Series, groups: Ints) -> bool:
    """Only text counts: a measure such as the area may well differ between all homes too."""
    if cells.dtype.kind != "O" or (count := cells.astype(str).nunique()) != groups.max() + 1:
        return False
    return bool(len(pd.DataFrame({"cell": cells.astype(str), "group": groups}).drop_duplicates()) == count)


def _typical(known: Floats, is_category: bool, n_rows: int) -> float:
    """Give the commonest category or the middle number; a gap where most rows have one."""
    if len(known) < n_rows / 2:
        return np.nan
    return 0.0 if is_category else float(np.quantile(known, 0.5, method="lower"))
