"""Spell attributes out as ramps, logarithms and indicators, for the learners that need smooth inputs."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from byroad.models.boost.numerics import runs_of_rows
from byroad.support.arrays import Bools, Floats, Ints, Singles

_KNOTS = (0.002, *np.linspace(0, 1, 7)[1:-1], 0.95, 0.998)  # quantiles
_GAP = -np.inf  # a level that, unlike NaN, equals itself
_FEWEST_ROWS = 3  # for a level to get an indicator
_MOST_INDICATORS, _MOST_PER_COLUMN = 1000, 100
_FURTHEST = 4.0  # standard deviations
_DAYS_PER_PIECE, _ROWS_PER_PIECE, _MOST_PIECES = 45, 100, 60


@dataclass(frozen=True, eq=False)
class Basis:
    """Each term depends on one attribute, and is flat outside the range that was seen."""

    fill: Floats  # for each attribute: what stands in for a gap
    origin: Floats  # for each attribute: what is subtracted before taking the logarithm
    source: Ints  # for each ramp: its attribute, or that plus their number for the logarithm
    bounds: Floats  # ramps × (low, high, width)
    indicated: Ints  # for each indicator: its attribute
    level: Floats

    @classmethod
    def describe(cls, attributes: Floats, is_category: Bools, dated: bool) -> Basis:
        """Place the knots by quantiles. With `dated`, the last attribute is the day."""
        count = len(is_category)
        fill, origin = np.zeros((2, count))
        ramps: list[tuple[float, ...]] = []
        levels: list[tuple[float, ...]] = []
        most_levels = min(_MOST_PER_COLUMN, _MOST_INDICATORS // max(int(is_category.sum()), 1))
        for at, cells in enumerate(attributes.T):
            known = cells[~np.isnan(cells)]
            if len(cells) - len(known) >= _FEWEST_ROWS:
                levels.append((at, _GAP))
            distinct, counts = np.unique(known, return_counts=True)
            if is_category[at]:
                levels += [(at, level) for level in distinct[counts >= _FEWEST_ROWS][:most_levels]]
            elif len(distinct) > 1:
                is_day = dated and at == count - 1
                fill[at], origin[at] = np.median(known), _origin(distinct, is_day)
                knots = _day_knots(known) if is_day else _knots(known, distinct)
                ramps += [(at, low, high, high - low) for low, high in pairwise(knots)]
                if len(distinct) > 2:
                    ramps.append((count + at, *_standard_range(_log(known - origin[at]))))
        ramp_table, level_table = np.reshape(ramps, (-1, 4)), np.reshape(levels, (-1, 2))
        source, indicated = ramp_table[:, 0].astype(np.int64), level_table[:, 0].astype(np.int64)
        return cls(fill, origin, source, ramp_table[:, 1:].copy(), indicated, level_table[:, 1].copy())

    @property
    def attribute(self) -> Ints:
        """The attribute that each term depends on."""
        return np.concatenate([self.source % max(len(self.fill), 1), self.indicated])

    def expand(self, attributes: Floats) -> Singles:
        """Give each row's terms."""
        first, run = runs_of_rows(attributes)
        return self._expand(attributes) if len(first) == len(run) else self._expand(attributes[first]).take(run, axis=0)

    def _expand(self, attributes: Floats) -> Singles:
        """Work on whole columns, in single precision once each is measured from its middle."""
        cells, (low, high, width) = np.ascontiguousarray(attributes.T), self.bounds.T[:, :, None]
        gaps, fill, origin = np.isnan(cells), self.fill[:, None], self.origin[:, None]
        filled, middle = np.where(gaps, fill, cells), np.vstack([fill, _log(fill - origin)])
        sources = (np.vstack([filled, _log(filled - origin)]) - middle).astype(np.float32)
        terms = np.empty((len(self.source) + len(self.indicated), len(attributes)), np.float32)
        ramps, half = terms[: len(self.source)], ((high - low) / 2).astype(np.float32)
        np.subtract(sources[self.source], ((low + high) / 2 - middle[self.source]).astype(np.float32), out=ramps)
        np.minimum(np.maximum(ramps, -half, out=ramps), half, out=ramps)
        ramps /= width.astype(np.float32)
        terms[len(self.source) :] = np.where(gaps, _GAP, cells)[self.indicated] == self.level[:, None]
        return np.ascontiguousarray(terms.T)


def _knots(known: Floats, distinct: Floats) -> Floats:
    knots = distinct if len(distinct) <= len(_KNOTS) + 1 else np.unique(np.quantile(known, _KNOTS, method="nearest"))
    return knots if len(knots) > 1 else distinct[[0, -1]]


def _day_knots(days: Floats) -> Floats:
    pieces = int(min(np.ptp(days) / _DAYS_PER_PIECE, len(days) / _ROWS_PER_PIECE, _MOST_PIECES)) + 1
    return np.unique(np.quantile(days, np.linspace(0, 1, pieces + 1), method="nearest"))


def _origin(distinct: Floats, is_day: bool) -> float:
    """A day's origin lies so far back that its logarithm is a straight trend."""
    if is_day:
        return float(distinct[0] - 100 * np.ptp(distinct))
    return 0.0 if distinct[0] > 0 else float(distinct[0] - np.median(np.diff(distinct)))


def _standard_range(values: Floats) -> tuple[float, float, float]:
    centre, spread = values.mean(), values.std() or 1.0
    return max(values.min(), centre - _FURTHEST * spread), min(values.max(), centre + _FURTHEST * spread), spread


def _log(values: Floats) -> Floats:
    return np.log(np.maximum(values, np.finfo(float).tiny))
