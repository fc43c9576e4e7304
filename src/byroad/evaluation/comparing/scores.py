"""Turn the trials into a ranking, and into tests of whether the roads help."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from byroad.evaluation.baselines.method import Settings
from byroad.evaluation.comparing.candidates import MEDIAN, Entrant
from byroad.evaluation.comparing.significance import Difference, Resampling, holm
from byroad.evaluation.comparing.trials import Experiment, Trial
from byroad.evaluation.metrics import Measured, Tested
from byroad.evaluation.ratio_study import RatioStudy
from byroad.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Score:
    """How one model did, over the test rows of every fold."""

    entrant: Entrant
    mae: Measured
    rmse: Measured
    behind_best: Difference | None  # None for the best itself
    measures: dict[str, float]  # those of `Tested`, and for prices those of the ratio study
    seconds: float  # for one fold: tuning, fitting and predicting
    settings: list[Settings]  # for each fold
    tested: Tested  # over every fold and repeat

    @property
    def name(self) -> str:
        return self.entrant.name

    @property
    def is_clearly_worse(self) -> bool:
        return self.behind_best is not None and self.behind_best.is_clear

    @property
    def excess(self) -> float:
        """How much higher its MAE is than the best model's, as a share of that; NaN for the best itself."""
        gap = self.behind_best.mae.value if self.behind_best else np.nan
        return gap / (self.mae.value - gap or np.nan)

    @property
    def usual_settings(self) -> Settings:
        """The choice of the fold that agrees most with the others."""
        return max(self.settings, key=lambda one: sum(one[key] == other[key] for other in self.settings for key in one))


@dataclass(frozen=True)
class RoadTest:
    """One model's MAE with the roads and without them."""

    model: str
    by_road: float
    without_roads: float
    difference: Difference  # negative where the roads help

    @property
    def change(self) -> Measured:
        """The difference as a share of the MAE without roads."""
        gap, base = self.difference.mae, self.without_roads or np.inf
        return Measured(gap.value / base, gap.low / base, gap.high / base)

    @property
    def finding(self) -> str:
        if not self.difference.is_clear:
            return "no clear difference"
        return "roads help" if self.by_road < self.without_roads else "roads hurt"


def rank(trials: Mapping[Entrant, list[Trial]], experiment: Experiment, resampling: Resampling) -> list[Score]:
    """Score the models, lowest MAE first."""
    tested = {entrant: experiment.tested(folds) for entrant, folds in trials.items()}
    errors = {entrant: np.abs(each.errors) for entrant, each in tested.items()}
    best, *others = sorted(errors, key=lambda entrant: errors[entrant].mean())
    behind = holm([resampling.difference(errors[entrant], errors[best]) for entrant in others])

    def score(entrant: Entrant, behind_best: Difference | None) -> Score:
        folds, is_price = trials[entrant], experiment.training.schema.target.is_price
        return Score(
            entrant=entrant,
            mae=resampling.mean(errors[entrant]),
            rmse=resampling.root_mean(errors[entrant] ** 2),
            behind_best=behind_best,
            measures=tested[entrant].measures() | (RatioStudy.of(tested[entrant]).measures() if is_price else {}),
            seconds=float(np.mean([each.seconds for each in folds])),
            settings=[each.settings for each in folds],
            tested=tested[entrant],
        )

    return [score(best, None), *map(score, others, behind)]


def weigh_roads(
    trials: Mapping[Entrant, list[Trial]], truth: Floats, resampling: Resampling, scores: list[Score]
) -> list[RoadTest]:
    """Test each control. Where no model clearly beats the median, one beating another says nothing about roads."""
    errors = {
        entrant.control.name: np.abs(np.hstack([each.both_ways for each in folds]) - truth)
        for entrant, folds in trials.items()
        if entrant.control
    }
    differences = holm([resampling.difference(*pair) for pair in errors.values()])
    if median := unbeaten_median(scores):
        gate = median.behind_best.p_value if median.behind_best else 1.0
        differences = [replace(each, p_value=max(each.p_value, gate)) for each in differences]
    return [
        RoadTest(name, float(by_road.mean()), float(without.mean()), difference)
        for (name, (by_road, without)), difference in zip(errors.items(), differences, strict=True)
    ]


def unbeaten_median(scores: Sequence[Score]) -> Score | None:
    """Give the median's score, if it took part and no model is clearly better."""
    return next((score for score in scores if score.name == MEDIAN and not score.is_clearly_worse), None)
