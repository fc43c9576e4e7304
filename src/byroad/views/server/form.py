"""The app's form: its fields, and the request that its query string stands for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from byroad.models.base import RoadRegressor
from byroad.models.columns.schema import Column
from byroad.predicting.subject import by_importance, known_range, subject_columns
from byroad.support.formatting import cell, plain
from byroad.views.server.schema import ExplainRequest

# As in app.html and app_form.js.
_ATTRIBUTE = "set."
_UNKNOWN = "?"


@dataclass(frozen=True)
class Field:
    """The input for one attribute."""

    name: str
    kind: str
    unit: str | None
    assumed: str | None  # None where nothing stands in for it
    choices: list[str]
    range: list[Any] | None


def attribute_fields(model: RoadRegressor[Any], typical: Mapping[str, Any]) -> list[Field]:
    """Describe each attribute's input, with those that matter most first."""
    columns = subject_columns(model)
    names = dict.fromkeys([*filter(None, [model.schema_.target.per]), *by_importance(model)])
    return [_field(columns[name], typical) for name in names]


def request_from(query: Mapping[str, str]) -> ExplainRequest:
    """Read the fields that the app keeps in its address."""
    attributes = {
        name.removeprefix(_ATTRIBUTE): None if value == _UNKNOWN else value
        for name, value in query.items()
        if name.startswith(_ATTRIBUTE)
    }
    others = {name: value for name, value in query.items() if name in ExplainRequest.model_fields}
    return ExplainRequest.model_validate(others | {"attributes": attributes}, strict=False)


def _field(column: Column, typical: Mapping[str, Any]) -> Field:
    choices = ["yes", "no"] if column.kind == "flag" else sorted(column.levels, key=str.casefold)
    assumed = cell(typical[column.name]) if column.name in typical else None
    limits = None if choices else known_range(column)
    return Field(column.name, column.kind, column.unit, assumed, choices, limits and list(map(plain, limits)))
