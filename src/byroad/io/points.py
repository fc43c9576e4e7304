"""Read a file of points."""

from pathlib import Path

import geopandas as gpd

from byroad.io.tables import read_table


def read_points(
    path: str | Path, *, x: str | None = None, y: str | None = None, crs: str | None = None, layer: str | None = None
) -> gpd.GeoDataFrame:
    """Read a table with coordinates."""
    table = read_table(path)
    return gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table[x or "lon"], table[y or "lat"]), crs=crs or 4326)
