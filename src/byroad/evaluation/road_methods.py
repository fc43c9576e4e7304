"""The kNN variants and Label Propagation as methods, tuned through their estimators' own shortcuts."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from byroad.evaluation.baselines.method import Method, Settings, Tuned
from byroad.models.knn.estimator import RoadKNN
from byroad.models.knn.tuning import decay_grid, mean_errors
from byroad.models.knn.weights import Weighting, Weights, weigh, weighted_mean
from byroad.models.propagation.estimator import RoadLabelPropagation
from byroad.models.training import Places, Training
from byroad.network.graph import Network
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Floats

# Wider than RoadKNN's own, so that uniform weights are not held back on sharp data, nor any on noisy data.
NEIGHBOUR_COUNTS = (1, 2, 3, 5, 8, 12, 20, 32, 50, 80)


@dataclass(frozen=True)
class KNN(Method):
    """One kind of weights over RoadKNN's options, on neighbours by road or in a straight line."""

    weights: Weights
    decays: bool = False
    power: float | Literal["auto"] = "auto"
    by_road: bool = True

    def candidates(self, network: Network, decays: list[float]) -> list[Weighting]:
        """List the settings to choose between, with `decays` as the λ to try."""
        estimators = [RoadKNN(network, k, self.weights, self.power) for k in NEIGHBOUR_COUNTS]
        return [each for knn in estimators for each in knn.candidates(decays) if self.decays == bool(each.decay)]

    def tune(self, training: Training, validation: Training) -> Tuned:
        found = self.neighbours(training, validation.places)
        candidates = self.candidates(training.network, decay_grid(found.distances))
        best = candidates[np.argmin(mean_errors(found, training.values, validation.values, candidates))]
        settings = {name: value for name, value in asdict(best).items() if value is not None and name != "weights"}
        return Tuned(settings, _weighted(training, found, best))

    def predict(self, training: Training, places: Places, settings: Settings) -> Floats:
        return self.weigh_up(training, places, Weighting(weights=self.weights, **settings))

    def weigh_up(self, training: Training, places: Places, weighting: Weighting) -> Floats:
        """Predict with one of the candidates."""
        return _weighted(training, self.neighbours(training, places, weighting.n_neighbors), weighting)

    def neighbours(self, training: Training, places: Places, k: int = max(NEIGHBOUR_COUNTS)) -> Neighbours:
        """Find the k nearest; unless told otherwise, enough for every candidate."""
        if self.by_road:
            return training.neighbours(places.locations, k)
        return training.straight_index.nearest(places.locations.xy, k)


class LabelPropagation(Method):
    """RoadLabelPropagation over its own grid."""

    def tune(self, training: Training, validation: Training) -> Tuned:
        settings = asdict(RoadLabelPropagation(training.network).tune(training, validation))
        return Tuned(settings, self.predict(training, validation.places, settings))

    def predict(self, training: Training, places: Places, settings: Settings) -> Floats:
        return RoadLabelPropagation(training.network, **settings).fit_training(training).predict(places)


def _weighted(training: Training, found: Neighbours, weighting: Weighting) -> Floats:
    k = weighting.n_neighbors
    return weighted_mean(training.values[found.rows[:, :k]], weigh(found.distances[:, :k], weighting))
