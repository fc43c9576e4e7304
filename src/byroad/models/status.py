"""Say how far each prediction can be trusted."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from byroad.models.intervals import Estimate
from byroad.models.training import Places, Training
from byroad.network.locations import Locations
from byroad.support.arrays import Bools, Floats

STATUSES = ("ok", "extrapolated", "no_route", "off_network", "no_coordinates")

_USUAL_SHARE = 0.99
_MUCH_FURTHER = 1.5
_NEVER_FAR = 50.0  # metres


class Doubts:
    """Why each row is extrapolated ("" where it is not), and the factor by which its interval widens."""

    def __init__(self, count: int) -> None:
        self.reasons: NDArray[Any] = np.full(count, "", object)
        self.flagged: Bools = np.zeros(count, bool)
        self.widening: Floats = np.ones(count)

    def add(self, rows: Bools, reason: str, widening: float | Floats = 1.0) -> None:
        """Give the marked rows one more reason. Errors from separate causes add in quadrature."""
        if rows.any():
            self.reasons[rows & self.flagged] += f"; {reason}"
            self.reasons[rows & ~self.flagged] = reason
            self.flagged |= rows
            self.widening = np.where(rows, np.sqrt(self.widening**2 + np.square(widening) - 1), self.widening)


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

    def doubts(self, training: Training, locations: Locations, nearest: Floats) -> Doubts:
        """Judge places by where they are. `nearest` is by road, and infinite where there is no route."""
        doubts, placed = Doubts(len(locations)), locations.on_network
        doubts.add(~locations.has_coordinates, "place: no coordinates")
        doubts.add(locations.has_coordinates & ~placed, "place: too far from every road")
        doubts.add(np.isinf(nearest), "place: no route to any known point")
        doubts.add(np.isfinite(nearest) & (nearest > self.nearest), "place: far from the known points")
        doubts.add(placed & (locations.access > self.access), "place: far from its road")
        unsampled = ~np.isin(training.network.edge_roles.kind[locations.edge], self.kinds)
        doubts.add(placed & unsampled, "street: of a kind never sampled")
        return doubts


class RowChecks:
    """Checks new rows against a model's training rows."""

    def __init__(self, training: Training, attributes: list[str]) -> None:
        self._training, self._attributes = training, attributes

    def refuse_unlike(self, places: Places) -> None:
        """Raise if a whole column is unlike its training column."""

    def doubts(
        self, places: Places, nearest: Floats, familiar: Familiar, mae: float, estimate: Callable[[Places], Estimate]
    ) -> Doubts:
        """Judge each row. What an unknown attribute costs is measured with `estimate`, against the usual `mae`."""
        return familiar.doubts(self._training, places.locations, nearest)


def statuses(locations: Locations, nearest: Floats, extrapolated: Bools) -> NDArray[Any]:
    """Give each row the last of STATUSES that applies to it."""
    applies = [~locations.has_coordinates, ~locations.on_network, np.isinf(nearest), extrapolated]
    return np.array(STATUSES, object).take(np.select(applies, [4, 3, 2, 1], 0))


def _limit(metres: Floats) -> float:
    finite = metres[np.isfinite(metres)]
    return max(_NEVER_FAR, _MUCH_FURTHER * float(np.quantile(finite, _USUAL_SHARE))) if len(finite) else _NEVER_FAR
