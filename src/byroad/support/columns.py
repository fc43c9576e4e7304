"""Match a name that a user typed, of a column, an attribute, a layer or a sheet, and keep new names clear of it."""

from collections.abc import Collection, Iterable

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


def unused_name(name: str, taken: Iterable[object], prefix: str = "byroad_") -> str:
    """Give a name for a column of our own. Letter case doesn't tell names apart, as in a GeoPackage."""
    folded = {str(each).casefold() for each in taken}
    while name.casefold() in folded:
        name = prefix + name
    return name


def unused_names(names: Iterable[object], taken: Collection[object], prefix: str = "byroad_") -> list[str]:
    """Do the same for several columns, which must differ from each other too."""
    chosen: list[str] = []
    for name in names:
        chosen.append(unused_name(str(name), [*taken, *chosen], prefix))
    return chosen
