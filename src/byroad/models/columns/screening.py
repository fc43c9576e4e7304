"""Choose the columns that are safe to learn from, by their values and never their names."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from byroad.models.columns.leaks import find_leaks
from byroad.models.columns.schema import as_dates, column_kind
from byroad.support.arrays import Floats, sample_rows
from byroad.support.errors import missing_column
from byroad.support.progress import log

IDS = "ids"

_SAMPLED_ROWS = 2000
_ROWS_FOR_IDS = 100_000  # in a run, since a sample of serial numbers has gaps
_FEW_LABELS = 20  # a column with no more values than this is no id or free text, unless none repeats
_MANY_LABELS = 150
_DISTINCT_SHARE = 0.45  # of ids, even where every home has sold twice
_LONGEST_LABEL = 60  # characters, on average
_LONG_NUMBER = 1e6
_WINDOW = 20


@dataclass(frozen=True)
class Screening:
    """`kept` has the attributes, in the table's order and without the date."""

    kept: tuple[str, ...]
    left_out: dict[str, str]  # each column's reason
    date: str | None
    partners: dict[str, str]  # for a leak that needs another column, that column

    def announce(self) -> None:
        """Say which columns were left out, and why."""
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.left_out.items():
            by_reason.setdefault(reason, []).append(str(name))
        if by_reason:
            listed = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in by_reason.items())
            log.warning(f"Columns left out: {listed}.")


def screen_columns(table: pd.DataFrame, values: Floats, date: str | None = None, xy: Floats | None = None) -> Screening:
    """Leave out the target itself, ids, free text and columns that give the target away.

    Args:
        table: The candidates.
        values: The target; NaN where a row has none.
        date: The sale date's column. Without it, a lone date column among those kept is taken.
        xy: The rows' positions, in any CRS. They show up copies of the coordinates, and tell a rate from an area.
    """
    if date is not None and date not in table.columns:
        raise missing_column(date, table.columns)
    known = np.isfinite(values)
    if known.any() and not known.all():
        table, values, xy = table[known], values[known], None if xy is None else xy[known]
    rows = sample_rows(len(values), _SAMPLED_ROWS)
    left_out, samples, dates = {}, {}, []
    for name in table.columns.drop(date, errors="ignore"):
        sample = plain_values(table[name].iloc[rows]).reset_index(drop=True)
        if reason := _useless(table[name], sample, values[rows]):
            left_out[name] = reason
        elif xy is not None and _is_coordinate(sample, xy[rows]):
            left_out[name] = "coordinates"
        elif sample.dtype.kind == "M":
            dates.append(name)
        else:
            samples[name] = sample
    leaks = find_leaks(samples, values[rows], None if xy is None else xy[rows])
    left_out |= {name: leak.reason for name, leak in leaks.items()}
    if date is None and len(dates) == 1:
        date = dates[0]
    kept = tuple(name for name in table.columns if name != date and name not in left_out)
    return Screening(kept, left_out, date, {name: leak.partner for name, leak in leaks.items() if leak.partner})


def plain_values(column: pd.Series) -> pd.Series:
    """Give floats, dates or text, whatever the column holds."""
    kind = column_kind(column)
    if kind == "category":
        return column.astype(object).map(str, na_action="ignore").astype(object)
    if kind == "date":
        return as_dates(column)
    numbers = column.astype("Float64").to_numpy(float, na_value=np.nan)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan))


def _useless(column: pd.Series, sample: pd.Series, values: Floats) -> str | None:
    """The sample raises a suspicion, and only then are more rows looked at."""
    labels = sample.nunique()
    if sample.nunique(dropna=False) <= 1:
        if column.isna().all():
            return "empty"
        return "the same in every row" if _is_constant(column) else None
    if (labels <= _FEW_LABELS and labels < len(sample)) or sample.dtype.kind == "M":
        return None
    mostly_distinct, column = labels > _DISTINCT_SHARE * sample.count(), column.iloc[:_ROWS_FOR_IDS]
    if sample.dtype.kind == "f":
        is_whole = (sample.dropna() % 1 == 0).all()
        unrelated = abs(sample.rank().corr(pd.Series(values).rank())) < 0.5 if np.ptp(values) else True
        return IDS if mostly_distinct and is_whole and unrelated and _are_serial(column) else None
    is_long = sample.str.len().mean() > _LONGEST_LABEL
    if is_long or (mostly_distinct and _are_names(column)):
        return "free text" if is_long or sample.str.contains(" ").mean() > 0.5 else IDS
    return None


def _is_constant(column: pd.Series) -> bool:
    """A column with one value and some gaps is a flag."""
    cells = column.map(str) if column.dtype == object else column
    return bool(cells.nunique(dropna=False) <= 1)


def _are_names(column: pd.Series) -> bool:
    """A small table may well have a district for every second row, so few labels must be nearly all distinct."""
    labels = plain_values(column).nunique()
    return bool(labels > (_DISTINCT_SHARE if labels > _MANY_LABELS else 0.85) * column.count())


def _are_serial(column: pd.Series) -> bool:
    """Numbers that were handed out are long, skip none, or repeat far less than measured ones so close would."""
    numbers = np.sort(plain_values(column).dropna().to_numpy())
    is_new = np.diff(numbers) > 0
    if is_new.mean() < _DISTINCT_SHARE:
        return False
    if np.median(numbers) >= _LONG_NUMBER or np.diff(numbers).max() == 1:
        return True
    spans = np.maximum(np.diff(numbers[::_WINDOW]), 1)
    by_chance = np.sum(_WINDOW + spans * np.expm1(-_WINDOW / spans))  # the birthday problem, window by window
    repeats = np.count_nonzero(~is_new[: len(spans) * _WINDOW])
    return bool(repeats < 0.7 * by_chance - 1.5 * np.sqrt(by_chance))


def _is_coordinate(sample: pd.Series, xy: Floats) -> bool:
    """A coordinate in another CRS is nearly a plane over x and y, and a parabola takes up the rest."""
    known = sample.notna().to_numpy() & np.isfinite(xy[:, 0])
    if sample.dtype.kind != "f" or sample[known].nunique() <= _FEW_LABELS:
        return False
    centred = xy[known] - xy[known].mean(axis=0)
    numbers, (x, y) = sample.to_numpy()[known], centred.T / (centred.std() or 1)
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    plane, parabola = (np.var(numbers - part @ np.linalg.lstsq(part, numbers)[0]) for part in (terms[:, :3], terms))
    return bool(plane < 1e-2 * numbers.var() and parabola < 1e-4 * numbers.var())
