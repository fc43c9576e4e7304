"""Write CSV, quickly and with quotes only where they are needed: Arrow's own writer quotes all text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from byroad.io.tables.notation import Cells
from byroad.support.progress import log

_FORMULA = r"(?s)^\s*(=|[-+@].*[(|!])"  # but not -5, +32 475 or @name, which can't run anything


def as_csv(batches: Iterable[pa.Table], delimiter: str = ",") -> Iterator[pa.Buffer]:
    """Give the file's bytes, in UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    formulas = 0
    for number, batch in enumerate(batches):
        header = [[pa.array([name]) for name in batch.column_names]] if number == 0 else []
        for columns in [*header, batch.columns]:
            fields, counts = zip(*(_fields(cells, delimiter) for cells in columns), strict=True)
            formulas += sum(counts)
            lines = pc.binary_join_element_wise(*fields, delimiter, null_handling="replace")
            yield _end_to_end(pc.binary_join_element_wise(lines, "\n", ""))
    if formulas:
        log.warning(f"{formulas:,} cells look like formulas, so ' was put before them. An .xlsx output needs none.")


def as_text(cells: Cells) -> Cells:
    """Give any column as text. A date has no time where that is midnight."""
    if pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type):
        return pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()], pa.string())
    text = cells.cast(pa.string())
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "")
    return text


def _fields(cells: Cells, delimiter: str) -> tuple[Cells, int]:
    """Give a column's fields, and how many of them were formulas."""
    text = as_text(cells)
    if pa.types.is_primitive(cells.type) or not _needs_care(text, delimiter):
        return text, 0
    is_formula = pc.match_substring_regex(text, _FORMULA)
    text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    needs_quotes = pc.match_substring_regex(text, f'["\r\n{delimiter}]')
    return pc.if_else(needs_quotes, quoted, text), pc.sum(is_formula).as_py()


def _needs_care(text: Cells, delimiter: str) -> bool:
    """Search all the cells' bytes at once, which takes a fraction of the time of matching each cell."""
    everything = _end_to_end(text.drop_null()).to_pybytes()
    return any(character in everything for character in f'"\r\n=(|!{delimiter}'.encode())


def _end_to_end(text: Cells) -> pa.Buffer:
    flat = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    return pc.binary_join(pa.ListArray.from_arrays([0, len(flat)], flat), "")[0].as_buffer()
