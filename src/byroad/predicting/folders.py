"""Predict a folder of Parquet files, on this machine or on a Dask cluster."""

from __future__ import annotations

from collections import Counter
from os.path import getsize
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from byroad.io.atomic import creating_folder
from byroad.io.cluster import on_cluster
from byroad.io.tables.formats import PARQUET, open_table
from byroad.io.tables.notation import DateOrder, Decimal
from byroad.io.tables.options import ReadOptions
from byroad.models.base import RoadRegressor, Statistic
from byroad.predicting.files import Request, announce, predict_rows
from byroad.predicting.outcome import Outcome
from byroad.predicting.reading import PlaceReader, RowOptions
from byroad.support.errors import ByroadError
from byroad.support.progress import each_warning_once, listening, step


def predict_folder(
    model: RoadRegressor[Any],
    points: str | Path,
    output: str | Path,
    scheduler: str | None = None,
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
    """Do as `predict_file` for each Parquet file under `points`, writing its namesake in the new folder `output`.

    With the address of a Dask `scheduler`, its workers share out the files; they must see the same paths.
    """
    reading = ReadOptions(x, y, crs, layer, decimal, date_order, encoding)
    rows = RowOptions(reading, as_of, groups, own_history, allow_unlike, max_access)
    asked = Request(rows, level, statistic, above)
    points, output = Path(points).expanduser().resolve(), Path(output).expanduser()
    if output.resolve().is_relative_to(points):
        raise ByroadError(f"The output {output} is within the input, and would be read as part of it. Choose another.")
    parts, outcome = _parts(points), Outcome()
    _ = model.calibration_  # once here, not once on each worker
    with creating_folder(output) as draft, on_cluster(scheduler, [model]):
        tasks = (delayed(_predict_part)(model, points / part, draft / part, asked) for part in parts)
        with step("Predicting", len(parts)) as advance, each_warning_once():
            for each in Parallel(return_as="generator")(tasks):
                outcome.add(each)
                advance(1)
        outcome.check(rows.network_of(model))
    announce(model, asked, outcome)
    PlaceReader(model, max((points / part for part in parts), key=getsize), rows).mention_dates()
    return outcome.statuses


def _parts(folder: Path) -> list[Path]:
    """List the Parquet files, but not those that writers hide or mark as their own with a leading . or _."""
    found = (
        path.relative_to(folder) for path in folder.rglob("*") if path.suffix.lower() in PARQUET and path.is_file()
    )
    parts = sorted(path for path in found if not any(name.startswith((".", "_")) for name in path.parts))
    if not parts:
        raise ByroadError(f"{folder} is not a folder of Parquet files. A folder and --scheduler serve only those.")
    return parts


def _predict_part(model: RoadRegressor[Any], points: Path, output: Path, asked: Request) -> Outcome:
    if not open_table(points).n_rows:  # as Spark writes for an empty partition
        return Outcome()
    output.parent.mkdir(parents=True, exist_ok=True)
    with listening(None):
        return predict_rows(model, points, output, asked, is_whole=False)
