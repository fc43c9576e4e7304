"""The outcome of a comparison, as objects, as tables and as JSON."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from byroad.evaluation.comparing.scores import RoadTest, Score
from byroad.evaluation.comparing.significance import Measured
from byroad.evaluation.comparing.trials import Experiment
from byroad.evaluation.comparing.verdict import Verdict
from byroad.evaluation.metrics import Ratios, Tested
from byroad.support.arrays import Floats, Ints
from byroad.support.formatting import jsonable


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. Print it for the verdict."""

    verdict: Verdict
    scores: list[Score]  # lowest MAE first
    road_tests: list[RoadTest]
    failures: dict[str, str]  # the reason, by model
    test: str  # the name of the significance test
    experiment: Experiment

    @property
    def best(self) -> Score:
        return self.scores[0]

    @property
    def table(self) -> pd.DataFrame:
        """A row of measures for each model, lowest MAE first."""
        return pd.DataFrame([_measures(score) for score in self.scores], [score.name for score in self.scores])

    @property
    def predictions(self) -> pd.DataFrame:
        """Each tested row's `actual` value and each model's prediction, on the index of the points."""
        training, rows = self.experiment.training, self.tested_once(self.best)[0]
        columns = {"actual": training.values[rows]} | {score.name: self.tested_once(score)[1] for score in self.scores}
        return pd.DataFrame(columns, training.places.table.index[rows])

    def tested(self, score: Score) -> Tested:
        """Give a model's predictions from the first repeat."""
        training, (rows, predicted) = self.experiment.training, self.tested_once(score)
        return Tested(training.locations.xy[rows], training.values[rows], predicted)

    def tested_once(self, score: Score) -> tuple[Ints, Floats]:
        """Give the training rows that were tested, in order, and their predictions from the first repeat."""
        rows, first = np.unique(self.experiment.plan.tested, return_index=True)
        return rows, score.predictions[first]

    def to_json(self) -> dict[str, Any]:
        """Give everything but the predictions, in types that JSON holds. What is undefined is None."""
        training, plan = self.experiment.training, self.experiment.plan
        answer: dict[str, Any] = jsonable(
            {
                "target": training.target,
                "verdict": {
                    "best": self.best.name,
                    **{key: each and str(each) for key, each in vars(self.verdict).items()},
                },
                "models": {score.name: _measures(score) | {"fold_settings": score.settings} for score in self.scores},
                "failed": self.failures,
                "roads": {test.model: _road_measures(test) for test in self.road_tests},
                "split": {"kind": plan.split, "folds": len(plan.folds), "repeats": plan.repeats, "seed": plan.seed},
                "test": self.test,
                "level": self.experiment.level,
                "data": {
                    "rows": training.n_rows,
                    "used": len(training),
                    "tested": len(np.unique(plan.tested)),
                    "left_out": training.left_out,
                    "groups": training.groups.max() + 1,
                    "features": list(training.places.table),
                },
            }
        )
        return answer

    def __repr__(self) -> str:
        return str(self.verdict)


def _measures(score: Score) -> dict[str, Any]:
    behind = score.behind_best
    return {
        **_with_bounds("mae", score.mae),
        **_with_bounds("rmse", score.rmse),
        **_with_bounds("behind_best", behind.mae if behind else Measured(0.0, 0.0, 0.0)),
        "p_value": behind.p_value if behind else math.nan,
        "clearly_worse": score.is_clearly_worse,
        **(asdict(score.ratios) if score.ratios else {each.name: math.nan for each in fields(Ratios)}),
        "coverage": score.coverage,
        "interval_width": score.interval_width,
        "seconds": score.seconds,
        "by_road": score.entrant.by_road,
        "settings": score.usual_settings,
    }


def _road_measures(test: RoadTest) -> dict[str, Any]:
    return {
        "mae": test.by_road,
        "mae_without_roads": test.without_roads,
        **_with_bounds("change", test.change),
        "p_value": test.difference.p_value,
        "finding": test.finding,
    }


def _with_bounds(name: str, measured: Measured) -> dict[str, float]:
    return {name: measured.value, f"{name}_low": measured.low, f"{name}_high": measured.high}
