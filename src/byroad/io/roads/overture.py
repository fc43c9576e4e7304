"""Join Overture's segments at their connectors, and cut them where their rules change.

Overture places both by a share of a segment's length: a connector lies `at` one, and a rule holds `between` two.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from byroad.io.roads.lines import RoadLines, by_geometry, joined_by_ids
from byroad.network.build.junctions import segment_lengths
from byroad.network.build.lines import Lines
from byroad.network.crs import to_metres
from byroad.support.arrays import Floats, Ints, ranges
from byroad.support.errors import ByroadError

Entry: TypeAlias = dict[str, Any]

_ON_A_VERTEX = 0.25  # metres; shares are rounded, so a cut this near a vertex is meant to lie on it
_KM_PER_MILE = 1.609344
_OTHER_NESTED = (
    "connectors",
    "names",
    "bbox",
    "sources",
    "routes",
    "destinations",
    "prohibited_transitions",
    "width_rules",
    "rail_flags",
)
_CONDITIONS = ("during", "heading", "using", "recognized", "vehicle")


class _Rule(NamedTuple):
    row: int
    start: float
    stop: float
    column: str
    value: Any


def overture_lines(table: gpd.GeoDataFrame) -> RoadLines:
    """Give a line for each stretch with one set of rules, and the rules as plain columns."""
    table = table.reset_index(drop=True)
    lines = Lines.from_geometry(table.geometry.to_numpy())
    if table.crs is None or not np.array_equal(lines.row, np.arange(len(table))) or not len(lines):
        return by_geometry(table)
    try:
        connectors = pd.DataFrame(
            [(row, float(each["at"]), each["connector_id"]) for row, each in _entries(table, "connectors")],
            columns=["row", "at", "id"],
        ).astype({"row": int, "at": float})
        rules = pd.DataFrame(_rules(table), columns=_Rule._fields).astype({"row": int, "start": float, "stop": float})
        names = {row: each.get("primary") for row, each in _entries(table, "names")}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ByroadError(
            f"The roads' connectors or rules don't follow Overture's schema ({error!r}). Use its GeoParquet as "
            "downloaded, or remove the column 'connectors'."
        ) from error

    ruler = _Ruler(lines, to_metres(lines.xy, table.crs)[0])
    joints = ruler.marks(connectors["row"].to_numpy(), connectors["at"].to_numpy())
    starts, stops = (ruler.marks(rules["row"].to_numpy(), rules[end].to_numpy()) for end in ("start", "stop"))
    marks = np.unique(np.concatenate([ruler.vertices, joints, starts, stops]))
    cuts = np.unique(np.concatenate([ruler.first, ruler.last, starts, stops]))
    row = np.searchsorted(ruler.first, cuts, side="right") - 1
    is_stretch = row[:-1] == row[1:]
    begin, end, row = cuts[:-1][is_stretch], cuts[1:][is_stretch], row[:-1][is_stretch]

    first = np.searchsorted(marks, begin)
    counts = np.searchsorted(marks, end) - first + 1
    mark = ranges(first, counts)  # for each new vertex
    xy = np.column_stack([np.interp(marks, ruler.vertices, axis) for axis in lines.xy.T])[mark]
    plain = table.drop(columns=[table.geometry.name, *_RULE_COLUMNS, *_OTHER_NESTED], errors="ignore")
    attributes = (plain.assign(name=pd.Series(names)) if names else plain).take(row)
    attributes = _with_rules(attributes, rules, np.searchsorted(begin, starts), np.searchsorted(begin, stops))
    shapes = shapely.linestrings(xy, indices=np.repeat(np.arange(len(row)), counts))
    stretches = gpd.GeoDataFrame({"subtype": "road", **attributes}, geometry=shapes, crs=table.crs)

    # The two vertices of a cut are one node, and so are all those of a connector.
    cut_ends = np.flatnonzero(np.diff(mark) == 0)
    vertices = [np.searchsorted(marks[mark], joints).clip(max=len(mark) - 1), cut_ends, cut_ends + 1]
    cut_nodes = len(connectors) + np.arange(len(cut_ends))
    nodes = [pd.factorize(connectors["id"], use_na_sentinel=False)[0], cut_nodes, cut_nodes]
    return joined_by_ids(stretches, np.concatenate(vertices), np.concatenate(nodes))


class _Ruler:
    """One scale of metres along all the lines in turn, with a gap after each."""

    def __init__(self, lines: Lines, metres: Floats) -> None:
        steps = segment_lengths(metres)
        steps[lines.starts[1:] - 1] = 4 * _ON_A_VERTEX
        self.vertices = np.append(0, np.cumsum(steps[:-1]))
        self.first, self.last = self.vertices[lines.starts[:-1]], self.vertices[lines.starts[1:] - 1]

    def marks(self, rows: Ints, shares: Floats) -> Floats:
        marks: Floats = self.first[rows] + shares.clip(0, 1) * (self.last - self.first)[rows]
        nearest: Floats = self.vertices[np.searchsorted((self.vertices[:-1] + self.vertices[1:]) / 2, marks)]
        return np.where(np.abs(nearest - marks) <= _ON_A_VERTEX, nearest, marks)


def _with_rules(attributes: pd.DataFrame, rules: pd.DataFrame, first: Ints, stop: Ints) -> pd.DataFrame:
    """Set each rule's column on the stretches from `first` up to `stop`. The last rule wins, but flags add up."""
    counts = (stop - first).clip(0)
    applied = rules.take(np.repeat(np.arange(len(rules)), counts)).set_index(ranges(first, counts))
    attributes = attributes.reset_index(drop=True)
    for column, rule in applied.groupby("column"):
        values = rule["value"].groupby(level=0)
        given = (values.sum() if column == "road_flags" else values.last()).infer_objects()
        attributes[column] = given.combine_first(attributes[column]) if column in attributes else given
    return attributes


def _entries(table: pd.DataFrame, column: str) -> Iterator[tuple[int, Entry]]:
    """Give each entry of a nested column with its row. Formats other than Parquet hold them as JSON."""
    for row, cell in table.get(column, pd.Series()).dropna().items():
        entries = json.loads(cell) if isinstance(cell, str) else cell
        for entry in [entries] if isinstance(entries, dict) else entries:
            yield row, entry


def _rules(table: pd.DataFrame) -> Iterator[_Rule]:
    for source, read in _RULE_COLUMNS.items():
        for row, entry in _entries(table, source):
            start, stop = (0, 1) if entry.get("between") is None else entry["between"]
            for column, value in read(entry).items():
                yield _Rule(row, start, stop, column, value)


def _access(rule: Entry) -> Entry:
    """Say it as OpenStreetMap would. A road that is closed only at times, one way or to some stays open."""
    when = rule.get("when") or {}
    is_denied = rule["access_type"] == "denied"
    modes = set(() if when.get("mode") is None else when["mode"])
    if is_denied and any(when.get(condition) is not None for condition in _CONDITIONS):
        return {}
    if not modes:  # the last rule wins, so this one undoes earlier ones for any mode
        return {"access": "no" if is_denied else "yes", "foot": "", "motorcar": ""}
    keys = {"foot": "foot" in modes, "motorcar": modes & {"vehicle", "motor_vehicle", "car"}}
    return {key: "no" if is_denied else "yes" for key, applies in keys.items() if applies}


def _speed(rule: Entry) -> Entry:
    limit = rule.get("max_speed")
    return {"maxspeed": limit["value"] * (_KM_PER_MILE if limit["unit"] == "mph" else 1.0)} if limit else {}


_RULE_COLUMNS: dict[str, Callable[[Entry], Entry]] = {
    "road_flags": lambda rule: {"road_flags": "".join(f"{flag};" for flag in rule["values"])},
    "level_rules": lambda rule: {"level": rule["value"]},
    "subclass_rules": lambda rule: {"subclass": rule["value"]},
    "road_surface": lambda rule: {"surface": rule["value"]},
    "access_restrictions": _access,
    "speed_limits": _speed,
}
