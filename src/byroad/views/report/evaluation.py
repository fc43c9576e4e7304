"""An evaluation in columns, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from byroad.evaluation.evaluating.evaluation import Evaluation
from byroad.evaluation.evaluating.verdict import ratio_in_words
from byroad.evaluation.ratio_study import FEWEST_TO_JUDGE, NAMES
from byroad.support.formatting import exact_percent, number, percent
from byroad.views.report.facts import of_model


def measure_rows(evaluation: Evaluation) -> Iterator[tuple[str, ...]]:
    """Give the columns' heads, the overall measures with their intervals, and then each table under its title."""
    overall = evaluation.overall
    ratios = ("Ratio", "COD", "PRD", "PRB") if evaluation.is_price else ("RMSE",)
    yield "", "Rows", "MAE", "Bias", "MdAPE", "Cover", *ratios
    yield "Overall", *_cells(overall)
    yield "  95% sure: from", *_cells(overall, "_low")
    yield "  to", *_cells(overall, "_high")
    if evaluation.new_rows is not None:
        yield "Not trained on", *_cells(evaluation.new_rows)
    for name, table in without_noise(evaluation):
        yield (f"By {name}",)
        for label, row in table.iterrows():
            yield f"  {label}{' *' * row.stands_out}", *_cells(row)


def without_noise(evaluation: Evaluation) -> Iterator[tuple[str, pd.DataFrame]]:
    """Give the tables to show. PRD and PRB say nothing of a few prices or a narrow band, nor COD of one price."""
    for name, table in evaluation.strata:
        if table is evaluation.by_decile and len(evaluation.tested) < FEWEST_TO_JUDGE:
            continue
        if evaluation.is_price:
            says = (table["n_ratios"] >= FEWEST_TO_JUDGE) & (table is not evaluation.by_decile)
            cod = table["cod"].where(table["n_ratios"] > 1)
            yield name, table.assign(cod=cod, prd=table["prd"].where(says), prb=table["prb"].where(says))
        else:
            yield name, table


def measure_notes(evaluation: Evaluation) -> list[str]:
    """Explain the columns, and say which model was tested."""
    model, level = evaluation.model, evaluation.options["level"]
    ratio = " Ratio is the median of value ÷ price." if evaluation.is_price else ""
    marked = any(table["stands_out"].any() for _, table in evaluation.strata)
    return [
        f"Bias is the mean of predicted − true. Cover is that of the {exact_percent(level)} intervals.{ratio}",
        *(["* Clearly over 5% off the overall level."] if marked else []),
        f"Errors of {model.schema_.target.label or 'the target'}, from {of_model(model)['Model']}.",
    ]


def _cells(row: pd.Series, end: str = "") -> Iterator[str]:
    """With `end`, give one end of the intervals, for the measures that have one."""
    yield "" if end else f"{row.n:,}"
    yield number(row[f"mae{end}"])
    yield number(row[f"bias{end}"])
    yield "" if end else percent(row.mdape, 1)
    yield percent(row[f"coverage{end}"], 1)
    if "median_ratio" in row:
        yield from (ratio_in_words(name, row[name + end]) for name in NAMES)
    else:
        yield "" if end else number(row.rmse)
