"""Gradient-boosted trees with random cuts, which follow noise less than the best cuts do.

LightGBM grows them. They are kept as flat arrays, so predicting and model files do without it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from byroad.support.arrays import Bools, Floats, Ints, Singles, starts_of
from byroad.support.kernels import kernel
from byroad.support.libraries import import_lightgbm

if TYPE_CHECKING:
    from lightgbm import Booster

_ROWS_PER_LEAF, _FEWEST_LEAVES, _MOST_LEAVES = 400, 31, 95
_ROWS_FOR_ALL_ROUNDS, _LEAST_SHARE_OF_ROUNDS = 600, 0.3
_IS_CATEGORY, _GAPS_LEFT, _KNOWS_GAPS = 1, 2, 8  # bits of LightGBM's decision_type


@dataclass(frozen=True)
class TreeSettings:
    """LightGBM's settings, under its names."""

    num_iterations: int
    learning_rate: float
    min_data_in_leaf: int
    feature_fraction: float
    max_bin: int
    alpha: float  # where Huber's loss turns absolute


RESIDUAL = TreeSettings(
    num_iterations=120, learning_rate=0.1, min_data_in_leaf=15, feature_fraction=0.3, max_bin=63, alpha=0.5
)
PLAIN = TreeSettings(
    num_iterations=320, learning_rate=0.22, min_data_in_leaf=3, feature_fraction=0.4, max_bin=127, alpha=0.6
)


@dataclass(frozen=True, eq=False)
class Trees:
    """The splits of all the trees, end to end. A root or a child is a later split, or leaf ~n."""

    roots: Ints
    splits: Ints  # splits × (left child, right child, column, row of `sets` or -1 for a number, side of a gap)
    thresholds: Floats  # a greater number goes right
    sets: Bools  # sets × categories: those that go left
    leaves: Floats

    @classmethod
    def of(cls, booster: Booster) -> Trees:
        """Read the booster's text, which is ten times as quick to get as its JSON."""
        blocks = booster.model_to_string().partition("end of trees")[0].split("\nTree=")[1:]
        trees = [dict(line.split("=") for line in block.splitlines()[1:] if line) for block in blocks]

        def joined(key: str, dtype: type = np.int64) -> Ints:
            return np.array(" ".join(tree.get(key, "") for tree in trees).split(), dtype)

        counts, thresholds, kind = joined("num_leaves") - 1, joined("threshold", float), joined("decision_type")
        first_split, first_leaf = starts_of(counts)[:-1], starts_of(counts + 1)[:-1]
        children = np.array([joined("left_child"), joined("right_child")])
        children += np.where(children < 0, -np.repeat(first_leaf, counts), np.repeat(first_split, counts))
        # Each split on a category has its own set, as a run of 32-bit words; the runs are in the splits' order.
        is_category, lengths = kind & _IS_CATEGORY > 0, np.diff(joined("cat_boundaries"))
        words = np.zeros((is_category.sum(), lengths.max(initial=1)), "<u4")
        words[np.arange(words.shape[1]) < lengths[lengths > 0, None]] = joined("cat_threshold")
        gap_side = np.where(kind & _KNOWS_GAPS, kind & _GAPS_LEFT == 0, thresholds < 0)  # or else a gap counts as 0
        splits = [*children, joined("split_feature"), np.where(is_category, is_category.cumsum() - 1, -1), gap_side]
        return cls(
            np.where(counts > 0, first_split, ~first_leaf).astype(np.int32),
            np.ascontiguousarray(np.transpose(splits), np.int32),
            thresholds.astype(float),
            np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").astype(bool),
            joined("leaf_value", float).astype(float),
        )

    def predict(self, table: Singles) -> Floats:
        if self.splits[:, 2].max(initial=0) >= table.shape[1]:
            raise ValueError("its trees read columns that aren't there")
        totals, walking = np.zeros(len(table)), np.empty((3, len(table)), np.int32)
        table = np.ascontiguousarray(table, np.float32)
        _walk(self.roots, self.splits, self.thresholds, self.sets, self.leaves, table, walking, totals)
        return totals

    def check(self) -> None:
        """Raise ValueError unless every walk ends at a leaf."""
        splits, count = self.splits, len(self.thresholds)
        if not (
            (splits.shape, splits.dtype, self.roots.dtype, self.sets.ndim) == ((count, 5), np.int32, np.int32, 2)
            and all(((-len(self.leaves) <= to) & (to < count)).all() for to in (self.roots, splits[:, :2]))
            and ((splits[:, :2] < 0) | (splits[:, :2] > np.arange(count)[:, None])).all()
            and ((splits[:, 2] >= 0) & (splits[:, 3] < len(self.sets))).all()
        ):
            raise ValueError("its trees don't hold together")


@kernel
def _walk(
    roots: Ints, splits: Ints, cuts: Floats, sets: Bools, leaves: Floats, table: Singles, walking: Ints, totals: Floats
) -> None:
    """Take all the rows down a tree one level at a time, so that no step waits for the one before it."""
    for tree in range(len(roots)):
        for row in range(len(totals)):
            walking[0, row], walking[1, row], walking[2, row] = row, roots[tree], roots[tree]
        count = len(totals) if roots[tree] >= 0 else 0
        while count:
            kept = 0
            for at in range(count):
                own, split = np.uint32(walking[0, at]), np.uint32(walking[1, at])
                value = table[own, np.uint32(splits[split, 2])]
                if splits[split, 3] < 0:
                    right = (value > cuts[split]) | ((value != value) & (splits[split, 4] > 0))
                else:
                    right = not (0 <= value < sets.shape[1] and sets[splits[split, 3], int(value)])
                child = splits[split, np.uint32(right)]
                walking[0, np.uint32(kept)], walking[1, np.uint32(kept)], walking[2, own] = own, child, child
                kept += child >= 0
            count = kept
        for row in range(len(totals)):
            totals[row] += leaves[np.uint32(~walking[2, row])]


def fit_trees(
    style: TreeSettings, categories: list[int], table: Singles, target: Floats, importance: Floats, seed: int
) -> Trees:
    """The target is in units of its usual size."""
    lightgbm = import_lightgbm()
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
    return Trees.of(lightgbm.train(settings, data, keep_training_booster=True))
