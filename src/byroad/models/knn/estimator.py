"""Road kNN: a weighted mean of the nearest known values by road."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from numbers import Real
from typing import Any, Literal

import numpy as np

from byroad.models.base import SAMPLED_ROWS, Abilities, Estimate, RoadRegressor
from byroad.models.comparables import Choice, shares
from byroad.models.knn import tuning as grid
from byroad.models.knn.weights import Weighting, Weights, weigh, weighted_mean
from byroad.models.training import HoldOut, Places, Training
from byroad.network.graph import Network
from byroad.network.locations import Locations, Points
from byroad.network.neighbours import checked_count
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.kernels import in_chunks

Auto = Literal["auto"]
_KNOWN_SHARE, _AS_WELL = 0.1, 1.01
_KINDS: tuple[Weights, ...] = ("uniform", "power", "softmax")


class RoadKNN(RoadRegressor[Weighting]):
    """The paper's road kNN. Settings left at "auto" are tuned by leave-one-out MAE; `fitted_` has the choice.

    Args:
        network: The roads.
        n_neighbors: How many neighbours to weigh.
        weights: "uniform", "power" or "softmax".
        power: The exponent of power weights.
        temperature: The temperature of softmax weights; lower favours the nearest more.
        decay: λ per metre for the PowerDecay and SoftmaxDecay variants, or None.
        min_distance: For power weights, nearer neighbours count as this many metres away, so that
            one at the same address doesn't take all the weight. 0 gives the paper's formula.
    """

    abilities = Abilities(weighted_mean=True)

    def __init__(
        self,
        network: Network,
        n_neighbors: int | Auto = "auto",
        weights: Weights | Auto = "auto",
        power: float | Auto = "auto",
        temperature: float | Auto = "auto",
        decay: float | Auto | None = "auto",
        min_distance: float = 10.0,
    ) -> None:
        self.network = network
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.power = power
        self.temperature = temperature
        self.decay = decay
        self.min_distance = min_distance

    @property
    def settings_(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self.fitted_).items() if value is not None}

    def chosen_params(self) -> dict[str, Any]:
        return {"decay": None} | super().chosen_params()

    def kneighbors(self, X: Points, n_neighbors: int | None = None) -> tuple[Floats, Ints]:
        """Give road distances in metres and training row numbers, nearest first; inf and -1 where none is in reach."""
        locations = self._places(X).locations
        k = self.fitted_.n_neighbors if n_neighbors is None else checked_count(n_neighbors, "n_neighbors")
        distances, rows = self.training_.index.nearest(locations, k)
        return distances, np.where(rows < 0, -1, self.training_.rows[rows])

    def candidates(self, decays: Sequence[float]) -> list[Weighting]:
        """List the settings that tuning chooses between, with `decays` as the λ to try."""
        return [setting for k in _or_grid(self.n_neighbors, grid.NEIGHBOUR_COUNTS) for setting in self._at(k, decays)]

    def validation_errors(self, training: Training, validation: Training) -> dict[Weighting, float]:
        """Give the MAE on other rows of each setting that `fit` would try."""
        found = self._search(training, validation.locations, self.candidates([1.0])[-1].n_neighbors)
        candidates = self.candidates(grid.decay_grid(found.distances))
        errors = grid.mean_errors(found, training.values, validation.values, candidates)
        return dict(zip(candidates, errors, strict=True))

    def _at(self, k: int, decays: Sequence[float]) -> Iterator[Weighting]:
        for kind in _or_grid(self.weights, _KINDS):
            if kind == "uniform":
                yield Weighting(int(k), kind)
                continue
            for each in _or_grid(self.decay, [None, *decays]):
                decay = None if each is None else float(each)
                if kind == "power":
                    for power in _or_grid(self.power, grid.POWERS):
                        yield Weighting(int(k), kind, decay, float(self.min_distance), power=float(power))
                else:
                    for temperature in _or_grid(self.temperature, grid.TEMPERATURES):
                        yield Weighting(int(k), kind, decay, temperature=float(temperature))

    def _fit(self, training: Training) -> Weighting:
        self._check_settings()
        training.index  # noqa: B018 (indexing is all that fixed settings need)
        candidates = self.candidates(decays=[1.0])
        if len(candidates) == 1:
            return candidates[0]
        rows, k = training.sample(SAMPLED_ROWS), candidates[-1].n_neighbors
        found = training.by("place").others(rows, k)
        candidates = self.candidates(grid.decay_grid(found.distances))
        errors = grid.mean_errors(found, training.values, training.values[rows], candidates)
        # Of the settings that do about as well at new places, take the best at those that are known.
        known = rows[np.bincount(training.place)[training.place[rows]] > 1]
        if len(known) > _KNOWN_SHARE * len(rows):
            candidates = [
                each for each, error in zip(candidates, errors, strict=True) if error <= _AS_WELL * errors.min()
            ]
            found = training.by("row").others(rows, k)
            errors = grid.mean_errors(found, training.values, training.values[rows], candidates)
        return candidates[np.argmin(errors)]

    def _predict(self, places: Places) -> Floats:
        return self._weigh_up(self._neighbours(places.locations), with_spread=False).value

    def _estimate(self, places: Places) -> Estimate:
        return self._weigh_up(self._neighbours(places.locations))

    def _held_out(self, rows: Ints, held: HoldOut) -> Estimate:
        return self._weigh_up(self.training_.by(held).others(rows, self.fitted_.n_neighbors))

    def _choose_comparables(self, places: Places, count: int | None) -> Choice:
        distances, rows = self._neighbours(places.locations)
        if not places.own_history:
            own = self.own_rows(places)
            distances[own >= 0], rows[own >= 0] = self.training_.by("address").others(own[own >= 0], rows.shape[1])
        weights = shares(weigh(distances, self.fitted_))
        is_own = self.training_.groups[rows[:, :count]] == self._own_groups(places)[:, None]
        return Choice(Neighbours(distances[:, :count], rows[:, :count]), weights[:, :count], {"is_own": is_own})

    def _neighbours(self, locations: Locations) -> Neighbours:
        return self._search(self.training_, locations, self.fitted_.n_neighbors)

    def _search(self, training: Training, locations: Locations, k: int) -> Neighbours:
        return training.neighbours(locations, k)

    def _weigh_up(self, found: Neighbours, with_spread: bool = True) -> Estimate:
        """The spread is the neighbours' weighted mean distance from their own mean."""
        estimate = Estimate(*np.zeros((2, len(found.rows))))

        def work(start: int, stop: int) -> None:
            weights = weigh(found.distances[start:stop], self.fitted_)
            values = self.training_.values.take(found.rows[start:stop])
            mean = estimate.value[start:stop] = weighted_mean(values, weights)
            if with_spread:
                estimate.spread[start:stop] = weighted_mean(np.abs(values - mean[:, None]), weights)

        in_chunks(work, len(found.rows), smallest=2000)
        return estimate

    def _check_settings(self) -> None:
        if self.weights not in ("auto", *_KINDS):
            raise ByroadError(f"weights must be 'uniform', 'power', 'softmax' or 'auto', not {self.weights!r}.")
        if self.n_neighbors != "auto":
            checked_count(self.n_neighbors, "n_neighbors")
        for name, words, may_be_zero in (
            ("power", ["auto"], True),
            ("temperature", ["auto"], False),
            ("decay", ["auto", None], False),
            ("min_distance", [], True),
        ):
            value = getattr(self, name)
            is_number = isinstance(value, Real) and (0 < float(value) < np.inf or (may_be_zero and value == 0))
            if not is_number and value not in words:
                allowed = " or ".join(["a number from 0 up" if may_be_zero else "a number over 0", *map(repr, words)])
                raise ByroadError(f"{name} must be {allowed}, not {value!r}.")


def _or_grid(setting: Any, options: Sequence[Any]) -> Sequence[Any]:
    return options if setting == "auto" else [setting]
