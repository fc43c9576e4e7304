"""Road geometry as flat arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from byroad.support.arrays import Bools, Floats, Ints, inserted, ranges, shifts, starts_of
from byroad.support.kernels import in_parallel

_LINE_TYPES = (shapely.GeometryType.LINESTRING, shapely.GeometryType.LINEARRING)


def _describe(geometry: NDArray[Any]) -> list[NDArray[Any]]:
    """Give the types, the vertex counts and the vertices. Shapely locks the array it reads, so each has a view."""
    readers = shapely.get_type_id, shapely.get_num_coordinates, shapely.get_coordinates
    return in_parallel([partial(read, geometry[:]) for read in readers])


@dataclass(frozen=True, eq=False)
class Lines:
    """Line i runs through `xy[starts[i]:starts[i + 1]]`. A segment is named by its first vertex."""

    xy: Floats
    starts: Ints
    row: Ints  # each line's row in the road table
    node_ids: Ints | None = None  # for each vertex, where the source says which ones are the same node
    heights: Floats | None = None  # for each vertex; NaN where unknown

    @classmethod
    def from_geometry(cls, geometry: NDArray[Any], node_ids: Ints | None = None, with_heights: bool = False) -> Lines:
        """Take the lines out of Shapely geometries, those inside collections too."""
        rows = np.arange(len(geometry))
        types, counts, xy = _describe(geometry)
        while (types >= shapely.GeometryType.MULTIPOINT).any():
            geometry, whole = shapely.get_parts(geometry, return_index=True)
            rows, (types, counts, xy) = rows[whole], _describe(geometry)
        if node_ids is not None and len(node_ids) != len(xy):
            raise ValueError(f"There are {len(node_ids):,} node ids for {len(xy):,} vertices; give one for each.")
        heights = shapely.get_coordinates(geometry, include_z=True)[:, 2] if with_heights else None
        lines = cls(xy, starts_of(counts), rows, node_ids, heights)
        usable = ((types == _LINE_TYPES[0]) | (types == _LINE_TYPES[1])) & (counts > 1)
        if not np.isfinite(xy.sum()):
            usable[lines.line_of(np.flatnonzero(~np.isfinite(xy).all(axis=1)))] = False
        return lines.only(usable)

    def __len__(self) -> int:
        return len(self.row)

    def only(self, keep: Bools) -> Lines:
        """Keep some of the lines."""
        if keep.all():
            return self
        counts = np.diff(self.starts)[keep]
        vertices = ranges(self.starts[:-1][keep], counts)
        node_ids = None if self.node_ids is None else self.node_ids[vertices]
        heights = None if self.heights is None else self.heights[vertices]
        return Lines(self.xy[vertices], starts_of(counts), self.row[keep], node_ids, heights)

    def line_of(self, vertices: Ints) -> Ints:
        """Give the line that each vertex lies on."""
        return np.searchsorted(self.starts, vertices, side="right") - 1

    def with_vertices(self, segments: Ints, xy: Floats) -> Lines:
        """Insert each new vertex into its segment."""
        along = np.hypot(*(xy - self.xy[segments]).T)
        order = np.lexsort((along, segments))
        after = segments[order] + 1
        starts = self.starts + shifts(self.line_of(after) + 1, len(self.starts))
        if (heights := self.heights) is not None:
            lengths = np.hypot(*(self.xy[segments + 1] - self.xy[segments]).T)
            slopes = (heights[segments + 1] - heights[segments]) / lengths
            heights = inserted(heights, after, (heights[segments] + slopes * along)[order])
        return replace(self, xy=inserted(self.xy, after, xy[order]), starts=starts, heights=heights)
