"""Write an Excel workbook in which text stays text."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, time
from math import inf
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError, FileSizeError

from byroad.io.tables.notation import EXACT_DIGITS, MOMENT, Cells, as_text, loses_digits
from byroad.support.errors import ByroadError

_MOST_ROWS = 1_048_575  # below the header
_LONGEST_TEXT = 32_767
_FIRST_YEAR = 1900


def write_excel(batches: Iterable[pa.Table], path: Path) -> None:
    """Write one sheet. The rows are gathered first, so that too many are refused before the slow part."""
    gathered, n_rows = [], 0
    for batch in batches:
        gathered.append(batch)
        if (n_rows := n_rows + len(batch)) > _MOST_ROWS:
            raise ByroadError(f"An Excel sheet holds at most {_MOST_ROWS:,} rows. Write .csv or .parquet instead.")
    names = gathered[0].column_names
    book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent})
    sheet = _Sheet(book, names)
    for batch in gathered:
        for row in zip(*map(_values, batch.columns), strict=True):
            sheet.append(row)
    try:
        book.close()
    except (FileCreateError, FileSizeError) as error:
        raise OSError(str(error)) from error


class _Sheet:
    def __init__(self, book: Any, names: list[str]) -> None:
        self._sheet, self._names, self._row = book.add_worksheet(), names, 0
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_row(0, None, book.add_format({"bold": True}))
        for column, name in enumerate(names):
            self._sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
        self.append(names)

    def append(self, values: Iterable[Any]) -> None:
        sheet, row = self._sheet, self._row
        for column, value in enumerate(values):
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, int | float) and abs(value) < (10**EXACT_DIGITS if type(value) is int else inf):
                sheet.write_number(row, column, value)
            elif isinstance(value, datetime) and value.year >= _FIRST_YEAR:
                sheet.write_datetime(row, column, value, self._day if value.time() == time() else self._moment)
            elif value is not None:
                self._write_text(column, str(value))
        self._row += 1

    def _write_text(self, column: int, text: str) -> None:
        if len(text) > _LONGEST_TEXT:
            raise ByroadError(
                f"The column {self._names[column]!r} has a value of {len(text):,} characters, and an Excel cell "
                f"holds {_LONGEST_TEXT:,}. Write .csv, .parquet or .gpkg instead."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, column, text)


def _values(cells: Cells) -> list[Any]:
    kind = cells.type
    if pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and kind.tz is None):
        cells = cells.cast(MOMENT, safe=False)
    elif pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and not loses_digits(cells)):
        numbers = cells.cast(pa.float64())
        cells = pc.if_else(pc.is_nan(numbers), None, numbers)
    elif not (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        cells = as_text(cells)
    return list(cells.to_pylist())
