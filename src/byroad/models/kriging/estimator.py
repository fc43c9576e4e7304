"""Road kriging: a Gaussian process that runs along the roads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from byroad.models.base import Estimate, RoadRegressor
from byroad.models.knn.weights import Weighting, weigh, weighted_mean
from byroad.models.kriging.fitting import FittedField, Moments, fit_field
from byroad.models.target_transform import TargetTransform
from byroad.models.training import HoldOut, Places, Training
from byroad.network.graph import Network
from byroad.network.locations import Locations, Points
from byroad.support.arrays import Floats, Ints
from byroad.support.errors import ByroadError

_STRAIGHT_LINE = Weighting(20, "power", min_distance=50.0, power=1.0)


@dataclass(frozen=True, eq=False)
class Kriged:
    """What RoadKriging learned. All but `scale` is on the model's scale."""

    scale: TargetTransform
    field: FittedField
    held_out_mean: Floats  # for each training row
    held_out_variance: Floats

    def check(self, training: Training) -> None:
        """Raise ValueError unless this fits the training rows and their network."""
        for numbers in self.held_out_mean, self.held_out_variance:
            if numbers.shape != (len(training),) or not np.isfinite(numbers).all():
                raise ValueError("the held-out predictions don't fit the training rows")
        self.field.check(training.network)


class RoadKriging(RoadRegressor[Kriged]):
    """Kriging with the exact Whittle-Matérn field on the road graph, fitted by maximum likelihood.

    Args:
        network: The roads.
        smoothness: 1 for a rough field, as prices are; 2 for one with a slope, such as traffic speed.
        log_target: Model the logarithm; "auto" does where the target is positive and skewed to the right.
        robust: Let outliers count for less, by a Huber loss.
    """

    def __init__(
        self, network: Network, smoothness: int = 1, log_target: bool | Literal["auto"] = "auto", robust: bool = True
    ) -> None:
        self.network = network
        self.smoothness = smoothness
        self.log_target = log_target
        self.robust = robust

    @property
    def log_likelihood_(self) -> float:
        """The log of the training targets' density under the Gaussian model, in the target's own units."""
        self._check_fitted()
        training, scale = self.training_, self.fitted_.scale
        scaled = scale.forward(training.values)
        of_scaled = self.fitted_.field.log_likelihood(training.network, training.locations, scaled, training.groups)
        return of_scaled - float(scaled.sum()) if scale.is_log else of_scaled

    @property
    def loo_predictions_(self) -> Floats:
        """Each row given to `fit`, predicted without itself and its group; NaN for rows that were left out."""
        return self.held_out_predictions()

    @property
    def settings_(self) -> dict[str, Any]:
        parameters = self.fitted_.field.parameters
        return {
            "smoothness": self.smoothness,
            "log_target": self.fitted_.scale.is_log,
            "range": round(np.sqrt(8 * self.smoothness - 4) / parameters.kappa),
            "noise": float(f"{np.sqrt(parameters.noise):.3g}"),
        }

    def predict_variance(self, X: Points) -> Floats:
        """Give the variance of a new row at each point, noise included; of its logarithm where that is modelled."""
        locations = self._places(X).locations
        usable, variance = locations[locations.on_network], np.full(len(locations), np.nan)
        variance[locations.on_network] = self._moments(usable).variance + self.fitted_.field.noise(usable)
        return variance

    def _fit(self, training: Training) -> Kriged:
        if self.smoothness not in (1, 2):
            raise ByroadError(f"smoothness must be 1 or 2, not {self.smoothness!r}.")
        if self.robust not in (True, False):
            raise ByroadError(f"robust must be True or False, not {self.robust!r}.")
        scale = TargetTransform.choose(training.values, self.log_target)
        scaled, smoothness = scale.forward(training.values), int(self.smoothness)
        field, held_out = fit_field(
            training.network, training.locations, scaled, training.groups, smoothness=smoothness, robust=self.robust
        )
        return Kriged(scale, field, *held_out)

    def _estimate(self, places: Places) -> Estimate:
        return self._in_target_units(self._moments(places.locations), places.locations)

    def _held_out(self, rows: Ints, held: HoldOut) -> Estimate | None:
        if self.training_.by(held) is not self.training_:
            return None
        training, locations = self.training_, self.training_.locations[rows]
        moments = Moments(self.fitted_.held_out_mean[rows], self.fitted_.held_out_variance[rows])
        stranded = training.index.nearest(locations, 1, training.groups[rows], training.groups).rows[:, 0] < 0
        if stranded.any():
            fallback = self._by_straight_line(locations[stranded], training.groups[rows[stranded]])
            moments.mean[stranded], moments.variance[stranded] = fallback
        return self._in_target_units(moments, locations)

    def _moments(self, locations: Locations) -> Moments:
        moments = self.fitted_.field.predict(locations)
        if (stranded := ~self.training_.index.can_reach(locations)).any():
            moments.mean[stranded], moments.variance[stranded] = self._by_straight_line(locations[stranded])
        return moments

    def _by_straight_line(self, locations: Locations, groups: Ints | None = None) -> Moments:
        """The field knows nothing of an island without data, so straight-line neighbours stand in."""
        found = self.training_.straight_index.nearest(locations.xy, _STRAIGHT_LINE.n_neighbors, groups)
        values = self.fitted_.scale.forward(self.training_.values[found.rows])
        weights = weigh(found.distances, _STRAIGHT_LINE)
        mean = weighted_mean(values, weights)
        return Moments(mean, weighted_mean((values - mean[:, None]) ** 2, weights))

    def _in_target_units(self, moments: Moments, locations: Locations) -> Estimate:
        scale, deviation = self.fitted_.scale, np.sqrt(moments.variance + self.fitted_.field.noise(locations))
        return Estimate(scale.back(moments.mean), scale.spread(moments.mean, deviation))
