"""Parquet and GeoParquet files."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyproj import CRS
from pyproj.exceptions import CRSError

from byroad.io.tables.source import Geometry, Table, check_width, unreadable


def open_parquet(path: Path) -> Table:
    """Open a Parquet file, with its shapes if it is GeoParquet."""
    try:
        with pq.ParquetFile(path) as file:
            schema, n_rows = file.schema_arrow, file.metadata.num_rows
        check_width(path, len(schema))
        geo = json.loads((schema.metadata or {}).get(b"geo", "null"))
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
                yield from (pa.Table.from_batches([batch]) for batch in file.iter_batches(columns=names))
        except (OSError, pa.ArrowException) as error:
            raise unreadable(path, "Parquet", error) from error

    return Table(path, read, n_rows, geometry=geometry)


def _with_wkb(path: Path) -> pa.Table:
    """Read a file whose shapes are GeoArrow, which only GeoPandas decodes."""
    import geopandas as gpd

    return pa.table(gpd.read_parquet(path).to_arrow(index=False))
