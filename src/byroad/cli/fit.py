"""`byroad fit`."""

from ast import literal_eval
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from byroad.cli.options import (
    ModelOutput,
    PointOptions,
    PointsFile,
    RoadOptions,
    Roads,
    TaskOptions,
    Trend,
    read_inputs,
    read_trend,
)
from byroad.models.registry import KINDS, estimator_class
from byroad.support.errors import ByroadError
from byroad.support.progress import log, step

if TYPE_CHECKING:
    from byroad.evaluation.task import Task
    from byroad.models.base import RoadRegressor

_MODEL = f"One of {', '.join(KINDS)}."
_SMOOTHNESS = "For kriging: 1, the default, for a rough field such as prices; 2 for a smooth one."
_SETTINGS = "Fix the model's own settings, as `byroad compare` recommends them."
_HELD_OUT = "Also write every row with its held-out prediction and residual."


def fit(
    points: PointsFile,
    roads: Roads,
    output: ModelOutput,
    columns: TaskOptions,
    point_options: PointOptions,
    road_options: RoadOptions,
    name: Annotated[str, typer.Option("--model", metavar="NAME", help=_MODEL)] = "boost",
    smoothness: Annotated[int | None, typer.Option(min=1, max=2, metavar="1|2", help=_SMOOTHNESS)] = None,
    settings: Annotated[str, typer.Option(metavar="NAME=VALUE,...", help=_SETTINGS, show_default=False)] = "",
    trend: Trend = None,
    held_out: Annotated[Path | None, typer.Option(metavar="FILE", help=_HELD_OUT)] = None,
) -> None:
    """Learn from known values, and write a model file."""
    from byroad.cli.fit_summary import list_suspects, suggest_columns, summarise
    from byroad.io.model_file.archive import save

    estimator = estimator_class(name)
    if smoothness and "smoothness" not in signature(estimator).parameters:
        raise ByroadError("--smoothness is a setting of kriging. Add --model kriging, or leave it out.")
    fixed = _read_settings(settings, estimator) | ({"smoothness": smoothness} if smoothness else {})
    if trend and "trend" not in signature(estimator).parameters:
        raise ByroadError(f"--model {name} does not follow dates, so it has no trend. Leave out one of the two.")
    if trend:
        fixed["trend"] = read_trend(trend, point_options)
    _check_outputs(output, held_out, [points, roads, trend])
    table, task, network = read_inputs(points, roads, columns, point_options, road_options)
    if not estimator.abilities.attributes and task.X.shape[1] > 1:
        log.warning(f"--model {name} learns from location alone. Features and dates are only shown with comparables.")
    model = estimator(network, **fixed)
    with step(f"Fitting {type(model).__name__}"):
        model.fit_training(task.gather(network))
    summarise(model)
    with step("Saving"):
        save(model, output)
    with step("Looking over the rows"):
        list_suspects(model)
        suggest_columns(model, table, task)
    log.info(f"Wrote {output}, which holds the roads and the training rows.")
    if held_out is not None:
        _write_held_out(model, task, points, point_options, held_out)


def _read_settings(text: str, estimator: type) -> dict[str, Any]:
    known = [name for name in signature(estimator).parameters if name not in ("network", "date")]
    settings = {}
    for pair in filter(None, text.split(",")):
        name, _, value = map(str.strip, pair.partition("="))
        if name not in known or not value:
            raise ByroadError(f"--settings takes NAME=VALUE for this model's {', '.join(known)}, not {pair!r}.")
        try:
            settings[name] = literal_eval(value.capitalize())
        except (ValueError, SyntaxError):
            settings[name] = value
    return settings


def _check_outputs(output: Path, held_out: Path | None, inputs: list[Path | str | None]) -> None:
    from byroad.io.atomic import check_output

    check_output(output, inputs)
    if held_out is not None:
        from byroad.io.writing.table import check_table_output

        check_table_output(held_out, inputs)
        if held_out.resolve() == output.resolve():
            raise ByroadError(f"-o and --held-out both name {output}. Give each its own file.")


def _write_held_out(model: "RoadRegressor[Any]", task: "Task", points: Path, reading: PointOptions, path: Path) -> None:
    import pandas as pd

    from byroad.io.tables.options import ReadOptions
    from byroad.io.writing.annotating import write_beside

    with step("Holding out every row"):
        predictions = model.held_out_predictions()
    results = pd.DataFrame({"prediction": predictions, "residual": task.y.to_numpy() - predictions})
    write_beside(points, results, path, ReadOptions(**reading.keywords()))
    log.info(f"Wrote each row's held-out prediction and residual to {path}.")
