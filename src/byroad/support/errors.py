"""The one error that bad input raises, and the parts of its messages."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from numbers import Real

_LONGEST_QUOTE = 200  # characters


class ByroadError(ValueError):
    """Input that byroad can't use. The message gives the fact, the likely cause and the remedy."""


def gist(said: object) -> str:
    """Shorten what a library or the system said to one line that fits inside a sentence."""
    return " ".join(str(said).split())[:_LONGEST_QUOTE].rstrip(".")


def first_few(items: Iterable[object], most: int = 20) -> str:
    """List some items, and end in "..." if there are more."""
    texts = list(map(str, islice(items, most + 1)))
    return ", ".join(texts[:most]) + ", ..." * (len(texts) > most)


def missing_column(name: str, columns: Iterable[object]) -> ByroadError:
    """Describe a column that isn't there, with the names that come nearest."""
    names = {str(column).casefold(): str(column) for column in columns}
    hint = "" if name.isascii() else encoding_hint(names.values())
    if near := get_close_matches(name.casefold(), names):
        meant = " or ".join(repr(names[each]) for each in near)
        return ByroadError(f"There is no column {name!r}. Did you mean {meant}?{hint}")
    return ByroadError(f"There is no column {name!r}. The columns are: {first_few(names.values())}.{hint}")


def encoding_hint(names: Iterable[str]) -> str:
    """Give a sentence for an error about names that have the letters which a wrong code page makes."""
    if not any("\x80" <= letter <= "\u0192" for name in names for letter in name):
        return ""
    return " If these names look garbled, the file's encoding is the likely cause: give it with --encoding."


def check_above(above: float | None) -> None:
    """Refuse a limit to exceed that is not one finite number."""
    if above is not None and not (isinstance(above, Real) and math.isfinite(above)):
        raise ByroadError(f"--above (above) must be a number, such as 40, not {str(above)[:40]!r}.")
