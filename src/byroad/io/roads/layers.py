"""Read the road layer of a file that GDAL opens, or of a zip of such files."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import geopandas as gpd
import pyogrio

from byroad.io.roads.lines import check_size
from byroad.io.tables.datasets import Layer, gdal, list_layers, shapefile_encoding
from byroad.io.tables.source import check_width, choose_layer
from byroad.support.errors import ByroadError


def read_layer(path: Path, name: str | None) -> gpd.GeoDataFrame:
    """Read the layer named, or the only one that holds lines."""
    with gdal(path, "a layer of roads"):
        if path.suffix.lower() == ".zip":
            with ZipFile(path) as archive:
                check_size(path, size=sum(member.file_size for member in archive.infolist()))
        layers = list_layers(path)
        lines = [each for each, layer in layers.items() if "Line" in (layer.kind or "")]
        suitable = lines or [each for each, layer in layers.items() if layer.kind == "Unknown"] or list(layers)[:1]
        layer = layers[choose_layer(path, layers, suitable, name, "--layer")]
        if layer.name is not None:
            about = pyogrio.read_info(layer.dataset, layer=layer.name)
            check_size(path, lines=about["features"])
            check_width(path, len(about["fields"]))
        roads = _read(layer, shapefile_encoding(path, layer))
    if not isinstance(roads, gpd.GeoDataFrame):
        raise ByroadError(f"{path} holds a table without shapes. Give a layer of road centre lines.")
    return roads


def _read(layer: Layer, encoding: str | None) -> gpd.GeoDataFrame:
    """Arrow is twice as fast, but neither decodes a Shapefile's old encodings nor turns arcs into lines."""
    read = partial(pyogrio.read_dataframe, layer.dataset, layer=layer.name, encoding=encoding, on_invalid="ignore")
    with suppress(NotImplementedError):
        return read(use_arrow=layer.dataset.lower().endswith((".gpkg", ".fgb")))
    return read(use_arrow=False)
