"""Layers of the vector files that GDAL reads."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from byroad.io.tables.source import Geometry, Table, unreadable, unused_name
from byroad.support.errors import ByroadError

_FAILURES = (OSError, UnicodeError, pa.ArrowException, DataLayerError, DataSourceError)


def open_layer(path: Path, layer: str | None) -> Table:
    """Open the layer named, or the file's only layer of points or polygons."""
    try:
        layer = _choose_layer(path, layer)
        about = pyogrio.read_info(path, layer=layer)
    except _FAILURES as error:
        raise unreadable(path, "a map layer", error) from error
    names = list(about["fields"])
    # A GeoPackage takes a column called fid or id for its key, which GDAL doesn't count among the fields.
    has_key = bool(about["fid_column"]) and about["fid_column"] not in names
    names = [about["fid_column"], *names] if has_key and not about["fid_column"].lower().endswith("fid") else names
    options = {
        "return_fids": len(names) > len(about["fields"]),
        "encoding": None if about["encoding"] == "UTF-8" else about["encoding"],  # a Shapefile that names none
    }
    geometry = None
    if about["geometry_type"]:
        crs = about["crs"] and CRS.from_user_input(about["crs"])
        geometry = Geometry(
            unused_name("geometry", names), crs, "Point" if about["geometry_type"] == "Point" else "Unknown"
        )

    def read() -> Iterator[pa.Table]:
        try:
            with pyogrio.open_arrow(path, layer=layer, use_pyarrow=True, **options) as (_, reader):
                for batch in reader:
                    batch.validate(full=True)  # GDAL passes on text that isn't UTF-8
                    yield pa.table(batch.columns, [*names, geometry.column] if geometry else names)
        except _FAILURES as error:
            raise unreadable(path, "a map layer", error) from error

    return Table(path, read, about["features"] if about["features"] >= 0 else None, geometry=geometry)


def _choose_layer(path: Path, name: str | None) -> str:
    kinds: dict[str, str | None] = dict(pyogrio.list_layers(path))
    places = [each for each, kind in kinds.items() if kind and "Line" not in kind] or list(kinds)
    if name in kinds or (name is None and len(places) == 1):
        return name or places[0]
    fact = "has several layers" if name is None else f"has no layer {name!r}"
    raise ByroadError(f"{path} {fact}. Choose one with --points-layer: {', '.join(kinds)}.")
