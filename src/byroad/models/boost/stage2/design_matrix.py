"""Lay the first stage's evidence out as a table for each kind of learner."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from byroad.models.boost.basis import Basis
from byroad.models.boost.stage1.first_stage import Evidence
from byroad.support.arrays import Bools, Floats, Singles

_ANGLES = np.arange(4) * np.pi / 4  # trees cut the map along these directions
PLAIN_COLUMNS = len(_ANGLES) + 1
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
        columns, is_class = np.ma.masked_invalid(_gather(evidence, start)), _is_road_class(evidence)
        weight = np.pad(_STREET_WEIGHT * ~is_class, (columns.shape[1] - len(is_class), 0), constant_values=1)
        spread = columns.std(axis=0).filled(0)
        return cls(columns.mean(axis=0).filled(0), weight / np.where(spread > 1e-6, spread, np.inf))

    def tables(self, evidence: Evidence, start: Floats, basis: Basis) -> Tables:
        """`start` is the first stage's estimate."""
        columns = _gather(evidence, start)
        standard = np.nan_to_num((columns - self.centre) * self.stretch).clip(-_FURTHEST, _FURTHEST)
        return Tables(
            full=np.hstack([evidence.attributes, columns], dtype=np.float32),
            smooth=np.hstack([basis.expand(evidence.attributes), standard], dtype=np.float32),
            plain=np.hstack([evidence.attributes, columns[:, :PLAIN_COLUMNS]], dtype=np.float32),
        )

    def categories(self, evidence: Evidence, is_category: Bools) -> list[int]:
        """List the full table's columns of categories, given which attributes are such."""
        is_class = _is_road_class(evidence)
        return np.flatnonzero([*is_category, *np.pad(is_class, (len(self.centre) - len(is_class), 0))]).tolist()


def _gather(evidence: Evidence, start: Floats) -> Floats:
    """The position and the attributes' worth come first, and the street measures last."""
    neighbours, located = evidence.neighbours, start - evidence.worth
    turned = evidence.xy[:, :1] * np.cos(_ANGLES) + evidence.xy[:, 1:] * np.sin(_ANGLES)
    estimates = (
        np.column_stack([neighbours.mean, neighbours.median, evidence.kriged, neighbours.others]) - located[:, None]
    )
    trust = neighbours.top_share, neighbours.spread, evidence.variance, neighbours.layout
    streets = [cells.cat.codes if cells.dtype == "category" else cells for _, cells in evidence.streets.items()]
    return np.column_stack([turned, evidence.worth, start, located, estimates, *trust, *streets])


def _is_road_class(evidence: Evidence) -> Bools:
    return np.array([dtype == "category" for dtype in evidence.streets.dtypes], bool)
