"""The second stage: trees and neural networks that correct the first, and plain trees as a second opinion.

Each is fitted in a few folds. Their mean predicts new rows, and their errors on the rows that they
did not see say how much of each to take.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls

from byroad.models.boost.basis import Basis
from byroad.models.boost.blending import blend, fit_blend
from byroad.models.boost.groundwork import Evidence
from byroad.models.boost.numerics import in_batches, usual_size
from byroad.models.boost.perceptron import Perceptron, fit_perceptron
from byroad.models.boost.trees import CORRECTING, PLAIN, Trees, fit_trees
from byroad.models.folds import deal_folds
from byroad.models.tree_text import check_trees
from byroad.support.arrays import Bools, Floats, Ints, Singles
from byroad.support.kernels import in_chunks
from byroad.support.progress import step

_FOLDS = 4
_ANGLES = np.arange(4) * np.pi / 4  # trees cut along these directions
_STREET_VOICE = 0.4  # the street measures are many and mostly weak, so the networks hear them softly
_FURTHEST = 4.0  # standard deviations
_PRIOR, _FIRMNESS = np.array([0.55, 0.55, 0.35]), 300


class _Tables(NamedTuple):
    """What each kind of learner is shown."""

    full: Singles
    smooth: Singles
    plain: Singles


@dataclass(frozen=True, eq=False)
class Learners:
    """One of each kind for each fold."""

    centre: Floats  # of each clue
    stretch: Floats
    size: float  # of the first stage's errors, which is the unit of the corrections
    correcting: tuple[Trees, ...]
    perceptrons: tuple[Perceptron, ...]
    plain: tuple[Trees, ...]
    weights: Floats  # of the three kinds
    doubt_weights: Floats

    def corrections(self, evidence: Evidence, basis: Basis, start: Floats) -> Floats:
        """Give rows × what each kind would add to `start`, the first stage's estimate."""
        tables = _tables(evidence, basis, _clues(evidence, start), self.centre, self.stretch)
        kinds = list(zip((self.correcting, self.perceptrons, self.plain), tables, strict=True))

        def predict(rows: slice) -> Floats:
            return np.column_stack(
                [sum(each.predict(table[rows]) for each in kind) / len(kind) for kind, table in kinds]
            )

        return _as_corrections(in_batches(predict, len(start), 2000), evidence, start, self.size)

    def doubt(self, evidence: Evidence, corrections: Floats) -> Floats:
        """Give the size of error to expect."""
        return blend(_signs_of_doubt(evidence, corrections), self.doubt_weights)

    def check(self) -> None:
        for trees in self.correcting + self.plain:
            check_trees(trees.text)


def fit_learners(
    evidence: Evidence,
    basis: Basis,
    is_category: Bools,
    start: Floats,
    values: Floats,
    importance: Floats,
    groups: Ints,
) -> Learners:
    """Learn to bring `start` nearer to `values`, which are in units of their own usual size."""
    clues, size = _clues(evidence, start), usual_size(values - start)
    known = np.ma.masked_invalid(clues)
    voice = np.where(np.arange(clues.shape[1]) < clues.shape[1] - evidence.streets.shape[1], 1, _STREET_VOICE)
    is_class = np.array([dtype == "category" for dtype in evidence.streets.dtypes], bool)
    voice[len(voice) - len(is_class) :][is_class] = 0
    centre, stretch = known.mean(axis=0).filled(0), voice / np.maximum(known.std(axis=0).filled(1), 1e-6)
    tables = _tables(evidence, basis, clues, centre, stretch)
    in_full, in_plain = (np.pad(is_category, (0, table.shape[1] - len(is_category))) for table in tables[::2])
    in_full[len(in_full) - len(is_class) :] = is_class
    errors, fold = (values - start) / size, deal_folds(groups, _FOLDS)
    fitters: list[tuple[Callable[..., Any], Floats]] = [
        (partial(fit_trees, is_category=in_full, settings=CORRECTING), errors),
        (fit_perceptron, errors),
        (partial(fit_trees, is_category=in_plain, settings=PLAIN), values),
    ]
    unseen = np.empty((len(values), len(fitters)))

    def fit(job: int) -> Any:
        held, kind = divmod(job, len(fitters))
        (fitter, target), table, seen = fitters[kind], tables[kind], fold != held
        learner = fitter(table[seen], target=target[seen], importance=importance[seen], seed=held)
        unseen[~seen, kind] = learner.predict(table[~seen])
        advance(1)
        return learner

    jobs = _FOLDS * len(fitters)
    with step("Fitting trees and networks", jobs) as advance:
        fitted = [each for some in in_chunks(lambda a, b: list(map(fit, range(a, b))), jobs, 1) for each in some]
    corrections = _as_corrections(unseen, evidence, start, size)
    weights = fit_blend(corrections, values - start, importance, _PRIOR, _FIRMNESS)
    missed = np.abs(values - start - blend(corrections, weights))
    doubt_weights = nnls(_signs_of_doubt(evidence, corrections), np.minimum(missed, 5 * size))[0]
    correcting, perceptrons, plain = (tuple(fitted[kind :: len(fitters)]) for kind in range(len(fitters)))
    return Learners(centre, stretch, size, correcting, perceptrons, plain, weights, doubt_weights)


def _turned(xy: Floats) -> Floats:
    return xy[:, :1] * np.cos(_ANGLES) + xy[:, 1:] * np.sin(_ANGLES)


def _clues(evidence: Evidence, start: Floats) -> Floats:
    """Give all that is known of each row but its attributes, with the street measures last."""
    verdict, located = evidence.verdict, start - evidence.worth
    estimates = np.column_stack([verdict.mean, verdict.median, evidence.kriged, verdict.others]) - located[:, None]
    trust = verdict.lead, verdict.doubt, evidence.variance, verdict.layout
    streets = [cells.cat.codes if cells.dtype == "category" else cells for _, cells in evidence.streets.items()]
    return np.column_stack([_turned(evidence.xy), evidence.worth, start, located, estimates, *trust, *streets])


def _tables(evidence: Evidence, basis: Basis, clues: Floats, centre: Floats, stretch: Floats) -> _Tables:
    standard = np.nan_to_num((clues - centre) * stretch).clip(-_FURTHEST, _FURTHEST)
    return _Tables(
        full=np.hstack([evidence.attributes, clues], dtype=np.float32),
        smooth=np.hstack([basis.expand(evidence.attributes), standard], dtype=np.float32),
        plain=np.hstack([evidence.attributes, clues[:, : len(_ANGLES) + 1]], dtype=np.float32),
    )


def _as_corrections(predicted: Floats, evidence: Evidence, start: Floats, size: float) -> Floats:
    """The second opinion gives way where one neighbour, such as the same flat, settles the matter."""
    return np.column_stack([size * predicted[:, :2], (predicted[:, 2] - start) * (1 - evidence.verdict.lead) ** 2])


def _signs_of_doubt(evidence: Evidence, corrections: Floats) -> Floats:
    verdict = evidence.verdict
    signs = verdict.doubt, 1 - verdict.lead, np.sqrt(evidence.variance), np.abs(corrections), np.abs(evidence.rivals)
    return np.column_stack([np.ones(len(corrections)), *signs])
