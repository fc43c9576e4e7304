"""Gradient-boosted trees with random cuts, which follow noise less than the best cuts do."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import lightgbm
import numpy as np

from byroad.models.boost.stage2.tree_text import bare_trees
from byroad.support.arrays import Floats, Singles

_ROWS_PER_LEAF, _FEWEST_LEAVES, _MOST_LEAVES = 400, 31, 95
_ROWS_FOR_ALL_ROUNDS, _LEAST_SHARE_OF_ROUNDS = 600, 0.3


@dataclass(frozen=True)
class Style:
    """LightGBM's settings, under its names."""

    num_iterations: int
    learning_rate: float
    min_data_in_leaf: int
    feature_fraction: float
    max_bin: int
    alpha: float  # where Huber's loss turns absolute


CAUTIOUS = Style(
    num_iterations=120, learning_rate=0.1, min_data_in_leaf=15, feature_fraction=0.3, max_bin=63, alpha=0.5
)
EAGER = Style(num_iterations=320, learning_rate=0.22, min_data_in_leaf=3, feature_fraction=0.4, max_bin=127, alpha=0.6)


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
    style: Style, categories: list[int], table: Singles, target: Floats, importance: Floats, seed: int
) -> Trees:
    """The target is in units of its usual size."""
    share = np.clip(len(target) / _ROWS_FOR_ALL_ROUNDS, _LEAST_SHARE_OF_ROUNDS, 1)
    settings = vars(style) | {
        "num_iterations": int(share * style.num_iterations),
        "num_leaves": int(np.clip(len(target) / _ROWS_PER_LEAF, _FEWEST_LEAVES, _MOST_LEAVES)),
        "objective": "huber",
        "boost_from_average": False,
        "extra_trees": True,
        "max_cat_to_onehot": 64,
        "num_threads": 1,  # the folds run side by side, so the result doesn't depend on the number of cores
        "force_col_wise": True,
        "seed": seed,
        "verbose": -1,
    }
    data = lightgbm.Dataset(table, target, weight=importance, categorical_feature=categories)
    return Trees(bare_trees(lightgbm.train(settings, data, keep_training_booster=True).model_to_string()))
