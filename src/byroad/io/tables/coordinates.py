"""Find where a table keeps its places, and in which CRS."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError

from byroad.io.tables.notation import Cells, as_text, clean, is_text, plainly, read_numbers
from byroad.io.tables.shapes import declared_crs, parse_shapes, wkt_columns
from byroad.io.tables.source import Table
from byroad.network.crs import WGS84
from byroad.network.locations import coordinates
from byroad.support.arrays import Bools, Floats
from byroad.support.columns import find_column, match_name
from byroad.support.coordinate_names import (
    EASTING,
    LATITUDE,
    LONGITUDE,
    coordinate_columns,
    could_be_degrees,
    words,
)
from byroad.support.errors import ByroadError, encoding_hint, first_few
from byroad.support.garbage import collector_paused

_PAIR = r"^\s*[(\[]?\s*(?P<first>[-+]?\d+[.,]\d+)°?(?:\s*[,;]\s*|\s+)(?P<second>[-+]?\d+[.,]\d+)°?\s*[)\]]?\s*$"
_ADDRESS = {"address", "addr", "adres", "adresse", "street", "straat", "strasse", "postcode", "zip", "zipcode"}


@dataclass(frozen=True)
class Coordinates:
    """The columns that place each row: x and y, or one column of shapes or of pairs such as "51.21, 4.41"."""

    columns: tuple[str, ...]
    crs: CRS
    pair: Literal["xy", "yx"] | None = None

    @property
    def are_shapes(self) -> bool:
        return len(self.columns) == 1 and not self.pair

    def xy(self, rows: pa.Table) -> Floats:
        """Give n × 2 coordinates, NaN for a row without. A polygon stands for a point inside it."""
        if self.are_shapes:
            return coordinates(self.shapes(rows), self.crs)[0]
        axes = [rows[name] for name in self.columns]
        if self.pair:
            axes = pc.extract_regex(as_text(axes[0]), _PAIR).flatten()[:: 1 if self.pair == "xy" else -1]
        xy = np.column_stack([read_coordinate(cells) for cells in axes])
        xy[~np.isfinite(xy[:, 0] + xy[:, 1])] = np.nan
        return xy

    @collector_paused()
    def shapes(self, rows: pa.Table) -> gpd.GeoSeries:
        """Give each row's shape, or None."""
        if self.are_shapes:
            shapes = parse_shapes(rows[self.columns[0]])
        else:
            xy = self.xy(rows)
            shapes = shapely.points(xy)
            shapes[np.isnan(xy[:, 0])] = None
        return gpd.GeoSeries(gpd.array.GeometryArray(shapes, self.crs))


def find_coordinates(table: Table, x: str | None = None, y: str | None = None, crs: Any = None) -> Coordinates:
    """Take the columns and CRS given. The table's own names and first rows settle the rest, then its memory."""
    given = None if crs is None else parse_crs(crs)
    columns = _find_columns(table, x, y, given)
    found, cells = Coordinates(columns, WGS84), table.head[columns[0]]
    own = table.geometry.crs if table.geometry and columns == (table.geometry.column,) else declared_crs(cells)
    if len(columns) == 1 and _holds_pairs(cells):
        found = replace(found, pair=_pair_order(columns[0], cells, replace(found, pair="xy").xy(table.head)))
    xy = found.xy(table.head)
    has_place, are_degrees = ~np.isnan(xy[:, 0]), could_be_degrees(xy)
    _check_readable(table.head.select(columns), has_place)
    if known := given or own:
        return replace(found, crs=parse_crs(known))
    # The datum of a layer's shapes says nothing about degrees in columns.
    if table.remembered.get("crs") and (table.remembered.get("x") or not are_degrees):
        usual = parse_crs(table.remembered["crs"])
        if usual.is_geographic == are_degrees:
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
    head, names = table.head, table.names
    if x is not None and y is not None:
        return find_column(x, names), find_column(y, names)
    if x is not None and ((column := find_column(x, names)) in wkt_columns(head) or _holds_pairs(head[column])):
        return (column,)
    if x is not None or y is not None:
        raise ByroadError("Give both --x and --y, or else --x alone for a column of WKT shapes or of 'lat, lon' pairs.")
    earlier = [match_name(name, names) for axis in "xy" if (name := table.remembered.get(axis))]
    if earlier and all(earlier) and not (table.geometry and table.geometry.crs):
        return tuple(filter(None, earlier))
    if table.geometry:
        return (table.geometry.column,)
    found = coordinate_columns(names, wkt_columns(head), bool(crs and crs.is_projected))
    found = found or [(name,) for name in names if _holds_pairs(head[name])]
    if len(found) > 1:
        listed = "; ".join(map(_both, found))
        raise ByroadError(f"{table.path.name} has several sets of coordinates ({listed}). Choose with --x and --y.")
    if not found:
        raise _no_coordinates(table)
    return found[0]


def _holds_pairs(cells: Cells) -> bool:
    return is_text(cells) and (pc.mean(pc.match_substring_regex(clean(cells), _PAIR)).as_py() or 0) > 0.5


def _pair_order(name: str, cells: Cells, pairs: Floats) -> Literal["xy", "yx"]:
    """People put the latitude first, unless the numbers, the column's name or GeoJSON's brackets say otherwise."""
    if axis := next((word for word in words(name) if word in {*LONGITUDE, *LATITUDE, *EASTING, "y", "lonlat"}), None):
        return "yx" if axis in {*LATITUDE, "y"} else "xy"
    is_json = pc.any(pc.starts_with(cells, "[")).as_py()
    return "xy" if is_json or np.nanmedian(np.abs(pairs[:, 0])) > 90 else "yx"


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
    listed = first_few(repr(name[:30]) for name in table.names)
    if address := next((name for name in table.names if _ADDRESS & set(words(name))), None):
        return ByroadError(
            f"{table.path.name} has addresses ({address!r}) but no coordinates. It needs geocoding first, to add lon "
            "and lat columns. If it has coordinates under other names, give those with --x and --y."
        )
    return ByroadError(
        f"{table.path.name} has no columns such as lon and lat, x and y, or WKT. "
        f"Name its coordinates with --x and --y. Its columns are {listed}.{encoding_hint(table.names)}"
    )
