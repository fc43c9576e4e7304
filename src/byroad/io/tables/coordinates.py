"""Find where a table keeps its places, and in which CRS."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError

from byroad.io.tables import names
from byroad.io.tables.notation import Cells, as_text, clean, is_text, plainly, read_numbers
from byroad.io.tables.source import Table
from byroad.network.locations import coordinates
from byroad.support.arrays import Bools, Floats
from byroad.support.columns import find_column, match_name
from byroad.support.errors import ByroadError
from byroad.support.garbage import collector_paused

_WKT = r"(?i)^\s*(MULTI)?(POINT|LINESTRING|POLYGON)\s*(Z|M|ZM)?\s*\("
_WGS84 = CRS.from_epsg(4326)


@dataclass(frozen=True)
class Coordinates:
    """The columns that place each row: x and y, or one column of WKT or WKB shapes."""

    columns: tuple[str, ...]
    crs: CRS

    @property
    def are_shapes(self) -> bool:
        return len(self.columns) == 1

    def xy(self, rows: pa.Table) -> Floats:
        """Give n × 2 coordinates, NaN for a row without. A polygon stands for a point inside it."""
        if self.are_shapes:
            return coordinates(self.shapes(rows), self.crs)[0]
        xy = np.column_stack([read_coordinate(rows[name]) for name in self.columns])
        xy[~np.isfinite(xy[:, 0] + xy[:, 1])] = np.nan
        return xy

    @collector_paused()
    def shapes(self, rows: pa.Table) -> gpd.GeoSeries:
        """Give each row's shape, or None."""
        if self.are_shapes:
            cells = rows[self.columns[0]]
            parse = gpd.GeoSeries.from_wkt if is_text(cells) else gpd.GeoSeries.from_wkb
            return parse(cells.to_numpy(), crs=self.crs, on_invalid="ignore")
        xy = self.xy(rows)
        points = shapely.points(xy)
        points[np.isnan(xy[:, 0])] = None
        return gpd.GeoSeries(gpd.array.GeometryArray(points, self.crs))


def find_coordinates(table: Table, x: str | None = None, y: str | None = None, crs: Any = None) -> Coordinates:
    """Take the columns and CRS given, and find the rest from the table's names and first rows."""
    given = None if crs is None else parse_crs(crs)
    before = table.remembered
    earlier = tuple(match_name(name, table.names) for name in (before.get("x"), before.get("y")) if name)
    if x is None and y is None and earlier and all(earlier):
        x, y = (*earlier, None)[:2]
    columns = _find_columns(table, x, y, given)
    own = table.geometry.crs if table.geometry and columns == (table.geometry.column,) else None
    found = Coordinates(columns, _WGS84)
    xy = found.xy(table.head)
    has_place = ~np.isnan(xy[:, 0])
    _check_readable(table.head.select(columns), has_place)
    if known := given or own:
        return replace(found, crs=known)
    are_degrees = not has_place.any() or (np.median(np.abs(xy[has_place]), axis=0) <= (360, 180)).all()
    if (
        before.get("crs")
        and (usual := parse_crs(before["crs"])).is_geographic == are_degrees
        and (earlier or not are_degrees)
    ):
        return replace(found, crs=usual)
    if not are_degrees:
        x_value, y_value = xy[has_place][0]
        raise ByroadError(
            f"The coordinates in {_both(columns)}, such as ({x_value:.10g}, {y_value:.10g}), are not degrees, "
            f"and {table.path.name} doesn't tell their CRS. Give it with --crs, such as --crs EPSG:3857."
        )
    return found


def parse_crs(crs: Any) -> CRS:
    """Read a CRS as a user gives it."""
    try:
        return CRS.from_user_input(crs)
    except CRSError as error:
        raise ByroadError(f"{str(crs)[:60]!r} is not a known CRS. Give its code, such as EPSG:4326.") from error


def wkt_columns(rows: pa.Table) -> list[str]:
    """Give the columns in which some cells are WKT shapes."""
    texts = (name for name in rows.column_names if is_text(rows[name]))
    return [name for name in texts if pc.any(pc.match_substring_regex(rows[name], _WKT)).as_py()]


def read_coordinate(cells: Cells) -> Floats:
    """Read one axis. A lone point or comma is the decimal mark, since 4,401 is never meant as 4401 here."""
    numbers = plainly(cells, pa.float64())
    if numbers is None:
        cells = pc.utf8_rtrim(clean(as_text(cells)), "°")
        pointed = pc.replace_substring(cells, ",", ".")
        numbers = plainly(pointed, pa.float64())
        if numbers is None:
            numbers = pc.coalesce(*map(read_numbers, (pointed, cells, cells), ("point", "point", "comma")))
    return np.asarray(numbers.to_numpy(zero_copy_only=False), float)


def _find_columns(table: Table, x: str | None, y: str | None, crs: CRS | None) -> tuple[str, ...]:
    if x is not None and y is not None:
        return find_column(x, table.names), find_column(y, table.names)
    if x is not None and (column := find_column(x, table.names)) in wkt_columns(table.head):
        return (column,)
    if x is not None or y is not None:
        raise ByroadError("Give both --x and --y, or else name a column of WKT shapes with --x alone.")
    if table.geometry:
        return (table.geometry.column,)
    degrees = names.pairs(table.names, names.LONGITUDE, names.LATITUDE)
    grid = names.pairs(table.names, names.EASTING, names.NORTHING)
    shapes = [(name,) for name in wkt_columns(table.head)]
    found = (grid or shapes or degrees) if crs and crs.is_projected else (degrees or shapes or grid)
    if len(found) > 1:
        listed = "; ".join(map(_both, found))
        raise ByroadError(f"{table.path.name} has several sets of coordinates ({listed}). Choose with --x and --y.")
    if not found:
        raise _no_coordinates(table)
    return found[0]


def _check_readable(cells: pa.Table, has_place: Bools) -> None:
    """Refuse columns in which most of what is written gives no place."""
    if not is_text(cells[0]):
        return
    misfits = cells.filter(np.asarray(clean(cells[0]).is_valid()) & ~has_place)
    if len(misfits) > has_place.sum():
        example = _both(str(column[0])[:40] for column in misfits.columns)
        raise ByroadError(
            f"Most values in {_both(cells.column_names)} are not coordinates, such as {example}. "
            "Give plain numbers (degrees with decimals), or name other columns with --x and --y."
        )


def _both(texts: Iterable[str]) -> str:
    return " and ".join(map(repr, texts))


def _no_coordinates(table: Table) -> ByroadError:
    if address := next(filter(names.is_address, table.names), None):
        return ByroadError(
            f"{table.path.name} has addresses ({address!r}) but no coordinates. It needs geocoding first, to add lon "
            "and lat columns. If it has coordinates under other names, give those with --x and --y."
        )
    listed = ", ".join(repr(name[:30]) for name in table.names[:20]) + ", ..." * (len(table.names) > 20)
    return ByroadError(
        f"{table.path.name} has no columns such as lon and lat, x and y, or WKT. "
        f"Name its coordinates with --x and --y. Its columns are {listed}."
    )
