"""`byroad comparables`."""

from pathlib import Path
from typing import Annotated

import typer

from byroad.cli.options import AllowUnlike, AsOf, ModelFile, OwnHistory, PointOptions, PointsFile

_OUTPUT = "A .csv, .xlsx, .parquet, .gpkg or .geojson file. Without it, CSV is printed."
_ID = "The column that names the subjects. By default the model's own, else 'id', else the row number from 1."
_ROUTES = "Write the route to each comparable. By default, .gpkg, .geojson and .parquet have them."


def comparables(
    model: ModelFile,
    points: PointsFile,
    point_options: PointOptions,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="OUT", help=_OUTPUT)] = None,
    count: Annotated[int, typer.Option("-n", min=1, max=1000, help="How many comparables each subject gets.")] = 5,
    id: Annotated[str | None, typer.Option("--id", metavar="COLUMN", help=_ID)] = None,
    routes: Annotated[bool | None, typer.Option(show_default=False, help=_ROUTES)] = None,
    as_of: AsOf = None,
    own_history: OwnHistory = True,
    allow_unlike: AllowUnlike = False,
) -> None:
    """Write the comparables of every row of a table, with their adjustments."""
    from byroad.io.atomic import check_output
    from byroad.io.model_file.archive import load
    from byroad.predicting.comparables import write_comparables

    check_output(output, [model])
    write_comparables(
        load(model),
        points,
        output,
        count,
        id=id,
        routes=routes,
        as_of=as_of,
        own_history=own_history,
        allow_unlike=allow_unlike,
        **point_options.keywords(),
    )
