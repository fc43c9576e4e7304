"""The one error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_NAMES_LISTED = 20


class ByroadError(ValueError):
    """Input that byroad can't use. The message gives the fact, the likely cause and the remedy."""


def missing_column(name: str, columns: Iterable[object]) -> ByroadError:
    """Describe a column that isn't there, with the names that come nearest."""
    names = {str(column).casefold(): str(column) for column in columns}
    if near := get_close_matches(name.casefold(), names):
        return ByroadError(f"There is no column {name!r}. Did you mean {' or '.join(repr(names[n]) for n in near)}?")
    listed = ", ".join(list(names.values())[:_MOST_NAMES_LISTED])
    more = ", ..." if len(names) > _MOST_NAMES_LISTED else ""
    return ByroadError(f"There is no column {name!r}. The columns are: {listed}{more}.")
