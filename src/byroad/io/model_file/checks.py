"""Check what a model file holds before it is used: kernels trust every index and every number."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from byroad.models.base import Calibration
from byroad.models.training import Training
from byroad.network.classes.roles import Frontage, Kind
from byroad.network.graph import Network

_FURTHEST = 1e8  # metres from the CRS's origin; no map of the Earth reaches so far
_ROUNDING = 1e-6  # metres; another processor may measure an edge a hair shorter
_LARGEST_VALUE = 1e30


def check_training(training: Training) -> None:
    """Raise ValueError unless the network and the rows on it hold together."""
    network, locations, count = training.network, training.locations, len(training.values)
    _check_network(network)
    _require(0 < count == len(training.places.table) and count <= training.n_rows < 2**31, "row counts")
    _check_array("targets", training.values, np.float64, (count,), -_LARGEST_VALUE, _LARGEST_VALUE)
    _check_array("groups", training.groups, np.int32, (count,), 0, count - 1)
    _check_array("row numbers", training.rows, np.signedinteger, (count,), 0, training.n_rows - 1)
    _check_array("points", locations.xy, np.float64, (count, 2), -_FURTHEST, _FURTHEST)
    _check_array("points' edges", locations.edge, np.int32, (count,), 0, network.n_edges - 1)
    _check_array("access distances", locations.access, np.float64, (count,), 0, _FURTHEST)
    _check_array("offsets", locations.offset, np.float64, (count,), 0, _FURTHEST)
    lengths = network.edge_length[locations.edge]  # the first kernel, now that it is safe
    _require((locations.offset <= lengths + _ROUNDING).all(), "offsets")


def check_calibration(calibration: Calibration) -> None:
    """Raise ValueError unless the intervals' bands and scores hold together."""
    intervals = calibration.intervals
    bands, scores = len(intervals.band_centres), len(intervals.scores)
    _check_array("interval bands", intervals.band_starts, np.signedinteger, (bands + 1,), 0, scores)
    _require(bands > 0 and (np.diff(intervals.band_starts) >= 0).all() and intervals.usual_distance > 0, "intervals")
    for numbers, count in (
        (intervals.scale_weights, 4),
        (intervals.band_centres, bands),
        (intervals.mean_scores, bands),
        (intervals.scores, scores),
    ):
        _require(numbers.shape == (count,) and np.isfinite(numbers).all(), "intervals")


def _check_network(network: Network) -> None:
    vertices, edges, lines = len(network.xy), len(network.edge_first), len(network.attributes)
    _require(edges > 0, "edges")
    _check_array("vertices", network.xy, np.float64, (vertices, 2), -_FURTHEST, _FURTHEST)
    for ends in (network.edge_first, network.edge_last):
        _check_array("edges' vertices", ends, np.int32, (edges,), 0, vertices - 1)
    _check_array("edges' nodes", network.edge_nodes, np.int32, (edges, 2), 0, 2 * edges - 1)
    _check_array("edges' rows", network.edge_row, np.int32, (edges,), 0, lines - 1)
    _check_array("frontages", network.roles.frontage, np.int8, (lines,), 0, max(Frontage))
    _check_array("road kinds", network.roles.kind, np.int8, (lines,), 0, max(Kind))
    _check_array("road levels", network.roles.level, np.int8, (lines,), -128, 127)
    first, last = network.edge_first, network.edge_last
    _require((first < last).all() and (last[:-1] <= first[1:]).all(), "edges' vertices")
    _require(np.bincount(network.edge_nodes.ravel()).all(), "node numbers")


def _check_array(what: str, array: NDArray[Any], dtype: type, shape: tuple[int, ...], low: float, high: float) -> None:
    fits = array.shape == shape and np.issubdtype(array.dtype, dtype) and array.flags.c_contiguous
    _require(fits and low <= array.min() and array.max() <= high, what)


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} don't hold together")
