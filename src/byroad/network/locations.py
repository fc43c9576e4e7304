"""Points as places along the edges of a network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from pyproj import CRS

from byroad.network.frames import frame_coordinates, place_columns, with_geometry
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.kernels import in_parallel

if TYPE_CHECKING:
    import geopandas as gpd

SAME_PLACE = 0.01  # metres; points this close are one place, at distance 0
_WORTH_THREADS = 50_000  # rows


@dataclass(frozen=True, eq=False)
class Locations:
    """Where each point stands, and where it meets the network. All lengths are in metres."""

    xy: Floats  # n × 2 in the network's CRS; NaN without coordinates
    edge: Ints  # int32; -1 without coordinates or off the network
    offset: Floats  # along the edge, from its first node
    access: Floats  # from the point straight to the edge; NaN where there is none

    @staticmethod
    def joined(parts: Sequence[Locations]) -> Locations:
        """Put rows end to end. Of a line, only its middle is kept."""
        return Locations(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Locations)))

    def __len__(self) -> int:
        return len(self.edge)

    def __getitem__(self, rows: Ints | Bools | slice) -> Locations:
        parts: tuple[Any, ...] = self.xy, self.edge, self.offset, self.access
        if not isinstance(rows, np.ndarray) or rows.dtype.kind != "i":
            return Locations(*(part[rows] for part in parts))
        jobs = [partial(part.take, rows, 0) for part in parts]  # four times as fast as indexing in two dimensions
        return Locations(*(in_parallel(jobs) if len(rows) > _WORTH_THREADS else [job() for job in jobs]))

    @property
    def on_network(self) -> Bools:
        """Mark the points that are attached to an edge."""
        return self.edge >= 0

    @property
    def has_coordinates(self) -> Bools:
        """Mark the points that have a position, on the network or off it."""
        return ~np.isnan(self.xy[:, 0])


Points: TypeAlias = "pd.DataFrame | gpd.GeoSeries | ArrayLike | Locations"


def coordinates(points: Any, array_crs: CRS) -> tuple[Floats, CRS]:
    """Give x and y for each point (NaN where it has none), and their CRS. A shape stands for a point inside it."""
    if len(columns := place_columns(points)) == 2:
        return frame_coordinates(points, columns, array_crs)
    points = with_geometry(points, array_crs)
    if not hasattr(points, "crs"):
        return _from_array(points), array_crs
    if points.crs is None:
        raise ByroadError("The points have no CRS. Give it with --crs, or in Python with points.set_crs(...).")
    shapes = np.asarray(getattr(points, "geometry", points))  # points_from_xy gives a bare array of shapes
    xy = shapely.get_coordinates(shapes)
    if len(xy) != len(shapes) or shapely.get_type_id(shapes).any():
        xy = np.ascontiguousarray(shapely.bounds(shapely.point_on_surface(shapes))[:, :2])
    return _without_infinities(xy), points.crs


def shapes_of(points: Any, array_crs: CRS) -> Any:
    """Give each row's shape, or none at all for points that are bare coordinates."""
    if len(place_columns(points)) == 2:
        return np.empty(0, object)
    points = with_geometry(points, array_crs)
    return np.asarray(getattr(points, "geometry", points)) if hasattr(points, "crs") else np.empty(0, object)


def other_columns(table: Any, count: int) -> pd.DataFrame:
    """Give a GeoDataFrame's other columns, with text for names; for bare geometry or an array, just an index."""
    if isinstance(table, pd.DataFrame):
        kept = [at for at, dtype in enumerate(table.dtypes) if dtype.name != "geometry"]
        return pd.DataFrame(table).take(kept, axis=1).rename(columns=str) if kept else pd.DataFrame(index=table.index)
    return pd.DataFrame(index=table.index if isinstance(table, pd.Series) else pd.RangeIndex(count))


def _from_array(points: Any) -> Floats:
    try:
        xy = np.require(points, np.float64, ["C", "W", "E"])
    except (TypeError, ValueError):
        xy = np.empty(0)
    if xy.ndim != 2 or xy.shape[1] != 2:
        raise ByroadError(
            "Points must be a GeoDataFrame, a DataFrame with columns such as lon and lat, or an n × 2 array of x and y "
            "in the roads' CRS. For one point, give points.iloc[[row]] or [[x, y]]."
        )
    return _without_infinities(xy)


def _without_infinities(xy: Floats) -> Floats:
    return xy if np.isfinite(xy).all() else np.where(np.isfinite(xy).all(axis=1, keepdims=True), xy, np.nan)
