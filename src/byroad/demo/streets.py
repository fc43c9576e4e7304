"""Draw the streets of a generated town, in metres from its market square."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import geopandas as gpd
import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from shapely.ops import split

from byroad.support.arrays import Bools, Floats, Ints

_HALF_AXES = np.array([1900.0, 1250.0])
_BANK = 32.0  # from the middle of the river to its quays
MARKET = np.array([-120.0, 130.0])
_SPOKES = {"Harbour Road": 22, "Abbey Road": 68, "North Road": 118, "West Road": 166, "Old Bridge Road": 268}  # degrees
_TREES = ("Ash", "Beech", "Birch", "Elm", "Hazel", "Holly", "Larch", "Maple", "Oak", "Pine", "Rowan", "Willow")
_PLACES = ("bank", "brook", "croft", "dale", "field", "gate", "hill", "mead", "ridge", "wood")
_ENDINGS = ("Street", "Lane", "Row", "Way", "Walk", "Close")


def draw_streets(rng: np.random.Generator) -> tuple[gpd.GeoDataFrame, shapely.Polygon]:
    """Give the streets, each running from one junction to the next, and the river."""
    east = np.arange(-2600.0, 2600, 20)
    north = (
        (290 + 70 * np.sin(east / 500 + 1)) * np.sin(east / 215 - 0.6 + 0.5 * np.sin(east / 610)) + 0.12 * east - 260
    )
    course = shapely.LineString(np.column_stack([east, north]))
    valley = course.buffer(_BANK)
    outline = shapely.Polygon(_ring(1.0))
    main = _main_roads()
    quays = [course.offset_curve(side * _BANK).intersection(outline) for side in (1, -1)]
    land = outline.difference(valley).difference(shapely.union_all(list(main.values())).buffer(0.01))
    cuts = [cut for district in land.geoms for cut in _subdivide(district, rng)]

    names = [f"{tree}{place} {ending}" for tree, place, ending in product(_TREES, _PLACES, _ENDINGS)]
    drawn = gpd.GeoDataFrame(
        {
            "name": [*main, "North Quay", "South Quay", *rng.choice(names, len(cuts))],
            "road_class": ["main"] * len(main) + ["quay"] * 2 + ["street"] * len(cuts),
        },
        geometry=[*main.values(), *quays, *cuts],
    )
    streets = _thin_out(_split_at_junctions(drawn), rng)
    river = course.buffer(_BANK - 11).intersection(shapely.Polygon(_ring(1.12)))
    return streets.set_geometry(_bend(streets.geometry.to_numpy())), _bend(river)


def number_ends(streets: gpd.GeoDataFrame) -> tuple[Ints, Floats]:
    """Give each street's two junctions, and where each junction lies."""
    ends = shapely.get_point(streets.geometry.to_numpy()[:, None], [0, -1])
    xy, junctions = np.unique(shapely.get_coordinates(ends), axis=0, return_inverse=True)
    return junctions.reshape(-1, 2), xy


def street_graph(ends: Ints, weights: Floats, n_junctions: int) -> coo_array:
    """Give the weights as a sparse matrix between junctions."""
    return coo_array((weights, tuple(ends.T.astype(np.int32))), shape=(n_junctions, n_junctions))


def _ring(share: float) -> Floats:
    angle = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    radius = share * (1 + 0.07 * np.sin(3 * angle + 1) + 0.04 * np.sin(5 * angle))
    return np.column_stack([np.cos(angle) * radius * _HALF_AXES[0], np.sin(angle) * radius * _HALF_AXES[1]])


def _main_roads() -> dict[str, shapely.Geometry]:
    """Lay a ring road and spokes from the market square. They hold the only three bridges."""
    countryside = shapely.Polygon(_ring(1.1))
    roads = {"Ring Road": shapely.LinearRing(_ring(0.6))}
    for name, degrees in _SPOKES.items():
        heading = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
        roads[name] = shapely.LineString([MARKET, MARKET + 3000 * heading]).intersection(countryside)
    return roads


def _subdivide(block: shapely.Polygon, rng: np.random.Generator) -> Iterator[shapely.LineString]:
    """Cut a block across its length, again and again; blocks are smallest in the old centre."""
    centre = shapely.get_coordinates(block.centroid)[0]
    if block.area < rng.uniform(0.7, 1.4) * (6500 + 9 * np.hypot(*(centre - MARKET))):
        return
    sides = np.diff(shapely.get_coordinates(block.oriented_envelope)[:3], axis=0)
    across, along = sides[np.argsort(np.hypot(*sides.T))]
    middle, reach = centre + rng.uniform(-0.12, 0.12) * along, across + rng.normal(0, 0.03) * along
    knife = shapely.LineString([middle - reach, middle + reach])
    parts = split(block, knife).geoms
    if len(parts) > 1:
        yield knife.intersection(block.buffer(0.5))  # a little too long, so that it surely meets the street around
        for part in parts:
            yield from _subdivide(part, rng)


def _split_at_junctions(drawn: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    pieces = shapely.get_parts(shapely.line_merge(shapely.union_all(drawn.geometry, grid_size=0.01)))
    middles = shapely.line_interpolate_point(pieces, 0.5, normalized=True)
    source = drawn.sindex.nearest(middles, return_all=False)[1]
    return drawn.iloc[source].reset_index(drop=True).set_geometry(pieces)


def _thin_out(streets: gpd.GeoDataFrame, rng: np.random.Generator) -> gpd.GeoDataFrame:
    """Close some side streets, more of them in the suburbs, so that places near by can be far apart by road."""
    ends, xy = number_ends(streets)
    is_side, lengths = (streets["road_class"] == "street").to_numpy(), streets.length.to_numpy()
    remoteness = np.hypot(*(xy[ends].mean(axis=1) / _HALF_AXES).T)
    is_dead_end = np.bincount(ends.ravel())[ends].min(axis=1) == 1
    is_stub = is_dead_end & (lengths < np.where(is_side, rng.uniform(25, 130, len(ends)), 25))
    is_spare = ~_spanning(ends, (is_side & (lengths > 30)) + rng.uniform(0.1, 1, len(ends)), len(xy))
    closed = is_side & is_spare & (rng.uniform(size=len(ends)) < 0.15 + 0.65 * remoteness)
    keep = ~(closed | is_stub)
    piece = connected_components(street_graph(ends[keep], np.ones(keep.sum()), len(xy)), directed=False)[1]
    return streets[keep & (piece[ends[:, 0]] == np.bincount(piece).argmax())].reset_index(drop=True)


def _spanning(ends: Ints, costs: Floats, n_junctions: int) -> Bools:
    """Mark the cheapest streets that between them reach every junction."""
    return np.isin(costs, minimum_spanning_tree(street_graph(ends, costs, n_junctions)).data)


def _bend(shapes: shapely.Geometry) -> shapely.Geometry:
    """Warp the whole plan smoothly, which curves every street and keeps every junction."""

    def warp(xy: Floats) -> Floats:
        x, y = xy.T
        east = 70 * np.sin(y / 330 + x / 900) + 15 * np.sin(y / 85 + x / 190 + 1)
        north = 60 * np.sin(x / 380 - y / 700 + 2) + 15 * np.sin(x / 95 - y / 170)
        return np.column_stack([x + east, y + north])

    return shapely.transform(shapely.segmentize(shapes, 15), warp)
