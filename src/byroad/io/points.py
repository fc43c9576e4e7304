"""Read a file of points."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

import geopandas as gpd
import pyarrow as pa

from byroad.io.tables.coordinates import find_coordinates, read_coordinate
from byroad.io.tables.formats import open_table
from byroad.io.tables.notation import DateOrder, Decimal
from byroad.io.tables.source import blank_columns, unused_name
from byroad.io.tables.values import ValueReader, to_frame


def read_points(
    path: str | Path,
    *,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    layer: str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    needed: Collection[str] | None = None,
) -> gpd.GeoDataFrame:
    """Read a CSV, Excel or Parquet table with coordinates, or a layer of points or polygons.

    Numbers, dates and yes/no columns are read as such, however they are written. Codes with leading
    zeros or over 15 digits stay text. `attrs["coordinates"]` lists the x and y columns, if there are any.

    Args:
        path: The file; its extension tells the format.
        x: The column of longitudes or eastings, or of WKT shapes. Usual names are found without it.
        y: The column of latitudes or northings.
        crs: The coordinates' CRS, in place of the file's own. Degrees are otherwise taken as EPSG:4326.
        layer: The layer or sheet, in a file with several.
        decimal: Whether "point" or "comma" comes before the decimals, for columns that leave it open.
        date_order: "dmy" or "mdy", for columns that leave it open.
        needed: The columns that will be used. Only these raise an error when ambiguous, and a stray word
            among their numbers counts as empty; other such columns stay text.
    """
    table, cells = open_table(path, layer).load()
    place = find_coordinates(table, x, y, crs)
    axes = {} if place.are_shapes else {name: pa.array(read_coordinate(cells[name])) for name in place.columns}
    shapes = place.shapes(pa.table(axes) if axes else cells)
    others = cells.drop_columns([*place.columns, *blank_columns(cells)])
    # A row of units or totals has no place, and its words must not turn a column of numbers into text.
    placed = ~shapes.isna().to_numpy()
    values = axes | ValueReader(table, decimal, date_order).infer(others, needed, None if placed.all() else placed)
    frame = to_frame({name: values[name] for name in table.names if name in values}, len(cells))
    frame = frame.rename(columns={"geometry": unused_name("geometry", table.names)})
    points = gpd.GeoDataFrame(frame, geometry=shapes, copy=False)
    points.attrs["coordinates"] = list(axes)
    return points
