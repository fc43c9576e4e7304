"""`byroad evaluate`."""

from typing import Annotated

import typer

from byroad.cli.options import AllowUnlike, AsOf, Level, ModelFile, OwnHistory, PointOptions, PointsFile, Where
from byroad.cli.reports import AsJson, Report, check_report, print_verdict, write_results
from byroad.support.progress import step

_TARGET = "The true values. By default, the column that the model was fitted to."
_BY = "Also give the measures for each value of this, such as a district. It may be repeated."
_TRIM = "Leave outlying ratios out of the ratio study: those over 3 interquartile ranges outside the quartiles."
_SUSPECTS = "Score nominal prices and missing-value codes too."


def evaluate(
    model: ModelFile,
    points: PointsFile,
    point_options: PointOptions,
    output: Report = None,
    as_json: AsJson = False,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help=_BY)] = None,
    where: Where = None,
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help=_TARGET)] = None,
    trim: Annotated[bool, typer.Option("--trim", help=_TRIM)] = False,
    level: Level = 0.9,
    as_of: AsOf = None,
    own_history: OwnHistory = True,
    keep_suspects: Annotated[bool, typer.Option("--keep-suspects", help=_SUSPECTS)] = False,
    allow_unlike: AllowUnlike = False,
) -> None:
    """Test a model against new known values: its error, its intervals and, for prices, a ratio study."""
    import pandas as pd

    from byroad.evaluation.evaluating.evaluate import evaluate
    from byroad.evaluation.filters import columns_of
    from byroad.io.model_file.archive import load
    from byroad.predicting.known import read_known
    from byroad.views.report.evaluation import measure_notes, measure_rows

    check_report(output, [model, points])
    filtered = columns_of(where)
    fitted = load(model)
    schema = fitted.schema_
    needed = [name for name in (target or schema.target.name, schema.target.per, schema.date, *filtered) if name]
    with step(f"Reading {points.name}"):
        table = read_known(fitted, points, needed, point_options.keywords())
    table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    found = evaluate(
        fitted,
        table,
        target=target,
        by=by or (),
        where=where,
        level=level,
        trim=trim,
        as_of=as_of,
        own_history=own_history,
        keep_suspects=keep_suspects,
        allow_unlike=allow_unlike,
    )
    write_results(found, output, as_json)
    if not as_json:
        print_verdict(measure_rows(found), measure_notes(found), found.verdict.values(), found.notes)
