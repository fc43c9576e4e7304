"""The k nearest known points in a straight line."""

import numpy as np
from scipy.spatial import cKDTree

from byroad.models import homes
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Floats, Ints
from byroad.support.kernels import cores

_MOST_CANDIDATES = 10_000_000  # held at once
_WORTH_THREADS = 2000


class StraightIndex:
    """Known points and their groups, ready for searching."""

    def __init__(self, xy: Floats, groups: Ints) -> None:
        # A rough tree is built in half the time, and often serves just a few points on an island.
        self._tree, self._groups = cKDTree(xy, leafsize=64, balanced_tree=False, compact_nodes=False), groups

    def nearest(self, xy: Floats, k: int, groups: Ints | None = None) -> Neighbours:
        """Find each query's k nearest known points, passing over its own group where groups are given."""
        if groups is None:
            return self._query(xy, k)
        same = homes.numbered(xy, groups)  # a site's readings would each search past all the others
        first = homes.first_rows(same)
        return self._outside_groups(xy[first], k, groups[first]).take(same)

    def _outside_groups(self, xy: Floats, k: int, groups: Ints) -> Neighbours:
        found = Neighbours(np.empty((len(xy), k)), np.empty((len(xy), k), np.int32))
        # Ask for enough extra points to cover each query's group, in a few batches of like size.
        sizes = np.bincount(self._groups, minlength=int(groups.max(initial=0)) + 1)[groups]
        extras = 2 ** np.ceil(np.log2(np.maximum(sizes, 1))).astype(int)
        for extra in np.unique(extras):
            alike = np.flatnonzero(extras == extra)
            for batch in np.array_split(alike, len(alike) * (k + extra) // _MOST_CANDIDATES + 1):
                distances, rows = self._query(xy[batch], k + extra)
                own = self._groups[rows] == groups[batch, None]
                distances[own], rows[own] = np.inf, -1
                kept = np.argsort(own, axis=1, kind="stable")[:, :k]
                found.distances[batch] = np.take_along_axis(distances, kept, 1)
                found.rows[batch] = np.take_along_axis(rows, kept, 1)
        return found

    def _query(self, xy: Floats, k: int) -> Neighbours:
        workers = cores() if len(xy) > _WORTH_THREADS else 1
        distances, rows = (part.reshape(len(xy), k) for part in self._tree.query(xy, k, workers=workers))
        return Neighbours(distances, np.where(np.isfinite(distances), rows, -1).astype(np.int32))
