"""Find the layers of a file that GDAL opens, or of a zip of such files. Points and roads both start here."""

from __future__ import annotations

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from glob import escape
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from shapely import GEOSException

from byroad.io.compressed import format_suffix, unpacked
from byroad.io.tables.encodings import choose_encoding, is_utf8
from byroad.io.tables.source import HEAD_ROWS, unreadable
from byroad.support.errors import ByroadError, gist
from byroad.support.progress import log

_FAILURES = (OSError, UnicodeError, BadZipFile, GEOSException, pa.ArrowException, DataLayerError, DataSourceError)
_GEOJSON = (".geojson", ".json", ".geojsonl", ".geojson.gz", ".json.gz", ".geojsonl.gz")
# How GDAL knows its virtual formats (VRT, GDALG) and descriptions of web services (WFS), whatever a file's name.
_REFERENCE = re.compile(rb'<OGRVRTDataSource|"gdal_streamed_alg"|<OGRWFSDataSource|<(wfs:)?WFS_Capabilities', re.I)
_REFERENCE_SUFFIXES = (".vrt", ".moaw")  # the last is a request to an OGC API
_START_BYTES = 2**20
_ZIPPED = (".shp", ".gpkg", ".gdb", ".fgb", ".gml", ".kml", ".tab", ".mif", ".gpx", ".sqlite", ".geojson", ".json")


class Layer(NamedTuple):
    dataset: str  # a path as GDAL takes it
    name: str | None
    kind: str | None  # GDAL's name for its shapes, if it has any


@contextmanager
def gdal(path: Path, expected: str) -> Iterator[None]:
    """Give GDAL's errors and warnings about a file as byroad's own. Pyogrio's, such as that M is dropped, go."""
    before = pyogrio.get_gdal_config_option("GML_DOWNLOAD_SCHEMA")
    pyogrio.set_gdal_config_options({"GML_DOWNLOAD_SCHEMA": False})  # a WFS's export names its server's schema
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield
    except _FAILURES as error:
        raise unreadable(path, expected, error) from error
    finally:
        pyogrio.set_gdal_config_options({"GML_DOWNLOAD_SCHEMA": before})
    if said := [str(each.message) for each in caught or () if each.category is RuntimeWarning]:
        _warn_once(f"About {path.name}, GDAL says: {gist(said[0])}.")


@contextmanager
def gdal_output(path: Path) -> Iterator[Path]:
    """Yield a name that pyogrio takes literally, to write the draft `path` under. GDAL's failures become OSError."""
    plain = _plain_path(path.parent) / f"layer{path.suffix}"
    try:
        yield plain
    except (DataLayerError, DataSourceError) as error:
        raise OSError(str(error)) from error
    plain.replace(path)


def list_layers(path: Path) -> dict[str, Layer]:
    """Give the layers, under the names that a user may choose them by."""
    path = _plain_path(path)
    layers = [layer for dataset in _datasets(path) for layer in _layers(dataset)]
    names = [layer.name or PurePosixPath(layer.dataset).stem for layer in layers]
    if len(set(names)) < len(names):  # one name in several files of a zip
        inside = [layer.dataset.removeprefix(f"/vsizip/{path}/") for layer in layers]
        names = [f"{file}:{name}" for file, name in zip(inside, names, strict=True)]
    return dict(zip(names, layers, strict=True))


def shapefile_encoding(path: Path, layer: Layer, given: str | None = None, remembered: str | None = None) -> str | None:
    """Give the encoding to read a Shapefile in, or None where GDAL knows it, as for every other format."""
    is_shapefile = layer.dataset.lower().endswith((".shp", ".dbf", ".shz"))
    if not is_shapefile and not Path(layer.dataset, f"{layer.name}.shp").exists():  # nor a folder of them
        return None
    if given:
        return given
    is_declared = pyogrio.read_info(layer.dataset, layer=layer.name)["encoding"] == "UTF-8"
    options = {"encoding": "ISO-8859-1", "read_geometry": False, "max_features": HEAD_ROWS if is_declared else None}
    about, _, _, columns = pyogrio.raw.read(layer.dataset, layer=layer.name, **options)
    cells = (cell for column in (about["fields"], *columns) if column.dtype == object for cell in column)
    sample = "\n".join({cell: None for cell in cells if isinstance(cell, str) and not cell.isascii()}).encode("latin-1")
    if is_declared:  # older programs declare Latin-1 whatever they write
        return "utf-8" if sample and is_utf8(sample) else None
    return choose_encoding(path, sample, remembered)


@lru_cache
def _warn_once(message: str) -> None:
    """A layer is opened several times over."""
    log.warning(message)


def _plain_path(path: Path) -> Path:
    """Pyogrio takes ! and ; for parts of a URL. Such a file is reached by links, to it and its companions."""
    path = path.absolute()
    if path.drive or not re.search("[!;]", str(path)):
        return path
    folder, plain = Path(mkdtemp(dir=_links().name)), str.maketrans("!;", "__")
    for each in path.parent.glob(f"{escape(path.stem)}*"):
        if not (link := folder / each.name.translate(plain)).is_symlink():
            link.symlink_to(path if link.name == path.name.translate(plain) else each)
    return folder / path.name.translate(plain)


@cache
def _links() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="byroad-")


def _datasets(path: Path) -> list[str]:
    """Give the paths for GDAL to open. It would miss what lies in a zip's folders."""
    if path.suffix.lower() != ".zip":
        if path.is_file():
            with unpacked(path) as file:
                _refuse_reference(path, file.read(_START_BYTES))
        return [f"/vsigzip/{path}" if path.suffix.lower() == ".gz" else str(path)]
    with ZipFile(path) as archive:
        members = {PurePosixPath(name): name for name in archive.namelist()}
        found = {each for name in members for each in (name, name.parent) if each.suffix.lower() in _ZIPPED}
        found = found or {name for name in members if name.suffix.lower() == ".csv"}
        found = {name for name in found if not name.name.startswith("._")}
        for name in members.keys() & (found or members):
            start = b""
            # GDAL unpacks more kinds than Python does, and will say what is wrong with a damaged one.
            with suppress(RuntimeError, EOFError, zlib.error), archive.open(members[name]) as file:
                start = file.read(_START_BYTES)
            _refuse_reference(path / name, start)
    return [f"/vsizip/{path}/{name}" for name in sorted(found)] or [f"/vsizip/{path}"]


def _refuse_reference(path: Path, start: bytes) -> None:
    """GDAL can't be asked for a file's driver first: it follows a reference as it opens the file."""
    if _REFERENCE.search(start) or format_suffix(path) in _REFERENCE_SUFFIXES:
        raise ByroadError(
            f"{path.name} holds no data: it refers to other files or a web service, as a VRT or WFS description does. "
            "byroad follows no such reference. Give the data itself, or export it to a GeoPackage with QGIS or ogr2ogr."
        )


def _layers(dataset: str) -> list[Layer]:
    if dataset.lower().endswith(_GEOJSON):  # one layer, and listing it would take as long as reading it
        return [Layer(dataset, None, "Unknown")]
    return [Layer(dataset, name, kind) for name, kind in pyogrio.list_layers(dataset)]
