"""Choose comparables as a valuer would, and adjust each one's value to the subject."""

from __future__ import annotations

import numpy as np

from byroad.models.boost.contributions import attribute_effects, location_and_time
from byroad.models.boost.predictor import Predictor
from byroad.models.comparables import LARGE_ADJUSTMENT, Choice, is_first_of_property, rows_for, shares
from byroad.models.training import Places
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Bools, Floats, Ints

_CANDIDATES, _SHORTLIST = 200, 15  # properties; more where many comparables are wanted
# What these count, beside a gross adjustment of the usual size.
_NET, _NEARNESS, _RECENCY, _LARGE = 0.5, 0.3, 0.15, 2.0
_CELLS = 2_000_000  # of subjects × candidates × attributes held at once


def valuers_choice(model: Predictor, subjects: Places, count: int, own: Ints) -> Choice:
    """Prefer the sales that need the least adjustment, and then those that are near and recent.

    Attributes are cheap to price and a location is not, so only a shortlist is adjusted in full.
    `own` has each subject's own group, which is passed over.
    """
    training, inputs, scale = model.training, model.inputs, model.fitted.scale
    candidates = _CANDIDATES if model.attributes else _SHORTLIST  # only attributes make a far sale worth a look
    found = training.neighbours(subjects.locations, rows_for(training, max(candidates, 4 * count)), own)
    rows, candidate = np.unique(found.rows.clip(0), return_inverse=True)
    sales, values, exists = model.as_if_unsold(rows), training.values[found.rows], found.rows >= 0
    ours, theirs = attribute_effects(model, subjects), attribute_effects(model, sales)
    age = np.abs(inputs.spans(subjects).middle[:, None] - inputs.spans(sales).middle[candidate])
    remoteness = _NEARNESS * _relative(found.distances, exists) + _RECENCY * _relative(age, exists)

    def as_share(amounts: Floats, of: Floats) -> Floats:
        """Give adjustments on the model's scale as shares of the values that they adjust."""
        return np.expm1(amounts) if scale.is_log else amounts / np.where(of == 0, np.nan, np.abs(of))

    def cost_of(gross: Floats, net: Floats, usual: Floats, of: Floats) -> Floats:
        size = (gross + _NET * np.abs(net)) / np.maximum(usual, 1e-12)
        cost: Floats = size + _LARGE * (np.abs(as_share(net, of)) > LARGE_ADJUSTMENT)
        return cost

    gross, net = _gross(ours, theirs, candidate), ours.sum(axis=1)[:, None] - theirs.sum(axis=1)[candidate]
    usual = _mean(gross, exists)
    cost = np.where(exists, cost_of(gross, net, usual, values) + remoteness, np.inf)
    cost[~is_first_of_property(training, found, cost)] = np.inf
    listed = _lowest(cost, max(_SHORTLIST, 2 * count))
    exists, distances, values = np.isfinite(cost[listed]), found.distances[listed], values[listed]
    candidate, age = candidate[listed], age[listed]

    time, location = _time_and_location(model, subjects, rows[candidate])
    time[age == 0] = location[distances == 0] = 0
    gross, net = gross[listed] + np.abs(time) + np.abs(location), net[listed] + time + location
    cost = cost_of(gross, net, np.maximum(usual, _mean(gross, exists)), values) + remoteness[listed]
    cost[~exists] = np.inf
    best = _lowest(cost, count)

    time, location, net, values = time[best], location[best], net[best], values[best]
    each = ours[:, None] - theirs[candidate[best]]
    steps = {"time_adjustment": time, "location_adjustment": location, "attribute_adjustment": each.sum(axis=2)}
    lines = np.dstack([time, location, each])
    net_share, gross_share = as_share(net, values), np.abs(as_share(lines, values[..., None])).sum(axis=2)
    adjustments = {
        "adjusted_value": values * np.exp(net) if scale.is_log else values + net,
        **{name: scale.back(step) for name, step in steps.items()},
        "net_adjustment": net_share,
        "gross_adjustment": np.maximum(gross_share, np.abs(net_share)),  # rises compound to more than their sum
        "large_adjustment": np.abs(net_share) > LARGE_ADJUSTMENT,
    }
    chosen = Neighbours(distances[best], np.where(exists[best], rows[candidate[best]], -1))
    by_attribute = dict(zip(inputs.columns.names, np.moveaxis(scale.back(each), 2, 0), strict=True))
    return Choice(chosen, shares(1 / (cost[best] + 0.1)), adjustments, by_attribute)


def _gross(ours: Floats, theirs: Floats, candidate: Ints) -> Floats:
    """Add up the sizes of each candidate's adjustments for its attributes."""
    gross = np.empty(candidate.shape)
    block = _CELLS // max(candidate.shape[1] * ours.shape[1], 1) + 1
    for start in range(0, len(ours), block):
        differences = theirs[candidate[start : start + block]]
        differences -= ours[start : start + block, None]
        gross[start : start + block] = np.abs(differences, out=differences).sum(axis=2)
    return gross


def _time_and_location(model: Predictor, subjects: Places, rows: Ints) -> Floats:
    """Give the two adjustments of each subject's training `rows`, whose own prices must not decide them."""
    needed, where = np.unique(rows, return_inverse=True)
    ours, theirs = (np.array(location_and_time(model, each)) for each in (subjects, model.as_if_unsold(needed)))
    return np.asarray(ours[:, :, None] - theirs[:, where])[::-1]


def _lowest(cost: Floats, count: int) -> tuple[Ints, Ints]:
    """Index each row's `count` lowest costs, in order."""
    return np.arange(len(cost))[:, None], np.argsort(cost, axis=1, kind="stable")[:, :count]


def _mean(amounts: Floats, exists: Bools) -> Floats:
    mean: Floats = amounts.sum(axis=1, where=exists, keepdims=True) / exists.sum(axis=1, keepdims=True).clip(1)
    return mean


def _relative(amounts: Floats, exists: Bools) -> Floats:
    """Give each row's amounts as multiples of their mean."""
    relative: Floats = amounts / np.maximum(_mean(amounts, exists), 1e-12)
    return relative
