"""Split predictions into base, location, time, own history and attributes."""

from __future__ import annotations

import numpy as np

from byroad.models.boost.numerics import differ
from byroad.models.boost.predictor import Predictor
from byroad.models.comparables import distinct_names
from byroad.models.time.period import Spans
from byroad.models.training import Places
from byroad.support.arrays import Floats

PARTS = ("base", "location", "time", "own_history")  # the attributes follow


def part_names(attributes: list[str]) -> list[str]:
    """Name the columns of `split_predictions`."""
    return [*PARTS, *distinct_names(attributes, PARTS)]


def split_predictions(model: Predictor, places: Places) -> Floats:
    """Give rows × parts on the model's scale, for places that are all on the network.

    Location is what the typical property would fetch there without a date, and time is the market's move from then.
    Each attribute gets what the regression makes of its difference from the typical, and they share the rest in
    proportion to that.
    """
    inputs, stack, count = model.inputs, model.fitted.stack, len(model.attributes)
    actual, undated = inputs.encode(places), _undated(model, places)
    typical, twice = _typical(model, places), np.tile(np.arange(len(places)), 2)
    spans = Spans(*map(np.concatenate, zip(inputs.spans(places), undated, strict=True)))
    both = model.without_history(places[twice], np.vstack([actual, typical]), spans)  # one call halves the overhead
    (predicted, here), spread = np.split(both.value, 2), both.spread[: len(places)]
    time, typical = _time(model, places), typical[:1]

    effects = (stack.effects(actual) - stack.effects(typical))[:, :count]
    differs = differ(actual, typical)[:, :count]
    claims = np.abs(effects) + 1e-9 * stack.unit * differs
    rest = predicted - here - time - effects.sum(axis=1)
    effects += rest[:, None] * claims / np.maximum(claims.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    time += rest * ~differs.any(axis=1) * inputs.has_day
    base = np.broadcast_to(stack.anywhere(typical), len(places))
    return np.column_stack([base, here - base, time, model.history(places, spread)[0], effects])


def location_and_time(model: Predictor, places: Places) -> tuple[Floats, Floats]:
    """Give the typical property's value at each place without a date, and what the row's own date adds to the row."""
    return model.without_history(places, _typical(model, places), _undated(model, places)).value, _time(model, places)


def attribute_effects(model: Predictor, places: Places) -> Floats:
    """Give what the regression makes of each attribute, on the model's scale. Equal values have equal effects."""
    return model.fitted.stack.effects(model.inputs.encode(places))[:, : len(model.attributes)]


def _time(model: Predictor, places: Places) -> Floats:
    actual, stack = model.inputs.encode(places), model.fitted.stack
    time = model.market(places, actual) - model.market(places, actual, _undated(model, places))
    if model.inputs.has_day:
        time += stack.effects(actual)[:, -1] - stack.effects(_typical(model, places)[:1])[:, -1]
    return time


def _typical(model: Predictor, places: Places) -> Floats:
    return model.inputs.numbers(np.tile(model.inputs.typical, (len(places), 1)), _undated(model, places).middle)


def _undated(model: Predictor, places: Places) -> Spans:
    return Spans(*np.repeat(model.inputs.usual_span, len(places), axis=1))
