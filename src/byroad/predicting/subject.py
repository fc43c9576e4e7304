"""The property that a map or a valuation is about: a typical one, with the user's changes."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from byroad.models.base import RoadRegressor
from byroad.models.training import Places
from byroad.network.graph import Network
from byroad.network.locations import Points
from byroad.support.columns import find_column, match_name
from byroad.support.dates import parse_dates
from byroad.support.errors import ByroadError
from byroad.support.formatting import cell
from byroad.support.progress import log

_YES_OR_NO = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)


def parse_changes(pairs: Iterable[str]) -> dict[str, str]:
    """Read the values of `--set`, such as "rooms=3"."""
    changes = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise ByroadError(f"--set {pair!r} has no '='. Write it as COLUMN=VALUE, such as --set rooms=3.")
        changes[name.strip()] = value.strip()
    return changes


def subject_attributes(model: RoadRegressor[Any], changes: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Give the attributes of the model's typical property with `changes`; none for a model of location alone."""
    changes = changes or {}
    if match_name(getattr(model, "date_", None) or "", changes):
        raise ByroadError("The date of a valuation is no attribute. Give it with --as-of DATE.")
    attributes = with_changes(model.typical_() if hasattr(model, "typical_") else {}, changes)
    for name in (find_column(typed, attributes) for typed in changes):
        known = model.training_.places.table[name]
        if isinstance(attributes[name], str) and not known.astype(str).eq(attributes[name]).any():
            usual = ", ".join(repr(str(value)) for value in known.value_counts().index[:5])
            log.warning(f"No training row has {attributes[name]!r} as its {name!r}. The commonest values are {usual}.")
    return attributes


def with_changes(typical: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Change some attributes. A change may be text, and takes the type of its column; None or "" means unknown."""
    attributes = dict(typical)
    if changes and not attributes:
        raise ByroadError(
            f"This model uses location alone, so {next(iter(changes))!r} can't be set. "
            "Fit it with --model boost and --features to value attributes."
        )
    for typed, value in changes.items():
        name = find_column(typed, attributes)
        attributes[name] = None if value is None or value == "" else _like(attributes[name], name, value)
    return attributes


def subject_places(network: Network, points: Points, attributes: Mapping[str, Any], as_of: Any = None) -> Places:
    """Put this one property at each of the points."""
    places = Places.locate(network, points, as_of)
    return replace(places, table=pd.DataFrame(dict(attributes), index=pd.RangeIndex(len(places))))


def describe(attributes: Mapping[str, Any]) -> str:
    """Write the attributes in one line, such as "area 85, rooms 3"."""
    return ", ".join(f"{name} {cell(value)}" for name, value in attributes.items())


def _like(typical: Any, name: str, value: Any) -> Any:
    """Give `value` the type of the typical one."""
    if pd.api.types.is_bool(typical):
        converted, expected = _YES_OR_NO.get(str(value).lower()), "yes or no"
    elif pd.api.types.is_number(typical):
        converted, expected = _finite(value), "a number"
    elif isinstance(typical, pd.Timestamp):
        converted, expected = parse_dates([value])[0], "a date, year first"
    else:
        return value if typical is None else str(value)
    if pd.isna(converted):
        raise ByroadError(f"{name!r} must be {expected}, such as {cell(typical)}, not {str(value)[:40]!r}.")
    return converted


def _finite(value: Any) -> Any:
    try:
        return float(value) if math.isfinite(float(value)) else None
    except (TypeError, ValueError, OverflowError):
        return None
