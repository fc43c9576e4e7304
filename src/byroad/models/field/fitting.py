"""Fit the field, with its mean, to values at locations: the one call that the estimators make."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from byroad.models.field.likelihood import estimate
from byroad.models.field.mesh import Mesh
from byroad.models.field.posterior import Field
from byroad.models.field.surface import Parameters, Surface
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Ints

_HUBER = 1.0
_REWEIGHINGS = 8


class Belief(NamedTuple):
    """The mean and the variance of the value at some locations, without the noise."""

    mean: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class FittedField:
    """A level, and the field around it."""

    level: float
    surface: Surface

    @property
    def parameters(self) -> Parameters:
        return self.surface.parameters

    def predict(self, locations: Locations) -> Belief:
        """Read the field at locations that are on the network."""
        mean, variance = self.surface.at(locations)
        return Belief(self.level + mean, variance)

    def check(self, network: Network) -> None:
        """Raise ValueError unless it can be read anywhere on the network."""
        self.surface.check(network)


def fit_field(
    network: Network,
    locations: Locations,
    values: Floats,
    groups: Ints,
    *,
    smoothness: int = 1,
    robust: bool = False,
    parameters: Parameters | None = None,
) -> tuple[FittedField, Belief]:
    """Give the field, and what it believes at each row when that row's group is held out."""
    mesh = Mesh(network, locations, groups, smoothness)
    field = Field(mesh, parameters or estimate(mesh, values))
    level = float(field.regress(np.ones((len(values), 1)), values)[0])
    rest = values - level
    if robust:
        limit = _HUBER * np.sqrt(field.parameters.noise)
        for _ in range(_REWEIGHINGS):
            smoothed = field.smooth(rest)
            rest = smoothed + np.clip(values - level - smoothed, -limit, limit)
    mean, variance = field.held_out(rest)
    return FittedField(level, field.surface(rest)), Belief(level + mean, variance)
