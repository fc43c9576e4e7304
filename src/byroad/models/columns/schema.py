"""What a model knows of its table: each column's kind, unit, levels and range, its roles, and how it was read."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from byroad.models.columns.codes import are_codes_beyond, honest_range
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.columns import find_column
from byroad.support.dates import from_days, parse_dates, require_dates, to_days
from byroad.support.errors import ByroadError
from byroad.support.flags import FLAGS, WORD_PAIRS

Kind = Literal["number", "flag", "date", "category"]
TargetKind = Literal["price", "measurement"]

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_PADDING = re.compile(r"^0+(?=\d+(\.0)?$)|(?<=\d)\.0$")  # pandas writes 3.0 in a column with gaps
_NEVER_NONE = 2  # a column whose least value is above it, as an area or a year is, can't be 0
_NEAR_ZERO = 0.05  # of a column's greatest value
_MOST_LEVELS = 250  # rarer ones count as gaps
_LARGEST_NUMBER = 1e30
_KINDS: dict[str, Kind] = {
    "boolean": "flag",
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "date"),
}


def column_kind(cells: pd.Series) -> Kind:
    """Decide what a column holds. Text counts as dates only if all of it is written year first."""
    held = pd.api.types.infer_dtype(cells)
    if held == "string" and len(text := cells.dropna()) and all(map(_ISO_DATE.match, text)):
        return "date" if parse_dates(text).notna().all() else "category"
    return _KINDS.get(held, "category")


@dataclass(frozen=True)
class Column:
    """One column of the training table. As numbers, gaps, unseen categories and impossible numbers are NaN."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  # a category's labels, commonest first
    unit: str | None = None  # as the cells gave it, such as "m²"
    range: tuple[float, float] | None = None  # dates count days from 1970; None for a category or an empty column

    @classmethod
    def describe(cls, name: str, cells: pd.Series, kind: Kind | None = None, unit: str | None = None) -> Column:
        column = cls(name, kind or column_kind(cells), unit=unit)
        if column.kind != "category":
            values = column.numbers(cells)
            known = values[~np.isnan(values)]
            return replace(column, range=honest_range(known)) if len(known) else column
        codes, uniques = _factorize(cells)
        spellings: dict[str, str] = {}  # "Flat" and "flat" are one, spelt in the commoner way
        for code in np.argsort(-np.bincount(codes[codes >= 0], minlength=len(uniques)), kind="stable"):
            label = _label(uniques[code])
            spellings.setdefault(label.casefold(), label)
            if len(spellings) == _MOST_LEVELS:
                break
        return replace(column, levels=tuple(spellings.values()))

    @property
    def has_more_levels(self) -> bool:
        """Whether the training rows may have had rarer labels than `levels`."""
        return len(self.levels) == _MOST_LEVELS

    def respelt(self, cells: pd.Series) -> pd.Series:
        """Give yes and no as the training rows had them: pandas reads Y and N as text, and byroad as booleans."""
        if self.kind == "flag" and cells.dtype.kind in "OU" and column_kind(cells) != "flag":
            return cells.astype(object).map(lambda cell: FLAGS.get(_label(cell).casefold(), cell), na_action="ignore")
        levels = {level.casefold(): level for level in self.levels[:3]}
        for yes, no in WORD_PAIRS:
            if levels and levels.keys() <= {yes, no} and column_kind(cells) == "flag":
                return cells.map({True: levels.get(yes, yes), False: levels.get(no, no)})
        return cells

    def numbers(self, cells: pd.Series) -> Floats:
        """Give the cells of any column but a category as they stand, with dates as days."""
        values = days(cells) if self.kind == "date" else as_numbers(self.respelt(cells))
        return np.where(np.abs(values) < _LARGEST_NUMBER, values, np.nan)

    def encode(self, cells: pd.Series) -> Floats:
        if self.kind == "category":
            codes, uniques = _factorize(self.respelt(cells))
            exact, unpadded = _numbering(self.levels)
            # A code that has lost its leading zeros, or gained some, matches if only one level could be meant.
            labels = (_label(cell).casefold() for cell in uniques)
            numbers = [exact.get(label, unpadded.get(_PADDING.sub("", label), np.nan)) for label in labels]
            return np.array([*numbers, np.nan])[codes]
        values = self.numbers(cells)
        if self.kind == "number" and self.range is not None:
            low, high = self.range
            values[(values < 0) & (low >= 0) | (values == 0) & (low > _NEVER_NONE)] = np.nan
            values[are_codes_beyond(values, low, high)] = np.nan
        return values

    def decode(self, value: float) -> Any:
        """Give the cell that a number stands for."""
        if np.isnan(value):
            return None
        if self.kind == "category":
            return self.levels[int(value)]
        if self.kind == "date":
            return from_days(value)
        return bool(value) if self.kind == "flag" else int(value) if value.is_integer() else value


@dataclass(frozen=True)
class Target:
    """What is predicted."""

    name: str | None = None
    kind: TargetKind | None = None  # never None in a fitted model
    unit: str | None = None
    per: str | None = None  # the column that it was divided by

    @property
    def label(self) -> str | None:
        return f"{self.name or 'value'} per {self.per}" if self.per else self.name

    @property
    def is_price(self) -> bool:
        return self.kind == "price"


@dataclass(frozen=True)
class Schema:
    """A training table. `columns` has all of X, the date too; a model's `attributes_` are those that it uses."""

    columns: tuple[Column, ...] = ()
    target: Target = Target()
    date: str | None = None
    group: str | None = None
    id: str | None = None
    reading: dict[str, str | None] = field(default_factory=dict)  # how `read_points` read the file
    keep_suspects: bool = False  # whether nominal prices and missing-value codes are learned from
    header: tuple[str, ...] = ()  # all of X's names, with its geometry or coordinates; none for an array
    where: tuple[str, ...] = ()  # the conditions that chose the rows

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]

    @property
    def home(self) -> str | None:
        """The column that says which home or site a new row is."""
        return self.group or self.id

    def select(self, names: list[str]) -> Columns:
        return Columns(tuple(self[name] for name in names))

    def reaching_zero(self) -> Schema:
        """Let a measurement's distances be 0: tubes hang some metres from the main road, and its segments lie on it."""

        def widened(column: Column) -> Column:
            low, high = column.range or (0, 0)
            is_near = column.kind == "number" and 0 < low < _NEAR_ZERO * high
            return replace(column, range=(0.0, high)) if is_near else column

        return self if self.target.is_price else replace(self, columns=tuple(map(widened, self.columns)))

    def describing(self, table: pd.DataFrame, units: dict[str, str]) -> Schema:
        """Take levels and ranges from these rows, and keep all else that is known. A lone date column is the date."""
        if table.columns.has_duplicates:
            repeated = table.columns[table.columns.duplicated()][0]
            raise ByroadError(f"Two columns are named {repeated!r}. Drop or rename one of them.")
        date = self.date and find_column(self.date, list(table))
        kinds: dict[str | None, Kind] = {each.name: each.kind for each in self.columns if each.levels or each.range}
        units = units | {each.name: each.unit for each in self.columns if each.unit}
        columns = tuple(
            Column.describe(str(name), cells, "date" if name == date else kinds.get(str(name)), units.get(str(name)))
            for name, cells in table.items()
        )
        dates = [each.name for each in columns if each.kind == "date" and len(set(each.range or ())) > 1]
        return replace(self, columns=columns, date=date or (dates[0] if len(dates) == 1 else None))


@dataclass(frozen=True)
class Columns:
    """Some of a schema's columns, as a matrix of numbers."""

    each: tuple[Column, ...]

    @classmethod
    def describe(cls, table: pd.DataFrame) -> Columns:
        return cls(tuple(Column.describe(str(name), cells) for name, cells in table.items()))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.each]

    @property
    def is_category(self) -> Bools:
        return np.array([column.kind == "category" for column in self.each], bool)

    def encode(self, table: pd.DataFrame) -> Floats:
        """Give a row for each of the table's, ignoring its other columns."""
        given = {str(name): cells for name, cells in table.items()}
        if missing := [name for name in self.names if name not in given]:
            raise ByroadError(
                f"The points lack columns that the model was fitted on: {', '.join(map(repr, missing))}. "
                "Add them; their cells may be empty."
            )
        matrix = np.empty((len(table), len(self.each)))
        for at, column in enumerate(self.each):
            matrix[:, at] = column.encode(given[column.name])
        return matrix


def as_dates(cells: pd.Series) -> pd.Series:
    """Give a column that must hold dates as such."""
    return require_dates(cells, f"The column {cells.name!r}")


def days(cells: pd.Series) -> Floats:
    """Give dates as days since 1970."""
    return to_days(as_dates(cells))


def as_numbers(cells: pd.Series, role: str = "column") -> Floats:
    """Give a column that must hold numbers as floats, with NaN for its gaps."""
    numbers = cells if cells.dtype.kind in "fiub" else pd.to_numeric(cells.astype(object), errors="coerce")
    if numbers is not cells and len(text := cells[numbers.isna().to_numpy() & cells.notna().to_numpy()]):
        name = "" if cells.name is None else f" {cells.name!r}"
        raise ByroadError(
            f"The {role}{name} must be numeric, but {len(text):,} of its values are not, such as "
            f"{str(text.iloc[0])[:40]!r}. Correct or empty those cells, or choose a column of numbers."
        )
    values: Floats = numbers.to_numpy(float, na_value=np.nan, copy=True)
    return values


def labels_of(cells: pd.Series) -> pd.Series:
    """Give the filled cells of a category as the text that they are matched by."""
    codes, uniques = _factorize(cells)
    return pd.Series(np.array([_label(cell).casefold() for cell in uniques], object)[codes[codes >= 0]])


@lru_cache(1024)
def _numbering(levels: tuple[str, ...]) -> tuple[dict[str, float], dict[str, float]]:
    exact, unpadded = {level.casefold(): float(number) for number, level in enumerate(levels)}, {}
    for label, number in exact.items():
        short = _PADDING.sub("", label)
        unpadded[short] = np.nan if short in unpadded else number
    return exact, unpadded


def _factorize(cells: pd.Series) -> tuple[Ints, pd.Index]:
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":  # cells such as lists can't be hashed
        cells = cells.map(_label, na_action="ignore")
    codes, uniques = pd.factorize(cells)
    return codes, uniques


def _label(cell: Any) -> str:
    """Write a category as text, so that 7, 7.0 and "7" are one whichever way a file was read."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
