"""Read the road layer of a file that GDAL opens, or of a zip of such files."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import geopandas as gpd
import pandas as pd
import pyogrio

from byroad.io.roads.lines import check_size
from byroad.io.tables.datasets import Layer, gdal, list_layers, shapefile_encoding
from byroad.io.tables.layer import key_column
from byroad.io.tables.source import check_width, choose_layer
from byroad.support.columns import match_name, unused_name
from byroad.support.errors import ByroadError

_IN_FOLDERS = (".kml", ".kmz")  # whose layers are only the folders of one drawing


def read_layer(path: Path, name: str | None) -> gpd.GeoDataFrame:
    """Read the layers named, as in "A,B", or else the only one that holds lines."""
    with gdal(path, "a layer of roads"):
        if path.suffix.lower() == ".zip":
            with ZipFile(path) as archive:
                check_size(path, size=sum(member.file_size for member in archive.infolist()))
        layers = list_layers(path)
        lines = [each for each, layer in layers.items() if "Line" in (layer.kind or "")]
        mixed = [each for each, layer in layers.items() if layer.kind == "Unknown"]
        suitable = lines or mixed or list(layers)[:1]
        if name is None and (lines or mixed) and path.suffix.lower() in _IN_FOLDERS:
            chosen = lines + mixed
        else:
            wanted = [name] if name is None or match_name(name, layers) else name.split(",")
            chosen = list(dict.fromkeys(choose_layer(path, layers, suitable, each, "--layer") for each in wanted))
        parts = {each: _read_checked(path, layers[each]) for each in chosen}
    return parts[chosen[0]] if len(parts) == 1 else _stacked(path, parts)


def _read_checked(path: Path, layer: Layer) -> gpd.GeoDataFrame:
    key = None
    if layer.name is not None:
        about = pyogrio.read_info(layer.dataset, layer=layer.name)
        check_size(path, lines=about["features"])
        check_width(path, len(about["fields"]))
        key = key_column(layer, about)
    roads = _read(layer, shapefile_encoding(path, layer), with_keys=bool(key))
    if not isinstance(roads, gpd.GeoDataFrame):
        raise ByroadError(f"{path} holds a table without shapes. Give a layer of road centre lines.")
    return roads.rename_axis(key).reset_index() if key else roads


def _stacked(path: Path, parts: dict[str, gpd.GeoDataFrame]) -> gpd.GeoDataFrame:
    """Put several layers in one table, with a column for their names, which often are road classes."""
    if len({part.crs is None for part in parts.values()}) > 1:
        raise ByroadError(f"Only some of the layers {', '.join(parts)} in {path} have a CRS. Give them all one.")
    crs = next(iter(parts.values())).crs
    column = unused_name("road_layer", [name for each in parts.values() for name in each])
    named = [(part if crs is None else part.to_crs(crs)).assign(**{column: name}) for name, part in parts.items()]
    return pd.concat(named, ignore_index=True)


def _read(layer: Layer, encoding: str | None, with_keys: bool) -> gpd.GeoDataFrame:
    """Arrow is twice as fast, but neither decodes a Shapefile's old encodings nor turns arcs into lines."""
    options = {"layer": layer.name, "encoding": encoding, "fid_as_index": with_keys, "on_invalid": "ignore"}
    read = partial(pyogrio.read_dataframe, layer.dataset, **options)
    with suppress(NotImplementedError):
        return read(use_arrow=layer.dataset.lower().endswith((".gpkg", ".fgb")))
    return read(use_arrow=False)
