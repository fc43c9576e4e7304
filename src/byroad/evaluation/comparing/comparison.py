"""The outcome of a comparison, as objects, as tables and as JSON."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from byroad.evaluation.answers import notebook_summary
from byroad.evaluation.comparing.scores import RoadTest, Score
from byroad.evaluation.comparing.trials import Experiment
from byroad.evaluation.comparing.verdict import Verdict
from byroad.evaluation.metrics import Measured, Tested
from byroad.evaluation.ratio_study import NAMES
from byroad.support.arrays import Ints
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
        columns = {score.name: self.tested_once(score).predicted for score in self.scores}
        index = self.experiment.training.places.table.index[self.experiment.plan.tested[self._first_tests]]
        return pd.DataFrame({"actual": self.tested_once(self.best).actual, **columns}, index)

    def tested_once(self, score: Score) -> Tested:
        """Give a model's answers from the first repeat, in the order of the points."""
        return score.tested[self._first_tests]

    @property
    def _first_tests(self) -> Ints:
        return np.unique(self.experiment.training.rows[self.experiment.plan.tested], return_index=True)[1]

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

    def _repr_html_(self) -> str:
        return notebook_summary(self.table.filter(["mae", "rmse", "coverage", "clearly_worse"]), repr(self))


def _measures(score: Score) -> dict[str, Any]:
    behind = score.behind_best
    return {
        **score.mae.named("mae"),
        **score.rmse.named("rmse"),
        **(behind.mae if behind else Measured(0.0, 0.0, 0.0)).named("behind_best"),
        "p_value": behind.p_value if behind else math.nan,
        "clearly_worse": score.is_clearly_worse,
        **score.measures,
        **{name: score.measures.get(name, math.nan) for name in NAMES},
        "seconds": score.seconds,
        "by_road": score.entrant.by_road,
        "settings": score.usual_settings,
    }


def _road_measures(test: RoadTest) -> dict[str, Any]:
    return {
        "mae": test.by_road,
        "mae_without_roads": test.without_roads,
        **test.change.named("change"),
        "p_value": test.difference.p_value,
        "finding": test.finding,
    }
