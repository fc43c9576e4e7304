"""Download roads from an Overpass server, and read its JSON replies."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry

from byroad.io.atomic import replacing
from byroad.io.compressed import unpacked
from byroad.io.downloads import USER_AGENT, cache_folder
from byroad.io.roads.extent import Box
from byroad.io.roads.lines import RoadLines
from byroad.io.roads.osm_ways import TAGS, USE_AN_EXTRACT, Ways, incomplete
from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError
from byroad.support.progress import log, step

PUBLIC_SERVER = "https://overpass-api.de/api/interpreter"
MOST_SQUARE_KM = 5000
MOST_REPLY_BYTES = 1_000_000_000

_PAUSE, _LONGEST_PAUSE = 30.0, 300.0  # seconds; the public server asks for at least 30
_RETRIES = 3
_SERVER = "The Overpass server"  # messages leave out its URL, which may hold a key
_REFUSALS = {
    406: "refuses this program (406)",
    429: "limits how often you may ask, and still says to wait (429)",
    504: "is too busy (504)",
}
_POSITION = {"lon": pa.float64(), "lat": pa.float64()}
_ELEMENT = {
    "type": pa.string(),
    "id": pa.int64(),
    **_POSITION,
    "nodes": pa.list_(pa.int64()),
    "geometry": pa.list_(pa.struct(_POSITION)),
    "tags": pa.struct(dict.fromkeys(TAGS, pa.string())),
}


def download_roads(box: Box, url: str | None) -> RoadLines:
    """Give the roads in the box. Only a whole reply is cached, and then it serves every later call."""
    if box.square_km > MOST_SQUARE_KM:
        raise ByroadError(
            f"The points and their margin cover {box.square_km:,.0f} km², over the limit of {MOST_SQUARE_KM:,} km² "
            f"for a download. Remove stray points, or {USE_AN_EXTRACT}."
        )
    url = url or os.environ.get("BYROAD_OVERPASS_URL") or PUBLIC_SERVER
    seconds = 180 if box.square_km > 200 else 90  # a busy server admits a modest query sooner
    within = ",".join(map(str, box))
    query = f'[out:json][timeout:{seconds}];(way["highway"]({within});>;way["route"="ferry"]({within});>;);out;'
    cached = cache_folder("overpass") / f"{sha256((url + query).encode()).hexdigest()[:16]}.json.gz"
    if cached.exists():
        with suppress(ByroadError):  # a damaged copy is replaced
            roads = read_reply(cached, str(cached))
            log.info(f"Using the roads downloaded earlier. For newer ones, delete {cached}.")
            return roads
    with replacing(cached) as draft, step("Downloading the roads"):
        _fetch(url, query, seconds, draft)
        roads = read_reply(draft, f"{_SERVER}'s reply")
        if roads.table.empty:
            raise box.holds_no_roads(_SERVER)
    log.info(f"Downloaded the roads of {box.square_km:,.0f} km² (© OpenStreetMap contributors) to {cached}.")
    return roads


def read_reply(path: Path, name: str) -> RoadLines:
    """Read a reply to `out;` or `out geom;`, gzipped or not. `name` stands for it in messages."""
    try:
        with unpacked(path) as stream:
            text = stream.read(MOST_REPLY_BYTES + 1)
        if len(text) > MOST_REPLY_BYTES:
            raise _too_large(name)
        reply = json.loads(text)
        elements = pa.array(reply["elements"], pa.struct(_ELEMENT))
    except (OSError, json.JSONDecodeError, UnicodeError, RecursionError, KeyError, TypeError, pa.ArrowInvalid) as error:
        raise ByroadError(f"{name} is cut off or is not Overpass JSON. Try again, or {USE_AN_EXTRACT}.") from error
    if "runtime error" in (remark := str(reply.get("remark"))):
        raise incomplete(name, remark)
    return _ways(elements).to_lines()


def _ways(elements: pa.StructArray) -> Ways:
    nodes, ways = (elements.filter(pc.equal(elements.field("type"), kind)) for kind in ("node", "way"))
    members, drawn = ways.field("nodes"), ways.field("geometry").flatten()
    node_ids = members.flatten().fill_null(0).to_numpy()
    lon_lat = _positions(drawn) if len(drawn) == len(node_ids) else np.full((len(node_ids), 2), np.nan)
    tags = pa.table(ways.field("tags").flatten(), names=TAGS).to_pandas()
    tags["osm_id"] = ways.field("id").to_pandas()
    found = Ways(tags, pc.list_parent_indices(members).to_numpy(), node_ids, lon_lat)
    return found.located(nodes.field("id").fill_null(0).to_numpy(), _positions(nodes))


def _positions(places: pa.StructArray) -> Floats:
    return np.column_stack([pc.struct_field(places, axis).to_numpy(zero_copy_only=False) for axis in _POSITION])


def _fetch(url: str, query: str, seconds: int, path: Path) -> None:
    retry = _PausingRetry(
        status=_RETRIES, connect=0, read=0, other=0, allowed_methods=None, status_forcelist=(429, 504),
        raise_on_status=False,
    )  # fmt: skip
    otherwise = f"Try later, choose another with --overpass-url, or {USE_AN_EXTRACT}."
    try:
        with requests.Session() as session, pa.output_stream(path) as file:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            headers = {"User-Agent": USER_AGENT}
            reply = session.post(url, {"data": query}, headers=headers, timeout=(15, seconds + 60), stream=True)
            if not reply.ok:
                refusal = _REFUSALS.get(reply.status_code, f"answers with error {reply.status_code}")
                raise ByroadError(f"{_SERVER} {refusal}. {otherwise}")
            for block in reply.iter_content(2**20):
                file.write(block)
                if file.tell() > MOST_REPLY_BYTES:
                    raise _too_large("The download")
    except requests.RequestException as error:
        raise ByroadError(f"{_SERVER} can't be reached, or broke off ({type(error).__name__}). {otherwise}") from error


def _too_large(name: str) -> ByroadError:
    return ByroadError(f"{name} is over the limit of {MOST_REPLY_BYTES / 1e9:g} GB. Instead, {USE_AN_EXTRACT}.")


class _PausingRetry(Retry):
    """Wait before every retry; urllib3's own back-off makes the first at once."""

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        asked = self.get_retry_after(response) if response else None
        pause = min(max(_PAUSE, asked or 0), _LONGEST_PAUSE)
        log.warning(f"The Overpass server is busy; asking again in {pause:.0f} s.")
        time.sleep(pause)
