"""Find columns that were worked out from the target.

An honest feature can correlate with the target as strongly as a leak does, so these tests look
for identities instead. One need hold in only most of the rows.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from byroad.support.arrays import Floats, sample_rows
from byroad.support.coordinate_names import words

_FEWEST_ROWS = 10
_MANY_VALUES = 20
_PAIRED_ROWS = 200
_ROUNDING = 0.15  # an identity may miss by this share of its smallest term
_COARSE = 0.2  # or by this share of that term's usual size, as where an area is rounded to tens
_USUAL_MISS = 0.4  # of the last digit; rounding misses by a quarter of it, at the median
_MOST_DIGITS = 5
_MORE_DIGITS = 0.5
_WHOLE = 0.1  # how much whole numbers speak for an area, on the scale of a correlation
_HEAPED = 0.25  # of whole numbers end in 0, where chance gives a tenth
_LARGEST_RATIO = 15  # a sales ratio, or a yield in per cent
_RATE_WORDS = re.compile(
    r"\b(per|pro|par|por|ratio|rate|yield|pp?s[fm]|ppsq\w*|ppm2?)\b|pri[cjx]|preis|precio|[单單単][价價価]"
)
_LARGEST_LOG = 30
_LARGEST_MULTIPLE = 10_000


class _Term(NamedTuple):
    name: str
    values: Floats


class Leak(NamedTuple):
    """Why a column is unsafe."""

    reason: str
    partner: str | None = None  # the column with which it gives the target away


def find_leaks(columns: dict[str, pd.Series], target: Floats, xy: Floats | None = None) -> dict[str, Leak]:
    """Find the columns, of floats or text, that give the target away. `xy` helps to tell a rate from an area."""
    if len(np.unique(target)) < 2:
        return {}
    leaks = {}
    terms: list[_Term] = []
    for name, column in columns.items():
        is_text = column.dtype.kind != "f"
        values = _label_medians(column, target) if is_text else column.to_numpy()
        known = np.isfinite(values)
        if not is_text and np.array_equal(values, target):
            leaks[name] = Leak("the target itself")
        elif _follows_in_step(values[known], target[known]):
            leaks[name] = Leak("the target in another form")
        elif not is_text and len(np.unique(values[known])) > 2:
            terms.append(_Term(name, values))
    for derived, other in _derived_with_another(terms, target, xy):
        leaks.setdefault(derived.name, Leak(f"with {other.name}, it gives the target away", other.name))
    return {term.name: Leak("a multiple of the target") for term in terms if _is_multiple(term.values, target)} | leaks


def _label_medians(labels: pd.Series, target: Floats) -> Floats:
    """Stand each label in by its rows' median target. A label with a row or two would match it by itself."""
    by_label = pd.Series(target).groupby(labels)
    return np.asarray(by_label.transform("median").where(by_label.transform("size") > 2), float)


def _follows_in_step(values: Floats, target: Floats) -> bool:
    """Whether the column only rises, or only falls, with the target: a copy that is rescaled, logged or banded."""
    levels, target_levels = len(np.unique(values)), len(np.unique(target))
    if len(values) < _FEWEST_ROWS or target_levels < 2 or levels < min(3, target_levels):
        return False
    order = np.argsort(target, kind="stable")
    values, target = values[order], target[order]
    lag = len(values) // 100 + 1
    moves, rises = np.sign(values[lag:] - values[:-lag]), target[lag:] > target[:-lag]
    with_target, alone = np.count_nonzero(moves[rises]), np.count_nonzero(moves[~rises])
    if alone >= with_target or abs(moves[rises].sum()) < 0.95 * with_target:
        return False
    # Garages, flats and villas may not overlap in price either, but unlike bands they leave gaps between them.
    gaps, changes = np.diff(np.log(target) if target[0] > 0 else target), np.diff(values) != 0
    return bool(levels > _MANY_VALUES or gaps[changes].sum() / gaps.sum() < 0.05 + 2 * changes[gaps > 0].mean())


def _is_multiple(values: Floats, target: Floats) -> bool:
    """Whether the column is mostly the target times a whole number, as a total for some nights is."""
    usable = (values > 0) & (target > 0)
    ratios = values[usable] / target[usable]
    whole = (np.abs(ratios - ratios.round()) < 1e-3) & (ratios > 0.5) & (ratios < _LARGEST_MULTIPLE)
    return bool(whole.sum() > len(whole) / 2 and len(np.unique(target[usable][whole])) > _MANY_VALUES)


def _derived_with_another(terms: list[_Term], target: Floats, xy: Floats | None) -> Iterator[tuple[_Term, _Term]]:
    """Give each column that was worked out from the target and one other column, and that other."""
    factors = [term._replace(values=logs) for term in terms for logs in _as_logs(term.values)]
    for logs in _as_logs(target):
        for first, second, divides in _sums(factors, logs):
            if divides:  # an assessed value ÷ its ratio to the price, or revenue ÷ nights
                yield (second, first) if _is_a_ratio(second) else (first, second)
            elif _is_the_rate(first, second, logs, xy):  # price per m² × area
                yield first, second
    for first, second, _ in _sums(terms, target):
        yield first, second  # total − fees; or land + building, where nothing tells the parts apart and both go


def _as_logs(values: Floats) -> Iterator[Floats]:
    """Give the logarithms, and the values themselves if they may be logarithms already."""
    yield np.log(np.where(values > 0, values, np.nan))
    if np.nanmax(np.abs(values)) < _LARGEST_LOG and (values % 1 > 0).any():
        yield values


def _sums(terms: list[_Term], target: Floats) -> Iterator[tuple[_Term, _Term, bool]]:
    """Find where the target is one term plus another (in both orders), or with True, one minus another.

    Steps from row to row are compared, so that a constant, such as a change of unit, cancels out.
    """
    table = np.column_stack([target, *(term.values for term in terms)])
    usual = pd.DataFrame(table[sample_rows(len(table), _PAIRED_ROWS)]).diff().abs().median().fillna(0).to_numpy()
    for number, term in enumerate(terms, 1):
        rows = np.flatnonzero(np.isfinite(target + term.values))
        rows = rows[sample_rows(len(rows), _PAIRED_ROWS)]
        steps, first = np.diff(table[rows], axis=0), np.diff(term.values[rows])[:, None]
        goal, others = steps[:, :1], steps[:, 1:]
        slack = _ROUNDING * np.minimum(np.minimum(np.abs(goal), np.abs(first)), np.abs(others))
        slack = np.maximum(slack, (slack > 0) * _COARSE * np.minimum(min(usual[0], usual[number]), usual[1:]))
        enough = (_FEWEST_ROWS + np.count_nonzero(slack > 0, axis=0)) / 2
        for subtracts, miss in ((False, goal - first - others), (True, goal - first + others)):
            for at in np.flatnonzero(np.count_nonzero(np.abs(miss) < slack, axis=0) >= enough):
                if terms[at].name != term.name:
                    yield term, terms[at], subtracts


def _is_a_ratio(term: _Term) -> bool:
    """Tell a divisor that was worked out from one that was counted or measured. Its values are logarithms."""
    low, middle, high = np.exp(np.nanquantile(term.values, [0.25, 0.5, 0.75]))
    is_narrow = middle < _LARGEST_RATIO and high < 2 * low and _share_of_multiples(term.values, 1) < 0.5
    return bool((is_narrow or _is_named_as_rate(term)) and len(np.unique(term.values)) > _MANY_VALUES)


def _is_named_as_rate(term: _Term) -> bool:
    return bool(_RATE_WORDS.search(" ".join(words(str(term.name).replace("/", " per ")))))


def _is_the_rate(first: _Term, second: _Term, target: Floats, xy: Floats | None) -> bool:
    """Of two columns whose product is the target, tell whether the first was worked out. All are logarithms."""
    known = np.isfinite(first.values + second.values + target)
    pair, target = (first.values[known], second.values[known]), target[known]
    residual = target - sum(pair)
    miss, digits = np.median(np.abs(residual - np.median(residual))), [_digits(np.exp(each)) for each in pair]
    fine = int(digits[1] > digits[0])
    if abs(digits[0] - digits[1]) > _MORE_DIGITS and miss <= _USUAL_MISS * 10 ** -min(max(digits), min(digits) + 1):
        return fine == 0  # the coarse one holds more exactly than its rounding allows, so it went into the other
    # Either may have been rounded afterwards: the rate, or an area whose rate came from the unrounded figure.
    if _is_named_as_rate(first) != _is_named_as_rate(second):
        return _is_named_as_rate(first)
    first_score, second_score = (_likeness_to_rate(each, target, None if xy is None else xy[known]) for each in pair)
    return first_score >= second_score


def _likeness_to_rate(logs: Floats, target: Floats, xy: Floats | None) -> float:
    """A rate follows the place more than an area does, and the price less. People write areas whole, often round."""
    is_whole, is_heaped = _share_of_multiples(logs, 1) > 0.5, _HEAPED < _share_of_multiples(logs, 10) < 1
    counts = np.unique(logs, return_counts=True)[1]
    # Plots come in standard sizes, in whatever unit: some values are far commoner than the next ones.
    spikes = np.log(max(1, int(counts @ (counts - 1)) / max(int(counts[1:] @ counts[:-1]), 1)))
    follows = _follows_place(logs, xy) - np.corrcoef(logs, target)[0, 1]
    return float(follows - _WHOLE * is_whole - is_heaped - spikes)


def _share_of_multiples(logs: Floats, step: int) -> float:
    steps = np.exp(logs) / step
    return float(np.isclose(steps, steps.round(), 1e-9).mean())


def _follows_place(values: Floats, xy: Floats | None) -> float:
    """Give the correlation between values and their nearest neighbours' mean."""
    from scipy.spatial import KDTree

    if xy is None or (placed := np.isfinite(xy[:, 0])).sum() < _FEWEST_ROWS:
        return 0.0
    spots, first = np.unique(xy[placed], axis=0, return_index=True)  # a home's other sales share its area
    if len(spots) < _FEWEST_ROWS or not np.ptp(values := values[placed][first]):
        return 0.0
    return float(np.corrcoef(values, values[KDTree(spots).query(spots, 6)[1][:, 1:]].mean(axis=1))[0, 1])


def _digits(values: Floats) -> float:
    """Give the significant digits that numbers are written with: log10 of the middle one over the last digit's unit."""
    scaled = values * 10.0 ** -np.floor(np.log10(np.median(values)))
    decimals = next((at for at in range(_MOST_DIGITS) if np.allclose(scaled, scaled.round(at), 1e-10)), _MOST_DIGITS)
    return min(decimals + float(np.log10(np.median(scaled))), _MOST_DIGITS)
