"""Predict the rows of a file, batch by batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from byroad.io.tables.notation import DateOrder, Decimal
from byroad.io.tables.options import ReadOptions
from byroad.io.writing.annotating import write_annotated
from byroad.io.writing.table import check_table_output
from byroad.models.base import UNDATED, RoadRegressor, Statistic
from byroad.models.status import STATUSES, main_causes
from byroad.predicting.outcome import Outcome
from byroad.predicting.reading import PlaceReader, RowOptions
from byroad.support.formatting import counted, exact_percent, tally
from byroad.support.progress import each_warning_once, log, step


@dataclass(frozen=True)
class Request:
    """Which rows to take, and what to predict for them, as `predict_table` does."""

    rows: RowOptions
    level: float
    statistic: Statistic
    above: float | None


def predict_file(
    model: RoadRegressor[Any],
    points: str | Path,
    output: str | Path | None = None,
    *,
    level: float = 0.9,
    statistic: Statistic = "median",
    above: float | None = None,
    as_of: Any = None,
    groups: str | None = None,
    own_history: bool = True,
    allow_unlike: bool = False,
    max_access: float | None = None,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    layer: str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
) -> Counter[str]:
    """Write every row and column of `points` with those of `predict_table`; give the count of each status.

    Memory doesn't grow with the file. With no `output`, CSV goes to standard output. The keywords
    are those of `predict_table` and `read_points`, and the file is otherwise read as the training file was.
    `groups` names a column, by default the training groups' or ids'. `max_access` is in metres.
    """
    check_table_output(output, [points])
    reading = ReadOptions(x, y, crs, layer, decimal, date_order, encoding)
    rows = RowOptions(reading, as_of, groups, own_history, allow_unlike, max_access)
    asked = Request(rows, level, statistic, above)
    return predict_rows(model, Path(points), output, asked, is_whole=True).statuses


def predict_rows(
    model: RoadRegressor[Any], points: Path, output: str | Path | None, asked: Request, is_whole: bool
) -> Outcome:
    """Predict one file. Only if it `is_whole`, and not one part of many, must most points be on the network."""
    reader, outcome = PlaceReader(model, points, asked.rows), Outcome()
    table = reader.table

    def predict(cells: pa.Table) -> pd.DataFrame:
        places = reader.read(cells)
        results = model.predict_table(places, asked.level, statistic=asked.statistic, above=asked.above)
        outcome.add(Outcome.of(reader, cells, places, results))
        return results

    def predicted() -> Iterator[tuple[pa.Table, pd.DataFrame]]:
        batches = table.batches()
        cells = next(batches)
        while cells is not None:
            results, following = predict(cells), next(batches, None)
            if following is None and is_whole:  # before the last batch goes out, so that a small file prints nothing
                outcome.check(reader.network)
            yield cells, results
            advance(len(cells))
            cells = following

    with step(f"Predicting {points.name}", table.n_rows) as advance, each_warning_once():
        write_annotated(table, reader.coordinates, predicted(), output)
    reader.mention_misfits()
    if is_whole:
        announce(model, asked, outcome)
        reader.mention_dates()
    return outcome


def announce(model: RoadRegressor[Any], asked: Request, outcome: Outcome) -> None:
    """Say what the predictions are, and how many rows got each status."""
    counts = tally({status: outcome.statuses[status] for status in STATUSES})
    rows, target = outcome.statuses.total(), model.training_.target or "value"
    statistic = "mean " if asked.statistic == "mean" else ""  # by default not always a median: kNN averages
    log.info(
        f"Predicted the {statistic}{target} of {counted(rows, 'row')}, "
        f"with {exact_percent(asked.level)} intervals: {counts}."
    )
    if count := outcome.n_with_history:
        log.info(f"Their own earlier values count for {count:,} of them. To leave those out, add --no-own-history.")
    if outcome.reasons:
        causes = main_causes(outcome.reasons)
        log.info(f"Why extrapolated: {'; '.join(f'{cause} ({count:,})' for cause, count in causes)}.")
    if per := model.schema_.target.per:
        log.info(f"The predictions are per unit: multiply them by {per} for totals.")
    if asked.rows.as_of is not None and model.date_ is None:
        log.warning(f"--as-of changed nothing. {UNDATED}")
