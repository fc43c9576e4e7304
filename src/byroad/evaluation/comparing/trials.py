"""Run each model on each fold, on this machine's threads or on joblib's backend of the moment."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from byroad.evaluation.baselines.method import Method, Settings
from byroad.evaluation.baselines.tabular import AnyEstimator
from byroad.evaluation.comparing.candidates import Entrant
from byroad.evaluation.comparing.splits import FoldRows, Plan
from byroad.evaluation.metrics import Tested
from byroad.models.base import RoadRegressor
from byroad.models.intervals import Estimate, Intervals
from byroad.models.training import Training
from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError
from byroad.support.kernels import cores, limited_cores
from byroad.support.progress import quietly, step

Job: TypeAlias = tuple[int, int]  # the numbers of an entrant and of a fold


@dataclass(frozen=True, eq=False)
class Trial:
    """What one model did on one fold's test rows."""

    settings: Settings
    predictions: Floats
    lower: Floats
    upper: Floats
    seconds: float
    both_ways: Floats  # 2 × rows, with the roads and without; empty for an entrant with no control


@dataclass(frozen=True)
class Failure:
    """Why a model gave no answer."""

    reason: str


@dataclass(frozen=True, eq=False)
class Experiment:
    """All that the trials need, in one object, so that a cluster's worker receives it once."""

    training: Training
    plan: Plan
    entrants: list[Entrant]
    level: float  # of the intervals
    units: Floats  # what each row's target was divided by; 1 where it is whole

    def tested(self, trials: list[Trial]) -> Tested:
        """Put one model's answers on every fold beside the true values."""
        rows, training = self.plan.tested, self.training
        predicted, lower, upper = np.hstack([(each.predictions, each.lower, each.upper) for each in trials])
        return Tested(training.locations.xy[rows], training.values[rows], predicted, lower, upper, self.units[rows])


def run_trials(experiment: Experiment) -> list[list[Trial | Failure]]:
    """Give each entrant's outcome on each fold."""
    efforts = [entrant.effort for entrant in experiment.entrants]
    entrants, folds = range(len(efforts)), range(len(experiment.plan.folds))
    jobs = [(entrant, fold) for fold in folds for entrant in sorted(entrants, key=lambda each: -efforts[each])]
    workers = min(cores(), len(jobs))
    parallel = Parallel(workers, prefer="threads", return_as="generator_unordered", batch_size=1)
    outcomes = {}
    with step("Comparing", sum(efforts) * len(folds)) as advance, threadpool_limits(1, "blas"):
        advance(0)  # starts the clock, so that the first result gives the time left
        for job, outcome in parallel(delayed(_attempt)(experiment, job, cores() // workers) for job in jobs):
            outcomes[job] = outcome
            advance(efforts[job[0]])
    return [[outcomes[entrant, fold] for fold in folds] for entrant in entrants]


def _attempt(experiment: Experiment, job: Job, share_of_cores: int) -> tuple[Job, Trial | Failure]:
    entrant, fold = experiment.entrants[job[0]], experiment.plan.folds[job[1]]
    try:
        with quietly(), limited_cores(share_of_cores):
            return job, _trial(fold.rows_of(experiment.training), entrant, experiment)
    except Exception as error:  # a user's estimator may raise anything, and the others must still run
        kind = "" if isinstance(error, ByroadError) else f"{type(error).__name__}: "
        return job, Failure(" ".join(f"{kind}{error}".split())[:300])


def _trial(rows: FoldRows, entrant: Entrant, experiment: Experiment) -> Trial:
    method, level = entrant.method, experiment.level
    start = time.perf_counter()
    settings: Settings
    if experiment.plan.split == "time" and entrant.by_road and isinstance(method, AnyEstimator) and not method.grid:
        settings, answers = {}, _as_fitted(rows, method.estimator, level)
    else:
        settings, answers = _tuned(rows, method, level)
    seconds = time.perf_counter() - start
    predictions, lower, upper = answers
    both_ways = _finite(entrant.control.both_ways(rows, predictions)) if entrant.control else np.empty((2, 0))
    return Trial(settings, _finite(predictions), lower, upper, seconds, both_ways)


def _as_fitted(rows: FoldRows, estimator: RoadRegressor[Any], level: float) -> Floats:
    """Answer as for a user, with the model's own intervals: only they know how far ahead each row lies."""
    table = clone(estimator).fit_training(rows.train).predict_table(rows.test, level)
    answers: Floats = table[["prediction", "lower", "upper"]].to_numpy().T
    return answers


def _tuned(rows: FoldRows, method: Method, level: float) -> tuple[Settings, Floats]:
    """Tune on the validation rows, whose errors also calibrate the intervals; then refit with them, and predict."""
    settings, validated = method.tune(rows.inner, rows.validation)
    predictions = _finite(method.predict(rows.train, rows.test, settings))
    # Not every model knows its own doubt, so none is asked: intervals widen with the prediction alone.
    intervals = Intervals.calibrate(rows.validation.values, *_bare(_finite(validated)))
    return settings, np.array([predictions, *intervals.bounds(*_bare(predictions), level)])


def _bare(predictions: Floats) -> tuple[Estimate, Floats]:
    zeros = np.zeros(len(predictions))
    return Estimate(predictions, zeros), zeros


def _finite(predictions: Floats) -> Floats:
    if gaps := np.count_nonzero(~(np.abs(predictions) < 1e100)):
        raise ValueError(f"{gaps:,} of {predictions.size:,} predictions are missing or infinite")
    return predictions
