"""`byroad compare`."""

from typing import Annotated, Literal

import typer

from byroad.cli.option_groups import as_arguments
from byroad.cli.options import (
    Level,
    PointOptions,
    PointsFile,
    RoadOptions,
    Roads,
    TaskOptions,
    Trend,
    read_inputs,
    read_trend,
)
from byroad.cli.reports import AsJson, Report, check_report, print_verdict, write_results


def compare(
    points: PointsFile,
    roads: Roads,
    columns: TaskOptions,
    point_options: PointOptions,
    road_options: RoadOptions,
    output: Report = None,
    as_json: AsJson = False,
    quick: Annotated[bool, typer.Option("--quick", help="Run one split alone.")] = False,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="Run only these, such as knn,boost; 'paper' is its twelve.")
    ] = None,
    split: Annotated[
        Literal["kfold", "single", "blocks", "time"],
        typer.Option(help="Test on random folds, one random fifth, unseen areas, or later dates."),
    ] = "kfold",
    folds: Annotated[int, typer.Option(metavar="N", help="How many folds, or steps in time.")] = 5,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="Repeat the k-fold split. Small data is repeated anyway.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds the split.")] = 0,
    trend: Trend = None,
    level: Level = 0.9,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Find which model suits the data, and whether roads help."""
    from byroad.evaluation.comparing.compare import conduct, design
    from byroad.io.cluster import on_cluster
    from byroad.views.report.comparison import ranking_notes, ranking_rows

    check_report(output, [points, roads])
    _, task, network = read_inputs(points, roads, columns, point_options, road_options)
    names = None if models is None else [name for name in models.split(",") if name.strip()]
    experiment = design(
        network,
        task,
        names,
        {},
        level,
        read_trend(trend, point_options) if trend else None,
        split=split,
        folds=folds,
        repeats=repeats,
        quick=quick,
        seed=seed,
    )
    same_data = [str(points), "--roads", roads, *as_arguments(columns, point_options, road_options)]
    with on_cluster(scheduler, shared=[experiment]):
        comparison = conduct(experiment, [*same_data, "-o", "model.byroad"], trend)
    write_results(comparison, output, as_json)
    if not as_json:
        verdict = comparison.verdict
        next_step = list(filter(None, (verdict.next_step, verdict.command)))
        print_verdict(ranking_rows(comparison), ranking_notes(comparison), (verdict.model, verdict.roads), next_step)
