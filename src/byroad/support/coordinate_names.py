"""Tell a table's coordinate columns by their names. Files and DataFrames follow the same rules."""

import re
from collections.abc import Sequence

import numpy as np

from byroad.support.arrays import Floats

SRID = r"(?i)^\s*SRID=(?P<code>\d+);"
_SHAPES = "(?:POINT|(?:LINE)?STRING|POLYGON|CURVE|SURFACE)"
WKT = rf"(?i)^\s*(?:SRID=\d+;)?(?:MULTI|CURVE|COMPOUND|CIRCULAR)?{_SHAPES}\s*Z?M?\s*\("

LONGITUDE = {"lon", "lng", "long", "longitude", "longitud", "longitudine", "lengtegraad", "längengrad"}
LATITUDE = {"lat", "latitude", "latitud", "latitudine", "breedtegraad", "breitengrad"}
EASTING = {"x", "xcoord", "xcoordinate", "coordx", "easting", "eastings", "rechtswert"}
NORTHING = {"y", "ycoord", "ycoordinate", "coordy", "northing", "northings", "hochwert"}


def coordinate_columns(names: Sequence[str], wkt: Sequence[str] = (), projected: bool = False) -> list[tuple[str, ...]]:
    """Give the likeliest sets of coordinates: x and y, or one of the `wkt` columns. Several leave a doubt."""
    degrees, grid = _pairs(names, LONGITUDE, LATITUDE), _pairs(names, EASTING, NORTHING)
    shapes: list[tuple[str, ...]] = [(name,) for name in wkt]
    if found := (grid or shapes or degrees) if projected else (degrees or shapes or grid):
        return found
    # Last come names with no more in common than their axes, such as "X6 longitude" and "X5 latitude".
    xs, ys = ([name for name in names if axis & set(words(name))] for axis in (LONGITUDE, LATITUDE))
    return [(*xs, *ys)] if len(xs) == len(ys) == 1 and xs != ys else []


def could_be_degrees(xy: Floats) -> bool:
    """Tell if most of the points that have coordinates lie in the range of degrees, in either order."""
    placed = xy[~np.isnan(xy[:, 0])]
    return not len(placed) or bool((np.median(np.abs(placed), axis=0) <= (360, 180)).all())


def words(name: str) -> list[str]:
    """Split a name such as gpsLon_2 into its words and numbers, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:100]).lower())


def _pairs(names: Sequence[str], xs: set[str], ys: set[str]) -> list[tuple[str, ...]]:
    """Find names that differ only in the word for their axis, such as gps_lon and gps_lat. Bare names win."""
    split = {name: frozenset(words(name)) for name in names}
    x_names, y_names = ({own - axis: name for name, own in split.items() if own & axis} for axis in (xs, ys))
    found = {rest: (name, y_names[rest]) for rest, name in x_names.items() if y_names.get(rest, name) != name}
    return [found[frozenset()]] if frozenset() in found else list(found.values())
