"""The box of longitude and latitude whose roads serve a set of points."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from byroad.network.crs import WGS84, reproject
from byroad.network.locations import Points, coordinates
from byroad.support.errors import ByroadError
from byroad.support.progress import log

_KM_PER_DEGREE = 111.2
_STEPS_PER_DEGREE = 100  # a box is rounded outward, so that similar points share a download
_STRAY_KM, _STRAY_RATIO = 100.0, 10.0


class Box(NamedTuple):
    """In degrees, and in the order that Overpass takes."""

    south: float
    west: float
    north: float
    east: float

    @property
    def square_km(self) -> float:
        narrowing = math.cos(math.radians((self.south + self.north) / 2))
        return (self.north - self.south) * (self.east - self.west) * narrowing * _KM_PER_DEGREE**2

    def holds_no_roads(self, source: object) -> ByroadError:
        """Describe a search of this box that found nothing."""
        return ByroadError(
            f"{source} has no roads around the points (longitude {self.west:g} to {self.east:g}, latitude "
            f"{self.south:g} to {self.north:g}). If that is the wrong place, their two coordinates are swapped "
            "(--x, --y) or their CRS is wrong (--crs)."
        )


def box_around(points: Points, margin: float) -> Box:
    """Enclose the points with `margin` metres to spare. A few strays, such as rows at 0, 0, don't stretch the box."""
    if not 0 <= margin <= 1e6:
        raise ByroadError(f"margin must be 0 to 1,000,000 metres, not {margin}.")
    lon_lat = reproject(*coordinates(points, WGS84), WGS84)
    lon_lat = lon_lat[(np.abs(lon_lat) <= (180, 90)).all(axis=1)]
    if not len(lon_lat):
        raise ByroadError("No point has a place on Earth to find roads around. Check --x, --y and --crs.")
    centre = np.median(lon_lat, axis=0)
    km_per_degree = _KM_PER_DEGREE * np.array([math.cos(math.radians(centre[1])), 1])
    km = np.hypot(*((lon_lat - centre) * km_per_degree).T)
    is_stray = km > max(_STRAY_KM, _STRAY_RATIO * np.quantile(km, 0.9, method="lower"))
    if is_stray.any():
        log.warning(
            f"{is_stray.sum():,} points lie {km[is_stray].min():,.0f} km or more from the rest and get no roads."
        )
    near, spare = lon_lat[~is_stray], margin / 1000 / km_per_degree
    west, south = np.floor((near.min(axis=0) - spare) * _STEPS_PER_DEGREE) / _STEPS_PER_DEGREE
    east, north = np.ceil((near.max(axis=0) + spare) * _STEPS_PER_DEGREE) / _STEPS_PER_DEGREE
    return Box(*map(float, (max(south, -90), max(west, -180), min(north, 90), min(east, 180))))
