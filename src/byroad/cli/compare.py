"""`byroad compare`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from byroad.cli.console import say
from byroad.cli.groups import as_arguments
from byroad.cli.options import Level, PointOptions, PointsFile, RoadOptions, Roads, TaskOptions, read_inputs
from byroad.support.errors import ByroadError
from byroad.support.terminal import harmless

if TYPE_CHECKING:
    from byroad.evaluation.comparing.comparison import Comparison


def compare(
    points: PointsFile,
    roads: Roads,
    columns: TaskOptions,
    point_options: PointOptions,
    road_options: RoadOptions,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="REPORT", help="Also write a report, as one .html file.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Run one split alone.")] = False,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="Run only these models; 'paper' stands for its twelve.")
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
    level: Level = 0.9,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Find which model suits the data, and whether roads help."""
    from byroad.evaluation.comparing.compare import conduct, design
    from byroad.io.atomic import check_output
    from byroad.io.cluster import on_cluster

    if output:
        if output.suffix.lower() not in (".html", ".htm"):
            raise ByroadError(f"The report is a web page, so name it .html, not {output.name!r}. For data, use --json.")
        check_output(output, [points, roads])
    _, task, network = read_inputs(points, roads, columns, point_options, road_options)
    names = None if models is None else [name for name in models.split(",") if name.strip()]
    experiment = design(
        network, task, names, {}, level, split=split, folds=folds, repeats=repeats, quick=quick, seed=seed
    )
    same_data = [str(points), "--roads", roads, *as_arguments(columns, point_options, road_options)]
    with on_cluster(scheduler, shared=[experiment]):
        comparison = conduct(experiment, [*same_data, "-o", "model.byroad"])
    if as_json:
        print(json.dumps(comparison.to_json(), indent=2))
    else:
        _print_ranking(comparison)
    if output:
        from byroad.views.report.page import write_report

        write_report(comparison, output)
        say(f"Wrote {output}.")


def _print_ranking(comparison: "Comparison") -> None:
    from rich.console import Console
    from rich.text import Text

    from byroad.views.report.table import ranking_notes, ranking_rows

    console, rows = Console(markup=False, emoji=False, highlight=False), list(ranking_rows(comparison))
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    console.print()
    for (name, *cells), style in zip(rows, ["dim", "bold", *[""] * (len(rows) - 2)], strict=True):
        # A narrow terminal wraps the line, where a Rich table would cut digits off.
        console.print(name.ljust(name_width), *map(str.rjust, cells, widths), style=style, soft_wrap=True)
    console.print("", *map(harmless, ranking_notes(comparison)), sep="\n", style="dim")
    for answer in (comparison.verdict.model, comparison.verdict.roads):
        console.print(Text.assemble("\n", (answer.headline, "bold"), " ", answer.evidence))
    if command := comparison.verdict.command:  # on one line, to be copied
        console.print(f"\nTo fit {comparison.best.name}, use:\n{harmless(command)}", soft_wrap=True)
