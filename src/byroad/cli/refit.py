"""`byroad refit`."""

from pathlib import Path
from typing import Annotated

import typer

from byroad.cli.options import AllowUnlike, ModelFile, ModelOutput, PointOptions, Where
from byroad.support.progress import log, step

_NEW_ROWS = "More known rows, with the columns of the first table."


def refit(
    model_file: ModelFile,
    output: ModelOutput,
    point_options: PointOptions,
    new_rows: Annotated[Path | None, typer.Argument(metavar="[NEW_ROWS]", help=_NEW_ROWS)] = None,
    where: Where = None,
    allow_unlike: AllowUnlike = False,
) -> None:
    """Fit a saved model again: to add new rows, or to upgrade an old file."""
    from byroad.cli.fit_summary import summarise
    from byroad.io.atomic import check_output
    from byroad.io.model_file.archive import open_model_file, save
    from byroad.predicting.new_rows import NewRows
    from byroad.predicting.refit import refit_opened, typed_columns

    check_output(output, [new_rows])  # it may well be the model file itself
    opened = open_model_file(model_file)
    schema = opened.given.schema
    points = None if new_rows is None else point_options.read(new_rows, typed_columns(schema), schema.reading)
    model = refit_opened(opened, None if points is None else NewRows(points, where=where, allow_unlike=allow_unlike))
    summarise(model)
    with step("Saving"):
        save(model, output)
    log.info(f"Wrote {output}, which holds the roads and the training rows.")
