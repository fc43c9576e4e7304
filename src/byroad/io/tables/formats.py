"""Open a table in the format that its file's extension names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from byroad.io.tables.source import Table
from byroad.support.errors import ByroadError

PARQUET = (".parquet", ".geoparquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LAYERS = (".gpkg", ".geojson", ".geojsonl", ".json", ".shp", ".zip", ".dbf", ".fgb", ".gdb", ".kml", ".gml", ".sqlite")


def open_table(
    path: str | Path,
    layer: str | None = None,
    encoding: str | None = None,
    remembered: Mapping[str, str | None] | None = None,
) -> Table:
    """Open a table; the arguments are those of `read_points`. Each format's library loads only when it is needed."""
    path, remembered = Path(path).expanduser(), remembered or {}
    if not path.exists():
        raise ByroadError(f"There is no file {path}.")
    return replace(_open(path, layer, encoding, remembered.get("encoding")), remembered=remembered)


def _open(path: Path, layer: str | None, encoding: str | None, remembered: str | None) -> Table:
    suffix = path.suffix.lower()
    if suffix in _LAYERS:
        from byroad.io.tables.layer import open_layer

        return open_layer(path, layer)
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
