"""A comparison in words and columns, for a terminal and for the report."""

from __future__ import annotations

from collections.abc import Iterator

from byroad.evaluation.comparing.comparison import Comparison
from byroad.evaluation.comparing.scores import Score
from byroad.evaluation.comparing.verdict import excess_in_words
from byroad.support.formatting import MISSING, number, percent

_HEADS = ("Model", "MAE", "±95%", "vs best", "RMSE", "MdAPE", "≤10%", "≤20%", "Cover", "Time")


def ranking_rows(comparison: Comparison) -> Iterator[tuple[str, ...]]:
    """Give the heads of the ranking's columns, and then a row for each model."""
    yield _HEADS
    for score in comparison.scores:
        ratios = score.ratios
        shares = (percent(ratios.mdape, 1), percent(ratios.within_10), percent(ratios.within_20)) if ratios else ()
        yield (
            score.name,
            number(score.mae.value, 4),
            number(score.mae.high - score.mae.value, 2),
            excess_in_words(score, signed=True) + ("*" if score.is_clearly_worse else " "),
            number(score.rmse.value, 4),
            *(shares or [MISSING] * 3),
            percent(score.coverage),
            f"{score.seconds:.1f}s",
        )


def ranking_notes(comparison: Comparison) -> list[str]:
    """Explain the ranking's columns, and give the best model's details and the failures."""
    best, ratios = comparison.best, comparison.best.ratios
    notes = [
        f"* Clearly worse than the best ({comparison.test}; Holm's correction). "
        f"Cover is that of the {percent(comparison.experiment.level)} intervals. Time is for one fold."
    ]
    if best.usual_settings:
        notes.append(f"{best.name} chose {settings_in_words(best)}.")
    if ratios:
        notes.append(
            f"As a ratio study of prices, {best.name} has median ratio {ratios.median_ratio:.3f}, "
            f"COD {ratios.cod:.1f}, PRD {ratios.prd:.3f} and PRB {ratios.prb:.3f}."
        )
    return notes + [f"{name} failed: {reason}" for name, reason in comparison.failures.items()]


def settings_in_words(score: Score) -> str:
    """Write a model's usual settings as keywords."""
    return ", ".join(
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in score.usual_settings.items()
    )
