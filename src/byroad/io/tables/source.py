"""A table in a file, whatever its format, as batches of cells that are still as they were typed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa
from pyproj import CRS

from byroad.support.columns import match_name
from byroad.support.errors import ByroadError, gist

BATCH_ROWS = 100_000
HEAD_ROWS = 1000  # what holds for a whole file is judged on these, so that batch sizes never matter
MOST_COLUMNS = 5000
MOST_ROWS = 100_000_000  # this and MOST_BYTES limit a table read whole, not one that is streamed
MOST_BYTES = 20 * 10**9
_BATCH_BYTES = 100 * 10**6
_UNNAMED = "column_{}"


class UnreadableError(ByroadError):
    """A file that its library could not read."""


@dataclass(frozen=True)
class Geometry:
    """A column of WKB shapes."""

    column: str
    crs: CRS | None
    kind: str = "Unknown"  # GDAL's name for the one type of shape that it holds


@dataclass(frozen=True)
class Table:
    """A table that can be read any number of times."""

    path: Path
    read: Callable[[], Iterator[pa.Table]]  # gives pieces of any size
    n_rows: int | None = None  # where the format tells
    delimiter: str | None = None  # of a CSV file, whose cells are all text
    geometry: Geometry | None = None
    encoding: str | None = None  # of a format that leaves it open
    remembered: Mapping[str, str | None] = field(default_factory=dict)  # how a model's training table was read

    @cached_property
    def head(self) -> pa.Table:
        """The first rows."""
        head = next(self.batches(HEAD_ROWS), None)
        if head is None:
            raise ByroadError(f"{self.path} has no rows. Check that it was saved or exported in full.")
        check_width(self.path, head.num_columns)
        return head

    @property
    def names(self) -> list[str]:
        return list(self.head.column_names)

    def batches(self, rows: int | None = None) -> Iterator[pa.Table]:
        """Give the table in batches of so many rows, or fewer where those would take much memory."""
        rows = rows or BATCH_ROWS
        waiting: pa.Table | None = None
        for piece in self.read():
            waiting = piece if waiting is None else pa.concat_tables([waiting, piece])
            while len(waiting) >= rows or (len(waiting) >= HEAD_ROWS and waiting.nbytes > _BATCH_BYTES):
                yield waiting.slice(0, rows)
                waiting = waiting.slice(rows)
        if waiting is not None and len(waiting):
            yield waiting

    def load(self) -> tuple[Table, pa.Table]:
        """Read every cell; give a table that needs the file no more, and the cells."""
        check_size(self.path, rows=self.n_rows or 0)
        pieces, rows, size = [], 0, 0
        for piece in self.read():
            pieces.append(piece)
            rows, size = rows + len(piece), size + piece.nbytes
            check_size(self.path, rows, size)
        loaded = replace(self, read=lambda: iter(pieces), n_rows=rows)
        return loaded, pa.concat_tables([loaded.head.slice(0, 0), *pieces])


def check_size(path: Path, rows: int = 0, size: int = 0) -> None:
    """Refuse a table that is too large to read whole."""
    if rows > MOST_ROWS or size > MOST_BYTES:
        raise ByroadError(
            f"{path} is past the limit of {MOST_ROWS:,} rows or {MOST_BYTES / 1e9:g} GB for a table in "
            "memory. Split it by region, or keep fewer columns."
        )


def check_width(path: Path, columns: int) -> None:
    """Refuse a table with too many columns."""
    if columns > MOST_COLUMNS:
        raise ByroadError(f"{path} has over {MOST_COLUMNS:,} columns, which is the limit. Keep only those you need.")


def choose_layer(path: Path, names: Collection[str], suitable: Sequence[str], wanted: str | None, option: str) -> str:
    """Give the layer or sheet that the user named with `option`, or else the only suitable one."""
    if wanted is None and len(suitable) == 1:
        return suitable[0]
    if wanted is not None and (found := match_name(wanted, names)):
        return found
    fact, listed = ("several layers or sheets", suitable) if wanted is None else (f"no layer {wanted!r}", names)
    raise ByroadError(f"{path} has {fact if names else 'no layer'}. Choose one with {option}: {', '.join(listed)}.")


def unreadable(path: Path, expected: str, error: Exception) -> ByroadError:
    """Describe a file that its library could not read."""
    reason = gist(error)
    if isinstance(error, UnicodeError) or "UTF8" in reason:
        cause = "Its encoding is the likely cause: name it with --encoding, such as cp1250 or big5."
    else:
        cause = "It may be damaged, or have the wrong extension."
    return UnreadableError(f"Can't read {path} as {expected} ({reason}). {cause}")


def column_names(header: Sequence[str]) -> list[str]:
    """Trim a header's names, and number those that are blank or repeated."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or _UNNAMED.format(number)
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def blank_columns(cells: pa.Table) -> list[str]:
    """Give the columns with no name and no value, as a delimiter at the end of each line makes."""
    unnamed = (name for number, name in enumerate(cells.column_names, 1) if name == _UNNAMED.format(number))
    return [name for name in unnamed if cells[name].null_count == len(cells)]
