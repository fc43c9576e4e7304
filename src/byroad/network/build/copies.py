"""Find the lines that repeat another, as where a file has one for each direction of travel."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from byroad.network.build.junctions import Joined
from byroad.support.arrays import Bools, Ints


def find_copies(geometry: NDArray[Any], drawn: Joined, is_left_out: Bools, is_kept: Bools) -> Ints | None:
    """Give copies × 3: the row that was left out, the kept row that it repeats, and 1 if it runs the other way."""
    if not is_left_out.any():
        return None
    left_out, kept = np.flatnonzero(is_left_out), _rows_starting_at(drawn, is_left_out)
    kept = kept[is_kept[kept]]
    copies, originals = (shapely.line_merge(geometry[rows], directed=True) for rows in (left_out, kept))
    known = {shape: at for at, shape in enumerate(_without_direction(originals))}
    matches = np.array([known.get(shape, -1) for shape in _without_direction(copies)])
    found = np.flatnonzero(matches >= 0)
    if not len(found):
        return None
    is_reversed = ~shapely.equals_exact(copies[found], originals[matches[found]])
    return np.column_stack([left_out[found], kept[matches[found]], is_reversed]).astype(np.int32)


def _rows_starting_at(drawn: Joined, is_chosen: Bools) -> Ints:
    """Give the rows with a line that starts at an end of a chosen row's line."""
    lines, is_end = drawn.lines, np.zeros(len(drawn.twin), bool)
    chosen = np.flatnonzero(is_chosen.take(lines.row))
    is_end[drawn.twin[np.append(lines.starts[chosen], lines.starts[chosen + 1] - 1)]] = True
    return np.unique(lines.row[is_end.take(drawn.twin.take(lines.starts[:-1]))])


def _without_direction(lines: NDArray[Any]) -> list[bytes]:
    return list(shapely.to_wkb(shapely.normalize(lines), output_dimension=2))
