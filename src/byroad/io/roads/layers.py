"""Read the road layer of a file that GDAL opens, or of a zip of such files."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import geopandas as gpd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from shapely import GEOSException

from byroad.io.roads.lines import check_size
from byroad.io.tables.source import check_width, unreadable
from byroad.support.errors import ByroadError

_GEOJSON = (".geojson", ".json", ".geojsonl", ".gz")
_DATASETS = (".shp", ".gpkg", ".gdb", ".fgb", ".gml", ".kml", ".tab", ".geojson", ".json")


class _Layer(NamedTuple):
    dataset: str  # a path as GDAL takes it
    name: str | None
    kind: str | None


def read_layer(path: Path, name: str | None) -> gpd.GeoDataFrame:
    """Read the layer named, or the only one that holds lines."""
    try:
        layer = _choose(path, [layer for dataset in _datasets(path) for layer in _layers(dataset)], name)
        if layer.name is not None:
            about = pyogrio.read_info(layer.dataset, layer=layer.name)
            check_size(path, lines=about["features"])
            check_width(path, len(about["fields"]))
        roads = _read(layer)
    except (OSError, UnicodeError, BadZipFile, GEOSException, DataLayerError, DataSourceError) as error:
        raise unreadable(path, "a layer of roads", error) from error
    if not isinstance(roads, gpd.GeoDataFrame):
        raise ByroadError(f"{path} holds a table without shapes. Give a layer of road centre lines.")
    return roads


def _read(layer: _Layer) -> gpd.GeoDataFrame:
    """Arrow is twice as fast, but neither decodes a Shapefile's old encodings nor turns arcs into lines."""
    read = partial(pyogrio.read_dataframe, layer.dataset, layer=layer.name, on_invalid="ignore")
    with suppress(NotImplementedError):
        return read(use_arrow=layer.dataset.lower().endswith((".gpkg", ".fgb")))
    return read(use_arrow=False)


def _datasets(path: Path) -> list[str]:
    """Look inside a zip, where GDAL alone would miss what lies in folders."""
    suffix = path.suffix.lower()
    if suffix != ".zip":
        return [f"/vsigzip/{path.absolute()}" if suffix == ".gz" else str(path.absolute())]
    with ZipFile(path) as archive:
        members = archive.infolist()
    check_size(path, size=sum(member.file_size for member in members))
    names = [PurePosixPath(member.filename) for member in members]
    found = {each for name in names for each in (name, name.parent) if each.suffix.lower() in _DATASETS}
    return [f"/vsizip/{path.absolute()}/{name}" for name in sorted(found) if not name.name.startswith("._")]


def _layers(dataset: str) -> list[_Layer]:
    if dataset.lower().endswith(_GEOJSON):  # one layer, and listing it would take as long as reading it
        return [_Layer(dataset, None, "Unknown")]
    return [_Layer(dataset, name, kind) for name, kind in pyogrio.list_layers(dataset)]


def _choose(path: Path, layers: list[_Layer], wanted: str | None) -> _Layer:
    if not layers:
        raise ByroadError(f"{path} holds no map layer, such as a Shapefile. Unpack it, and give the road file itself.")
    names = [layer.name or PurePosixPath(layer.dataset).stem for layer in layers]
    if len(set(names)) < len(names):  # one name in several files of a zip
        inside = [layer.dataset.removeprefix(f"/vsizip/{path.absolute()}/") for layer in layers]
        names = [f"{file}:{name}" for file, name in zip(inside, names, strict=True)]
    named = dict(zip(names, layers, strict=True))
    if wanted is not None:
        if matches := [layer for name, layer in named.items() if name.casefold() == wanted.casefold()]:
            return matches[0]
        raise ByroadError(f"{path} has no layer {wanted!r}. Its layers are: {', '.join(named)}.")
    lines = [name for name, layer in named.items() if "Line" in (layer.kind or "")]
    candidates = lines or [name for name, layer in named.items() if layer.kind == "Unknown"]
    if len(candidates) > 1:
        raise ByroadError(f"{path} has several layers of lines. Choose one with --layer: {', '.join(candidates)}.")
    return named[candidates[0]] if candidates else layers[0]
