"""Ordinary kriging in the plane, in a moving window so that its cost grows only with the rows."""

from collections.abc import Iterable

import numpy as np

from byroad.evaluation.baselines.method import Grid, GridMethod, Settings
from byroad.models.straight import StraightIndex
from byroad.models.training import Places, Training
from byroad.support.arrays import Floats, sample_rows

WINDOWS = (20, 64)  # in distinct places
RANGES_IN_WINDOWS = (1, 4, 16)  # times the usual radius of the smaller window, so that any density of points suits
NUGGETS = (0.002, 0.012, 0.06, 0.3, 1.5, 8.0)  # as a ratio to the partial sill, which is all that predictions depend on

_CELLS_AT_ONCE = 100_000  # of the kriging matrices; they then stay in the cache


class OrdinaryKriging(GridMethod):
    """An exponential variogram, nugget + 1 − exp(−3d / range), over the `window` nearest places.

    Rows at one place become their mean with its smaller noise. That changes no prediction of the
    full system, and keeps a block of flats from filling the window.
    """

    def grids(self, training: Training) -> list[Grid]:
        known = _Known(training)
        sample = known.xy[sample_rows(len(known.xy), 500)]
        radius = max(np.median(known.index.nearest(sample, min(WINDOWS[0], len(known.xy))).distances[:, -1]), 1)
        ranges = [float(f"{windows * radius:.2g}") for windows in RANGES_IN_WINDOWS]
        return [{"range": ranges, "nugget": NUGGETS}, {"window": WINDOWS}]

    def predict_each(self, training: Training, places: Places, candidates: list[Settings]) -> Iterable[Floats]:
        known = _Known(training)
        windows = [min(settings["window"], len(known.xy)) for settings in candidates]
        predictions = np.empty((len(candidates), len(places)))
        size = _CELLS_AT_ONCE // max(windows) ** 2 + 1
        for start in range(0, len(places), size):
            batch = slice(start, start + size)
            distances, rows = known.index.nearest(places.locations.xy[batch], max(windows))
            x, y = known.xy[rows, 0], known.xy[rows, 1]
            apart = np.sqrt((x[:, :, None] - x[:, None]) ** 2 + (y[:, :, None] - y[:, None]) ** 2)
            for predicted, settings, k in zip(predictions, candidates, windows, strict=True):
                rate, near = -3 / settings["range"], rows[:, :k]
                covariance = np.exp(rate * apart[:, :k, :k])
                covariance[:, range(k), range(k)] += settings["nugget"] / known.counts[near]
                predicted[batch] = _krige(covariance, np.exp(rate * distances[:, :k]), known.values[near])
        return predictions


class _Known:
    """The distinct places of the training rows, each with its count of rows and their mean."""

    def __init__(self, training: Training) -> None:
        as_one_number = np.ascontiguousarray(training.locations.xy).view(complex).ravel()
        distinct, place, self.counts = np.unique(as_one_number, return_inverse=True, return_counts=True)
        self.xy = np.column_stack([distinct.real, distinct.imag])
        self.values = np.bincount(place, training.values) / self.counts
        self.index = StraightIndex(self.xy, np.arange(len(self.xy)))


def _krige(covariance: Floats, to_query: Floats, values: Floats) -> Floats:
    """Solve a stack of systems: simple kriging, with the weight left over given to the window's GLS mean."""
    simple, level = np.moveaxis(np.linalg.solve(covariance, np.stack([to_query, np.ones_like(values)], axis=2)), 2, 0)
    mean = (level * values).sum(axis=1) / level.sum(axis=1)
    predictions: Floats = (simple * values).sum(axis=1) + (1 - simple.sum(axis=1)) * mean
    return predictions
