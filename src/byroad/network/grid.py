"""A uniform grid of road segments, for finding those near a point.

The grid wraps around, like a hash table: its cells suit the roads' own scale, and the empty sea
between two towns costs no memory.
"""

import math
from typing import NamedTuple

import numpy as np

from byroad.support.arrays import Floats, Index, Ints, inserted, ranges, read_only, shifts
from byroad.support.kernels import group_by, kernel, subkernel

_SMALLEST_CELL = 48.0  # metres; however finely roads are drawn, they are seldom closer together
_MOST_CELLS_PER_SEGMENT = 3


class Cells(NamedTuple):
    """The layout of the grid. Its width and height are powers of two, so that a mask wraps it."""

    west: float
    south: float
    per_metre: float
    width: int
    height: int

    def order(self, xy: Floats) -> Ints:
        """Sort points by cell, so that work on them stays in the processor's cache."""
        keys = np.empty(len(xy), np.int32)
        coarseness = max(0, (self.width * self.height // max(len(xy), 1)).bit_length() - 1)
        _cell_keys(self, read_only(xy.view()), coarseness, keys)
        return group_by(keys, (self.width * self.height >> coarseness) + 1)[1]


class SegmentGrid(NamedTuple):
    """The segments that cross cell c are `segments[starts[c]:starts[c + 1]]`."""

    cells: Cells
    starts: Ints
    segments: Ints


def index_segments(cells: Cells, xy: Floats, lengths: Floats) -> SegmentGrid:
    """Index the segments from vertex i to i + 1 whose length is positive."""
    crossed, segments = _crossings(cells, xy, lengths, np.flatnonzero(lengths > 0))
    starts, order = group_by(crossed, cells.width * cells.height)
    return read_only(SegmentGrid(cells, starts, segments.take(order)))


def with_segments(grid: SegmentGrid, xy: Floats, lengths: Floats, redrawn: Ints) -> SegmentGrid:
    """Add a few segments that are new or have moved. Their old entries do no harm."""
    crossed, segments = _crossings(grid.cells, xy, lengths, redrawn)
    order = np.argsort(crossed, kind="stable")
    added = shifts(crossed[order] + 1, len(grid.starts))
    segments = inserted(grid.segments, grid.starts[crossed[order]], segments[order])
    return read_only(SegmentGrid(grid.cells, grid.starts + added, segments))


def segments_beside(grid: SegmentGrid, xy: Floats, lengths: Floats, some: Ints) -> Ints:
    """Give the segments that share a cell with some others."""
    cells = np.unique(_crossings(grid.cells, xy, lengths, some)[0])
    return np.unique(grid.segments[ranges(grid.starts[cells], grid.starts[cells + 1] - grid.starts[cells])])


def _crossings(cells: Cells, xy: Floats, lengths: Floats, wanted: Ints) -> tuple[Ints, Ints]:
    """List each cell that a segment crosses, and beside it that segment."""
    most = int(2 * lengths.take(wanted).sum() * cells.per_metre) + 3 * len(wanted)
    crossed, segments = np.empty((2, most), np.int32)
    count = _rasterise(cells, read_only(xy), wanted, crossed, segments)
    return crossed[:count], segments[:count]


def lay_out_cells(xy: Floats, lengths: Floats) -> Cells:
    """Choose cells about as wide as a segment is long."""
    sample = xy[:: max(1, len(xy) // 2000)].T.copy()
    (west, south), span = sample.min(axis=1), np.ptp(sample, axis=1)
    count = max(1, int(np.count_nonzero(lengths > 0)))
    size = max(lengths.sum() / count, min(_SMALLEST_CELL, span.max() / math.sqrt(count)), 1e-3)
    width, height = (1 << int(extent / size).bit_length() for extent in span)
    while width * height > _MOST_CELLS_PER_SEGMENT * count + 1024:
        width, height = (width // 2, height) if width > height else (width, height // 2)
    return Cells(float(west), float(south), float(1 / size), width, height)


@subkernel
def column_at(cells: Cells, x: float) -> int:
    """Give the column of cells at x, before wrapping."""
    return math.floor((x - cells.west) * cells.per_metre)


@subkernel
def row_at(cells: Cells, y: float) -> int:
    """Give the row of cells at y, before wrapping."""
    return math.floor((y - cells.south) * cells.per_metre)


@subkernel
def cell_at(cells: Cells, column: int, row: int) -> int:
    """Wrap a column and row into a cell number."""
    return (row & (cells.height - 1)) * cells.width + (column & (cells.width - 1))


@subkernel
def nearest_on_segment(xy: Floats, segment: Index, x: float, y: float) -> tuple[float, float]:
    """Give the squared distance to a segment, and how far along it (0 to 1) the nearest point lies."""
    east, north = xy[segment + 1, 0] - xy[segment, 0], xy[segment + 1, 1] - xy[segment, 1]
    dx, dy = x - xy[segment, 0], y - xy[segment, 1]
    share = (dx * east + dy * north) / (east * east + north * north)
    share = (share + abs(share)) / 2  # clips to 0 and then to 1 with no branch, which would often be mispredicted
    share = 1 - (1 - share + abs(1 - share)) / 2
    dx, dy = dx - share * east, dy - share * north
    return dx * dx + dy * dy, share


@kernel
def _cell_keys(cells: Cells, xy: Floats, coarseness: int, keys: Ints) -> None:
    for i in range(len(xy)):
        keys[i] = cell_at(cells, column_at(cells, xy[i, 0]), row_at(cells, xy[i, 1])) >> coarseness


@kernel
def _rasterise(cells: Cells, xy: Floats, wanted: Ints, crossed: Ints, segments: Ints) -> int:
    count = 0
    for i in range(len(wanted)):
        segment = np.uint32(wanted[i])
        x, y, end_x, end_y = xy[segment, 0], xy[segment, 1], xy[segment + 1, 0], xy[segment + 1, 1]
        column, row = column_at(cells, x), row_at(cells, y)
        across, up = column_at(cells, end_x) - column, row_at(cells, end_y) - row
        if abs(across) + abs(up) <= 1:  # as most are
            crossed[count], crossed[count + 1] = cell_at(cells, column, row), cell_at(cells, column + across, row + up)
            segments[count] = segments[count + 1] = segment
            count += 1 + abs(across + up)
            continue
        if y > end_y:
            x, y, end_x, end_y = end_x, end_y, x, y
        entered, last_row = column_at(cells, x), row_at(cells, end_y)
        for row in range(row_at(cells, y), last_row + 1):
            exit_x = end_x
            if row < last_row:
                exit_x = x + (end_x - x) * (cells.south + (row + 1) / cells.per_metre - y) / (end_y - y)
            left = column_at(cells, exit_x)
            low, high = (entered, left) if entered < left else (left, entered)
            for column in range(low, high + 1):
                crossed[count], segments[count] = cell_at(cells, column, row), segment
                count += 1
            entered = left
    return count
