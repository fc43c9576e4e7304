"""Write a GeoPackage or GeoJSON layer."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from byroad.io.tables.source import Geometry, unused_name


def write_layer(batches: Iterator[pa.Table], path: Path, geometry: Geometry) -> None:
    """Write one layer, named after the file. GeoJSON is in longitude and latitude, as its standard asks."""
    first = next(batches)
    names = first.column_names
    if path.suffix.lower() == ".gpkg":
        own_columns = {"FID": unused_name("fid", names), "GEOMETRY_NAME": unused_name("geom", names)}
        driver, options = "GPKG", own_columns
    else:
        driver, options = "GeoJSON", {"RFC7946": "YES", "AUTODETECT_JSON_STRINGS": "NO"}
    failures: list[BaseException] = []

    def stream() -> Iterator[pa.RecordBatch]:
        try:
            for batch in chain([first], batches):
                yield from batch.to_batches()
        except (Exception, KeyboardInterrupt, SystemExit) as failure:  # GDAL would turn it into an error of its own
            failures.append(failure)

    try:
        pyogrio.write_arrow(
            pa.RecordBatchReader.from_batches(first.schema, stream()),
            path,
            driver=driver,
            geometry_name=geometry.column,
            geometry_type=geometry.kind,
            crs=geometry.crs and geometry.crs.to_wkt(),
            layer_options=options,
        )
    except (DataLayerError, DataSourceError) as error:
        raise OSError(str(error)) from error
    if failures:
        raise failures[0]
