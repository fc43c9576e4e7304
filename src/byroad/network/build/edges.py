"""Cut joined lines into the edges of a graph."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from byroad.network.build.junctions import Joined
from byroad.support.arrays import Floats, Ints, read_only
from byroad.support.kernels import kernel, subkernel

# Lengths are whole multiples of 2⁻²⁶ m (15 nm). Their sums are then exact in any order, so every
# kind of search gives the very same distances and breaks ties alike.
_STEPS_PER_METRE = float(2**26)


@dataclass(frozen=True, eq=False)
class Edges:
    """Edge e runs from vertex `first[e]` to vertex `last[e]`, between the two `nodes[e]`."""

    first: Ints
    last: Ints
    nodes: Ints
    line: Ints


class Measures(NamedTuple):
    """How the vertices lie along the edges."""

    segment_edge: Ints  # -1 for a segment that is in no edge
    vertex_offset: Floats
    edge_length: Floats


def cut_edges(joined: Joined) -> Edges:
    """Cut at every junction and line end, leaving out segments that repeat an earlier one."""
    twin, count = joined.twin, len(joined.twin)
    is_new, degree = np.zeros(count, bool), np.zeros(count, np.int32)
    _mark_new_segments(twin, joined.lines.starts, np.full(count, -1, np.int32), np.empty_like(twin), is_new, degree)
    most = np.count_nonzero(is_new)
    first, last, line = np.empty((3, most), np.int32)
    nodes = np.empty((most, 2), np.int32)
    found = _walk_lines(
        twin, joined.lines.starts, is_new, degree, np.full(count, -1, np.int32), first, last, nodes, line
    )
    return Edges(first[:found], last[:found], nodes[:found], line[:found])


def measure_edges(xy: Floats, first: Ints, last: Ints) -> Measures:
    """Walk along each edge, from its `first` vertex to its `last`."""
    measures = Measures(np.full(len(xy), -1, np.int32), np.zeros(len(xy)), np.empty(len(first)))
    _measure(xy, first, last, *measures)
    return measures


def label_pieces(nodes: Ints, n_nodes: int) -> Ints:
    """Number the connected pieces of a graph, and give each node's. SciPy's function takes three times as long."""
    piece = np.arange(n_nodes, dtype=np.int32)
    _union_find(read_only(nodes.view()), piece)
    return piece


def exact(metres: Floats) -> Floats:
    """Round lengths to the steps that add up exactly."""
    return np.rint(metres * _STEPS_PER_METRE) / _STEPS_PER_METRE


@subkernel
def exact_length(metres: float) -> float:
    """Do as `exact`, inside a kernel."""
    return float(np.rint(metres * _STEPS_PER_METRE) / _STEPS_PER_METRE)


@kernel
def _mark_new_segments(twin: Ints, starts: Ints, latest: Ints, earlier: Ints, is_new: Ints, degree: Ints) -> None:
    """Chain the segments of each lower vertex from `latest` through `earlier`, to spot repeats."""
    for line in range(len(starts) - 1):
        for segment in range(starts[line], starts[line + 1] - 1):
            one, other = twin[segment], twin[segment + 1]
            if one == other:
                continue
            lower = one if one < other else other
            seen = latest[lower]
            while seen >= 0 and twin[seen] + twin[seen + 1] != one + other:
                seen = earlier[seen]
            if seen < 0:
                is_new[segment], earlier[segment], latest[lower] = True, latest[lower], segment
                degree[one] += 1
                degree[other] += 1


@kernel
def _walk_lines(
    twin: Ints, starts: Ints, is_new: Ints, degree: Ints, node: Ints, first: Ints, last: Ints, nodes: Ints, line: Ints
) -> int:
    edges = n_nodes = 0
    for each in range(len(starts) - 1):
        begun = -1
        for segment in range(starts[each], starts[each + 1] - 1):
            if begun < 0:
                if not is_new[segment]:
                    continue
                begun = segment
            end = onward = segment + 1
            while onward + 1 < starts[each + 1] and twin[onward + 1] == twin[end]:  # a vertex written twice
                onward += 1
            if degree[twin[end]] == 2 and is_new[onward]:
                continue
            first[edges], last[edges], line[edges] = begun, end, each
            for side in range(2):
                vertex = twin[end if side else begun]
                if node[vertex] < 0:
                    node[vertex] = n_nodes
                    n_nodes += 1
                nodes[edges, side] = node[vertex]
            edges, begun = edges + 1, -1
    return edges


@kernel
def _measure(xy: Floats, first: Ints, last: Ints, segment_edge: Ints, offsets: Floats, lengths: Floats) -> None:
    for edge in range(len(first)):
        along = 0.0
        for segment in range(first[edge], last[edge]):
            segment_edge[segment], offsets[segment] = edge, along
            east, north = xy[segment + 1, 0] - xy[segment, 0], xy[segment + 1, 1] - xy[segment, 1]
            along += (east * east + north * north) ** 0.5
        lengths[edge] = exact_length(along)


@kernel
def _union_find(nodes: Ints, parent: Ints) -> None:
    for edge in range(len(nodes)):
        one, other = nodes[edge, 0], nodes[edge, 1]
        while parent[one] != parent[other]:  # Rem's algorithm: a parent never has a higher number
            if parent[one] < parent[other]:
                one, other = other, one
            above = parent[one]
            parent[one] = parent[other]
            one = above
    pieces = 0
    for node in range(len(parent)):
        if parent[node] == node:
            parent[node] = pieces
            pieces += 1
        else:
            parent[node] = parent[parent[node]]
