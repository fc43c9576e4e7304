"""Methods that learn from a table of the coordinates and the attributes: LightGBM, and a user's own estimator."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from byroad.evaluation.baselines.method import Grid, GridMethod, Method, Settings, Tuned, best_of
from byroad.models.base import RoadRegressor
from byroad.models.columns.schema import Columns
from byroad.models.target_transform import TargetTransform
from byroad.models.training import Places, Training
from byroad.support.arrays import Floats
from byroad.support.kernels import cores
from byroad.support.libraries import import_lightgbm

LEAF_COUNTS = (8, 31)
MOST_ROUNDS = 2000
PATIENCE = 30  # rounds without a gain

_HUBER_DEVIATIONS = 0.5


class LightGBM(Method):
    """Huber-loss trees, on the log of a skewed target. The validation rows also say when to stop."""

    def tune(self, training: Training, validation: Training) -> Tuned:
        lightgbm = import_lightgbm()
        job = _Boosting(training)
        asked = _as_matrix(job.columns, validation.places)
        watched = job.data.create_valid(asked, job.forward(validation.values))
        trials = []
        for leaves in LEAF_COUNTS:
            stop = lightgbm.early_stopping(PATIENCE, verbose=False)
            booster = lightgbm.train(job.settings(leaves), job.data, MOST_ROUNDS, [watched], callbacks=[stop])
            trials.append(Tuned({"num_leaves": leaves, "rounds": booster.best_iteration}, job.predict(booster, asked)))
        return best_of(trials, validation)

    def predict(self, training: Training, places: Places, settings: Settings) -> Floats:
        lightgbm = import_lightgbm()
        job = _Boosting(training)
        booster = lightgbm.train(job.settings(settings["num_leaves"]), job.data, settings["rounds"])
        return job.predict(booster, _as_matrix(job.columns, places))


class _Boosting:
    """Training rows as LightGBM takes them, with the target standardised so that one Huber threshold suits all."""

    def __init__(self, training: Training) -> None:
        lightgbm = import_lightgbm()
        self.columns = Columns.describe(training.places.table)
        self._scale = TargetTransform.choose(training.values)
        scaled = self._scale.forward(training.values)
        self._middle, self._unit = np.median(scaled), scaled.std() or 1.0
        self._smallest_leaf = min(10, len(training) // 10)
        self.data = lightgbm.Dataset(
            _as_matrix(self.columns, training.places),
            self.forward(training.values),
            categorical_feature=(2 + np.flatnonzero(self.columns.is_category)).tolist(),
            free_raw_data=False,  # or LightGBM 4.5 could train on it only once
        )

    def settings(self, leaves: int) -> Settings:
        return {
            "objective": "huber",
            "alpha": _HUBER_DEVIATIONS,
            "metric": "l1",
            "num_leaves": leaves,
            "learning_rate": 0.1,
            "min_data_in_leaf": self._smallest_leaf,
            "feature_fraction": 0.6 if len(self.columns.each) > 2 else 1,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": cores(),
            "verbose": -1,
        }

    def forward(self, values: Floats) -> Floats:
        standardised: Floats = (self._scale.forward(values) - self._middle) / self._unit
        return standardised

    def predict(self, booster: Any, matrix: Floats) -> Floats:
        return self._scale.back(self._middle + self._unit * booster.predict(matrix, num_threads=cores()))


@dataclass(frozen=True)
class AnyEstimator(GridMethod):
    """A scikit-learn regressor, with a grid of its parameters. One of byroad's own gets the located rows."""

    estimator: Any
    grid: Grid

    def grids(self, training: Training) -> list[Grid]:
        return [self.grid]

    def predict_each(self, training: Training, places: Places, candidates: list[Settings]) -> Iterable[Floats]:
        for settings in candidates:
            model = clone(self.estimator).set_params(**clone(settings, safe=False))
            if isinstance(model, RoadRegressor):
                yield model.fit_training(training).predict(places)
                continue
            columns = Columns.describe(training.places.table)
            with threadpool_limits(cores(), "openmp"):
                model.fit(_as_matrix(columns, training.places), training.values)
                predictions = model.predict(_as_matrix(columns, places))
            yield np.asarray(predictions, float).reshape(len(places))


def _as_matrix(columns: Columns, places: Places) -> Floats:
    """Give x and y in metres, then the attributes as numbers."""
    return np.column_stack([places.locations.xy, columns.encode(places.table)])
