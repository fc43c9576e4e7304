"""Tell which reader a road file needs: by how it starts, or else by its name."""

import re
from pathlib import Path
from typing import Literal, TypeAlias

from byroad.io.compressed import format_suffix, unpacked
from byroad.io.tables.formats import PARQUET
from byroad.io.tables.source import unreadable

Format: TypeAlias = Literal["osm", "pbf", "o5m", "overpass", "graphml", "table", "layer"]

OSM_FORMATS = ("osm", "pbf", "o5m")  # as osmium names them
_XML_PROLOGUE = rb"[^<\w]*(<[?!][^>]*>\s*)*"
_STARTS: dict[Format, bytes] = {
    "osm": _XML_PROLOGUE + rb"<osm\b",
    "graphml": _XML_PROLOGUE + rb"<graphml\b",
    "pbf": rb".{6}OSMHeader",
    "overpass": rb'[^{\w]*\{((?!"features").)*"elements"\s*:',
    "table": rb"PAR1",
}
_SUFFIXES: dict[str, Format] = {
    ".osm": "osm",
    ".pbf": "pbf",
    ".o5m": "o5m",
    ".graphml": "graphml",
    **dict.fromkeys((*PARQUET, ".csv", ".tsv", ".txt", ".wkt", ".xlsx"), "table"),
}


def road_format(path: Path) -> Format:
    """What no other reader takes is a layer, for GDAL to try."""
    start = b""
    if path.is_file():
        try:
            with unpacked(path) as stream:
                start = stream.read(4096)
        except OSError as error:
            raise unreadable(path, "roads", error) from error
    by_name = _SUFFIXES.get(format_suffix(path), "layer")
    return next((form for form, pattern in _STARTS.items() if re.match(pattern, start, re.DOTALL)), by_name)
