"""What the JSON API takes and gives. The OpenAPI schema is made from these classes."""

import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

MOST_POINTS = 10_000
MOST_COMPARABLES = 100

Attributes: TypeAlias = dict[str, bool | int | float | str | None]
Metres: TypeAlias = Annotated[float | None, Field(description="In metres; null where there is none.")]


class Place(BaseModel):
    """A property to value."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=10_000)

    lon: float = Field(ge=-180, le=180, strict=True, description="Longitude in WGS 84.")
    lat: float = Field(ge=-90, le=90, strict=True, description="Latitude in WGS 84.")
    attributes: Attributes = Field(
        default={}, description="Those left out take the typical property's; null is unknown."
    )
    date: datetime.date | None = Field(
        default=None, description="The date of the valuation; by default that of the map."
    )
    group: str | int | None = Field(
        default=None, description="Its name in fit's --group or --id column, for its own history."
    )


class Question(BaseModel):
    """What to say of each place."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=10_000)

    level: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        description="The chance that the interval holds the value; by default the server's --level.",
    )
    as_of: str | None = Field(
        default=None, description="A date, or START/END for a period's mean. It overrides every `date`."
    )
    own_history: bool = Field(
        default=True, description="False values each place as if it had never been sold or measured."
    )
    above: float | None = Field(
        default=None, description="Also give `chance_above`, the chance that the value is over this."
    )


class PredictRequest(Question):
    points: list[Place] = Field(max_length=MOST_POINTS, fail_fast=True)
    statistic: Literal["median", "mean"] = "median"


class ExplainRequest(Question, Place):
    on_street: bool = Field(default=False, description="Value the nearest piece of street, exactly as the map does.")
    n: int | None = Field(
        default=None,
        ge=1,
        le=MOST_COMPARABLES,
        description="How many comparables; by default 5, or all of a kNN's neighbours.",
    )


class Prediction(BaseModel):
    prediction: float | None = Field(description="Null off the network.")
    lower: float | None
    upper: float | None
    status: Literal["ok", "extrapolated", "no_route", "off_network"]
    reason: str = Field(description="The cause of any other status than ok, and its column; else empty.")
    chance_above: float | None = Field(default=None, description="Only where `above` was given.")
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
    group: str | None = Field(description="Its name in fit's --group column.")
    value: float
    adjusted_value: float | None = Field(description="Its value, brought to the subject's date, place and attributes.")
    adjustments: dict[str, float] = Field(description="Each attribute's, as factors or amounts like the contributions.")
    net_adjustment: float | None = Field(description="As a share of its value.")
    gross_adjustment: float | None = Field(description="As a share of its value.")
    large_adjustment: bool | None = Field(description="Whether the net adjustment is over 25%.")
    weight: float | None = Field(description="The model's own only where `is_weighted_mean`.")
    is_own: bool | None = Field(description="Whether it is the subject's own row, which only a kNN has here.")
    road_distance: Metres
    straight_distance: Metres
    date: str | None
    attributes: Attributes
    lon: float
    lat: float
    route: list[tuple[float, float]] | None = Field(description="Longitudes and latitudes from the subject to it.")


class Total(BaseModel):
    """For a model fitted with --per: the value times the place's size."""

    prediction: float | None
    lower: float | None
    upper: float | None


class OwnRow(BaseModel):
    """An earlier sale of this very home, or a reading at this very site."""

    id: str
    date: str | None
    value: float
    counts: bool = Field(description="False without own history, and for a later sale or one far under the market.")


class ExplainResponse(Prediction):
    """The same as `byroad explain --json` prints."""

    model_config = ConfigDict(extra="allow")

    level: float
    date: str | None
    attributes: Attributes
    total: Total | None
    contributions: Contributions | None
    history: list[OwnRow]
    is_weighted_mean: bool = Field(description="Whether the prediction is the weighted mean of all its comparables.")
    comparables: list[Comparable]


class Column(BaseModel):
    """What the training rows held in one attribute."""

    kind: Literal["number", "flag", "date", "category"]
    unit: str | None
    levels: list[str]
    range: list[bool | int | float | str] | None = Field(description="The least and the greatest value.")


class ModelResponse(BaseModel):
    estimator: str
    target: str | None
    kind: Literal["price", "measurement"]
    unit: str | None
    release: str = Field(description="The release of byroad that fitted it.")
    fitted: str = Field(description="The date of the fit.")
    columns: dict[str, Column]
    rows: int = Field(description="How many known values it learned from.")
    attributes: Attributes = Field(description="The typical property.")


class Refusal(BaseModel):
    detail: str = Field(description="The reason.")
