"""`byroad fit`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from byroad.cli.options import PointOptions, PointsFile, RoadOptions, Roads, TaskOptions


def fit(
    points: PointsFile,
    roads: Roads,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    columns: TaskOptions,
    point_options: PointOptions,
    road_options: RoadOptions,
    model: Annotated[Literal["boost", "kriging", "knn", "propagation"], typer.Option(help="The estimator.")] = "boost",
) -> None:
    """Learn from known values, and write a model file."""
    from byroad.io.atomic import check_output
    from byroad.io.model_file import save
    from byroad.models.kinds import estimator_class

    check_output(output, [points, roads])
    table, task = columns.read(points, point_options)
    settings = {"date": task.date} if model == "boost" else {}
    estimator = estimator_class(model)(road_options.read(roads, table), **settings)
    save(estimator.fit(task.X, task.y, task.groups), output)
