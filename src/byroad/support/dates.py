"""The one date parser. Dates are naive; those given with a time zone become UTC."""

from typing import Any, Literal, TypeAlias

import pandas as pd

from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError

DateOrder: TypeAlias = Literal["dmy", "mdy"]

_MOMENT = "datetime64[us]"
_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:1[7-9]|2[0-2])\d\d"
_MONTH_NAME = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"(?:(?:T|,? )\d[\d:.]* ?(?i:[ap]m|z|utc|[+-][\d:]+)?)?"
_CLEAR = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}|{_YEAR}-(?:0[1-9]|1[0-2])|(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
    rf"|{_DAY}[- ]{_MONTH_NAME}[- ](?:{_YEAR}|\d\d)|{_MONTH_NAME} {_DAY},? {_YEAR}"
)
_ORDERED = {
    "dmy": rf"{_DAY}[-/.]{_MONTH}[-/.](?:{_YEAR}|\d\d)",
    "mdy": rf"{_MONTH}[-/]{_DAY}[-/](?:{_YEAR}|\d\d)",  # nobody puts the month first with dots
}


def parse_dates(cells: Any, order: str | None = None, *, numbers: bool = True) -> pd.Series:
    """Read cells of any type as dates; NaT where one is empty or no date. A Series keeps its index.

    Without `order`, other cells such as 13/02/2024 must settle 01/02/2024. With `numbers`, 2014 is a date too.
    """
    cells = pd.Series(cells)
    if cells.dtype.kind == "M":
        return pd.to_datetime(cells, utc=True).dt.tz_localize(None).astype(_MOMENT)
    codes, distinct = pd.factorize(cells.astype("string"))
    text = pd.Series(distinct).str.strip().str.removesuffix(".0")
    dates = _parse(text, f"{_CLEAR}|{_YEAR}" if numbers else _CLEAR)
    ordered = [_parse(text, _ORDERED[each], day_first=each == "dmy") for each in ([order] if order else _ORDERED)]
    best = [each for each in ordered if each.count() == max(map(pd.Series.count, ordered))]
    dates = dates.fillna(best[0].where(best[0] == best[-1]))
    return pd.Series(dates.array.take(codes, allow_fill=True), cells.index, name=cells.name)


def require_dates(cells: Any, what: str, order: str | None = None) -> pd.Series:
    """Parse dates, and refuse a filled cell that is none. `what` starts the message, as in "The column 'sold'"."""
    dates = parse_dates(cells := pd.Series(cells), order)
    if len(unread := cells[dates.isna() & cells.notna()]):
        raise ByroadError(f"{what} has {str(unread.iloc[0])[:40]!r}, which is not a date. Write it as 2024-06-30.")
    return dates


def to_days(dates: pd.Series) -> Floats:
    """Give parsed dates as days since 1970, NaN where there is none."""
    days: Floats = ((dates - pd.Timestamp(0, unit="s")) / pd.Timedelta(days=1)).to_numpy(float)
    return days


def from_days(day: float) -> pd.Timestamp:
    """Undo `to_days`, to the second."""
    return pd.Timestamp(round(day * 86_400), unit="s")


def _parse(text: pd.Series, shape: str, day_first: bool = False) -> pd.Series:
    """Show pandas only the cells of one shape, as it would swap a day and month that don't fit."""
    shaped = text.where(text.str.fullmatch(f"(?:{shape}){_TIME}"))
    return parse_dates(pd.to_datetime(shaped, format="mixed", dayfirst=day_first, utc=True, errors="coerce"))
