"""The property that a map or a valuation is about: a typical one, with the user's changes."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from byroad.models.base import RoadRegressor
from byroad.models.columns.schema import Column
from byroad.models.training import Places
from byroad.support.arrays import sample_rows
from byroad.support.columns import find_column, match_name
from byroad.support.dates import parse_dates
from byroad.support.errors import ByroadError
from byroad.support.flags import FLAGS
from byroad.support.formatting import cell
from byroad.support.progress import log

_ROWS_FOR_IMPORTANCE = 200


def subject_columns(model: RoadRegressor[Any]) -> dict[str, Column]:
    """Give what can be said of a subject: the model's attributes, and the size that turns a rate into a total."""
    known, per = {column.name: column for column in model.schema_.columns}, model.schema_.target.per
    return {name: known.get(name, Column(name, "number")) for name in (*model.attributes_, *([per] if per else []))}


def known_range(column: Column) -> list[Any] | None:
    """Give a column's least and greatest training value."""
    return None if column.range is None else [column.decode(limit) for limit in column.range]


def by_importance(model: Any) -> list[str]:
    """Order the attributes by how much they move the training rows' values."""
    names: list[str] = model.attributes_
    if not names or not model.abilities.contributions:
        return names
    parts = model.contributions(model.training_.places[sample_rows(len(model.training_), _ROWS_FOR_IMPORTANCE)])
    return [names[at] for at in np.argsort(-parts.to_numpy()[:, -len(names) :].std(axis=0), kind="stable")]


def read_changes(model: RoadRegressor[Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Give changes under the model's own names, each of its column's kind. Text will do; None or "" is unknown."""
    if not changes:
        return {}
    if model.date_ and match_name(model.date_, changes):
        raise ByroadError("The date of a valuation is no attribute. Give it with --as-of DATE (as_of).")
    if not (columns := subject_columns(model)):
        raise ByroadError(
            f"This model uses location alone, so {next(iter(changes))!r} can't be set. "
            "Fit it with --model boost and --features to value attributes."
        )
    named = {find_column(str(typed), columns): value for typed, value in changes.items()}
    return {name: _of_kind(columns[name], value) for name, value in named.items()}


def with_changes(table: pd.DataFrame, changes: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Give each row its own changes, which may add columns."""
    names = list(dict.fromkeys(name for each in changes for name in each))
    if not names:
        return table
    rows = zip(table.reindex(columns=names).to_numpy(object).tolist(), changes, strict=True)
    changed = pd.DataFrame([dict(zip(names, cells, strict=True)) | dict(each) for cells, each in rows], table.index)
    return pd.concat([table.drop(columns=names, errors="ignore"), changed], axis="columns")


def last_known(model: RoadRegressor[Any], places: Places) -> list[dict[str, Any]]:
    """Give the attributes that each place had in its latest training row, if its group names a known home or site."""
    training, found = model.training_, [dict[str, Any]() for _ in range(len(places))]
    if places.groups is None or not model.attributes_:
        return found
    own = model.own_rows(places)
    asked = np.flatnonzero(own >= 0)
    rows = np.flatnonzero(np.isin(training.groups, homes := training.groups[own[asked]]))
    rows = rows[np.argsort(np.nan_to_num(training.days[rows], nan=-np.inf), kind="stable")]
    latest = dict(zip(training.groups[rows], rows, strict=True))
    known = training.places.table[model.attributes_].iloc[[latest[home] for home in homes]]
    for at, attributes in zip(asked, known.to_dict("records"), strict=True):
        found[at] = attributes
    return found


def subject_attributes(model: RoadRegressor[Any], changes: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Give the attributes of the model's typical property with `changes`; none for a model of location alone."""
    changed = read_changes(model, changes or {})
    for name, value in changed.items():
        if isinstance(value, str) and pd.isna((column := model.schema_[name]).encode(pd.Series([value]))[0]):
            usual = ", ".join(map(repr, column.levels[:5]))
            log.warning(f"No training row has {value!r} as its {name!r}. The commonest values are {usual}.")
    return model.typical_() | changed


def find_subject(
    model: RoadRegressor[Any], table: pd.DataFrame, row: str, id: str | None, changed: Collection[str]
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Give the row with this id, under the model's names for its columns, and its group if the table has one."""
    schema = model.schema_
    column = id_column(model, table.columns, id)
    ids = pd.Series(range(1, len(table) + 1), name="row") if column is None else table[column]
    is_wanted = ids == pd.to_numeric(row, errors="coerce") if ids.dtype.kind in "fiu" else ids.astype(str) == row
    found = table[is_wanted.fillna(False).to_numpy(bool)].set_axis(ids[is_wanted.fillna(False)].convert_dtypes())
    date = match_name(schema.date or "", table.columns)
    if len(found) > 1 and date and (dates := parse_dates(found[date])).notna().any():
        log.info(f"{len(found):,} rows have {row!r} as {column!r}. Taking the latest, of {cell(dates.max())}.")
        found = found.iloc[[dates.argmax()]]
    if len(found) != 1:
        where = "the row number" if column is None else repr(column)
        raise ByroadError(f"{len(found)} rows have {row!r} as {where}. Give --row an id that one row has, or --id.")
    wanted = [*(each.name for each in schema.columns), *subject_columns(model)]
    spellings = {name: match_name(name, table.columns) for name in wanted}
    if missing := [name for name in model.attributes_ if spellings[name] is None and not match_name(name, changed)]:
        raise ByroadError(f"The model needs {', '.join(map(repr, missing))}. Add those columns, or use --set.")
    group = match_name(schema.home or "", table.columns)
    return found.rename(columns={own: name for name, own in spellings.items()}), group and found[group]


def id_column(model: RoadRegressor[Any], names: Collection[str], id: str | None) -> str | None:
    """Find the column that names a table's rows: the one asked for, else the model's own, else "id"."""
    if id is not None:
        return find_column(id, names)
    usual = model.schema_.id, model.training_.places.table.index.name, "id", model.schema_.group
    return next(filter(None, (match_name(str(name), names) for name in usual if name)), None)


def _of_kind(column: Column, value: Any) -> Any:
    if pd.isna(value) is True or value == "":
        return None
    if column.kind == "category":
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if column.kind == "flag":
        converted, expected = FLAGS.get(str(value).lower()), "yes or no"
    elif column.kind == "date":
        converted, expected = parse_dates([value])[0], "a date, such as 2024-06-30"
    else:
        converted, expected = _finite(value), "a number, such as 1250 or 85.5"
    if pd.isna(converted):
        raise ByroadError(f"{column.name!r} must be {expected}, not {str(value)[:40]!r}.")
    return converted


def _finite(value: Any) -> Any:
    try:
        return float(value) if math.isfinite(float(value)) else None
    except (TypeError, ValueError, OverflowError):
        return None
