"""Find the row that names a table's columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from byroad.support.coordinate_names import WKT, coordinate_columns
from byroad.support.errors import ByroadError

TOP_ROWS = 50  # the header is among these
_COORDINATE = r"\s*-?(\d+[.,]\d{3,}|\d{5,}([.,]\d+)?)\s*"


def header_row(path: Path, rows: Sequence[Sequence[str]]) -> int:
    """Pass over titles and notes: the header is the first row that names coordinates, or else is mostly filled."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    # pandas leaves the name of its index blank, which is half the header of a table with one column.
    filled = [2 if len(row) == 2 and row[1].strip() else count for row, count in zip(rows, filled, strict=True)]
    full = [number for number, count in enumerate(filled) if 2 * count > max(filled)]
    if named := [number for number in full if coordinate_columns(rows[number])][:1]:
        return named[0]
    first = rows[full[0]] if full else []
    if sum(2 if re.match(WKT, cell) else bool(re.fullmatch(_COORDINATE, cell)) for cell in first) > 1:
        raise ByroadError(
            f"{path} has no header row: it starts with {', '.join(first)[:60]!r}. "
            "Add a first row that names the columns, such as lon,lat,price."
        )
    return full[0] if full else 0
