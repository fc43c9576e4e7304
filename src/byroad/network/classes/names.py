"""The classes of any other road file: plain names such as "Motorway" and "A Road", or codes that the user explains."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from byroad.network.classes.roles import Frontage, Kind
from byroad.network.classes.schemes import HIGHWAYS, NOT_A_ROAD, Road, Scheme, Tags, spell
from byroad.support.arrays import sample_rows
from byroad.support.columns import find_column
from byroad.support.errors import ByroadError

_MOST_CLASSES = 60  # text with more values holds names
_JUDGED_LINES = 2000
_RANKED_SHARE = 0.9  # of the lines; with fewer of known class, the network's shape ranks the roads better
_CLASSES = {
    **HIGHWAYS,
    "ramp": Road(Kind.MOTORWAY, Frontage.MOTORWAY),
    "tunnel": Road(frontage=Frontage.NONE),
    "local": HIGHWAYS["residential"],
    "ignore": NOT_A_ROAD,
}
# A whole value must match, since "Ferry Road" is a street, and so is "a road less important than a motorway".
_PATTERNS = {
    "motorway": r"(urban |rural )?(motor|free|express|toll)ways?( road)?|interstate( highway)?|turnpike"
    r"|(controlled|limited) access( highway)?|(bundes)?autobahn|autoroute|type autoroutier|autostra[dt]a|autopista"
    r"|autov[ií]a|auto ?estrada|(auto)?snelweg|motorv(äg|ej|ei)|moottoritie|dálnice|автомагистраль|高速[公道]路",
    "ramp": r"((motorway|freeway|highway|on|off|exit|entry|entrance) ?)?(ramps?|slip ?road)|motorway link"
    r"|bretelle|oprit|afrit",
    "tunnel": r"(road in )?tunnel",
    "ferry": r"(car )?ferry( route| crossing| connection)?",
    "primary": r"a road( primary)?|(trunk|primary|main|major)( road| route)?|((principal|major) )?arterial|highway",
    "secondary": r"b road( primary)?|secondary (road|route)|(minor|secondary) arterial",
    "tertiary": r"c road|classified unnumbered|tertiary road|((major|minor) )?(collector|distributor)( road| street)?",
    "local": r"(local|minor|residential|unclassified)( access)?( road| street)?|street|not classified",
    "service": r"(service|access|private) road|(secondary|restricted local) access road|alley|driveway",
    "path": r"footpath|walkway|trail|stairs|pedestrian(ised)? street",
    "cycleway": r"(cycle|bike) ?(path|track)",
}


def own_scheme(table: pd.DataFrame, column: str | None, classes: Mapping[Any, str] | None) -> Scheme | None:
    """Read classes from `column`, or else from the text column with the most plain names; None if there are none.

    `classes` says what some of the column's values mean. Any column may also tell of a motorway, ramp or tunnel.
    """
    if classes and column is None:
        raise ByroadError("Say which column those classes are in, with --class-column (in Python: class_column=).")
    explained = {spell(value): _explain(value, meaning) for value, meaning in (classes or {}).items()}
    found = {name: _roads_in(cells, {}) for name, cells in table.items() if _may_hold_classes(cells)}
    if column is not None:
        column = find_column(column, list(table.columns))
        found[column] = _roads_in(table[column], explained)
        _check_classes(table[column], explained, found[column])
    shares = {name: sum(roads.values()) / len(table) for name, roads in found.items()}
    ranking = [name for name, roads in found.items() if shares[name] >= _RANKED_SHARE and _are_ranks(roads)]
    telling = [name for name, roads in found.items() if any(road.frontage for road in roads)]
    column = column or max(ranking or telling, key=shares.__getitem__, default=None)
    if column is None:
        return None
    main, others = column.casefold(), tuple(name.casefold() for name in telling if name != column)
    is_ranked = column in ranking

    def read(tags: Tags) -> Road:
        road = explained.get(tags[main]) or _named(tags[main]) or Road()
        frontages = [each.frontage for name in others if tags[main] not in explained and (each := _named(tags[name]))]
        return road._replace(kind=road.kind if is_ranked else Kind.UNKNOWN, frontage=max([road.frontage, *frontages]))

    return Scheme(f"column {column!r}", main, others, lambda _: True, read)


def _named(value: str) -> Road | None:
    """Give what a plain name means. Of several, as in "Motorway, freeway or other major road", the first counts."""
    words = " ".join(re.findall(r"[^\W\d_]+", re.split(r"[,;/(]| or | and ", value)[0]))
    name = next((name for name, pattern in _PATTERNS.items() if re.fullmatch(pattern, words)), value)
    return _CLASSES.get(name)


def _explain(value: Any, meaning: str) -> Road:
    if (road := _named(spell(meaning))) is None:
        raise ByroadError(
            f"The class {value!r} can't be {meaning!r}. Choose from: {', '.join(_PATTERNS)}, or ignore to leave it out."
        )
    return road


def _may_hold_classes(cells: pd.Series) -> bool:
    if cells.dtype.kind != "O":
        return False
    return bool(cells.take(sample_rows(len(cells), _JUDGED_LINES)).astype(str).nunique() <= _MOST_CLASSES)


def _roads_in(cells: pd.Series, explained: dict[str, Road]) -> dict[Road, int]:
    """Count the lines of each class that is understood."""
    roads: dict[Road, int] = {}
    for value, count in cells.dropna().astype(str).value_counts().head(10 * _MOST_CLASSES).items():
        if road := explained.get(spell(value)) or _named(spell(value)):
            roads[road] = roads.get(road, 0) + count
    return roads


def _are_ranks(roads: dict[Road, int]) -> bool:
    """Tell a hierarchy of roads from, say, a column of owners that are all "Local"."""
    kinds = {road.kind for road in roads} - {Kind.UNKNOWN}
    return len(kinds) > 1 and min(kinds) < Kind.LOCAL


def _check_classes(cells: pd.Series, explained: dict[str, Road], roads: dict[Road, int]) -> None:
    values = [spell(value) for value in cells.dropna().astype(str).value_counts().index]
    # One list may serve many files, so it is enough that some of its values occur.
    if not roads or (explained and explained.keys().isdisjoint(values)):
        raise ByroadError(
            f"Say what the values of the roads' column {cells.name!r} mean ({', '.join(values[:12]) or 'none'}), "
            f"as in --classes {next(iter(values), 1)}=local (in Python: classes=). Choose from: {', '.join(_PATTERNS)}."
        )
