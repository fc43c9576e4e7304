"""`byroad predict`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from byroad.cli.options import AllowUnlike, AsOf, Level, ModelFile, OwnHistory, PointOptions, PointsFile
from byroad.support.errors import ByroadError

_OUTPUT = "A .csv, .xlsx, .parquet, .gpkg or .geojson file; a folder if POINTS is one. Without it, CSV is printed."
_ABOVE = "Add chance_above: the chance that the true value exceeds this."
_MAX_ACCESS = "Points further from a road are off the network. By default, as when the model was fitted."


def predict(
    model: ModelFile,
    points: PointsFile,
    point_options: PointOptions,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="OUT", help=_OUTPUT)] = None,
    level: Level = 0.9,
    statistic: Annotated[Literal["median", "mean"], typer.Option(help="Use the mean for totals.")] = "median",
    as_of: AsOf = None,
    own_history: OwnHistory = True,
    above: Annotated[float | None, typer.Option(metavar="VALUE", help=_ABOVE)] = None,
    allow_unlike: AllowUnlike = False,
    max_access: Annotated[float | None, typer.Option(metavar="METRES", help=_MAX_ACCESS)] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Share out a folder of Parquet files on this Dask cluster.")
    ] = None,
) -> None:
    """Write every row of a table with its prediction, interval, status and reason."""
    from byroad.io.atomic import check_output
    from byroad.io.model_file.archive import load

    request: dict[str, Any] = point_options.keywords() | {
        "level": level,
        "statistic": statistic,
        "as_of": as_of,
        "own_history": own_history,
        "above": above,
        "allow_unlike": allow_unlike,
        "max_access": max_access,
    }
    if scheduler is None and (not points.is_dir() or points.suffix.lower() == ".gdb"):
        from byroad.predicting.files import predict_file

        check_output(output, [model])
        predict_file(load(model), points, output, **request)
    elif output is None:
        raise ByroadError("The predictions for a folder of Parquet files go to a new folder. Name it with -o.")
    else:
        from byroad.predicting.folders import predict_folder

        predict_folder(load(model), points, output, scheduler, **request)
