"""What the JSON API takes and gives. The OpenAPI schema is made from these classes."""

import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

MOST_POINTS = 10_000
MOST_COMPARABLES = 100

Attributes: TypeAlias = dict[str, bool | int | float | str | None]
Level: TypeAlias = Annotated[float, Field(gt=0, lt=1, description="The chance that the interval holds the value.")]
Metres: TypeAlias = Annotated[float | None, Field(description="In metres; null where there is none.")]


class Place(BaseModel):
    """A property to value."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=10_000)

    lon: float = Field(ge=-180, le=180, strict=True, description="Longitude in WGS 84.")
    lat: float = Field(ge=-90, le=90, strict=True, description="Latitude in WGS 84.")
    attributes: Attributes = Field({}, description="Those left out take the typical property's; null is unknown.")
    date: datetime.date | None = Field(None, description="The date of the valuation; by default that of the map.")


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    points: list[Place] = Field(max_length=MOST_POINTS, fail_fast=True)
    level: Level = 0.9
    statistic: Literal["median", "mean"] = "median"


class ExplainRequest(Place):
    level: Level = 0.9
    n: int | None = Field(
        None, ge=1, le=MOST_COMPARABLES, description="How many comparables; by default 5, or all of a kNN's neighbours."
    )


class Prediction(BaseModel):
    prediction: float | None = Field(description="Null off the network.")
    lower: float | None
    upper: float | None
    status: Literal["ok", "extrapolated", "no_route", "off_network"]
    access_distance: Metres
    nearest_distance: Metres
    assumed: list[str] = Field(description="The attributes that were left out, and took the typical property's.")


class PredictResponse(BaseModel):
    predictions: list[Prediction] = Field(description="One for each point, in order.")


class Contributions(BaseModel):
    """`base` times (or plus) every part is the prediction."""

    combine: Literal["multiply", "add"]
    base: float
    parts: dict[str, float]


class Comparable(BaseModel):
    """A known row that stands behind the prediction."""

    model_config = ConfigDict(extra="allow")

    id: str
    value: float
    adjusted_value: float | None = Field(description="Its value, brought to the subject's date, place and attributes.")
    weight: float | None
    road_distance: Metres
    straight_distance: Metres
    date: str | None
    attributes: Attributes
    lon: float
    lat: float
    route: list[tuple[float, float]] | None = Field(description="Longitudes and latitudes from the subject to it.")


class ExplainResponse(Prediction):
    """The same as `byroad explain --json` prints."""

    model_config = ConfigDict(extra="allow")

    level: float
    date: str | None
    attributes: Attributes
    contributions: Contributions | None
    comparables: list[Comparable]


class ModelResponse(BaseModel):
    estimator: str
    target: str | None
    rows: int = Field(description="How many known values it learned from.")
    attributes: Attributes = Field(description="The typical property.")


class Refusal(BaseModel):
    detail: str = Field(description="The reason.")
