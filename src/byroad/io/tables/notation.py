"""How people write numbers, dates, yes and no, and nothing. Each reader gives null for a cell that it can't read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from byroad.support.dates import DateOrder as DateOrder
from byroad.support.dates import parse_dates
from byroad.support.flags import FLAGS, WORD_PAIRS

Cells: TypeAlias = Any  # an Arrow array, chunked or not
Decimal: TypeAlias = Literal["point", "comma"]

MOMENT = pa.timestamp("us")
EXACT_DIGITS = 15  # of a float, and of a spreadsheet's cell
BELOW_LIMIT = "^(?:<=?|≤) ?"

_MISSING = ["", "-", "--", "–", "—", ".", "?", "\\n", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "inf", "-inf"]
_SPREADSHEET_ERRORS = ["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]

_LIKE_A_DATE = r"\d{8}|\d-\d|\d\D+\d+\D+\d|\d\D{3,16}\d\d|\pL\.? +\d\d?\D+\d{4}"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|EUR|USD|GBP|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|kr|zł|Kč)"
_MEASURE = r"(?i:sq\.? ?(?:ft|m)\.?|(?:m|ft)\^?[2²]|sf|acres?|ha|[µμum]g/m\^?[3³]|pp[bm]|dB(?:A|\(A\))?|km/h|mph|pcm)"
_UNIT = rf"(?:{_CURRENCY}|{_MEASURE}|km|ft|[㎡円元%])"
_MARKS = {"point": (r"\.", "[, '’]"), "comma": (",", "[. '’]")}  # before the decimals, and between thousands


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def as_text(cells: Cells) -> Cells:
    """Give any column as text. A date has no time where that is midnight."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return as_text(cells.cast(kind.value_type))
    if (
        pa.types.is_nested(kind)
        or pa.types.is_duration(kind)
        or isinstance(kind, pa.BaseExtensionType)
        or "binary" in str(kind)
    ):
        spelt = (
            cell.hex() if isinstance(cell, bytes) else None if cell is None else str(cell) for cell in cells.to_pylist()
        )
        return pa.array(spelt, pa.string())
    text = cells.cast(pa.string())
    if pa.types.is_float64(kind) and (pc.max(cells).as_py() or 0) >= 1e10:  # an id, which Arrow would give an exponent
        return pc.coalesce(only(_is_whole(cells), cells).cast(pa.int64()).cast(pa.string()), text)
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "")
    return text


def clean(cells: Cells) -> Cells:
    """Trim text, spell accents, spaces and minus signs one way, and make "N/A" and its kin null."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        composed = pa.array(cells.to_pandas().str.normalize("NFC"), cells.type, from_pandas=True)
        cells = pc.replace_substring(pc.replace_substring_regex(composed, r"\p{Zs}", " "), "−", "-")
    cells = pc.utf8_trim(cells, " \t\r\n\0")
    return only(pc.invert(pc.is_in(pc.ascii_lower(cells), pa.array(_MISSING + _SPREADSHEET_ERRORS))), cells)


def only(keep: Cells, cells: Cells) -> Cells:
    """Make the other cells null."""
    return pc.if_else(keep, cells, pa.scalar(None, cells.type))


def plainly(cells: Cells, to: pa.DataType) -> Cells | None:
    """Convert cells that are typed, or all written as a program would write them; otherwise give None."""
    try:
        cells[:100].cast(to)  # Arrow is slow to fail on many cells
        return cells.cast(to)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def whole_if_possible(numbers: Cells) -> Cells:
    """Make floats integers where none is missing or has a fraction."""
    return numbers.cast(pa.int64()) if pc.all(_is_whole(numbers), skip_nulls=False).as_py() else numbers


def _is_whole(numbers: Cells) -> Cells:
    return pc.and_(pc.equal(numbers, pc.floor(numbers)), pc.less(pc.abs(numbers), 2.0**53))


def loses_digits(cells: Cells) -> bool:
    """Tell if some integers or decimals have more digits than a float, or a spreadsheet, keeps."""
    digits = pc.utf8_trim(pc.replace_substring_regex(as_text(cells), r"E.*|\D", ""), "0")
    return bool(pc.any(pc.greater(pc.binary_length(digits), EXACT_DIGITS)).as_py())


def has_codes(cells: Cells) -> bool:
    """Tell if some cells are digits that a number would spoil: they have a leading zero, or are too many."""
    length = pc.binary_length(cells)
    delicate = pc.or_(pc.and_(pc.starts_with(cells, "0"), pc.greater(length, 1)), pc.greater(length, EXACT_DIGITS))
    digits = pc.ascii_is_decimal(pc.ascii_ltrim(cells.filter(delicate), "-"))
    return bool(pc.any(digits).as_py())


def read_yes_no(cells: Cells) -> Cells:
    """Read true and false, t and f, yes and no, y and n, or 1 and 0."""
    return pc.take(pa.array(FLAGS.values()), pc.index_in(pc.ascii_lower(cells), pa.array(list(FLAGS))))


def is_yes_no(cells: Cells) -> bool:
    """Tell if the cells are one pair of words for yes and no, and not, say, grades F and N."""
    words = set(pc.unique(pc.ascii_lower(cells)).drop_null().to_pylist())
    return any(words <= {yes, no} for yes, no in WORD_PAIRS)


def read_numbers(cells: Cells, decimal: str) -> Cells:
    """Read numbers such as $1,250.00 (decimal "point") or 1.250,00 € ("comma"). <0.5 is half that limit."""
    if pc.any(pc.match_substring_regex(cells, "[\uff10-\uff19]")).as_py():  # as East Asian keyboards type digits
        cells = pc.utf8_normalize(cells, "NFKC")
    share = pc.if_else(pc.match_substring_regex(cells, BELOW_LIMIT), 0.5, 1.0)
    cells = pc.replace_substring_regex(cells, BELOW_LIMIT, "")
    mark, gap = _MARKS[decimal]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|[1-9]\d?(?:{gap}\d\d)+{gap}\d{{3}})"  # the last is India's way
    number = rf"(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?"
    cells = pc.replace_substring_regex(cells, rf"(\d){mark}[-–]+", r"\1")  # a round price, such as 250.000,-
    shaped = pc.match_substring_regex(cells, rf"^(?:[+-]?(?:{_CURRENCY} ?)?|{_CURRENCY} ?-){number}(?: ?{_UNIT})?$")
    digits = pc.replace_substring_regex(only(shaped, cells), rf"{_UNIT}|{gap}", "")
    return pc.multiply(pc.replace_substring(digits, ",", ".").cast(pa.float64()), share)


def units(cells: Cells) -> set[str]:
    """Give the currencies and units that stand beside numbers."""
    found = pc.struct_field(pc.extract_regex(cells, f"(?P<unit>{_UNIT})"), "unit")
    return set(pc.unique(found).drop_null().to_pylist())


def read_dates(cells: Cells, order: str) -> Cells:
    """Read what can only be a date: not 2014 or 41786, which may be numbers."""
    if not pc.any(pc.match_substring_regex(cells, _LIKE_A_DATE)).as_py():  # far quicker
        return pa.nulls(len(cells), MOMENT)
    return pa.array(parse_dates(cells.to_pandas(), order, numbers=False), MOMENT)


@dataclass(frozen=True, eq=False)
class Notation:
    """A kind of value that the world writes in two ways, so that some cells can be read as either."""

    keyword: str  # of `read_points`, and of a table's remembered reading
    conventions: tuple[str, str]
    read: Callable[[Cells, str], Cells]
    unlikely: dict[str, str] = field(default_factory=dict)  # patterns that are legal in a convention, but rarely meant

    @property
    def option(self) -> str:
        return f"--{self.keyword.replace('_', '-')}"


NUMBERS = Notation(
    "decimal",
    ("point", "comma"),
    read_numbers,
    unlikely={decimal: rf"{mark}\d\d0|{mark}.*\p{{Sc}}|\p{{Sc}}.*{mark}" for decimal, (mark, _) in _MARKS.items()},
)
DATES = Notation("date_order", ("dmy", "mdy"), read_dates)
