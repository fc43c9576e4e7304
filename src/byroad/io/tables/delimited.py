"""CSV and TSV files, in any common encoding and with any common delimiter."""

from __future__ import annotations

import csv
import io
import os
import weakref
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import inf
from pathlib import Path
from shutil import copyfileobj
from statistics import mode
from tempfile import mkstemp
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from byroad.io.tables.names import TOP_ROWS, header_row
from byroad.io.tables.source import Table, check_width, column_names, unreadable
from byroad.support.errors import ByroadError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # by preference; offered more, the detector makes Liège into Ličge
_DELIMITERS = ",;\t|"
_SAMPLE = 2**17  # as long as the longest cell that the csv module takes
_BLOCK = 2**22  # also the longest row
_EXPECTED = "a CSV file in UTF-8, UTF-16 or Windows-1252"


def open_delimited(path: Path) -> Table:
    """Open a text table. Its cells are all text, or null where empty."""
    try:
        text = _Text(path)
        with io.TextIOWrapper(_open(text.utf8), "utf-8-sig") as file:
            sample = file.read(_SAMPLE)
        lines = sample.replace("\0", "").split("\n")
        delimiter = _delimiter("\n".join(lines[:TOP_ROWS]))
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        top = [(row, reader.line_num) for row in islice(reader, TOP_ROWS)]
    except (OSError, UnicodeError, csv.Error) as error:
        raise unreadable(path, _EXPECTED, error) from error
    at = header_row([row for row, _ in top])
    (header, skipped), below = top[at], [row for row, _ in top[at + 1 :] if row]
    check_width(path, len(header))
    if skipped == len(lines) and len(sample) < _SAMPLE:  # nothing follows the header
        return Table(path, lambda: iter(()))
    names = column_names(_as_wide_as_the_rows(header, below))
    return Table(path, _Layout(path, text, delimiter, skipped, names).read, delimiter=delimiter)


class _Text:
    """A file in UTF-8: the file itself, or a copy that lasts as long as this does.

    Arrow could decode as it reads, but a process then hangs if it ends before the reading does.
    """

    def __init__(self, path: Path) -> None:
        self.utf8, encoding = path, _encoding(path)
        if encoding != "utf_8":
            handle, name = mkstemp(prefix="byroad-")
            self.utf8 = Path(name)
            weakref.finalize(self, self.utf8.unlink, missing_ok=True)
            with os.fdopen(handle, "w", encoding="utf-8", newline="") as copy:
                copyfileobj(io.TextIOWrapper(_open(path), encoding, newline=""), copy)


def _as_wide_as_the_rows(header: list[str], rows: list[list[str]]) -> list[str]:
    """Some programs end the header with a delimiter and not the rows, or the reverse."""
    usual = mode(map(len, rows or [header]))
    if any(any(row[min(usual, len(header)) :]) for row in [header, *rows]):
        return header
    return (header + [""] * usual)[:usual]


def _open(path: Path) -> Any:
    return pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else None)


def _encoding(path: Path) -> str:
    """Judge by the first stretch that isn't plain ASCII, however far down it lies."""
    with io.BufferedReader(_open(path)) as file:
        sample = next((block for block in iter(lambda: file.read(_SAMPLE), b"") if not block.isascii()), b"")
        sample += file.readline(_BLOCK)  # so as not to end within a character
    matches = from_bytes(sample + b"\0" * (len(sample) % 2), cp_isolation=_ENCODINGS, threshold=inf)
    if not matches:
        raise UnicodeError("it is not text")
    return min((match.encoding for match in matches), key=_ENCODINGS.index)  # its own best makes € into â‚¬


def _delimiter(sample: str) -> str:
    present = [each for each in _DELIMITERS if each in sample]
    if len(present) < 2:
        return present[0] if present else ","
    from clevercsv import Detector  # slow to load

    dialect = Detector().detect(sample, delimiters=present)
    return (dialect and dialect.delimiter) or ","


@dataclass(frozen=True)
class _Layout:
    path: Path
    text: _Text
    delimiter: str
    skipped: int  # lines down to and with the header
    names: list[str]

    def read(self) -> Iterator[pa.Table]:
        """Give the rows in order, but for the empty ones."""
        ragged: deque[tuple[int, str]] = deque()

        def set_aside(row: Any) -> str:
            ragged.append((row.number - self.skipped - 1, row.text))
            return "skip"

        try:
            reader = pyarrow.csv.open_csv(
                _open(self.text.utf8),
                pyarrow.csv.ReadOptions(
                    use_threads=False,  # else ragged rows come without their numbers
                    block_size=_BLOCK,
                    skip_rows=self.skipped,
                    column_names=self.names,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter, newlines_in_values=True, invalid_row_handler=set_aside
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(self.names, pa.string()), null_values=[""], strings_can_be_null=True
                ),
            )
            done = 0
            for batch in _with_an_empty_end(reader):
                rows = self._put_back(ragged, batch, done)
                done += len(rows)
                self._check_quotes(rows)
                yield _without_empty_rows(rows)
        except (OSError, pa.ArrowException) as error:
            if "straddl" in str(error):  # Arrow's word for a row longer than a block
                raise ByroadError(
                    f"{self.path} has a row of over {_BLOCK // 2**20} MB. Look for a double quote that is never closed."
                ) from error
            raise unreadable(self.path, _EXPECTED, error) from error

    def _put_back(self, ragged: deque[tuple[int, str]], batch: pa.Table, done: int) -> pa.Table:
        """Arrow can only skip a row with too few or too many cells; pad it and return it to its place."""
        places: list[int] = []
        rows: list[dict[str, str | None]] = []
        while ragged and ragged[0][0] <= done + len(batch) + len(rows):
            number, text = ragged.popleft()
            places.append(number - done - len(rows))
            rows.append(self._cells(text))
        if not rows:
            return batch
        order = np.insert(np.arange(len(batch)), places, len(batch) + np.arange(len(rows)))
        return pa.concat_tables([batch, pa.Table.from_pylist(rows, batch.schema)]).take(order)

    def _cells(self, text: str) -> dict[str, str | None]:
        try:
            cells = next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise self._open_quote(text) from error
        if any(cell.strip() for cell in cells[len(self.names) :]):
            raise ByroadError(
                f"{self.path} has {len(self.names)} columns, but {len(cells)} cells in the row {text[:60]!r}. "
                f"A value that holds {self.delimiter!r} must stand in double quotes."
            )
        return {name: cell or None for name, cell in zip(self.names, cells, strict=False)}

    def _check_quotes(self, rows: pa.Table) -> None:
        """A quote left open in the last column takes in the rest of the file, and still makes a whole row."""
        last = rows[-1][-1].as_py() if len(rows) else None
        if last and "\n" in last and last.rstrip().rpartition("\n")[2].count(self.delimiter) == len(self.names) - 1 > 0:
            raise self._open_quote(last)

    def _open_quote(self, text: str) -> ByroadError:
        return ByroadError(f"{self.path} has a stray double quote, at {text[:60]!r}. Close it or remove it.")


def _with_an_empty_end(reader: Any) -> Iterator[pa.Table]:
    """End with a batch of no rows, which ragged rows after the last whole one can join."""
    yield from (pa.Table.from_batches([batch]) for batch in reader)
    yield reader.schema.empty_table()


def _without_empty_rows(rows: pa.Table) -> pa.Table:
    empty = pa.scalar(True)
    for cells in rows.columns:
        empty = pc.and_(empty, pc.fill_null(pc.utf8_is_space(cells), True))
        if not pc.any(empty).as_py():
            return rows
    return rows.filter(pc.invert(empty))
