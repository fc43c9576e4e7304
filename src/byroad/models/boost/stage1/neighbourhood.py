"""What a row's neighbours say about it: those nearest by road, and those most alike."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from byroad.models.boost.numerics import in_batches, usual_size, weighted_medians
from byroad.models.boost.stage1.attribute_index import AttributeIndex, Space
from byroad.models.boost.stage1.neighbour_kernel import NeighbourKernel, Pairs
from byroad.models.boost.stage1.rank_encoding import Profile, RankEncoding
from byroad.models.training import Training
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Floats, Ints, Singles

_NEAREST_ALONE, _NEAREST_BESIDE_SIMILAR = 112, 48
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
    layout: Floats  # rows × measures of how the neighbours lie


def nearest_count(n_attributes: int) -> int:
    """How many of the nearest rows are weighed."""
    return _NEAREST_BESIDE_SIMILAR if n_attributes else _NEAREST_ALONE


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """The training rows' residuals, and how to weigh them."""

    encoding: RankEncoding
    xy: Floats
    residuals: Singles  # in units of `size`
    size: float
    kernel: NeighbourKernel
    space: Space | None  # None without attributes

    def estimate(
        self, attributes: Floats, xy: Floats, nearest: Neighbours, groups: Ints | None, known_groups: Ints
    ) -> NeighbourEstimates:
        """With `groups`, the rows are training rows, and each passes over the known rows of its own group."""
        profile = self.encoding.profile(self.encoding.positions(attributes), are_known=groups is not None)
        candidates = self._candidates(profile, xy, nearest, groups, known_groups)
        return self._estimate(_pair_up(profile, xy, candidates, self.xy), nearest)

    def check(self, training: Training, n_attributes: int) -> None:
        count = len(training)
        shapes = self.encoding.known.shape, len(self.encoding.knots), self.xy.shape, self.residuals.shape
        if shapes != ((count, n_attributes), n_attributes, (count, 2), (count,)):
            raise ValueError("the neighbours' residuals do not fit the training rows")

    @cached_property
    def _index(self) -> AttributeIndex | None:
        return None if self.space is None else AttributeIndex(self.space, self.encoding, self.xy)

    @cached_property
    def _unknown(self) -> Singles:
        return np.quantile(self.residuals, _UNKNOWN).astype(np.float32)

    def _candidates(
        self, profile: Profile, xy: Floats, nearest: Neighbours, groups: Ints | None, known_groups: Ints
    ) -> Neighbours:
        """Add the similar rows that are not among the nearest, and so lie at least as far away."""
        if (index := self._index) is None:
            return nearest

        def find(batch: slice) -> Ints:
            found = index.find(Profile(*(part[batch] for part in profile)), xy[batch])
            unwanted = (found[:, :, None] == nearest.rows[batch, None]).any(axis=2)
            if groups is not None:
                unwanted |= known_groups[found] == groups[batch, None]
            return np.where(unwanted, -1, found).astype(np.int32)

        rows = in_batches(find, len(xy))
        furthest = np.where(nearest.rows < 0, 0, nearest.distances).max(axis=1, keepdims=True)
        distances = np.maximum(_DETOUR * _straight(xy, self.xy, rows), furthest)
        return Neighbours(np.hstack([nearest.distances, distances]), np.hstack([nearest.rows, rows]))

    def _estimate(self, pairs: Pairs, nearest: Neighbours) -> NeighbourEstimates:
        count = nearest.rows.shape[1]

        def estimate(batch: slice) -> Floats:
            some = pairs[batch]
            weights, seen = self.kernel.weights(some, self.encoding.known), self.residuals[some.neighbours]
            return np.column_stack([*self._weigh_up(weights, seen), *_summarise(some, seen, count)]).astype(float)

        mean, median, spread, top_share, weight, *rest = in_batches(estimate, len(pairs.neighbours)).T
        others, layout = np.split(np.column_stack([*rest, weight]), [_N_OTHERS], axis=1)
        return NeighbourEstimates(
            self.size * mean, self.size * median, top_share, self.size * spread, self.size * others, layout
        )

    def _weigh_up(self, weights: Singles, seen: Singles) -> list[Singles]:
        total, tame = 1 + weights.sum(axis=1), seen.clip(-_WILDEST, _WILDEST)
        mean = (weights * tame).sum(axis=1) / total
        spread = (1 + (weights * np.abs(tame - mean[:, None])).sum(axis=1)) / total
        unknown = np.broadcast_to(self._unknown, (len(seen), len(_UNKNOWN)))
        shares = np.full_like(unknown, 1 / len(_UNKNOWN))
        median = weighted_medians(np.hstack([seen, unknown]), np.hstack([weights, shares]))
        heaviest = np.take_along_axis(tame, weights.argmax(axis=1, keepdims=True), 1)[:, 0]
        return [mean, median, spread, weights.max(axis=1) / total, np.log(total), heaviest]


def fit_neighbourhood(
    training: Training, encoding: RankEncoding, residuals: Floats, rows: Ints, own: Floats, nearest: Neighbours
) -> tuple[Neighbourhood, NeighbourEstimates]:
    """Learn to predict some training `rows`' `own` residuals from the `nearest` of other groups, and estimate them."""
    xy, size = training.locations.xy, usual_size(residuals)
    scaled, known = (residuals / size).astype(np.float32), encoding.known
    profile = encoding.profile(known[rows], are_known=True)
    tame, aims = scaled.clip(-_WILDEST, _WILDEST), (own / size).astype(np.float32)
    pairs = _pair_up(profile, xy[rows], nearest, xy)
    unit = float(np.median(pairs.distance[:, :_CLOSE][pairs.neighbours[:, :_CLOSE] >= 0]).clip(20))
    kernel = NeighbourKernel.first_guess(pairs, known, unit).improved(pairs, known, tame, aims, _PILOT_STEPS)

    # What the pilot found to matter says where to look for similar rows.
    n_groups = int(training.groups.max()) + 1
    space = Space.design(encoding, *kernel.attribute_slopes, n_groups, _REACH * unit) if known.shape[1] else None
    pilot = Neighbourhood(encoding, xy, scaled, size, kernel, space)
    pairs = _pair_up(
        profile, xy[rows], pilot._candidates(profile, xy[rows], nearest, training.groups[rows], training.groups), xy
    )
    steps = int(np.clip(len(rows) / _ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS))
    fitted = replace(pilot, kernel=kernel.improved(pairs, known, tame, aims, steps))
    return fitted, fitted._estimate(pairs, nearest)


def _pair_up(profile: Profile, xy: Floats, found: Neighbours, known_xy: Floats) -> Pairs:
    distance = np.minimum(found.distances, _FAR).astype(np.float32)
    straight = np.minimum(_straight(xy, known_xy, found.rows), distance)
    return Pairs(profile.position, profile.rarity, found.rows, distance, straight)


def _straight(xy: Floats, known_xy: Floats, rows: Ints) -> Singles:
    east, north = ((known_xy[:, axis][rows] - xy[:, axis, None]).astype(np.float32) for axis in (0, 1))
    distances: Singles = np.sqrt(east * east + north * north)
    return distances


def _summarise(pairs: Pairs, seen: Singles, count: int) -> list[Singles]:
    """Give plain summaries of the nearest `count`: their residuals, then how closely they stand."""
    distance, straight, exists = pairs.distance[:, :count], pairs.straight[:, :count], pairs.neighbours[:, :count] >= 0
    tame, nearness = seen[:, :count].clip(-_WILDEST, _WILDEST) * exists, 1 / (distance + 20)
    last = [min(k, count) - 1 for k in (*_COUNTS, count)]
    means = np.cumsum(nearness * tame, axis=1)[:, last] / np.cumsum(nearness, axis=1)[:, last]
    quantiles = np.sort(tame[:, :_CLOSE], axis=1)[:, [min(count, _CLOSE) * tenths // 10 for tenths in (1, 5, 9)]]
    detour = np.log((distance[:, :_CLOSE] + 10).sum(axis=1) / (straight[:, :_CLOSE] + 10).sum(axis=1))
    spacing = np.log1p(np.sort(straight, axis=1)[:, [0, *last]])
    return [*means.T, *quantiles.T, *spacing.T, detour]
