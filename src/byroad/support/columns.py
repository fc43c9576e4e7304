"""Find a column by the name that a user typed."""

from collections.abc import Collection

from byroad.support.errors import ByroadError, missing_column


def find_column(name: str, names: Collection[str]) -> str:
    """Give the column's own spelling of its name, which may be in another letter case."""
    if name in names:
        return name
    alike = [each for each in names if str(each).casefold() == name.strip().casefold()]
    if len(alike) > 1:
        raise ByroadError(f"{name!r} could be {' or '.join(map(repr, alike))}. Give its exact letter case.")
    if not alike:
        raise missing_column(name, names)
    return alike[0]
