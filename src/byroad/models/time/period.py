"""The date or the period that rows are valued at."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from byroad.support.arrays import Floats
from byroad.support.dates import parse_dates, require_dates, to_days
from byroad.support.errors import ByroadError

YEAR = 365.25  # days


@dataclass(frozen=True)
class Period:
    """From one day to another, both included. A single date starts and ends on the same."""

    start: pd.Timestamp
    end: pd.Timestamp

    @classmethod
    def of(cls, as_of: Any) -> Period:
        """Read a date, a pair of dates, or the text START/END."""
        if isinstance(as_of, Period):
            return as_of
        if isinstance(as_of, str) and as_of.count("/") == 1 and parse_dates(as_of.split("/")).notna().all():
            as_of = as_of.split("/")
        ends = list(as_of) if isinstance(as_of, tuple | list) else [as_of, as_of]
        if len(ends) != 2 or any(pd.isna(ends)):
            raise ByroadError("as_of must be a date, or a period's first and last dates, as in 2024-01-01/2024-12-31.")
        start, end = require_dates(ends, "as_of")
        if end < start:
            raise ByroadError(f"as_of ends on {end:%Y-%m-%d}, before it starts. Give the earlier date first.")
        return cls(start, end)

    @property
    def days(self) -> Floats:
        """Its two ends, as days since 1970."""
        return to_days(pd.Series([self.start, self.end]))

    def __str__(self) -> str:
        return f"{self.start:%Y-%m-%d}" + ("" if self.start == self.end else f" to {self.end:%Y-%m-%d}")


class Spans(NamedTuple):
    """Each row's period, as days since 1970."""

    start: Floats
    end: Floats

    @property
    def middle(self) -> Floats:
        return (self.start + self.end) / 2
