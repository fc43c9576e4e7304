"""Decide what 1.234 and 01/02/2024 mean in a column, the same way however the file is cut into batches."""

from __future__ import annotations

from collections import defaultdict
from functools import cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from byroad.io.tables.notation import DATES, NUMBERS, Cells, DateOrder, Decimal, Notation, as_text, clean, is_text
from byroad.io.tables.source import HEAD_ROWS, Table
from byroad.support.errors import ByroadError


class AmbiguousError(ByroadError):
    """A column that the file gives no sure way to read."""


class Conventions:
    """A column's own cells decide; failing them the user's option, the file's other columns, or the model's memory."""

    def __init__(self, table: Table, decimal: Decimal | None = None, date_order: DateOrder | None = None) -> None:
        self._table = table
        self._options: dict[Notation, str | None] = {NUMBERS: decimal, DATES: date_order}
        for notation, option in self._options.items():
            if option not in (None, *notation.conventions):
                raise ByroadError(f"{notation.option} must be {' or '.join(notation.conventions)}, not {option!r}.")
        self._proofs: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by column: a cell for each convention
        self._settled: dict[str, str] = {}
        self._habits = cache(partial(_habits, table))

    def read(self, name: str, cells: Cells, notation: Notation) -> Cells:
        """Read some cleaned cells of a column."""
        first, second = (notation.read(cells, convention) for convention in notation.conventions)
        self._note(name, _proofs(cells, notation, first, second))
        either = cells.filter(pc.not_equal(first, second))
        if len(either) and self._convention(name, notation, either) == notation.conventions[1]:
            return pc.coalesce(second, first)
        return pc.coalesce(first, second)

    def found(self, notation: Notation) -> str | None:
        """Give the convention that the columns read so far were written in, if it is known."""
        settled = set(self._settled.values()) & set(notation.conventions)
        used = settled or {each for proofs in self._proofs.values() for each in proofs} & set(notation.conventions)
        return used.pop() if len(used) == 1 else self._options[notation]

    def points_are_decimal(self, name: str, cells: Cells) -> bool:
        """Tell cheaply, where the first cells or earlier batches prove it, that no point here marks thousands."""
        if not self._proofs[name]:
            self._note(name, _prove(cells[:HEAD_ROWS], NUMBERS))
        return "point" in self._proofs[name] or not pc.any(pc.match_substring(cells, ".")).as_py()

    def _note(self, name: str, proofs: dict[str, str]) -> None:
        self._proofs[name] = proofs | self._proofs[name]
        if len(self._proofs[name]) > 1:
            one, other = self._proofs[name].values()
            raise AmbiguousError(f"The column {name!r} has both {one!r} and {other!r}. Write them all one way.")

    def _convention(self, name: str, notation: Notation, cells: Cells) -> str:
        if name not in self._settled:
            ahead = (_prove(batch[name], notation) for batch in self._table.batches())
            own = self._proofs[name] or next(filter(None, ahead), {})
            self._settled[name] = next(iter(own), None) or self._options[notation] or self._habit(name, notation, cells)
        return self._settled[name]

    def _habit(self, name: str, notation: Notation, cells: Cells) -> str:
        """Follow the file's other columns, where they agree and make sense of most of these doubtful cells."""
        habits = self._habits(notation)
        before = self._table.remembered
        # Points, as in coordinates, say little against a file that is laid out like the training table.
        is_open = len(habits) != 1 or (habits == {"point"} and before.get("delimiter") == self._table.delimiter)
        if is_open and (remembered := before.get(notation.keyword)):
            return remembered
        if notation is NUMBERS and self._table.delimiter == ",":
            habits = habits or {"point"}
        elif habits == {"point"} and self._table.delimiter == ";":  # often just coordinates pasted from elsewhere
            habits = set()
        if len(habits) == 1:
            [habit] = habits
            odd = cells.filter(pc.match_substring_regex(cells, notation.unlikely.get(habit, "^$")))
            if 2 * len(odd) < len(cells):
                return habit
        cell = cells[:1]
        readings = (f"{_show(notation.read(cell, each))} ({notation.option} {each})" for each in notation.conventions)
        raise AmbiguousError(
            f"In the column {name!r}, {cell[0].as_py()!r} may mean {' or '.join(readings)}. Say which."
        )


def is_mostly(cells: Cells, notation: Notation) -> bool:
    """Tell if over three in four of the filled cells can be read, by one convention or the other."""
    filled = clean(cells).drop_null()
    read = pc.coalesce(*(notation.read(filled, convention) for convention in notation.conventions))
    return bool(4 * read.null_count < len(filled))


def _habits(table: Table, notation: Notation) -> set[str]:
    """Give the conventions that some column's first rows need."""
    texts = (cells for cells in table.head.columns if is_text(cells))
    return {each for cells in texts if is_mostly(cells, notation) for each in _prove(cells, notation)}


def _prove(cells: Cells, notation: Notation) -> dict[str, str]:
    distinct = clean(pc.unique(as_text(cells)))
    return _proofs(distinct, notation, *(notation.read(distinct, convention) for convention in notation.conventions))


def _proofs(cells: Cells, notation: Notation, first: Cells, second: Cells) -> dict[str, str]:
    """Give, for each convention that some cell needs, the first such cell."""
    needing = (
        cells.filter(pc.and_not(own.is_valid(), other.is_valid())) for own, other in ((first, second), (second, first))
    )
    return {each: found[0].as_py() for each, found in zip(notation.conventions, needing, strict=True) if len(found)}


def _show(value: Cells) -> str:
    return format(value[0].as_py(), "%d %B %Y" if pa.types.is_timestamp(value.type) else "g")
