"""Read the roads in OpenStreetMap's PBF and XML files."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import osmium
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from osmium.filter import KeyFilter
from osmium.osm import NODE, WAY, Way
from pyarrow import csv

from byroad.io.compressed import compression, unpacked
from byroad.io.roads.extent import Box
from byroad.io.roads.formats import Format
from byroad.io.roads.lines import RoadLines
from byroad.io.roads.osm_ways import TAGS, Ways, incomplete
from byroad.support.arrays import Floats, Ints
from byroad.support.errors import ByroadError

_LONGEST_WAY = 0.2  # degrees; a way with both ends this far outside the box is taken not to enter it
_BLOCK_BYTES = 2**24
_LONGEST_REMARK = 10_000  # bytes


def read_osm(path: Path, form: Format, box: Box | None) -> RoadLines:
    """Stream the file, and keep the roads that touch the box."""
    file = osmium.io.File(path, form + compression(path))
    if form == "osm":
        _check_whole(path)
    try:
        # The nodes' positions wait in a temporary file, since a country's may not fit in memory.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            store = "sparse_file_array" + ("" if "," in folder else f",{Path(folder, 'nodes')}")  # commas part options
            streamed = _roads(osmium.FileProcessor(file, NODE | WAY).with_locations(store))
            ways = _collect(_near(streamed, box) if box else streamed)
        if _needs_second_pass(ways, form):
            ways = _collect(_roads(osmium.FileProcessor(file, WAY))).located(*_nodes(file))
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise ByroadError(f"{path} is damaged, cut off or no OpenStreetMap file ({error}). Fetch it again.") from error
    roads = (ways.touching(box) if box else ways).to_lines()
    if box and roads.table.empty:
        raise box.holds_no_roads(path)
    return roads


def _check_whole(path: Path) -> None:
    """Refuse a reply that Overpass broke off, which is well-formed XML with a remark in it."""
    with suppress(OSError), unpacked(path) as stream:  # osmium will say what is wrong with a damaged file
        text = stream.read(_BLOCK_BYTES)
        if re.search(rb"<osm[^>]* generator=.(?!Overpass)", text):
            return
        while text:
            if remark := re.search(rb"<remark>\s*(runtime error[^<]*)<", text):
                raise incomplete(str(path), remark[1].decode(errors="replace").strip())
            more = stream.read(_BLOCK_BYTES)
            text = more and text[-_LONGEST_REMARK:] + more


def _needs_second_pass(ways: Ways, form: str) -> bool:
    """Streaming misses nodes that follow their ways, as from Overpass, or have negative ids, as from an editor.

    A PBF is too large to read again just for the nodes that its edges really lack.
    """
    share_missing = 0.75 if form == "pbf" else 0
    return bool((~ways.is_located).sum() > share_missing * len(ways.way) or (ways.node_ids < 0).any())


def _roads(objects: osmium.FileProcessor) -> Iterator[Any]:
    """Crossings and bus stops come through to Python too, which lets it act on Ctrl-C during a country's nodes."""
    return (each for each in objects.with_filter(KeyFilter("highway", "route")) if isinstance(each, Way))


def _near(ways: Iterable[Any], box: Box) -> Iterator[Any]:
    """Pass over far-off ways by their ends alone, since each node that Python looks at is slow."""
    south, west = box.south - _LONGEST_WAY, box.west - _LONGEST_WAY
    north, east = box.north + _LONGEST_WAY, box.east + _LONGEST_WAY

    def may_be_near(place: osmium.osm.Location) -> bool:
        return not place.valid() or (south <= place.lat <= north and west <= place.lon <= east)

    for way in ways:
        nodes = way.nodes
        if len(nodes) and (may_be_near(nodes[0].location) or may_be_near(nodes[-1].location)):
            yield way


def _nodes(file: osmium.io.File) -> tuple[Ints, Floats]:
    nodes: Iterable[Any] = osmium.FileProcessor(file, NODE)
    found = np.fromiter(
        ((node.id, (node.lon, node.lat)) for node in nodes if node.location.valid()), [("id", int), ("at", float, 2)]
    )
    return found["id"], found["at"]


def _collect(ways: Iterable[Any]) -> Ways:
    """Have osmium write the ways as text for Arrow to parse, several times faster than visiting each node and tag.

    A line of this OPL format reads `w7 Thighway=service,name=Mill%20%Lane Nn1x4.35y50.85,n2xy`.
    """
    with TemporaryDirectory() as folder:
        text = Path(folder, "ways.opl")
        with osmium.SimpleWriter(osmium.io.File(text, "opl,add_metadata=false,locations_on_ways=true")) as writer:
            for way in ways:
                writer.add_way(way)
        if not text.stat().st_size:
            return Ways(pd.DataFrame(columns=TAGS), np.empty(0, int), np.empty(0, int), np.empty((0, 2)))
        table = _read_opl(text)
    nodes = pc.split_pattern(pc.utf8_slice_codeunits(table["nodes"].combine_chunks(), 2), ",n")
    fields = pc.split_pattern(pc.replace_substring(nodes.flatten(), "y", "x"), "x")
    is_node = pc.equal(pc.list_value_length(fields), 3)  # a way may have none
    ids, lon, lat = (pc.list_element(fields.filter(is_node), place) for place in range(3))
    way_ids = pc.utf8_ltrim(table["id"], "w").cast(pa.int64()).to_numpy()
    return Ways(
        _tags(table["tags"].combine_chunks()).assign(osm_id=way_ids),
        pc.list_parent_indices(nodes).filter(is_node).to_numpy(),
        ids.cast(pa.int64()).to_numpy(),
        np.column_stack([pc.if_else(pc.equal(each, ""), "nan", each).cast(pa.float64()) for each in (lon, lat)]),
    )


def _read_opl(text: Path) -> pa.Table:
    types = dict.fromkeys(("id", "tags", "nodes"), pa.large_string())
    return csv.read_csv(
        text,
        csv.ReadOptions(column_names=list(types), block_size=_BLOCK_BYTES),
        csv.ParseOptions(delimiter=" ", quote_char=False),
        csv.ConvertOptions(column_types=types),
    )


def _tags(listed: pa.Array) -> pd.DataFrame:
    """Spread the wanted tags over columns. Each distinct `key=value` is decoded once."""
    lists = pc.split_pattern(pc.utf8_slice_codeunits(listed, 1), ",")
    way, tags = pc.list_parent_indices(lists).to_numpy(), lists.flatten().dictionary_encode()
    pairs, tag = pc.split_pattern(tags.dictionary, "="), tags.indices.to_numpy()
    column = pc.index_in(pc.list_element(pairs, 0), pa.array(TAGS)).fill_null(len(TAGS)).to_numpy()
    texts = pc.list_element(pairs, 1).to_pylist()
    values = pa.array([_unescape(text) if at < len(TAGS) else None for text, at in zip(texts, column, strict=True)])
    chosen = np.full((len(TAGS) + 1, len(listed)), -1, np.int32)  # the last row takes the unwanted tags
    chosen[column[tag], way] = tag
    columns = [values.take(pa.array(each, mask=each < 0)) for each in chosen[:-1]]
    return pa.table(columns, names=TAGS).to_pandas()


def _unescape(text: str) -> str:
    return re.sub(r"%([0-9a-f]+)%", lambda code: chr(int(code[1], 16)), text)
