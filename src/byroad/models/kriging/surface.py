"""A fitted field, ready to be read at any location."""

from __future__ import annotations

from dataclasses import astuple, dataclass

import numpy as np

from byroad.models.kriging.matern import bridge
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.network.split import SplitGraph
from byroad.support.arrays import Floats


@dataclass(frozen=True)
class Parameters:
    """The covariance of the field and of the noise."""

    kappa: float  # per metre; correlation fades over a few times 1/κ
    sill: float  # the field's variance along an endless road; it is less where roads form a mesh
    noise: float  # the variance of a usual row around the field


@dataclass(frozen=True, eq=False)
class Surface:
    """The posterior at both ends of every link. The field is Markov, so a location needs its own link alone."""

    parameters: Parameters
    split: SplitGraph
    means: Floats  # links × states
    covariances: Floats  # links × states × states

    @property
    def smoothness(self) -> int:
        return int(self.means.shape[1]) // 2

    def at(self, locations: Locations) -> tuple[Floats, Floats]:
        """Give the field's mean and variance, without the noise, at locations that are on the network."""
        link, shares = self.split.locate(locations)
        length = self.split.stop[link] - self.split.start[link]
        weights, left = bridge(self.parameters.kappa * length, shares, self.smoothness)
        of_ends = ((self.covariances[link] * weights[:, None]).sum(axis=2) * weights).sum(axis=1)
        return (weights * self.means[link]).sum(axis=1), np.maximum(of_ends + self.parameters.sill * left, 0)

    def check(self, network: Network) -> None:
        """Raise ValueError unless every location on the network has a link here, with finite numbers."""
        first_link, links = self.split.first_link, len(self.means)
        arrays = self.split.start, self.split.stop, self.means, self.covariances
        shapes = [[(links,), (links,), (links, states), (links, states, states)] for states in (2, 4)]
        if [array.shape for array in arrays] not in shapes or first_link.shape != (network.n_edges + 1,):
            raise ValueError("the field's arrays don't fit the network")
        if first_link[0] != 0 or first_link[-1] != links or (first_link[1:] <= first_link[:-1]).any():
            raise ValueError("the field's links don't follow the edges")
        are_finite = all(np.isfinite(array).all() for array in arrays)
        if not are_finite or not all(0 < number < np.inf for number in astuple(self.parameters)):
            raise ValueError("the field's numbers are out of range")
