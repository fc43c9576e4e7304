"""Split predictions into base, location, time, own history and attributes."""

from __future__ import annotations

import numpy as np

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
    predicted, spread = model.without_history(places, actual)
    here, time = location_and_time(model, places)
    typical = inputs.numbers(inputs.typical[None], undated.middle[:1]) if len(places) else actual

    effects = (stack.effects(actual) - stack.effects(typical))[:, :count]
    differs = ((actual != typical) & ~(np.isnan(actual) & np.isnan(typical)))[:, :count]
    claims = np.abs(effects) + 1e-9 * stack.unit * differs
    rest = predicted - here - time - effects.sum(axis=1)
    effects += rest[:, None] * claims / np.maximum(claims.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    time += rest * ~differs.any(axis=1) * inputs.has_day
    base = np.broadcast_to(stack.anywhere(typical), len(places))
    return np.column_stack([base, here - base, time, model.history(places, spread)[0], effects])


def location_and_time(model: Predictor, places: Places) -> tuple[Floats, Floats]:
    """Give the typical property's value at each place without a date, and what the row's own date adds to the row."""
    inputs, stack, undated = model.inputs, model.fitted.stack, _undated(model, places)
    actual = inputs.encode(places)
    typical = inputs.numbers(np.tile(inputs.typical, (len(places), 1)), undated.middle)
    time = model.market(places, actual) - model.market(places, actual, undated)
    if inputs.has_day:
        time += stack.effects(actual)[:, -1] - stack.effects(typical)[:, -1]
    return model.without_history(places, typical, undated).value, time


def attribute_effects(model: Predictor, places: Places) -> Floats:
    """Give what the regression makes of each attribute, on the model's scale. Equal values have equal effects."""
    return model.fitted.stack.effects(model.inputs.encode(places))[:, : len(model.attributes)]


def _undated(model: Predictor, places: Places) -> Spans:
    return Spans(*np.repeat(model.inputs.usual_span, len(places), axis=1))
