"""Write a GeoPackage or GeoJSON layer."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyogrio

from byroad.io.tables.datasets import gdal_output
from byroad.io.tables.notation import Cells, as_text, loses_digits, only, plainly
from byroad.io.tables.source import Geometry
from byroad.support.columns import unused_name
from byroad.support.errors import ByroadError


def write_layer(batches: Iterator[pa.Table], path: Path, geometry: Geometry) -> None:
    """Write one layer, named after the file. GeoJSON is in longitude and latitude, as its standard asks."""
    is_json = path.suffix.lower() == ".geojson"
    first = next(batches)
    _check_names(first.column_names, path)
    types = [_holder(cells) for cells in first.columns]
    writable = (
        pa.table(
            [_writable(batch[name], kind, name, is_json) for name, kind in zip(first.column_names, types, strict=True)],
            first.column_names,
        )
        for batch in chain([first], batches)
    )
    first = next(writable)
    if is_json:
        options = {"RFC7946": "YES", "AUTODETECT_JSON_STRINGS": "NO"}
    else:
        options = {
            "FID": unused_name("fid", first.column_names),
            "GEOMETRY_NAME": unused_name("geom", first.column_names),
        }
    failures: list[BaseException] = []

    def stream() -> Iterator[pa.RecordBatch]:
        try:
            for batch in chain([first], writable):
                yield from batch.to_batches()
        except (Exception, KeyboardInterrupt, SystemExit) as failure:  # GDAL would turn it into an error of its own
            failures.append(failure)

    with gdal_output(path) as draft, warnings.catch_warnings(action="ignore"):
        pyogrio.write_arrow(
            pa.RecordBatchReader.from_batches(first.schema, stream()),
            draft,
            layer=path.stem,
            driver="GeoJSON" if is_json else "GPKG",
            geometry_name=geometry.column,
            geometry_type=geometry.kind,
            crs=geometry.crs and geometry.crs.to_wkt(),
            layer_options=options,
        )
    if failures:
        raise failures[0]


def _check_names(names: list[str], path: Path) -> None:
    """GDAL would write two such columns into one."""
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(name.lower(), name)) != name:
            raise ByroadError(
                f"Can't write {path.name}: its format doesn't tell the columns {other!r} and {name!r} apart. "
                "Rename one, or write .csv, .xlsx or .parquet."
            )


def _holder(cells: Cells) -> pa.DataType:
    """Choose a type of GDAL's that loses nothing. It would make floats of long decimals and unsigned integers."""
    kind = cells.type
    if pa.types.is_uint64(kind) or (pa.types.is_decimal(kind) and kind.scale == 0):
        return pa.string() if plainly(cells, pa.int64()) is None else pa.int64()
    if pa.types.is_decimal(kind):
        return pa.string() if loses_digits(cells) else pa.float64()
    is_plain = pa.types.is_primitive(kind) and not (pa.types.is_null(kind) or pa.types.is_duration(kind))
    return kind if is_plain or kind in (pa.binary(), pa.large_binary()) or pa.types.is_list(kind) else pa.string()


def _writable(cells: Cells, kind: pa.DataType, name: str, is_json: bool) -> Cells:
    """Give cells the type that was chosen for the first batch. JSON has no infinity."""
    held = as_text(cells) if kind == pa.string() else plainly(cells, kind)
    if held is None or (pa.types.is_decimal(cells.type) and kind == pa.float64() and loses_digits(cells)):
        raise ByroadError(f"A map layer would lose digits of the column {name!r}. Write .parquet or .csv instead.")
    return only(pc.is_finite(held), held) if is_json and pa.types.is_floating(kind) else held
