"""Keep the rows that meet conditions such as `sale_condition=Normal,Partial` and `price>=10000`.

A condition is taken apart as text. Nothing in it is ever run.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from byroad.models.columns.schema import as_dates, as_numbers, column_kind
from byroad.support.arrays import Bools
from byroad.support.columns import find_column
from byroad.support.dates import require_dates
from byroad.support.errors import ByroadError
from byroad.support.flags import FLAGS
from byroad.support.progress import log

Where: TypeAlias = Sequence[str] | str | None

NOT_SELECTED = "filtered out"

_CONDITION = re.compile(r'\s*(?:"(?P<quoted>[^"]+)"|(?P<column>[^<>=]+?))\s*(?P<sign>[<>!=]=|[<>=])(?P<values>.*)')
_SPANS = {"Y": r"\d{4}", "Q": r".*q[1-4].*", "M": r"\d{4}[-/m]?\d\d|(\d\d?|[a-z]+)[-/ ]\d{4}"}
_LEVELS_LISTED = 10


@dataclass(frozen=True)
class Condition:
    """A column, a sign, and the values to set its cells against. An empty value stands for an empty cell."""

    text: str
    column: str
    sign: str
    values: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Condition:
        if not isinstance(text, str) or not (parts := _CONDITION.fullmatch(text)):
            raise ByroadError(
                f"{text!r} is not a condition. Write one such as kind=flat,house or 'price>=10000'; "
                "a shell needs the quotes around < and >."
            )
        values = tuple(map(str.strip, next(csv.reader([parts["values"]], skipinitialspace=True)) or [""]))
        if parts["sign"][0] in "<>" and (len(values) > 1 or not values[0]):
            raise ByroadError(f"In {text!r}, {parts['sign']} takes one value. Write numbers without commas.")
        return cls(text, parts["quoted"] or parts["column"], parts["sign"], values)

    def holds(self, table: pd.DataFrame) -> Bools:
        """Mark the rows that meet it. An empty cell is neither over nor under anything."""
        cells = table[find_column(self.column, list(table))]
        if self.sign[0] in "<>":
            under, equal, over = self._compare(cells, self.values[0])
            return (under if self.sign[0] == "<" else over) | (equal & self.sign.endswith("="))
        is_listed: Bools = np.logical_or.reduce([self._equals(cells, value) for value in self.values])
        return ~is_listed if self.sign == "!=" else is_listed

    def _equals(self, cells: pd.Series, value: str) -> Bools:
        if value and column_kind(cells) != "category":
            return self._compare(cells, value)[1]
        labels = cells.astype("string").str.strip().fillna("")
        equal: Bools = (labels.str.casefold() == value.casefold()).to_numpy(bool)
        if value and not equal.any():
            commonest = ", ".join(filter(None, labels.value_counts().index[:_LEVELS_LISTED]))
            log.warning(f"No row has {value!r} in {cells.name!r}. Its commonest values are: {commonest}.")
        return equal

    def _compare(self, cells: pd.Series, value: str) -> tuple[Bools, Bools, Bools]:
        """Mark the cells under, at and over a value. A year, quarter, month or day stands for the whole of it."""
        if (kind := column_kind(cells)) == "date":
            span = next((span for span, shape in _SPANS.items() if re.fullmatch(shape, value, re.IGNORECASE)), "D")
            period = require_dates([value], f"The condition {self.text!r}").iloc[0].to_period(span)
            known, first, last = as_dates(cells).to_numpy(), period.start_time, period.end_time
        else:
            known, first = as_numbers(cells), np.nan
            with suppress(KeyError, ValueError):
                first = last = float(FLAGS[value.casefold()] if kind == "flag" else value)
            if np.isnan(first):
                wanted = "yes or no" if kind == "flag" else "a number"
                raise ByroadError(f"In {self.text!r}, {value!r} must be {wanted}. Give each condition by itself.")
            if cells.dtype.kind in "iu" and value.isdecimal() and cells.notna().all():
                known, first, last = cells.to_numpy(), int(value), int(value)  # a float would round a long id
        return known < first, (known >= first) & (known <= last), known > last


def parse_conditions(where: Where) -> list[Condition]:
    """Take one condition, several or none."""
    return [Condition.parse(text) for text in ([where] if isinstance(where, str) else where or ())]


def columns_of(where: Where) -> list[str]:
    """Name the columns that conditions read."""
    return [condition.column for condition in parse_conditions(where)]


def select_rows(table: pd.DataFrame, where: Where) -> Bools:
    """Mark the rows that meet every condition, and say how many each one leaves out of those before it."""
    selected = np.ones(len(table), bool)
    for condition in parse_conditions(where):
        before, selected = selected.sum(), selected & condition.holds(table)
        if not selected.any():
            raise ByroadError(f"None of {before:,} rows meets the condition {condition.text!r}. Check its values.")
        log.info(
            f"{condition.text} keeps {selected.sum():,} of {before:,} rows, and leaves out {before - selected.sum():,}."
        )
    return selected
