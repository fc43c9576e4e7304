"""Smooth surfaces of the residuals: the road field, and kriging on the likeness of streets."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from byroad.models.boost.numerics import usual_size
from byroad.models.boost.stage1.street_gp import StreetGP, fit_street_gp
from byroad.models.kriging.fitting import FittedField, fit_field
from byroad.models.training import Training
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Ints
from byroad.support.progress import step

_MOST_ROWS_FOR_LIKENESS = 25_000  # beyond, the trees have enough rows to learn what streets are worth
_WILDEST = 8.0  # usual residuals


class Kriged(NamedTuple):
    means: Floats  # rows × surfaces
    variance: Floats  # of the road field


@dataclass(frozen=True, eq=False)
class ResidualKriging:
    """Either may be absent."""

    field: FittedField | None
    field_held_out: Floats  # 2 × training rows: the mean and the variance
    likeness: StreetGP | None

    def at(self, network: Network, locations: Locations, streets: pd.DataFrame) -> Kriged:
        field = None if self.field is None else self.field.predict(locations)
        likeness = None if self.likeness is None else self.likeness.predict(network, locations, streets)
        return _join(len(locations), field, likeness)

    def held_out(self, rows: Ints) -> Kriged:
        """Read the surfaces at training rows, each without its own group."""
        field = None if self.field is None else (self.field_held_out[0, rows], self.field_held_out[1, rows])
        return _join(len(rows), field, None if self.likeness is None else self.likeness.held_out[rows])

    def check(self, training: Training) -> None:
        if self.field_held_out.shape != (2, len(training)):
            raise ValueError("the road field does not fit the training rows")
        if self.field is not None:
            self.field.check(training.network)
        if self.likeness is not None:
            self.likeness.check(training)


def fit_residual_kriging(training: Training, residuals: Floats, streets: pd.DataFrame, roads: bool) -> ResidualKriging:
    """`streets` has the measures of all the training rows, unless they are very many."""
    limit = _WILDEST * usual_size(residuals)
    tame, field, held_out, likeness = residuals.clip(-limit, limit), None, np.zeros((2, len(training))), None
    if roads:
        field, held_out[:] = fit_field(training.network, training.locations, tame, training.groups)
    if len(streets) == len(training) <= _MOST_ROWS_FOR_LIKENESS:
        with step("Comparing streets"):
            likeness = fit_street_gp(training, tame, streets)
    return ResidualKriging(field, held_out, likeness)


def _join(count: int, field: tuple[Floats, Floats] | None, likeness: Floats | None) -> Kriged:
    mean, variance = field or (None, np.zeros(count))
    return Kriged(np.reshape([each for each in (mean, likeness) if each is not None], (-1, count)).T, variance)
