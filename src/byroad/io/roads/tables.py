"""Read roads from GeoParquet, or from a table with a column of WKT lines."""

from __future__ import annotations

import re
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyarrow as pa
import shapely

from byroad.io.tables.coordinates import parse_crs
from byroad.io.tables.formats import open_table
from byroad.io.tables.shapes import declared_crs, parse_shapes, wkt_columns
from byroad.io.tables.source import Table
from byroad.io.tables.values import ValueReader, to_frame
from byroad.network.crs import WGS84
from byroad.support.errors import ByroadError

_BARE_LINES = re.compile(
    rb'(\xef\xbb\xbf)?(\w+\s*\n)?(?P<first>"?(SRID=\d+;)?(MULTI)?LINESTRING[^"\n]*\)"?\s*$)', re.I | re.M
)


def read_line_table(path: Path, sheet: str | None) -> gpd.GeoDataFrame:
    """Read the lines and their other columns."""
    table, cells = (_bare_lines(path) or open_table(path, sheet)).load()
    if table.geometry:
        shapes = gpd.array.GeometryArray(parse_shapes(cells[table.geometry.column]), table.geometry.crs)
        columns = cells.drop_columns([table.geometry.column]).to_pandas(ignore_metadata=True)
    else:
        name = _line_column(table)
        shapes = gpd.array.GeometryArray(parse_shapes(cells[name]))
        if named := declared_crs(cells[name]):
            shapes.crs = parse_crs(named)
        elif _are_degrees(shapes):
            shapes.crs = WGS84
        columns = to_frame(ValueReader(table).infer(cells.drop_columns([name]), ()), len(cells))
    return gpd.GeoDataFrame(columns.drop(columns="geometry", errors="ignore"), geometry=shapes, copy=False)


def _bare_lines(path: Path) -> Table | None:
    """Open a file of nothing but WKT, one shape a row, whose commas a CSV reader would take for delimiters."""
    with path.open("rb") as file:
        start = _BARE_LINES.match(file.read(2**20))
    if not start:
        return None
    rows = path.read_bytes()[start.start("first") :].decode(errors="replace").splitlines()
    return Table(path, lambda: iter([pa.table({"wkt": [row.strip('" ') for row in rows if row.strip()]})]))


def _line_column(table: Table) -> str:
    if any("LINESTRING" in name.upper() and "(" in name for name in table.names):
        raise ByroadError(f"{table.path} starts with a road, not with column names. Add a header row, such as 'wkt'.")
    found = [name for name in wkt_columns(table.head) if _has_lines(table.head[name])]
    if len(found) > 1:
        raise ByroadError(f"{table.path} has several columns of lines ({', '.join(found)}). Keep only one of them.")
    if not found:
        raise ByroadError(
            f"{table.path} has no column of WKT lines, such as 'LINESTRING (4.35 50.85, 4.36 50.85)'. "
            "Give a file of road centre lines."
        )
    return found[0]


def _has_lines(cells: pa.ChunkedArray) -> bool:
    return bool((shapely.get_dimensions(parse_shapes(cells)) == 1).any())


def _are_degrees(shapes: gpd.array.GeometryArray) -> bool:
    """A small drawing in metres has the range of degrees too, but its lines would be hundreds of kilometres long."""
    bounds = shapes.bounds
    bounds = bounds[~np.isnan(bounds[:, 0])]
    in_range = len(bounds) > 0 and (np.abs(bounds) <= (360, 90, 360, 90)).all()
    return bool(in_range and np.median((bounds[:, 2:] - bounds[:, :2]).max(axis=1)) < 1)
