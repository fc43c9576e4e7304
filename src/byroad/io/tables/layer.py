"""Layers of the vector files that GDAL reads."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyogrio
from pyproj import CRS

from byroad.io.tables.datasets import FAILURES, list_layers
from byroad.io.tables.source import Geometry, Table, choose_layer, unreadable, unused_name


def open_layer(path: Path, layer: str | None) -> Table:
    """Open the layer named, or the file's only layer of points or polygons."""
    try:
        layers = list_layers(path)
        places = [name for name, each in layers.items() if each.kind and "Line" not in each.kind] or list(layers)
        dataset, layer, _ = layers[choose_layer(path, layers, places, layer, "--points-layer")]
        about = pyogrio.read_info(dataset, layer=layer)
    except FAILURES as error:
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
            with pyogrio.open_arrow(dataset, layer=layer, use_pyarrow=True, **options) as (_, reader):
                for batch in reader:
                    batch.validate(full=True)  # GDAL passes on text that isn't UTF-8
                    yield pa.table(batch.columns, [*names, geometry.column] if geometry else names)
        except FAILURES as error:
            raise unreadable(path, "a map layer", error) from error

    return Table(path, read, about["features"] if about["features"] >= 0 else None, geometry=geometry)
