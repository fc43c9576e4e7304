"""Find columns that were worked out from the target.

An honest feature can correlate with the target as strongly as a leak does, so these tests look
for identities instead. One need hold in only about half of the rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from byroad.support.arrays import Floats, sample_rows

_FEWEST_ROWS = 10
_PAIRED_ROWS = 200
_ROUNDING = 0.15  # an identity may miss by this share of its smallest term


class _Identity(NamedTuple):
    """The target is `first` and `second` added or multiplied, or with `inverse`, subtracted or divided."""

    first: str
    second: str
    multiplies: bool
    inverse: bool


def find_leaks(columns: dict[str, pd.Series], target: Floats) -> dict[str, str]:
    """Give the reason for each column, of floats or text, that gives the target away."""
    leaks, numbers = {}, {}
    for name, column in columns.items():
        is_text = column.dtype.kind != "f"
        values = _label_medians(column, target) if is_text else column.to_numpy()
        known = np.isfinite(values)
        if np.array_equal(values, target) and not is_text:
            leaks[name] = "the target itself"
        elif _follows_in_step(values[known], target[known]):
            leaks[name] = "the target in another form"
        elif not is_text and len(np.unique(values[known])) > 2:
            numbers[name] = values
    for identity in _identities(numbers, target):
        first, second = identity[:2]
        if first not in leaks and second not in leaks:
            for name in _derived(identity, numbers, target):
                leaks[name] = f"with {second if name == first else first}, it gives the target away"
    for name, values in numbers.items():
        if name not in leaks and _is_multiple(values, target):
            leaks[name] = "a multiple of the target"
    return leaks


def _label_medians(labels: pd.Series, target: Floats) -> Floats:
    """Stand each label in by its rows' median target. A label with a row or two would match it by itself."""
    by_label = pd.Series(target).groupby(labels)
    return np.asarray(by_label.transform("median").where(by_label.transform("size") > 2), float)


def _follows_in_step(values: Floats, target: Floats) -> bool:
    """Whether the column only rises, or only falls, with the target: a copy that is rescaled, logged or banded."""
    if len(values) < _FEWEST_ROWS or len(np.unique(values)) < 3 or np.ptp(target) == 0:
        return False
    order = np.argsort(target, kind="stable")
    values, target = values[order], target[order]
    lag = len(values) // 100 + 1
    moves = np.sign(values[lag:] - values[:-lag])[target[lag:] > target[:-lag]]
    if abs(moves.sum()) < 0.95 * np.count_nonzero(moves):
        return False
    # Garages, flats and villas may not overlap in price either, but unlike bands they leave gaps between them.
    gaps = np.diff(np.log(target) if target[0] > 0 else target)
    changes = np.diff(values) != 0
    return bool(gaps[changes].sum() / gaps.sum() < 0.05 + 2 * changes[gaps > 0].mean())


def _is_multiple(values: Floats, target: Floats) -> bool:
    """Whether the column is mostly the target times a whole number, as a total for some nights is."""
    usable = (values > 0) & (target > 0)
    if len(np.unique(target[usable])) < 2 * _FEWEST_ROWS:
        return False
    ratios = values[usable] / target[usable]
    whole = (np.abs(ratios - ratios.round()) < 1e-3) & (ratios > 0.5)
    return bool(whole.mean() > 0.5 and len(np.unique(target[usable][whole])) >= 2 * _FEWEST_ROWS)


def _identities(numbers: dict[str, Floats], target: Floats) -> Iterator[_Identity]:
    """Try every pair. Steps from row to row are compared, so that a change of unit cancels out."""
    if len(numbers) < 2:
        return
    names, plain = list(numbers), np.column_stack([target, *numbers.values()])
    for multiplies, table in ((True, np.log(np.where(plain > 0, plain, np.nan))), (False, plain)):
        for at, name in enumerate(names):
            rows = np.flatnonzero(np.isfinite(table[:, 0] + table[:, at + 1]))
            steps = np.diff(table[rows[sample_rows(len(rows), _PAIRED_ROWS)]], axis=0)
            goal, first, others = steps[:, :1], steps[:, at + 1, None], steps[:, 1:]
            slack = _ROUNDING * np.minimum(np.minimum(np.abs(goal), np.abs(first)), np.abs(others))
            enough = (_FEWEST_ROWS + np.count_nonzero(slack > 0, axis=0)) / 2
            for inverse, miss in ((False, goal - first - others), (True, goal - first + others)):
                for other in np.flatnonzero(np.count_nonzero(np.abs(miss) < slack, axis=0) >= enough):
                    if other != at:
                        yield _Identity(name, names[other], multiplies, inverse)


def _derived(identity: _Identity, numbers: dict[str, Floats], target: Floats) -> tuple[str, ...]:
    """Tell the column that was worked out from the one that was measured."""
    first, second, multiplies, inverse = identity
    if inverse:  # revenue ÷ nights, or total − fees
        return (first,)
    if not multiplies:  # nothing tells the parts of a sum apart
        return first, second

    def evidence(name: str, other: str) -> tuple[bool, int, int]:
        """A rate can be worked out again to its last digit, has more distinct values, and was added later."""
        usable = (numbers[name] > 0) & (numbers[other] > 0) & (target > 0)
        values, implied = numbers[name][usable], target[usable] / numbers[other][usable]
        distinct = np.unique(values)
        miss = np.median(np.abs(implied * np.median(values / implied) - values))
        return bool(miss <= np.diff(distinct).min() / 2), len(distinct), list(numbers).index(name)

    return (first if evidence(first, second) > evidence(second, first) else second,)
