"""Find the layers of a file that GDAL opens, or of a zip of such files. Points and roads both start here."""

from __future__ import annotations

from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from shapely import GEOSException

FAILURES = (OSError, UnicodeError, BadZipFile, GEOSException, pa.ArrowException, DataLayerError, DataSourceError)
_GEOJSON = (".geojson", ".json", ".geojsonl", ".gz")
_DATASETS = (".shp", ".gpkg", ".gdb", ".fgb", ".gml", ".kml", ".tab", ".geojson", ".json")


class Layer(NamedTuple):
    dataset: str  # a path as GDAL takes it
    name: str | None
    kind: str | None  # GDAL's name for its shapes, if it has any


def list_layers(path: Path) -> dict[str, Layer]:
    """Give the layers, under the names that a user may choose them by."""
    layers = [layer for dataset in _datasets(path.absolute()) for layer in _layers(dataset)]
    names = [layer.name or PurePosixPath(layer.dataset).stem for layer in layers]
    if len(set(names)) < len(names):  # one name in several files of a zip
        inside = [layer.dataset.removeprefix(f"/vsizip/{path.absolute()}/") for layer in layers]
        names = [f"{file}:{name}" for file, name in zip(inside, names, strict=True)]
    return dict(zip(names, layers, strict=True))


def _datasets(path: Path) -> list[str]:
    """Look inside a zip, where GDAL alone would miss what lies in folders."""
    if path.suffix.lower() != ".zip":
        return [f"/vsigzip/{path}" if path.suffix.lower() == ".gz" else str(path)]
    with ZipFile(path) as archive:
        names = [PurePosixPath(name) for name in archive.namelist()]
    found = {each for name in names for each in (name, name.parent) if each.suffix.lower() in _DATASETS}
    return [f"/vsizip/{path}/{name}" for name in sorted(found) if not name.name.startswith("._")] or [f"/vsizip/{path}"]


def _layers(dataset: str) -> list[Layer]:
    if dataset.lower().endswith(_GEOJSON):  # one layer, and listing it would take as long as reading it
        return [Layer(dataset, None, "Unknown")]
    return [Layer(dataset, name, kind) for name, kind in pyogrio.list_layers(dataset)]
