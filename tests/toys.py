"""Small networks and points for tests, in metres."""

import geopandas as gpd
import numpy as np
import shapely

import byroad

CRS = "EPSG:32631"
ORIGIN = np.array([500_000.0, 5_600_000.0])


def roads(*lines, **columns):
    return gpd.GeoDataFrame(columns, geometry=[shapely.LineString(ORIGIN + line) for line in lines], crs=CRS)


def network(*lines, **options):
    return byroad.Network.from_lines(roads(*lines), **options)


def points(*xy, **columns):
    return gpd.GeoDataFrame(columns, geometry=shapely.points(ORIGIN + np.reshape(xy, (-1, 2))), crs=CRS)


def block_lines(side=8, block=100):
    """The streets of side × side junctions, each drawn whole with a vertex at every junction."""
    ticks = np.arange(side) * block
    return [[(x, y) for x in ticks] for y in ticks] + [[(x, y) for y in ticks] for x in ticks]


def town(count=300, side=8, seed=0):
    """A grid of streets, and homes whose `price` rises to the east and with their `area`."""
    rng = np.random.default_rng(seed)
    xy, area = rng.uniform(0, (side - 1) * 100, (count, 2)), rng.uniform(50, 200, count).round()
    price = (1000 + 2 * xy[:, 0]) * area * rng.lognormal(0, 0.1, count)
    return network(*block_lines(side)), points(*xy, area=area, price=price)
