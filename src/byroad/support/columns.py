"""The one way to match a name that a user typed: of a column, an attribute, a layer or a sheet."""

from collections.abc import Collection

from byroad.support.errors import ByroadError, missing_column


def find_column(name: str, names: Collection[str]) -> str:
    """Give the column's own spelling of its name, or refuse with the names that come nearest."""
    if (found := match_name(name, names)) is None:
        raise missing_column(name, names)
    return found


def match_name(name: str, names: Collection[str]) -> str | None:
    """Give the one of `names` that is `name` but for letter case and spaces around it, or None."""
    alike = [name] if name in names else [n for n in names if str(n).strip().casefold() == name.strip().casefold()]
    if len(alike) > 1:
        raise ByroadError(f"{name!r} could be {' or '.join(map(repr, alike))}. Give its exact letter case.")
    return alike[0] if alike else None
