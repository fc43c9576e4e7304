"""An explanation in words, for the terminal and the printed page alike."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.metadata import version

import pandas as pd

from byroad.models.comparables import LARGE_ADJUSTMENT
from byroad.network.names import street_names
from byroad.predicting.explain import STATUS_MEANINGS, Explanation
from byroad.support.dates import from_days
from byroad.support.formatting import cell, counted, exact_percent, number, percent, with_unit
from byroad.views.valuation.table import ASSUMED, LARGE, subject_value
from byroad.views.valuation.words import Words, unit_of, words_for

_MOST_PARTS = 6
_MOST_HISTORY = 4


@dataclass(frozen=True)
class Valuation:
    """Every figure but the grid's, written for people."""

    words: Words
    name: str
    facts: list[str]  # which place it is, and at what date
    target: str
    value: str
    unit: str
    interval: str
    total: str  # empty unless the target is per unit
    status: str
    status_meaning: str
    steps: list[tuple[str, str, str]]  # name, effect, and the value so far
    history: list[str]
    assumption: str
    method: str
    source: str


def in_words(explanation: Explanation, shown: int, title: str | None = None) -> Valuation:
    """Write out a valuation that lists `shown` comparables."""
    result, target = explanation.result, explanation.model.schema_.target
    words = words_for(target)
    name, *facts = _identity(explanation, words, title)
    return Valuation(
        words=words,
        name=name,
        facts=facts,
        target=target.name or "value",
        value=number(result["prediction"]),
        unit=unit_of(target),
        interval=f"{exact_percent(explanation.level)} interval: {number(result['lower'])} to {number(result['upper'])}",
        total=_total(explanation),
        status=result["status"],
        status_meaning=_status(result["status"], result["reason"]),
        steps=_steps(explanation, words),
        history=_history(explanation),
        assumption=_assumption(explanation, words),
        method=_method(explanation, shown, words),
        source=_source(explanation),
    )


def _identity(explanation: Explanation, words: Words, title: str | None) -> list[str]:
    """Give the best name that there is, and then the other facts."""
    locations, date = explanation.subject.locations, explanation.period
    street = "".join(street_names(explanation.model.training_.network, locations.edge[locations.on_network]))
    lon, lat = explanation.lon_lat
    names = [title, explanation.id is not None and f"{explanation.id_name} {explanation.id}"]
    if any(names):
        names.append(street and f"near {street}")
    else:
        names.append(f"A {words.subject} near {street}" if street else f"A {words.subject}")
    place = locations.has_coordinates[0] and f"longitude {lon:.5f}, latitude {lat:.5f}".replace("-", "−")
    return [text for text in (*names, place, date and date.in_words) if text]


def _status(status: str, reason: str) -> str:
    meaning = "Treat the value with care." if status == "extrapolated" else STATUS_MEANINGS[status]
    return f"{meaning.removesuffix('.')} ({reason})." if reason else meaning


def _total(explanation: Explanation) -> str:
    target, total = explanation.model.schema_.target, explanation.total
    if target.per is None:
        return ""
    if total is None:
        return f"There is no total, as its {target.per} is not given."
    size = subject_value(explanation, target.per)
    value, lower, upper = map(number, total)
    return f"In total, for {target.per} {size}: {with_unit(value, target.unit)} ({lower} to {upper})"


def _steps(explanation: Explanation, words: Words) -> list[tuple[str, str, str]]:
    if (parts := explanation.contributions) is None:
        return []
    general = list(parts.parts)[: len(parts.parts) - len(explanation.model.attributes_)]
    steps = [
        (name.replace("_", " ") if name in general else name, parts.in_words(effect), number(total))
        for name, effect, total in parts.steps(general, _MOST_PARTS)
    ]
    return [(f"a typical {words.subject}", "", number(parts.base)), *steps]


def _history(explanation: Explanation) -> list[str]:
    rows = explanation.history[:_MOST_HISTORY].to_dict("records")
    is_wanted = explanation.subject.own_history
    lines = [
        number(row["value"])
        + ("" if pd.isna(row["date"]) else f" on {cell(row['date'])}")
        + " (not counted)" * (is_wanted and not row["counts"])
        for row in rows
    ]
    if earlier := len(explanation.history) - len(rows):
        lines.append(f"and {earlier:,} more")
    if lines and not is_wanted:
        lines.append("not counted in this value")
    return lines


def _assumption(explanation: Explanation, words: Words) -> str:
    assumed, count = len(explanation.assumed), len(explanation.model.attributes_)
    is_known = explanation.subject.groups is not None and len(explanation.history) > 0
    source = "as last recorded" if is_known else f"as for a typical {words.subject} here"
    return f"{ASSUMED} Assumed, {source}: {assumed} of {counted(count, 'attribute')}." if assumed else ""


def _method(explanation: Explanation, shown: int, words: Words) -> str:
    """Say how the comparables bear on the prediction."""
    evidence = "They are evidence for the value, which draws on all known rows and not on these alone."
    if (parts := explanation.contributions) is not None:
        compound = ", which compound" if parts.multiplies else ""
        text = f"Each {words.comparable} is adjusted to this {words.subject} by the model's own effects{compound}."
        if explanation.comparables["large_adjustment"][:shown].any():
            evidence += f" {LARGE} A net adjustment of over {percent(LARGE_ADJUSTMENT)}: weak evidence."
        return f"{text} {evidence}"
    unpriced = " The model uses location alone, and no attribute." * bool(explanation.attribute_columns)
    if not explanation.is_weighted_mean:
        return f"These are the nearest known rows by road. {evidence}{unpriced}"
    weight, mean = explanation.neighbours_after(shown)
    rest = f" Further neighbours share {percent(weight, 1)} of the weight, at a mean of {number(mean)}."
    return f"The prediction is the sum of each weight times its value.{rest if weight else ''}{unpriced}"


def _source(explanation: Explanation) -> str:
    model = explanation.model
    dates = model.schema_.date and model.schema_[model.schema_.date].range
    period = f" of {cell(from_days(dates[0]))} to {cell(from_days(dates[1]))}" if dates else ""
    error = with_unit(number(model.calibration_.mae), unit_of(model.schema_.target))
    return (
        f"Made with byroad {version('byroad')}. The model is a {type(model).__name__}, fitted on {model.fit_date_} "
        f"by release {model.release_} to {len(model.training_):,} rows{period}. "
        f"Its mean absolute error on held-out rows is {error}."
    )
