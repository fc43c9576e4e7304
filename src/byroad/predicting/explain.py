"""Why one place gets its value: the prediction, what it is made of, and the comparables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from byroad.models.base import RoadRegressor
from byroad.models.comparables import adjustment_column, group_column, without_ids
from byroad.models.time.period import Period
from byroad.models.training import Places
from byroad.network.crs import WGS84, reproject
from byroad.network.locations import Points
from byroad.network.segments import Segments
from byroad.predicting.grid import Contributions, Line
from byroad.predicting.place_attributes import MapAttributes
from byroad.predicting.subject import last_known, read_changes, subject_columns, with_changes
from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError
from byroad.support.formatting import cell, exact_percent, jsonable, metres, number, plain, with_unit

if TYPE_CHECKING:
    import geopandas as gpd

STATUS_MEANINGS = {
    "ok": "The place is like those that the model learned from.",
    "extrapolated": "The place, its date or an attribute is unlike the known rows, so treat the value with care.",
    "no_route": "No known point can be reached by road, so straight-line neighbours stand in.",
    "off_network": "The place is too far from every road to be valued.",
    "no_coordinates": "The row has no coordinates.",
}
_ESTIMATES = ["prediction", "lower", "upper"]
_NO_HISTORY = pd.DataFrame(columns=["id", "date", "value", "counts"])
_FIGURES = (
    "value",
    "adjusted_value",
    *(f"{name}_adjustment" for name in ("time", "location", "attribute", "net", "gross", "large")),
    "weight",
    "is_own",
    "road_distance",
    "straight_distance",
)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One valuation. Print it for a summary; `write_valuation` makes a page of it."""

    model: RoadRegressor[Any]
    subject: Places
    level: float
    result: pd.Series  # the subject's row of `predict_table`
    contributions: Contributions | None
    comparables: gpd.GeoDataFrame
    history: pd.DataFrame  # the subject's own training rows, latest first: id, date, value and counts
    assumed: tuple[str, ...] = ()  # the attributes that were not given

    @cached_property
    def id(self) -> Any:
        """What the subject goes by, if anything does. A bare row number is no id."""
        table, named = self.subject.table, self.model.schema_.id
        if named in table:
            return plain(table[named].iloc[0])
        ids = without_ids(table)[0]
        return None if ids.name is None and ids.dtype.kind in "iu" else plain(ids[0])

    @property
    def id_name(self) -> str:
        return str(self.subject.table.index.name or self.model.schema_.id or "id")

    @property
    def group_name(self) -> str | None:
        """The column that names homes or sites, where the training rows' ids don't."""
        return group_column(self.model.training_)

    @property
    def group(self) -> str:
        """The subject's name in that column; empty if it has none."""
        return "" if self.subject.groups is None else label(self.subject.groups.iloc[0])

    @property
    def lon_lat(self) -> list[float]:
        return _lon_lat(self.subject.locations.xy, self.model.training_.network.crs)[0]

    @cached_property
    def attributes(self) -> dict[str, Any]:
        """The subject's values of `attribute_columns`, and its size where the target is a rate."""
        cells = dict(zip(self.subject.table, self.subject.table.to_numpy(object)[0], strict=True))
        return {name: cells[name] for name in (*self.attribute_columns, *subject_columns(self.model)) if name in cells}

    @cached_property
    def attribute_columns(self) -> list[str]:
        """The columns that describe a property: those that the model prices, or else all that it keeps."""
        if self.model.abilities.attributes:
            return self.model.attributes_
        schema = self.model.schema_
        return [each.name for each in schema.columns if each.name not in ("id", schema.target.name, schema.date)]

    @cached_property
    def known(self) -> Places:
        """The comparables' own rows and locations."""
        training = self.model.training_
        return training.places[training.positions[self.comparables["row"]]]

    @cached_property
    def period(self) -> Period | None:
        """The date or the period that the value is for; None for a model that knows no time."""
        return self.model.valuation_period(self.subject)

    @property
    def is_weighted_mean(self) -> bool:
        """Whether the prediction is the weighted mean of all its comparables. A line's is a mean along it."""
        return self.model.abilities.weighted_mean and not isinstance(self.subject.locations, Segments)

    @property
    def total(self) -> pd.Series | None:
        """For a target per unit: the prediction and its interval times the subject's size, if that is known."""
        size = pd.to_numeric(plain(self.attributes.get(self.model.schema_.target.per or "")), errors="coerce")
        return self.result[_ESTIMATES] * size if size > 0 else None

    @property
    def general_lines(self) -> list[Line]:
        """The grid's lines for the date, where the rows have one, and for the location."""
        found, date = self.comparables, self.model.schema_.date
        time, location = found.reindex(columns=["time_adjustment", "location_adjustment"]).to_numpy(float).T
        distances = ["no route" if each == np.inf else metres(each) for each in found["road_distance"]]
        dated = [Line("date", self.period, self.known.table[date].tolist(), time)] if date else []
        return [*dated, Line("location, by road", None, distances, location)]

    @cached_property
    def lines(self) -> list[Line]:
        """The grid's line for each attribute, with the largest adjustments first."""
        values = dict(zip(self.known.table, self.known.table.to_numpy(object).T.tolist(), strict=True))
        columns = list(map(adjustment_column, self.attribute_columns))
        adjustments = self.comparables.reindex(columns=columns).to_numpy(float).T
        lines = [
            Line(name, self.attributes.get(name), values[name], own)
            for name, own in zip(self.attribute_columns, adjustments, strict=True)
        ]
        parts = self.contributions
        return lines if parts is None else sorted(lines, key=lambda line: -parts.size(line.adjustments).sum())

    def neighbours_after(self, shown: int) -> tuple[float, float]:
        """Give the weight and the mean of the rest of a weighted mean."""
        listed = self.comparables[:shown]
        weight = round(1 - listed["weight"].sum(), 9)
        return weight, weight and (self.result["prediction"] - listed["weight"] @ listed["value"]) / weight

    def to_json(self) -> dict[str, Any]:
        """Give plain values, with None for what is missing or infinite, and places as longitude and latitude."""
        model, parts, total = self.model, self.contributions, self.total
        lon, lat = self.lon_lat
        facts = {
            "target": model.training_.target,
            "unit": model.schema_.target.unit,
            "id": None if self.id is None else str(self.id),
            **self.result.to_dict(),
            "total": None if total is None else total.to_dict(),
            "level": self.level,
            "date": self.period and str(self.period).replace(" to ", "/"),
            "lon": lon,
            "lat": lat,
            "attributes": {name: plain(value) for name, value in self.attributes.items()},
            "assumed": self.assumed,
            "contributions": parts
            and {"combine": "multiply" if parts.multiplies else "add", "base": parts.base, "parts": parts.parts},
            "history": [each | {"id": str(each["id"])} for each in self.history.to_dict("records")],
            "is_weighted_mean": self.is_weighted_mean,
        }
        return {**jsonable(facts), "comparables": self._comparables_json()}

    def _comparables_json(self) -> list[dict[str, Any]]:
        network = self.model.training_.network
        found = self.comparables
        date = self.model.schema_.date
        figures = dict(zip(_FIGURES, pd.DataFrame(found).reindex(columns=_FIGURES).to_numpy(object).T, strict=True))
        figures["date"] = self.known.table[date].tolist() if date else [None] * len(found)
        figures["group"] = list(map(label, found["group"])) if self.group_name else [None] * len(found)
        routes = shapely.transform(
            found.geometry.to_numpy(), lambda xy: reproject(xy, network.source_crs, WGS84).round(7)
        )
        spots = _lon_lat(self.known.locations.xy, network.crs)
        priced = self.lines if self.contributions else []
        return [
            {
                "id": str(name),  # text, since JSON readers round long numbers
                **{figure: plain(values[at]) for figure, values in figures.items()},
                "attributes": {line.name: plain(line.values[at]) for line in self.lines},
                "adjustments": {each.name: float(each.adjustments[at]) for each in priced},
                "lon": spots[at][0],
                "lat": spots[at][1],
                "route": route and shapely.get_coordinates(route).tolist(),
            }
            for at, (name, route) in enumerate(zip(found["id"], routes, strict=True))
        ]

    def __repr__(self) -> str:
        value, lower, upper = (number(self.result[name]) for name in _ESTIMATES)
        schema, date = self.model.schema_, self.period
        subject = "" if self.id is None else f" of {self.id}"
        when = "" if date is None else f" {date.in_words}"
        return (
            f"{schema.target.label or 'value'}{subject}{when}: {with_unit(value, schema.target.unit)} "
            f"({exact_percent(self.level)} interval: {lower} to {upper}). Status {self.result['status']}"
            f"{self.result['reason'] and ': '}{self.result['reason']}."
        )

    def _repr_html_(self) -> str:
        """Show a notebook the summary over the grid."""
        found, parts = self.comparables, self.contributions
        rows = [("id", "", *found["id"]), ("value", "", *map(number, found["value"]))]
        for line in self.general_lines + self.lines:
            steps = (parts.in_words(each) if parts else "" for each in line.adjustments)
            cells = (f"{cell(value)} {step and f'({step})'}" for value, step in zip(line.values, steps, strict=True))
            rows.append((line.name, cell(line.subject) + " (assumed)" * (line.name in self.assumed), *cells))
        if parts:
            rows.append(("adjusted value", number(self.result["prediction"]), *map(number, found["adjusted_value"])))
        grid = pd.DataFrame(rows, columns=["", "subject", *found["rank"]])
        return f"<p><b>{escape(repr(self))}</b></p>{grid.to_html(index=False)}"


def explain(
    model: RoadRegressor[Any],
    point: Points | Places,
    n: int | None = None,
    *,
    level: float = 0.9,
    as_of: Any = None,
    groups: ArrayLike | None = None,
    own_history: bool = True,
    above: float | None = None,
    attributes: Mapping[str, Any] | None = None,
) -> Explanation:
    """Value one point and gather the evidence. The keywords are those of `predict_table`, and:

    Args:
        n: The number of comparables, as in `model.comparables`.
        attributes: Changes to the point's own. For a bare point the rest are assumed: as last known if
            `groups` names a known home, and else those of the typical property.
    """
    subject = point if isinstance(point, Places) else model.locate(point, as_of, groups, own_history)
    if len(subject) != 1:
        raise ByroadError(f"explain takes one point, not {len(subject):,}. For many, use model.comparables.")
    changes, assumed = read_changes(model, attributes or {}), tuple[str, ...]()
    if model.attributes_ and subject.table.columns.intersection(model.attributes_).empty:
        assumed = tuple(name for name in model.attributes_ if name not in changes)
        typical = MapAttributes.of(model, changes).at(subject.locations).to_dict("records")[0]
        subject = replace(subject, table=with_changes(subject.table, [typical]))
        changes = last_known(model, subject)[0] | changes
    subject = replace(subject, table=with_changes(subject.table, [changes]))
    if model.abilities.history:  # looked up once for all that follows
        subject = replace(subject, own=model.own_rows(subject))
    result = model.predict_table(subject, level, above=above).iloc[0]
    contributions = _contributions(model, subject) if model.abilities.contributions else None
    comparables = model.comparables(subject, n)
    return Explanation(model, subject, level, result, contributions, comparables, _history(model, subject), assumed)


def _history(model: RoadRegressor[Any], subject: Places) -> pd.DataFrame:
    """List the subject's own training rows, latest first."""
    training, date = model.training_, model.schema_.date
    # Without own history, `own_rows` would also give an equal home next door, whose sales are not this one's.
    own = model.own_rows(subject if subject.own_history else replace(subject, own_history=True, own=None))[0]
    if own < 0:
        return _NO_HISTORY.copy()
    rows = np.flatnonzero(training.groups == training.groups[own])
    known = training.places.table.iloc[rows]
    dates = known[date].to_numpy() if date else None
    counts = model.counts_as_history(subject, rows)
    history = pd.DataFrame(
        {"id": without_ids(known)[0], "date": dates, "value": training.values[rows], "counts": counts}
    )
    return history.sort_values("date", ascending=False, ignore_index=True)


def _contributions(model: Any, subject: Places) -> Contributions | None:
    if not subject.locations.on_network[0]:
        return None
    parts = model.contributions(subject).iloc[0].drop([] if model.date_ else ["time"]).copy()
    return Contributions(model.multiplies_, parts.pop("base"), parts.to_dict())


def label(name: Any) -> str:
    """Write a home's name as it was typed: a long number gets no commas."""
    if pd.isna(name):
        return ""
    return str(name).removesuffix(".0") if isinstance(name, float) else str(name)


def _lon_lat(xy: Floats, crs: Any) -> list[list[float]]:
    degrees: list[list[float]] = reproject(xy, crs, WGS84).round(7).tolist()
    return degrees
