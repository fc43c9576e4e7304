"""Lay the first stage's evidence out as a table for each kind of learner."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from byroad.models.boost.basis import Basis
from byroad.models.boost.stage1.first_stage import Evidence
from byroad.support.arrays import Bools, Floats, Singles

_ANGLES = np.arange(4) * np.pi / 4  # trees cut the map along these directions
_PLAIN_COLUMNS = len(_ANGLES) + 1
_STREET_WEIGHT = 0.4  # the street measures are many and mostly weak, so the networks take them scaled down
_FURTHEST = 4.0  # standard deviations


class Tables(NamedTuple):
    """The attributes come first in each."""

    full: Singles  # for trees
    smooth: Singles  # for networks
    plain: Singles  # nothing of the neighbours or the streets


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """How to standardise all that is known of a row besides its attributes."""

    centre: Floats
    stretch: Floats

    @classmethod
    def describe(cls, evidence: Evidence, start: Floats) -> DesignMatrix:
        columns, is_class = np.ma.masked_invalid(np.column_stack(_gather(evidence, start))), _is_road_class(evidence)
        weight = np.pad(_STREET_WEIGHT * ~is_class, (columns.shape[1] - len(is_class), 0), constant_values=1)
        spread = columns.std(axis=0).filled(0)
        return cls(columns.mean(axis=0).filled(0), weight / np.where(spread > 1e-6, spread, np.inf))

    def tables(self, evidence: Evidence, start: Floats, basis: Basis) -> Callable[[slice], Tables]:
        """Give a function that lays out some of the rows. `start` is the first stage's estimate."""
        gathered = _gather(evidence, start)

        def of(rows: slice) -> Tables:
            attributes, columns = evidence.attributes[rows], np.array([column[rows] for column in gathered], float)
            standard = ((columns - self.centre[:, None]) * self.stretch[:, None]).astype(np.float32)
            standard[np.isnan(standard)] = 0
            full = np.vstack([attributes.T, columns], dtype=np.float32).T
            smooth = np.hstack([basis.expand(attributes), standard.clip(-_FURTHEST, _FURTHEST).T])
            return Tables(full, np.ascontiguousarray(smooth), full[:, : attributes.shape[1] + _PLAIN_COLUMNS])

        return of

    def categories(self, evidence: Evidence, is_category: Bools) -> list[int]:
        """List the full table's columns of categories, given which attributes are such."""
        is_class = _is_road_class(evidence)
        return np.flatnonzero([*is_category, *np.pad(is_class, (len(self.centre) - len(is_class), 0))]).tolist()


def _gather(evidence: Evidence, start: Floats) -> list[NDArray[Any]]:
    """List the columns. The position and the attributes' worth come first, and the street measures last."""
    neighbours, located, (x, y) = evidence.neighbours, start - evidence.worth, evidence.xy.T
    turned = [x * np.cos(angle) + y * np.sin(angle) for angle in _ANGLES]
    estimates = [
        each - located for each in (neighbours.mean, neighbours.median, *evidence.kriged.T, *neighbours.others.T)
    ]
    trust = neighbours.top_share, neighbours.spread, evidence.variance, *neighbours.layout.T
    codes = {name: evidence.streets[name].cat.codes for name in evidence.streets.columns[_is_road_class(evidence)]}
    streets = evidence.streets.assign(**codes).to_numpy().T
    return [*turned, evidence.worth, start, located, *estimates, *trust, *streets]


def _is_road_class(evidence: Evidence) -> Bools:
    return np.array([dtype == "category" for dtype in evidence.streets.dtypes], bool)
