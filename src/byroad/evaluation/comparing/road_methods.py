"""byroad's own estimators as methods, and their controls: the same model with the roads and without them."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone

from byroad.evaluation.baselines.method import Method, Settings, Tuned
from byroad.evaluation.comparing.splits import FoldRows
from byroad.models.base import RoadRegressor
from byroad.models.knn.estimator import RoadKNN
from byroad.models.propagation.estimator import RoadLabelPropagation
from byroad.models.training import Places, Training
from byroad.network.locations import Locations
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Floats


class StraightKNN(RoadKNN):
    """The same grid and weights, on the nearest rows in a straight line."""

    def _search(self, training: Training, locations: Locations, k: int) -> Neighbours:
        return training.straight_index.nearest(locations.xy, k)


@dataclass(frozen=True)
class KNN(Method):
    """A variant of RoadKNN: some settings are `fixed`, and a decay that is not fixed at None must be used."""

    fixed: Settings
    estimator: type[RoadKNN] = RoadKNN

    def tune(self, training: Training, validation: Training) -> Tuned:
        errors = self.estimator(training.network, **self.fixed).validation_errors(training, validation)
        best = min((each for each in errors if each.decay or "decay" in self.fixed), key=errors.__getitem__)
        settings = {name: value for name, value in asdict(best).items() if value and name not in self.fixed}
        return Tuned(settings, self.predict(training, validation.places, settings))

    def predict(self, training: Training, places: Places, settings: Settings) -> Floats:
        return self.estimator(training.network, **self.fixed | settings).fit_training(training).predict(places)


class LabelPropagation(Method):
    """RoadLabelPropagation over its own grid."""

    def tune(self, training: Training, validation: Training) -> Tuned:
        settings = asdict(RoadLabelPropagation(training.network).tune(training, validation))
        return Tuned(settings, self.predict(training, validation.places, settings))

    def predict(self, training: Training, places: Places, settings: Settings) -> Floats:
        return RoadLabelPropagation(training.network, **settings).fit_training(training).predict(places)


@dataclass(frozen=True)
class SameWeights:
    """kNN by road and by straight line, with the one setting that suits both best.

    Tuned apart, the two would also differ by their luck in tuning, which a test would credit to the roads.
    """

    knn: KNN
    name: str = "kNN"

    def both_ways(self, rows: FoldRows, predictions: Floats) -> Floats:
        ways = self.knn, replace(self.knn, estimator=StraightKNN)
        fixed: Settings = self.knn.fixed | {"decay": None}
        by_road, straight = (
            way.estimator(rows.inner.network, **fixed).validation_errors(rows.inner, rows.validation) for way in ways
        )
        best = min(by_road, key=lambda each: by_road[each] + straight[each])
        settings = fixed | {name: value for name, value in asdict(best).items() if value}
        return np.array([way.predict(rows.train, rows.test, settings) for way in ways])


@dataclass(frozen=True)
class RoadsOff:
    """A model that tunes itself, against itself with its road parts switched off."""

    without_roads: RoadRegressor[Any]
    name: str

    def both_ways(self, rows: FoldRows, predictions: Floats) -> Floats:
        return np.array([predictions, clone(self.without_roads).fit_training(rows.train).predict(rows.test)])


Control: TypeAlias = SameWeights | RoadsOff
