"""Recognise the numbers that stand for a missing value, such as -999."""

import numpy as np
import pandas as pd

from byroad.support.arrays import Bools, Floats

_NINES = np.array([10.0**digits - last for digits in range(2, 13) for last in (1, 0.1, 0.01)])
_LIMITS = [-32_768, 32_767, 65_535, -2_147_483_648, 2_147_483_647, 4_294_967_295]  # of integer types
_CODES = np.concatenate([_NINES, -_NINES, [-777, -888, -998, -7777, -8888, -9998], _LIMITS])
_APART = 2.0  # times the nearest other value


def looks_like_code(values: Floats) -> Bools:
    """Mark the numbers that are often used as codes. They may well be honest: 999 is a usual rent."""
    marked: Bools = np.abs(values) >= _NINES[0]
    marked[marked] = pd.Index(values[marked], copy=False).isin(_CODES)  # np.isin sorts, and takes ten times as long
    return marked


def are_codes_beyond(values: Floats, low: float, high: float) -> Bools:
    """Mark the codes that lie far outside the range of the honest values."""
    marked = (values < _APART * min(low, 0)) | (values > _APART * max(high, 0))
    if marked.any():
        marked[marked] = looks_like_code(values[marked])
    return marked


def honest_range(values: Floats) -> tuple[float, float]:
    """Give the least and the greatest of some numbers, codes aside."""
    ends = np.array([values.min(), values.max()])
    if looks_like_code(ends).any() and len(others := values[~looks_like_code(values)]) and np.ptp(others):
        values = values[~are_codes_beyond(values, others.min(), others.max())]
    return float(values.min()), float(values.max())
