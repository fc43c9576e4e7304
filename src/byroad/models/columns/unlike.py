"""Find the cells, and the whole columns, that are unlike their training column."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from byroad.models.columns.schema import Column, Schema, labels_of
from byroad.support.arrays import Bools, Floats, sample_rows
from byroad.support.columns import match_name
from byroad.support.dates import from_days, parse_dates, to_days
from byroad.support.progress import log
from byroad.support.units import plain_unit

MANY_ROWS = 20  # fewer can't speak for a whole column

_SAMPLED_ROWS = 100_000
_FAR_BEYOND = 0.5  # of the range that was seen
_FAR_BELOW = 0.8  # of the least value, in a column that is always positive
_STRAY = 10  # times the range of the middle 98%: a training value further out doesn't make its like familiar
_YEARS_ON = 10
_RARE_GAPS = 0.01
_FLAGGED_SHARE = 0.03  # the most training rows that may have a telling gap
_OPEN_LEVELS, _OPEN_SHARE = 30, 0.03  # with so many labels, and so many rows alone with theirs, new ones are ordinary
_CONVERSIONS = {
    10.764: "between square metres and square feet",
    3.281: "between metres and feet",
    4047: "between acres and square metres",
    43_560: "between acres and square feet",
    **{10.0**power: f"by a factor of {10**power:,}" for power in (2, 3, 4, 6)},
}


@dataclass(frozen=True, eq=False)
class Usual:
    """What one training column was like."""

    column: Column
    cells: pd.Series
    numbers: Floats  # a sorted sample of those known
    limits: tuple[float, float]  # of the numbers that are not far beyond those seen
    gaps: Bools  # in the sample of rows
    is_open: bool  # a category that keeps gaining labels, as street names do

    @classmethod
    def of(cls, column: Column, cells: pd.Series) -> Usual:
        sample = cells.iloc[sample_rows(len(cells), _SAMPLED_ROWS)]
        if column.kind == "category":
            counts = labels_of(sample).value_counts()
            is_open = len(counts) > _OPEN_LEVELS and (counts == 1).sum() > _OPEN_SHARE * len(sample)
            return cls(column, cells, np.empty(0), (-np.inf, np.inf), sample.isna().to_numpy(), bool(is_open))
        numbers = column.encode(sample)
        known = np.sort(numbers[~np.isnan(numbers)])
        return cls(column, cells, known, _limits(column, known), np.isnan(numbers), False)

    def unusable(self, cells: pd.Series, encoded: Floats) -> Bools:
        """Mark the filled cells that count as gaps: impossible numbers, and labels that no training row has."""
        marked: Bools = np.isnan(encoded) & (not self.is_open)
        if marked.any():
            marked &= cells.notna().to_numpy()
        if self.column.kind == "category" and marked.any():
            labels = labels_of(cells[marked])
            seen = labels_of(self.cells).unique() if self.column.has_more_levels else []
            marked[marked] = ~labels.isin(["", *seen]).to_numpy()
        return marked

    def excess(self, encoded: Floats) -> Floats:
        """Give how far numbers lie beyond the familiar ones, as a share of their range; 0 or NaN within it."""
        low, high = self.limits
        beyond: Floats = np.maximum(np.maximum(low - encoded, encoded - high), 0)
        return beyond / (high - low) if 0 < high - low < np.inf else np.minimum(beyond, 1)

    def mismatch(self, cells: pd.Series, unit: str | None) -> str | None:
        """Say how a whole column differs from this one, and what to do; None if it may be the same thing."""
        own = self.column.unit
        if unit and own and plain_unit(unit) != plain_unit(own):
            return f"is in {unit}, but the model was fitted on {own}. Convert it"
        cells = cells.iloc[sample_rows(len(cells), _SAMPLED_ROWS)].dropna()
        if len(cells) < MANY_ROWS:
            return None
        if self.column.kind == "category":
            unseen = labels_of(cells[self.unusable(cells, self.column.encode(cells))])
            if len(unseen) < 0.8 * len(cells) or unseen.nunique() < 2:
                return None
            new, known = (", ".join(map(repr, labels[:3])) for labels in (unseen.unique(), self.column.levels))
            return f"has labels such as {new}, but the model was fitted on {known}. Write them as in training"
        return self._other_scale(self.column.numbers(cells)) if self.column.kind == "number" else None

    def _other_scale(self, numbers: Floats) -> str | None:
        """Zero is the same in every unit. One value throughout is a question about that value, and no unit."""
        new, old = numbers[np.isfinite(numbers) & (numbers != 0)], self.numbers[self.numbers != 0]
        if len(new) < MANY_ROWS or len(old) < MANY_ROWS or len(np.unique(new)) < 3:
            return None
        (new_low, now, new_high), (low, before, high) = (np.quantile(each, [0.25, 0.5, 0.75]) for each in (new, old))
        ratio = max(abs(now / before), abs(before / now)) if now * before > 0 else np.inf
        factor = min(_CONVERSIONS, key=lambda each: abs(np.log(ratio / each)))
        converts = abs(np.log(ratio / factor)) < 0.25
        is_outside = ratio > 1.5 and not self.limits[0] <= now <= self.limits[1]
        # Larger homes are a narrow slice of the training rows. The same homes in another unit vary as much as all.
        is_rescaled = (
            converts
            and len(np.unique(old)) > MANY_ROWS  # a count of rooms has no unit
            and not np.quantile(old, 0.03) <= now <= np.quantile(old, 0.97)
            and (new_high - new_low) / abs(now) > 0.7 * (high - low) / abs(before)
        )
        if not (is_outside or is_rescaled):
            return None
        hint = f", as {_CONVERSIONS[factor]}" if converts else ""
        return (
            f"is typically {now:,.6g}, but was {before:,.6g} in training{hint}. "
            f"Convert it to {self.column.unit or 'the units of the training table'}"
        )


def mention_other_dates(table: pd.DataFrame, schema: Schema) -> bool:
    """For a table that lacks the model's date column: warn if it seems to hold the date under another name."""
    first, last = schema[schema.date or ""].range or (0, 0)
    sample, known = table.iloc[sample_rows(len(table), MANY_ROWS)], [column.name for column in schema.columns]
    by_year = from_days(first).day_of_year == from_days(last).day_of_year == 1
    for name, cells in sample.items():
        if match_name(str(name), known) is None and cells.notna().any():
            days = to_days(parse_dates(cells.dropna(), numbers=False))
            if by_year and np.isnan(days).all():  # a number is taken for a year only if it could be the model's
                days = to_days(parse_dates(cells.dropna()))
                days = np.where(abs(days - last) < last - first + _YEARS_ON * 365, days, np.nan)
            if np.isfinite(days).mean() > 0.5:
                log.warning(
                    f"THE DATES IN {name!r} WERE NOT USED: the model reads dates from a column named {schema.date!r}, "
                    f"so every row was valued at one date. Rename {name!r} to {schema.date!r}; or, if one date is what "
                    "you want, give it with --as-of (as_of=)."
                )
                return True
    return False


def telling_gaps(columns: list[Usual]) -> set[str]:
    """Name the columns whose gaps the model has had too few of to learn from: the fullest, within a share of rows."""
    names, rows = set(), np.zeros(1, bool)
    for usual in sorted(columns, key=lambda each: each.gaps.sum()):
        is_a_level = usual.column.kind == "category" and usual.gaps.mean() > _RARE_GAPS  # blank often means "none"
        if not is_a_level and (rows | usual.gaps).mean() <= _FLAGGED_SHARE:
            names.add(usual.column.name)
            rows = rows | usual.gaps
    return names


def _limits(column: Column, known: Floats) -> tuple[float, float]:
    if column.kind == "flag" or not len(known):
        return -np.inf, np.inf
    first, last = np.quantile(known, [0.01, 0.99])
    if reach := _STRAY * (last - first):
        known = known[(known >= first - reach) & (known <= last + reach)]
    low, high = float(known[0]), float(known[-1])
    margin = _FAR_BEYOND * (high - low)
    is_size = column.kind == "number" and low > 0 and column.range is not None and column.range[0] > 0
    return max(low - margin, _FAR_BELOW * low if is_size else -np.inf), high + margin
