"""Training rows and new places as the street Gaussian process sees them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from byroad.models.boost.numerics import differ
from byroad.models.training import Training
from byroad.network.features.strokes import find_strokes, headings
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.support.arrays import Bools, Floats, Ints

_SAME_SITE = 50.0  # metres along an edge
_CHANGES = 0.1  # of the rows; a few sites may have been rebuilt
_COMMON = 0.02  # a category needs this share of the sites to count as a feature
_FURTHEST = 4.0  # standard deviations
_SIGHT = 20.0  # metres to either side that give a location's heading


@dataclass(frozen=True, eq=False)
class Sites:
    """Places, as the covariance sees them."""

    features: Floats  # standardised street measures, and then attributes
    xy: Floats
    stroke: Ints
    heading: Floats  # radians

    def __len__(self) -> int:
        return len(self.stroke)

    def __getitem__(self, rows: Ints | slice) -> Sites:
        return Sites(self.features[rows], self.xy[rows], self.stroke[rows], self.heading[rows])


@dataclass(frozen=True, eq=False)
class Scaling:
    """Turns street measures and attributes into standardised features, with one for each common category."""

    column: Ints
    level: Floats  # the category's code; NaN for a column of numbers
    centre: Floats
    spread: Floats

    @classmethod
    def describe(cls, streets: pd.DataFrame, attributes: Floats, is_category: Bools) -> Scaling:
        found: list[tuple[float, ...]] = []
        are_categories = [*(dtype == "category" for dtype in streets.dtypes), *is_category]
        for at, cells in enumerate(_join(streets, attributes).T):
            known = cells[~np.isnan(cells)]
            if are_categories[at]:
                codes, counts = np.unique(known[known >= 0], return_counts=True)
                found += [(at, code, 0, 1) for code in codes[(counts > _COMMON * len(cells)) & (counts < len(cells))]]
            elif len(known) and known.std() > 0.01 * (at < streets.shape[1]):  # a measure's rounding is no feature
                found.append((at, np.nan, known.mean(), known.std()))
        column, level, centre, spread = np.reshape(found, (-1, 4)).T.copy()
        return cls(column.astype(np.int64), level, centre, spread)

    def sites(self, network: Network, locations: Locations, streets: pd.DataFrame, attributes: Floats) -> Sites:
        """Without street measures, neither strokes nor headings count, which gives straight-line kriging."""
        cells = _join(streets, attributes)[:, self.column]
        numbers = np.where(np.isnan(self.level), cells, cells == self.level)
        features = np.nan_to_num((numbers - self.centre) / self.spread).clip(-_FURTHEST, _FURTHEST)
        if streets.columns.empty:
            return Sites(features, locations.xy, np.zeros(len(locations), np.int32), np.zeros(len(locations)))
        edge, offset = locations.edge, locations.offset
        behind, ahead = np.maximum(offset - _SIGHT, 0), np.minimum(offset + _SIGHT, network.edge_length[edge])
        return Sites(features, locations.xy, network.cached(find_strokes)[edge], headings(network, edge, behind, ahead))


@dataclass(frozen=True, eq=False)
class SiteRows:
    """A group's repeats at one spot are one site, lest their agreement pass for a lack of noise."""

    first: Ints  # each site's first training row
    site: Ints  # of each training row

    @classmethod
    def find(cls, training: Training) -> SiteRows:
        keys = np.column_stack([training.groups, training.locations.edge, training.locations.offset // _SAME_SITE])
        _, first, site = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        return cls(first, site)

    def means(self, values: Floats) -> Floats:
        """Give each site's mean of a value for each row."""
        return np.bincount(self.site, values) / np.bincount(self.site)

    def varies(self, attributes: Floats) -> Bools:
        """Mark the attributes that belong to a reading and not to its site, such as the day's weather."""
        return np.asarray(differ(attributes, attributes[self.first[self.site]]).mean(axis=0) > _CHANGES)


def split_into_blocks(xy: Floats, most: int) -> list[Ints]:
    """Halve the rows across their longer side until no part has more than `most`."""
    if len(xy) <= most:
        return [np.arange(len(xy))]
    halves = np.array_split(np.argsort(xy[:, np.ptp(xy, axis=0).argmax()], kind="stable"), 2)
    return [half[part] for half in halves for part in split_into_blocks(xy[half], most)]


def half_ranked(values: Floats) -> Floats:
    """Standardise values and bring them halfway to their ranks, so that a few wild ones can't steer a likelihood."""
    return _standardised(_standardised(values) + _standardised(pd.Series(values).rank().to_numpy()))


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1.0))


def _join(streets: pd.DataFrame, attributes: Floats) -> Floats:
    measures = [cells.cat.codes if cells.dtype == "category" else cells for _, cells in streets.items()]
    return np.column_stack([*measures, attributes])
