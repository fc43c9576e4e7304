"""Bring coordinates in any CRS to true metres."""

from functools import lru_cache
from typing import Any

import numpy as np
from pyproj import CRS, Proj, Transformer
from pyproj.exceptions import ProjError

from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError
from byroad.support.kernels import in_chunks

WGS84 = CRS.from_epsg(4326)
_TRUE_ENOUGH = 1e-3
_SAMPLED_VERTICES = 64
_WIDEST_METRES = 5e6


def reproject(xy: Floats, source: CRS, target: CRS) -> Floats:
    """Give n × 2 coordinates in another CRS; those that have no place in it become infinite."""
    if source is target or source.srs == target.srs:
        return xy
    transformer = _transformer(source, target)
    moved = np.empty((len(xy), 2))

    def work(start: int, stop: int) -> None:
        moved[start:stop] = np.column_stack(transformer.transform(*xy[start:stop].T.copy()))

    in_chunks(work, len(xy), smallest=50_000)
    return moved


def to_metres(xy: Floats, source: CRS) -> tuple[Floats, CRS]:
    """Keep the CRS where it is true to 0.1% over the roads; else centre a projection on them."""
    sample = xy[:: max(1, len(xy) // _SAMPLED_VERTICES)]
    if source.is_engineering and _is_in_metres(source):  # a site's own flat grid
        return xy, source
    lon, lat = reproject(sample, source, WGS84).T
    if not (np.abs(lat) <= 90).all() or not (np.abs(lon) <= 360).all():
        raise ByroadError(
            f"The roads' coordinates, such as ({sample[0, 0]:g}, {sample[0, 1]:g}), don't fit their CRS "
            f"({source.name}). Check that x comes before y, or give the right CRS with --roads-crs."
        )
    if source.is_projected and _is_in_metres(source) and _scale_error(source, lon, lat) <= _TRUE_ENOUGH:
        return xy, source
    centre_lon = np.angle(np.exp(1j * np.radians(lon)).mean(), deg=True)  # right across the 180th meridian too
    local = _centred_on(round(float(centre_lon), 1), round(float(lat.min() + lat.max()) / 2, 1))
    metres = reproject(xy, source, local)
    if not np.abs(metres).max() <= _WIDEST_METRES / 2:
        raise ByroadError(
            f"The roads span over {_WIDEST_METRES / 1000:,.0f} km, too much for one flat map. "
            "Remove stray lines (such as those at 0, 0), or work on one region at a time."
        )
    return metres, local


def _is_in_metres(crs: CRS) -> bool:
    return crs.axis_info[0].unit_conversion_factor == 1


def _scale_error(crs: CRS, lon: Floats, lat: Floats) -> float:
    """Measure a short step east and north on the ellipsoid, and see how long the CRS draws it."""
    step = 100.0
    geod: Any = WGS84.get_geod()
    here = reproject(np.column_stack([lon, lat]), WGS84, crs)
    errors = []
    for azimuth in (0.0, 90.0):
        there = np.column_stack(geod.fwd(lon, lat, np.full(len(lon), azimuth), np.full(len(lon), step))[:2])
        errors.append(np.abs(np.hypot(*(reproject(there, WGS84, crs) - here).T) / step - 1).max())
    return float(max(errors))


@lru_cache(maxsize=64)
def _centred_on(lon: float, lat: float) -> CRS:
    return Proj(proj="sterea", lon_0=lon, lat_0=lat, datum="WGS84", units="m").crs


def _transformer(source: CRS, target: CRS) -> Transformer:
    try:
        return _transformer_between(source.srs, target.srs)
    except ProjError as error:
        raise ByroadError(
            f"Coordinates in {source.name!r} can't be converted to {target.name!r}. "
            "Give the roads and the points a CRS that is tied to the Earth (--roads-crs, --crs)."
        ) from error


@lru_cache(maxsize=64)
def _transformer_between(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)
