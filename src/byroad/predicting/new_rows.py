"""Put new known rows after a model's own, and pass over those that it has already."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from byroad.evaluation.filters import NOT_SELECTED, Where, parse_conditions, select_rows
from byroad.io.model_file.archive import Opened
from byroad.io.model_file.given import Rows
from byroad.models import homes
from byroad.models.columns.per_unit import per_unit, usable_sizes
from byroad.models.columns.schema import Column, Columns, Schema, as_dates, as_numbers
from byroad.models.gathering import gather_training
from byroad.models.own_rows import KeyedPoints
from byroad.models.status import RowChecks
from byroad.models.training import Places, Training
from byroad.network.locations import Locations
from byroad.support.arrays import Bools, Floats
from byroad.support.columns import match_name
from byroad.support.errors import ByroadError
from byroad.support.progress import log

_ROWS_TO_JUDGE = 5


@dataclass(frozen=True, eq=False)
class NewRows:
    """What `refit` was given, under its arguments' names."""

    table: pd.DataFrame
    y: ArrayLike | None = None
    groups: ArrayLike | None = None
    where: Where = None
    allow_unlike: bool = False


def with_new_rows(opened: Opened, new: NewRows) -> Training | None:
    """Give the old rows and then the new ones; None if no row is added, and no old one set aside."""
    old, schema = opened.given.rows, opened.given.schema
    count = len(old.values)
    if not isinstance(new.table, pd.DataFrame):
        raise ByroadError("new_rows must be a file, a GeoDataFrame or a DataFrame with coordinate columns.")
    if new.where:
        schema = replace(schema, where=tuple(each.text for each in parse_conditions(new.where)))
    selected = select_rows(new.table, schema.where)
    y, groups = (None if each is None else _one_each(each, selected) for each in (new.y, new.groups))
    places, values = _both(opened, replace(new, table=new.table[selected], y=y, groups=groups))
    training = gather_training(opened.network, places, values, places.groups, schema)

    added = training.values[training.rows >= count]
    repeats = count + np.count_nonzero(selected) - len(values)
    if not new.allow_unlike:
        _refuse_unlike_values(added, old.values, schema)
    again = f" Another {repeats:,} were there already." if repeats else ""
    log.info(f"Added {len(added):,} rows to the model's {count:,}.{again}")
    if not len(added) and len(training) == count:
        return None
    left_out = Counter({NOT_SELECTED: int(np.count_nonzero(~selected))}) + Counter(training.left_out)
    numbers = np.append(old.numbers, old.n_given + np.arange(len(values) - count))
    if repeats < count:
        left_out += Counter(old.left_out)
    else:  # the whole table came again, and with it the rows that were left out before
        numbers = numbers.argsort().argsort()
    n_rows = len(training) + left_out.total()
    return replace(training, rows=numbers[training.rows], n_rows=n_rows, left_out=dict(left_out))


def _both(opened: Opened, new: NewRows) -> tuple[Places, Floats]:
    """Give the old rows, followed by the new ones that repeat none of them."""
    old, schema, points = opened.given.rows, opened.given.schema, new.table
    if points.index.name is not None and points.index.name not in points:
        points = points.reset_index()
    groups = _column(points, schema.group, "groups") if new.groups is None and schema.group else new.groups
    located = Places.locate(opened.network, points, groups=groups)
    at = Locations.joined([old.locations, located.locations])
    values = np.append(old.values, _values(points, schema, new.y))
    table = _same_columns(opened, located.table)
    if not new.allow_unlike and (attributes := _attributes(opened)):
        noted = points.attrs.get("units", {})
        units = {name: noted.get(match_name(name, noted)) for name in attributes}
        checks = RowChecks(old.training(opened.network, schema), attributes)
        checks.refuse_unlike(replace(located, table=table[len(old.values) :]), units)
    id = old.table.index.name
    has_ids = schema.id is not None or (id not in (None, "row") and match_name(str(id), points.columns))
    ids = _joined(old.table.index.to_series(), _column(points, str(id), "ids")) if has_ids else None
    labels = _labels(old, located, ids)

    # Without ids, only its attributes tell a flat from the one next door.
    facts = [name for name in table if name == schema.date or (ids is None and match_name(str(name), points.columns))]
    keys: list[Any] = [values.astype(np.float32), *Columns.describe(table[facts]).encode(table).T]
    keys += [homes.plain_labels(each) for each in (ids, labels if schema.group else None) if each is not None]
    is_named = schema.id is not None or schema.group is not None
    metres = homes.NEXT_DOOR if is_named else homes.SAME_ADDRESS
    rows = np.flatnonzero(~_is_repeat(len(old.values), at.xy, keys, metres))
    index = _numbered(old, len(rows)) if ids is None else pd.Index(ids.iloc[rows], name=id)
    kept = Places(at, table, groups=labels)[rows]
    return replace(kept, table=kept.table.set_axis(index)), values[rows]


def _one_each(given: ArrayLike, selected: Bools) -> pd.Series:
    if np.shape(given) != selected.shape:
        raise ByroadError(f"y and groups must have one entry for each of the {len(selected):,} new rows.")
    return pd.Series(given)[selected]


def _column(points: pd.DataFrame, name: str, role: str) -> pd.Series:
    if (own := match_name(name, points.columns)) is None:
        raise ByroadError(f"The new rows lack {name!r}, which had the model's {role}. Add or rename that column.")
    return points[own]


def _values(points: pd.DataFrame, schema: Schema, y: Any) -> Floats:
    name, per = schema.target.name, schema.target.per
    if y is not None:
        return as_numbers(y, "target")
    if name is None:
        raise ByroadError("The model's target has no name to find it by. Call byroad.refit with the new values as y.")
    if per is None and " per " in name and match_name(name, points.columns) is None:  # all that format 1 kept of --per
        name, _, per = name.rpartition(" per ")
    totals = as_numbers(_column(points, name, "target"), "target")
    if per is None:
        return totals
    return per_unit(totals, usable_sizes(as_numbers(_column(points, per, "units (--per)"))), schema)[0]


def _refuse_unlike_values(added: Floats, old: Floats, schema: Schema) -> None:
    """Catch a target that was transformed for the first fit, or is now in other units."""
    low, high = np.quantile(old, [0.001, 0.999])
    if len(added) >= _ROWS_TO_JUDGE and low > 0 and not low / 3 <= np.median(added) <= 3 * high:
        raise ByroadError(
            f"The new rows' {schema.target.label or 'value'} is about {np.median(added):,.6g}, but the model's runs "
            f"from {low:,.6g} to {high:,.6g}. Give it in the same units, or add --allow-unlike (allow_unlike=True)."
        )


def _attributes(opened: Opened) -> list[str]:
    """List the columns that the model learns from, or might if it is of another revision."""
    if opened.model is not None:
        return opened.model.attributes_
    schema, learns = opened.given.schema, opened.estimator.abilities.attributes
    return [name for name in opened.given.rows.table.columns if learns and name != schema.date]


def _same_columns(opened: Opened, new: pd.DataFrame) -> pd.DataFrame:
    """Join the tables. A column that the model doesn't learn from may be missing."""
    old, schema, used = opened.given.rows.table, opened.given.schema, _attributes(opened)
    columns = {}
    for name, cells in old.items():
        more = None
        if match_name(str(name), new.columns) or name in (*used, schema.date):
            more = _column(new, str(name), "dates" if name == schema.date else "attributes")
            more = Column.describe(str(name), cells).respelt(more)
            if cells.dtype.kind in "Mfiu" and more.dtype.kind != cells.dtype.kind:
                more = as_dates(more) if cells.dtype.kind == "M" else pd.Series(as_numbers(more))
        columns[name] = _joined(cells, more).reindex(range(len(old) + len(new)))
    return pd.DataFrame(columns, range(len(old) + len(new)))


def _joined(old: pd.Series, new: pd.Series | None) -> pd.Series:
    """Codes that were read as text in one table and as numbers in the other become text, spelt as the old ones."""
    both = pd.concat([old, *([] if new is None or new.isna().all() else [new])], ignore_index=True)
    if pd.api.types.infer_dtype(both).startswith("mixed"):
        both = both.map(lambda cell: f"{cell:.15g}" if isinstance(cell, float) else str(cell), na_action="ignore")
        plain = homes.plain_labels(both)
        spelt = both[: len(old)].groupby(plain[: len(old)]).first()
        both[len(old) :] = plain.map(spelt).astype(object).where(plain.isin(spelt.index), both)[len(old) :]
    return both if new is None else both.reindex(range(len(old) + len(new)))


def _labels(old: Rows, new: Places, ids: pd.Series | None) -> pd.Series | None:
    """Without a group of its own, a new row joins that of the old row with its id."""
    count = len(old.values)
    if new.groups is not None:
        return _joined(pd.Series([None] * count) if old.groups is None else old.groups, new.groups)
    if ids is None:
        return None if old.groups is None else _joined(old.groups, pd.Series([None] * len(new)))
    if old.groups is None:
        return ids if ids.dropna().duplicated().any() else None
    known = {id: label for id, label in zip(ids[:count], old.groups, strict=True) if pd.notna(id)}
    return _joined(old.groups, pd.Series([known.get(id, id) for id in ids[count:]]))


def _is_repeat(n_old: int, xy: Floats, keys: list[Any], metres: float) -> Bools:
    """Mark each later row that pairs off with one of the first `n_old`: so near, and equal in all the keys."""
    table, is_new = pd.DataFrame(dict(enumerate(keys))), np.arange(len(xy)) >= n_old
    key = table.groupby(list(table), dropna=False, sort=False).ngroup().to_numpy()
    same = pd.Series(KeyedPoints(xy[:n_old], key[:n_old]).nearest(xy, key, metres) + 1)
    seen = np.bincount(same[:n_old], minlength=n_old + 1)
    repeats: Bools = is_new & (same.groupby([same, is_new]).cumcount().to_numpy() < seen[same])
    return repeats


def _numbered(old: Rows, count: int) -> pd.Index:
    """Rows without ids go on from the old ones' numbers."""
    index = old.table.index
    first = max(index.max(), old.n_given - (index.name != "row")) + 1 if index.dtype.kind in "iu" else old.n_given + 1
    return index.to_flat_index().append(pd.RangeIndex(first, first + count - len(index), name=index.name))
