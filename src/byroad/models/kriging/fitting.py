"""Fit a trend and the field to values at locations: the one call that the estimator makes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from byroad.models import homes
from byroad.models.kriging import robust as huber
from byroad.models.kriging.likelihood import estimate_parameters
from byroad.models.kriging.mesh import Mesh
from byroad.models.kriging.posterior import Field
from byroad.models.kriging.sample import sample_region
from byroad.models.kriging.surface import Parameters, Surface
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Ints
from byroad.support.progress import step

_NOISE_DOUBLES_AT = 100.0  # metres from the road
_KERB = 10.0  # metres; the trend follows log(1 + access / this)
_LEAST_SETBACK_SPREAD = 0.1  # under this, the rows can't show what standing back does
_SOFTENINGS = 6


class Moments(NamedTuple):
    """The mean and the variance of the value at some locations, without the noise."""

    mean: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class FittedField:
    """A level, the effect of standing back from the road, and the field around them."""

    coefficients: Floats
    access_range: tuple[float, float]  # the trend is flat outside it
    surface: Surface

    @property
    def parameters(self) -> Parameters:
        return self.surface.parameters

    def predict(self, locations: Locations) -> Moments:
        """Read the field at locations that are on the network."""
        mean, variance = self.surface.at(locations)
        return Moments(self._trend(locations) + mean, variance)

    def noise(self, locations: Locations) -> Floats:
        """Give the variance of a new row around the field."""
        return self.parameters.noise * _noisiness(locations)

    def log_likelihood(self, network: Network, locations: Locations, values: Floats, groups: Ints) -> float:
        """Give the log of the Gaussian density of these values."""
        mesh = Mesh(network, locations, groups, self.surface.smoothness)
        field = Field(mesh, self.parameters, _noisiness(locations) * _repeats(locations, groups))
        return field.log_likelihood(values - self._trend(locations))

    def check(self, network: Network) -> None:
        """Raise ValueError unless it can be read anywhere on the network."""
        if self.coefficients.shape != (2,) or not np.isfinite([*self.coefficients, *self.access_range]).all():
            raise ValueError("the field's trend is out of shape or range")
        self.surface.check(network)

    def _trend(self, locations: Locations) -> Floats:
        trend: Floats = (_design(locations, self.access_range) * self.coefficients).sum(axis=1)
        return trend


def fit_field(
    network: Network, locations: Locations, values: Floats, groups: Ints, *, smoothness: int = 1, robust: bool = False
) -> tuple[FittedField, Moments]:
    """Give the field, and its moments at each row when that row's group is held out.

    The parameters and the trend stay fixed while a group is held out.
    """
    access_range = _access_range(locations.access)
    design, repeats = _design(locations, access_range), _repeats(locations, groups)
    tamed = huber.tame(values) if robust else values
    with step("Estimating the field's range and noise"):
        # One row stands for each home, or its repeats would pass for a field with little noise.
        one_each = np.union1d(np.flatnonzero(repeats == 1), homes.first_rows(groups))
        sampled, edges = sample_region(network, locations[one_each])
        rows = one_each[sampled]
        mesh = Mesh(network, locations[rows], np.arange(len(rows)), smoothness, edges)
        parameters = estimate_parameters(mesh, tamed[rows], design[rows], _noisiness(mesh.locations))
    with step("Fitting the field"):
        noisiness = _noisiness(locations) * repeats / (huber.STEEPNESS if robust else 1)
        field = Field(Mesh(network, locations, groups, smoothness), parameters, noisiness)
        if robust:
            noise = parameters.noise * _noisiness(locations)
            fitted = _huber_fit(field, design, values, tamed, noise)
            values, multiples = huber.newton_rows(values, fitted, noise)
            field.reweigh(noisiness * multiples)
        coefficients = field.regress(design, values)
        trend = design @ coefficients
        mean, variance = field.held_out(values - trend)
        return FittedField(coefficients, access_range, field.surface(values - trend)), Moments(trend + mean, variance)


def _huber_fit(field: Field, design: Floats, values: Floats, start: Floats, noise: Floats) -> Floats:
    """Come near the robust fit at the rows. Softening the values takes a solve, where reweighing would factorise."""
    trend = design @ field.regress(design, start)
    fitted = trend + field.smooth(start - trend)
    for _ in range(_SOFTENINGS):
        fitted = trend + field.smooth(huber.soften(values, fitted, noise) - trend)
    return fitted


def _access_range(access: Floats) -> tuple[float, float]:
    low, high = np.quantile(access, [0.01, 0.99]).tolist()
    return (low, high) if np.log1p(access.clip(low, high) / _KERB).std() > _LEAST_SETBACK_SPREAD else (0.0, 0.0)


def _design(locations: Locations, access_range: tuple[float, float]) -> Floats:
    return np.column_stack([np.ones(len(locations)), np.log1p(locations.access.clip(*access_range) / _KERB)])


def _noisiness(locations: Locations) -> Floats:
    """The field lives on the roads, so it says less about a place that stands far from them."""
    return 1 + locations.access / _NOISE_DOUBLES_AT


def _repeats(locations: Locations, groups: Ints) -> Ints:
    """Count the rows of each row's home, which together weigh as one. A group that spreads further is no home."""
    return np.where(homes.is_wider(locations.xy, groups, homes.SAME_HOME), 1, np.bincount(groups))[groups]
