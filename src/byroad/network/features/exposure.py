"""The roads around a point as the crow flies, as in land-use regression: noise and fumes don't follow streets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from byroad.network.graph import Network
from byroad.network.shapes import positions
from byroad.support.arrays import Floats, Ints, ranges, starts_of

_SPACING = 20.0  # metres
_MOST_MARKS = 5_000_000  # past 100,000 km of road, the spacing grows
_CELLS_PER_RADIUS = 3
_LEAST = 0.1
_ROW = 1 << 32  # a cell's key is its row times this, plus its column


@dataclass(frozen=True, eq=False)
class Marks:
    """Close, even steps along every edge."""

    xy: Floats
    edge: Ints
    offset: Floats
    length: Floats  # of the road that each stands for


def mark_roads(network: Network) -> Marks:
    """Cut every edge into equal steps, and mark the middle of each."""
    length = network.edge_length
    counts = (length / max(_SPACING, length.sum() / _MOST_MARKS)).astype(np.int64) + 1
    edge, step = np.repeat(np.arange(network.n_edges), counts), np.repeat(length / counts, counts)
    offset = (ranges(np.zeros_like(counts), counts) + 0.5) * step
    return Marks(positions(network, edge, offset), edge, offset, step)


@dataclass(frozen=True, eq=False)
class Exposure:
    """Amounts at places, gathered in the cells of a sparse grid so that a sum over any radius costs the same."""

    radius: float
    keys: Ints  # sorted
    xy: Floats  # each cell's centre of mass, by the first amount
    amounts: Floats  # cells × amounts

    @classmethod
    def gather(cls, xy: Floats, amounts: Floats, radius: float) -> Exposure:
        """Sum the amounts in each cell. The first amount must be positive."""
        keys, cell = np.unique(_cell_keys(xy, radius), return_inverse=True)
        sums = np.column_stack([np.bincount(cell, amount) for amount in amounts.T]).astype(float)
        moments = np.column_stack([np.bincount(cell, amounts[:, 0] * axis) for axis in xy.T])
        return cls(radius, keys, moments / sums[:, :1], sums)

    def log_at(self, xy: Floats) -> Floats:
        """Give the sums as measures: for each metre of the radius, and in logarithms."""
        return np.log(_LEAST + self.at(xy) / self.radius)

    def at(self, xy: Floats) -> Floats:
        """Sum each amount around each point, with the weight (1 − (distance / radius)²)³."""
        middles = _cell_keys(xy, self.radius)[:, None] + _ROW * np.arange(-_CELLS_PER_RADIUS, _CELLS_PER_RADIUS + 1)
        first = np.searchsorted(self.keys, middles - _CELLS_PER_RADIUS)
        counts = np.searchsorted(self.keys, middles + _CELLS_PER_RADIUS, side="right") - first
        cells, per_point = ranges(first.ravel(), counts.ravel()), counts.sum(axis=1)
        east, north = (self.xy.take(cells, axis=0) - np.repeat(xy, per_point, axis=0)).T
        nearness = np.maximum(1 - (east * east + north * north) / self.radius**2, 0)
        weights = csr_array((nearness * nearness * nearness, cells, starts_of(per_point)), (len(xy), len(self.keys)))
        return np.asarray(weights @ self.amounts)


def _cell_keys(xy: Floats, radius: float) -> Ints:
    column, row = np.floor(xy * (_CELLS_PER_RADIUS / radius)).astype(np.int64).T
    return np.asarray(row * _ROW + column)
