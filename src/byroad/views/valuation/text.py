"""An explanation in words and tables, for the terminal and the printed page alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from byroad.predicting.explain import ADJUSTMENTS, STATUS_MEANINGS, Explanation
from byroad.support.formatting import MISSING, cell, metres, number, percent

_MOST_ATTRIBUTES = 4
_MOST_PARTS = 8
_WIDEST_CELL = 24


@dataclass(frozen=True)
class Valuation:
    """Every figure, written for people."""

    target: str
    place: str
    value: str
    interval: str
    status: str
    status_meaning: str
    subject: dict[str, str]
    parts: list[tuple[str, str, str]]  # name, effect, and the value so far
    headings: list[str]
    rows: list[list[str]]
    attributes: list[dict[str, str]]  # of each row; kept apart, as they could push its figures off the page
    method: str


def word(explanation: Explanation, shown: int) -> Valuation:
    """Write out the first `shown` comparables, and the attributes that matter most."""
    facts = explanation.to_json()
    effects = explanation.contributions.largest if explanation.contributions else []
    by_effect = [name for name in effects if name in facts["attributes"]]
    attributes = (by_effect or [str(name) for name in explanation.attribute_columns])[:_MOST_ATTRIBUTES]
    comparables = facts["comparables"][:shown]
    headings, rows = _table(explanation, comparables)
    result, date = explanation.result, explanation.valuation_date
    subject = {name: _short(facts["attributes"][name]) for name in attributes if name in facts["attributes"]}
    return Valuation(
        target=facts["target"] or "value",
        place=MISSING if facts["lon"] is None else f"longitude {facts['lon']:.5f}, latitude {facts['lat']:.5f}",
        value=number(result["prediction"]),
        interval=f"{explanation.level * 100:g}% interval: {number(result['lower'])} to {number(result['upper'])}",
        status=result["status"],
        status_meaning=STATUS_MEANINGS[result["status"]],
        subject=subject | ({} if date is None else {"as of": cell(date)}),
        parts=_parts(explanation),
        headings=headings,
        rows=rows,
        attributes=[{name: _short(each["attributes"][name]) for name in attributes} for each in comparables],
        method=_method(explanation, shown),
    )


def _effect(part: float, multiplies: bool) -> str:
    return percent(part - 1, 1, signed=True) if multiplies else ("+" if part >= 0 else "") + number(part)


def _parts(explanation: Explanation) -> list[tuple[str, str, str]]:
    if (parts := explanation.contributions) is None:
        return []
    steps = [(name, _effect(part, parts.multiplies), number(total)) for name, part, total in parts.steps(_MOST_PARTS)]
    return [("typical value", "", number(parts.base)), *steps]


def _table(explanation: Explanation, comparables: list[dict[str, Any]]) -> tuple[list[str], list[list[str]]]:
    def column(name: str) -> list[Any]:
        return [each[name] for each in comparables]

    ids = str(explanation.model.training_.places.table.index.name or "id")  # "row", where the command numbered them
    columns = [("", [str(at + 1) for at in range(len(comparables))]), (ids, [_short(id_) for id_ in column("id")])]
    if explanation.date_column is not None:
        columns.append(("date", [cell(date) for date in column("date")]))
    columns += [
        ("by road", ["no route" if distance is None else metres(distance) for distance in column("road_distance")]),
        ("straight", [metres(distance) for distance in column("straight_distance")]),
        ("value", [number(value) for value in column("value")]),
    ]
    if (contributions := explanation.contributions) is None:
        columns.append(("weight", [percent(weight, 1) for weight in column("weight")]))
    else:
        applies = (explanation.date_column is not None, True, bool(explanation.attribute_columns))
        for name, heading, is_used in zip(ADJUSTMENTS, ("time", "location", "attributes"), applies, strict=True):
            if is_used:
                columns.append((heading, [_effect(step, contributions.multiplies) for step in column(name)]))
        columns.append(("adjusted", [number(value) for value in column("adjusted_value")]))
    headings, cells = zip(*columns, strict=True)
    return list(headings), [list(row) for row in zip(*cells, strict=True)]


def _method(explanation: Explanation, shown: int) -> str:
    """Say how the comparables bear on the prediction."""
    if explanation.contributions is not None:
        return (
            "Each value is adjusted to this place by the model's own effects. "
            "The prediction draws on all known rows, not on these alone."
        )
    if not explanation.is_weighted_mean:
        return "These are the nearest known rows by road. The prediction draws on all known rows, not on these alone."
    weight, mean = explanation.neighbours_after(shown)
    rest = f" Further neighbours share {percent(weight, 1)} of the weight, at a mean of {number(mean)}."
    return "The prediction is the sum of each weight times its value." + (rest if weight else "")


def _short(value: Any) -> str:
    text = " ".join(cell(value).split())
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"
