"""Find the lines that repeat another, as where a file has one for each direction of travel."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from byroad.support.arrays import Bools, Ints


def find_copies(lines: NDArray[Any], is_left_out: Bools, is_kept: Bools) -> Ints | None:
    """Give copies × 3: the row that was left out, the kept row that it repeats, and 1 if it runs the other way."""
    if not is_left_out.any():
        return None
    boxes = pd.DataFrame(shapely.bounds(lines)).reset_index()
    pairs = boxes[is_left_out].merge(boxes[is_kept], on=[0, 1, 2, 3])[["index_x", "index_y"]].to_numpy()
    copy, original = (shapely.line_merge(lines[rows], directed=True) for rows in pairs.T)
    is_same, is_reversed = shapely.equals_exact(copy, original), shapely.equals_exact(shapely.reverse(copy), original)
    found = np.column_stack([pairs, ~is_same])[is_same | is_reversed]
    return found[np.unique(found[:, 0], return_index=True)[1]].astype(np.int32) if len(found) else None
