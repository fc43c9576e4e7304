"""Layers of the vector files that GDAL reads."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
from pyproj import CRS

from byroad.io.tables.datasets import Layer, gdal, list_layers, shapefile_encoding
from byroad.io.tables.notation import Cells, is_text
from byroad.io.tables.source import BATCH_ROWS, Geometry, Table, check_width, choose_layer
from byroad.support.columns import unused_name

_EXPECTED = "a map layer"


def open_layer(path: Path, name: str | None, encoding: str | None, remembered: str | None) -> Table:
    """Open the layer named, or the file's only layer of points or polygons, or else its only layer of lines."""
    with gdal(path, _EXPECTED):
        layers = list_layers(path)
        shaped = {each: layer.kind for each, layer in layers.items() if layer.kind}
        suitable = [each for each, kind in shaped.items() if "Line" not in kind] or list(shaped or layers)
        layer = layers[choose_layer(path, layers, suitable, name, "--points-layer")]
        recoded = shapefile_encoding(path, layer, encoding, remembered)
        about = pyogrio.read_info(layer.dataset, layer=layer.name, encoding=recoded or encoding)
        check_width(path, len(about["fields"]))
        key = key_column(layer, about)
    names = [key, *about["fields"]] if key else list(about["fields"])
    geometry = None
    if about["geometry_type"]:
        kind = "Point" if about["geometry_type"] == "Point" else "Unknown"
        geometry = Geometry(unused_name("geometry", names), about["crs"] and CRS.from_user_input(about["crs"]), kind)
        names.append(geometry.column)

    def batches() -> Iterator[pa.Table]:
        options = {"layer": layer.name, "return_fids": bool(key), "encoding": recoded}
        with pyogrio.open_arrow(layer.dataset, use_pyarrow=True, **options) as (_, reader):
            for batch in reader:
                rows = pa.table([_decoded(cells, None if recoded else encoding) for cells in batch.columns], names)
                rows.validate(full=True)  # GDAL passes on text that isn't UTF-8
                yield rows

    def read() -> Iterator[pa.Table]:
        stream = batches()
        while True:
            with gdal(path, _EXPECTED):  # not around the yield, where it would catch the caller's warnings
                rows = next(stream, None)
            if rows is None:
                return
            yield rows

    n_rows = about["features"] if about["features"] >= 0 else None
    return Table(path, read, n_rows, geometry=geometry, encoding=recoded or encoding)


def key_column(layer: Layer, about: dict[str, Any]) -> str | None:
    """GDAL keeps a GeoPackage's key and GeoJSON's ids apart from the fields. They are data, unless they count rows."""
    key: str = about["fid_column"] or ("id" if about["driver"] == "GeoJSON" else "")
    if not key or key.lower() in map(str.lower, about["fields"]):
        return None
    if about["fid_column"] and not key.lower().endswith("fid"):
        return key
    options = {"columns": [], "read_geometry": False, "return_fids": True, "max_features": BATCH_ROWS}
    keys = pyogrio.raw.read(layer.dataset, layer=layer.name, **options)[1]
    first = 1 if about["fid_column"] else 0
    return None if np.array_equal(keys, first + np.arange(len(keys))) else key


def _decoded(cells: Cells, encoding: str | None) -> Cells:
    if not (encoding and is_text(cells)):
        return cells
    return pa.array([cell and cell.decode(encoding) for cell in cells.cast(pa.binary()).to_pylist()], pa.string())
