"""Find targets that stand for something else: nominal prices, and codes for a missing value.

Levels are judged among the distinct values, so that suspects are found however common they are.
"""

import numpy as np
import pandas as pd

from byroad.models.columns.codes import are_codes_beyond, looks_like_code
from byroad.models.columns.schema import Target
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.progress import log

_HEAP = 5  # rows with one value, and 1% of all rows
_CHEAP, _NOMINAL = 1 / 20, 1 / 200  # of the usual price; the cheapest honest ones in real registers reach 1/15
_GAP = 3.0  # the ratio between neighbouring prices that parts nominal ones from the market
_ABSURD, _APART = 20, 4  # times the range of most values, and times as far out as any other
_FEWEST_TO_JUDGE = 30
_MOST_CODES = 3
_SAMPLED_ROWS = 20_000
LARGE_AMOUNT = 50_000  # a busy road's vehicles a day: few measurements are typically larger
_LISTED = 5


def find_suspects(values: Floats, target: Target, names: pd.Index, order: Ints | None = None) -> dict[str, Bools]:
    """Mark the rows to set aside, by reason, and name them in `order`. A measurement's zeros are never suspect."""
    codes = missing_codes(values)
    found = {"missing-value code": codes}
    if (amounts := _unlogged(values)) is not None:
        log.warning(
            f"{target.label or 'The target'} seems to be a logarithm. Give the amounts themselves: byroad takes logs "
            "where they help, and its errors, totals and ratio studies are in the units that you give."
        )
        found["nominal price"] = nominal_prices(amounts, codes) & (np.median(amounts) > LARGE_AMOUNT)
    elif target.is_price:
        found["nominal price"] = nominal_prices(values, codes)
    found["mistyped value"] = absurd_values(values, np.any(list(found.values()), axis=0))
    if np.any(list(found.values()), axis=0).all():
        raise ByroadError(
            "No target is a price above 0. If it is a measurement, say so with --kind measurement (kind=)."
        )
    found = {reason: rows for reason, rows in found.items() if rows.any()}
    for reason, rows in found.items():
        at = np.flatnonzero(rows)
        at = at if order is None else at[np.argsort(order[at])]
        commonest = pd.Series(values[at]).value_counts().index
        log.warning(
            f"Set aside {rows.sum():,} of {len(values):,} rows for a {reason} ({_some(commonest, '{:,.12g}')}): "
            f"{names.name or 'index'} {_some(names[at], '{}')}. --keep-suspects (keep_suspects=True) keeps them."
        )
    return found


def missing_codes(values: Floats) -> Bools:
    """Mark the usual codes, and any number that a source has made its own."""
    marked = _usual_codes(values)
    return marked | _own_codes(np.where(marked, np.nan, values))


def _own_codes(values: Floats) -> Bools:
    """Mark a repeated value far above all others, and a few whole ones under values that stop at 0, such as -200."""
    some = values[:: len(values) // _SAMPLED_ROWS + 1]
    levels, counts = np.unique(some[np.isfinite(some)], return_counts=True)
    n_negative = np.count_nonzero(levels < 0)
    if len(levels) - n_negative < _FEWEST_TO_JUDGE:
        return np.zeros(len(values), bool)
    marked = (values == levels[-1]) & (counts[-1] > 1 and levels[-1] > _ABSURD * levels[-2])
    if n_negative <= _MOST_CODES:
        least, span = levels[n_negative], np.median(levels) - levels[n_negative]
        for code, count in zip(levels[:n_negative], counts[:n_negative], strict=True):
            is_heaped = count >= _HEAP and count > counts[n_negative : n_negative + 3].mean()
            if code % 1 == 0 and code < -1 and (is_heaped or code < least - 2 * span):
                marked |= values == code
    return np.asarray(marked)


def _usual_codes(values: Floats) -> Bools:
    """Mark those that lie apart from the other values, or heap up as no other value does."""
    coded, small = looks_like_code(values), np.isin(values, [-1, -9])
    is_other = ~(coded | small | np.isnan(values))
    if not (coded | small).any():
        return coded
    others, counts = np.unique(values[is_other], return_counts=True)
    if len(others) < 2:
        return np.zeros(len(values), bool)
    marked = are_codes_beyond(values, others[0], others[-1])
    top = np.quantile(values[is_other], 0.995)
    for code, count in zip(*np.unique(values[coded], return_counts=True), strict=True):
        if count == 1 and 0 < code < _APART * others[-1]:  # a lone 99 may just be the fastest or the busiest
            marked &= values != code
        elif _is_heap(count, len(values)) and (code > max(top, 100) or count > 3 * counts[others != 0].max()):
            marked |= values == code
    if others[0] >= 0 and len(others) > 2:
        # Whole degrees of frost may thin out below zero, where a count stops short.
        near_zero = counts[others <= 1].sum()
        thins_out = np.count_nonzero(values == -1) <= near_zero < 0.05 * len(values)
        marked |= (values == -9) | (values == -1) & ~thins_out
    return marked


def nominal_prices(values: Floats, codes: Bools) -> Bools:
    """Mark prices of 0 or less, and those far under the market's, such as a transfer for 1."""
    prices, counts = np.unique(values[~codes & (values > 0)], return_counts=True)
    highest = 0.0
    if len(prices) > 1:
        usual = np.median(prices[prices > np.quantile(prices, 0.8, method="lower") / 1000])
        is_apart = np.append(prices[1:] >= _GAP * prices[:-1], False) | _is_heap(counts, len(values))
        is_commonest = (counts > 2 * np.partition(counts, -2)[-2]) & _is_heap(counts, len(values))
        shares = np.select([is_commonest, is_apart], [2 * _CHEAP, _CHEAP], _NOMINAL)
        highest = prices[prices < shares * usual].max(initial=0)
    nominal: Bools = (values <= highest) & ~codes
    return nominal


def absurd_values(values: Floats, marked: Bools) -> Bools:
    """Mark the few values that lie many times further out than all the others, as after a slip of the keyboard."""
    if len(others := values[~marked]) < _FEWEST_TO_JUDGE:
        return np.zeros(len(values), bool)
    low, middle, high = np.quantile(others[:: len(others) // _SAMPLED_ROWS + 1], [0.03, 0.5, 0.97], method="nearest")
    distances = np.abs(values - middle) * ~marked
    is_far = distances > _ABSURD * (high - low or np.inf)
    ladder = np.append(distances[~is_far].max(), np.sort(distances[is_far]))
    return np.asarray(distances >= ladder[1:][ladder[1:] > _APART * ladder[:-1]].min(initial=np.inf))


def _unlogged(values: Floats) -> Floats | None:
    """Give the whole numbers that the values are logarithms of, if they are."""
    some = values[:: len(values) // _FEWEST_TO_JUDGE + 1]
    for base in np.e, 10.0:
        if len(levels := np.unique(some[some % 1 > 0])) >= 10 and 0 <= values.min() <= values.max() < 25:
            amounts = base**levels
            if amounts.max() < 1e10 and (np.abs(amounts - amounts.round()) < 1e-3).all():
                return np.asarray(base**values)
    return None


def _is_heap(count: Ints, n_rows: int) -> Bools:
    return count >= max(_HEAP, n_rows / 100)


def _some(items: pd.Index, form: str) -> str:
    return "; ".join(map(form.format, items[:_LISTED])) + " and more" * (len(items) > _LISTED)
