"""Divide a target by a size, such as the area, without hiding its suspect values."""

from dataclasses import replace

import numpy as np
import pandas as pd

from byroad.models.columns.codes import are_codes_beyond, honest_range
from byroad.models.columns.schema import Schema
from byroad.models.columns.suspects import LARGE_AMOUNT, missing_codes, nominal_prices
from byroad.support.arrays import Floats

_PLACEHOLDER_GAP = 10  # a size of 1 is none if the next is over this


def usable_sizes(sizes: Floats) -> Floats:
    """Empty the sizes that are not over 0, or stand for a missing one."""
    sizes = np.where((sizes > 0) & np.isfinite(sizes), sizes, np.nan)
    if pd.Series(others := sizes[(sizes != 1) & ~np.isnan(sizes)]).nunique() > _PLACEHOLDER_GAP:
        low, high = honest_range(others)
        sizes[are_codes_beyond(sizes, low, high) | (sizes == 1) & (low > _PLACEHOLDER_GAP)] = np.nan
    return sizes


def per_unit(totals: Floats, sizes: Floats, schema: Schema) -> tuple[Floats, Schema]:
    """Suspects show best in the totals. A code stays undivided, and a nominal price becomes 0, to be set aside."""
    values = totals / sizes
    if schema.keep_suspects:
        return values, schema
    codes = missing_codes(totals)
    nominal = nominal_prices(totals, codes)
    is_large = pd.Series(totals[~nominal & ~codes]).median() > LARGE_AMOUNT
    if nominal.any() and (schema.target.is_price or (schema.target.kind is None and is_large)):
        values[nominal], schema = 0, replace(schema, target=replace(schema.target, kind="price"))
    return np.where(codes, totals, values), schema
