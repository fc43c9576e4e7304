"""What pages call things: a price has a valuer's words, and a measurement its own."""

from dataclasses import dataclass
from typing import Any

from byroad.models.base import RoadRegressor
from byroad.models.columns.schema import Target


@dataclass(frozen=True)
class Words:
    """The words for one kind of target."""

    page: str
    verb: str
    subject: str
    comparables: str
    comparable: str
    history: str


_PRICE = Words("Valuation", "value", "property", "Comparables", "comparable", "Its own history")
_MEASUREMENT = Words("Estimate", "estimate", "site", "Nearby measurements", "measurement", "Readings at this site")


def words_for(target: Target) -> Words:
    return _PRICE if target.is_price else _MEASUREMENT


def id_name(model: RoadRegressor[Any]) -> str:
    """Give what the training rows' ids are called: "row", where the command numbered them."""
    return str(model.training_.places.table.index.name or "id")


def unit_of(target: Target) -> str:
    """Give what follows a value, such as "EUR per area"."""
    return " ".join(filter(None, [target.unit, target.per and f"per {target.per}"]))
