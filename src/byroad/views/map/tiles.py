"""Fetch the raster tiles of one view, on the terms that public tile servers set.

byroad names itself, asks for one tile at a time and only for those it draws, and keeps each for as
long as its server says, or else for a week.
"""

import hashlib
import io
import math
import os
import re
import time
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
import requests
from numpy.typing import NDArray
from PIL import Image
from requests.utils import parse_dict_header

from byroad.io.atomic import replacing
from byroad.io.downloads import USER_AGENT, cache_folder
from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError
from byroad.support.progress import step

_WORLD = 2 * math.pi * 6_378_137  # Web Mercator's width in its own metres
_TILE_PIXELS = 256
_MOST_TILES_ACROSS = 7
_USUALLY_KEPT, _LONGEST_KEPT = 7 * 86_400, 365 * 86_400  # seconds
_TIMEOUT_SECONDS = 20


class Mosaic(NamedTuple):
    """Tiles side by side."""

    pixels: NDArray[np.uint8]
    corners: Floats  # south-west and north-east, in Web Mercator


def tile_template(url: str) -> str:
    """Leave only {z}, {x} and {y} to fill in. Leaflet's {r} asks for double-size tiles, and {s} for a subdomain."""
    url = url.replace("{r}", "").replace("{s}", "a")
    if set(re.findall(r"\{[^}]*\}", url)) != {"{z}", "{x}", "{y}"}:
        raise ByroadError(
            "--tile-url must hold {z}, {x} and {y}, such as https://example.org/{z}/{x}/{y}.png. "
            "Fill in any other braces yourself, such as those of a key."
        )
    return url


def fetch_mosaic(url: str, mercator_xy: Floats, deepest_zoom: int) -> Mosaic:
    """Cover some points with the tiles of the deepest zoom that needs only a few."""
    url = tile_template(url)
    shares = (0.5 + mercator_xy * (1, -1) / _WORLD).clip(0, 1 - 1e-9)  # of the world, from its north-west corner
    zoom = int(np.clip(np.log2((_MOST_TILES_ACROSS - 1) / np.ptp(shares, axis=0).max()), 0, deepest_zoom))
    (west, north), (east, south) = (np.array([shares.min(axis=0), shares.max(axis=0)]) * 2**zoom).astype(int)
    columns, rows = range(west, east + 1), range(north, south + 1)
    pixels = Image.new("RGB", (len(columns) * _TILE_PIXELS, len(rows) * _TILE_PIXELS))
    with requests.Session() as session, step("Fetching the background", len(columns) * len(rows)) as advance:
        for y in rows:
            for x in columns:
                tile = _tile(session, url.replace("{z}", str(zoom)).replace("{x}", str(x)).replace("{y}", str(y)))
                tile = tile.resize((_TILE_PIXELS,) * 2, Image.Resampling.NEAREST)  # blending would garble heights
                pixels.paste(tile, ((x - west) * _TILE_PIXELS, (y - north) * _TILE_PIXELS))
                advance(1)
    corners = np.array([[west, south + 1], [east + 1, north]]) / 2**zoom
    return Mosaic(np.asarray(pixels), (corners - 0.5) * (1, -1) * _WORLD)


def _tile(session: requests.Session, url: str) -> Image.Image:
    """A kept tile's modification time is when it expires."""
    kept = cache_folder("tiles") / f"{hashlib.sha256(url.encode()).hexdigest()}.png"
    if kept.exists() and kept.stat().st_mtime > time.time():
        with Image.open(kept) as saved:
            return saved.convert("RGB")
    tile, seconds = _download(session, url)
    if seconds:
        with replacing(kept) as draft:
            tile.save(draft)
            os.utime(draft, (time.time(), time.time() + seconds))
    return tile


def _download(session: requests.Session, url: str) -> tuple[Image.Image, int]:
    """Give a tile, and the seconds that it may be kept. A failure names the host alone, as the URL may hold a key."""
    try:
        reply = session.get(url, headers={"User-Agent": USER_AGENT}, timeout=_TIMEOUT_SECONDS)
        if "X-Blocked" in reply.headers:  # OpenStreetMap's refusal is a picture, with status 200
            fault = "has blocked access"
        elif reply.ok:
            return Image.open(io.BytesIO(reply.content)).convert("RGB"), _lifetime(reply)
        else:
            fault = f"answered {reply.status_code}"
    except requests.RequestException:
        fault = "can't be reached"
    except OSError:
        fault = "sent something that is no picture"
    raise ByroadError(
        f"The tile server {urlsplit(url).hostname} {fault}. Try later, give another --tile-url, "
        "or leave out --background."
    )


def _lifetime(reply: requests.Response) -> int:
    rules = parse_dict_header(reply.headers.get("Cache-Control", "").lower())
    if "no-cache" in rules or "no-store" in rules:
        return 0
    seconds = rules.get("max-age") or ""
    return min(int(seconds), _LONGEST_KEPT) if seconds.isdecimal() else _USUALLY_KEPT
