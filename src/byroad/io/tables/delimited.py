"""CSV and TSV files, in any encoding and with any common delimiter. Arrow parses every row."""

from __future__ import annotations

import io
import os
import re
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from shutil import copyfileobj
from statistics import mode
from tempfile import mkstemp
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from byroad.io.compressed import unpacked
from byroad.io.tables.encodings import choose_encoding
from byroad.io.tables.header import TOP_ROWS, header_row
from byroad.io.tables.source import Table, check_width, column_names, unreadable
from byroad.support.coordinate_names import WKT
from byroad.support.errors import ByroadError

_SAMPLE = 2**17
_BLOCK = 2**22  # also the longest row


def open_delimited(path: Path, encoding: str | None, remembered: str | None) -> Table:
    """Open a text table. Its cells are all text, or null where empty."""
    try:
        text = _Text(path, encoding or choose_encoding(path, _telling_bytes(path), remembered))
        with io.TextIOWrapper(unpacked(text.utf8), "utf-8-sig") as file:
            sample = "\n".join(file.read(_SAMPLE).replace("\0", "").split("\n")[: 4 * TOP_ROWS])
        delimiter = _delimiter("\n".join(sample.split("\n")[:TOP_ROWS]))
        found = _split(sample, delimiter)[:TOP_ROWS]
        check_width(path, max((row.actual_columns for row in found), default=0))
        top = _cells([row.text for row in found], delimiter)
    except (OSError, UnicodeError, pa.ArrowException) as error:
        raise unreadable(path, "CSV", error) from error
    at, end = header_row(path, top), 0
    if not found[at + 1 :] and len(sample) < _SAMPLE:  # nothing follows the header
        return Table(path, lambda: iter(()))
    for row in found[: at + 1]:
        end = sample.index(row.text, end) + len(row.text)
    names = column_names(_as_wide_as_the_rows(top[at], top[at + 1 :]))
    layout = _Layout(path, text, delimiter, sample.count("\n", 0, end) + 1, names, f'{delimiter} "' in sample)
    return Table(path, layout.read, delimiter=delimiter, encoding=text.encoding)


class _Text:
    """A file in UTF-8: the file itself, or a copy that lasts as long as this does.

    Arrow could decode as it reads, but a process then hangs if it ends before the reading does.
    """

    def __init__(self, path: Path, encoding: str) -> None:
        self.utf8, self.encoding = path, encoding
        if encoding != "utf-8":
            handle, name = mkstemp(prefix="byroad-")
            self.utf8 = Path(name)
            weakref.finalize(self, self.utf8.unlink, missing_ok=True)
            with os.fdopen(handle, "w", encoding="utf-8", newline="") as copy:
                copyfileobj(io.TextIOWrapper(unpacked(path), encoding, newline=""), copy)


def _telling_bytes(path: Path) -> bytes:
    """Give the first stretch that isn't plain ASCII, however far down it lies, ending between two characters."""
    with io.BufferedReader(unpacked(path)) as file:
        blocks = iter(lambda: file.read(_SAMPLE) + file.readline(_BLOCK), b"")
        return next((block for block in blocks if not block.isascii() or b"\0" in block), b"")


def _delimiter(sample: str) -> str:
    sample = re.sub(r"SRID=\d+;", "", sample)
    present = [each for each in ",;\t|" if each in sample]
    if len(present) < 2:
        return present[0] if present else ","
    from clevercsv import Detector  # slow to load

    dialect = Detector().detect(sample, delimiters=present)
    return (dialect and dialect.delimiter) or ","


def _stream(source: Any, delimiter: str, names: list[str], ragged: Callable[[Any], None], skipped: int = 0) -> Any:
    """Give a stream of the rows that have a cell for each name. The others go to `ragged`."""

    def set_aside(row: Any) -> str:
        ragged(row)
        return "skip"

    block = source.size() + 1 if isinstance(source, pa.BufferReader) else _BLOCK
    return csv.open_csv(
        source,
        # With threads, ragged rows would come without their numbers.
        csv.ReadOptions(use_threads=False, block_size=block, skip_rows=skipped, column_names=names),
        csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=set_aside),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True),
    )


def _parse(text: str, delimiter: str, width: int, ragged: Callable[[Any], None]) -> pa.Table:
    return _stream(pa.BufferReader(text.encode()), delimiter, list(map(str, range(width))), ragged).read_all()


def _split(text: str, delimiter: str) -> list[Any]:
    """Give each row's `text` and `actual_columns`, by asking for more cells than any row has."""
    rows: list[Any] = []
    width = 2 + max(line.count(delimiter) for line in text.split("\n"))
    while len(_parse(f"{text}\n", delimiter, width, rows.append)):  # a row of several lines had just as many
        rows, width = [], width + 1
    return rows


def _cells(rows: list[str], delimiter: str) -> list[list[str]]:
    """Give the cells of rows of any length, by padding them to one. A space may stand before a quote."""
    text = re.sub(rf'(?<=[{delimiter}]) +(?="[^"\n{delimiter}])', "", "\n".join(rows))
    found = _split(text, delimiter)
    width = max((row.actual_columns for row in found), default=1)
    padded = "".join(row.text + delimiter * (width - row.actual_columns) + "\n" for row in found) or "\n"
    table = _parse(padded, delimiter, width, lambda _: None)
    return [
        [cell or "" for cell in cells.values()][: row.actual_columns]
        for row, cells in zip(found, table.to_pylist(), strict=False)  # a quote left open costs the last row
    ]


def _as_wide_as_the_rows(header: list[str], rows: list[list[str]]) -> list[str]:
    """Some programs end the header with a delimiter and not the rows, or the reverse."""
    usual = mode(map(len, rows or [header]))
    if any(any(row[min(usual, len(header)) :]) for row in [header, *rows]):
        return header
    return (header + [""] * usual)[:usual]


@dataclass(frozen=True)
class _Layout:
    path: Path
    text: _Text
    delimiter: str
    skipped: int  # lines down to and with the header
    names: list[str]
    is_spaced: bool  # a space stands before quotes, which Arrow then takes for part of the cell

    def read(self) -> Iterator[pa.Table]:
        """Give the rows in order, but for the empty ones."""
        ragged: deque[Any] = deque()
        try:
            reader = _stream(unpacked(self.text.utf8), self.delimiter, self.names, ragged.append, self.skipped)
            done = self.skipped + 1
            # Ragged rows after the last whole one join a last, empty batch.
            for batch in chain((pa.Table.from_batches([each]) for each in reader), [reader.schema.empty_table()]):
                rows = self._put_back(ragged, batch, done)
                done += len(rows)
                self._check_quotes(rows)
                if self.is_spaced:
                    rows = pa.table(
                        [pc.replace_substring_regex(each, r'^ +"([^"]*)"$', r"\1") for each in rows], self.names
                    )
                yield _without_empty_rows(rows)
        except (OSError, pa.ArrowException) as error:
            if "straddl" in str(error):  # Arrow's word for a row longer than a block
                raise ByroadError(
                    f"{self.path} has a row of over {_BLOCK // 2**20} MB. Look for a double quote that is never closed."
                ) from error
            raise unreadable(self.path, "CSV", error) from error

    def _put_back(self, ragged: deque[Any], batch: pa.Table, done: int) -> pa.Table:
        """Arrow can only skip a row with too few or too many cells; pad it and return it to its place."""
        due: list[Any] = []
        while ragged and ragged[0].number <= done + len(batch) + len(due):
            due.append(ragged.popleft())
        if not due:
            return batch
        rows = _cells([row.text for row in due], self.delimiter)
        if len(rows) != len(due):
            raise self._open_quote(due[-1].text)
        for cells, row in zip(rows, due, strict=True):
            if any(cell.strip() for cell in cells[len(self.names) :]):
                raise ByroadError(
                    f"{self.path} has {len(self.names)} columns, but {len(cells)} cells in the row {row.text[:60]!r}. "
                    f"A value that holds {self.delimiter!r} must stand in double quotes."
                )
        named = [{name: cell or None for name, cell in zip(self.names, cells, strict=False)} for cells in rows]
        places = [row.number - done - before for before, row in enumerate(due)]
        order = np.insert(np.arange(len(batch)), places, len(batch) + np.arange(len(due)))
        return pa.concat_tables([batch, pa.Table.from_pylist(named, batch.schema)]).take(order)

    def _check_quotes(self, rows: pa.Table) -> None:
        """A stray quote makes one cell of all up to the next: lines with a row's delimiters, and its coordinates."""
        gap = f"[{self.delimiter}]"
        coordinate = rf"{gap} ?-?(\d+[.,]\d|\d{{5}}|POINT)|\d[.,]\d+{gap}"
        for cells in (chunk for column in rows.columns for chunk in column.chunks):
            if not (np.frombuffer(cells.buffers()[2] or b"", np.uint8) == ord("\n")).any():
                continue
            breaks, every, tight = (  # in prose, a space and a word follow a comma
                pc.count_substring_regex(cells, pattern).fill_null(0).to_numpy()
                for pattern in (r"\n[^\r\n]", gap, rf"{gap}(\S| -?\d)")
            )
            expected = np.maximum(1, 0.75 * breaks) * (len(self.names) - 1)
            for cell in cells.filter((breaks > 0) & (every >= expected) & (2 * tight >= expected)).to_pylist():
                if re.search(coordinate, cell) and not re.match(rf"{WKT}|\s*[\[{{]", cell):  # nor a shape, nor JSON
                    raise self._open_quote(cell)

    def _open_quote(self, text: str) -> ByroadError:
        return ByroadError(f"{self.path} has a stray double quote, at {text[:60]!r}. Close it or remove it.")


def _without_empty_rows(rows: pa.Table) -> pa.Table:
    empty = pa.scalar(True)
    for cells in rows.columns:
        empty = pc.and_(empty, pc.fill_null(pc.utf8_is_space(cells), True))
        if not pc.any(empty).as_py():
            return rows
    return rows.filter(pc.invert(empty))
