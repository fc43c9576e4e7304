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
from byroad.models.boost.stage2.trees import CAUTIOUS, EAGER, Trees, fit_trees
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

    clues: DesignMatrix
    size: float  # of the first stage's errors, which is the unit of the corrections
    correcting: tuple[Trees, ...]
    perceptrons: tuple[MLP, ...]
    plain: tuple[Trees, ...]  # none without attributes, where they add nothing
    weights: Floats  # of the kinds
    doubt_weights: Floats

    def corrections(self, evidence: Evidence, start: Floats, basis: Basis) -> Floats:
        """Give rows × what each kind would add to `start`, the first stage's estimate."""
        kinds: list[Sequence[Trees | MLP]] = [self.correcting, self.perceptrons, self.plain]
        tables = self.clues.tables(evidence, start, basis)

        def predict(rows: slice) -> Floats:
            pairs = [(kind, table[rows]) for kind, table in zip(kinds, tables, strict=True) if kind]
            return np.column_stack([sum(each.predict(table) for each in kind) / len(kind) for kind, table in pairs])

        return _as_corrections(in_batches(predict, len(start), 1000), evidence, start, self.size)

    def doubt(self, evidence: Evidence, corrections: Floats) -> Floats:
        """Give the size of error to expect."""
        return blend(_signs_of_doubt(evidence, corrections), self.doubt_weights)

    def check(self, n_attributes: int) -> None:
        for trees in (*self.correcting, *self.plain):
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
    clues, errors = DesignMatrix.describe(evidence, start), values - start
    tables, size = clues.tables(evidence, start, basis), usual_size(errors)
    lessons: list[tuple[Callable[..., Any], Singles, Floats]] = [
        (partial(fit_trees, CAUTIOUS, clues.categories(evidence, is_category)), tables.full, errors / size),
        (fit_mlp, tables.smooth, errors / size),
    ]
    if len(is_category):
        lessons.append((partial(fit_trees, EAGER, np.flatnonzero(is_category).tolist()), tables.plain, values))
    (correcting, perceptrons, *plain), unseen = _cross_fit(lessons, importance, deal_folds(groups, _FOLDS))

    corrections = _as_corrections(unseen, evidence, start, size)
    weights = fit_blend(corrections, errors, importance, _PRIOR[: len(lessons)], _FIRMNESS)
    missed = np.minimum(np.abs(errors - blend(corrections, weights)), _WILDEST * size)
    doubt_weights = nnls(_signs_of_doubt(evidence, corrections), missed)[0]
    return SecondStage(clues, size, correcting, perceptrons, plain[0] if plain else (), weights, doubt_weights)


def _cross_fit(
    lessons: list[tuple[Callable[..., Any], Singles, Floats]], importance: Floats, fold: Ints
) -> tuple[list[tuple[Any, ...]], Floats]:
    """Give each lesson's learners, and rows × what the learner that did not see the row predicts."""
    unseen, jobs = np.empty((len(fold), len(lessons))), _FOLDS * len(lessons)

    def fit(job: int) -> Any:
        held, kind = divmod(job, len(lessons))
        (fitter, table, target), seen = lessons[kind], fold != held
        learner = fitter(table[seen], target[seen], importance[seen], held)
        unseen[~seen, kind] = learner.predict(table[~seen])
        advance(1)
        return learner

    with step("Fitting trees and networks", jobs) as advance:
        chunks = in_chunks(lambda start, stop: [fit(job) for job in range(start, stop)], jobs, smallest=1)
    fitted = [learner for chunk in chunks for learner in chunk]
    return [tuple(fitted[kind :: len(lessons)]) for kind in range(len(lessons))], unseen


def _as_corrections(predicted: Floats, evidence: Evidence, start: Floats, size: float) -> Floats:
    """The second opinion gives way where one neighbour, such as the same flat, settles the matter."""
    second_opinion = (predicted[:, 2:] - start[:, None]) * (1 - evidence.verdict.lead[:, None]) ** 2
    return np.hstack([size * predicted[:, :2], second_opinion])


def _signs_of_doubt(evidence: Evidence, corrections: Floats) -> Floats:
    verdict = evidence.verdict
    signs = verdict.doubt, 1 - verdict.lead, np.sqrt(evidence.variance), np.abs(corrections), np.abs(evidence.rivals)
    return np.column_stack([np.ones(len(corrections)), *signs])
