"""The two stages together, from numbers to values on the model's scale."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from byroad.models.boost.blending import blend
from byroad.models.boost.numerics import usual_size
from byroad.models.boost.stage1.first_stage import FirstStage, fit_first_stage
from byroad.models.boost.stage2.second_stage import SecondStage, fit_second_stage
from byroad.models.intervals import Estimate
from byroad.models.training import Training
from byroad.network.locations import Locations
from byroad.support.arrays import Bools, Floats, Ints, sample_rows

_LEARNED_CELLS = 6_000_000  # at most 100,000 rows; the rest still serve as neighbours
_IMPORTANCE = 0.7  # an error in logs costs more on a dear row: this is the power of the value that rows weigh by
_BLOCK = 20_000  # rows whose evidence is held at once


@dataclass(frozen=True, eq=False)
class Stack:
    """The stages work on the model's scale, less `centre` and in units of `unit`."""

    centre: float
    unit: float
    first_stage: FirstStage
    second_stage: SecondStage
    fold: Ints  # of each training row in the second stage; -1 if that did not learn from it

    def estimate(self, training: Training, attributes: Floats, locations: Locations, own: Ints) -> Estimate:
        """Where `own` has a training row and not -1, both stages leave that row's group out."""
        value, spread = np.empty((2, len(locations)))
        for is_known in False, True:
            wanted = np.flatnonzero((own >= 0) == is_known)
            for first in range(0, len(wanted), _BLOCK):
                rows = wanted[first : first + _BLOCK]
                known, fold = (own[rows], self.fold[own[rows]]) if is_known else (None, None)
                evidence = self.first_stage.evidence(training, attributes[rows], locations[rows], known)
                start = self.first_stage.estimate(evidence)
                corrections = self.second_stage.corrections(evidence, start, self.first_stage.hedonic.basis, fold)
                value[rows] = start + blend(corrections, self.second_stage.weights)
                spread[rows] = self.second_stage.spread(evidence, corrections)
        return Estimate(self.centre + self.unit * value, self.unit * spread)

    def anywhere(self, attributes: Floats) -> Floats:
        """Give what the regression makes of rows at a middling location, on the model's scale."""
        return self.centre + self.unit * self.first_stage.worth(attributes)

    def effects(self, attributes: Floats) -> Floats:
        """Give what the regression makes of each attribute, on the model's scale."""
        return self.unit * self.first_stage.effects(attributes)

    def check(self, training: Training) -> None:
        self.first_stage.check(training)
        self.second_stage.check()


def fit_stack(
    training: Training, attributes: Floats, is_category: Bools, dated: bool, scaled: Floats, is_log: bool, roads: bool
) -> tuple[Stack, Estimate]:
    """Fit to `scaled`, and estimate each row without its group. With `dated`, the last attribute is the day."""
    centre, unit = float(np.median(scaled)), usual_size(scaled)
    values = (scaled - centre) / unit
    rows = sample_rows(len(training), _LEARNED_CELLS // max(len(is_category), 60))
    first_stage, evidence = fit_first_stage(
        training, attributes, is_category, dated, values, is_log * unit, rows, roads
    )
    start = first_stage.estimate(evidence)
    importance = np.exp(_IMPORTANCE * is_log * (unit * start).clip(-2, 2))
    importance = importance / importance.mean()
    basis, groups = first_stage.hedonic.basis, training.groups[rows]
    second_stage = fit_second_stage(
        evidence, start, basis, is_category[first_stage.used], values[rows], importance, groups
    )

    fold = np.full(len(training), -1)
    fold[groups] = second_stage.fold
    stack = Stack(centre, unit, first_stage, second_stage, fold[training.groups])
    value, spread = np.empty((2, len(training)))
    value[rows], spread[rows] = centre + unit * (start + second_stage.held_out[0]), unit * second_stage.held_out[1]
    rest = np.setdiff1d(np.arange(len(training)), rows, assume_unique=True)
    value[rest], spread[rest] = stack.estimate(training, attributes[rest], training.locations[rest], rest)
    return stack, Estimate(value, spread)
