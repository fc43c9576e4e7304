"""Set like against like: one model's predictions with the roads, and without them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from byroad.evaluation.baselines.method import Method
from byroad.evaluation.road_methods import KNN
from byroad.evaluation.splits import FoldRows
from byroad.models.knn.tuning import decay_grid, mean_errors
from byroad.support.arrays import Floats


@dataclass(frozen=True)
class SameWeights:
    """kNN by road and by straight line, with the one setting that suits both best.

    Tuned apart, the two would also differ by their luck in tuning, which a test would credit to the roads.
    """

    knn: KNN
    name: str = "kNN"

    def both_ways(self, rows: FoldRows, predictions: Floats) -> Floats:
        ways = self.knn, replace(self.knn, by_road=False)
        found = [way.neighbours(rows.inner, rows.validation.places) for way in ways]
        candidates = self.knn.candidates(rows.inner.network, decay_grid(found[0].distances))
        errors = sum(mean_errors(each, rows.inner.values, rows.validation.values, candidates) for each in found)
        return np.array([way.weigh_up(rows.train, rows.test, candidates[np.argmin(errors)]) for way in ways])


@dataclass(frozen=True)
class RoadsOff:
    """A model that tunes itself, against itself with its road parts switched off."""

    without_roads: Method
    name: str

    def both_ways(self, rows: FoldRows, predictions: Floats) -> Floats:
        return np.array([predictions, self.without_roads.predict(rows.train, rows.test, {})])


Control: TypeAlias = SameWeights | RoadsOff
