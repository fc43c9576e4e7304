"""The second stage: trees and neural networks that correct the first, and plain trees as a second opinion.

Each kind is fitted in a few folds. Their mean predicts new rows, and their errors on the rows that
they did not see say how much of each kind to take.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import nnls

from byroad.models.boost.basis import Basis
from byroad.models.boost.blending import blend, fit_blend
from byroad.models.boost.numerics import in_batches, usual_size
from byroad.models.boost.stage1.first_stage import Evidence
from byroad.models.boost.stage2.design_matrix import DesignMatrix
from byroad.models.boost.stage2.mlp import MLP, fit_mlp
from byroad.models.boost.stage2.trees import PLAIN, RESIDUAL, Trees, fit_trees
from byroad.models.folds import deal_folds
from byroad.support.arrays import Bools, Floats, Ints, Singles
from byroad.support.kernels import in_chunks
from byroad.support.progress import step

_FOLDS = 4
# The first stage flatters itself on the rows that tuned it, so the data move these weights only slowly.
_PRIOR, _FIRMNESS = np.array([0.55, 0.55, 0.35]), 1500
_WILDEST = 5.0  # usual errors


@dataclass(frozen=True, eq=False)
class SecondStage:
    """One of each kind for each fold."""

    design: DesignMatrix
    size: float  # of the first stage's errors, which is the unit of the corrections
    residual_trees: tuple[Trees, ...]
    mlps: tuple[MLP, ...]
    plain: tuple[Trees, ...]  # none without attributes, where they add nothing
    weights: Floats  # of the kinds
    spread_weights: Floats
    fold: Ints  # of each row that it was fitted to
    held_out: Floats  # 2 × those rows: the blended correction and the spread, from learners that did not see the row

    def corrections(self, evidence: Evidence, start: Floats, basis: Basis, fold: Ints | None = None) -> Floats:
        """Give rows × what each kind would add to `start`, the first stage's estimate.

        A row with a `fold` from 0 up is predicted only by the learners that did not see that fold.
        """
        kinds: list[Sequence[Trees | MLP]] = [self.residual_trees, self.mlps, self.plain]
        tables = self.design.tables(evidence, start, basis)

        def predict(rows: slice) -> Floats:
            pairs = [(kind, table[rows]) for kind, table in zip(kinds, tables, strict=True) if kind]
            by_fold = np.array([[each.predict(table) for each in kind] for kind, table in pairs]).T
            mean: Floats = sum(by_fold.swapaxes(0, 1)) / by_fold.shape[1]
            if fold is None:
                return mean
            return np.where(fold[rows, None] < 0, mean, by_fold[np.arange(len(mean)), fold[rows]])

        return _as_corrections(in_batches(predict, len(start), 1000), evidence, start, self.size)

    def spread(self, evidence: Evidence, corrections: Floats) -> Floats:
        """Give the size of error to expect."""
        return blend(_spread_features(evidence, corrections), self.spread_weights)

    def check(self, n_attributes: int) -> None:
        for trees in (*self.residual_trees, *self.plain):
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
    design, errors = DesignMatrix.describe(evidence, start), values - start
    tables, size = design.tables(evidence, start, basis), usual_size(errors)
    tasks: list[tuple[Callable[..., Any], Singles, Floats]] = [
        (partial(fit_trees, RESIDUAL, design.categories(evidence, is_category)), tables.full, errors / size),
        (fit_mlp, tables.smooth, errors / size),
    ]
    if len(is_category):
        tasks.append((partial(fit_trees, PLAIN, np.flatnonzero(is_category).tolist()), tables.plain, values))
    fold = deal_folds(groups, _FOLDS)
    (residual_trees, mlps, *plain), unseen = _cross_fit(tasks, importance, fold)

    corrections = _as_corrections(unseen, evidence, start, size)
    weights = fit_blend(corrections, errors, importance, _PRIOR[: len(tasks)], _FIRMNESS)
    missed = np.minimum(np.abs(errors - blend(corrections, weights)), _WILDEST * size)
    features = _spread_features(evidence, corrections)
    spread_weights = nnls(features, missed)[0]
    held_out = np.array([blend(corrections, weights), blend(features, spread_weights)])
    learners = residual_trees, mlps, plain[0] if plain else ()
    return SecondStage(design, size, *learners, weights, spread_weights, fold, held_out)


def _cross_fit(
    tasks: list[tuple[Callable[..., Any], Singles, Floats]], importance: Floats, fold: Ints
) -> tuple[list[tuple[Any, ...]], Floats]:
    """Give each task's learners, and rows × what the learner that did not see the row predicts."""
    unseen, jobs = np.empty((len(fold), len(tasks))), _FOLDS * len(tasks)

    def fit(job: int) -> Any:
        held, kind = divmod(job, len(tasks))
        (fitter, table, target), seen = tasks[kind], fold != held
        learner = fitter(table[seen], target[seen], importance[seen], held)
        unseen[~seen, kind] = learner.predict(table[~seen])
        advance(1)
        return learner

    with step("Fitting trees and networks", jobs) as advance:
        chunks = in_chunks(lambda start, stop: [fit(job) for job in range(start, stop)], jobs, smallest=1)
    fitted = [learner for chunk in chunks for learner in chunk]
    return [tuple(fitted[kind :: len(tasks)]) for kind in range(len(tasks))], unseen


def _as_corrections(predicted: Floats, evidence: Evidence, start: Floats, size: float) -> Floats:
    """The second opinion gives way where one neighbour, such as the same flat, settles the matter."""
    second_opinion = (predicted[:, 2:] - start[:, None]) * (1 - evidence.neighbours.top_share[:, None]) ** 2
    return np.hstack([size * predicted[:, :2], second_opinion])


def _spread_features(evidence: Evidence, corrections: Floats) -> Floats:
    neighbours = evidence.neighbours
    signs = (
        neighbours.spread,
        1 - neighbours.top_share,
        np.sqrt(evidence.variance),
        np.abs(corrections),
        np.abs(evidence.alternatives),
    )
    return np.column_stack([np.ones(len(corrections)), *signs])
