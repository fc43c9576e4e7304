"""Close the small gaps of imprecisely drawn roads."""

import math
from typing import Any

import numpy as np

from byroad.network.build.junctions import Joined
from byroad.network.build.lines import Lines
from byroad.network.grid import SegmentGrid, cell_at, column_at, nearest_on_segment, row_at, with_segments
from byroad.support.arrays import Bools, Floats, Ints, inserted, shifts
from byroad.support.kernels import in_chunks, in_parallel, kernel

# A vertex in mid-line joins a near vertex only if its segment is this many metres long.
# Finely drawn lines would otherwise join by chance wherever one passes over the other.
_COARSELY_DRAWN = 10.0


def close_gaps(joined: Joined, levels: Ints, tolerance: float) -> tuple[Joined, int]:
    """Move line ends onto the lines that they nearly touch, and count them. `levels` has one entry a line."""
    closed, is_end = 0, _ends(joined)
    is_wanted = is_end.copy()
    is_wanted[joined.crowded[joined.lengths[joined.crowded] >= _COARSELY_DRAWN]] = True
    vertices: Ints = np.flatnonzero(is_wanted)
    # A second round joins the clusters that the first one formed, as where four ends all miss each other.
    for _ in range(2):
        vertices, segments = _find_gaps(joined, vertices, is_end, levels, tolerance)
        if not len(vertices):
            break
        were_ends = is_end[vertices]
        joined, moved, vertices = _move_across(joined, vertices, segments, tolerance)
        closed += moved
        is_end = np.zeros(len(joined.twin), bool)
        is_end[joined.twin[vertices[were_ends]]] = True
        vertices = np.unique(joined.twin[vertices]).astype(np.int64)
    return joined, closed


def _ends(joined: Joined) -> Bools:
    """Mark the vertices that stand for the end of some line."""
    is_end, starts = np.zeros(len(joined.twin), bool), joined.lines.starts
    is_end.put(joined.twin.take(starts[:-1]), True)
    is_end.put(joined.twin.take(starts[1:] - 1), True)
    return is_end


def _find_gaps(joined: Joined, vertices: Ints, is_end: Bools, levels: Ints, tolerance: float) -> tuple[Ints, Ints]:
    """Give those of the vertices that nearly touch a line, and that line's nearest segment."""
    lines, twin = joined.lines, joined.twin
    level = np.repeat(levels, np.diff(lines.starts)) if levels.any() else np.zeros(len(twin), levels.dtype)
    across = np.full(len(vertices), -1, np.int32)
    arrays = joined.grid, lines.xy, twin, joined.lengths, level, is_end, float(tolerance)
    in_chunks(lambda i, j: _nearest_foreign_segments(*arrays, vertices[i:j], across[i:j]), len(vertices), 5000)
    return vertices[across >= 0], across[across >= 0]


def _move_across(joined: Joined, vertices: Ints, segments: Ints, tolerance: float) -> tuple[Joined, int, Ints]:
    """Move each vertex to its segment; give the result, how many moved, and the vertices' new numbers.

    What others move to stays put, so that moves never chain.
    """
    xy, twin = joined.lines.xy, joined.twin
    start, span = xy[segments], xy[segments + 1] - xy[segments]
    share = (((xy[vertices] - start) * span).sum(axis=1) / joined.lengths[segments] ** 2).clip(0, 1)
    nearer_end = segments + (share > 0.5)
    at_vertex = np.hypot(*(xy[nearer_end] - xy[vertices]).T) <= tolerance
    goals = np.where(at_vertex[:, None], xy[nearer_end], start + share[:, None] * span)

    anchors: set[int] = set()
    moves: dict[int, int] = {}
    targets = np.where(at_vertex, twin[nearer_end], -1).tolist()
    for gap, (vertex, target) in enumerate(zip(vertices.tolist(), targets, strict=True)):
        if vertex not in anchors and target not in moves:
            moves[vertex] = gap
            anchors.add(target)
    gaps = np.array(list(moves.values()))
    splits = gaps[~at_vertex[gaps]]
    lines, before = joined.lines.with_vertices(segments[splits], goals[splits]), np.sort(segments[splits] + 1)
    renumbered: Ints = np.add(shifts(before, len(twin)), np.arange(len(twin), dtype=np.int32))
    does_move = np.zeros(len(twin), bool)
    does_move[vertices[gaps]] = True
    movers = np.flatnonzero(does_move.take(twin))
    lines.xy[renumbered[movers]] = goals[np.searchsorted(vertices, twin[movers])]
    changed = np.concatenate([renumbered[movers], before + np.arange(len(before))])
    fixed = renumbered[twin[nearer_end[gaps[at_vertex[gaps]]]]]
    return _rejoin(joined, lines, before, renumbered, fixed, changed), len(gaps), renumbered[vertices]


def _rejoin(old: Joined, lines: Lines, before: Ints, renumbered: Ints, fixed: Ints, changed: Ints) -> Joined:
    """Update the joins for a few `changed` vertices, which now lie on each other or on the `fixed` ones.

    Some of them are new, and stand `before` these old ones.
    """
    lengths = inserted(old.lengths, before, np.ones(len(before)))
    redrawn = np.union1d(changed, changed[changed > 0] - 1)
    redrawn = redrawn[lines.line_of(redrawn) == lines.line_of(redrawn + 1)]
    lengths[redrawn] = np.hypot(*(lines.xy[redrawn + 1] - lines.xy[redrawn]).T)

    def new_twins() -> Any:
        twin, touched = inserted(renumbered.take(old.twin), before, before), np.concatenate([fixed, changed])
        _, first, same = np.unique(lines.xy[touched].view(complex).ravel(), return_index=True, return_inverse=True)
        twin[touched] = touched[first[same]]
        return twin

    def new_grid() -> Any:
        grid = old.grid._replace(segments=renumbered.take(old.grid.segments))
        return with_segments(grid, lines.xy, lengths, redrawn[lengths[redrawn] > 0])

    grid, twin = in_parallel([new_grid, new_twins])
    return Joined(lines, twin, lengths, grid, renumbered[old.crowded])


@kernel
def _nearest_foreign_segments(
    grid: SegmentGrid,
    xy: Floats,
    twin: Ints,
    lengths: Floats,
    level: Ints,
    is_end: Bools,
    reach: float,
    vertices: Ints,
    across: Ints,
) -> None:
    cells, starts, segments = grid
    for i in range(len(vertices)):
        vertex = np.uint32(vertices[i])
        x, y = xy[vertex, 0], xy[vertex, 1]
        best = reach * reach
        for row in range(row_at(cells, y - reach), row_at(cells, y + reach) + 1):
            for column in range(column_at(cells, x - reach), column_at(cells, x + reach) + 1):
                cell = cell_at(cells, column, row)
                for slot in range(np.uint64(starts[cell]), np.uint64(starts[cell + 1])):
                    segment = np.uint32(segments[slot])
                    # `|` and `&` don't branch, which makes this test of the bounding box almost free.
                    x0, y0 = xy[segment, 0] - x, xy[segment, 1] - y
                    x1, y1 = xy[segment + 1, 0] - x, xy[segment + 1, 1] - y
                    beside = ((x0 > reach) & (x1 > reach)) | ((x0 < -reach) & (x1 < -reach))
                    beside |= ((y0 > reach) & (y1 > reach)) | ((y0 < -reach) & (y1 < -reach))
                    if beside | (twin[segment] == vertex) | (twin[segment + 1] == vertex):
                        continue
                    squared, share = nearest_on_segment(xy, segment, x, y)
                    if not squared <= best or level[segment] != level[vertex]:
                        continue
                    end = segment + 1 if share > 0.5 else segment
                    to_end = math.hypot(xy[end, 0] - x, xy[end, 1] - y)
                    if to_end > reach and not is_end[vertex]:
                        continue
                    # The vertex's own line, a few fine steps on, is no other road.
                    step = 1 if end > vertex else -1
                    walked, at = 0.0, np.int64(vertex)
                    while at != end and walked <= 3 * reach:
                        length = lengths[at if step > 0 else at - 1]
                        walked += length if length > 0 else math.inf
                        at += step
                    if walked > 3 * reach:
                        best, across[i] = squared, segment
