"""Choose comparables as a valuer would, and adjust each one's value to the subject."""

from __future__ import annotations

import numpy as np

from byroad.models.boost.contributions import split_predictions
from byroad.models.boost.inputs import Inputs
from byroad.models.boost.stack import Stack
from byroad.models.columns.schema import days
from byroad.models.comparables import Choice, is_first_of_property, shares
from byroad.models.training import Places, Training
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Floats

_CANDIDATES_PER_COMPARABLE = 8
_LOCATION, _TIME, _FIRST_ATTRIBUTE = 1, 2, 3  # columns of `contributions`
# How much being near and being recent count, beside needing little adjustment.
_NEARNESS, _RECENCY = 0.6, 0.3


def valuers_choice(training: Training, inputs: Inputs, stack: Stack, subjects: Places, count: int) -> Choice:
    """Among the nearest sales by road, prefer those that are near, recent and need the least gross adjustment."""
    found = training.neighbours(subjects.locations, count * _CANDIDATES_PER_COMPARABLE)
    exists = found.rows >= 0
    rows, candidate = np.unique(np.where(exists, found.rows, found.rows[:, :1]), return_inverse=True)
    sales = training.places[rows]

    # A comparable's own price must not decide its adjustments, and what is equal needs none.
    ours, theirs = (split_predictions(training, inputs, stack, *each) for each in ((subjects, None), (sales, rows)))
    differences = np.log(ours[:, None] / theirs[candidate]) if stack.scale.is_log else ours[:, None] - theirs[candidate]
    equal = np.isclose(inputs.encode(subjects)[:, None], inputs.encode(sales)[candidate], 0, 0, equal_nan=True)
    differences[found.distances == 0, _LOCATION] = 0
    differences[equal[..., len(inputs.columns.each) :].all(axis=2), _TIME] = 0
    differences[..., _FIRST_ATTRIBUTE:][equal[..., : len(inputs.columns.each)]] = 0

    cost = _relative(np.abs(differences).sum(axis=2)) + _NEARNESS * _relative(np.where(exists, found.distances, 0))
    if inputs.date is not None:
        sold = days(sales.table[inputs.date])[candidate]
        cost += _RECENCY * _relative(np.nan_to_num(np.abs(inputs.valuation_days(subjects)[:, None] - sold)))
    cost[~is_first_of_property(training, found, cost)] = np.inf
    best = np.arange(len(cost))[:, None], np.argsort(cost, axis=1, kind="stable")[:, :count]
    cost, differences = cost[best], differences[best]

    chosen = Neighbours(found.distances[best], np.where(np.isfinite(cost), found.rows[best], -1))
    steps = np.stack([differences[..., _TIME], differences[..., _LOCATION], differences[..., _FIRST_ATTRIBUTE:].sum(2)])
    steps, values = stack.scale.back(steps), training.values[chosen.rows]
    adjustments = {
        "adjusted_value": values * steps.prod(axis=0) if stack.scale.is_log else values + steps.sum(axis=0),
        **dict(zip(("time_adjustment", "location_adjustment", "attribute_adjustment"), steps, strict=True)),
    }
    return Choice(chosen, shares(1 / (cost + 0.1)), adjustments)


def _relative(amounts: Floats) -> Floats:
    """Give each row's amounts as multiples of their mean."""
    relative: Floats = amounts / np.maximum(amounts.mean(axis=1, keepdims=True), 1e-12)
    return relative
