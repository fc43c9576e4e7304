"""Divide the rows into strata: by month, by decile of value, or by a column."""

from __future__ import annotations

import numpy as np
import pandas as pd

from byroad.evaluation.metrics import Tested
from byroad.evaluation.ratio_study import RatioStudy, value_proxy
from byroad.models.columns.schema import as_dates, as_numbers, column_kind
from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError
from byroad.support.formatting import cell, number

MOST_STRATA = 2000
EMPTY = "(empty)"

_MOST_FRACTIONS, _MOST_WHOLE_NUMBERS = 20, 100  # with more distinct values, numbers may be amounts and not codes


def by_month(dates: pd.Series) -> pd.Categorical:
    """Label dates as 2024-06."""
    return _labelled(as_dates(dates).dt.to_period("M"))


def by_value(tested: Tested, is_price: bool) -> pd.Categorical:
    """Cut at the deciles of the IAAO's value for prices, and else of the prediction: true values would show a bias."""
    if not is_price:
        return _deciles(tested.predicted)
    median = RatioStudy.of(tested).measures()["median_ratio"]
    return _deciles(value_proxy(tested.predicted, tested.actual, median if median > 0 else 1) * tested.units)


def by_column(cells: pd.Series, is_amount: bool) -> pd.Categorical:
    """Give each value its stratum; but dates go by month, and amounts by decile. Districts' codes are no amounts."""
    kind = column_kind(cells)
    if kind == "date":
        return by_month(cells)
    if kind == "number":
        values, distinct = as_numbers(cells), cells.nunique()
        if distinct > _MOST_FRACTIONS and np.nanmax(values - np.floor(values)) > 0:
            return _deciles(values)
        if distinct > _MOST_WHOLE_NUMBERS and (is_amount or distinct > len(cells) / 2):
            return _deciles(values)
    strata = _labelled(cells.astype("string").str.strip().replace("", None) if cells.dtype.kind == "O" else cells)
    if len(strata.categories) > MOST_STRATA:
        raise ByroadError(
            f"{cells.name!r} has {len(strata.categories):,} different values, and at most {MOST_STRATA:,} can be "
            "told apart. Choose a column such as a district or a kind."
        )
    return strata


def _deciles(values: Floats) -> pd.Categorical:
    known = pd.Series(values).where(np.isfinite(values))
    tenth = (10 * (known.rank(method="min") - 1) // known.count()).astype("Int64")
    ends = known.groupby(tenth).agg(["min", "max"]).itertuples()
    return _labelled(tenth, [f"{at + 1}: {number(low)} to {number(high)}" for at, low, high in ends])


def _labelled(cells: pd.Series, labels: list[str] | None = None) -> pd.Categorical:
    """Order the strata by their values, with the empty cells last."""
    codes, values = pd.factorize(cells, sort=True)
    names = [*(labels or map(_label, values)), EMPTY]
    return pd.Categorical(np.array(names, object)[codes], list(dict.fromkeys(names))).remove_unused_categories()


def _label(value: object) -> str:
    """A code keeps its digits as they are typed."""
    if isinstance(value, bool | np.bool_):
        return cell(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
