"""Read a table of points."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa

from byroad.io.tables.coordinates import find_coordinates, read_coordinate
from byroad.io.tables.formats import open_table
from byroad.io.tables.frame import open_frame
from byroad.io.tables.notation import DATES, NUMBERS, DateOrder, Decimal
from byroad.io.tables.source import blank_columns
from byroad.io.tables.values import ValueReader, to_frame
from byroad.support.columns import unused_name


def read_points(
    path: str | Path | pd.DataFrame,
    *,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    layer: str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    remembered: Mapping[str, str | None] | None = None,
    needed: Collection[str] | None = None,
) -> gpd.GeoDataFrame:
    """Read a CSV, Excel or Parquet table with coordinates, a layer of shapes, or a DataFrame.

    Numbers, dates and yes/no columns are read as such, however they are written. Codes with leading
    zeros or over 15 digits stay text. `attrs` has the "coordinates" columns, the "units" that cells carried, and
    the "reading": how the table was read.

    Args:
        path: The file, or a DataFrame, whose index is kept.
        x: The column of longitudes or eastings, or of WKT shapes. Usual names are found without it.
        y: The column of latitudes or northings.
        crs: The coordinates' CRS, in place of the file's own. Degrees are otherwise taken as EPSG:4326.
        layer: The layer or sheet, in a file with several.
        decimal: Whether "point" or "comma" comes before the decimals, for columns that leave it open.
        date_order: "dmy" or "mdy", for columns that leave it open.
        encoding: That of a CSV file or Shapefile, such as "cp1250" or "big5".
        remembered: The `attrs["reading"]` of an earlier table, to settle what the options and the file leave open.
        needed: The columns that will be used. Only these raise an error when ambiguous, and a stray word
            among their numbers counts as empty; other such columns stay text, unless they have many values.
    """
    if isinstance(path, pd.DataFrame):
        table, cells = replace(open_frame(path), remembered=remembered or path.attrs.get("reading", {})).load()
    else:
        table, cells = open_table(path, layer, encoding, remembered, whole=True).load()
    place = find_coordinates(table, x, y, crs)
    axes = {} if len(place.columns) == 1 else {name: pa.array(read_coordinate(cells[name])) for name in place.columns}
    shapes = place.shapes(pa.table(axes) if axes else cells)
    others = cells.drop_columns([*(() if place.pair else place.columns), *blank_columns(cells)])
    # A row of units or totals has no place, and its words must not turn a column of numbers into text.
    placed = ~shapes.isna().to_numpy()
    reader = ValueReader(table, decimal, date_order)
    values = axes | reader.infer(others, needed, None if placed.all() else placed)
    frame = to_frame({name: values[name] for name in table.names if name in values}, len(cells))
    frame = frame.rename(columns={"geometry": unused_name("geometry", table.names)})
    points = gpd.GeoDataFrame(frame, geometry=shapes, copy=False)
    if isinstance(path, pd.DataFrame):
        points.index = path.index
    points.attrs["units"] = reader.units
    points.attrs["coordinates"] = [] if place.are_shapes else list(place.columns)
    x, y = (None, None) if table.geometry and place.are_shapes else (*place.columns, None)[:2]
    marks = {"decimal": reader.conventions.found(NUMBERS), "date_order": reader.conventions.found(DATES)}
    text = {"encoding": table.encoding, "delimiter": table.delimiter}
    points.attrs["reading"] = {"x": x, "y": y, "crs": place.crs.to_string(), **marks, **text}
    return points
