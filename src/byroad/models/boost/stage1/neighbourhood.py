"""What a row's neighbours say about it: those nearest by road, and those most alike."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from byroad.models import homes
from byroad.models.boost.numerics import in_batches, usual_size, weighted_medians
from byroad.models.boost.stage1.attribute_index import AttributeIndex, Space
from byroad.models.boost.stage1.neighbour_kernel import NeighbourKernel, Pairs
from byroad.models.boost.stage1.rank_encoding import Profile, RankEncoding
from byroad.models.training import Training
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Floats, Ints, Singles, sample_rows
from byroad.support.kernels import in_chunks

_NEAREST_ALONE, _NEAREST_BESIDE_SIMILAR = 112, 48
_SIMILAR_COUNTS, _GAINS = (0, 16, 56), np.array([0.002, 0.007])  # the first 16 give three quarters of the gain
_TRIAL_ROWS = 5000
_BATCH = 2048  # rows
_PILOT_STEPS, _FEWEST_STEPS, _MOST_STEPS, _ROWS_PER_STEP = 60, 100, 400, 60
_REACH = 10  # usual distances to a neighbour, which count as much as one unit of unlikeness
_DETOUR = 1.25  # of a route over the straight line; the routes to similar rows are not searched
_FAR = 1e6  # metres
_WILDEST = 8.0  # usual residuals
_COUNTS = (3, 10, 30)  # of neighbours in the plain means, besides the mean of all
_N_OTHERS = 1 + (len(_COUNTS) + 1) + 3  # the heaviest neighbour's residual, the plain means, and three quantiles
_CLOSE = 20  # neighbours
_UNKNOWN = np.linspace(0.05, 0.95, 9)  # quantiles of all residuals, which stand for knowing nothing


class NeighbourEstimates(NamedTuple):
    """Estimates of some rows' residuals, and what they rest on."""

    mean: Floats
    median: Floats
    top_share: Floats  # the share of the weight that the heaviest neighbour has
    spread: Floats  # how far the neighbours lie from the mean
    others: Floats  # rows × simpler estimates
    layout: Floats  # rows × measures of how the neighbours lie, and how they differ from the row


def nearest_count(n_attributes: int) -> int:
    """How many of the nearest rows are weighed."""
    return _NEAREST_BESIDE_SIMILAR if n_attributes else _NEAREST_ALONE


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """The training rows' residuals, and how to weigh them."""

    encoding: RankEncoding
    xy: Floats
    residuals: Singles  # in units of `size`
    worth: Singles  # of their attributes, in the same units
    size: float
    kernel: NeighbourKernel
    space: Space | None  # None where similar rows add nothing to the nearest

    def estimate(
        self,
        attributes: Floats,
        worth: Floats,
        xy: Floats,
        nearest: Neighbours,
        groups: Ints | None,
        known_groups: Ints,
    ) -> NeighbourEstimates:
        """With `groups`, the rows are training rows, and each passes over the known rows of its own group."""
        profile = self.encoding.profile_of(attributes, are_known=groups is not None)
        scaled = (worth / self.size).astype(np.float32)
        self._index  # noqa: B018 (built once, before the threads start)

        def pair_up(rows: slice) -> Pairs:
            own = None if groups is None else (groups[rows], known_groups)
            return self._pair_up(profile[rows], scaled[rows], xy[rows], nearest.take(rows), own)

        return self._estimate(pair_up, *nearest.rows.shape)

    def check(self, training: Training, n_attributes: int) -> None:
        count = len(training)
        shapes = self.encoding.known.shape, len(self.encoding.knots), self.xy.shape, self.residuals.shape
        if shapes != ((count, n_attributes), n_attributes, (count, 2), (count,)) or not self.kernel.fits(n_attributes):
            raise ValueError("the neighbours' residuals do not fit the training rows")

    @cached_property
    def _index(self) -> AttributeIndex | None:
        return None if self.space is None else AttributeIndex(self.space, self.encoding, self.xy)

    @cached_property
    def _unknown(self) -> Singles:
        return np.quantile(self.residuals, _UNKNOWN).astype(np.float32)

    @cached_property
    def _points(self) -> NDArray[np.complex128]:
        return _as_points(self.xy)

    def _pair_up(
        self, profile: Profile, worth: Singles, xy: Floats, nearest: Neighbours, groups: tuple[Ints, Ints] | None
    ) -> Pairs:
        """Give the nearest, then the similar rows that are not among them. `groups` has these rows' and the known."""
        rows, count = np.ascontiguousarray(nearest.rows, np.int32), nearest.rows.shape[1]
        if self._index is not None:
            similar = self._index.find(profile, xy).astype(np.int32)
            if groups is not None:
                similar[groups[1][similar] == groups[0][:, None]] = -1
            similar[(rows.T[:, :, None] == similar).any(axis=0)] = -1
            rows = np.hstack([rows, similar])
        straight = np.abs((self._points.take(rows) - _as_points(xy)[:, None]).astype(np.complex64))
        distance = np.minimum(nearest.distances, _FAR).astype(np.float32)
        if self._index is not None:  # they lie at least as far away as the nearest
            furthest = (distance * (nearest.rows >= 0)).max(axis=1, keepdims=True)
            distance = np.hstack([distance, np.clip(_DETOUR * straight[:, count:], furthest, _FAR)])
        np.minimum(straight, distance, out=straight)
        excess = (self.worth.take(rows) - worth[:, None]).clip(-_WILDEST, _WILDEST)
        return Pairs(profile.position, profile.rarity, rows, distance, straight, excess)

    def _estimate(self, pairs_of: Callable[[slice], Pairs], n_rows: int, n_nearest: int) -> NeighbourEstimates:
        def estimate(rows: slice) -> Floats:
            pairs = pairs_of(rows)
            weights, seen = self.kernel.apply(pairs, self.encoding.known, self.residuals)
            plain = self.residuals.take(pairs.neighbours)
            *weighed, heaviest = self._weigh_up(weights, seen, pairs, plain)
            layout, others = _summarise(pairs, plain, n_nearest)
            return np.array([*weighed, *layout, heaviest, *others], float).T

        found = in_batches(estimate, n_rows, _BATCH)
        (mean, median, spread, top_share), layout = found[:, :4].T, found[:, 4:-_N_OTHERS]
        others = self.size * found[:, -_N_OTHERS:]
        return NeighbourEstimates(self.size * mean, self.size * median, top_share, self.size * spread, others, layout)

    def _weigh_up(self, weights: Singles, seen: Singles, pairs: Pairs, plain: Singles) -> list[Singles]:
        """Give the mean, median, spread and top share; what they rest on; and the heaviest neighbour's residual."""
        total, tame = 1 + weights.sum(axis=1), seen.clip(-_WILDEST, _WILDEST)
        mean = np.vecdot(weights, tame) / total
        spread = (1 + np.vecdot(weights, np.abs(tame - mean[:, None]))) / total
        unknown = np.broadcast_to(self._unknown, (len(seen), len(_UNKNOWN)))
        shares = np.full_like(unknown, 1 / len(_UNKNOWN))
        median = weighted_medians(np.hstack([seen, unknown]), np.hstack([weights, shares]))
        heaviest = np.arange(len(seen)), weights.argmax(axis=1)
        top_share, basis = weights[heaviest] / total, [np.log(total)]
        if self.encoding.known.shape[1]:  # how much adjusting there was, and the heaviest neighbour without any
            excess = pairs.excess[heaviest]
            unadjusted = (plain[heaviest] + excess - mean).clip(-_WILDEST, _WILDEST)
            basis += [np.vecdot(weights, pairs.excess) / total, top_share * excess, unadjusted]
        return [mean, median, spread, top_share, *basis, tame[heaviest]]


def fit_neighbourhood(
    training: Training,
    encoding: RankEncoding,
    worth: Floats,
    residuals: Floats,
    rows: Ints,
    loo_correction: Floats,
    nearest: Neighbours,
) -> tuple[Neighbourhood, NeighbourEstimates]:
    """Learn to predict some training `rows`' residuals from the `nearest` of other groups, and estimate them.

    `loo_correction` is how far each of those rows drew its `worth` towards its own value.
    """
    xy, size, known = training.locations.xy, usual_size(residuals), encoding.known
    scaled, worths = (residuals / size).astype(np.float32), (worth / size).astype(np.float32)
    aims = ((residuals[rows] + loo_correction) / size).astype(np.float32)
    own_worth = ((worth[rows] - loo_correction) / size).astype(np.float32)
    profile, tame = encoding.profile(known[rows], are_known=True), scaled.clip(-_WILDEST, _WILDEST)
    unit = float(np.median(nearest.distances[:, :_CLOSE][nearest.rows[:, :_CLOSE] >= 0]).clip(20, _FAR))

    def pair_up(model: Neighbourhood, wanted: Ints) -> Pairs:
        def work(start: int, stop: int) -> Pairs:
            at = wanted[start:stop]
            groups = training.groups[rows[at]], training.groups
            return model._pair_up(profile[at], own_worth[at], xy[rows[at]], nearest.take(at), groups)

        model._index  # noqa: B018 (built once, before the threads start)
        return Pairs.join(in_chunks(work, len(wanted), _BATCH))

    everyone = np.arange(len(rows))
    model = Neighbourhood(encoding, xy, scaled, worths, size, NeighbourKernel.first_guess(known.shape[1], unit), None)
    pairs = pair_up(model, everyone)
    model = replace(model, kernel=model.kernel.centred(pairs, known).improved(pairs, known, tame, aims, _PILOT_STEPS))
    if known.shape[1]:  # what the pilot found to matter says where to look for similar rows, and a sample how many
        n_groups, sample = homes.count(training.groups), sample_rows(len(rows), _TRIAL_ROWS)
        space = Space.design(encoding, *model.kernel.attribute_slopes, n_groups, _REACH * unit, _SIMILAR_COUNTS[-1])
        trial = pair_up(replace(model, space=space), sample)
        weights, seen = model.kernel.apply(trial, known, tame)
        if count := _useful_count(weights, seen, aims[sample], nearest.rows.shape[1]):
            model = replace(model, space=replace(space, count=count))
            pairs = trial if (count, len(sample)) == (space.count, len(rows)) else pair_up(model, everyone)
    steps = int(np.clip(len(rows) / _ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS))
    model = replace(model, kernel=model.kernel.improved(pairs, known, tame, aims, steps))
    return model, model._estimate(pairs.__getitem__, *nearest.rows.shape)


def _useful_count(weights: Singles, seen: Singles, aims: Singles, n_nearest: int) -> int:
    """Searching for similar rows is the slowest step, so their number follows how much they lower the error."""
    nearest, both = (
        np.abs(np.vecdot(weights[:, :count], seen[:, :count]) / (1 + weights[:, :count].sum(axis=1)) - aims).mean()
        for count in (n_nearest, None)
    )
    return _SIMILAR_COUNTS[np.count_nonzero(nearest > (1 + _GAINS) * both)]


def _as_points(xy: Floats) -> NDArray[np.complex128]:
    """As x + iy, a point is fetched and measured in one step."""
    return np.ascontiguousarray(xy).view(np.complex128)[:, 0]


def _summarise(pairs: Pairs, seen: Singles, count: int) -> tuple[list[Singles], list[Singles]]:
    """Give plain summaries of the nearest `count`: how closely they stand, and their residuals."""
    distance, straight, exists = pairs.distance[:, :count], pairs.straight[:, :count], pairs.neighbours[:, :count] >= 0
    tame, nearness = seen[:, :count].clip(-_WILDEST, _WILDEST) * exists, 1 / (distance + 20)
    last = [min(k, count) - 1 for k in (*_COUNTS, count)]
    means = [np.vecdot(nearness[:, : k + 1], tame[:, : k + 1]) / nearness[:, : k + 1].sum(axis=1) for k in last]
    quantiles = np.sort(tame[:, :_CLOSE], axis=1)[:, [min(count, _CLOSE) * tenths // 10 for tenths in (1, 5, 9)]]
    detour = np.log((distance[:, :_CLOSE] + 10).sum(axis=1) / (straight[:, :_CLOSE] + 10).sum(axis=1))
    spacing = np.log1p(np.sort(straight, axis=1)[:, [0, *last]])
    return [*spacing.T, detour], [*means, *quantiles.T]
