"""A method is a way to predict, with the settings that it may be tuned over."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from byroad.models.training import Places, Training
from byroad.support.arrays import Floats

Settings: TypeAlias = dict[str, Any]
Grid: TypeAlias = Mapping[str, Sequence[Any]]


class Tuned(NamedTuple):
    """The chosen settings, and what they predict for the validation rows."""

    settings: Settings
    predictions: Floats


class Method(ABC):
    """A way to predict. It keeps nothing that it learns, so folds can share one."""

    @abstractmethod
    def tune(self, training: Training, validation: Training) -> Tuned:
        """Choose the settings with the lowest MAE on the validation rows."""

    @abstractmethod
    def predict(self, training: Training, places: Places, settings: Settings) -> Floats:
        """Learn from the training rows, and predict the places."""


class GridMethod(Method):
    """A method that is tuned by trying every combination of a grid."""

    def grids(self, training: Training) -> list[Grid]:
        """Give the grids to search in turn. A setting whose grid is still to come takes its first option."""
        return [{}]

    @abstractmethod
    def predict_each(self, training: Training, places: Places, candidates: list[Settings]) -> Iterable[Floats]:
        """Predict the places with each candidate, doing only once what they share."""

    def tune(self, training: Training, validation: Training) -> Tuned:
        grids = self.grids(training)
        best = Tuned({name: options[0] for grid in grids for name, options in grid.items()}, np.empty(0))
        for grid in grids:
            candidates = [best.settings | dict(zip(grid, each, strict=True)) for each in product(*grid.values())]
            predictions = self.predict_each(training, validation.places, candidates)
            best = best_of(map(Tuned, candidates, predictions), validation)
        return best

    def predict(self, training: Training, places: Places, settings: Settings) -> Floats:
        (predictions,) = self.predict_each(training, places, [settings])
        return predictions


class Median(GridMethod):
    """The median of the training targets, wherever the place is."""

    def predict_each(self, training: Training, places: Places, candidates: list[Settings]) -> Iterable[Floats]:
        return [np.full(len(places), np.median(training.values))]


def best_of(trials: Iterable[Tuned], validation: Training) -> Tuned:
    """Pick the first trial with the lowest MAE. One with a gap in its predictions comes last."""
    return min(
        trials, key=lambda trial: np.nan_to_num(np.abs(trial.predictions - validation.values).mean(), nan=np.inf)
    )


def up_to(counts: Sequence[int], most: int) -> list[int]:
    """Cap the counts of a grid at what the data allows."""
    return list(dict.fromkeys(min(count, most) for count in counts))
