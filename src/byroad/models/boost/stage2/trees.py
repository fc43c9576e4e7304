"""Gradient-boosted trees with random cuts, which follow noise less than the best cuts do.

LightGBM grows them. They are kept as flat arrays, so predicting and model files do without it.

Each split becomes a rule: the rows in one leaf whose bin lies in a range move to another leaf. All rows start
in leaf 0, and take the rules in order. Bins and leaves are bytes, so the processor moves dozens of rows at once,
which is ten times as quick as walking each row down each tree.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from byroad.support.arrays import Bools, Floats, Ints, Singles, starts_of
from byroad.support.kernels import kernel
from byroad.support.libraries import import_lightgbm

_ROWS_PER_LEAF, _FEWEST_LEAVES, _MOST_LEAVES = 600, 31, 95
_ROWS_FOR_ALL_ROUNDS, _LEAST_SHARE_OF_ROUNDS = 600, 0.3
_FINER, _MOST_ROWS_FOR_FINER = 1.8, 15_000  # trees that see all rows take more, smaller steps where those are cheap
_IS_CATEGORY, _GAPS_LEFT, _KNOWS_GAPS = 1, 2, 8  # bits of LightGBM's decision_type
_GAP = 255  # the bin of a missing value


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
    num_iterations=90, learning_rate=0.15, min_data_in_leaf=15, feature_fraction=0.3, max_bin=63, alpha=0.5
)
PLAIN = TreeSettings(
    num_iterations=160, learning_rate=0.3, min_data_in_leaf=3, feature_fraction=0.5, max_bin=127, alpha=0.6
)


@dataclass(frozen=True, eq=False)
class Trees:
    """One ensemble for each fold, over the same bins."""

    edges: Floats  # columns × a power of two, padded with infinity; a number's bin is the count of edges under it
    columns: Ints  # that each rule reads
    rules: NDArray[np.uint8]  # rules × (first bin, further bins, from leaf, to leaf); a range may wrap around
    first_rule: Ints  # of each tree
    leaves: Floats  # trees × leaves
    first_tree: Ints  # of each ensemble

    @classmethod
    def of(cls, texts: Sequence[str], n_columns: int) -> Trees:
        """Read the text of boosters that shared their bins. It is ten times as quick to get as their JSON."""
        ensembles = [text.partition("end of trees")[0].split("\nTree=")[1:] for text in texts]
        trees = [dict(line.split("=") for line in tree.split("\n")[1:] if line) for each in ensembles for tree in each]

        def joined(key: str, dtype: type = np.int64) -> NDArray[Any]:
            return np.fromstring(" ".join(filter(None, (tree.get(key) for tree in trees))), dtype, sep=" ")

        n_leaves, column, cut = joined("num_leaves"), joined("split_feature"), joined("threshold", float)
        kind, sets = joined("decision_type"), _category_sets(joined("cat_boundaries"), joined("cat_threshold"))
        is_set = kind & _IS_CATEGORY > 0
        edges, cut_bin = np.full((n_columns, _GAP + 1), np.inf), np.zeros(len(cut), int)
        for at in np.unique(column[~is_set]):
            cuts, cut_bin[column == at] = np.unique(cut[column == at], return_inverse=True)
            edges[at, : _GAP - 1][: len(cuts)] = cuts
        edges[np.unique(column[is_set]), : _GAP - 1] = np.arange(_GAP - 1) - 0.5
        edges = edges[:, : 1 << int(np.isfinite(edges).sum(axis=1).max()).bit_length()].copy()

        # A range of bins goes right: those over the cut, with or without the gaps; or each run outside a set.
        gap_goes_right = np.where(kind & _KNOWS_GAPS, kind & _GAPS_LEFT == 0, cut < 0)  # or else a gap counts as 0
        numbers = np.array([np.arange(len(cut)), cut_bin + 1, _GAP - 1 + gap_goes_right])[:, ~is_set]
        in_set, first, last = _runs(~sets)
        split, first, last = np.hstack([numbers, [np.flatnonzero(is_set)[in_set], first, last]])
        order, first_split = np.argsort(split, kind="stable"), starts_of(n_leaves - 1)
        moves = _moves(joined("left_child"), joined("right_child"), np.repeat(first_split[:-1], n_leaves - 1))
        rules = np.column_stack([first, last - first, moves[split]])[order].astype(np.uint8)

        leaves = np.zeros((len(trees), n_leaves.max()))
        leaves[np.arange(n_leaves.max()) < n_leaves[:, None]] = joined("leaf_value", float)
        first_rule, columns = np.searchsorted(split[order], first_split), column[split[order]].astype(np.int32)
        return cls(edges, columns, rules, first_rule, leaves, starts_of(np.array(list(map(len, ensembles)))))

    def predict(self, table: Singles) -> Floats:
        """Give folds × rows."""
        if table.shape[1] != len(self.edges):
            raise ValueError("its trees were grown on other columns")
        bins, cells = np.zeros(table.shape[::-1], np.uint8), np.ascontiguousarray(table.T, np.float32)
        for power in reversed(range(self.edges.shape[1].bit_length() - 1)):
            _bisect(self.edges, cells, 1 << power, bins)
        bins[np.isnan(cells)] = _GAP
        # On a map, most columns are constant, and a rule whose range no row meets need not be tried.
        lowest, span = bins.min(axis=1)[self.columns], np.ptp(bins, axis=1)[self.columns]
        is_met = (lowest - self.rules[:, 0] <= self.rules[:, 1]) | (self.rules[:, 0] - lowest <= span)
        totals, leaf = np.zeros((len(self.first_tree) - 1, len(table))), np.zeros(len(table), np.uint8)
        for total, first, stop in zip(totals, self.first_tree, self.first_tree[1:], strict=False):
            rules = self.columns, self.rules, is_met, self.first_rule[first:]
            _add_trees(bins, *rules, self.leaves[first:stop], np.full(_GAP + 1, -1), leaf, total)
        return totals

    def check(self) -> None:
        """Raise ValueError unless the kernel stays inside its arrays."""
        count, (n_trees, n_leaves) = len(self.columns), self.leaves.shape
        if not (
            (self.rules.shape, self.first_rule.shape) == ((count, 4), (n_trees + 1,))
            and ((self.columns >= 0) & (self.columns < len(self.edges))).all()
            and self.edges.shape[1:] in {(1 << power,) for power in range(9)}
            and ((self.first_rule >= 0) & (self.first_rule <= count)).all()
            and ((self.first_tree >= 0) & (self.first_tree <= n_trees)).all()
            and self.rules[:, 3].max(initial=0) < n_leaves
        ):
            raise ValueError("its trees don't hold together")


@kernel
def _bisect(edges: Floats, cells: Singles, step: int, bins: Ints) -> None:
    """Take one step of a binary search for all the cells, with no branch to guess, unlike `searchsorted`."""
    for column in range(len(edges)):
        if edges[column, step - 1] == np.inf:  # it has fewer edges than the step
            continue
        for row in range(cells.shape[1]):
            bins[column, row] += step * (cells[column, row] > edges[column, np.uint32(bins[column, row] + step - 1)])


@kernel
def _add_trees(
    bins: Ints,
    columns: Ints,
    rules: Ints,
    is_met: Bools,
    first_rule: Ints,
    leaves: Floats,
    reached_in: Ints,
    leaf: Ints,
    total: Floats,
) -> None:
    """`reached_in` has the latest tree in which some row may have reached each leaf."""
    for tree in range(len(leaves)):
        reached_in[0] = tree
        for rule in range(first_rule[tree], first_rule[tree + 1]):
            column, first, further = columns[rule], rules[rule, 0], rules[rule, 1]
            source, to = rules[rule, 2], rules[rule, 3]
            if is_met[rule] and reached_in[source] == tree:
                reached_in[to] = tree
                for row in range(len(leaf)):
                    moves = (leaf[row] == source) & (np.uint8(bins[column, row] - first) <= further)
                    leaf[row] ^= np.uint8((source ^ to) * moves)  # a choice would be compiled as a branch
        for row in range(len(leaf)):
            total[row] += leaves[tree, leaf[row]]
            leaf[row] = 0


def _category_sets(boundaries: Ints, words: Ints) -> Bools:
    """Give splits on categories × the bins that go left. Each has a run of 32-bit words; category c is bin c + 1."""
    lengths = np.diff(boundaries)
    padded = np.zeros((np.count_nonzero(lengths > 0), 8), "<u4")
    padded[np.arange(8) < lengths[lengths > 0, None]] = words
    return np.roll(np.unpackbits(padded.view(np.uint8), axis=1, bitorder="little").astype(bool), 1, axis=1)


def _runs(marked: Bools) -> tuple[Ints, Ints, Ints]:
    """Give the row, first bin and last bin of each run of marked bins. Every row's last run wraps into its first."""
    row, first = np.nonzero(marked & ~np.roll(marked, 1, axis=1))
    last = np.nonzero(marked & ~np.roll(marked, -1, axis=1))[1]
    is_final = np.diff(row, append=-1) != 0
    return row, first, np.where(is_final, last[np.searchsorted(row, row)], np.roll(last, -1))


def _moves(left: Ints, right: Ints, offset: Ints) -> Ints:
    """Give splits × (from leaf, to leaf). A child is a split or leaf ~n, and a split goes by its leftmost leaf."""
    ends = np.column_stack([left, right])
    while (inner := ends >= 0).any():
        ends[inner] = left[(ends + offset[:, None])[inner]]
    return ~ends


def tree_growers(
    style: TreeSettings, categories: list[int], table: Singles, target: Floats, importance: Floats, seen: Sequence[Ints]
) -> list[Callable[[], str]]:
    """Give a job for each list of rows, whose results `Trees.of` takes. The target is in units of its usual size."""
    lightgbm, count = import_lightgbm(), np.mean(list(map(len, seen)))
    share = np.clip(count / _ROWS_FOR_ALL_ROUNDS, _LEAST_SHARE_OF_ROUNDS, 1)
    settings = vars(style) | {
        "num_leaves": int(np.clip(count / _ROWS_PER_LEAF, _FEWEST_LEAVES, _MOST_LEAVES)),
        "objective": "huber",
        "boost_from_average": False,
        "extra_trees": True,
        "max_cat_to_onehot": 64,
        "num_threads": 1,  # the folds run side by side, so the result doesn't depend on the number of cores
        "force_col_wise": True,
        "verbose": -1,
    }
    # LightGBM 4.5 warns of rounds among the settings, and can't train on a subset whose categories were an argument.
    rounds, columns = int(share * settings.pop("num_iterations")), {"categorical_column": categories}
    binned = lightgbm.Dataset(table, target, weight=importance, params=settings | columns)

    def grow(data: Any, seed: int) -> str:
        finer = _FINER if data.num_data() == len(table) <= _MOST_ROWS_FOR_FINER else 1
        own = {"feature_fraction_seed": seed, "extra_seed": seed, "learning_rate": style.learning_rate / finer**0.5}
        booster = lightgbm.train(settings | own, data, int(finer * rounds), keep_training_booster=True)
        return str(booster.model_to_string())

    return [partial(grow, binned.subset(rows).construct(), seed) for seed, rows in enumerate(seen)]
