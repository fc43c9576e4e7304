"""Parquet and GeoParquet files."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyproj import CRS
from pyproj.exceptions import CRSError

from byroad.io.tables.source import Geometry, Table, check_width, unreadable

_UNVIEWED = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}


def open_parquet(path: Path) -> Table:
    """Open a Parquet file, with its shapes if it is GeoParquet."""
    try:
        with pq.ParquetFile(path) as file:
            schema, n_rows = file.schema_arrow, file.metadata.num_rows
            native = _native_geometry(file)
        check_width(path, len(schema))
        geo = json.loads((schema.metadata or {}).get(b"geo", "null")) or native
        about = geo["columns"][geo["primary_column"]] if geo else {}
        crs = about.get("crs", "OGC:CRS84")  # left out, it means longitude and latitude; null means unknown
        kind = "Point" if about.get("geometry_types") == ["Point"] else "Unknown"
        geometry = Geometry(geo["primary_column"], crs and CRS.from_user_input(crs), kind) if geo else None
    except (OSError, pa.ArrowException, json.JSONDecodeError, KeyError, CRSError) as error:
        raise unreadable(path, "Parquet", error) from error
    boxes = about.get("covering", {}).get("bbox", {}).get("xmin", [])[:1]  # an index for readers, not data
    names = [name for name in schema.names if name not in boxes]

    def read() -> Iterator[pa.Table]:
        try:
            if about.get("encoding", "WKB") != "WKB":
                yield _with_wkb(path)
                return
            with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
                yield from (_plain(batch) for batch in file.iter_batches(columns=names))
        except (OSError, pa.ArrowException) as error:
            raise unreadable(path, "Parquet", error) from error

    return Table(path, read, n_rows, geometry=geometry)


def _native_geometry(file: pq.ParquetFile) -> dict[str, Any] | None:
    """Describe the first column of Parquet's own GEOMETRY or GEOGRAPHY type as GeoParquet would."""
    for column in file.schema:
        about = json.loads(column.logical_type.to_json())
        if about["Type"] in ("Geometry", "Geography"):
            crs = about.get("crs") or "OGC:CRS84"
            if str(crs).startswith("projjson:"):  # the key under which the file's metadata has it
                crs = file.metadata.metadata[crs.partition(":")[2].encode()].decode()
            crs = None if crs == "srid:0" else crs.replace("srid:", "EPSG:") if isinstance(crs, str) else crs
            return {"primary_column": column.name, "columns": {column.name: {"crs": crs}}}
    return None


def _plain(batch: pa.RecordBatch) -> pa.Table:
    """Arrow computes little on views, which Polars and DuckDB write, and nothing on GeoArrow's types."""
    columns = (getattr(each, "storage", each) if "geoarrow" in str(each.type) else each for each in batch.columns)
    plain = [
        each.cast(_UNVIEWED[each.type])
        if pa.types.is_string_view(each.type) or pa.types.is_binary_view(each.type)
        else each
        for each in columns
    ]
    return pa.table(plain, batch.column_names)


def _with_wkb(path: Path) -> pa.Table:
    """Read a file whose shapes are GeoArrow, which only GeoPandas decodes."""
    import geopandas as gpd

    return pa.table(gpd.read_parquet(path).to_arrow(index=False))
