"""Known points in order along the edges, and the sorted lists of neighbours that they compete for."""

from typing import NamedTuple

import numpy as np

from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Index, Ints, read_only
from byroad.support.kernels import group_by, in_chunks, kernel, subkernel


class Neighbours(NamedTuple):
    """Each query's neighbours, nearest first; inf and -1 where no more are in reach."""

    distances: Floats
    rows: Ints

    def take(self, queries: Ints | slice) -> "Neighbours":
        """Keep some of the queries."""
        return Neighbours(self.distances[queries], self.rows[queries])


class SortedPoints(NamedTuple):
    """The known points in order along each edge: edge e's are at `starts[e]:starts[e + 1]`."""

    starts: Ints
    rows: Ints
    offset: Floats
    access: Floats
    run: Ints  # at each end of a run of points at one spot, such as a block of flats: its length


def no_neighbours(count: int, k: int) -> Neighbours:
    """Give empty lists."""
    return Neighbours(np.full((count, k), np.inf), np.full((count, k), -1, np.int32))


def order_along_edges(known: Locations, tiebreak: Floats) -> Ints:
    """Order points that are all on the network by edge, offset and access, then by `tiebreak`, then as they came."""
    return sort_along_edges(known, int(known.edge.max(initial=0)) + 1, tiebreak).rows


def sort_along_edges(known: Locations, n_edges: int, tiebreak: Floats | None = None) -> SortedPoints:
    """Order points that are all on the network."""
    ties = read_only(np.ascontiguousarray(known.access if tiebreak is None else tiebreak, float).view())
    starts, rows = group_by(known.edge, n_edges)
    points = SortedPoints(starts, rows, np.empty(len(rows)), np.empty(len(rows)), np.empty_like(rows))

    def work(first: int, last: int) -> None:
        span = slice(starts[first], starts[last])
        points.offset[span], points.access[span] = known.offset.take(rows[span]), known.access.take(rows[span])
        _shell_sort(points, ties, first, last)

    in_chunks(work, n_edges, smallest=2000)
    return points


@kernel
def _shell_sort(points: SortedPoints, ties: Floats, first: int, last: int) -> None:
    """Sort each edge's points by offset, access, `ties` and row, and mark the runs."""
    starts, rows, offsets, accesses, runs = points
    for edge in range(first, last):
        low, high = starts[edge], starts[edge + 1]
        gap = (high - low) // 4 + 1
        while gap:
            for i in range(low + gap, high):
                offset, access, row, at = offsets[i], accesses[i], rows[i], i
                while at - gap >= low:
                    other = at - gap
                    lead = offset - offsets[other]
                    if lead == 0:
                        lead = access - accesses[other]
                    if lead == 0:
                        lead = ties[row] - ties[rows[other]]
                    if lead > 0 or (lead == 0 and row > rows[other]):
                        break
                    offsets[at], accesses[at], rows[at], at = offsets[other], accesses[other], rows[other], other
                offsets[at], accesses[at], rows[at] = offset, access, row
            gap = gap * 2 // 5 if gap != 2 else 1
        begun = low
        for i in range(low, high):
            if i + 1 == high or offsets[i + 1] != offsets[i] or accesses[i + 1] != accesses[i]:
                runs[begun] = runs[i] = i + 1 - begun
                begun = i + 1


@subkernel
def offer(distances: Floats, rows: Ints, owner: Index, count: int, distance: float, row: int, since: float) -> int:
    """Put a point in its place in one sorted list, which has `count` entries or fewer, and give the new count.

    If the point is there already, it is at `since` or further. Give 0 if it is there and as near, and -1 if it
    is too far to get in.
    """
    last = rows.shape[1] - 1
    if distance > distances[owner, last] or (distance == distances[owner, last] and row > rows[owner, last]):
        return -1
    at, slot = count if count < last else last, count - 1
    while slot >= 0 and distances[owner, slot] >= since:
        if rows[owner, slot] == row:
            if distances[owner, slot] <= distance:
                return 0
            at, count = slot, count - 1
            break
        slot -= 1
    while at > 0 and (
        distances[owner, at - 1] > distance or (distances[owner, at - 1] == distance and rows[owner, at - 1] > row)
    ):
        distances[owner, at], rows[owner, at] = distances[owner, at - 1], rows[owner, at - 1]
        at -= 1
    distances[owner, at], rows[owner, at] = distance, row
    longer: int = count + (count <= last)
    return longer
