"""The date or the period that rows are valued at."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from byroad.support.arrays import Floats
from byroad.support.dates import parse_dates, require_dates, to_days
from byroad.support.errors import ByroadError

YEAR = 365.25  # days

_NAME = "--as-of (as_of)"
_BETWEEN = re.compile(r"/|\.\.| to ")
_MONTHS_NAMED = {r"\d{4}": 12, r".*Q[1-4].*": 3, r"\d{4}[-/M]?\d\d?|(\d\d?|[A-Za-z]+)[-/. ]\d{4}": 1}


@dataclass(frozen=True)
class Period:
    """From one day to another, both included. A single date starts and ends on the same."""

    start: pd.Timestamp
    end: pd.Timestamp
    named_end: pd.Timestamp | None = field(default=None, compare=False)  # of a lone year, quarter or month

    @classmethod
    def of(cls, as_of: Any) -> Period:
        """Read a date, "today", a pair, or the text START/END. A period runs to the end of its last month or year."""
        if isinstance(as_of, Period):
            return as_of
        if isinstance(as_of, str) and len(parts := _BETWEEN.split(as_of)) == 2:
            as_of = parts if parse_dates(list(map(_or_today, parts))).notna().all() else as_of  # 2024/06 is a month
        is_pair = pd.api.types.is_list_like(as_of)
        ends = list(map(_or_today, as_of if is_pair else [as_of, as_of]))
        if len(ends) != 2 or not all(pd.isna(end) is False for end in ends):
            raise ByroadError(f"{_NAME} must be one date, or a period's first and last, as in 2024-01-01/2024-12-31.")
        start, end = require_dates(ends, _NAME)
        months = next((count for form, count in _MONTHS_NAMED.items() if re.fullmatch(form, str(ends[1]).strip())), 0)
        if (last := end + pd.DateOffset(months=months, days=-bool(months))) < start:
            raise ByroadError(f"{_NAME} ends on {last:%Y-%m-%d}, before it starts. Give the earlier date first.")
        return cls(start, last) if is_pair else cls(start, start, last)

    @property
    def whole(self) -> Period:
        """The same, but with a lone year, quarter or month as all its days."""
        return Period(self.start, self.named_end or self.end)

    @property
    def days(self) -> Floats:
        """Its two ends, as days since 1970."""
        return to_days(pd.Series([self.start, self.end]))

    @property
    def in_words(self) -> str:
        """Say what a value for it is, as in "as of 2024-06-30"."""
        return f"as of {self}" if self.start == self.end else f"as the mean of {self}"

    def __str__(self) -> str:
        return f"{self.start:%Y-%m-%d}" + ("" if self.start == self.end else f" to {self.end:%Y-%m-%d}")


class Spans(NamedTuple):
    """Each row's period, as days since 1970."""

    start: Floats
    end: Floats

    @property
    def middle(self) -> Floats:
        return (self.start + self.end) / 2

    def in_season_from(self, day: float) -> Spans:
        """Move those that start earlier on by whole years."""
        shift = np.ceil(YEAR * np.ceil(np.maximum(day - self.start, 0) / YEAR))
        return Spans(self.start + shift - (shift > 0) * (self.end > self.start), self.end + shift)  # leap days


def _or_today(end: Any) -> Any:
    return f"{pd.Timestamp.now():%Y-%m-%d}" if isinstance(end, str) and end.strip().lower() == "today" else end
