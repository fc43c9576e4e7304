"""What the classes of OpenStreetMap, Overture, TIGER and the Flemish road register mean."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from byroad.network.classes.roles import Frontage, Kind

Tags: TypeAlias = dict[str, str]  # a line's values by column, both in lower case; "" for a gap
Meaning = TypeVar("Meaning")


class Road(NamedTuple):
    """What a scheme says of one line."""

    kind: Kind = Kind.UNKNOWN
    frontage: Frontage = Frontage.STREET
    walk: bool = True
    drive: bool = True
    level: int = 0
    dropped: str | None = None  # why the line is no road in use


class Scheme(NamedTuple):
    """A way of classing roads, which a file follows if most values in its `class_column` are known."""

    name: str
    class_column: str
    other_columns: tuple[str, ...]
    knows: Callable[[Tags], bool]
    read: Callable[[Tags], Road]
    credit: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return self.class_column, *self.other_columns


def spell(value: Any) -> str:
    """Spell a value one way: 101, 101.0 and " 101" are one code."""
    return str(value).strip().casefold().removesuffix(".0")


def _by_word(table: dict[str, Meaning]) -> dict[str, Meaning]:
    return {word: meaning for words, meaning in table.items() for word in words.split()}


_MOTORWAY = Road(Kind.MOTORWAY, Frontage.MOTORWAY, walk=False)
_PATH = Road(Kind.PATH, drive=False)
_CYCLEWAY = Road(Kind.PATH, walk=False, drive=False)
_FERRY = Road(Kind.FERRY, Frontage.NONE)
_NOT_IN_USE = Road(dropped="planned or disused")
NOT_A_ROAD = Road(dropped="not roads")

# OpenStreetMap

HIGHWAYS = _by_word(
    {
        "motorway motorway_link": _MOTORWAY,
        "trunk primary": Road(Kind.PRIMARY),
        "trunk_link primary_link": Road(Kind.PRIMARY, Frontage.MOTORWAY),
        "secondary": Road(Kind.SECONDARY),
        "secondary_link": Road(Kind.SECONDARY, Frontage.MOTORWAY),
        "tertiary": Road(Kind.TERTIARY),
        "tertiary_link": Road(Kind.TERTIARY, Frontage.MOTORWAY),
        "residential unclassified living_street": Road(Kind.LOCAL),
        "service": Road(Kind.SERVICE),
        "track": Road(Kind.SERVICE, drive=False),
        "busway bus_guideway": Road(Kind.SERVICE, walk=False, drive=False),
        "pedestrian footway path steps corridor elevator ladder traffic_island crossing": _PATH,
        "cycleway bridleway": _CYCLEWAY,
        "road unknown": Road(drive=False),
        "ferry": _FERRY,
        "proposed planned construction abandoned disused razed dismantled demolished": _NOT_IN_USE,
        "platform bus_stop raceway services rest_area escape via_ferrata": NOT_A_ROAD,
    }
)
_FOOT_ACCESS = ("foot", "access")  # of these keys, the first present wins
_CAR_ACCESS = ("motorcar", "motor_vehicle", "vehicle", "access")
_CLOSED = {"no", "false", "agricultural", "forestry"}  # private streets stay, since homes stand on them
_OPEN = {"yes", "true", "designated", "permissive"}
_NOT_FOR_TRAFFIC = {"parking", "parking_aisle", "emergency_access"}
_UNSET = {"", "no", "false", "f", "0", "nan", "none"}
_PASSAGES = {"building_passage", "covered"}  # tagged as tunnels, but on the ground
_OTHER_FEATURES = ("railway", "waterway", "aerialway", "barrier", "power", "boundary")

OSM_KEYS = ("bridge", "tunnel", "layer", "motorroad", "service", "area", "route", "foot", *_CAR_ACCESS)
WAY_IDS = "osmid"  # OSMnx's column, which lists several where it has merged ways


def _highways(text: str) -> list[Road]:
    """Read one class, or the several of merged ways: "steps;path" or "['steps', 'path']"."""
    words = (word.strip().partition("_grade")[0] for word in re.split(r"[;,']", text))  # Geofabrik has track_grade1
    return [HIGHWAYS[word] for word in words if word in HIGHWAYS]


def _read_osm(tags: Tags) -> Road:
    if tags.get("route") == "ferry":
        return _FERRY._replace(walk=_allows(tags, _FOOT_ACCESS), drive=_allows(tags, _CAR_ACCESS))
    # An export of every line leaves the class empty for rivers and railways. So may a street drawn in by hand.
    if tags["highway"] == "no" or (not tags["highway"] and any(key in tags for key in _OTHER_FEATURES)):
        return NOT_A_ROAD
    road = min(_highways(tags["highway"]), key=_least_restricted, default=Road(drive=not tags["highway"]))
    if tags.get(WAY_IDS) == "true":  # a merged line bears the tags of any of its ways, however short
        tags = tags | dict.fromkeys(("tunnel", "bridge", "layer", "motorroad"), "")
    if _is_set(tags, "motorroad"):
        road = road._replace(frontage=Frontage.MOTORWAY, walk=False)
    tunnel = _is_set(tags, "tunnel") and tags["tunnel"] not in _PASSAGES
    layer = int(tags["layer"]) if re.fullmatch(r"[-+]?[0-9]{1,2}", tags.get("layer", "")) else 0
    for_traffic = tags.get("service") not in _NOT_FOR_TRAFFIC and not _is_set(tags, "area")
    return road._replace(
        frontage=Frontage.NONE if tunnel else road.frontage,
        level=layer or _is_set(tags, "bridge") - tunnel,
        walk=(road.walk or tags.get("foot") in _OPEN) and _allows(tags, _FOOT_ACCESS),
        drive=road.drive and for_traffic and _allows(tags, _CAR_ACCESS),
    )


def _least_restricted(road: Road) -> tuple[bool, Frontage, Kind]:
    return road.dropped is not None, road.frontage, road.kind


def _is_set(tags: Tags, key: str) -> bool:
    return tags.get(key, "") not in _UNSET


def _allows(tags: Tags, keys: tuple[str, ...]) -> bool:
    return next((tags[key] for key in keys if tags.get(key)), "yes") not in _CLOSED


def _osm_scheme(class_column: str) -> Scheme:
    return Scheme(
        "OpenStreetMap",
        class_column,
        (*OSM_KEYS, WAY_IDS, *_OTHER_FEATURES),
        lambda tags: bool(_highways(tags[class_column])),
        lambda tags: _read_osm(tags | {"highway": tags[class_column]}),
        "© OpenStreetMap contributors",
    )


# Overture, whose classes are OpenStreetMap's


def _knows_overture(tags: Tags) -> bool:
    return tags["subtype"] in ("road", "rail", "water") and "class" in tags


def _read_overture(tags: Tags) -> Road:
    flags, subclass = tags.get("road_flags", ""), tags.get("subclass", "")
    if tags["subtype"] == "rail":
        return NOT_A_ROAD
    if "is_under_construction" in flags or "is_abandoned" in flags:
        return _NOT_IN_USE
    if tags["subtype"] == "water":
        return _read_osm(tags | {"route": "ferry"})
    structures = {key: "yes" for key in ("bridge", "tunnel") if f"is_{key}" in flags}
    road = _read_osm(
        tags | structures | {"highway": tags["class"], "service": subclass, "layer": tags.get("level", "")}
    )
    is_ramp = subclass == "link" or "is_link" in flags
    return road._replace(frontage=max(road.frontage, Frontage.MOTORWAY)) if is_ramp else road


# TIGER/Line, of the US Census Bureau

_FEATURE_CLASSES = _by_word(
    {
        "s1100 s1630": _MOTORWAY,
        "s1200": Road(Kind.PRIMARY),  # its "secondary roads" are the US, state and county highways
        "s1400": Road(Kind.LOCAL),
        "s1640 s1730 s1740 s1750": Road(Kind.SERVICE),
        "s1500 s1780": Road(Kind.SERVICE, drive=False),
        "s1710 s1720 s1820 s1830": _PATH,
    }
)


def _knows_tiger(tags: Tags) -> bool:
    return bool(re.fullmatch(r"[a-z][0-9]{4}", tags["mtfcc"]))


def _read_tiger(tags: Tags) -> Road:
    """Only classes that start with S are roads; the EDGES file also has rivers, railways and borders."""
    code = tags["mtfcc"]
    return _FEATURE_CLASSES.get(code, Road() if code[:1] in ("s", "") else NOT_A_ROAD)


# The Flemish Wegenregister. Its classic codes (MORF from 101, STATUS to 5) don't overlap those of version 2.

_MORPHOLOGIES = _by_word(
    {
        "101 107 109 1 4 5": _MOTORWAY,  # with its ramps and the parallel roads between them
        "108": Road(Kind.SECONDARY, Frontage.MOTORWAY),  # a slip road at a junction on the ground
        "102 2": Road(Kind.PRIMARY),
        "103 104 105 106 110 3 7": Road(Kind.LOCAL),
        "111 112 120 6": Road(Kind.SERVICE),
        "125 8": Road(Kind.SERVICE, drive=False),
        "113 114 9": _PATH,
        "10": _CYCLEWAY,
        "116 11": NOT_A_ROAD,
        "130 12": _FERRY,
        "-8": Road(),
    }
)
_UNBUILT_STATUSES = {"1", "2", "3", "5", "10", "12", "13", "14"}
_NO_ENTRY = {"2", "3"}  # TGBEP: impossible, forbidden


def _knows_register(tags: Tags) -> bool:
    return tags["morf"] in _MORPHOLOGIES


def _read_register(tags: Tags) -> Road:
    if tags.get("status") in _UNBUILT_STATUSES:
        return _NOT_IN_USE
    road = _MORPHOLOGIES.get(tags["morf"], Road())
    if tags.get("tgbep") in _NO_ENTRY:
        return road._replace(walk=False, drive=False)
    return road._replace(
        walk=_any_flag(tags, ("voetganger",), road.walk), drive=_any_flag(tags, ("autoheen", "autoterug"), road.drive)
    )


def _any_flag(tags: Tags, keys: tuple[str, ...], otherwise: bool) -> bool:
    given = [_is_set(tags, key) for key in keys if tags.get(key)]
    return any(given) if given else otherwise


SCHEMES = (
    _osm_scheme("highway"),
    _osm_scheme("fclass"),  # Geofabrik's Shapefiles
    Scheme(
        "Overture",
        "subtype",
        ("class", "subclass", "road_flags", "level", "access", "foot", "motorcar"),
        _knows_overture,
        _read_overture,
        "© OpenStreetMap contributors, Overture Maps Foundation",
    ),
    Scheme("TIGER", "mtfcc", (), _knows_tiger, _read_tiger),
    Scheme(
        "Wegenregister",
        "morf",
        ("status", "tgbep", "autoheen", "autoterug", "voetganger"),
        _knows_register,
        _read_register,
    ),
)
