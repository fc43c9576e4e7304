"""Attach points to edges (the paper's Algorithm 1, step 3)."""

import math

import numpy as np

from byroad.network.build.edges import exact_length
from byroad.network.classes.roles import Frontage
from byroad.network.core import Graph
from byroad.network.grid import SegmentGrid, cell_at, column_at, nearest_on_segment, row_at
from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Index, Ints
from byroad.support.kernels import in_chunks, kernel

ON_MOTORWAY = 5.0  # metres from the centre line within which a point lies on the carriageway
FRAGMENT_DETOUR = 100.0  # how much further away a connected street may be, and still win over a fragment
_ROUNDING = 1 + 1e-12
_FIRST_REACH = 0.3  # cells
_FRAGMENT_LENGTH = 250.0
_FRAGMENT_SHARE = 0.1  # of the largest piece, so that a small network isn't all fragments

_MOTORWAY, _NO_FRONTAGE, _FRAGMENT, _NO_EDGE = int(Frontage.MOTORWAY), int(Frontage.NONE), 4, 8


def edge_handicaps(network: Graph) -> Ints:
    """Flag what makes each edge a worse choice than a connected street. 0 means nothing does."""
    flags = network.edge_roles.frontage.copy()
    if network.n_pieces > 1:
        lengths = network.piece_lengths
        is_fragment = lengths < min(_FRAGMENT_LENGTH, _FRAGMENT_SHARE * lengths.max())
        flags[is_fragment.take(network.edge_piece)] |= _FRAGMENT
    return flags


def segment_handicaps(network: Graph) -> Ints:
    """Give each segment the flags of its edge, or one that says that it is in none."""
    return np.append(network.cached(edge_handicaps), np.int8(_NO_EDGE)).take(network.measures.segment_edge)


def snap(network: Graph, xy: Floats) -> Locations:
    """Locate points that are given in the network's own CRS."""
    found = Locations(xy, np.empty(len(xy), np.int32), np.empty(len(xy)), np.empty(len(xy)))
    segment_edge, vertex_offset, edge_length = network.measures
    roads = network.grid, network.xy, segment_edge, vertex_offset, edge_length, network.cached(segment_handicaps)
    order = network.grid.cells.order(xy)

    def work(start: int, stop: int) -> None:
        rows = order[start:stop]
        # Gathering first lets the processor fetch many scattered points at once.
        points = xy.take(rows, axis=0)
        _snap(
            *roads, float(network.max_access), points, rows, np.empty_like(rows), found.edge, found.offset, found.access
        )

    in_chunks(work, len(xy))
    return found


@kernel
def _snap(
    grid: SegmentGrid,
    xy: Floats,
    segment_edge: Ints,
    vertex_offset: Floats,
    edge_length: Floats,
    handicaps: Ints,
    max_access: float,
    points: Floats,
    rows: Ints,
    chosen: Ints,
    edges: Ints,
    offsets: Floats,
    accesses: Floats,
) -> None:
    """Widen a box of cells around each point until no better segment can lie outside it."""
    cells, starts, segments = grid
    for i in range(len(rows)):
        x, y = points[i, 0], points[i, 1]
        # The best segments without a handicap and with one. A score is a squared distance, handicap included.
        street: Index
        road: Index
        street, best, road, next_best = -1, math.inf, -1, math.inf
        reach, needed = 0.0, max_access if abs(x) + abs(y) < 1e12 else 0.0
        while reach < needed:
            reach = 3 * reach + (reach == 0) * _FIRST_REACH / cells.per_metre
            reach = needed if needed < reach else reach
            west, south = column_at(cells, x - reach), row_at(cells, y - reach)
            east, north = column_at(cells, x + reach), row_at(cells, y + reach)
            east, north = min(east, west + cells.width - 1), min(north, south + cells.height - 1)
            for row in range(south, north + 1):
                column = west
                while column <= east:  # a row's cells lie together, up to where the grid wraps
                    first, count = cell_at(cells, column, row), min(east, column | (cells.width - 1)) - column + 1
                    for slot in range(np.uint64(starts[first]), np.uint64(starts[first + count])):
                        other = np.uint32(segments[slot])
                        score, flags = nearest_on_segment(xy, other, x, y)[0], handicaps[other]
                        # Of equals the first wins, so that no tie depends on the grid.
                        if not flags:
                            street = other if (score < best) | ((score == best) & (other < street)) else street
                            best = score if score < best else best
                        elif score <= next_best and score <= max_access * max_access and not flags & _NO_EDGE:
                            gap = math.sqrt(score)
                            is_barred = (flags & _NO_FRONTAGE != 0) | ((flags & _MOTORWAY != 0) & (gap > ON_MOTORWAY))
                            extra = max_access * is_barred + FRAGMENT_DETOUR * (flags & _FRAGMENT != 0)
                            score = (gap + extra) * (gap + extra) if extra else score
                            if score < next_best or (score == next_best and other < road):
                                road, next_best = other, score
                    column += count
            needed = math.sqrt(best if best < next_best else next_best) * _ROUNDING
            needed = needed if needed < max_access else max_access
        is_street = best <= max_access * max_access and (best < next_best or (best == next_best and street < road))
        chosen[i] = street if is_street else road
    for i in range(len(rows)):  # a loop of its own lets the processor fetch many scattered edges at once
        segment, edge, offset, access = chosen[i], -1, math.nan, math.nan
        if segment >= 0:
            squared, share = nearest_on_segment(xy, np.uint32(segment), points[i, 0], points[i, 1])
            edge, access = segment_edge[segment], exact_length(math.sqrt(squared))
            dx, dy = xy[segment + 1, 0] - xy[segment, 0], xy[segment + 1, 1] - xy[segment, 1]
            offset = exact_length(vertex_offset[segment] + share * (dx * dx + dy * dy) ** 0.5)
            offset = offset if offset < edge_length[edge] else edge_length[edge]
        edges[rows[i]], offsets[rows[i]], accesses[rows[i]] = edge, offset, access
