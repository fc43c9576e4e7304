"""The generated grid: 700 × 700 jittered nodes, 100 m blocks, and 2% of the edges removed."""

import geopandas as gpd
import numpy as np
import shapely

SIDE = 700
BLOCK = 100.0
CORNER = np.array([465_000.0, 5_600_000.0])
CRS = "EPSG:32631"


def grid_segments(side, block, rng):
    """Give a jittered grid's edges as an edges × 2 × 2 array, with its corner at 0, 0."""
    nodes = np.stack(np.meshgrid(np.arange(side), np.arange(side)), axis=-1) + rng.uniform(-0.2, 0.2, (side, side, 2))
    pairs = (nodes[:, :-1], nodes[:, 1:]), (nodes[:-1], nodes[1:])
    segments = block * np.concatenate([np.stack(pair, axis=2).reshape(-1, 2, 2) for pair in pairs])
    return segments[rng.random(len(segments)) >= 0.02]


def grid_roads(side=SIDE):
    segments = CORNER + grid_segments(side, BLOCK, np.random.default_rng(0))
    return gpd.GeoDataFrame(geometry=shapely.linestrings(segments), crs=CRS)


def grid_points(count, seed, side=SIDE):
    """Give uniform points as a count × 2 array, and a value for each."""
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, (side - 1) * BLOCK, (count, 2))
    return CORNER + xy, 100 + 20 * np.sin(xy / 3000).sum(axis=1) + rng.normal(0, 5, count)
