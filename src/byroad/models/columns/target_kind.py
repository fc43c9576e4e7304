"""Tell a price from a measurement, by the shape of the data and never by a name.

People set prices, so they heap on round numbers; homes stand back from the street, and seldom sell twice.
Instruments stand on the street, often report again and again, and have no favourite numbers.
"""

import re
import unicodedata
from dataclasses import replace
from typing import get_args

import numpy as np

from byroad.models.columns.schema import Schema, Target, TargetKind
from byroad.models.columns.suspects import LARGE_AMOUNT, missing_codes, nominal_prices
from byroad.network.locations import Locations
from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError
from byroad.support.progress import log

_SAMPLED_ROWS = 20_000
_BUSIEST_ROAD = 150_000  # vehicles a day
_SMALL = 200  # concentrations, speeds and decibels stay under it
_LEAST_RENT = 20
_KERB = 4.5  # metres from the road's line
_NARROW, _WIDE = 0.2, 0.85  # the deviation of logs; prices in one city lie between
_CURRENCY = re.compile(r"\b(?:usd|eur|gbp|chf|cad|aud|jpy|cny|inr|[sdn][eko]k|pln|kr|euros?|dollars?)\b", re.IGNORECASE)


def with_kind(schema: Schema, locations: Locations, values: Floats) -> Schema:
    """Guess the target's kind and say so, unless it is stated. The rows are in order of place."""
    if schema.target.kind in get_args(TargetKind):
        return schema
    if schema.target.kind is not None:
        raise ByroadError(f"kind must be 'price' or 'measurement', not {schema.target.kind!r}.")
    signs = _signs(schema.target, locations, values)
    is_price = sum(signs.values()) > 0
    kind: TargetKind = "price" if is_price else "measurement"
    other, why = "measurement" if is_price else "price", [sign for sign in signs if (signs[sign] > 0) == is_price]
    log.info(
        f"Taking {schema.target.label or 'the target'} as a {kind} ({', '.join(why) or 'nothing suggests a price'}). "
        f"If it is a {other}, give --kind {other} (kind={other!r})."
    )
    return replace(schema, target=replace(schema.target, kind=kind))


def _signs(target: Target, locations: Locations, values: Floats) -> dict[str, int]:
    """Give each sign that the data shows, with its weight for a price (or, negative, against one)."""
    if _CURRENCY.search(unit := target.unit or "") or "Sc" in map(unicodedata.category, unit):
        return {"its unit is money": 1}
    n_rows, values = len(values), values[:: len(values) // _SAMPLED_ROWS + 1]
    codes = missing_codes(values)
    if len(np.unique(values[(values < 0) & ~codes])) > max(1, len(values) / 100):
        return {"negative values": -1}
    amounts = values[~codes & ~nominal_prices(values, codes)]
    if not len(amounts):
        return {"no positive values": -1}
    low, middle, high = np.quantile(amounts, [0.1, 0.5, 0.9])
    spread, is_heaped = np.log(high / low) / 2.56, _is_heaped(amounts)
    is_set_back = np.median(locations.access) > _KERB
    n_places = 1 + np.count_nonzero(np.diff(locations.xy[:, 0] + np.pi * locations.xy[:, 1]))
    is_plain = middle < LARGE_AMOUNT and not is_heaped
    # Nightly rents set by software hardly heap either, but they are whole, and vary more than pollution or speed.
    is_reading = is_plain and middle < _SMALL and (spread < 2 * _NARROW or low < _LEAST_RENT or (amounts % 1).any())
    signs = {
        "large amounts": 3 * (middle >= LARGE_AMOUNT) + 4 * (middle >= _BUSIEST_ROAD),
        "heaped on round numbers": 2 * is_heaped,
        "divided by a size": 3 * (target.per is not None),
        "points set back from the street": 1 * is_set_back,
        "spread as prices are": 1 * (_NARROW < spread < _WIDE),
        "small values with no favourite numbers": -3 * is_reading,
        "whole numbers as counted": -1 * (is_plain and not is_reading and _is_counted(amounts)),
        "zeros": -2 * (is_plain and (values == 0).any()),
        "points on the street": -1 * (not is_set_back),
        "spread over orders of magnitude": -2 * (spread >= _WIDE),
        "the same places again and again": -1 * (n_rows >= 2 * n_places),
    }
    return {sign: int(weight) for sign, weight in signs.items() if weight}


def _is_counted(amounts: Floats) -> bool:
    return bool((amounts % 1 == 0).all() and (amounts % 10 == 0).mean() < 0.5)


def _is_heaped(amounts: Floats) -> bool:
    """Whether the last digit is 0 or 5 more often than by chance. Rounding all values alike is no heaping."""
    if len(np.unique(amounts)) < 10:
        return False
    for step in 10.0 ** np.arange(6, -3, -1):
        steps = amounts / step
        if (is_whole := (np.abs(steps - np.round(steps)) <= 1e-6) & (steps >= 1)).mean() > 0.9:
            share = (np.round(steps[is_whole]) % 5 == 0).mean()
            return bool(share > 0.2 + max(0.04, 3 * 0.4 / np.sqrt(is_whole.sum())))
    return False
