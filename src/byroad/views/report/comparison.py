"""A comparison in words and columns, for a terminal and for the report."""

from __future__ import annotations

from collections.abc import Iterator

from byroad.evaluation.comparing.comparison import Comparison
from byroad.evaluation.comparing.scores import Score
from byroad.evaluation.comparing.verdict import excess_in_words
from byroad.evaluation.evaluating.verdict import ratios_in_words
from byroad.support.formatting import exact_percent, number, percent

_HEADS = ("Model", "MAE", "±95%", "vs best", "RMSE", "MdAPE", "≤10%", "≤20%", "Cover", "Time")


def ranking_rows(comparison: Comparison) -> Iterator[tuple[str, ...]]:
    """Give the heads of the ranking's columns, and then a row for each model."""
    yield _HEADS
    for score in comparison.scores:
        measures = score.measures
        yield (
            score.name,
            number(score.mae.value, 4),
            number(score.mae.high - score.mae.value, 2),
            excess_in_words(score, signed=True) + ("*" if score.is_clearly_worse else " "),
            number(score.rmse.value, 4),
            percent(measures["mdape"], 1),
            percent(measures["within_10"]),
            percent(measures["within_20"]),
            percent(measures["coverage"]),
            f"{score.seconds:.1f}s",
        )


def ranking_notes(comparison: Comparison) -> list[str]:
    """Explain the ranking's columns, and give the best model's details and the failures."""
    best = comparison.best
    notes = [
        f"* Clearly worse than the best ({comparison.test}; Holm's correction). "
        f"Cover is that of the {exact_percent(comparison.experiment.level)} intervals. Time is for one fold."
    ]
    if best.usual_settings:
        notes.append(f"{best.name} chose {settings_in_words(best)}.")
    if comparison.experiment.training.schema.target.is_price:
        notes.append(f"The ratio study of {best.name}: {ratios_in_words(best.measures)}.")
    return notes + [f"{name} failed: {reason}" for name, reason in comparison.failures.items()]


def settings_in_words(score: Score) -> str:
    """Write a model's usual settings as keywords."""
    return ", ".join(
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in score.usual_settings.items()
    )
