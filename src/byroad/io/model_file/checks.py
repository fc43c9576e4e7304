"""Check what a model file holds before it is used: kernels trust every index and every number."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from byroad.io.model_file.given import Roads, Rows
from byroad.network.classes.roles import Frontage, Kind
from byroad.network.graph import Network

_FURTHEST = 1e8  # metres from the CRS's origin; no map of the Earth reaches so far
_ROUNDING = 1e-6  # metres; another processor may measure an edge a hair shorter
_LARGEST_VALUE = 1e30


def check_roads(roads: Roads) -> None:
    """Raise ValueError unless the graph holds together."""
    vertices, edges, lines = len(roads.xy), len(roads.edge_first), len(roads.attributes)
    _require(edges > 0, "edges")
    _check_array("vertices", roads.xy, np.float64, (vertices, 2), -_FURTHEST, _FURTHEST)
    for ends in (roads.edge_first, roads.edge_last):
        _check_array("edges' vertices", ends, np.int32, (edges,), 0, vertices - 1)
    _check_array("edges' nodes", roads.edge_nodes, np.int32, (edges, 2), 0, 2 * edges - 1)
    _check_array("edges' rows", roads.edge_row, np.int32, (edges,), 0, lines - 1)
    _check_array("frontages", roads.frontage, np.int8, (lines,), 0, max(Frontage))
    _check_array("road kinds", roads.kind, np.int8, (lines,), 0, max(Kind))
    _check_array("road levels", roads.level, np.int8, (lines,), -128, 127)
    if roads.copies is not None:
        _check_array("copied lines", roads.copies, np.int32, (len(roads.copies), 3), 0, lines - 1)
    first, last = roads.edge_first, roads.edge_last
    _require((first < last).all() and (last[:-1] <= first[1:]).all(), "edges' vertices")
    _require(np.bincount(roads.edge_nodes.ravel()).all(), "node numbers")


def check_rows(rows: Rows, network: Network) -> None:
    """Raise ValueError unless the rows hold together, and lie on the network."""
    count = len(rows.values)
    _require(0 < count == len(rows.table) and count <= rows.n_given < 2**31, "row counts")
    _require(rows.groups is None or len(rows.groups) == count, "groups")
    if rows.homes is not None:
        _check_array("groups", rows.homes, np.int32, (count,), 0, count - 1)
    _check_array("targets", rows.values, np.float64, (count,), -_LARGEST_VALUE, _LARGEST_VALUE)
    _check_array("row numbers", rows.numbers, np.signedinteger, (count,), 0, rows.n_given - 1)
    _check_array("points", rows.xy, np.float64, (count, 2), -_FURTHEST, _FURTHEST)
    _check_array("points' edges", rows.edge, np.int32, (count,), 0, network.n_edges - 1)
    _check_array("access distances", rows.access, np.float64, (count,), 0, _FURTHEST)
    _check_array("offsets", rows.offset, np.float64, (count,), 0, _FURTHEST)
    _require((rows.offset <= network.edge_length[rows.edge] + _ROUNDING).all(), "offsets")


def _check_array(what: str, array: NDArray[Any], dtype: type, shape: tuple[int, ...], low: float, high: float) -> None:
    fits = array.shape == shape and np.issubdtype(array.dtype, dtype) and array.flags.c_contiguous
    _require(fits and low <= array.min() and array.max() <= high, what)


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} don't hold together")
