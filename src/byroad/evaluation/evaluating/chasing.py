"""Find the rows that a model was trained on, and whether its values chase their prices."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from byroad.evaluation.metrics import Tested
from byroad.evaluation.ratio_study import FEWEST_TO_JUDGE, Bunching, RatioStudy
from byroad.models.base import RoadRegressor
from byroad.models.training import Training
from byroad.support.arrays import Bools, Floats

_CHASED_ERROR = 0.75  # of the held-out error


@dataclass(frozen=True)
class Chasing:
    """Two signs that sold homes are valued by their own prices, and so unlike those that did not sell."""

    bunching: Bunching
    trained_on_error: float  # the error on rows that were trained on, over the held-out one; NaN if they are few

    @property
    def follows_training(self) -> bool:
        return self.trained_on_error < _CHASED_ERROR

    @property
    def detected(self) -> bool:
        return self.bunching.is_clear or self.follows_training


def trained_on(training: Training, tested: Tested, dates: pd.Series | None) -> Bools:
    """Mark the rows that have a training row's place and value, and its day where both have dates."""
    known, asked = _keys(training.locations.xy, training.values), _keys(tested.xy, tested.actual)
    if dates is not None and training.schema.date:
        known["day"] = training.places.table[training.schema.date].to_numpy("datetime64[D]")
        asked["day"] = dates.to_numpy("datetime64[D]")
    seen: Bools = pd.MultiIndex.from_frame(asked).isin(pd.MultiIndex.from_frame(known))
    return seen


def check_chasing(tested: Tested, seen: Bools, model: RoadRegressor[Any]) -> Chasing | None:
    """Look for both signs; None where there are too few prices. Errors are taken as shares of the mean price."""
    # A flat may fairly gain from the others in its building.
    held_out = min(each.mae for each in (model.calibration_, model.calibration_.known_place) if each)
    held_out_share = held_out / model.training_.values.mean()
    study, sold = RatioStudy.of(tested), tested[seen]
    if len(study.prices) < FEWEST_TO_JUDGE:
        return None
    if len(sold) < FEWEST_TO_JUDGE or not held_out_share > 0:
        return Chasing(study.bunching(), np.nan)
    return Chasing(study.bunching(), float(np.abs(sold.errors).sum() / sold.actual.sum() / held_out_share))


def _keys(xy: Floats, values: Floats) -> pd.DataFrame:
    """Round, so that a row is still known after a trip through another file format."""
    return pd.DataFrame({"x": xy[:, 0].round(1), "y": xy[:, 1].round(1), "value": values.astype(np.float32)})
