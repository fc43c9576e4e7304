"""A Gaussian process over similar streets, for quantities such as traffic and pollution that follow them.

Besides the mean it gives a median, by indicator kriging: the same weights, put on whether each value lies above
each of many thresholds, give a place's distribution. A road is often either a bypass or a lane, and seldom their mean.

The algebra is dense, so many sites are cut into overlapping tiles, each kriged by itself.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from byroad.models.boost.numerics import times
from byroad.models.boost.stage1.street_covariance import StreetCovariance, batches, fit_covariance
from byroad.models.boost.stage1.street_sites import Sites, half_ranked, split_into_blocks
from byroad.support.arrays import Floats, Ints, Singles, sample_rows
from byroad.support.kernels import in_chunks

_ONE_TILE = 2500  # sites; with more, tiles shrink so that solving them all costs about the same
_SMALLEST_TILE = 700
_CORE = 0.6  # the most of a tile's sites that it answers for
_TUNING_BLOCKS, _TUNING_SITES = 4, 520
_QUANTILE_STEPS, _EVEN_STEPS = 24, 8  # between the thresholds
_WINDOW = 0.2, 0.8  # the median is the mean of the quantiles between these, since the distribution is rough


@dataclass(frozen=True, eq=False)
class Thresholds:
    """Spells a value out as the share that it has climbed of each step, from the least value to the greatest."""

    values: Floats
    usual: Floats  # the mean share of each step

    @classmethod
    def describe(cls, values: Floats) -> Thresholds:
        quantiles = np.quantile(values, np.linspace(0, 1, _QUANTILE_STEPS + 1))
        thresholds = np.union1d(quantiles, np.linspace(values.min(), values.max(), _EVEN_STEPS + 1))
        return cls(thresholds, cls(thresholds, np.zeros(1)).indicators(values).mean(axis=0))

    def indicators(self, values: Floats) -> Floats:
        """Give values × steps, less the usual."""
        return np.asarray(((values[:, None] - self.values[:-1]) / np.diff(self.values)).clip(0, 1) - self.usual)

    def summaries(self, indicators: Floats) -> Floats:
        """Give rows × (mean, median, spread) of kriged indicators. No estimate leaves the range that was seen."""
        above, widths, (low, high) = self.usual + indicators, np.diff(self.values), _WINDOW
        shares = above, ((above - low) / (high - low)).clip(0, 1), np.maximum(above * (1 - above), 0)
        mean, median, spread = ((each * widths).sum(axis=1) for each in shares)
        return np.column_stack([self.values[0] + mean.clip(0, widths.sum()), self.values[0] + median, spread])


@dataclass(frozen=True, eq=False)
class StreetGP:
    """A fitted model. A place is predicted by the tile that answers for its nearest site."""

    covariance: StreetCovariance
    thresholds: Thresholds
    sites: Sites
    site_tile: Ints
    members: Ints  # tiles × the sites that each sees
    alpha: Singles  # K⁻¹ indicators: tiles × sites × steps

    def predict(self, asked: Sites) -> Floats:
        """Give places × (mean, median, spread)."""
        indicators = np.empty((len(asked), self.alpha.shape[2]))
        tiles = self.site_tile[self._tree.query(asked.xy)[1]]
        order = np.argsort(tiles, kind="stable")

        def work(start: int, stop: int) -> None:
            chunk = order[start:stop]
            for tile in np.unique(tiles[chunk]):
                known, rows = self.sites[self.members[tile]], chunk[tiles[chunk] == tile]
                for batch in batches(rows, known):
                    indicators[batch] = times(self.covariance.between(asked[batch], known), self.alpha[tile])

        in_chunks(work, len(asked))
        return self.thresholds.summaries(indicators)

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.sites.xy)


def fit_street_gp(sites: Sites, values: Floats, groups: Ints, first: StreetCovariance) -> tuple[StreetGP, Floats]:
    """Fit to a value for each site, and give each one's summaries without its group."""
    blocks, standard = split_into_blocks(sites.xy, _TUNING_SITES), half_ranked(values)
    tuning = [blocks[at] for at in sample_rows(len(blocks), _TUNING_BLOCKS)]
    covariance = fit_covariance([(sites[block], standard[block]) for block in tuning], first)

    size = min(len(sites), max(int(np.sqrt(_ONE_TILE**3 / len(sites))), _SMALLEST_TILE))
    cores = split_into_blocks(sites.xy, size if size == len(sites) else int(_CORE * size))
    members, thresholds = _surround(sites.xy, cores, size), Thresholds.describe(values)
    indicators, site_tile = thresholds.indicators(values), np.empty(len(sites), np.int64)
    alpha, errors = np.empty((*members.shape, indicators.shape[1]), np.float32), np.empty_like(indicators)

    def solve(start: int, stop: int) -> None:
        for tile in range(start, stop):
            core, seen = cores[tile], members[tile]
            inverse, _ = covariance.invert(covariance.within(sites[seen]))
            alpha[tile], site_tile[core] = inverse @ indicators[seen].astype(np.float32), tile
            errors[core] = _errors_without_group(inverse, alpha[tile], groups[seen])[: len(core)]

    in_chunks(solve, len(cores), smallest=1)
    return StreetGP(covariance, thresholds, sites, site_tile, members, alpha), thresholds.summaries(indicators - errors)


def _surround(xy: Floats, cores: list[Ints], size: int) -> Ints:
    """Give each core followed by the other sites that lie nearest to its middle."""
    _, nearest = cKDTree(xy).query([xy[core].mean(axis=0) for core in cores], k=range(1, size + 1))
    return np.array(
        [np.append(core, near[~np.isin(near, core)])[:size] for core, near in zip(cores, nearest, strict=True)]
    )


def _errors_without_group(inverse: Singles, alpha: Singles, groups: Ints) -> Singles:
    """For a group g, they are (K⁻¹[g, g])⁻¹ α[g]."""
    errors = alpha / inverse.diagonal()[:, None]
    names, counts = np.unique(groups, return_counts=True)
    for group in names[counts > 1]:
        own = np.flatnonzero(groups == group)
        errors[own] = np.linalg.solve(inverse[np.ix_(own, own)], alpha[own])
    return errors
