"""`byroad fit`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from byroad.cli.options import PointOptions, PointsFile, RoadOptions, Roads, TaskOptions
from byroad.support.errors import ByroadError
from byroad.support.progress import log, step

if TYPE_CHECKING:
    import geopandas as gpd

    from byroad.evaluation.task import Task
    from byroad.models.base import RoadRegressor

Kind = Literal["boost", "kriging", "knn", "propagation"]

_MOST_SUSPECTS_LISTED, _MOST_COLUMNS_SUGGESTED = 5, 8
_SMOOTHNESS = "For kriging: 1, the default, for a rough field such as prices; 2 for a smooth one."
_HELD_OUT = "Also write every row with its held-out prediction and residual."


def fit(
    points: PointsFile,
    roads: Roads,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    columns: TaskOptions,
    point_options: PointOptions,
    road_options: RoadOptions,
    kind: Annotated[
        Kind, typer.Option("--model", metavar="NAME", help="boost, kriging, knn or propagation.")
    ] = "boost",
    smoothness: Annotated[int | None, typer.Option(min=1, max=2, metavar="1|2", help=_SMOOTHNESS)] = None,
    held_out: Annotated[Path | None, typer.Option(metavar="FILE", help=_HELD_OUT)] = None,
) -> None:
    """Learn from known values, and write a model file."""
    from byroad.io.model_file import save
    from byroad.models.kinds import estimator_class

    if smoothness is not None and kind != "kriging":
        raise ByroadError("--smoothness is a setting of kriging. Add --model kriging, or leave it out.")
    _check_outputs(output, held_out, [points, roads])
    table, task = columns.read(points, point_options)
    if kind != "boost" and task.X.shape[1] > 1:
        log.warning(f"--model {kind} learns from location alone. Features and dates are only shown with comparables.")
    settings = {"date": task.date} if kind == "boost" else {"smoothness": smoothness} if smoothness else {}
    model = estimator_class(kind)(road_options.read(roads, table), **settings)
    with step(f"Fitting {type(model).__name__}"):
        model.fit(task.X, task.y, task.groups)
    _summarise(model)
    with step("Saving"):
        save(model, output)
    with step("Looking over the rows"):
        _list_suspects(model)
        _suggest_columns(model, table, task, kind)
    log.info(f"Wrote {output}, which holds the roads and the training rows.")
    if held_out is not None:
        _write_held_out(model, task, points, point_options, held_out)


def _check_outputs(output: Path, held_out: Path | None, inputs: list[Path | str]) -> None:
    from byroad.io.atomic import check_output

    check_output(output, inputs)
    if held_out is not None:
        from byroad.io.table_writing import check_table_output

        check_table_output(held_out, inputs)
        if held_out.resolve() == output.resolve():
            raise ByroadError(f"-o and --held-out both name {output}. Give each its own file.")


def _summarise(model: "RoadRegressor[Any]") -> None:
    from byroad.views.formatting import number

    training, errors = model.training_, model.calibration_
    chosen = [f"{name}={number(each) if isinstance(each, float) else each}" for name, each in model.settings_.items()]
    fitted = f"Fitted {type(model).__name__} to {training.target} on {len(training):,} rows"
    log.info(f"{fitted}: {', '.join(chosen)}." if chosen else f"{fitted}.")
    if not errors.n_rows:
        log.warning("No row could be held out, so the model's error is unknown and its intervals have no ends.")
        return
    log.info(
        f"Held-out error on {errors.n_rows:,} rows: MAE {number(errors.mae)}, RMSE {number(errors.rmse)}. "
        f"Always predicting the median has MAE {number(errors.median_mae)}."
    )


def _list_suspects(model: "RoadRegressor[Any]") -> None:
    from byroad.evaluation.review import suspect_rows
    from byroad.views.formatting import cell, number

    suspects = suspect_rows(model)
    if suspects.empty:
        return
    lines = [f"Suspect rows, far out of line with their neighbours: {len(suspects):,}. They were used; check them."]
    for label, value, nearby in suspects.head(_MOST_SUSPECTS_LISTED).itertuples():
        lines.append(f"  {suspects.index.name} {label}: {cell(value)}, where those nearby have about {number(nearby)}")
    log.warning("\n".join(lines))


def _suggest_columns(model: "RoadRegressor[Any]", table: "gpd.GeoDataFrame", task: "Task", kind: Kind) -> None:
    from byroad.evaluation.review import review_unused

    unused = review_unused(model, table[list(task.unused)])
    if unused.group is not None and task.groups is None:
        log.warning(
            f"Some rows share a place and a value of {unused.group!r}. If they are repeat sales, the held-out error "
            f"is too low: add --group {shlex.quote(unused.group)}."
        )
    dates = [name for name in task.unused if table[name].dtype.kind == "M"]
    features = [name for name in unused.useful if name not in dates][:_MOST_COLUMNS_SUGGESTED]
    used = [name for name in task.X if name not in (task.date, task.X.geometry.name)]
    options = ["--features", ",".join(used + features)] if features else []
    if task.date is None and len(dates) == 1 and dates[0] in unused.useful:
        options, features = [*options, "--date", dates[0]], features + dates
    if options:
        options = options if kind == "boost" else ["--model", "boost", *options]
        log.info(f"Unused columns that look useful: {', '.join(features)}. Try: {shlex.join(options)}")


def _write_held_out(model: "RoadRegressor[Any]", task: "Task", points: Path, reading: PointOptions, path: Path) -> None:
    import pandas as pd

    from byroad.io.annotating import write_beside

    with step("Holding out every row"):
        predictions = model.held_out_predictions()
    results = pd.DataFrame({"prediction": predictions, "residual": task.y.to_numpy() - predictions})
    write_beside(points, results, path, x=reading.x, y=reading.y, crs=reading.crs, layer=reading.points_layer)
    log.info(f"Wrote each row's held-out prediction and residual to {path}.")
