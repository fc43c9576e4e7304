"""Split predictions into base, location, time and attributes, and read off the price index."""

from __future__ import annotations

import numpy as np
import pandas as pd

from byroad.models.boost.inputs import Inputs
from byroad.models.boost.stack import Stack
from byroad.models.columns.schema import timestamp
from byroad.models.comparables import distinct_names
from byroad.models.training import Places, Training
from byroad.support.arrays import Floats, Ints

PARTS = ("base", "location", "time")  # the attributes follow
_INDEX_DATES = 60
_MENTIONED_DATES = 6


def part_names(attributes: list[str]) -> list[str]:
    """Name the columns of `split_predictions`."""
    return [*PARTS, *distinct_names(attributes, PARTS)]


def split_predictions(training: Training, inputs: Inputs, stack: Stack, places: Places, own: Ints | None) -> Floats:
    """Give rows × (base, location, time, each attribute), for places that are all on the network.

    Location is what the typical property would fetch there. The date and each attribute then get what
    the regression makes of their difference from the typical, and share the rest in proportion to that.
    With `own`, the places are those training rows, and their own values play no part.
    """
    actual, twice = inputs.encode(places), np.tile(np.arange(len(places)), 2)
    typical = np.broadcast_to(inputs.typical, actual.shape)
    own = None if own is None else own[twice]
    values = stack.estimate(training, np.vstack([typical, actual]), places.locations[twice], own).value
    here, predicted = np.split(np.log(values) if stack.scale.is_log else values, 2)

    effects = stack.effects(actual) - stack.effects(inputs.typical[None])
    differs = (actual != typical) & ~(np.isnan(actual) & np.isnan(typical))
    claims = np.abs(effects) + 1e-9 * stack.unit * differs
    rest = predicted - here - effects.sum(axis=1)
    effects += rest[:, None] * claims / np.maximum(claims.sum(axis=1, keepdims=True), np.finfo(float).tiny)

    count, base = len(inputs.columns.each), np.full(len(places), stack.anywhere(inputs.typical[None])[0])
    parts = np.column_stack([base, here - base, effects[:, count:].sum(axis=1), effects[:, :count]])
    return stack.scale.back(parts)


def attribute_effects(inputs: Inputs, stack: Stack, places: Places) -> Floats:
    """Give what the regression makes of each attribute, on the target's scale. Equal values have equal effects."""
    return stack.effects(inputs.encode(places))[:, : len(inputs.columns.each)]


def price_index(inputs: Inputs, stack: Stack) -> pd.Series:
    """Follow the typical property from 100 on the first date; as a change, if its value is not always positive."""
    days = np.unique(np.append(np.linspace(inputs.first_day, inputs.last_day, _INDEX_DATES)[:-1] // 1, inputs.last_day))
    rows = np.tile(inputs.typical, (len(days), 1))
    rows[:, -1] = days
    values, dates = stack.scale.back(stack.anywhere(rows)), pd.DatetimeIndex(list(map(timestamp, days)))
    if (values > 0).all():
        return pd.Series(100 * values / values[0], dates, name="Price index")
    return pd.Series(values - values[0], dates, name="Change over time")


def index_in_words(index: pd.Series) -> str:
    some = index.iloc[np.unique(np.linspace(0, len(index) - 1, _MENTIONED_DATES).round().astype(int))]
    return f"{index.name}: {', '.join(f'{value:.4g} on {date:%Y-%m-%d}' for date, value in some.items())}."
