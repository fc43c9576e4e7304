"""Kriging on the likeness of streets, for quantities such as traffic and pollution that follow them.

The algebra is dense, so many rows are cut into overlapping tiles, each kriged by itself.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from byroad.models.boost.stage1.street_covariance import Sites, StreetCovariance, fit_covariance
from byroad.models.training import Training
from byroad.network.features.strokes import find_strokes, headings
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Ints, Singles, sample_rows
from byroad.support.kernels import in_chunks

_CORE, _TILE = 400, 700  # the most sites that a tile answers for, and that it sees
_TUNING_TILES = 4
_SAME_SITE = 50.0  # metres along an edge
_COMMON = 0.02  # a class of road needs this share of the rows to count as a measure
_FURTHEST = 4.0  # standard deviations
_SIGHT = 20.0  # metres to either side that give a location's heading
_BATCH = 64  # rows whose covariances fit in the processor's cache


@dataclass(frozen=True, eq=False)
class Scaling:
    """Turns street measures into standardised numbers, with a column for each common class of road."""

    column: Ints
    level: Ints  # the category's code; -1 for a column of numbers
    centre: Floats
    spread: Floats

    @classmethod
    def describe(cls, table: pd.DataFrame) -> Scaling:
        found: list[tuple[float, ...]] = []
        for at, (_, cells) in enumerate(table.items()):
            if cells.dtype == "category":
                shares = np.bincount(cells.cat.codes + 1)[1:] / len(cells)
                found += [(at, code, 0.0, 1.0) for code in np.flatnonzero((shares > _COMMON) & (shares < 1)).tolist()]
            elif cells.std() > 0.01:
                found.append((at, -1, cells.mean(), cells.std()))
        column, level, centre, spread = np.array(found or [(0, -1, 0, 1)], float).T.copy()
        return cls(column.astype(np.int64), level.astype(np.int64), centre, spread)

    def sites(self, network: Network, locations: Locations, table: pd.DataFrame) -> Sites:
        """With no measures, only position counts, which gives straight-line kriging."""
        if table.columns.empty:
            blank = np.zeros(len(locations))
            return Sites(blank[:, None], locations.xy, blank.astype(np.int32), blank)
        raw = np.column_stack([cells.cat.codes if cells.dtype == "category" else cells for _, cells in table.items()])
        numbers = np.where(self.level < 0, raw[:, self.column], raw[:, self.column] == self.level)
        measures = np.nan_to_num((numbers - self.centre) / self.spread).clip(-_FURTHEST, _FURTHEST)
        edge, offset = locations.edge, locations.offset
        behind, ahead = np.maximum(offset - _SIGHT, 0), np.minimum(offset + _SIGHT, network.edge_length[edge])
        return Sites(measures, locations.xy, network.cached(find_strokes)[edge], headings(network, edge, behind, ahead))


@dataclass(frozen=True, eq=False)
class StreetGP:
    """A fitted model. A place is predicted by the tile that answers for its nearest site."""

    scaling: Scaling
    covariance: StreetCovariance
    sites: Sites
    site_tile: Ints
    members: Ints  # tiles × the sites that each sees
    alpha: Floats  # K⁻¹ (values − mean), in the same shape
    mean: float
    held_out: Floats  # each training row, predicted without its own group

    def predict(self, network: Network, locations: Locations, streets: pd.DataFrame) -> Floats:
        """Predict locations, given their `measure_streets`."""
        asked, values = self.scaling.sites(network, locations, streets), np.empty(len(locations))
        tiles = self.site_tile[self._tree.query(asked.xy)[1]]
        order = np.argsort(tiles, kind="stable")

        def work(start: int, stop: int) -> None:
            chunk = order[start:stop]
            for tile in np.unique(tiles[chunk]):
                known, rows = self.sites[self.members[tile]], chunk[tiles[chunk] == tile]
                for batch in np.array_split(rows, len(rows) // _BATCH + 1):
                    values[batch] = (self.covariance.between(asked[batch], known) * self.alpha[tile]).sum(axis=1)

        in_chunks(work, len(asked))
        return self.mean + values

    def check(self, training: Training) -> None:
        """Raise ValueError unless the arrays fit together."""
        count = len(self.sites)
        if not (
            self.held_out.shape == training.values.shape
            and self.site_tile.shape == (count,)
            and self.alpha.shape == self.members.shape
            and self.sites.measures.shape == (count, len(self.scaling.column))
            and np.isin(self.members, np.arange(count)).all()
            and np.isin(self.site_tile, np.arange(len(self.members))).all()
        ):
            raise ValueError("the street model does not fit its training rows")

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.sites.xy)


def fit_street_gp(training: Training, values: Floats, streets: pd.DataFrame) -> StreetGP:
    """Fit to a value for each training row, given the rows' `measure_streets`."""
    # A group's repeats at one spot are one site, lest their agreement pass for a lack of noise.
    locations = training.locations
    keys = np.column_stack([training.groups, locations.edge, locations.offset // _SAME_SITE])
    _, rows, row_site = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    means, groups = np.bincount(row_site, values) / np.bincount(row_site), training.groups[rows]
    mean = float(means.mean())
    scaling, centred = Scaling.describe(streets.iloc[rows]), means - mean
    sites = scaling.sites(training.network, locations[rows], streets.iloc[rows])

    cores = _halve(sites.xy, np.arange(len(sites)))
    tuning = [cores[at] for at in sample_rows(len(cores), _TUNING_TILES)]
    covariance = fit_covariance([(sites[core], centred[core] / (centred.std() or 1.0)) for core in tuning])

    members = _surround(sites.xy, cores)
    alpha, errors, site_tile = np.empty(members.shape), np.empty(len(sites)), np.empty(len(sites), np.int64)

    def solve(start: int, stop: int) -> None:
        for tile in range(start, stop):
            core, seen = cores[tile], members[tile]
            inverse, _ = covariance.invert(covariance.between(sites[seen], sites[seen]))
            alpha[tile], site_tile[core] = inverse @ centred[seen], tile
            errors[core] = _errors_without_group(inverse, alpha[tile], groups[seen])[: len(core)]

    in_chunks(solve, len(cores), smallest=1)
    return StreetGP(scaling, covariance, sites, site_tile, members, alpha, mean, (means - errors)[row_site])


def _halve(xy: Floats, rows: Ints) -> list[Ints]:
    """Cut rows across their longer side until each part is small enough for a tile."""
    if len(rows) <= _CORE:
        return [rows]
    ordered = rows[np.argsort(xy[rows, np.ptp(xy[rows], axis=0).argmax()], kind="stable")]
    return [part for half in np.array_split(ordered, 2) for part in _halve(xy, half)]


def _surround(xy: Floats, cores: list[Ints]) -> Ints:
    """Give each core followed by the other sites that lie nearest to its middle."""
    size = min(_TILE, len(xy))
    _, nearest = cKDTree(xy).query([xy[core].mean(axis=0) for core in cores], k=range(1, size + 1))
    return np.array([pd.unique(np.concatenate(both))[:size] for both in zip(cores, nearest, strict=True)])


def _errors_without_group(inverse: Singles, alpha: Floats, groups: Ints) -> Floats:
    """For a group g, they are (K⁻¹[g, g])⁻¹ α[g]."""
    errors = alpha / inverse.diagonal()
    names, counts = np.unique(groups, return_counts=True)
    for group in names[counts > 1]:
        own = np.flatnonzero(groups == group)
        errors[own] = np.linalg.solve(inverse[np.ix_(own, own)], alpha[own])
    return errors
