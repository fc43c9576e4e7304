"""What a value is made of, and the adjustment grid that brings each comparable to the subject."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from byroad.support.arrays import Floats
from byroad.support.formatting import number, percent

_NO_EFFECT = 1e-9


@dataclass(frozen=True)
class Line:
    """One line of the grid: an attribute, the date or the location."""

    name: str
    subject: Any
    values: list[Any]  # each comparable's
    adjustments: Floats  # NaN where the model makes none


@dataclass(frozen=True)
class Contributions:
    """`base` times (or plus) every part is the prediction. Adjustments combine in the same way."""

    multiplies: bool
    base: float
    parts: dict[str, float]

    def size(self, effects: Any) -> Any:
        """Give how far effects are from changing nothing."""
        return np.abs(np.log(effects) if self.multiplies else effects)

    def combined(self, effects: Sequence[Any]) -> Any:
        """Give several effects as one."""
        return np.prod(effects, axis=0) if self.multiplies else np.sum(effects, axis=0)

    def in_words(self, effect: float) -> str:
        """Write a factor as a signed percentage and an amount as a signed number; nothing for no effect."""
        if not self.size(effect) > _NO_EFFECT:
            return ""
        return percent(effect - 1, 1, signed=True) if self.multiplies else "+" * bool(effect > 0) + number(effect)

    def steps(self, first: Sequence[str], most: int) -> list[tuple[str, float, float]]:
        """Give the name, the effect and the value so far: of the `first` parts, the largest others, and the rest."""
        names = [name for name, part in self.parts.items() if self.size(part) > _NO_EFFECT]
        names.sort(key=lambda name: -np.inf if name in first else -self.size(self.parts[name]))
        effects = [self.parts[name] for name in names]
        if len(names) > most + 1:
            names[most:], effects[most:] = [f"{len(names) - most} more"], [self.combined(effects[most:])]
        totals = (np.cumprod if self.multiplies else np.cumsum)([self.base, *effects])
        return list(zip(names, effects, totals[1:], strict=True))
