"""Attach points to edges (the paper's Algorithm 1, step 3)."""

import math

import numpy as np

from byroad.network.build.edges import exact_length
from byroad.network.classes.roles import Frontage
from byroad.network.core import Graph
from byroad.network.grid import SegmentGrid, cell_at, column_at, nearest_on_segment, row_at
from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Ints
from byroad.support.kernels import in_chunks, kernel

ON_MOTORWAY = 5.0  # metres from the centre line within which a point lies on the carriageway
FRAGMENT_DETOUR = 100.0  # how much further away a connected street may be, and still win over a fragment
_ROUNDING = 1 + 1e-12
_FRAGMENT_LENGTH = 250.0
_FRAGMENT_SHARE = 0.1  # of the largest piece, so that a small network isn't all fragments

_MOTORWAY, _NO_FRONTAGE, _FRAGMENT = int(Frontage.MOTORWAY), int(Frontage.NONE), 4


def edge_handicaps(network: Graph) -> Ints:
    """Flag what makes each edge a worse choice than a connected street. 0 means nothing does."""
    flags = network.edge_roles.frontage.copy()
    if network.n_pieces > 1:
        lengths = network.piece_lengths
        is_fragment = lengths < min(_FRAGMENT_LENGTH, _FRAGMENT_SHARE * lengths.max())
        flags[is_fragment[network.edge_piece]] |= _FRAGMENT
    return flags


def snap(network: Graph, xy: Floats) -> Locations:
    """Locate points that are given in the network's own CRS."""
    found = Locations(xy, np.empty(len(xy), np.int32), np.empty(len(xy)), np.empty(len(xy)))
    segment_edge, vertex_offset, edge_length = network.measures
    roads = network.grid, network.xy, segment_edge, vertex_offset, edge_length, network.cached(edge_handicaps)
    order = network.grid.cells.order(xy)

    def work(start: int, stop: int) -> None:
        rows = order[start:stop]
        # Gathering first lets the processor fetch many scattered points at once.
        points = xy.take(rows, axis=0)
        _snap(*roads, float(network.max_access), points, rows, found.edge, found.offset, found.access)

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
    edges: Ints,
    offsets: Floats,
    accesses: Floats,
) -> None:
    """Widen a box of cells around each point, a side at a time, until no better segment can lie outside it."""
    cells, starts, segments = grid
    for i in range(len(rows)):
        x, y = points[i, 0], points[i, 1]
        chosen, best, best_share, best_squared = -1, math.inf, 0.0, 0.0
        reach = max_access if abs(x) + abs(y) < 1e12 else -1.0
        west = east = low_column = high_column = column_at(cells, x)
        south = north = low_row = high_row = row_at(cells, y)
        across, up = (x - cells.west) * cells.per_metre, (y - cells.south) * cells.per_metre
        while reach >= 0:
            for row in range(low_row, high_row + 1):
                for column in range(low_column, high_column + 1):
                    cell = cell_at(cells, column, row)
                    for slot in range(starts[cell], starts[cell + 1]):
                        segment = segments[slot]
                        squared, share = nearest_on_segment(xy, segment, x, y)
                        if squared > reach * reach * _ROUNDING or segment_edge[segment] < 0:
                            continue
                        score, flags = math.sqrt(squared), handicaps[segment_edge[segment]]
                        if flags:
                            if flags & _NO_FRONTAGE or (flags & _MOTORWAY and score > ON_MOTORWAY):
                                score += max_access
                            if flags & _FRAGMENT:
                                score += FRAGMENT_DETOUR
                        if score < best or (score == best and segment < chosen):  # so that no tie depends on the grid
                            chosen, best, best_share, best_squared = segment, score, share, squared
                            reach = score if score < reach else reach
            to_west, to_east, to_south, to_north = across - west, east + 1 - across, up - south, north + 1 - up
            sideways, upright = min(to_west, to_east), min(to_south, to_north)
            sideways = math.inf if east - west + 1 >= cells.width else sideways
            upright = math.inf if north - south + 1 >= cells.height else upright
            if min(sideways, upright) > reach * cells.per_metre:
                break
            low_column, high_column, low_row, high_row = west, east, south, north
            if sideways <= upright and to_west <= to_east:
                west = low_column = high_column = west - 1
            elif sideways <= upright:
                east = low_column = high_column = east + 1
            elif to_south <= to_north:
                south = low_row = high_row = south - 1
            else:
                north = low_row = high_row = north + 1
        edge, offset, access = -1, math.nan, math.nan
        if chosen >= 0:
            edge, access = segment_edge[chosen], exact_length(math.sqrt(best_squared))
            dx, dy = xy[chosen + 1, 0] - xy[chosen, 0], xy[chosen + 1, 1] - xy[chosen, 1]
            offset = exact_length(vertex_offset[chosen] + best_share * (dx * dx + dy * dy) ** 0.5)
            offset = offset if offset < edge_length[edge] else edge_length[edge]
        edges[rows[i]], offsets[rows[i]], accesses[rows[i]] = edge, offset, access
