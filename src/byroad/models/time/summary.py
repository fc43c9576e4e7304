"""Show an index as tables and in words."""

from __future__ import annotations

import numpy as np
import pandas as pd

from byroad.models.columns.schema import Target
from byroad.models.time.index import Index
from byroad.models.time.period import Spans
from byroad.support.arrays import Floats
from byroad.support.dates import from_days

_MENTIONED, _MENTIONED_AHEAD = 6, 3  # dates


def as_table(index: Index, days: Floats, values: Floats) -> pd.DataFrame:
    """Give days × columns of values from 100 on the first day; as changes, if they are not all positive."""
    levels = np.exp(values - values[0]) if index.is_log else values
    is_level = not (levels <= 0).any()
    table = pd.DataFrame(
        100 * levels / levels[0] if is_level else levels - levels[0], [from_days(day // 1) for day in days]
    )
    table.attrs["is_level"] = is_level
    return table


def as_series(index: Index, target: Target, ahead: bool = False) -> pd.Series:
    """Give the index over the training dates or, `ahead`, after them."""
    inside = index.days[(index.days > index.first_day) & (index.days <= index.last_trusted)]
    days = np.union1d(inside, [index.first_day, index.last_day])
    table = as_table(index, days, index.at(Spans(days, days))[:, None])
    name = ("Price index" if target.is_price else "Trend and season") if table.attrs["is_level"] else "Change over time"
    return table[0][(days > index.last_day) == ahead].rename(name)


def in_words(index: Index, target: Target) -> str:
    past, ahead = as_series(index, target), as_series(index, target, ahead=True)
    later = pd.concat([past.iloc[-1:], ahead])
    forecast = f" Then: {_listed(later, _MENTIONED_AHEAD + 1, skip=1)}." if len(ahead) else ""
    return f"{past.name}: {_listed(past, _MENTIONED)}.{forecast}"


def _listed(series: pd.Series, count: int, skip: int = 0) -> str:
    some = series.iloc[np.unique(np.linspace(0, len(series) - 1, count).round().astype(int))[skip:]]
    return ", ".join(f"{value:.4g} on {date:%Y-%m-%d}" for date, value in some.items())
