"""The whole model, from numbers to numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from byroad.models.boost.blending import blend
from byroad.models.boost.numerics import usual_size
from byroad.models.boost.stage1.first_stage import FirstStage, fit_first_stage
from byroad.models.boost.stage2.second_stage import SecondStage, fit_second_stage
from byroad.models.intervals import Estimate
from byroad.models.target_transform import TargetTransform
from byroad.models.training import Training
from byroad.network.locations import Locations
from byroad.support.arrays import Bools, Floats, Ints, sample_rows

_LEARNED_CELLS = 6_000_000  # at most 100,000 rows; the rest still serve as neighbours, and in the field
_IMPORTANCE = 0.7  # an error in logs costs more on a dear row: this is the power of the value that rows weigh by
_BLUNDER = 30.0  # usual sizes
_BLOCK = 20_000  # rows whose evidence is held at once


@dataclass(frozen=True, eq=False)
class Stack:
    """The stages work on the target's scale, less `centre` and in units of `unit`."""

    scale: TargetTransform
    centre: float
    unit: float
    lowest: float  # 0 for a target that is never negative
    first_stage: FirstStage
    second_stage: SecondStage

    def estimate(
        self, training: Training, attributes: Floats, locations: Locations, own: Ints | None = None
    ) -> Estimate:
        """With `own`, the locations are those training rows', and the first stage leaves each one's group out."""
        value, spread = np.empty((2, len(locations)))
        for first in range(0, len(locations), _BLOCK):
            rows = slice(first, first + _BLOCK)
            own_rows = None if own is None else own[rows]
            evidence = self.first_stage.evidence(training, attributes[rows], locations[rows], own_rows)
            start = self.first_stage.estimate(evidence)
            corrections = self.second_stage.corrections(evidence, start, self.first_stage.hedonic.basis)
            value[rows] = start + blend(corrections, self.second_stage.weights)
            spread[rows] = self.second_stage.spread(evidence, corrections)
        scaled = self.centre + self.unit * value
        return Estimate(np.maximum(self.scale.back(scaled), self.lowest), self.scale.spread(scaled, self.unit * spread))

    def anywhere(self, attributes: Floats) -> Floats:
        """Give what the regression makes of rows at a middling location, on the target's scale."""
        return self.centre + self.unit * (self.first_stage.level + self.first_stage.hedonic.predict(attributes))

    def effects(self, attributes: Floats) -> Floats:
        """Give what the regression makes of each attribute, on the target's scale."""
        return self.unit * self.first_stage.hedonic.effects(attributes)

    def check(self, training: Training, n_attributes: int) -> None:
        self.first_stage.check(training, n_attributes)
        self.second_stage.check(n_attributes)


def fit_stack(training: Training, attributes: Floats, is_category: Bools, dated: bool, roads: bool) -> Stack:
    """`attributes` has a row for each training row. With `dated`, its last column is the day."""
    scale = TargetTransform.choose(training.values)
    scaled = scale.forward(training.values)
    centre, unit = float(np.median(scaled)), usual_size(scaled)
    values = _without_blunders((scaled - centre) / unit)
    rows = sample_rows(len(training), _LEARNED_CELLS // max(len(is_category), 60))
    # The matrices are small, so threads only slow them down, and would change their rounding.
    with threadpool_limits(1, "blas"):
        first_stage, evidence = fit_first_stage(training, attributes, is_category, dated, values, rows, roads)
        start = first_stage.estimate(evidence)
        importance = np.exp(_IMPORTANCE * scale.is_log * (unit * start).clip(-2, 2))
        targets = values[rows], importance / importance.mean(), training.groups[rows]
        second_stage = fit_second_stage(evidence, start, first_stage.hedonic.basis, is_category, *targets)
    return Stack(scale, centre, unit, 0.0 if training.values.min() >= 0 else -np.inf, first_stage, second_stage)


def _without_blunders(values: Floats) -> Floats:
    """Rein in the odd value such as -999999, which would swamp even a robust fit's first round."""
    limit = max(_BLUNDER, np.quantile(np.abs(values), 0.99, method="lower"))
    return values.clip(-limit, limit)
