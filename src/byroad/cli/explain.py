"""`byroad explain`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byroad.cli.options import AsOf, Level, ModelFile, OwnHistory, PointOptions, parse_changes
from byroad.support.errors import ByroadError

if TYPE_CHECKING:
    import geopandas as gpd

_ID = "The column that --row looks in. By default the model's own, else 'id', else the row number from 1."


def explain(
    model: ModelFile,
    point_options: PointOptions,
    points: Annotated[Path | None, typer.Argument(metavar="[POINTS]", help="A table that holds the row.")] = None,
    at: Annotated[
        str | None, typer.Option(metavar="LON,LAT", help="Value a typical property here (or in --crs).")
    ] = None,
    row: Annotated[str | None, typer.Option(metavar="ID", help="Value this row of POINTS.")] = None,
    id: Annotated[str | None, typer.Option("--id", metavar="COLUMN", help=_ID)] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="COLUMN=VALUE", help="Change an attribute. May be repeated.")
    ] = None,
    count: Annotated[int, typer.Option("-n", min=1, max=50, help="How many comparables to show.")] = 5,
    level: Level = 0.9,
    as_of: AsOf = None,
    own_history: OwnHistory = True,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The subject's name, such as its address.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the routes.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PAGE.html", help="Write a one-page valuation.")
    ] = None,
) -> None:
    """Show why one place gets its value: the interval, what it is made of, and the comparables."""
    if (at is None) == (points is None) or (points is None) != (row is None):
        raise ByroadError("Say which place to explain: either --at LON,LAT, or a POINTS file and --row ID.")
    if output is not None and output.suffix.lower() not in (".html", ".htm"):
        raise ByroadError(f"The valuation is a web page, so {output.name} must end in .html. Print that for a PDF.")

    from byroad.io.atomic import check_output
    from byroad.io.model_file.archive import load
    from byroad.predicting import explain as explaining
    from byroad.predicting.subject import find_subject, subject_columns
    from byroad.views.valuation.terminal import print_valuation

    check_output(output, [model, points])
    fitted, changed = load(model), parse_changes(changes)
    if points is None:
        subject, groups = _point_at(str(at), point_options.crs), None
    else:
        needed = [*subject_columns(fitted), *filter(None, [fitted.date_])]
        table = point_options.read(points, needed, fitted.schema_.reading)
        subject, groups = find_subject(fitted, table, str(row), id, changed)
    wanted = None if fitted.abilities.weighted_mean else count  # none may be left out of the sum
    explanation = explaining.explain(
        fitted, subject, wanted, level=level, as_of=as_of, groups=groups, own_history=own_history, attributes=changed
    )
    if (status := explanation.result["status"]) in ("off_network", "no_coordinates"):
        raise ByroadError(f"{explaining.STATUS_MEANINGS[status]} Check its coordinates.")
    if output is not None:
        from byroad.views.valuation.page import write_valuation

        write_valuation(explanation, output, count, title=title)
    if as_json:
        print(json.dumps(explanation.to_json(), allow_nan=False))
    else:
        print_valuation(explanation, count, title)


def _point_at(text: str, crs: str | None) -> "gpd.GeoDataFrame":
    import geopandas as gpd

    from byroad.io.tables.coordinates import parse_crs

    try:
        lon, lat = map(float, text.split(","))
    except ValueError:
        raise ByroadError(f"--at must be a longitude and a latitude, such as 4.35,50.85, not {text!r}.") from None
    return gpd.GeoDataFrame(geometry=gpd.points_from_xy([lon], [lat]), crs=parse_crs(crs or 4326))
