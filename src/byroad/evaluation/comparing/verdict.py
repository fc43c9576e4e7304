"""Say in plain words which model to use, and whether the roads help."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from byroad.evaluation.answers import Answer
from byroad.evaluation.comparing.candidates import MEDIAN
from byroad.evaluation.comparing.scores import RoadTest, Score, unbeaten_median
from byroad.support.formatting import listed, percent


@dataclass(frozen=True)
class Verdict:
    """The answers to a comparison's two questions."""

    model: Answer
    roads: Answer
    next_step: str
    command: str | None  # fits the best of byroad's own models, where that is worth fitting

    def __str__(self) -> str:
        return "\n".join(map(str, filter(None, (self.model, self.roads, self.next_step, self.command))))


def judge(
    scores: Sequence[Score], road_tests: Sequence[RoadTest], has_attributes: bool, fit: Sequence[str], trend: str | None
) -> Verdict:
    """Claim only what the tests, corrected for their number, bear out. `fit` and `trend` are for `byroad fit`."""
    best, roads = scores[0], _on_roads(road_tests)
    if (median := unbeaten_median(scores)) and len(scores) > 1:
        advice = "Add rows, or columns that say more." if has_attributes else "Add rows, or attributes with --features."
        return Verdict(_on_finding_nothing(best, median, has_attributes), roads, advice, None)
    models = _on_models(scores, has_attributes)
    if (own := next((score for score in scores if score.entrant.fit_as), None)) is None:
        return Verdict(models, roads, "byroad can fit none of these. Compare again with RoadBoost among them.", None)
    command = shlex.join(["byroad", "fit", *fit, *own.entrant.fit_arguments(own.usual_settings, trend)])
    return Verdict(models, roads, _on_fitting(best, own), command)


def _on_fitting(best: Score, own: Score) -> str:
    if own is best:
        return f"To fit {best.name}, use:"
    gap = f"{excess_in_words(own)} higher, which is {'a' if own.is_clearly_worse else 'no'} clear difference"
    return f"byroad can't fit {best.name}. The best that it can is {own.name}, whose MAE is {gap}. To fit it, use:"


def _on_finding_nothing(best: Score, median: Score, has_attributes: bool) -> Answer:
    lead = "" if median is best else f"Its MAE is {excess_in_words(median)} over {best.name}'s, which may be chance. "
    return Answer(
        "No model clearly beats predicting the median.",
        f"{lead}Either {'these columns say' if has_attributes else 'location says'} little about the target, "
        "or there are too few rows to show it.",
    )


def _on_models(scores: Sequence[Score], has_attributes: bool) -> Answer:
    best, *others = scores
    if not others:
        return Answer(f"Only {best.name} was scored.", "There is no other model to set it against.")
    rivals = [score.name for score in others if not score.is_clearly_worse]
    median = next((score for score in others[1:] if score.name == MEDIAN), None)
    floor = f", and the median's {excess_in_words(median)}" if median else ""
    sentences = [f"The next model's MAE ({others[0].name}) is {excess_in_words(others[0])} higher{floor}."]
    if rivals:
        sentences.append(f"There is no clear difference between it and {listed(rivals)}.")
    if has_attributes and not all(score.entrant.sees_attributes for score in scores):
        informed = [score.name for score in scores if score.entrant.sees_attributes]
        sentences.append(f"Only {listed(informed)} saw more than location." if informed else "All saw only location.")
    return Answer(f"{best.name} {'has the lowest error' if rivals else 'is clearly the best'}.", " ".join(sentences))


def _on_roads(tests: Sequence[RoadTest]) -> Answer:
    if not tests:
        return Answer("The roads were not tested.", "That takes RoadBoost or one of the road kNNs.")
    helped, hurt = ([test.model for test in tests if test.finding == each] for each in ("roads help", "roads hurt"))
    if helped and hurt:
        headline = f"Roads help {listed(helped)}, but hurt {listed(hurt)}."
    elif helped or hurt:
        unclear = [test.model for test in tests if not test.difference.is_clear]
        whom = f"{listed(helped or hurt)}, but not clearly {listed(unclear)}" if unclear else "here"
        headline = f"Roads {'help' if helped else 'hurt'} {whom}."
    else:
        headline = "Roads make no clear difference here."
    return Answer(headline, " ".join(map(_road_evidence, tests)))


def _road_evidence(test: RoadTest) -> str:
    size = f"{abs(test.change.value):.1%} {'higher' if test.change.value > 0 else 'lower'}"
    return (
        f"For {test.model}, the MAE is {size} with roads than with straight lines: "
        f"{'a' if test.difference.is_clear else 'no'} clear difference ({p_in_words(test.difference.p_value)})."
    )


def p_in_words(p_value: float) -> str:
    """Write a p-value as papers do."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def excess_in_words(score: Score, signed: bool = False) -> str:
    """Write how much higher a model's MAE is than the best one's."""
    return percent(score.excess, 1 if score.excess < 0.0995 else 0, signed) if score.behind_best else ""
