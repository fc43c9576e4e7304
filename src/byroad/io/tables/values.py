"""Turn cells as they were typed into numbers, dates, yes and no, and clean text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from enum import Enum

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from byroad.io.tables import notation
from byroad.io.tables.conventions import AmbiguousError, Conventions, is_mostly
from byroad.io.tables.notation import (
    DATES,
    EXACT_DIGITS,
    MOMENT,
    NUMBERS,
    Cells,
    DateOrder,
    Decimal,
    clean,
    is_text,
    plainly,
)
from byroad.io.tables.source import HEAD_ROWS, Table
from byroad.support.arrays import Bools, sample_rows
from byroad.support.columns import match_name
from byroad.support.dates import DATE_FORMS, parse_dates
from byroad.support.progress import log
from byroad.support.units import plain_unit

_MANY_VALUES = 20


class Kind(Enum):
    """What a column holds, in the words that messages use."""

    NUMBER = "numbers"
    DATE = "dates"
    YES_NO = "yes or no"
    TEXT = "text"


class ValueReader:
    """Reads the columns of one table, whole or batch by batch."""

    def __init__(self, table: Table, decimal: Decimal | None = None, date_order: DateOrder | None = None) -> None:
        self.conventions = Conventions(table, decimal, date_order)
        self._units: defaultdict[str, set[str]] = defaultdict(set)

    @property
    def units(self) -> dict[str, str]:
        """The unit or currency of each column whose cells have carried one so far."""
        return {name: min(found) for name, found in self._units.items() if _are_one_unit(found)}

    def read(self, name: str, cells: Cells, kind: Kind, matter: Bools | None = None) -> tuple[Cells, Cells]:
        """Give a column's values as one kind, and the cells that were not of that kind and are now null.

        Only the misfits in the rows that `matter` are given.
        """
        values = self._without_parsing(name, cells, kind)
        if values is not None:
            return values, pa.array([], pa.string())
        encoded = notation.as_text(cells).dictionary_encode().combine_chunks()
        distinct = clean(encoded.dictionary)
        values = self._parse(name, distinct, kind)
        misfits = notation.only(values.is_null(), distinct)
        if kind is Kind.NUMBER:
            self._mention_limits(name, notation.only(values.is_valid(), distinct), misfits, encoded.indices)
        rows = encoded.indices if matter is None else encoded.indices.filter(matter)
        return values.take(encoded.indices), misfits.take(rows).drop_null()

    def infer(self, cells: pa.Table, needed: Collection[str] | None, matter: Bools | None = None) -> dict[str, Cells]:
        """Read each whole column as the kind that it seems to be. See `read_points` for `needed`."""
        named = {match_name(name, cells.column_names) for name in needed or () if name}

        def infer_one(name: str) -> Cells:
            is_named = name in named
            try:
                return self._infer(name, cells[name], is_named, matter)
            except AmbiguousError as error:
                if is_named or needed is None:
                    raise
                log.warning(f"{error} For now it is read as text.")
                return clean(cells[name])

        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return dict(zip(cells.column_names, pool.map(infer_one, cells.column_names), strict=True))

    def _infer(self, name: str, cells: Cells, is_named: bool, matter: Bools | None) -> Cells:
        if not is_text(cells):
            return _for_pandas(cells)
        kind = _guess(cells if matter is None else cells.filter(matter))
        values, misfits = self.read(name, cells, kind, matter)
        if len(misfits):
            # Among many amounts, a word such as "unknown" is a gap. "12A" or "studio" makes a column of labels.
            are_words = not pc.any(pc.match_substring_regex(misfits, r"\d")).as_py()
            are_gaps = is_named or (are_words and pc.count_distinct(values).as_py() > _MANY_VALUES)
            outcome = "They count as empty" if are_gaps else "So the whole column is read as text"
            log.warning(f"{describe_misfits(name, kind, len(misfits), misfits[0].as_py())} {outcome}.")
            return values if are_gaps else clean(cells)
        return notation.whole_if_possible(values) if kind is Kind.NUMBER else values

    def _without_parsing(self, name: str, cells: Cells, kind: Kind) -> Cells | None:
        """Convert cells that are typed already, or as plain as a program writes them, which is far quicker."""
        if kind is Kind.DATE and _is_dated(cells):
            return _for_pandas(cells)
        if kind is Kind.DATE and is_text(cells):
            return plainly(cells, MOMENT)
        numbers = plainly(cells, pa.float64()) if kind is Kind.NUMBER else None
        if numbers is None or (is_text(cells) and not self.conventions.points_are_decimal(name, cells)):
            return None
        return notation.only(pc.is_finite(numbers), numbers)

    def _mention_limits(self, name: str, read: Cells, misfits: Cells, rows: Cells) -> None:
        """To leave out the readings below a detection limit would bias all the rest upward."""
        if len(unstated := misfits.filter(pc.match_substring_regex(misfits, r"(?i)^(< ?(lo[dq]|m?dl)|bdl)$"))):
            raise AmbiguousError(f"The column {name!r} has {unstated[0].as_py()!r}. Write the limit in, as in <0.5.")
        below = pc.match_substring_regex(read, notation.BELOW_LIMIT)
        if pc.any(below).as_py():
            count, example = pc.sum(below.take(rows)).as_py(), read.filter(below)[0].as_py()
            log.warning(f"In the column {name!r}, {count:,} cells such as {example!r} count as half their limit.")

    def _parse(self, name: str, cells: Cells, kind: Kind) -> Cells:
        if kind is Kind.TEXT:
            return cells
        if kind is Kind.YES_NO:
            return notation.read_yes_no(cells)
        values = self.conventions.read(name, cells, DATES if kind is Kind.DATE else NUMBERS)
        if kind is Kind.DATE:
            if values.null_count:  # now that the column is known to hold dates, 2014 is one too
                values = pc.coalesce(values, pa.array(parse_dates(cells.to_pandas()), MOMENT))
            return values
        self._units[name] |= notation.units(cells.filter(values.is_valid()))
        if self._units[name] and not _are_one_unit(self._units[name]):
            mixed = " and ".join(sorted(self._units[name]))
            raise AmbiguousError(f"The column {name!r} mixes {mixed}. Convert its values to one unit.")
        return values


def describe_misfits(name: str, kind: Kind, count: int, example: str) -> str:
    fact = f"The column {name!r} should hold {kind.value}, but {count:,} of its cells don't, such as {example[:40]!r}."
    return f"{fact} {DATE_FORMS}" if kind is Kind.DATE else fact


def to_frame(columns: dict[str, Cells], rows: int) -> pd.DataFrame:
    """Hand columns to pandas; yes and no stay booleans where some are missing."""
    nullable = {pa.bool_(): pd.BooleanDtype()}.get
    series = {
        name: cells.to_pandas(types_mapper=nullable if cells.null_count else None) for name, cells in columns.items()
    }
    # A copy joins the columns into blocks. With 100 separate ones, pandas warns whenever another is added.
    return pd.DataFrame(series, index=pd.RangeIndex(rows), copy=len(series) > 90)


def _guess(cells: Cells) -> Kind:
    """Judge a column of text by cells from all along it."""
    filled = cells.drop_null()
    sample = clean(filled.take(sample_rows(len(filled), HEAD_ROWS))).drop_null()
    if not len(sample):
        sample = clean(pc.unique(filled)).drop_null()[:HEAD_ROWS]
    if not len(sample):
        return Kind.NUMBER
    if notation.is_yes_no(sample):
        return Kind.YES_NO
    if is_mostly(sample, DATES):
        return Kind.DATE
    if is_mostly(sample, NUMBERS) and not notation.has_codes(sample) and not notation.has_codes(cells):
        return Kind.NUMBER
    return Kind.TEXT


def _are_one_unit(spellings: set[str]) -> bool:
    return len(set(map(plain_unit, spellings))) == 1


def _is_dated(cells: Cells) -> bool:
    return bool(pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type))


def _for_pandas(cells: Cells) -> Cells:
    """Change the types that pandas would make Python objects of, or round."""
    if _is_dated(cells):
        return cells.cast(MOMENT, safe=False)  # in UTC, if they had a time zone
    if pa.types.is_decimal(cells.type):
        is_id = cells.type.scale == 0 and notation.loses_digits(cells)
        return notation.as_text(cells) if is_id else cells.cast(pa.float64())
    if isinstance(cells.type, pa.BaseExtensionType):
        return notation.as_text(cells)
    if (
        pa.types.is_integer(cells.type)
        and cells.null_count
        and any(abs(end or 0) >= 10**EXACT_DIGITS for end in pc.min_max(cells).as_py().values())
    ):
        return cells.cast(pa.string())
    return cells
