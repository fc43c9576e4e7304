"""The one date parser. Dates are naive; those given with a time zone become UTC."""

from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError

DateOrder: TypeAlias = Literal["dmy", "mdy"]

DATE_FORMS = "Dates may be written as 2024-06-30, 30/06/2024, 30 Jun 2024, 2024-06, 202406, 2024Q2, 2024 or 2024.5."

_MOMENT = "datetime64[us]"
_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:1[7-9]|2[0-2])\d\d"
_MONTH_NAME = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"(?:(?:T|,? )\d[\d:.]*(?i: ?[ap]m)? ?(?i:z|utc|[+-][\d:]+)?)?"
_CLEAR = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}|{_YEAR}-(?:0[1-9]|1[0-2])|(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
    rf"|{_DAY}[-/ ]?{_MONTH_NAME}[-/ ]?(?:{_YEAR}|\d\d)|{_MONTH_NAME} {_DAY},? {_YEAR}"
)
_NEEDS_NO_RESPELLING = r"\d+[-/.]\d+[-/.]\d+(?:[T ](?:[01]|2[0-3])[-+\d:.Z]+)?"  # as most cells are
_RESPELLINGS = {
    r"\s+": " ",
    r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? ": "",
    r"^(\w{3} \d+) ([\d:]+)(?: [A-Z]+)? (\d{4})$": r"\1 \3 \2",  # as Unix and Java print it
    r"(:\d\d(?: [AP]M)?) [A-Z]{1,3}T$": r"\1",  # zones share their letters, so the clock's own time stays
    r"^(\d\d[A-Z]{3}\d{4}):": r"\1 ",  # as SAS prints it
    r" 24:00(?::00)?$": " 23:59:59",  # air-quality networks' last hour of the day
    r"(\d)(?:st|nd|rd|th)\b": r"\1",
    r"^(\d{4})[年년] ?(\d+)[月월] ?(\d+)[日일]": r"\1-\2-\3",
    r"^(\d+)\. (\d+)\. ": r"\1.\2.",
    r"(\d)\.( [A-Z])|([a-z])\.( \d)": r"\1\2\3\4",
}
_MONTHS = {  # and quarters, which stand for their first day
    rf"^({_YEAR})(?:[-/M]({_MONTH})|(0[1-9]|1[0-2]))$": r"\1-\2\3-01",
    rf"^({_MONTH})[-/.]({_YEAR})$": r"\2-\1-01",
    rf"^({_MONTH_NAME})[- ]({_YEAR})$": r"1 \1 \2",
    rf"^(Q[1-4])[- ]({_YEAR})$": r"\2\1",
    **{rf"^({_YEAR})[- ]?Q{quarter}$": rf"\1-{3 * quarter - 2}-1" for quarter in (1, 2, 3, 4)},
}
_COUNTS = (  # the range, unit and origin of numbers that count time: Excel's days, and Unix's seconds or less
    (20_000, 60_000, "D", "1899-12-30"),
    (3e8, 1.9e9, "s", "unix"),
    (3e11, 3e12, "ms", "unix"),
)
_YEARS_AHEAD = 5  # a year of two digits that would lie further off is last century's
_ORDERED = {
    "dmy": rf"{_DAY}[-/.]{_MONTH}[-/.](?:{_YEAR}|\d\d)",
    "mdy": rf"{_MONTH}[-/]{_DAY}[-/](?:{_YEAR}|\d\d)",  # nobody puts the month first with dots
}


def parse_dates(cells: Any, order: str | None = None, *, numbers: bool = True) -> pd.Series:
    """Read cells of any type as dates; NaT where one is empty or no date. A Series keeps its index.

    Without `order`, other cells such as 13/02/2024 must settle 01/02/2024. With `numbers`, what could be a
    number or a label is a date too: 2014, 2014.5, 201405, 2014Q2, or Excel's 41786.
    """
    cells = pd.Series(cells)
    if cells.dtype.kind == "M":
        if isinstance(cells.dtype, np.dtype):  # no zone to take off
            return cells.astype(_MOMENT)
        return pd.to_datetime(cells, utc=True).dt.tz_localize(None).astype(_MOMENT)
    codes, distinct = pd.factorize(cells.astype("string"))
    plain = pd.Series(distinct).str.strip().str.removesuffix(".0")
    text = _respelt(plain, _RESPELLINGS | _MONTHS if numbers else _RESPELLINGS)
    dates = _parse(text, f"{_CLEAR}|{_YEAR}" if numbers else _CLEAR)
    if numbers and dates.hasnans:
        dates = dates.fillna(_from_numbers(plain))
    ordered = [_parse(text, _ORDERED[each], day_first=each == "dmy") for each in ([order] if order else _ORDERED)]
    best = [each for each in ordered if each.count() == max(map(pd.Series.count, ordered))]
    dates = dates.fillna(best[0].where(best[0] == best[-1]))
    return pd.Series(dates.array.take(codes, allow_fill=True), cells.index, name=cells.name)


def require_dates(cells: Any, what: str, order: str | None = None) -> pd.Series:
    """Parse dates, and refuse a filled cell that is none. `what` starts the message, as in "The column 'sold'"."""
    dates = parse_dates(cells := pd.Series(cells), order)
    if cells.dtype.kind != "M" and len(unread := cells[dates.isna() & cells.notna()]):
        raise ByroadError(
            f"{what} has {str(unread.iloc[0])[:40]!r}, which is no date, or an ambiguous one. {DATE_FORMS}"
        )
    return dates


def to_days(dates: pd.Series) -> Floats:
    """Give parsed dates as days since 1970, NaN where there is none."""
    days: Floats = (dates.to_numpy(_MOMENT) - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    return days


def from_days(day: float) -> pd.Timestamp:
    """Undo `to_days`, to the second."""
    return pd.Timestamp(round(day * 86_400), unit="s")


def _parse(text: pd.Series, shape: str, day_first: bool = False) -> pd.Series:
    """Show pandas only the cells of one shape, as it would swap a day and month that don't fit."""
    shaped = text.where(text.str.fullmatch(f"(?:{shape}){_TIME}"))
    if not shaped.count():
        return pd.Series(pd.NaT, text.index, _MOMENT)
    dates = parse_dates(pd.to_datetime(shaped, format="mixed", dayfirst=day_first, utc=True, errors="coerce"))
    late = dates.dt.year > pd.Timestamp.now().year + _YEARS_AHEAD
    if not late.any():
        return dates
    return dates.mask(late & ~text.str.contains(r"^[^:]*\d{4}"), dates - pd.DateOffset(years=100))


def _respelt(text: pd.Series, rules: dict[str, str]) -> pd.Series:
    odd = text[~text.str.fullmatch(_NEEDS_NO_RESPELLING)].astype(object)
    if odd.empty:
        return text
    for pattern, replacement in rules.items():
        odd = odd.str.replace(pattern, replacement, regex=True)
    return text.mask(text.index.isin(odd.index), odd.astype(text.dtype))


def _from_numbers(text: pd.Series) -> pd.Series:
    """Read decimal years and counts of time. Other numbers, such as Taiwan's 10101, are no dates."""
    values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    years = values.where(values.between(1700, 2300))
    whole = years // 1
    start, end = (_parse((whole + more).astype("Int64").astype("string"), _YEAR) for more in (0, 1))
    dates = start + (end - start) * (years - whole)
    if years.count() and text[years.notna()].str.fullmatch(r"\d{4}[.,](?:0[1-9]|1[0-2]?)").all():  # 2014.05 is May
        dates = parse_dates((years * 100).round())
    for low, high, unit, origin in _COUNTS:
        dates = dates.fillna(
            parse_dates(pd.to_datetime(values.where(values.between(low, high)), unit=unit, origin=origin))
        )
    return dates.dt.round("s")
