"""Write the comparables of every row of a file, batch by batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from byroad.io.tables.formats import PARQUET
from byroad.io.tables.notation import DateOrder, Decimal
from byroad.io.tables.options import ReadOptions
from byroad.io.tables.source import Geometry
from byroad.io.writing.table import LAYERS, check_table_output, extension, write_batches
from byroad.models.base import RoadRegressor
from byroad.models.comparables import LARGE_ADJUSTMENT, USUAL_COUNT
from byroad.models.training import Places
from byroad.predicting.outcome import Outcome
from byroad.predicting.reading import PlaceReader, RowOptions
from byroad.predicting.subject import id_column
from byroad.support.columns import unused_name
from byroad.support.formatting import counted, percent
from byroad.support.progress import each_warning_once, log, step

_ROWS_AT_ONCE = 20_000  # of the output


def write_comparables(
    model: RoadRegressor[Any],
    points: str | Path,
    output: str | Path | None = None,
    n: int = USUAL_COUNT,
    *,
    id: str | None = None,
    routes: bool | None = None,
    as_of: Any = None,
    groups: str | None = None,
    own_history: bool = True,
    allow_unlike: bool = False,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    layer: str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
) -> Counter[str]:
    """Write a row for each subject in `points` and each of its `n` comparables; give the count of each status.

    Memory doesn't grow with the file. A subject with no comparables keeps one row, which has its status.
    The other keywords are those of `predict_file`.

    Args:
        id: The column that names the subjects. By default the model's own, else "id", else the row number from 1.
        routes: Whether to write each route. By default, GeoPackage, GeoJSON and Parquet have them.
    """
    check_table_output(output, [points])
    reading = ReadOptions(x, y, crs, layer, decimal, date_order, encoding)
    options = RowOptions(reading, as_of, groups, own_history, allow_unlike)
    reader, ending = PlaceReader(model, Path(points), options), extension(output)
    ids, outcome, counts = id_column(model, reader.table.names, id), Outcome(), Counter[str]()
    routes = ending in (*LAYERS, *PARQUET) if routes is None else routes

    def batches() -> Iterator[pa.Table]:
        for cells in reader.table.batches():
            places, size = reader.read(cells), _ROWS_AT_ONCE // max(n, 1) + 1
            names = pa.array(np.arange(len(cells)) + outcome.statuses.total() + 1) if ids is None else cells[ids]
            results = model.predict_table(places)
            outcome.add(Outcome.of(reader, cells, places, results))
            for start in range(0, max(len(places), 1), size):
                rows = np.arange(start, min(start + size, len(places)))
                yield _rows(model, places[rows], names.take(rows), results.iloc[rows], n, routes, counts)
                advance(len(rows))
        outcome.check(reader.network)

    with step("Finding comparables", reader.table.n_rows) as advance, each_warning_once():
        geometry = Geometry("geometry", reader.network.source_crs, "LineString") if routes else None
        write_batches(batches(), output, geometry)
    reader.mention_misfits()
    _announce(outcome.statuses.total(), counts)
    reader.mention_dates()
    return outcome.statuses


def _rows(
    model: RoadRegressor[Any],
    places: Places,
    ids: Any,
    results: pd.DataFrame,
    n: int,
    routes: bool,
    counts: Counter[str],
) -> pa.Table:
    """Put each subject beside each of its comparables, and add them to `counts`."""
    found = model.comparables(replace(places, table=places.table.reset_index(drop=True)), n, routes=routes)
    query = found.pop("query").to_numpy(int)
    alone = np.setdiff1d(np.arange(len(places)), query)
    order = np.argsort(subject := np.append(query, alone), kind="stable")
    subject, comparable = subject[order], pa.array(order, mask=order >= len(found))
    large = set(query[found["large_adjustment"]] if "large_adjustment" in found else ())
    counts.update(comparables=len(found), alone=len(alone), large=len(large))

    columns = {"subject": ids.take(subject)}
    columns |= {f"subject_{name}": _cells(results[name]).take(subject) for name in ("prediction", "status")}
    sides = [(name, _cells(cells), comparable) for name, cells in pd.DataFrame(found).drop(columns="geometry").items()]
    for name in model.attributes_:  # one batch may have whole numbers where the next has gaps
        cells = places.table[name].astype(float) if model.schema_[name].kind == "number" else places.table[name]
        sides.append((f"subject_{name}", _cells(cells), subject))
    for name, cells, rows in sides:
        columns[unused_name(name, [*columns, "geometry"])] = cells.take(rows)
    if routes:
        columns["geometry"] = pa.array(found.geometry.to_wkb(), pa.binary(), from_pandas=True).take(comparable)
    return pa.table(columns)


def _cells(column: pd.Series) -> pa.Array:
    """Give a column a type that doesn't depend on which of its cells a batch has."""
    is_loose = column.dtype.kind == "O" or column.dtype == "boolean"
    return pa.array(
        column.astype("string") if is_loose else column, pa.string() if is_loose else None, from_pandas=True
    )


def _announce(subjects: int, counts: Counter[str]) -> None:
    log.info(f"Found {counts['comparables']:,} comparables for {counted(subjects, 'subject')}.")
    if counts["large"]:
        limit = percent(LARGE_ADJUSTMENT)
        log.info(f"Subjects with a net adjustment of over {limit} (see large_adjustment): {counts['large']:,}.")
    if counts["alone"]:
        log.warning(f"Subjects with no comparables, which have one row each (see subject_status): {counts['alone']:,}.")
