"""Excel and OpenDocument workbooks."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime, time
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from byroad.io.tables.header import TOP_ROWS, header_row
from byroad.io.tables.notation import whole_if_possible
from byroad.io.tables.source import Table, check_width, choose_layer, column_names, unreadable


def open_workbook(path: Path, sheet: str | None) -> Table:
    """Read a sheet whole. A column keeps its cells' type where they share one, and is text otherwise."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            chosen = _choose_sheet(path, book, sheet)
            check_width(path, chosen.width)
            rows = [row for row in chosen.to_python() if row.count("") < len(row)]
    except (OSError, CalamineError) as error:
        raise unreadable(path, "a workbook", error) from error
    if not rows:
        return Table(path, lambda: iter(()))
    top = [[_as_text(cell) or "" for cell in row] for row in rows[:TOP_ROWS]]
    at = header_row(path, top)
    columns = [_column([row[number] for row in rows[at + 1 :]]) for number in range(len(top[at]))]
    cells = pa.table(columns, column_names(top[at]))
    return Table(path, lambda: iter([cells]), len(cells))


def _choose_sheet(path: Path, book: CalamineWorkbook, name: str | None) -> CalamineSheet:
    # A merged range's value is in its first cell, whether or not the ranges are loaded.
    read = partial(book.get_sheet_by_name, load_merged_cells=False)
    if name is not None:
        return read(choose_layer(path, book.sheet_names, [], name, "--points-layer"))
    shown = [
        read(each.name)
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
    ]
    tables = {each.name: each for each in shown if each.width > 1 and each.height > 1}  # the rest are notes
    tables = tables or {each.name: each for each in shown[:1]}
    return tables[choose_layer(path, book.sheet_names, list(tables), None, "--points-layer")]


def _column(cells: Sequence[Any]) -> pa.Array:
    values = [None if cell == "" else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    if types == {date, datetime}:  # a cell at midnight comes as a date
        return pa.array([datetime.combine(value, time()) if type(value) is date else value for value in values])
    if types and types <= {int, float}:
        return whole_if_possible(pa.array(values, pa.float64()))
    if len(types) == 1 and types <= {str, bool, date, datetime}:
        return pa.array(values)
    return pa.array(map(_as_text, values), pa.string())


def _as_text(cell: Any) -> str | None:
    return None if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)
