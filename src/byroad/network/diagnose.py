"""Name the likely cause when most points miss the network."""

from typing import Any

import numpy as np
from pyproj import CRS

from byroad.network.core import Graph
from byroad.network.crs import WGS84, reproject
from byroad.network.locations import Locations, Points, coordinates
from byroad.network.search.snap import snap
from byroad.network.segments import locate_shapes
from byroad.support.arrays import Floats, sample_rows
from byroad.support.errors import ByroadError

_SAMPLE = 200
_NEAR_BY = 50_000.0  # metres; points this close are merely outside the roads' area
_A_FEW = 10


def locate_checked(network: Graph, points: Points) -> Locations:
    """Attach points to the network; it is an error if most of them miss it."""
    locations = locate_shapes(network, points)
    check_on_network(network, points, locations)
    return locations


def check_on_network(network: Graph, points: Points, locations: Locations) -> None:
    """Raise if most points lie off the network. A few rows with no clear cause just get their status."""
    if isinstance(points, Locations) or locations.on_network.all():
        return
    given = locations.has_coordinates
    missed = np.flatnonzero(given & ~locations.on_network)
    if 2 * len(missed) > given.sum():
        xy, crs = coordinates(points, network.source_crs)
        check_misses(network, xy[missed], crs, len(missed), int(given.sum()))


def check_misses(network: Graph, xy: Floats, crs: CRS, missed: int, given: int) -> None:
    """Do the same from counts, as for a file read in batches. `xy` has some of the `missed` points."""
    if 2 * missed <= given:
        return
    xy = xy[sample_rows(len(xy), _SAMPLE)]
    gap = _gap(network, reproject(xy, crs, WGS84))
    if _fit(network, reproject(xy[:, ::-1].copy(), crs, network.crs)):
        cause = "They would fit with the two coordinates swapped: the first (--x) must be the longitude or easting."
    elif _fit(network, reproject(xy, WGS84, network.crs)):
        cause = "They would fit as longitude and latitude: give their CRS as EPSG:4326 (--crs)."
    elif _fit(network, reproject(xy, network.source_crs, network.crs)):
        cause = f"They would fit in the roads' CRS: give theirs as {network.source_crs.to_string()[:60]} (--crs)."
    elif given < _A_FEW:
        return
    elif gap < _NEAR_BY:
        cause = "The roads seem to cover only part of their area: use a wider road file, or keep the points inside it."
    else:
        cause = f"Check that the roads cover the same place, and that the points are really in {crs.name} (--crs)."
    nearest = f" (the nearest of those is about {gap / 1000:,.0f} km away)" if np.isfinite(gap) else ""
    raise ByroadError(
        f"{missed:,} of {given:,} points lie over {network.max_access:,.0f} m from any road{nearest}. {cause}"
    )


def _fit(network: Graph, xy: Floats) -> bool:
    return bool(snap(network, xy).on_network.mean() > 0.5)


def _gap(network: Graph, lon_lat: Floats) -> float:
    """Give the metres between the nearest of these points and a sample of the roads."""
    roads = reproject(network.xy[sample_rows(len(network.xy), _SAMPLE)], network.crs, WGS84)
    pairs = np.repeat(lon_lat, len(roads), axis=0), np.tile(roads, (len(lon_lat), 1))
    geod: Any = WGS84.get_geod()
    return float(np.nan_to_num(geod.inv(*pairs[0].T, *pairs[1].T)[2], nan=np.inf, posinf=np.inf).min())
