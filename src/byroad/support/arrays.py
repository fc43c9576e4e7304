"""Array types, and the index arithmetic of flat arrays."""

from dataclasses import is_dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Index: TypeAlias = int | np.uint32  # an unsigned one spares a kernel the test for counting from the end
Arrays = TypeVar("Arrays")

_FEW_INSERTIONS = 1000  # entries for each


def read_only(arrays: Arrays) -> Arrays:
    """Forbid writing to an array, or to those in a tuple or dataclass. To a kernel that makes it another type."""
    if isinstance(arrays, np.ndarray):
        arrays.setflags(write=False)
    elif isinstance(arrays, tuple) or is_dataclass(arrays):
        for part in arrays if isinstance(arrays, tuple) else vars(arrays).values():
            read_only(part)
    return arrays


def starts_of(counts: Ints) -> Ints:
    """Give where each run starts when runs of these lengths lie end to end, and then their total."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def ranges(first: Ints, counts: Ints) -> Ints:
    """Join `arange(first[i], first[i] + counts[i])` for every i."""
    starts = starts_of(counts)
    return np.arange(starts[-1]) + np.repeat(first - starts[:-1], counts)


def last_at_most(values: Floats, low: Ints, high: Ints, limits: Floats) -> Ints:
    """Bisect many ascending runs at once: in each, from `low` to `high`, find the last value within its limit."""
    while (low < high).any():
        middle = low + (high - low + 1) // 2
        reached = (values[middle] <= limits) | (low == high)
        low, high = np.where(reached, middle, low), np.where(reached, high, middle - 1)
    return low


def inserted(array: NDArray[Any], before: Ints, values: NDArray[Any]) -> NDArray[Any]:
    """Do as `np.insert` at places that are in order. For a few, joining the stretches is several times faster."""
    if len(before) * _FEW_INSERTIONS > len(array):
        return np.insert(array, before, values, axis=0)
    stretches = np.split(array, before)
    added = [part for at, stretch in enumerate(stretches) for part in (stretch, values[at : at + 1])]
    return np.concatenate(added, dtype=array.dtype)


def shifts(before: Ints, count: int) -> Ints:
    """Give how far each of `count` entries moves when others are inserted `before` some, which are in order."""
    return np.repeat(np.arange(len(before) + 1, dtype=np.int32), np.diff(before, prepend=0, append=count))


def sample_rows(count: int, most: int) -> Ints:
    """Pick at most `most` of `count` rows, in order, and the same ones on every run."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
