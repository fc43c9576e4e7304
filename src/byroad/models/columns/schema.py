"""Turn a table's columns, as they come, into a matrix of numbers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.errors import ByroadError

Kind = Literal["number", "flag", "date", "category"]

_MOST_LEVELS = 250  # rarer ones count as gaps
_LARGEST_NUMBER = 1e30
_KINDS: dict[str, Kind] = {
    "boolean": "flag",
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "date"),
}


@dataclass(frozen=True)
class Column:
    """How one column is read. Gaps and unseen categories become NaN."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  # a category's labels, commonest first

    @classmethod
    def describe(cls, name: str, cells: pd.Series) -> Column:
        kind = _KINDS.get(pd.api.types.infer_dtype(cells), "category")
        if kind != "category":
            return cls(name, kind)
        codes, labels = _labels(cells)
        spellings: dict[str, str] = {}  # "Flat" and "flat" are one, spelt in the commoner way
        for code in np.argsort(-np.bincount(codes[codes >= 0], minlength=len(labels)), kind="stable"):
            spellings.setdefault(labels[code].casefold(), labels[code])
        return cls(name, kind, tuple(spellings.values())[:_MOST_LEVELS])

    def encode(self, cells: pd.Series) -> Floats:
        if self.kind == "category":
            codes, labels = _labels(cells)
            numbers = {level.casefold(): float(number) for number, level in enumerate(self.levels)}
            return np.array([*(numbers.get(label.casefold(), np.nan) for label in labels), np.nan])[codes]
        values = days(cells) if self.kind == "date" else _numbers(cells)
        return np.where(np.abs(values) < _LARGEST_NUMBER, values, np.nan)

    def decode(self, value: float) -> Any:
        """Give the cell that a number stands for."""
        if np.isnan(value):
            return None
        if self.kind == "category":
            return self.levels[int(value)]
        if self.kind == "date":
            return timestamp(value)
        return bool(value) if self.kind == "flag" else int(value) if value.is_integer() else value


@dataclass(frozen=True)
class Columns:
    """How a table is read."""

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


def days(cells: pd.Series) -> Floats:
    """Give dates as days since 1970."""
    dates = cells if cells.dtype.kind == "M" else pd.to_datetime(cells.astype(str), format="ISO8601", errors="coerce")
    _refuse_unread(cells, dates, "dates, year first")
    elapsed: Floats = ((dates.dt.tz_localize(None) - pd.Timestamp(0, unit="s")) / pd.Timedelta(days=1)).to_numpy(float)
    return elapsed


def timestamp(day: float) -> pd.Timestamp:
    """Undo `days`, to the second."""
    return pd.Timestamp(round(day * 86_400), unit="s")


def _numbers(cells: pd.Series) -> Floats:
    numbers = cells if cells.dtype.kind in "fiub" else pd.to_numeric(cells.astype(object), errors="coerce")
    _refuse_unread(cells, numbers, "numbers")
    values: Floats = numbers.to_numpy(float, na_value=np.nan)
    return values


def _refuse_unread(cells: pd.Series, read: pd.Series, expected: str) -> None:
    if read is not cells and len(unread := cells[read.isna().to_numpy() & cells.notna().to_numpy()]):
        raise ByroadError(
            f"The column {cells.name!r} must hold {expected}, but {len(unread):,} of its cells do not, such as "
            f"{str(unread.iloc[0])[:40]!r}. Correct or empty them."
        )


def _labels(cells: pd.Series) -> tuple[Ints, list[str]]:
    """Factorise as text, so that 7, 7.0 and "7" are one category whichever way a file was read."""
    if cells.dtype == object:  # cells such as lists can't be hashed
        cells = cells.map(lambda cell: cell if isinstance(cell, float) else str(cell), na_action="ignore")
    codes, uniques = pd.factorize(cells)
    labels = [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip() for cell in uniques]
    return codes, labels
