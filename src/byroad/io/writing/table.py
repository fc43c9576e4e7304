"""Write a table in the format that its file's extension names."""

from __future__ import annotations

import gzip
import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import shapely

from byroad.io.atomic import check_output, replacing
from byroad.io.tables.formats import PARQUET
from byroad.io.tables.frame import open_frame
from byroad.io.tables.shapes import parse_shapes
from byroad.io.tables.source import Geometry
from byroad.io.writing.csv import as_csv
from byroad.support.errors import ByroadError
from byroad.support.terminal import harmless

TEXT = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
LAYERS = (".gpkg", ".geojson")
_EXTENSIONS = (*TEXT, ".xlsx", *PARQUET, *LAYERS)


def check_table_output(path: str | Path | None, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any work is done, an output that `write_table` could not or should not write."""
    check_output(path, inputs)
    extension(path)


def extension(path: str | Path | None) -> str:
    """Give the extension that names an output's format. None stands for standard output."""
    name = ".csv" if path is None else Path(path).name.lower()
    if known := next(filter(name.endswith, _EXTENSIONS), None):
        return known
    raise ByroadError(
        f"Can't tell the format of {path}. End its name in .csv, .tsv, .xlsx, .parquet, .gpkg or .geojson."
    )


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a table or a GeoDataFrame, without its index. In CSV and Excel, shapes become WKT."""
    table = open_frame(frame)
    write_batches(table.read(), path, table.geometry)


def write_batches(batches: Iterator[pa.Table], path: str | Path | None, geometry: Geometry | None) -> None:
    """Write one or more batches of the same columns as they come; to standard output if there is no path."""
    if path is None:
        for lines in as_csv(_with_wkt(batches, geometry)):
            _print(lines)
        return
    ending = extension(path)
    with replacing(path) as draft:
        if ending in TEXT:
            with gzip.open(draft, "wb", compresslevel=3) if ending.endswith(".gz") else draft.open("wb") as file:
                file.writelines(as_csv(_with_wkt(batches, geometry), "\t" if ending.startswith(".tsv") else ","))
        elif ending in PARQUET:
            _write_parquet(batches, draft, geometry)
        elif ending == ".xlsx":
            from byroad.io.writing.excel import write_excel

            write_excel(_with_wkt(batches, geometry), draft)
        elif geometry:
            from byroad.io.writing.layer import write_layer

            write_layer(batches, draft, geometry)
        else:
            raise ByroadError(f"{path} is a map layer, and this table has no shapes. Write .csv, .xlsx or .parquet.")


def _print(lines: pa.Buffer) -> None:
    """A pipe gets the bytes, whatever the locale. A terminal or a notebook gets text that can't steer it."""
    if hasattr(sys.stdout, "buffer") and not sys.stdout.isatty():
        sys.stdout.buffer.write(lines)
    else:
        sys.stdout.write(harmless(str(lines, "utf-8")))
    sys.stdout.flush()


def _with_wkt(batches: Iterator[pa.Table], geometry: Geometry | None) -> Iterator[pa.Table]:
    for batch in batches:
        if geometry:
            shapes = parse_shapes(batch[geometry.column])
            wkt = pa.array(shapely.to_wkt(shapes, rounding_precision=-1), pa.string())
            batch = batch.set_column(batch.column_names.index(geometry.column), geometry.column, wkt)
        yield batch


def _write_parquet(batches: Iterator[pa.Table], path: Path, geometry: Geometry | None) -> None:
    import pyarrow.parquet as pq

    first = next(batches)
    metadata = {}
    if geometry:
        crs = geometry.crs and geometry.crs.to_json_dict()
        about: dict[str, object] = {"encoding": "WKB", "geometry_types": [], "crs": crs}
        geo = {"version": "1.0.0", "primary_column": geometry.column, "columns": {geometry.column: about}}
        metadata["geo"] = json.dumps(geo)
    measured = [field.name for field in first.schema if pa.types.is_floating(field.type)]  # these seldom repeat
    repeating = [name for name in first.column_names if name not in measured]
    with pq.ParquetWriter(path, first.schema.with_metadata(metadata), use_dictionary=repeating) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)
