"""Small numerical tools that the learners share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from byroad.support.arrays import Bools, Floats, Ints, Singles
from byroad.support.kernels import in_chunks

_WARM_UP = 20  # steps
_MOMENTUM, _MEMORY = 0.9, 0.99


class Adam:
    """Adam's steps (Kingma and Ba), at a rate that warms up and then falls to zero."""

    def __init__(self, like: Singles, rate: float, steps: int) -> None:
        self._mean, self._square = np.zeros_like(like), np.zeros_like(like)
        self._peak, self._steps, self._taken = rate, steps, 0

    @property
    def rate(self) -> float:
        return self._peak * min(self._taken / _WARM_UP, 1 - self._taken / (self._steps + 1))

    def step(self, gradient: Singles) -> Singles:
        """Give what to subtract from the parameters."""
        self._taken += 1
        self._mean *= _MOMENTUM  # both sums leave out their constant factors, which saves a pass over each
        self._mean += gradient
        self._square *= _MEMORY
        self._square += np.square(gradient) + 1e-16
        on_mean = (1 - _MOMENTUM) / (1 - _MOMENTUM**self._taken)
        on_square = (1 - _MEMORY) / (1 - _MEMORY**self._taken)
        step = np.asarray(self._mean / np.sqrt(self._square), np.float32)
        step *= self.rate * on_mean / on_square**0.5
        return step


def in_batches(work: Callable[[slice], NDArray[Any]], count: int, size: int = 256) -> NDArray[Any]:
    """Stack `work(rows)` over `range(count)` on all cores.

    Large batches spill out of the processor's cache, and small ones keep the threads waiting for the GIL.
    """

    def chunk(start: int, stop: int) -> list[NDArray[Any]]:
        return [work(slice(first, min(first + size, stop))) for first in range(start, stop, size)]

    return np.concatenate([part for parts in in_chunks(chunk, count, size) for part in parts])


def runs_of_rows(table: NDArray[Any]) -> tuple[Ints, Ints]:
    """Give the first row of each run of equal rows, and each row's run. On a map, the attributes hardly change."""
    bits, is_first = table.view(f"u{table.itemsize}"), np.ones(len(table), bool)
    is_first[1:] = (bits[1:] != bits[:-1]).any(axis=1)
    return np.flatnonzero(is_first), np.cumsum(is_first) - 1


def differ(one: Floats, other: Floats) -> Bools:
    """Mark the cells that are not equal, where one gap equals another."""
    return np.asarray((one != other) & ~(np.isnan(one) & np.isnan(other)))


def times(rows: Singles, matrix: Singles) -> Singles:
    """Multiply row by row, since one large product would round a row differently in each size of batch."""
    product: Singles = (np.ascontiguousarray(rows)[:, None, :] @ matrix)[:, 0]
    return product


def usual_size(errors: Floats) -> float:
    """Give a positive measure of the errors' size that a few wild ones can't sway."""
    sizes = np.abs(errors - np.median(errors))
    return float(np.minimum(sizes, np.quantile(sizes, 0.9)).mean() or sizes.mean() or 1.0)


def weighted_medians(values: Singles, weights: Singles) -> Singles:
    """Give each row's median, interpolated so that it moves smoothly with the weights."""
    # Sorting numbers that carry their column in their last bits is several times as quick as argsort.
    (count, width), spare = values.shape, (1 << values.shape[1].bit_length()) - 1
    keys = np.ascontiguousarray(values, np.float32).view(np.int32) & ~spare | np.arange(width, dtype=np.int32)
    keys.view(np.float32).sort(axis=1)
    order = (keys & spare) + np.arange(0, count * width, width)[:, None]
    # Averaging the quantiles near the half keeps rows without weight from having any say.
    shares = np.cumsum(weights.take(order), axis=1)
    shares /= shares[:, -1:].copy()
    middle = np.diff(shares.clip(0.45, 0.55, out=shares), axis=1, prepend=np.float32(0.45))
    medians: Singles = np.vecdot(values.take(order), middle) / np.float32(0.1)
    return medians
