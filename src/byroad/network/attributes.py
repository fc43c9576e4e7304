"""The columns of a road file that describe its roads, whatever their scheme."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from byroad.network.graph import Network

_MOST_CLASSES = 40  # text with more values holds names
_MOST_LEVELS = 200  # numbers with more values are ids, or measures of the line as it happens to be cut
_ROADS_PER_VALUE = 3
_MOST_COLUMNS = 20


def road_attributes(network: Network) -> pd.DataFrame:
    """Give the columns that sort roads into classes or grade them, with a row for each road line."""
    columns = {f"road_{name}": _as_feature(column) for name, column in network.attributes.items()}
    kept = {name: column for name, column in columns.items() if _describes_roads(column)}
    fullest = sorted(kept, key=lambda name: -kept[name].count())[:_MOST_COLUMNS]
    return pd.DataFrame({name: kept[name] for name in kept if name in fullest}, index=network.attributes.index)


def _as_feature(column: pd.Series) -> pd.Series:
    """Give numbers where nearly all values are numbers, as speed limits are, and otherwise categories."""
    if column.dtype.kind in "fiub":
        return column.astype(np.float32).replace([-np.inf, np.inf], np.nan)
    classes = column.astype("string").astype("category")
    numbers = pd.to_numeric(classes.cat.categories.astype(object), errors="coerce").to_numpy(np.float32)
    values = pd.Series(np.append(numbers, np.float32("nan"))[classes.cat.codes], index=column.index)
    return values if np.isfinite(values).sum() >= 0.9 * classes.count() else classes


def _describes_roads(column: pd.Series) -> bool:
    distinct, most = column.nunique(), _MOST_CLASSES if column.dtype == "category" else _MOST_LEVELS
    return bool(column.nunique(dropna=False) > 1 and distinct <= min(most, column.count() / _ROADS_PER_VALUE))
