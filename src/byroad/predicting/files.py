"""Predict the rows of a file batch by batch, or a folder's Parquet files side by side."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyproj import CRS

from byroad.io.tables.notation import DateOrder, Decimal
from byroad.io.tables.options import ReadOptions
from byroad.io.writing.annotating import write_annotated
from byroad.io.writing.table import check_table_output
from byroad.models.base import RoadRegressor, Statistic
from byroad.models.status import STATUSES
from byroad.models.training import Places
from byroad.network.diagnose import check_misses
from byroad.network.graph import Network
from byroad.predicting.reading import PlaceReader, RowOptions
from byroad.support.arrays import Floats, sample_rows
from byroad.support.formatting import counted, exact_percent, tally
from byroad.support.progress import log, step

_MISSES_KEPT = 200  # enough to tell why points miss the network


@dataclass(frozen=True)
class Request:
    """Which rows to take, and what to predict for them, as `predict_table` does."""

    rows: RowOptions
    level: float
    statistic: Statistic
    above: float | None


@dataclass
class Outcome:
    """What became of some rows: their statuses, and a sample of those off the network, in their own CRS."""

    statuses: Counter[str] = field(default_factory=Counter)
    misses: Floats = field(default_factory=lambda: np.empty((0, 2)))
    crs: CRS | None = None
    reasons: Counter[str] = field(default_factory=Counter)  # of the extrapolated rows
    n_with_history: int = 0

    @classmethod
    def of(cls, reader: PlaceReader, cells: pa.Table, places: Places, results: pd.DataFrame) -> Outcome:
        """Sum up one batch and its rows of `predict_table`."""
        locations, place = places.locations, reader.coordinates
        misses = place.xy(cells.filter(locations.has_coordinates & ~locations.on_network))
        reasons = Counter(results["reason"][results["status"] == "extrapolated"].value_counts().to_dict())
        counts = Counter(results["status"].value_counts().to_dict())
        return cls(counts, misses, place.crs, reasons, results.attrs["n_with_history"])

    def add(self, other: Outcome) -> None:
        """Take in more rows."""
        if len(other.misses) and self.crs in (None, other.crs):
            misses = np.concatenate([self.misses, other.misses])
            self.misses, self.crs = misses[sample_rows(len(misses), _MISSES_KEPT)], other.crs
        self.statuses += other.statuses
        self.reasons += other.reasons
        self.n_with_history += other.n_with_history

    def check(self, network: Network) -> None:
        """Raise if most of all the points lie off the network."""
        if self.crs is not None:
            given = self.statuses.total() - self.statuses["no_coordinates"]
            check_misses(network, self.misses, self.crs, self.statuses["off_network"], given)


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
    if output is not None:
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
    table, place, network = reader.table, reader.coordinates, reader.network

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
                outcome.check(network)
            yield cells, results
            advance(len(cells))
            cells = following

    with step(f"Predicting {points.name}", table.n_rows) as advance, each_warning_once():
        write_annotated(table, place, predicted(), output)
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
        causes: Counter[str] = Counter()
        for reasons, count in outcome.reasons.items():
            causes.update(dict.fromkeys(reasons.split("; "), count))
        log.info(f"Why extrapolated: {'; '.join(f'{cause} ({count:,})' for cause, count in causes.most_common(4))}.")
    if per := model.schema_.target.per:
        log.info(f"The predictions are per unit: multiply them by {per} for totals.")
    if asked.rows.as_of is not None and model.date_ is None:
        log.warning("--as-of changed nothing, as this model was fitted without dates.")


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Keep a message from coming again, with other counts, for every batch or file."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        count = len(said)
        said.add(re.sub(r"\b\d[\d,]* ", "", record.getMessage()))
        return len(said) > count

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
