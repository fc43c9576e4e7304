"""Join lines at their shared vertices and, on request, where they cross."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import shapely

from byroad.network.build.lines import Lines
from byroad.network.grid import Cells, SegmentGrid, cell_at, column_at, index_segments, lay_out_cells, row_at
from byroad.support.arrays import Bools, Floats, Ints, read_only
from byroad.support.kernels import in_chunks, in_parallel, kernel

_VERTEX_CELL = 0.37  # of a segments' cell; no simple fraction, or a regular grid of streets would wrap onto itself


@dataclass(frozen=True, eq=False)
class Joined:
    """Lines whose vertices know which of them are one point."""

    lines: Lines
    twin: Ints  # for each vertex, one vertex that stands for all at that point
    lengths: Floats  # of the segment that starts at each vertex; 0 at a line's end
    grid: SegmentGrid
    crowded: Ints  # the vertices that have another within the tolerance


def join_shared_vertices(lines: Lines, tolerance: float = 0.0) -> Joined:
    """Join vertices that have the same node id or, without ids, the same coordinates, and note near misses."""
    lengths = _line_lengths(lines)
    cells = lay_out_cells(read_only(lines.xy), lengths)
    jobs: list[Callable[[], Any]] = [
        partial(index_segments, cells, lines.xy, lengths),
        partial(_twins, cells, lines, tolerance),
    ]
    grid, (twin, crowded) = in_parallel(jobs)
    return Joined(lines, twin, lengths, grid, crowded)


def segment_lengths(xy: Floats) -> Floats:
    """Give the distance from each vertex to the next."""
    lengths = np.zeros(len(xy))
    points = xy.view(np.complex128).ravel()
    in_chunks(lambda i, j: np.abs(points[i + 1 : j + 1] - points[i:j], out=lengths[i:j]), len(xy) - 1, 50_000)
    return lengths


def find_crossings(joined: Joined, levels: Ints, some: Ints, others: Ints) -> tuple[Ints, Ints, Floats]:
    """Give the pairs of `some` and `others` that cross without a shared vertex, and where. Both are segments.

    `levels` has an entry for each row of the road table. Lines on two levels don't cross.
    """
    lines = joined.lines
    shapes, other_shapes = (shapely.linestrings(lines.xy[np.column_stack([each, each + 1])]) for each in (some, others))
    one, other = shapely.STRtree(other_shapes).query(shapes, predicate="crosses")
    keep = levels[lines.row[lines.line_of(some[one])]] == levels[lines.row[lines.line_of(others[other])]]
    one, other = one[keep], other[keep]
    return some[one], others[other], shapely.get_coordinates(shapely.intersection(shapes[one], other_shapes[other]))


def join_at_crossings(joined: Joined, levels: Ints, tolerance: float) -> Joined:
    """Give crossing lines a shared vertex."""
    segments = np.flatnonzero(joined.lengths)
    one, other, xy = find_crossings(joined, levels, segments, segments)
    one, other, xy = one[one < other], other[one < other], xy[one < other]
    lines = replace(joined.lines, node_ids=None).with_vertices(np.concatenate([one, other]), np.concatenate([xy, xy]))
    return join_shared_vertices(lines, tolerance)


def _line_lengths(lines: Lines) -> Floats:
    """Give `segment_lengths`, with 0 from one line's end to the next line."""
    lengths = segment_lengths(lines.xy)
    lengths[lines.starts[1:] - 1] = 0
    return lengths


def _twins(cells: Cells, lines: Lines, tolerance: float) -> tuple[Ints, Ints]:
    """Give each vertex's twin, and the crowded vertices."""
    is_crowded = np.zeros(len(lines.xy), bool)
    if lines.node_ids is None:
        fine = cells._replace(per_metre=1 / max(_VERTEX_CELL / cells.per_metre, 2 * tolerance))
        twin, latest = np.empty(len(lines.xy), np.int32), np.full(fine.width * fine.height, -1, np.int32)
        _match_vertices(fine, lines.xy, float(tolerance), latest, np.empty_like(twin), twin, is_crowded)
    else:
        _, first, same = np.unique(lines.node_ids, return_index=True, return_inverse=True)
        twin = first[same].astype(np.int32)
    return twin, np.flatnonzero(is_crowded)


@kernel
def _match_vertices(
    cells: Cells, xy: Floats, reach: float, latest: Ints, earlier: Ints, twin: Ints, is_crowded: Bools
) -> None:
    """Chain each cell's distinct vertices from `latest` through `earlier`."""
    for vertex in range(len(xy)):
        x, y = xy[vertex, 0], xy[vertex, 1]
        west, east = column_at(cells, x - reach), column_at(cells, x + reach)
        south, north = row_at(cells, y - reach), row_at(cells, y + reach)
        twin[vertex], column, row, is_near = vertex, west, south, False
        while row <= north:  # nearly always one cell
            other = latest[np.uint32(cell_at(cells, column, row))]
            while other >= 0:
                if (abs(xy[other, 0] - x) <= reach) & (abs(xy[other, 1] - y) <= reach):
                    if xy[other, 0] == x and xy[other, 1] == y:
                        twin[vertex], row = other, north + 1
                        break
                    is_crowded[other] = is_near = True
                other = earlier[other]
            column, row = west if column == east else column + 1, row + (column == east)
        if twin[vertex] == vertex:
            cell = np.uint32(cell_at(cells, column_at(cells, x), row_at(cells, y)))
            earlier[vertex], latest[cell], is_crowded[vertex] = latest[cell], vertex, is_near
