"""Pick a prediction task's columns from a table, by name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from byroad.evaluation.filters import NOT_SELECTED, Where, parse_conditions, select_rows
from byroad.models.columns.per_unit import per_unit, usable_sizes
from byroad.models.columns.schema import Schema, Target, TargetKind, as_dates, as_numbers
from byroad.models.columns.screening import screen_columns
from byroad.models.gathering import gather_training
from byroad.models.training import Training
from byroad.network.graph import Network
from byroad.support.arrays import Bools, Floats
from byroad.support.columns import find_column
from byroad.support.errors import ByroadError
from byroad.support.progress import log

if TYPE_CHECKING:
    import geopandas as gpd


@dataclass(frozen=True, eq=False)
class Task:
    """What `fit` takes, with a row for each row of the table. X has the chosen columns and no others."""

    X: gpd.GeoDataFrame
    y: pd.Series
    groups: pd.Series | None
    stated: Schema  # the columns' roles, and what the user said of the target
    units: Floats  # what each row's target was divided by; 1 where it is whole
    unused: tuple[str, ...]  # the table's columns that were not asked for
    selected: Bools  # the rows that meet `where`

    @property
    def date(self) -> str | None:
        return self.stated.date

    def gather(self, network: Network) -> Training:
        """Locate the rows, for `fit_training`."""
        if self.selected.all():
            return gather_training(network, self.X, self.y, self.groups, self.stated)
        rows = np.flatnonzero(self.selected)
        groups = None if self.groups is None else self.groups.iloc[rows]
        training = gather_training(network, self.X.iloc[rows], self.y.iloc[rows], groups, self.stated)
        left_out = {NOT_SELECTED: len(self.y) - len(rows), **training.left_out}
        return replace(training, rows=rows[training.rows], n_rows=len(self.y), left_out=left_out)


def prepare(
    points: gpd.GeoDataFrame,
    target: str,
    features: Sequence[str] | str | None = None,
    date: str | None = None,
    group: str | None = None,
    *,
    id: str | None = None,
    per: str | None = None,
    kind: TargetKind | None = None,
    unit: str | None = None,
    keep_suspects: bool = False,
    where: Where = None,
) -> Task:
    """Choose the columns to learn from. Names may be in any letter case.

    Args:
        points: The known rows.
        target: The column to predict.
        features: The attributes, or "all" for every column that is safe to learn from.
        date: The sale date. Without it, the one date among the features is taken, if there is just one.
        group: Rows that share this column's value never inform each other.
        id: The column that becomes the index. Without `group`, rows that share an id are a group.
        per: Divide the target by this column. Rows where it is not over 0 get no target.
        kind: "price" or "measurement"; guessed if not given.
        unit: The target's unit, to show beside values.
        keep_suspects: Learn from nominal prices and missing-value codes too.
        where: Conditions that a row must meet to be used, such as "price>=10000".
    """
    selected = select_rows(points, where)
    names = points.columns.drop(points.geometry.name)
    target = find_column(target, names)
    date, group, id, per = (find_column(name, names) if name else None for name in (date, group, id, per))
    values = as_numbers(points[target].where(selected), "target")
    for name in filter(None, (group, id)):
        if pd.api.types.infer_dtype(points[name]) == "mixed":
            raise ByroadError(f"{name!r} holds lists or mixed values, so it can't name rows. Choose text or numbers.")
    others = [name for name in names if name not in (target, group, id, *points.attrs.get("coordinates", ()))]
    if features == "all":
        corners = points.geometry.bounds.to_numpy()[selected, :2]
        screening = screen_columns(points[others][selected], values[selected], date, corners)
        screening.announce()
        chosen, date, others = list(screening.kept), screening.date, []
    else:
        chosen = [find_column(name, names) for name in ([features] if isinstance(features, str) else features or ())]
    if target in (*chosen, date, per):
        raise ByroadError(f"{target!r} is the target, so it can't also be a feature, the date or the unit (--per).")
    X = points[list(dict.fromkeys([*chosen, *([date] if date else []), points.geometry.name]))].copy()
    if date:
        X[date] = as_dates(X[date].where(selected))
    if id:
        X.index = pd.Index(points[id], name=id)
    if id and not group and points[id][selected].dropna().duplicated().any():
        log.info(f"Rows that share their {id} are taken as one property, and held out together.")
        group = id
    units = _units(points[per], selected) if per else np.ones(len(points))
    conditions = tuple(condition.text for condition in parse_conditions(where))
    stated = Schema((), Target(target, kind, unit, per), date, group, id, keep_suspects=keep_suspects, where=conditions)
    if per:
        values, stated = per_unit(values, units, stated)
    y = pd.Series(values, X.index, name=stated.target.label)
    groups = points[group].set_axis(X.index) if group else None
    return Task(X, y, groups, stated, units, tuple(name for name in others if name not in X), selected)


def _units(column: pd.Series, selected: Bools) -> Floats:
    if column.dtype.kind not in "fiu":
        raise ByroadError(f"The target can't be divided by {column.name!r}. Give --per a column of numbers.")
    units = usable_sizes(column.to_numpy(float, na_value=np.nan))
    usable = ~np.isnan(units)
    if not usable.any():
        raise ByroadError(f"The target can't be divided by {column.name!r}, which is 0, negative or empty throughout.")
    if lacking := np.count_nonzero(selected & ~usable):
        log.warning(f"{lacking:,} rows have no target, as {column.name!r} is 0, negative or empty, or a code.")
    return units
