"""Why one place gets its value: the prediction, what it is made of, and the comparables."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
import shapely

from byroad.models.base import RoadRegressor
from byroad.models.columns.schema import timestamp
from byroad.models.knn.estimator import RoadKNN
from byroad.models.training import Places
from byroad.network.crs import WGS84, reproject
from byroad.network.locations import Points
from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError
from byroad.support.formatting import jsonable, plain

if TYPE_CHECKING:
    import geopandas as gpd

ADJUSTMENTS = ("time_adjustment", "location_adjustment", "attribute_adjustment")
STATUS_MEANINGS = {
    "ok": "The place is like those that the model learned from.",
    "extrapolated": "The place, its date or an attribute is unlike the known rows, so treat the value with care.",
    "no_route": "No known point can be reached by road, so straight-line neighbours stand in.",
    "off_network": "The place is too far from every road to be valued.",
    "no_coordinates": "The row has no coordinates.",
}
_NO_EFFECT = 1e-9
_FIGURES = ("value", "adjusted_value", *ADJUSTMENTS, "weight", "road_distance", "straight_distance")


@runtime_checkable
class Itemising(Protocol):
    """A model that can split a prediction into parts."""

    attributes_: list[str]
    date_: str | None
    multiplies_: bool

    def contributions(self, X: Places) -> pd.DataFrame: ...

    def valuation_days(self, places: Places) -> Floats: ...


@dataclass(frozen=True)
class Contributions:
    """`base` times (or plus) every part is the prediction."""

    multiplies: bool
    base: float
    parts: dict[str, float]

    @property
    def largest(self) -> list[str]:
        """The parts that change the value, largest first."""
        size = {name: abs(np.log(part) if self.multiplies else part) for name, part in self.parts.items()}
        return sorted((name for name in size if size[name] > _NO_EFFECT), key=lambda name: -size[name])

    def steps(self, most: int) -> list[tuple[str, float, float]]:
        """Give the name, the effect and the value so far: of location, time, the largest others and the rest."""
        combine = np.multiply if self.multiplies else np.add
        names = sorted(self.largest, key=lambda name: (name != "location", name != "time"))
        effects = [self.parts[name] for name in names]
        if len(names) > most:
            names[most:], effects[most:] = [f"{len(names) - most} more"], [combine.reduce(effects[most:])]
        return list(zip(names, effects, combine.accumulate([self.base, *effects])[1:], strict=True))


@dataclass(frozen=True, eq=False)
class Explanation:
    """One valuation."""

    model: RoadRegressor[Any]
    subject: Places
    level: float
    result: pd.Series  # the subject's row of `predict_table`
    contributions: Contributions | None
    comparables: gpd.GeoDataFrame

    @cached_property
    def known(self) -> Places:
        """The comparables' own rows and locations."""
        training = self.model.training_
        return training.places[np.searchsorted(training.rows, self.comparables["row"])]

    @cached_property
    def date_column(self) -> str | None:
        dates = (name for name, kind in self.model.training_.places.table.dtypes.items() if kind.kind == "M")
        column: str | None = self.model.date_ if isinstance(self.model, Itemising) else next(dates, None)
        return column

    @property
    def valuation_date(self) -> pd.Timestamp | None:
        return valuation_date(self.model, self.subject)

    @property
    def is_weighted_mean(self) -> bool:
        """Whether the model's prediction is its comparables' weighted mean."""
        return isinstance(self.model, RoadKNN)

    @cached_property
    def attribute_columns(self) -> list[str]:
        """The columns that describe a property."""
        if isinstance(self.model, Itemising):
            return list(self.model.attributes_)
        training = self.model.training_
        return [name for name in training.places.table if name not in ("id", training.target, self.date_column)]

    def neighbours_after(self, shown: int) -> tuple[float, float]:
        """Give the weight and the mean of the rest of a weighted mean."""
        listed = self.comparables[:shown]
        weight = round(1 - listed["weight"].sum(), 9)
        return weight, weight and (self.result["prediction"] - listed["weight"] @ listed["value"]) / weight

    def to_json(self) -> dict[str, Any]:
        """Give plain values, with None for what is missing or infinite, and places as longitude and latitude."""
        network, contributions = self.model.training_.network, None
        if self.contributions is not None:
            combine = "multiply" if self.contributions.multiplies else "add"
            contributions = {"combine": combine, "base": self.contributions.base, "parts": self.contributions.parts}
        lon, lat = _lon_lat(self.subject.locations.xy, network.crs)[0]
        described = [name for name in self.attribute_columns if name in self.subject.table]
        return {
            "target": self.model.training_.target,
            **jsonable(self.result.to_dict()),
            "level": self.level,
            "date": plain(self.valuation_date),
            "lon": plain(lon),
            "lat": plain(lat),
            "attributes": {str(name): plain(self.subject.table[name].iloc[0]) for name in described},
            "contributions": contributions,
            "comparables": self._comparables_json(),
        }

    def _comparables_json(self) -> list[dict[str, Any]]:
        network, known, date = self.model.training_.network, self.known, self.date_column
        spots, columns = _lon_lat(known.locations.xy, network.crs), known.table.to_dict("list")
        return [
            {
                "id": str(found["id"]),  # text, since JSON readers round long numbers
                **{name: plain(found.get(name)) for name in _FIGURES},
                "date": None if date is None else plain(columns[date][at]),
                "attributes": {str(name): plain(columns[name][at]) for name in self.attribute_columns},
                "lon": spots[at][0],
                "lat": spots[at][1],
                "route": found["geometry"] and _lon_lat(shapely.get_coordinates(found["geometry"]), network.source_crs),
            }
            for at, found in enumerate(self.comparables.to_dict("records"))
        ]


def explain(
    model: RoadRegressor[Any], point: Points | Places, n: int | None = None, *, level: float = 0.9, as_of: Any = None
) -> Explanation:
    """Value one point and gather the evidence. `n` is the number of comparables, as in `model.comparables`."""
    subject = point if isinstance(point, Places) else Places.locate(model.training_.network, point, as_of)
    if len(subject) != 1:
        raise ByroadError(f"explain takes one point, not {len(subject):,}. For many, use model.comparables.")
    contributions = None
    if isinstance(model, Itemising) and subject.locations.on_network[0]:
        parts = model.contributions(subject).iloc[0].drop([] if model.date_ else ["time"]).to_dict()
        contributions = Contributions(model.multiplies_, parts.pop("base"), parts)
    result = model.predict_table(subject, level).iloc[0]
    return Explanation(model, subject, level, result, contributions, model.comparables(subject, n))


def valuation_date(model: RoadRegressor[Any], subject: Places) -> pd.Timestamp | None:
    """Give the date that a value is for; None for a model that knows no time."""
    if isinstance(model, Itemising) and model.date_ is not None:
        return timestamp(model.valuation_days(subject)[0])
    return None


def _lon_lat(xy: Floats, crs: Any) -> list[list[float]]:
    degrees: list[list[float]] = reproject(xy, crs, WGS84).round(7).tolist()
    return degrees
