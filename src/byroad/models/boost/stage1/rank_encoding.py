"""Put attributes on one scale, on which two rows can be compared."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from byroad.models.boost.numerics import runs_of_rows
from byroad.support.arrays import Bools, Floats, Ints, Singles

APART = 3.0  # two categories, a gap and a value, or the least and the greatest number
_KNOTS = 256
_PSEUDO_COUNT = 3
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


@dataclass(frozen=True, eq=False)
class Profile:
    """Rows × attributes."""

    position: Singles
    rarity: Singles  # sharing a rare value, such as one landlord's number of flats, says more than a common one
    angle: Singles  # far apart for values that differ at all

    def __getitem__(self, rows: Ints | slice) -> Profile:
        return Profile(self.position[rows], self.rarity[rows], self.angle[rows])


@dataclass(frozen=True, eq=False)
class RankEncoding:
    """Numbers go by their rank among the known rows."""

    knots: tuple[Floats, ...]  # for each attribute, 2 × knots: values and their positions; none for a category
    known: Singles  # the positions of the training rows

    @classmethod
    def describe(cls, attributes: Floats, is_category: Bools) -> RankEncoding:
        columns = zip(attributes.T, is_category, strict=True)
        knots = tuple(np.empty((2, 0)) if category else _rank_knots(cells) for cells, category in columns)
        return cls(knots, _positions(knots, attributes))

    @property
    def is_category(self) -> Bools:
        return np.array([not knots.size for knots in self.knots], bool)

    @property
    def n_distinct(self) -> Ints:
        return np.array([len(values) for values, _ in self._counts], int)

    def profile_of(self, attributes: Floats, are_known: bool) -> Profile:
        first, run = runs_of_rows(attributes)
        return self.profile(_positions(self.knots, attributes[first]), are_known)[run]

    def profile(self, position: Singles, are_known: bool) -> Profile:
        """A row that is among the known ones does not count itself."""
        others, index = np.empty((2, *position.shape), np.float32)
        for at, (values, counts) in enumerate(self._counts):
            index[:, at] = found = np.searchsorted(values, position[:, at]).clip(max=len(values) - 1)
            others[:, at] = counts[found] * (values[found] == position[:, at]) - are_known
        rarity = -0.5 * np.log((others + _PSEUDO_COUNT) / (len(self.known) + _PSEUDO_COUNT))
        return Profile(position, rarity, index * _GOLDEN_ANGLE)

    @cached_property
    def _counts(self) -> list[tuple[Singles, Ints]]:
        return [np.unique(cells, return_counts=True) for cells in self.known.T]


def _rank_knots(cells: Floats) -> Floats:
    ordered = np.sort(cells[~np.isnan(cells)])
    values = np.unique(np.concatenate([ordered[:: len(ordered) // _KNOTS + 1], ordered[-1:]]))
    ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
    return np.array([values, APART * ranks / max(2 * len(ordered), 1)])


def _positions(knots: tuple[Floats, ...], attributes: Floats) -> Singles:
    positions = np.empty(attributes.shape, np.float32)
    for at, (values, ranks) in enumerate(knots):
        positions[:, at] = np.interp(attributes[:, at], values, ranks) if len(values) else APART * attributes[:, at]
    positions[np.isnan(attributes)] = -APART
    return positions
