"""The scale that a target is modelled on: its own, or its logarithm."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from byroad.support.arrays import Floats
from byroad.support.errors import ByroadError

_STRAY_SHARE = 0.02  # of rows at or under zero, which then count as slips and not as the target's nature
_TAIL = 0.02
_FLOOR_SHARE = 0.1  # of the value where the lower tail ends


@dataclass(frozen=True)
class TargetTransform:
    """A map from the target to the scale of the model, and back."""

    is_log: bool
    floor: float  # lower values count as this, so that a price of 0 or 1 is an outlier and not minus infinity

    @classmethod
    def choose(cls, values: Floats, log_target: bool | Literal["auto"] = "auto") -> TargetTransform:
        """On "auto", take logs of a target that is skewed to the right and, strays aside, positive."""
        if log_target not in ("auto", True, False):
            raise ByroadError(f"log_target must be 'auto', True or False, not {log_target!r}.")
        positive = values[values > 0]
        strays = len(values) - len(positive)
        suits = len(positive) > 0 and strays <= max(1, _STRAY_SHARE * len(values))
        if log_target == "auto":
            log_target = suits and _is_skewed_right(positive)
        elif log_target and not suits:
            raise ByroadError(
                f"{strays:,} of {len(values):,} target values are zero or negative, so they have no logarithm. "
                "Leave log_target at 'auto'."
            )
        if not log_target:
            return cls(False, 0.0)
        return cls(True, _FLOOR_SHARE * float(np.quantile(positive, _TAIL)))

    def forward(self, values: Floats) -> Floats:
        """Bring values of the target to the model's scale."""
        return np.log(np.maximum(values, self.floor)) if self.is_log else values

    def back(self, scaled: Floats) -> Floats:
        """Bring values on the model's scale to the target's. A median stays a median."""
        return np.exp(scaled) if self.is_log else scaled

    def spread(self, scaled: Floats, deviation: Floats) -> Floats:
        """Bring a small deviation around `scaled` to the target's units."""
        return self.back(scaled) * deviation if self.is_log else deviation


def _is_skewed_right(positive: Floats) -> bool:
    """Tell whether the values, but for their tails, lean right by over half as much as their logs lean left."""
    bulk = positive.clip(*np.quantile(positive, [_TAIL, 1 - _TAIL]))
    return bool(np.ptp(np.log(bulk)) > 0 and _skew(bulk) > max(0, -_skew(np.log(bulk)) / 2))


def _skew(values: Floats) -> float:
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))
