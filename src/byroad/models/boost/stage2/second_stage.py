"""The second stage: trees and neural networks that correct the first, and plain trees as a second opinion.

Each kind is fitted in a few folds, whose errors on the rows that they did not see say how much of each kind
to take. New rows are predicted by a pair of each kind that saw all the rows.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import nnls

from byroad.models.boost.basis import Basis
from byroad.models.boost.blending import blend, fit_blend
from byroad.models.boost.numerics import in_batches, usual_size
from byroad.models.boost.stage1.first_stage import Evidence
from byroad.models.boost.stage2.design_matrix import DesignMatrix, Tables
from byroad.models.boost.stage2.mlp import MLP, fit_mlp
from byroad.models.boost.stage2.trees import PLAIN, RESIDUAL, Trees, tree_growers
from byroad.models.folds import deal_folds
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.kernels import in_parallel
from byroad.support.progress import step

_FOLDS, _FINAL_LEARNERS = 3, 2
_EPOCHS, _FINAL_EPOCHS = 8, 14
# The first stage flatters itself on the rows that tuned it, so the data move these weights only slowly.
_PRIOR, _FIRMNESS = np.array([0.55, 0.55, 0.35]), 1500
_WILDEST = 5.0  # usual errors
_BATCH = 4096  # rows


@dataclass(frozen=True, eq=False)
class Learners:
    """One of each kind for each fold, or for each seed."""

    residual_trees: Trees
    mlps: tuple[MLP, ...]
    plain_trees: Trees | None  # None without attributes, or beside the street Gaussian process

    def predict(self, tables_of: Callable[[slice], Tables], count: int, fold: Ints | None) -> Floats:
        """Give rows × kinds: the mean of the learners, or with `fold` each row's own fold's alone."""

        def predict(rows: slice) -> Floats:
            full, smooth, plain = tables_of(rows)
            kinds = [self.residual_trees.predict(full), np.array([mlp.predict(smooth) for mlp in self.mlps])]
            if self.plain_trees is not None:
                kinds.append(self.plain_trees.predict(plain))
            by_fold = np.stack(kinds, axis=2)
            if fold is None:
                return np.asarray(sum(by_fold) / len(by_fold))
            return np.asarray(by_fold[fold[rows], np.arange(len(full))])

        return in_batches(predict, count, _BATCH)


@dataclass(frozen=True, eq=False)
class SecondStage:
    """The learners, and how far to trust each kind."""

    design: DesignMatrix
    size: float  # of the first stage's errors, which is the unit of the corrections
    in_folds: Learners
    final: Learners
    weights: Floats  # of the kinds
    spread_weights: Floats
    fold: Ints  # of each row that it was fitted to
    held_out: Floats  # 2 × those rows: the blended correction and the spread, from learners that did not see the row

    def corrections(self, evidence: Evidence, start: Floats, basis: Basis, fold: Ints | None = None) -> Floats:
        """Give rows × what each kind would add to `start`, the first stage's estimate.

        A row with a `fold` from 0 up is predicted only by the learners that did not see that fold.
        """
        tables_of = self.design.tables(evidence, start, basis)
        is_new = np.ones(len(start), bool) if fold is None else fold < 0
        predicted = np.zeros((len(start), len(self.weights)))
        if is_new.any():
            predicted = self.final.predict(tables_of, len(start), None)
            if evidence.is_kriged:  # beside the kriging they cost little, and on few sites more learners are steadier
                predicted = (predicted + self.in_folds.predict(tables_of, len(start), None)) / 2
        if not is_new.all():
            predicted = np.where(is_new[:, None], predicted, self.in_folds.predict(tables_of, len(start), fold))
        return _as_corrections(predicted, evidence, start, self.size)

    def spread(self, evidence: Evidence, corrections: Floats) -> Floats:
        """Give the size of error to expect."""
        return blend(_spread_features(evidence, corrections), self.spread_weights)

    def check(self) -> None:
        for learners in self.in_folds, self.final:
            for trees in filter(None, [learners.residual_trees, learners.plain_trees]):
                trees.check()


def fit_second_stage(
    evidence: Evidence,
    start: Floats,
    basis: Basis,
    is_category: Bools,
    values: Floats,
    importance: Floats,
    groups: Ints,
) -> SecondStage:
    """Learn to bring `start` nearer to `values`, which are in units of their usual size."""
    design, errors, fold = DesignMatrix.describe(evidence, start), values - start, deal_folds(groups, _FOLDS)
    tables_of = design.tables(evidence, start, basis)
    tables, size = tables_of(slice(None)), usual_size(errors)
    seen = [np.flatnonzero(fold != held) for held in range(_FOLDS)] + [np.arange(len(fold))] * _FINAL_LEARNERS
    epochs = [_EPOCHS] * _FOLDS + [_FINAL_EPOCHS] * _FINAL_LEARNERS
    categories = design.categories(evidence, is_category)
    jobs: list[list[Callable[[], Any]]] = [
        tree_growers(RESIDUAL, categories, tables.full, errors / size, importance, seen),
        [
            partial(fit_mlp, tables.smooth, errors / size, importance, seen[at], at, epochs[at])
            for at in range(len(seen))
        ],
    ]
    if len(is_category) and not evidence.is_kriged:  # where streets are kriged, trees blind to them only harm
        jobs.append(tree_growers(PLAIN, np.flatnonzero(is_category).tolist(), tables.plain, values, importance, seen))
    residual, mlps, *plain = _run(jobs)

    def learners(some: slice) -> Learners:
        plain_trees = Trees.of(plain[0][some], tables.plain.shape[1]) if plain else None
        return Learners(Trees.of(residual[some], tables.full.shape[1]), tuple(mlps[some]), plain_trees)

    in_folds, final = learners(slice(_FOLDS)), learners(slice(_FOLDS, None))
    corrections = _as_corrections(in_folds.predict(tables_of, len(start), fold), evidence, start, size)
    weights = fit_blend(corrections, errors, importance, _PRIOR[: corrections.shape[1]], _FIRMNESS)
    missed = np.minimum(np.abs(errors - blend(corrections, weights)), _WILDEST * size)
    features = _spread_features(evidence, corrections)
    spread_weights = nnls(features, missed)[0]
    held_out = np.array([blend(corrections, weights), blend(features, spread_weights)])
    return SecondStage(design, size, in_folds, final, weights, spread_weights, fold, held_out)


def _run(jobs: list[list[Callable[[], Any]]]) -> list[list[Any]]:
    """Give the results of each kind's jobs. The kinds take turns, since two networks would wait for the GIL."""
    in_turn = [job for turn in zip(*jobs, strict=True) for job in turn][::-1]  # the longest first
    with step("Fitting trees and networks", len(in_turn)) as advance:

        def run(job: Callable[[], Any]) -> Any:
            result = job()
            advance(1)
            return result

        done = in_parallel([partial(run, job) for job in in_turn])[::-1]
    return [done[kind :: len(jobs)] for kind in range(len(jobs))]


def _as_corrections(predicted: Floats, evidence: Evidence, start: Floats, size: float) -> Floats:
    """The second opinion gives way where one neighbour, such as the same flat, settles the matter."""
    second_opinion = (predicted[:, 2:] - start[:, None]) * (1 - evidence.neighbours.top_share[:, None]) ** 2
    return np.hstack([size * predicted[:, :2], second_opinion])


def _spread_features(evidence: Evidence, corrections: Floats) -> Floats:
    neighbours = evidence.neighbours
    uncertainty = neighbours.spread, 1 - neighbours.top_share, np.sqrt(evidence.variance)
    disagreement = np.abs(corrections), np.abs(evidence.alternatives)
    return np.column_stack([np.ones(len(corrections)), *uncertainty, *disagreement])
