"""A comparison or an evaluation as one HTML page that needs no other file and no connection."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from byroad.evaluation.evaluating.evaluation import Evaluation
from byroad.evaluation.evaluating.verdict import QUESTIONS, ratio_in_words
from byroad.evaluation.metrics import Measured
from byroad.evaluation.ratio_study import IAAO_RANGES, NAMES, meets_standard
from byroad.io.atomic import replacing
from byroad.views.pages import render
from byroad.views.report import facts
from byroad.views.report.evaluation import without_noise
from byroad.views.report.figures import draw_errors
from byroad.views.report.ruler import Ruler

if TYPE_CHECKING:
    from byroad.evaluation.comparing.comparison import Comparison

_WIDEST_SPAN = 2  # a model with over this many times the middle one's MAE doesn't stretch the chart
_SMALL_STRATUM = 20
_RATIO_STUDY = {"names": NAMES, "ranges": IAAO_RANGES, "meets": meets_standard, "in_words": ratio_in_words}


def write_report(comparison: Comparison | Evaluation, path: str | PathLike[str]) -> None:
    """Write what `compare` or `evaluate` found as one HTML file, with the verdict first."""
    page = _evaluation_page(comparison) if isinstance(comparison, Evaluation) else _comparison_page(comparison)
    with replacing(Path(path)) as draft:
        draft.write_text(page, encoding="utf-8")


def _comparison_page(comparison: Comparison) -> str:
    # Imported here, so that an evaluation's report doesn't wait for the baselines' libraries.
    from byroad.evaluation.comparing.verdict import excess_in_words, p_in_words
    from byroad.views.report.comparison import settings_in_words

    training, tested = comparison.experiment.training, comparison.tested_once(comparison.best)
    widest = _WIDEST_SPAN * np.median([score.mae.value for score in comparison.scores])
    charted = [score.mae for score in comparison.scores if score.mae.value <= widest]
    changes = [test.change for test in comparison.road_tests]
    return render(
        "report/comparison.html",
        comparison=comparison,
        training=training,
        plan=comparison.experiment.plan,
        mae_ruler=Ruler.around(end for mae in charted for end in (mae.low, mae.value, mae.high)),
        road_ruler=Ruler.around([0, *(end for change in changes for end in (change.low, change.high))]),
        figures=draw_errors(tested, training),
        n_tested=len(tested),
        facts=facts.of_training(training),
        study=_RATIO_STUDY,
        excess_in_words=excess_in_words,
        settings_in_words=settings_in_words,
        p_in_words=p_in_words,
    )


def _evaluation_page(evaluation: Evaluation) -> str:
    charted, right = ("median_ratio", 1) if evaluation.is_price else ("bias", 0)
    return render(
        "report/evaluation.html",
        evaluation=evaluation,
        target=evaluation.model.schema_.target,
        questions=QUESTIONS,
        figures=draw_errors(evaluation.tested, evaluation.model.training_),
        strata=[(name, table, _ruler(table, charted, right)) for name, table in without_noise(evaluation)],
        charted=charted,
        right=right,
        measured=lambda row, name: Measured(row[name], row[f"{name}_low"], row[f"{name}_high"]),
        data_facts=facts.of_scored_rows(evaluation),
        model_facts=facts.of_model(evaluation.model),
        study=_RATIO_STUDY,
    )


def _ruler(table: pd.DataFrame, name: str, right: float) -> Ruler:
    """Span every stratum's value, and the intervals of the larger ones, since a small one's may be vast."""
    larger = table[table["n"] >= min(table["n"].median(), _SMALL_STRATUM)]
    return Ruler.around([right, *table[name], *larger[f"{name}_low"], *larger[f"{name}_high"]])
