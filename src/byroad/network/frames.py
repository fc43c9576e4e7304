"""Plain DataFrames as points: their coordinates are in columns, found by name as in a file."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from byroad.network.crs import WGS84
from byroad.support.arrays import Floats
from byroad.support.columns import unused_name
from byroad.support.coordinate_names import LONGITUDE, SRID, WKT, coordinate_columns, could_be_degrees, words
from byroad.support.errors import ByroadError

if TYPE_CHECKING:
    import geopandas as gpd

_BARE_NAMES = {"0", "1", "x", "y", "lon", "lng", "long", "longitude", "lat", "latitude", "easting", "northing"}
_SAMPLE = 100  # rows in which a column of shapes shows itself


def is_plain(points: Any) -> bool:
    """Tell a DataFrame without an active geometry from all other kinds of points."""
    return isinstance(points, pd.DataFrame) and getattr(points, "active_geometry_name", None) is None


def place_columns(points: Any) -> list[Any]:
    """Give a plain DataFrame's x and y, or its one column of shapes; nothing for other kinds of points."""
    if not is_plain(points):
        return []
    labels = {str(label): label for label in points.columns}
    if len(labels) < points.shape[1]:
        raise ByroadError("Some of the points' columns have the same name. Rename or drop one of them.")
    if shaped := [label for label, kind in points.dtypes.items() if kind.name == "geometry"]:
        return shaped[:1]
    noted = [points.attrs.get("reading", {}).get(axis) for axis in "xy"]
    if all(name in labels for name in noted):
        return noted
    found = coordinate_columns(list(labels))
    if not found or not LONGITUDE & set(words(found[0][0])):  # only degrees come before shapes
        found = coordinate_columns(list(labels), [name for name in labels if _holds_shapes(points[labels[name]])])
    if len(found) == 1:
        return [labels[name] for name in found[0]]
    if not found and len(labels) == 2 and {name.lower() for name in labels} <= _BARE_NAMES:  # an array in a frame
        return list(points.columns)
    fact = f"several sets of coordinates {found}" if found else "no geometry column, and none such as lon and lat"
    raise ByroadError(
        f"The points have {fact}. Keep one set among the columns that you select, "
        "or name it with byroad.read_points(table, x=..., y=...)."
    )


def frame_coordinates(frame: pd.DataFrame, columns: list[Any], roads_crs: CRS) -> tuple[Floats, CRS]:
    """Read two columns as x and y, with their CRS."""
    xy = np.column_stack([_numbers(frame[name]) for name in columns])
    xy[~np.isfinite(xy).all(axis=1)] = np.nan
    return xy, _crs_of(xy, frame, str(columns[0]), roads_crs)


def with_geometry(points: Any, roads_crs: CRS) -> gpd.GeoDataFrame:
    """Give a plain DataFrame as `read_points` would place it, and other kinds of points as they are."""
    if not (columns := place_columns(points)):
        return points
    import geopandas as gpd

    cells = points[columns[0]]
    if len(columns) == 2:
        xy, crs = frame_coordinates(points, columns, roads_crs)
        shapes = np.where(np.isnan(xy[:, 0]), None, shapely.points(xy))
    else:
        shapes = _shapes(cells)
        crs = _declared_crs(cells) or _crs_of(shapely.bounds(shapes)[:, :2], points, "", roads_crs)
    others = points.drop(columns=columns) if len(columns) == 1 else points
    others = others.rename(columns={"geometry": unused_name("geometry", others)})
    placed = gpd.GeoDataFrame(others, geometry=shapes, crs=crs)
    placed.attrs = points.attrs | {"coordinates": columns if len(columns) == 2 else []}
    return placed


def _crs_of(xy: Floats, frame: pd.DataFrame, x_name: str, roads_crs: CRS) -> CRS:
    """Longitudes are WGS 84. Other numbers are in the roads' CRS, unless they are clearly degrees within its area."""
    reading, are_degrees = frame.attrs.get("reading", {}), could_be_degrees(xy)
    if reading.get("x") == x_name and (noted := CRS.from_user_input(reading["crs"])).is_geographic == are_degrees:
        return noted
    if are_degrees and LONGITUDE & set(words(x_name)):
        return WGS84
    placed = xy[~np.isnan(xy[:, 0])]
    if are_degrees and roads_crs.is_projected and (placed % 1).any():
        west, south, east, north = roads_crs.area_of_use.bounds if roads_crs.area_of_use else (-180, -90, 180, 90)
        if shapely.dwithin(shapely.box(west, south, east, north), shapely.Point(np.median(placed, axis=0)), 5):
            return WGS84
    return roads_crs


def _numbers(cells: pd.Series) -> Floats:
    values: Floats = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    if 2 * np.count_nonzero(~np.isnan(values)) < cells.count():
        example = str(cells[np.isnan(values)].dropna().iloc[0])[:40]
        raise ByroadError(
            f"The coordinates in {cells.name!r} are not numbers, such as {example!r}. "
            "byroad.read_points(table) reads more ways of writing them."
        )
    return values


def _holds_shapes(cells: pd.Series) -> bool:
    first = cells.iloc[:_SAMPLE].dropna() if cells.dtype.kind == "O" else ()
    return any(isinstance(cell, shapely.Geometry) or (isinstance(cell, str) and re.match(WKT, cell)) for cell in first)


def _shapes(cells: pd.Series) -> Any:
    values = cells.to_numpy(object, copy=True, na_value=None)
    is_text = np.array([isinstance(cell, str) for cell in values], bool)
    values[is_text] = shapely.from_wkt([cell.rpartition(";")[2] for cell in values[is_text]], on_invalid="ignore")
    return values


def _declared_crs(cells: pd.Series) -> CRS | None:
    named = re.match(SRID, str(next(iter(cells.dropna()), "")))
    return CRS.from_epsg(named["code"]) if named and named["code"] != "0" else getattr(cells.array, "crs", None)
