"""Points and stretches along edges, on the streets' real shapes."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from byroad.network.build.edges import exact
from byroad.network.core import Graph
from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Ints, last_at_most, ranges, starts_of


def segments_at(network: Graph, edges: Ints, offsets: Floats) -> Ints:
    """Give the segment that holds each offset."""
    first, last = network.edge_first[edges], network.edge_last[edges] - 1
    return last_at_most(network.measures.vertex_offset, first, last, offsets)


def positions(network: Graph, edges: Ints, offsets: Floats) -> Floats:
    """Give x and y at each offset along its edge."""
    return _on_segments(network, segments_at(network, edges, offsets), offsets)


def locations_along(network: Graph, edges: Ints, offsets: Floats, access: float = 0.0) -> Locations:
    """Give locations on the roads themselves, as if they stood `access` metres back."""
    offsets = exact(offsets).clip(0, network.edge_length[edges])
    xy = positions(network, edges, offsets)
    return Locations(xy, edges.astype(np.int32), offsets, exact(np.full(len(edges), access)))


def edge_shapes(network: Graph) -> NDArray[Any]:
    """Give each edge as a Shapely line, in metres."""
    return cut_shapes(network, np.arange(network.n_edges), np.zeros(network.n_edges), network.edge_length)


def cut_vertices(network: Graph, edges: Ints, start: Floats, stop: Floats) -> tuple[Floats, Ints]:
    """Give the vertices of the stretches from `start` to `stop`, either way round, and the count for each."""
    first, last = segments_at(network, edges, start), segments_at(network, edges, stop)
    counts = np.abs(last - first) + 2
    steps, backwards = ranges(np.zeros_like(counts), counts), last < first
    vertices = np.repeat(first + backwards, counts) + np.where(np.repeat(backwards, counts), -steps, steps)
    xy, starts = network.xy[vertices], starts_of(counts)
    xy[starts[:-1]], xy[starts[1:] - 1] = _on_segments(network, first, start), _on_segments(network, last, stop)
    return xy, counts


def cut_shapes(network: Graph, edges: Ints, start: Floats, stop: Floats) -> NDArray[Any]:
    """Give the stretches from `start` to `stop` as Shapely lines."""
    xy, counts = cut_vertices(network, edges, start, stop)
    return np.asarray(shapely.linestrings(xy, indices=np.repeat(np.arange(len(edges)), counts)))


def _on_segments(network: Graph, segments: Ints, offsets: Floats) -> Floats:
    start, end = network.xy[segments], network.xy[segments + 1]
    along, length = offsets - network.measures.vertex_offset[segments], np.hypot(*(end - start).T)
    at_end = (along > length - 1e-7)[:, None]  # lengths are rounded, and nodes must stay where they are
    return np.where(at_end, end, start + (along / np.maximum(length, 1e-9))[:, None] * (end - start))
