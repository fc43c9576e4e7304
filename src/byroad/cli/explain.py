"""`byroad explain`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from byroad.cli.options import AsOf, Level, ModelFile, PointOptions
from byroad.support.columns import find_column, match_name
from byroad.support.errors import ByroadError

if TYPE_CHECKING:
    import geopandas as gpd

    from byroad.models.base import RoadRegressor
    from byroad.views.valuation.text import Valuation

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
    from byroad.models.knn.estimator import RoadKNN
    from byroad.predicting import explain as explaining
    from byroad.predicting.subject import parse_changes, subject_attributes
    from byroad.views.valuation.text import word

    if output is not None:
        check_output(output, [model, points])
    fitted, changed = load(model), parse_changes(changes or [])
    attributes = subject_attributes(fitted, changed)
    if points is None:
        subject = _point_at(str(at), point_options.crs).assign(**attributes)
    else:
        needed = [*attributes, *filter(None, [getattr(fitted, "date_", None)])]
        table = point_options.read(points, needed, fitted.schema_.reading)
        spellings = {name.casefold(): name for name in needed if name not in table}
        table = table.rename(columns=lambda name: spellings.get(name.casefold(), name))
        edits = {name: value for name, value in attributes.items() if match_name(name, changed)}
        subject = _row_of(table, str(row), id, fitted).assign(**edits)
    # kNN's value is made of all its neighbours, so none may be left out of the sum.
    wanted = None if isinstance(fitted, RoadKNN) else count
    explanation = explaining.explain(fitted, subject, wanted, level=level, as_of=as_of)
    if explanation.comparables.empty:
        raise ByroadError(f"{explaining.STATUS_MEANINGS[explanation.result['status']]} Check its coordinates.")
    if output is not None:
        from byroad.views.valuation.page import write_valuation

        write_valuation(explanation, output, count)
    if as_json:
        print(json.dumps(explanation.to_json(), allow_nan=False))
    else:
        _show(word(explanation, count))


def _point_at(text: str, crs: str | None) -> "gpd.GeoDataFrame":
    import geopandas as gpd

    from byroad.io.tables.coordinates import parse_crs

    try:
        lon, lat = map(float, text.split(","))
    except ValueError:
        raise ByroadError(f"--at must be a longitude and a latitude, such as 4.35,50.85, not {text!r}.") from None
    return gpd.GeoDataFrame(geometry=gpd.points_from_xy([lon], [lat]), crs=parse_crs(crs or 4326))


def _row_of(table: "gpd.GeoDataFrame", row: str, column: str | None, model: "RoadRegressor[Any]") -> "gpd.GeoDataFrame":
    import pandas as pd

    present = {str(name).casefold() for name in table}
    usual = (str(name) for name in (model.training_.places.table.index.name, "id") if str(name).casefold() in present)
    column = column or next(usual, None)
    ids = pd.Series(range(1, len(table) + 1)) if column is None else table[find_column(column, table.columns)]
    is_wanted = ids == pd.to_numeric(row, errors="coerce") if ids.dtype.kind in "fiu" else ids.astype(str) == row
    found = table[is_wanted.fillna(False).to_numpy(bool)]
    if len(found) != 1:
        where = "the row number" if column is None else repr(column)
        raise ByroadError(f"{len(found)} rows have {row!r} as {where}. Give --row an id that one row has, or --id.")
    return found


def _show(valuation: "Valuation") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from byroad.support.terminal import harmless

    def show_table(headings: list[str], rows: "list[Any]") -> None:
        columns = [Column(harmless(heading), justify="right" if at else "left") for at, heading in enumerate(headings)]
        table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for cells in rows:
            table.add_row(*map(harmless, cells))
        console.print(table)

    # Wide enough never to cut a figure short; a narrow terminal wraps the lines instead.
    console = Console(markup=False, highlight=False, emoji=False, width=400)
    subject = "".join(f", {name} {value}" for name, value in valuation.subject.items())
    console.print(harmless(f"{valuation.target}: {valuation.value} ({valuation.interval})"), style="bold")
    console.print(harmless(f"At {valuation.place}{subject}.\nStatus {valuation.status}. {valuation.status_meaning}"))
    if valuation.parts:
        show_table(["how it builds up", "effect", "value"], valuation.parts)
    rows = [[*figures, *own.values()] for figures, own in zip(valuation.rows, valuation.attributes, strict=True)]
    show_table([*valuation.headings, *valuation.attributes[0]], rows)
    console.print(valuation.method)
