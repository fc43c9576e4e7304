"""Open a table: as its extension says, or else as whatever GDAL takes it for, or else as text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from byroad.io.compressed import format_suffix
from byroad.io.tables.encodings import parse_encoding
from byroad.io.tables.source import Table, UnreadableError, check_size
from byroad.support.errors import ByroadError

PARQUET = (".parquet", ".geoparquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TEXT = (".csv", ".tsv", ".psv", ".txt")
_LAYERS = (".gpkg", ".geojson", ".geojsonl", ".json", ".shp", ".zip", ".dbf", ".fgb", ".gdb", ".kml", ".kmz", ".gml")


def open_table(
    path: str | Path,
    layer: str | None = None,
    encoding: str | None = None,
    remembered: Mapping[str, str | None] | None = None,
    *,
    whole: bool = False,
) -> Table:
    """Open a table; the arguments are those of `read_points`. One to be read `whole` must fit in memory."""
    path, remembered = Path(path).expanduser(), remembered or {}
    if not path.exists():
        raise ByroadError(f"There is no file {path}.")
    if whole:
        check_size(path, size=path.stat().st_size)
    table = _open(path, layer, encoding and parse_encoding(encoding), remembered.get("encoding"))
    return replace(table, remembered=remembered)


def _open(path: Path, layer: str | None, encoding: str | None, remembered: str | None) -> Table:
    """Each format's library loads only when it is needed."""
    suffix = format_suffix(path)
    if suffix not in (*_TEXT, *_WORKBOOKS, *PARQUET) and not path.is_fifo():
        from byroad.io.tables.layer import open_layer

        try:
            return open_layer(path, layer, encoding, remembered)
        except UnreadableError:
            if suffix in _LAYERS or path.with_suffix(".map").exists():  # a .tab file is MapInfo's, or has tabs
                raise
    if not path.is_file():
        raise ByroadError(f"{path} is a folder or a pipe. Give the table as an ordinary file.")
    if suffix in _WORKBOOKS:
        from byroad.io.tables.excel import open_workbook

        return open_workbook(path, layer)
    if suffix in PARQUET:
        from byroad.io.tables.parquet import open_parquet

        return open_parquet(path)
    from byroad.io.tables.delimited import open_delimited

    return open_delimited(path, encoding, remembered)
