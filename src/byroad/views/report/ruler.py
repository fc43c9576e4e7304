"""Place values across a table's column, for its error bars."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

_TICKED = 0.9  # of the width; labels further out would run into the next column


@dataclass(frozen=True)
class Ruler:
    """The scale of a column of error bars."""

    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float]) -> Ruler:
        finite = list(filter(np.isfinite, values)) or [0.0]
        low, high = min(finite), max(finite)
        margin = 0.08 * (high - low) or 1
        return cls(low - margin, high + margin)

    @property
    def ticks(self) -> list[float]:
        return [
            tick
            for tick in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(self.low, self.high)
            if abs(tick - (self.low + self.high) / 2) <= _TICKED * (self.high - self.low) / 2
        ]

    def at(self, value: float) -> str:
        """Give a value's place across the column."""
        return f"{np.clip(np.nan_to_num((value - self.low) / (self.high - self.low)), 0, 1):.2%}"
