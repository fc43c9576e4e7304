"""What a home's or site's own rows say beyond what its attributes and neighbours do.

Their residuals carry over by a share that is learned from the homes with several rows. It depends on the time
between them, and on the residual's sign: a home that sold cheaply and soon sells again has often been done up.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from byroad.models.time.period import Spans
from byroad.support.arrays import Bools, Floats, Ints, starts_of

_GAPS = np.array([0.0, 60, 180, 365, 730, 1500])  # days
_MOST_ROWS = 48  # of one home, that one estimate reads
_SOFTENING = 60.0  # days
_LARGE = 2.0  # usual residuals; the part beyond is often a slip or no market sale, and has a share of its own
# Without pairs to learn from, so much of a residual and of its large part carries over.
_PRICE_PRIOR, _MEASUREMENT_PRIOR = (0.35, 0.0), (0.8, 0.8)
# A sale so many usual residuals too cheap, and cheaper than any that the shares were learned from, is passed over.
_NO_MARKET_SALE, _PAIRS_TO_JUDGE_BY = 5.0, 10
_FIRMNESS = 5.0  # rows
_ROUNDS = 15
_FEWEST_PAIRS = 50  # to learn the size of the errors from


class OwnRows(NamedTuple):
    """For each query, its own rows that count."""

    n_rows: Floats
    residual: Floats  # their mean, in which the nearer in time weigh more
    scatter: Floats  # their mean distance from it
    gap: Floats  # days to the nearest


@dataclass(frozen=True, eq=False)
class History:
    """The residuals of the training rows, in units of `size`, by home and then by day."""

    starts: Ints  # of each home
    days: Floats
    residuals: Floats
    size: float
    earlier_only: bool  # a sale says nothing of the time before it, where a site's readings all count
    weights: Floats
    spread_weights: Floats

    def own_rows(self, homes: Ints, spans: Spans, without: Ints | None = None) -> OwnRows:
        """Sum up the rows of each query's home. `without` has the position of one to pass over."""
        first, stop = self.starts[homes], self.starts[homes + 1]
        low, high = self.within(homes, spans)
        last = high if self.earlier_only else stop
        is_point = (spans.start == spans.end) | (low == high) | self.earlier_only
        high = np.where(is_point, np.minimum(high + _MOST_ROWS // 2, last), high)
        low = np.where(is_point, np.maximum(high - _MOST_ROWS, first), low)
        width = np.arange(min(int((high - low).max(initial=1)), _MOST_ROWS) or 1)
        rows = low[:, None] + (width * np.maximum((high - low) / _MOST_ROWS, 1)[:, None]).astype(int)
        counts = (rows < high[:, None]) & (True if without is None else rows != without[:, None])
        days, residuals = self.days.take(rows, mode="clip"), self.residuals.take(rows, mode="clip")
        gaps = np.maximum(spans.start[:, None] - days, days - spans.end[:, None]).clip(0)
        shares = counts / (gaps + _SOFTENING)
        shares /= np.maximum(_total(shares), 1e-300)[:, None]
        mean = _total(shares * residuals)
        if len(long := np.flatnonzero(high - low > _MOST_ROWS)):  # every so many hours might all be night hours
            mean[long] = (self._totals[high[long]] - self._totals[low[long]]) / (high - low)[long]
        scatter = _total(shares * np.abs(residuals - mean[:, None]))
        return OwnRows(counts.sum(axis=1), mean, scatter, np.where(counts, gaps, _GAPS[-1]).min(axis=1))

    def within(self, homes: Ints, spans: Spans) -> tuple[Ints, Ints]:
        """Give where the rows of each query's home in its period start and stop."""
        return self._position(homes, spans.start, "left"), self._position(homes, spans.end, "right")

    def reads(self, home: int, days: Floats, end: float) -> Bools:
        """Mark the days of a home's rows that count for a value up to `end`: no later sale, and none passed over."""
        is_kept = np.isin(days, self.days[self.starts[home] : self.starts[home + 1]])
        return is_kept & (days <= end) if self.earlier_only else is_kept

    def correct(self, own: OwnRows, spread: Floats) -> tuple[Floats, Floats]:
        """Give what to add to estimates that have this `spread`, and their spread after that."""
        shift = (_shift_terms(own) * self.weights).sum(axis=1)
        after = (_spread_terms(own, spread / self.size) * self.spread_weights).sum(axis=1)
        return np.where(own.n_rows > 0, self.size * shift, 0), np.where(own.n_rows > 0, self.size * after, spread)

    def without(self, dropped: Bools) -> History:
        starts = self.starts - np.append(0, np.cumsum(dropped))[self.starts]
        return replace(self, starts=starts, days=self.days[~dropped], residuals=self.residuals[~dropped])

    @cached_property
    def _totals(self) -> Floats:
        return np.append(0, np.cumsum(self.residuals))

    def _position(self, homes: Ints, days: Floats, side: str) -> Ints:
        """Search each query's own home for its day."""
        low, high = self.starts[homes], self.starts[homes + 1]
        while (is_open := low < high).any():
            middle = (low + high) // 2
            there = self.days.take(middle, mode="clip")
            is_before = is_open & (there < days if side == "left" else there <= days)
            low, high = np.where(is_before, middle + 1, low), np.where(is_open & ~is_before, middle, high)
        return low


class Pairs(NamedTuple):
    """Training rows that have other rows of their own, and what those add to their held-out estimates."""

    rows: Ints
    shift: Floats
    spread: Floats


def fit_history(
    homes: Ints, days: Floats, residuals: Floats, spread: Floats, counts: Bools, tested: Ints, is_price: bool
) -> tuple[History, Pairs]:
    """Learn from held-out `residuals`. Only the rows marked in `counts` are history; those in `tested` teach."""
    order = np.lexsort((days, homes))
    order = order[counts[order]]
    size = float(np.quantile(np.abs(residuals), 0.6)) or 1.0
    prior, unchanged = np.zeros(3 * len(_GAPS) + 4), np.eye(len(_GAPS) + 3)[0]
    prior[:3] = np.take(_PRICE_PRIOR if is_price else _MEASUREMENT_PRIOR, [0, 1, 1])
    starts = starts_of(np.bincount(homes[order], minlength=homes.max() + 1))
    history = History(starts, days[order], residuals[order] / size, size, is_price, prior, unchanged)

    positions = np.flatnonzero(np.isin(order, tested))
    rows = order[positions]
    own = history.own_rows(homes[rows], Spans(days[rows], days[rows]), positions)
    rows, own = rows[own.n_rows > 0], OwnRows(*(part[own.n_rows > 0] for part in own))
    terms, aims, weights = _shift_terms(own), residuals[rows] / size, prior
    for _ in range(_ROUNDS if len(rows) else 0):  # least absolute errors, by reweighting
        misses = np.abs(aims - terms @ weights)
        trusted = terms.T / np.maximum(misses, max(np.median(misses) / 4, 1e-3))
        gram = trusted @ terms + _FIRMNESS * np.eye(len(prior))
        weights = prior + np.linalg.solve(gram, trusted @ (aims - terms @ prior))
    history = replace(history, weights=weights)
    if len(rows) >= _FEWEST_PAIRS:
        misses, signs = np.abs(aims - terms @ weights), _spread_terms(own, spread[rows] / size)
        history = replace(history, spread_weights=_spread_weights(signs, misses, is_price))
    pairs = Pairs(rows, *history.correct(own, spread[rows]))
    if is_price and len(rows) >= _PAIRS_TO_JUDGE_BY:
        history = history.without(history.residuals < min(own.residual.min(), -_NO_MARKET_SALE))
    return history, pairs


def _spread_weights(signs: Floats, misses: Floats, is_price: bool) -> Floats:
    """Longer gaps than any in the data are at least as uncertain as the longest, and shorter ones as the shortest."""
    misses = np.minimum(misses, np.quantile(misses, 0.98))
    # Readings come at a fixed interval, so a term for the gap could stand in for the constant, and vanish between them.
    is_constant = (np.arange(signs.shape[1]) > 3) & (signs.min(axis=0) >= 1 if is_price else signs.min(axis=0) > 0)
    weights: Floats = nnls(signs * ~is_constant, misses)[0]
    weights[3] = max(weights[3], misses.mean() / 10)
    return weights


def _shift_terms(own: OwnRows) -> Floats:
    usual = own.residual.clip(-_LARGE, _LARGE)
    large, by_gap = own.residual - usual, np.column_stack([np.interp(own.gap, _GAPS, at) for at in np.eye(len(_GAPS))])
    shared = usual, np.minimum(large, 0), np.maximum(large, 0), own.residual * (1 - 1 / own.n_rows.clip(1))
    return np.column_stack([*shared, by_gap, by_gap * usual[:, None], by_gap * np.minimum(usual, 0)[:, None]])


def _spread_terms(own: OwnRows, spread: Floats) -> Floats:
    at_least = [np.interp(own.gap, _GAPS[at : at + 2], [0, 1]) for at in range(len(_GAPS) - 1)]
    alone = np.abs(own.residual) / own.n_rows.clip(1)
    return np.column_stack([spread, own.scatter, alone, np.ones(len(spread)), *at_least])


def _total(amounts: Floats) -> Floats:
    """Add in order, so that a row's sum doesn't depend on how wide the other rows make the array."""
    return np.cumsum(amounts, axis=1)[:, -1]
