"""Gradient-boosted trees."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import lightgbm
import numpy as np

from byroad.models.tree_text import bare_trees
from byroad.support.arrays import Bools, Floats, Singles

# One thread each: the folds run side by side, and the result doesn't depend on the number of cores.
_COMMON = {"objective": "huber", "num_threads": 1, "force_col_wise": True, "verbose": -1, "max_cat_to_onehot": 64}
CORRECTING = {"extra_trees": True, "min_data_in_leaf": 15, "feature_fraction": 0.3, "max_bin": 63, "alpha": 0.5}
CORRECTING |= {"learning_rate": 0.1, "num_iterations": 120}
PLAIN = {"min_data_in_leaf": 5, "feature_fraction": 0.4, "max_bin": 127, "alpha": 0.4}
PLAIN |= {"learning_rate": 0.15, "num_iterations": 250}


@dataclass(frozen=True, eq=False)
class Trees:
    """One LightGBM model."""

    text: str

    def predict(self, table: Singles) -> Floats:
        return np.asarray(self._booster.predict(table, num_threads=1))

    @cached_property
    def _booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.text)


def fit_trees(
    table: Singles, is_category: Bools, target: Floats, importance: Floats, settings: dict[str, Any], seed: int
) -> Trees:
    """The target is in units of its usual size."""
    data = lightgbm.Dataset(table, target, weight=importance, categorical_feature=np.flatnonzero(is_category).tolist())
    settings = _COMMON | settings | {"seed": seed, "boost_from_average": False}
    return Trees(bare_trees(lightgbm.train(settings, data).model_to_string()))
