"""Say how far each prediction can be trusted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from byroad.models.training import Training
from byroad.network.locations import Locations
from byroad.support.arrays import Bools, Floats

STATUSES = ("ok", "extrapolated", "no_route", "off_network", "no_coordinates")

_USUAL_SHARE = 0.99
_MUCH_FURTHER = 1.5
_NEVER_FAR = 50.0  # metres


@dataclass(frozen=True)
class Familiar:
    """What the training rows are like. A place beyond these limits is extrapolated."""

    nearest: float  # metres by road to the nearest training point
    access: float
    kinds: tuple[int, ...]  # of the streets sampled

    @classmethod
    def from_training(cls, training: Training, nearest: Floats) -> Familiar:
        """`nearest` has the distance from some training rows to the nearest row of another group."""
        kinds = np.unique(training.network.edge_roles.kind[training.locations.edge])
        return cls(_limit(nearest), _limit(training.locations.access), tuple(kinds.tolist()))

    def excludes(self, training: Training, locations: Locations, nearest: Floats) -> Bools:
        """Mark the places that are unlike the training rows."""
        unsampled = ~np.isin(training.network.edge_roles.kind[locations.edge], self.kinds)
        return (nearest > self.nearest) | (locations.access > self.access) | unsampled


def statuses(locations: Locations, nearest: Floats, extrapolated: Bools) -> NDArray[Any]:
    """Give each row the last of STATUSES that applies to it."""
    applies = [~locations.has_coordinates, ~locations.on_network, np.isinf(nearest), extrapolated]
    return np.array(STATUSES, object).take(np.select(applies, [4, 3, 2, 1], 0))


def _limit(metres: Floats) -> float:
    finite = metres[np.isfinite(metres)]
    return max(_NEVER_FAR, _MUCH_FURTHER * float(np.quantile(finite, _USUAL_SHARE))) if len(finite) else _NEVER_FAR
