"""Recognise columns, and the row that names them."""

from __future__ import annotations

import re
from collections.abc import Sequence

TOP_ROWS = 50  # the header is among these

LONGITUDE = {"lon", "lng", "long", "longitude", "longitud", "longitudine", "lengtegraad", "längengrad"}
LATITUDE = {"lat", "latitude", "latitud", "latitudine", "breedtegraad", "breitengrad"}
EASTING = {"x", "xcoord", "xcoordinate", "coordx", "easting", "eastings", "rechtswert"}
NORTHING = {"y", "ycoord", "ycoordinate", "coordy", "northing", "northings", "hochwert"}
_ADDRESS = {"address", "addr", "adres", "adresse", "street", "straat", "strasse", "postcode", "zip", "zipcode"}


def pairs(names: Sequence[str], xs: set[str], ys: set[str]) -> list[tuple[str, str]]:
    """Find names that differ only in the word for their axis, such as gps_lon and gps_lat. Bare names win."""
    x_names, y_names = ({_without(axis, name): name for name in names if axis & _words(name)} for axis in (xs, ys))
    found = {rest: (name, y_names[rest]) for rest, name in x_names.items() if y_names.get(rest, name) != name}
    return [found[frozenset()]] if frozenset() in found else list(found.values())


def is_address(name: str) -> bool:
    return bool(_words(name) & _ADDRESS)


def header_row(rows: Sequence[Sequence[str]]) -> int:
    """Pass over titles and notes: the header is the first row that names coordinates, or else is mostly filled."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    # pandas leaves the name of its index blank, which is half the header of a table with one column.
    filled = [2 if len(row) == 2 and row[1].strip() else count for row, count in zip(rows, filled, strict=True)]
    full = [number for number, count in enumerate(filled) if 2 * count > max(filled)]
    with_coordinates = (n for n in full if pairs(rows[n], LONGITUDE, LATITUDE) or pairs(rows[n], EASTING, NORTHING))
    return next(with_coordinates, full[0] if full else 0)


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:100]).lower()))


def _without(axis: set[str], name: str) -> frozenset[str]:
    return _words(name) - axis
