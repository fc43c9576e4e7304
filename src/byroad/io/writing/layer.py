"""Write a GeoPackage or GeoJSON layer."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from byroad.io.tables.notation import Cells, only
from byroad.io.tables.source import Geometry, unused_name


def write_layer(batches: Iterator[pa.Table], path: Path, geometry: Geometry) -> None:
    """Write one layer, named after the file. GeoJSON is in longitude and latitude, as its standard asks."""
    is_json = path.suffix.lower() == ".geojson"
    writable = (
        pa.table([_writable(cells, is_json) for cells in batch.columns], batch.column_names) for batch in batches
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

    try:
        pyogrio.write_arrow(
            pa.RecordBatchReader.from_batches(first.schema, stream()),
            path,
            driver="GeoJSON" if is_json else "GPKG",
            geometry_name=geometry.column,
            geometry_type=geometry.kind,
            crs=geometry.crs and geometry.crs.to_wkt(),
            layer_options=options,
        )
    except (DataLayerError, DataSourceError) as error:
        raise OSError(str(error)) from error
    if failures:
        raise failures[0]


def _writable(cells: Cells, is_json: bool) -> Cells:
    """GDAL takes no column without a type, and JSON no infinity."""
    if pa.types.is_null(cells.type):
        return cells.cast(pa.string())
    return only(pc.is_finite(cells), cells) if is_json and pa.types.is_floating(cells.type) else cells
