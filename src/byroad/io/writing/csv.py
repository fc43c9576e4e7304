"""Write CSV, quickly and with quotes only where they are needed: Arrow's own writer quotes all text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc

from byroad.io.tables.notation import Cells, as_text
from byroad.support.progress import log

_FORMULA = r"(?s)^\s*(=|[-+@].*[(|!])"  # but not -5, +32 475 or @name, which can't run anything


def as_csv(batches: Iterable[pa.Table], delimiter: str = ",") -> Iterator[pa.Buffer]:
    """Give the file's bytes, in UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    formulas = 0
    for lines, count in _formatted(batches, delimiter):
        formulas += count
        yield lines
    if formulas:
        log.warning(
            f"Cells that look like formulas got a ' in front ({formulas:,} in all). An .xlsx output needs none."
        )


def _formatted(batches: Iterable[pa.Table], delimiter: str) -> Iterator[tuple[pa.Buffer, int]]:
    """Format the header and then each batch in a second thread, while the next batch is being made."""
    with ThreadPoolExecutor(1) as pool:
        pending = None
        for batch in batches:
            pending = pending or pool.submit(_lines, [pa.array([name]) for name in batch.column_names], delimiter)
            ready, pending = pending, pool.submit(_lines, batch.columns, delimiter)
            yield ready.result()
        if pending:
            yield pending.result()


def _lines(columns: list[Cells], delimiter: str) -> tuple[pa.Buffer, int]:
    """Give some rows' bytes, and how many of their cells were formulas."""
    (*fields, last), counts = zip(*(_fields(cells, delimiter) for cells in columns), strict=True)
    ended = pc.binary_join_element_wise(last, "\n", "", null_handling="replace")
    return _end_to_end(pc.binary_join_element_wise(*fields, ended, delimiter, null_handling="replace")), sum(counts)


def _fields(cells: Cells, delimiter: str) -> tuple[Cells, int]:
    text = as_text(cells)
    is_plain = pa.types.is_primitive(cells.type) and not pa.types.is_duration(cells.type)  # "1 day, 2:00:00"
    if is_plain or not _needs_care(text, delimiter):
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
