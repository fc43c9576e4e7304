"""How the mean over a period differs from one reading: it is surer and, where readings are skewed, higher."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from byroad.models.time.history import History
from byroad.models.time.period import Spans
from byroad.support.arrays import Floats, Ints

_WILDEST = 6.0  # median distances from the site's level
_FEWEST_BLOCKS = 30
_LARGEST_LOG = 7.0


class Readings:
    """The readings of the sites that have several, as distances from each site's level on the model's scale."""

    def __init__(self, history: History, is_log: bool) -> None:
        self._history, self._is_log = history, is_log
        counts = np.diff(history.starts)
        rows = pd.DataFrame(
            {"site": np.repeat(np.arange(len(counts)), counts), "day": history.days, "apart": history.residuals}
        )
        rows = rows[counts[rows["site"]] > 1]
        apart = rows["apart"] - rows.groupby("site")["apart"].transform("median")
        limit = _WILDEST * apart[apart != 0].abs().median()
        apart = history.size * apart.clip(-limit, limit)
        apart = (apart - apart.groupby(rows["site"]).transform("mean")) / np.sqrt(1 - 1 / counts[rows["site"]])
        self._rows, self._kept = rows.assign(apart=apart), dict[float, float]()
        gaps = rows.groupby("site")["day"].diff()
        self._interval = float(gaps[gaps > 0].median()) if (gaps > 0).any() else np.inf  # in days
        is_late = rows["day"] > rows.groupby("site")["day"].transform("median")
        changes = apart.groupby([rows["site"], is_late]).mean().groupby(level=0).diff().dropna()
        self.drift = float(changes.abs().mean()) if len(changes) else 0.0  # from a site's first half to its second
        # The mean of logs is the log of a geometric mean. This leads to the arithmetic one (Duan's smearing).
        self.smearing = float(np.log(_exp(apart.to_numpy()).mean())) if is_log and len(rows) else 0.0

    def averaged_away(self, spans: Spans, fewest: Ints) -> Floats:
        """Give the share of a reading's variance that each period's mean, of `fewest` readings or more, loses."""
        lengths = spans.end - spans.start
        distinct, which = np.unique(lengths, return_inverse=True)
        kept = np.array([self._kept_by_runs(length) for length in distinct.tolist()])[which]
        return np.asarray(1 - np.maximum(kept, 1 / np.maximum(lengths / self._interval, fewest)))

    def measured(self, sites: Ints, spans: Spans) -> tuple[Floats, Floats]:
        """Give the share of each period that its site has readings for, and the residual of their arithmetic mean.

        A period with room for just one reading is a date like any other, and has no share.
        """
        low, high = self._history.within(sites, spans)
        room = (spans.end - spans.start) / self._interval
        mean = (self._totals[high] - self._totals[low]) / (high - low).clip(1)
        share = np.where(room > 1.5, np.minimum((high - low) / room.clip(1), 1), 0)
        return share, np.log(np.where(high > low, mean, 1)) if self._is_log else mean

    @cached_property
    def _totals(self) -> Floats:
        residuals = self._history.size * self._history.residuals
        return np.append(0, np.cumsum(_exp(residuals) if self._is_log else residuals))

    def _kept_by_runs(self, length: float) -> float:
        """Hours in a row err together, so their mean keeps more of the variance than their number suggests."""
        if length not in self._kept:
            rows, kept = self._rows, 0.0
            if length >= 2 * self._interval and rows["apart"].any():
                blocks = rows.groupby(["site", rows["day"] // length])["apart"].agg(["mean", "size"])
                means = blocks["mean"][blocks["size"] > 0.75 * length / self._interval]
                kept = (means**2).mean() / (rows["apart"] ** 2).mean() if len(means) >= _FEWEST_BLOCKS else 0.0
            self._kept[length] = min(float(kept), 1.0)
        return self._kept[length]


def _exp(logs: Floats) -> Floats:
    """One blunder must not swamp a running total."""
    return np.asarray(np.exp(logs.clip(-_LARGEST_LOG, _LARGEST_LOG)))
