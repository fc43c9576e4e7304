"""Say in plain words how a model did on new values."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from byroad.evaluation.answers import Answer
from byroad.evaluation.evaluating.evaluation import Evaluation, Findings
from byroad.evaluation.evaluating.strata import EMPTY
from byroad.evaluation.ratio_study import FEWEST_TO_JUDGE, IAAO_RANGES, NAMES, meets_standard
from byroad.support.formatting import counted, exact_percent, listed, number, percent, with_unit

QUESTIONS = {
    "accuracy": "How close is it?",
    "standards": "Does it meet the ratio standards?",
    "intervals": "Do the intervals hold?",
    "sales_chasing": "Does it chase sales?",
}

_SPOILING_SHARE = 0.05  # of rows that were trained on
_COVERAGE_SLACK = 0.02
_NOTABLE_BIAS = 0.05  # of the mean value
_NOTABLE_EXTRAPOLATION = 0.1


def judge(found: Findings) -> Evaluation:
    """Claim only what the confidence intervals bear out."""
    answers = {"accuracy": _on_accuracy(found), "intervals": _on_intervals(found)}
    if found.is_price:
        answers |= {"standards": _on_standards(found), "sales_chasing": _on_chasing(found)}
    verdict = {question: answers[question] for question in QUESTIONS if question in answers}
    return Evaluation(**vars(found), verdict=verdict, notes=_notes(found))


def ratio_in_words(name: str, value: float) -> str:
    """Write a measure of the ratio study, or an end of its interval, with the usual decimals.

    One that just misses the IAAO's range gets more, as 1.030 would seem to meet it.
    """
    if not np.isfinite(value):
        return number(np.nan)
    decimals = 1 if name == "cod" else 3
    if not meets_standard(name, value):
        while (rounded := round(value, decimals)) != value and rounded in IAAO_RANGES[name]:
            decimals += 1
    return f"{value:z.{decimals}f}".replace("-", "−")


def ratios_in_words(measures: Mapping[str, float]) -> str:
    """Write the four measures of a ratio study."""
    return listed([f"{head} {ratio_in_words(name, measures[name])}" for name, head in NAMES.items()])


def _is_spoiled(found: Findings) -> bool:
    return found.options["own_history"] and found.trained_on > _SPOILING_SHARE * len(found.tested)


def _on_accuracy(found: Findings) -> Answer:
    overall, model, unit = found.overall, found.model, found.model.schema_.target.unit
    mae = with_unit(number(overall.mae), unit) + (f" per {per}" if (per := model.schema_.target.per) else "")
    evidence = f"The mean absolute error (MAE) is {mae}{_beside_held_out(found)}"
    if _is_spoiled(found):
        rest = "" if found.new_rows is None else f" On the others it is {number(found.new_rows.mae)}."
        return Answer("These rows were trained on, so this is no test.", f"{evidence}.{rest}", is_warning=True)
    median_mae = np.abs(found.tested.actual - np.median(model.training_.values)).mean()
    evidence += f". Always predicting the training median gives {number(median_mae)}.{_on_bias(found)}"
    if overall.mae > median_mae:
        return Answer("It does no better than the median.", evidence, is_warning=True)
    if np.isnan(overall.mdape):
        return Answer(f"It is off by {mae} on average.", evidence)
    within = percent(overall.mdape, 1 if overall.mdape < 0.1 else 0)
    truth = "price" if found.is_price else "reading"
    return Answer(f"Half of its values are within {within} of the {truth}.", evidence)


def _beside_held_out(found: Findings) -> str:
    """Shares of the mean can be compared where amounts can't, as after a rise in the market."""
    held_out, training_mean = found.model.calibration_.mae, found.model.training_.values.mean()
    if np.isnan(held_out):
        return ""
    if not found.tested.is_positive or training_mean <= 0:
        return f", against {number(held_out)} at new places held out in fitting"
    now, then = percent(found.overall.mae / found.tested.actual.mean(), 1), percent(held_out / training_mean, 1)
    return f": {now} of the mean value, against {then} at new places held out in fitting"


def _on_bias(found: Findings) -> str:
    overall = found.overall
    is_clear = overall.bias_low > 0 or overall.bias_high < 0
    if not is_clear or abs(overall.bias) < _NOTABLE_BIAS * np.abs(found.tested.actual).mean():
        return ""
    return f" On average it runs {number(abs(overall.bias))} too {'high' if overall.bias > 0 else 'low'}."


def _on_standards(found: Findings) -> Answer:
    overall = found.overall
    evidence = f"On {counted(overall.n_ratios, 'price')}: {ratios_in_words(overall)}."
    if overall.n_ratios < FEWEST_TO_JUDGE:
        return Answer("There are too few prices to say.", evidence)
    missed = [name for name in NAMES if not meets_standard(name, overall[name])]
    if not missed:
        subject = "These rows are within" if _is_spoiled(found) else "It meets"
        return Answer(f"{subject} all four of the IAAO's ranges for homes.", evidence)
    is_clear = any(
        overall[f"{name}_low"] > IAAO_RANGES[name][1] or overall[f"{name}_high"] < IAAO_RANGES[name][0]
        for name in missed
    )
    heads = listed([NAMES[name] for name in missed])
    meanings = dict.fromkeys(_meaning(name, overall[name] > IAAO_RANGES[name][1]) for name in missed)
    headline = f"It misses the IAAO's range for {heads}{'' if is_clear else ', though that may be chance'}."
    return Answer(headline, " ".join([evidence, *meanings]), is_warning=True)


def _meaning(name: str, is_over: bool) -> str:
    if name == "median_ratio":
        return f"Values are too {'high' if is_over else 'low'}."
    if name == "cod":
        return "Ratios vary too widely." if is_over else "So low a COD is rare without sales chasing."
    return f"Cheap homes are {'over' if is_over == (name == 'prd') else 'under'}valued against dear ones."


def _on_intervals(found: Findings) -> Answer:
    overall, level = found.overall, found.options["level"]
    if np.isnan(overall.coverage):
        return Answer("The intervals have no ends.", "The model could hold out no rows when it was fitted.")
    evidence = (
        f"The {exact_percent(level)} intervals hold {percent(overall.coverage, 1)} of the true values, "
        f"and their median width is {number(overall.interval_width)}."
    )
    if _is_spoiled(found):
        return Answer("Rows that were trained on can't show that.", evidence)
    if len(found.tested) < FEWEST_TO_JUDGE or np.isnan(overall.mae_low):
        return Answer("There are too few rows or places to say.", evidence)
    if overall.coverage_high < level and overall.coverage < level - _COVERAGE_SLACK:
        return Answer("The intervals are too narrow.", evidence, is_warning=True)
    if overall.coverage_low > level and overall.coverage > level + _COVERAGE_SLACK:
        return Answer("The intervals hold, and are wider than they need be.", evidence)
    if overall.coverage < level - 2 * _COVERAGE_SLACK:
        return Answer("The intervals fall short, though that may be chance.", evidence)
    return Answer("The intervals hold.", evidence)


def _on_chasing(found: Findings) -> Answer:
    if (chasing := found.sales_chasing) is None:
        return Answer("Sales chasing was not checked.", f"That takes {FEWEST_TO_JUDGE} prices.")
    bunching = chasing.bunching
    evidence = f"{percent(bunching.share)} of the ratios lie within 2% of 1"
    evidence += f", and {percent(bunching.tied_share)} are the same." if bunching.is_clear else ", with no pile-up."
    if np.isfinite(chasing.trained_on_error):
        of_held_out = f"The error on the rows trained on is {percent(chasing.trained_on_error)} of the held-out one."
        evidence = of_held_out if chasing.follows_training else f"{evidence} {of_held_out}"
    if not chasing.detected:
        return Answer("There is no sign of sales chasing.", evidence)
    remedy = " Value a roll with --no-own-history, to treat sold and unsold homes alike."
    return Answer("Its values chase the sales.", evidence + remedy * found.options["own_history"], is_warning=True)


def _notes(found: Findings) -> list[str]:
    notes, count = [], len(found.tested)
    if found.trained_on:
        notes.append(
            f"The model was trained on {found.trained_on:,} of these {counted(count, 'row')}"
            + (
                ", which flatters it. Give it rows that it has not seen, or keep those with --where."
                if found.options["own_history"]
                else ". Each was predicted without its own value, but the figures say nothing of later dates."
            )
        )
    if (where := found.model.schema_.where) and not found.options["where"]:
        notes.append(f"The model learned only from rows where {' and '.join(where)}. To score only such, give --where.")
    notes += _on_dates(found)
    if found.outliers and found.options["trim"]:
        notes.append(f"The ratio study leaves out {counted(found.outliers, 'outlying ratio')}; other measures don't.")
    elif found.outliers:
        notes.append(f"The ratio study includes {counted(found.outliers, 'outlying ratio')}; --trim leaves such out.")
    if (flagged := (found.predictions["status"] != "ok").mean()) > _NOTABLE_EXTRAPOLATION:
        reason = found.predictions["reason"].replace("", None).mode().iloc[0]
        notes.append(f"{percent(flagged)} of the rows are unlike the training rows. The commonest reason is {reason}.")
    for name, table in found.strata:
        if apart := [_with_level(label, row) for label, row in table[table["stands_out"]].iterrows()]:
            overall = _with_level("the overall level", found.overall)
            notes.append(f"By {name}, these are clearly off {overall}: {listed(apart)}.")
    return notes


def _on_dates(found: Findings) -> list[str]:
    """Say where rows were not valued at their own dates."""
    if as_of := found.options["as_of"]:
        known = "prices" if found.is_price else "readings"
        unadjusted = f"Values are as of {as_of}, and {known} are not adjusted to that. See them by month."
        return [unadjusted] if len(found.by_month) > 1 else []
    undated = found.by_month["n"].get(EMPTY, 0) if len(found.by_month) else len(found.tested)
    if found.model.date_ is None or not undated:
        return []
    when = "at the last training date" if found.is_price else "as the training period's mean"
    return [f"Rows with no {found.model.date_!r} were valued {when}: {undated:,} of {len(found.tested):,}."]


def _with_level(label: object, row: pd.Series) -> str:
    if "median_ratio" in row:
        return f"{label} (median ratio {row.median_ratio:.2f})"
    return f"{label} (bias {number(row.bias)})"
