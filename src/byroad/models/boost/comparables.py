"""Choose comparables as a valuer would, and adjust each one's value to the subject."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from byroad.models.boost.contributions import split_predictions
from byroad.models.columns.schema import days
from byroad.models.comparables import Choice, is_first_of_property, shares
from byroad.models.training import Places
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from byroad.models.boost.estimator import RoadBoost

_CANDIDATES_PER_COMPARABLE = 8
_LOCATION, _TIME, _FIRST_ATTRIBUTE = 1, 2, 3  # columns of `contributions`
# How much being near and being recent count, beside needing little adjustment.
_NEARNESS, _RECENCY = 0.6, 0.3


def valuers_choice(model: RoadBoost, subjects: Places, count: int) -> Choice:
    """Among the nearest sales by road, prefer those that are near, recent and need the least gross adjustment."""
    training = model.training_
    found = training.neighbours(subjects.locations, count * _CANDIDATES_PER_COMPARABLE)
    exists = found.rows >= 0
    rows, candidate = np.unique(np.where(exists, found.rows, found.rows[:, :1]), return_inverse=True)
    differences = _differences(model, subjects, rows, candidate, found.distances)

    cost = _relative(np.abs(differences).sum(axis=2)) + _NEARNESS * _relative(np.where(exists, found.distances, 0))
    if model.date_ is not None:
        sold = days(training.places.table[model.date_].iloc[rows])[candidate]
        cost += _RECENCY * _relative(np.nan_to_num(np.abs(model.valuation_days(subjects)[:, None] - sold)))
    cost[~is_first_of_property(training, found, cost)] = np.inf
    best = np.arange(len(cost))[:, None], np.argsort(cost, axis=1, kind="stable")[:, :count]
    cost, differences = cost[best], differences[best]

    chosen = Neighbours(found.distances[best], np.where(np.isfinite(cost), found.rows[best], -1))
    steps = np.stack([differences[..., _TIME], differences[..., _LOCATION], differences[..., _FIRST_ATTRIBUTE:].sum(2)])
    steps, values = np.exp(steps) if model.multiplies_ else steps, training.values[chosen.rows]
    adjustments = {
        "adjusted_value": values * steps.prod(axis=0) if model.multiplies_ else values + steps.sum(axis=0),
        **dict(zip(("time_adjustment", "location_adjustment", "attribute_adjustment"), steps, strict=True)),
    }
    return Choice(chosen, shares(1 / (cost + 0.1)), adjustments)


def _differences(model: RoadBoost, subjects: Places, rows: Ints, candidate: Ints, distances: Floats) -> Floats:
    """Give subjects × candidates × contributions. What is equal needs no adjustment."""
    inputs, sales = model.fitted_.inputs, model.training_.places[rows]
    # A comparable's own price must not decide its adjustments.
    differences: Floats = _parts(model, subjects)[:, None] - _parts(model, sales, rows)[candidate]
    equal = np.isclose(inputs.encode(subjects)[:, None], inputs.encode(sales)[candidate], 0, 0, equal_nan=True)
    count = len(model.attributes_)
    differences[distances == 0, _LOCATION] = 0
    differences[equal[..., count:].all(axis=2), _TIME] = 0
    differences[..., _FIRST_ATTRIBUTE:][equal[..., :count]] = 0
    return differences


def _parts(model: RoadBoost, places: Places, own: Ints | None = None) -> Floats:
    """Give the contributions on the scale where they add up."""
    parts = split_predictions(model.training_, model.fitted_.inputs, model.fitted_.stack, places, own)
    return np.log(parts) if model.multiplies_ else parts


def _relative(amounts: Floats) -> Floats:
    """Give each row's amounts as multiples of their mean."""
    relative: Floats = amounts / np.maximum(amounts.mean(axis=1, keepdims=True), 1e-12)
    return relative
