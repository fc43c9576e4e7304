"""Write a table's rows as they were typed, with columns of results beside them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from byroad.io.tables.conventions import Conventions
from byroad.io.tables.coordinates import Coordinates, find_coordinates
from byroad.io.tables.formats import open_table
from byroad.io.tables.notation import Cells, has_codes, plainly
from byroad.io.tables.options import ReadOptions
from byroad.io.tables.source import Geometry, Table
from byroad.io.writing.table import LAYERS, TEXT, extension, write_batches
from byroad.support.columns import unused_name
from byroad.support.progress import log

_CODE = r"^(\+|-?0[\dxX]|\d+[eE]\d+$|\d{16,}\.0*$)"  # Arrow would take these for numbers too


def write_beside(points: str | Path, results: pd.DataFrame, output: str | Path, reading: ReadOptions) -> None:
    """Write a file's rows with `results`, which has a row for each row that `read_points` gives."""
    table, cells = open_table(points, reading.layer, reading.encoding).load()
    write_annotated(table, find_coordinates(table, reading.x, reading.y, reading.crs), [(cells, results)], output)


def write_annotated(
    table: Table, place: Coordinates, batches: Iterable[tuple[pa.Table, pd.DataFrame]], output: str | Path | None
) -> None:
    """Write each batch of a table with its results. A result named like one of the table's columns gives way."""
    ending = extension(output)
    types = _plain_types(table) if table.delimiter and ending not in TEXT else {}
    geometry = table.geometry
    if geometry and place.columns == (geometry.column,):
        geometry = Geometry(geometry.column, place.crs, geometry.kind)
    elif ending in LAYERS:
        geometry = Geometry(unused_name("geometry", table.names), place.crs, "Unknown" if place.are_shapes else "Point")

    def annotated() -> Iterator[pa.Table]:
        renamed: dict[str, str] = {}
        for cells, results in batches:
            renamed = renamed or _result_names(results.columns, table.names)
            columns = {name: cells[name].cast(types[name]) if name in types else cells[name] for name in table.names}
            columns |= {renamed[name]: pa.array(column, from_pandas=True) for name, column in results.items()}
            if geometry and geometry.column not in columns:
                columns[geometry.column] = _shapes(place, cells)
            yield pa.table(columns)

    write_batches(annotated(), output, geometry)


def _shapes(place: Coordinates, cells: pa.Table) -> Cells:
    """Coordinates that are no place on earth, such as -999, stay in their columns and make no shape."""
    shapes = place.shapes(cells)
    if place.crs.is_geographic:
        shapes[(abs(shapes.array.bounds) > [360, 90, 360, 90]).any(axis=1)] = None
    return pa.array(shapes.to_wkb(), pa.binary(), from_pandas=True)


def _result_names(own: Iterable[str], taken: list[str]) -> dict[str, str]:
    names = {name: unused_name(name, taken) for name in own}
    if changed := [new for name, new in names.items() if new != name]:
        log.warning(f"The input's columns keep their names, so the new ones are called {', '.join(changed)}.")
    return names


def _plain_types(table: Table) -> dict[str, pa.DataType]:
    """Find a CSV file's columns that a format with types can hold as numbers or dates and lose nothing."""
    conventions = Conventions(table)

    def holds(kind: pa.DataType, name: str, cells: Cells) -> bool:
        if plainly(cells, kind) is None or has_codes(cells) or pc.any(pc.match_substring_regex(cells, _CODE)).as_py():
            return False
        return conventions.points_are_decimal(name, cells)  # 250.000 may be a quarter of a million

    fitting = {name: [pa.int64(), pa.float64(), pa.date32()] for name in table.names}
    for batch in table.batches():
        fitting = {name: [kind for kind in kinds if holds(kind, name, batch[name])] for name, kinds in fitting.items()}
    return {name: kinds[0] for name, kinds in fitting.items() if kinds}
