"""Compare the models on one data set: which to use, and whether the roads help."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from byroad.evaluation.comparing.candidates import choose_entrants
from byroad.evaluation.comparing.comparison import Comparison
from byroad.evaluation.comparing.scores import rank, weigh_roads
from byroad.evaluation.comparing.significance import Resampling
from byroad.evaluation.comparing.splits import Plan, Split, plan_folds
from byroad.evaluation.comparing.trials import Experiment, Failure, Trial, run_trials
from byroad.evaluation.comparing.verdict import judge
from byroad.evaluation.filters import Where
from byroad.evaluation.task import Task, prepare
from byroad.models.boost.market import Trend
from byroad.models.columns.schema import TargetKind
from byroad.models.columns.screening import screen_columns
from byroad.models.intervals import check_level
from byroad.models.time.index import check_index
from byroad.network.frames import with_geometry
from byroad.network.graph import Network
from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError
from byroad.support.formatting import counted
from byroad.support.progress import log


def compare(
    network: Network,
    points: pd.DataFrame,
    target: str,
    *,
    features: Sequence[str] | str | None = None,
    date: str | None = None,
    group: str | None = None,
    id: str | None = None,
    per: str | None = None,
    where: Where = None,
    kind: TargetKind | None = None,
    unit: str | None = None,
    keep_suspects: bool = False,
    trend: Trend | None = None,
    models: Sequence[str] | str | None = None,
    estimators: Mapping[str, Any] | None = None,
    split: Split = "kfold",
    folds: int = 5,
    repeats: int | None = None,
    quick: bool = False,
    seed: int = 0,
    level: float = 0.9,
) -> Comparison:
    """Tune each model, score it on rows that it has not seen, and test the differences.

    Args:
        network: The roads.
        points: The known rows.
        target: The column to predict.
        features: The attributes, or "all". The paper's twelve models use location alone regardless.
        date: The column of sale dates.
        group: Rows that share this column's value are one home or site, and stay on one side of a split.
        id: The column that names the rows of `Comparison.predictions`.
        per: Model the target per unit of this column.
        where: Conditions that a row must meet to be used, such as "price>=10000".
        kind: "price" or "measurement"; guessed if not given. Only prices get a ratio study.
        unit: The target's unit, for the report.
        keep_suspects: Learn from nominal prices and missing-value codes too, and score them.
        trend: For RoadBoost: "flat", or your own index, in place of its forecast.
        models: The built-in models to run, by their names here or in `fit`; "paper" is its twelve. None runs all.
        estimators: Your own scikit-learn regressors by name. A pair of one and a parameter grid is tuned.
        split: "kfold", "single", "blocks" (spatial) or "time" (forward).
        folds: How many folds, or steps in time.
        repeats: How often to repeat the k-fold split; None repeats it on small data only.
        quick: Run one split alone.
        seed: Seeds the split and the bootstrap.
        level: The share of true values that the intervals should hold.
    """
    named = (target, *(name for name in (date, group, id, per) if name is not None))
    if not isinstance(points, pd.DataFrame) or not all(isinstance(name, str) for name in named):
        raise ByroadError("compare takes the network, a table of points, and the names of its columns.")
    points = with_geometry(points, network.source_crs)
    task = prepare(
        points,
        target,
        features,
        date,
        group,
        id=id,
        per=per,
        kind=kind,
        unit=unit,
        keep_suspects=keep_suspects,
        where=where,
    )
    splitting = {"split": split, "folds": folds, "repeats": repeats, "quick": quick, "seed": seed}
    experiment = design(network, task, models, estimators or {}, level, trend, **splitting)
    return conduct(experiment, trend="INDEX.csv" if isinstance(trend, pd.Series) else trend)


def design(
    network: Network,
    task: Task,
    models: Sequence[str] | str | None,
    estimators: Mapping[str, Any],
    level: float,
    trend: Trend | None,
    **splitting: Any,
) -> Experiment:
    """Locate the rows, choose the models and make the folds, by `plan_folds` with the options in `splitting`."""
    check_level(level)
    attributes = task.X.drop(columns=task.X.geometry.name)
    # RoadBoost would leave a leak out by itself, and so lose to any model that was handed it.
    screening = screen_columns(attributes[task.selected], task.y.to_numpy()[task.selected], task.date)
    screening.announce()
    training = replace(task, X=task.X.drop(columns=list(screening.left_out))).gather(network)
    plan = plan_folds(training, days=training.days, **splitting)
    if isinstance(trend, pd.Series):
        trend = _index_or_forecast(trend, training.days, plan)
    entrants = choose_entrants(network, models, estimators, {} if trend is None else {"trend": trend})
    log.info(f"Comparing {counted(len(entrants), 'model')} on {len(training):,} rows, with {plan}.")
    return Experiment(training, plan, entrants, level, task.units[training.rows])


def _index_or_forecast(index: pd.Series, days: Floats, plan: Plan) -> Trend:
    """An index that suits `fit` may start too late for a fold, which ends earlier."""
    if np.isnan(days).all():
        return index
    try:
        for fold in plan.folds:
            check_index(index, np.nanmax(days[fold.inner]))
    except ByroadError:
        check_index(index, np.nanmax(days))
        log.warning("Your index starts after some folds end, so RoadBoost is tested with its own forecast.")
        return "forecast"
    return index


def conduct(experiment: Experiment, fit_arguments: Sequence[str] = (), trend: str | None = None) -> Comparison:
    """Run the trials, and judge them. A model that fails on any fold is reported and not ranked."""
    trials, failures = {}, {}
    for entrant, outcomes in zip(experiment.entrants, run_trials(experiment), strict=True):
        if reasons := [outcome.reason for outcome in outcomes if isinstance(outcome, Failure)]:
            failures[entrant.name] = reasons[0]
            log.warning(f"{entrant.name} failed on {len(reasons)} of {len(outcomes)} folds: {reasons[0]}")
        else:
            trials[entrant] = [outcome for outcome in outcomes if isinstance(outcome, Trial)]
    if not trials:
        name, reason = next(iter(failures.items()))
        raise ByroadError(f"Every model failed. {name} gave: {reason}")
    training, resampling = experiment.training, Resampling.for_plan(experiment.plan)
    scores = rank(trials, experiment, resampling)
    road_tests = weigh_roads(trials, training.values[experiment.plan.tested], resampling, scores)
    verdict = judge(scores, road_tests, bool(training.places.table.shape[1]), fit_arguments, trend)
    return Comparison(verdict, scores, road_tests, failures, resampling.name, experiment)
