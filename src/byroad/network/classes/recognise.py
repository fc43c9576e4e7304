"""Recognise road classes in a road file's columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from byroad.network.classes.names import own_scheme
from byroad.network.classes.roles import Classified, Roles
from byroad.network.classes.schemes import SCHEMES, WAY_IDS, Road, Scheme, Tags, spell
from byroad.support.arrays import Ints
from byroad.support.errors import ByroadError
from byroad.support.progress import log

Mode: TypeAlias = Literal["all", "walk", "drive"]

OSM_COPYRIGHT = "https://www.openstreetmap.org/copyright"


def classify(
    attributes: pd.DataFrame, mode: Mode, class_column: str | None = None, classes: Mapping[Any, str] | None = None
) -> Classified:
    """Say which lines are roads in use for `mode`, and the role of each."""
    if mode not in get_args(Mode):
        raise ByroadError(f"mode must be 'all', 'walk' or 'drive', not {mode!r}.")
    position = {str(name).casefold(): place for place, name in enumerate(attributes.columns)}
    for scheme in _schemes(attributes, class_column, classes):
        if scheme.class_column not in position:
            continue
        columns = {name: attributes.iloc[:, position[name]] for name in scheme.columns if name in position}
        if WAY_IDS in columns:
            columns[WAY_IDS] = columns[WAY_IDS].astype(str).str.contains("[,;]", na=False)
        mixes, line_mix = _distinct_rows(columns)
        if _follows(scheme, mixes, np.bincount(line_mix)):
            return _spread(scheme.name, [scheme.read(tags) for tags in mixes], line_mix, mode)
    if mode != "all":
        log.warning(f"The roads have no known classes (see --class-column), so all are used, even to {mode}.")
    return Classified(None, np.ones(len(attributes), bool), Roles.plain(len(attributes)), {})


def _schemes(attributes: pd.DataFrame, column: str | None, classes: Mapping[Any, str] | None) -> Iterator[Scheme]:
    """Give the published schemes and then the file's own. The column of a published one needs no explaining."""
    if not classes:
        yield from (each for each in SCHEMES if column is None or spell(column) == each.class_column)
    if len(attributes) and (own := own_scheme(attributes, column, classes)):
        yield own


def credit(scheme: str | None) -> str | None:
    """Give the notice that a map of such roads must show, linked to `OSM_COPYRIGHT`; None where none is due."""
    return next((each.credit for each in SCHEMES if each.name == scheme), None)


def _distinct_rows(columns: dict[str, pd.Series]) -> tuple[list[Tags], Ints]:
    """Give the few mixes of values that occur, and each line's, so that a scheme reads each mix once."""
    coded = {name: _codes_and_words(column) for name, column in columns.items()}
    line_mix: Ints = np.zeros(1, np.int64)
    for codes, words in coded.values():
        line_mix, distinct = pd.factorize(line_mix * len(words) + codes)
    examples = np.empty(len(distinct), np.int64)
    examples[line_mix] = np.arange(len(line_mix))
    values = ([words[code] for code in codes[examples].tolist()] for codes, words in coded.values())
    return [dict(zip(coded, mix, strict=True)) for mix in zip(*values, strict=True)], line_mix


def _codes_and_words(column: pd.Series) -> tuple[Ints, list[str]]:
    """Number a column's values, and spell them; a gap is ""."""
    if column.dtype == object:  # may hold lists, which can't be hashed
        column = column.map(str, na_action="ignore")
    codes, values = column.factorize()
    return codes + 1, ["", *map(spell, values.tolist())]


def _follows(scheme: Scheme, mixes: list[Tags], counts: Ints) -> bool:
    """Tell the scheme from a column that only shares its name, such as a `highway` of route numbers."""
    known = counts[[scheme.knows(tags) for tags in mixes]].sum()
    return bool(2 * known > counts[[bool(tags[scheme.class_column]) for tags in mixes]].sum())


def _spread(scheme: str, roads: list[Road], line_mix: Ints, mode: Mode) -> Classified:
    """Give each line what was found for its mix of values."""
    reasons = [_why_dropped(road, mode) for road in roads]
    dropped: dict[str, int] = {}
    for reason, count in zip(reasons, np.bincount(line_mix).tolist(), strict=True):
        if reason:
            dropped[reason] = dropped.get(reason, 0) + count
    roles = Roles(*np.array([(road.frontage, road.kind, road.level) for road in roads], np.int8).T)
    return Classified(scheme, np.array([not reason for reason in reasons])[line_mix], roles[line_mix], dropped)


def _why_dropped(road: Road, mode: Mode) -> str | None:
    if road.dropped:
        return road.dropped
    if mode == "walk" and not road.walk:
        return "not for walking"
    if mode == "drive" and not road.drive:
        return "not for driving"
    return None
