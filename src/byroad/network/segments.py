"""Locate lines, such as the segments of a traffic layer, on the roads that they follow (map matching).

A line is sampled at equal steps. Each sample may lie on any road that runs close by and the same
way, and the Viterbi algorithm picks one for each, so that a line doesn't hop between parallel roads.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from byroad.network.classes.roles import Frontage, Kind
from byroad.network.core import Graph
from byroad.network.crs import reproject
from byroad.network.locations import Locations, coordinates, shapes_of
from byroad.network.search.snap import snap
from byroad.network.shapes import edge_shapes, locations_along, positions
from byroad.support.arrays import Bools, Floats, Ints, ranges, starts_of

_SAMPLE_SPACING = 30.0  # metres
_SAMPLES = (3, 31)  # the fewest and the most for a line; always odd, so that one is its middle
_REACH = 25.0  # metres that a line may be drawn off its road
_WIDEST_SINE = np.sin(np.radians(50))  # a road at a wider angle is crossed, not followed
_CANDIDATES = 4
_BATCH = 20_000  # lines
# Costs of a match, in metres of distance.
_ANGLE_COST = 30.0  # times the sine of the angle between line and road
_MINOR_COST = 10.0  # of a path, service road or tunnel, which often runs beside or under the street that is meant
_HOP_COST = 2.0  # for each metre that the gap to the road changes between samples
_NO_ROAD_COST = 1000.0


@dataclass(frozen=True, eq=False)
class Segments(Locations):
    """Rows of which some are lines. Each is located at its middle, and has samples along its length."""

    samples: Locations  # row i has `starts[i]:starts[i + 1]`; a point is its own only sample
    starts: Ints

    def __getitem__(self, rows: Ints | Bools | slice) -> Segments:
        middles, counts = super().__getitem__(rows), np.diff(self.starts)[rows]
        samples = self.samples[ranges(self.starts[:-1][rows], counts)]
        return Segments(**vars(middles), samples=samples, starts=starts_of(counts))

    @property
    def sample_rows(self) -> Ints:
        """The row that each sample belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def mean(self, at_samples: Floats) -> Floats:
        """Average over each row's length, along the last axis."""
        return np.asarray(np.add.reduceat(at_samples, self.starts[:-1], axis=-1) / np.diff(self.starts))


def middles_of(locations: Locations) -> Locations:
    """Keep one location for each row, and forget any samples."""
    return Locations(locations.xy, locations.edge, locations.offset, locations.access)


def locate_shapes(network: Graph, points: Any) -> Locations:
    """Attach points and polygons to the streets that they front on, and lines to the roads that they follow."""
    if isinstance(points, Locations):
        return points
    xy, crs = coordinates(points, network.source_crs)
    located = snap(network, reproject(xy, crs, network.crs))
    shapes = shapes_of(points, network.source_crs)
    rows = np.flatnonzero(shapely.get_dimensions(shapes) == 1)
    if len(rows):
        lines = _in_metres(shapes[rows], crs, network.crs)
        is_long = shapely.length(lines) > 0
        rows, lines = rows[is_long], lines[is_long]
    if not len(rows):
        return located
    batches = [_follow_roads(network, lines[first : first + _BATCH]) for first in range(0, len(lines), _BATCH)]
    found, line_counts, line_middles = zip(*batches, strict=True)
    pool = Locations.joined([located, *found])
    counts, first, middle = np.ones(len(located), int), np.arange(len(located)), np.zeros(len(located), int)
    counts[rows], middle[rows] = np.concatenate(line_counts), np.concatenate(line_middles)
    first[rows] = len(located) + starts_of(counts[rows])[:-1]
    return Segments(**vars(pool[first + middle]), samples=pool[ranges(first, counts)], starts=starts_of(counts))


def _in_metres(lines: NDArray[Any], crs: CRS, metres: CRS) -> NDArray[Any]:
    """A line that has no place in that CRS shrinks to nothing."""
    lines = shapely.transform(lines, lambda xy: reproject(xy, crs, metres))
    xy, line = shapely.get_coordinates(lines, return_index=True)
    lines[line[~np.isfinite(xy).all(axis=1)]] = shapely.LineString()
    in_parts = shapely.get_type_id(lines) >= shapely.GeometryType.MULTILINESTRING
    lines[in_parts] = shapely.line_merge(lines[in_parts])  # parts come in any order
    return lines


def _follow_roads(network: Graph, lines: NDArray[Any]) -> tuple[Locations, Ints, Ints]:
    """Give the lines' samples, how many each line has, and which of them is nearest its middle."""
    lengths = shapely.length(lines)
    counts = (np.ceil(lengths / _SAMPLE_SPACING).clip(*_SAMPLES).astype(int)) | 1
    line, step = np.repeat(np.arange(len(lines)), counts), ranges(np.zeros_like(counts), counts)
    xy, heading = _sample(lines[line], (step + 0.5) * (lengths / counts)[line])
    edges, offsets, costs, gaps = _candidates(network, xy, heading)
    chosen = np.arange(len(xy)), _cheapest_paths(costs, gaps, counts)
    edge, offset = edges[chosen], offsets[chosen]

    # A line that mostly follows no road of the network fronts on the nearest ones, as points do.
    follows = (2 * np.bincount(line, edge >= 0) > counts)[line]
    matched, others = np.flatnonzero(follows & (edge >= 0)), np.flatnonzero(~follows)
    found = Locations.joined([locations_along(network, edge[matched], offset[matched]), snap(network, xy[others])])
    sample = np.concatenate([matched, others])
    reaches_roads = np.bincount(line[sample], found.on_network) > 0
    kept = np.flatnonzero(found.on_network | ~reaches_roads[line[sample]])
    kept = kept[np.argsort(sample[kept])]
    line, from_middle = line[sample[kept]], np.abs(step - counts[line] // 2)[sample[kept]]
    counts = np.bincount(line)
    starts = starts_of(counts)[:-1]
    return found[kept], counts, np.lexsort((from_middle, line))[starts] - starts


def _sample(lines: NDArray[Any], along: Floats) -> tuple[Floats, Floats]:
    """Give the point at a distance along each line, and the line's direction there."""
    before, xy, after = (
        shapely.get_coordinates(shapely.line_interpolate_point(lines, np.maximum(along + nudge, 0)))
        for nudge in (-0.5, 0, 0.5)
    )
    jumps_after = np.hypot(*(after - xy).T) > 0.51  # to the next part of the line
    return xy, _unit(np.where(jumps_after[:, None], xy - before, after - xy))


def _candidates(network: Graph, xy: Floats, heading: Floats) -> tuple[Ints, Floats, Floats, Floats]:
    """Give samples × candidates: the edge (-1 for none), the offset, the cost, and the vector to the road."""
    tree, points = network.cached(_edge_tree), shapely.points(xy)
    sample, edge = tree.query(points, "dwithin", _REACH)
    length = network.edge_length[edge]
    offset = np.minimum(shapely.line_locate_point(tree.geometries[edge], points[sample]), length)
    behind, here, ahead = (positions(network, edge, (offset + nudge).clip(0, length)) for nudge in (-2, 0, 2))
    road, gap = _unit(ahead - behind), here - xy[sample]
    sine = np.abs(road[:, 0] * heading[sample, 1] - road[:, 1] * heading[sample, 0])
    distance, roles = np.hypot(*gap.T), network.edge_roles[edge]
    is_minor = (roles.kind >= Kind.SERVICE) | (roles.frontage == Frontage.NONE)
    cost = distance + _ANGLE_COST * sine + _MINOR_COST * is_minor * np.minimum(distance, 1)

    pairs = np.flatnonzero(sine < _WIDEST_SINE)
    pairs = pairs[np.lexsort((edge[pairs], cost[pairs], sample[pairs]))]
    rank = np.arange(len(pairs)) - np.searchsorted(sample[pairs], sample[pairs])
    pairs, rank = pairs[rank < _CANDIDATES], rank[rank < _CANDIDATES]
    shape, at = (len(xy), _CANDIDATES), (sample[pairs], rank)
    edges, offsets, costs = np.full(shape, -1), np.zeros(shape), np.full(shape, _NO_ROAD_COST)
    gaps = np.zeros((*shape, 2))
    edges[at], offsets[at], costs[at], gaps[at] = edge[pairs], offset[pairs], cost[pairs], gap[pairs]
    return edges, offsets, costs, gaps


def _cheapest_paths(costs: Floats, gaps: Floats, counts: Ints) -> Ints:
    """Choose each sample's candidate by the Viterbi algorithm, for all lines at once."""
    first, totals, previous = starts_of(counts)[:-1], costs.copy(), np.zeros(costs.shape, int)
    steps = [first[counts > step] + step for step in range(1, counts.max())]
    for now in steps:
        hops = np.linalg.norm(gaps[now, :, None] - gaps[now - 1, None], axis=3)
        ways = totals[now - 1, None] + _HOP_COST * hops
        previous[now] = ways.argmin(axis=2)
        totals[now] += ways.min(axis=2)
    chosen: Ints = totals.argmin(axis=1)
    for now in reversed(steps):
        chosen[now - 1] = previous[now, chosen[now]]
    return chosen


def _edge_tree(network: Graph) -> shapely.STRtree:
    return shapely.STRtree(edge_shapes(network))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.hypot(*vectors.T), 1e-12)[:, None])
