"""Geographically weighted regression with an intercept alone, which is a kernel-weighted mean."""

from collections.abc import Iterable

import numpy as np

from byroad.evaluation.baselines.method import Grid, GridMethod, Settings, up_to
from byroad.models.knn.weights import weighted_mean
from byroad.models.training import Places, Training
from byroad.support.arrays import Floats

BANDWIDTHS = (3, 4, 6, 9, 14, 20, 30, 45, 70, 110, 170, 260, 400)  # in neighbours

_BATCH = 2000
_JUST_BEYOND = 1.0000001  # as in mgwr, so that neighbours all at one distance still count


class GWR(GridMethod):
    """An adaptive bisquare kernel, which falls to zero at the `bandwidth`-th nearest training row."""

    def grids(self, training: Training) -> list[Grid]:
        return [{"bandwidth": up_to(BANDWIDTHS, len(training))}]

    def predict_each(self, training: Training, places: Places, candidates: list[Settings]) -> Iterable[Floats]:
        bandwidths = [settings["bandwidth"] for settings in candidates]
        predictions = np.empty((len(candidates), len(places)))
        for start in range(0, len(places), _BATCH):
            batch = slice(start, start + _BATCH)
            distances, rows = training.straight_index.nearest(places.locations.xy[batch], max(bandwidths))
            values = training.values[rows]
            for predicted, count in zip(predictions, bandwidths, strict=True):
                reach = np.maximum(_JUST_BEYOND * distances[:, count - 1, None], 1e-9)
                predicted[batch] = weighted_mean(values[:, :count], (1 - (distances[:, :count] / reach) ** 2) ** 2)
        return predictions
