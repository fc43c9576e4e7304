"""Backgrounds made of map tiles. Nothing here runs unless one is asked for."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pyproj import CRS

from byroad.network.crs import WGS84, reproject
from byroad.network.graph import Network
from byroad.predicting.map_options import MapOptions
from byroad.support.arrays import Floats
from byroad.views.credits import OPENSTREETMAP, Credit
from byroad.views.map.tiles import fetch_mosaic, tile_template

TERRAIN_TILES = "https://s3.amazonaws.com/elevation-tiles-prod/terrarium/{z}/{x}/{y}.png"
STREET_TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
# Pages use another street map, as OpenStreetMap's server refuses those that are opened from disk.
STREET_STYLE = "https://tiles.openfreemap.org/styles/positron"

_TERRAIN_CREDIT = Credit(
    "Terrain: USGS, NOAA, Copernicus EU-DEM and others",
    "https://github.com/tilezen/joerd/blob/master/docs/attribution.md",
)
_STYLE_CREDITS = [
    Credit("OpenFreeMap", "https://openfreemap.org"),
    Credit("© OpenMapTiles", "https://www.openmaptiles.org"),
    OPENSTREETMAP,
]
_MERCATOR = CRS.from_epsg(3857)
_DEEPEST_ZOOM = {"terrain": 15, "streets": 16}
_SEA, _SHADOW = np.array([0.87, 0.92, 0.96]), np.array([0.62, 0.62, 0.64])
_SEA_BED = -10.0  # metres; polders and river mouths lie higher
_TERRAIN_MARGIN = 0.25  # of the frame, as a window seldom has the frame's shape
_WARPED_PIXELS = 1400


@dataclass(frozen=True, eq=False)
class Basemap:
    """A pale picture in Web Mercator."""

    pixels: NDArray[np.uint8]
    corners: Floats  # south-west and north-east
    credit: Credit

    @property
    def lon_lat_corners(self) -> Floats:
        return reproject(self.corners, _MERCATOR, WGS84)

    def warped(self, network: Network, limits: Floats) -> NDArray[np.uint8]:
        """Give the part between two corners in the network's own projection."""
        from scipy.ndimage import map_coordinates

        (west, south), (east, north) = limits
        x, y = np.meshgrid(np.linspace(west, east, _WARPED_PIXELS), np.linspace(north, south, _WARPED_PIXELS))
        xy = reproject(np.column_stack([x.ravel(), y.ravel()]), network.crs, _MERCATOR)
        across, up = ((xy - self.corners[0]) / np.ptp(self.corners, axis=0)).T
        height, width, _ = self.pixels.shape
        at = [(1 - up) * height - 0.5, across * width - 0.5]
        bands = [map_coordinates(band, at, order=1, mode="nearest") for band in np.moveaxis(self.pixels, 2, 0)]
        return np.stack(bands, axis=1).reshape(*x.shape, 3)


def fetch_basemap(network: Network, limits: Floats, options: MapOptions) -> Basemap:
    """Fetch the tiles of the one view between two corners in the network's metres."""
    box = np.array([(x, y) for x in limits[:, 0] for y in limits[:, 1]])
    mercator, is_terrain = reproject(box, network.crs, _MERCATOR), options.background == "terrain"
    url = options.tile_url or (TERRAIN_TILES if is_terrain else STREET_TILES)
    pixels, corners = fetch_mosaic(url, mercator, _DEEPEST_ZOOM[options.background])
    if is_terrain:
        stretch = np.linalg.norm(mercator[1] - mercator[0]) / np.linalg.norm(box[1] - box[0])
        colours = _relief(pixels, float(np.ptp(corners[:, 0]) / pixels.shape[1] / stretch))
    else:  # paled, so that its colours can't be taken for values
        colours = 0.4 + 0.6 * (0.3 * pixels + 0.7 * pixels.mean(axis=2, keepdims=True)) / 255
    credit = _server_credit(url) if options.tile_url else _TERRAIN_CREDIT if is_terrain else OPENSTREETMAP
    return Basemap(np.rint(255 * colours).astype(np.uint8), corners, credit)


def page_background(network: Network, frame: Floats, options: MapOptions) -> tuple[dict[str, Any], list[Credit]]:
    """Give what map.js needs to draw the background, and its credits. Terrain is kept inside the page."""
    if options.background == "streets":
        style, credits = street_style(options)
        return {"streetStyle": style}, credits
    margin, image = _TERRAIN_MARGIN * np.ptp(frame, axis=0).max(), io.BytesIO()
    terrain = fetch_basemap(network, frame + np.array([[-margin], [margin]]), options)
    Image.fromarray(terrain.pixels).save(image, "jpeg")
    source = f"data:image/jpeg;base64,{base64.b64encode(image.getvalue()).decode()}"
    return {"terrain": {"image": source, "bounds": terrain.lon_lat_corners.ravel().tolist()}}, [terrain.credit]


def street_style(options: MapOptions) -> tuple[str | dict[str, Any], list[Credit]]:
    """Give the MapLibre style of a page's street background, which the browser fetches as the user pans."""
    url = options.tile_url
    if url is None:
        return STREET_STYLE, _STYLE_CREDITS
    if "{z}" not in url:
        return url, [_server_credit(url)]
    paint = {"raster-saturation": -0.7, "raster-opacity": 0.6}
    style = {
        "version": 8,
        "sources": {"tiles": {"type": "raster", "tiles": [tile_template(url)], "tileSize": 256, "maxzoom": 19}},
        "layers": [{"id": "tiles", "type": "raster", "source": "tiles", "paint": paint}],
    }
    return style, [_server_credit(url)]


def _server_credit(url: str) -> Credit:
    return Credit(f"Background: {urlsplit(url).hostname}")


def _relief(pixels: NDArray[np.uint8], metres_a_pixel: float) -> Floats:
    """Shade the slopes of Terrarium tiles, lit from the north-west, and leave level ground white."""
    heights = pixels @ np.array([256, 1, 1 / 256]) - 32768
    south, east = np.gradient(2 * np.maximum(heights, _SEA_BED), metres_a_pixel)
    towards = (-0.5, 0.5, np.sqrt(0.5))  # the sun: east, north and up
    light = (south * towards[1] - east * towards[0] + towards[2]) / np.sqrt(south**2 + east**2 + 1)
    shadow = np.clip(0.12 + 1.2 * (towards[2] - light), 0, 1)[..., None]
    return np.where(heights[..., None] <= _SEA_BED, _SEA, 1 + shadow * (_SHADOW - 1))
