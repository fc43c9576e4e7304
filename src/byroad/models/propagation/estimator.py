"""Label Propagation: cut the target into bins, and let them spread along the roads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import product
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np

from byroad.models.base import SAMPLED_ROWS, Estimate, RoadRegressor
from byroad.models.folds import deal_folds
from byroad.models.propagation.labels import Binning, Labels, Spreading, rounds, spread_labels
from byroad.models.training import Places, Training
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.network.split import split_edges
from byroad.support.arrays import Ints, sample_rows
from byroad.support.errors import ByroadError
from byroad.support.kernels import in_chunks

Auto = Literal["auto"]
MOST_BINS = 100
MOST_LAYERS = 1000

# Tuning starts from the first of each.
BIN_COUNTS = (5, 3, 10)
BINNINGS = ("quantile", "uniform", "kmeans")
ALPHAS = (0.99, 0.8)
LENGTH_SCALES_IN_EDGES = (4.0, 0.5)  # times the mean edge's length, so that any density of roads suits
LAYER_COUNTS = (63, 31, 15, 7, 3)  # odd: labels slosh back and forth, and are then on their own road node

_VALIDATION_FOLDS = 5


class RoadLabelPropagation(RoadRegressor[Labels]):
    """The paper's Label Propagation. It predicts the mean of a bin, so it gives only a few distinct values.

    Settings left at "auto" are tuned by MAE on a fifth of the rows; `settings_` has the choice.

    Args:
        network: The roads.
        n_bins: How many bins to cut the target into.
        binning: Where their edges go: "uniform", "quantile" or "kmeans".
        alpha: The share of a node's labels that comes from its neighbours in each round.
        length_scale: ℓ in metres; an edge weighs exp(−length / ℓ).
        n_layers: How many rounds to run. Labels travel one edge a round.
    """

    _n_folds = 10

    def __init__(
        self,
        network: Network,
        n_bins: int | Auto = "auto",
        binning: Binning | Auto = "auto",
        alpha: float | Auto = "auto",
        length_scale: float | Auto = "auto",
        n_layers: int | Auto = "auto",
    ) -> None:
        self.network = network
        self.n_bins = n_bins
        self.binning = binning
        self.alpha = alpha
        self.length_scale = length_scale
        self.n_layers = n_layers

    @property
    def settings_(self) -> dict[str, Any]:
        return asdict(self.fitted_.settings)

    def tune(self, training: Training, validation: Training) -> Spreading:
        """Choose how labels travel, and then the bins. Each run tries every count of layers on its way."""
        grid = self._grid()
        best = _first_of(grid)
        validation = validation.subset(sample_rows(len(validation), SAMPLED_ROWS))
        graph = split_edges(training.network, training.locations)
        nearest = _nearest_rows(training, validation.locations)
        errors: dict[Spreading, float] = {}

        def try_out(trials: list[Spreading]) -> None:
            def work(start: int, stop: int) -> dict[Spreading, float]:
                return {
                    labels.settings: np.abs(labels.read(validation.locations, nearest).value - validation.values).mean()
                    for trial in trials[start:stop]
                    for labels in rounds(training, graph, trial)
                    if labels.settings.n_layers in grid["n_layers"]
                }

            for found in in_chunks(work, len(trials), smallest=1):
                errors.update(found)

        for names in (("alpha", "length_scale"), ("n_bins", "binning")):
            choices = [dict(zip(names, each, strict=True)) for each in product(*(grid[name] for name in names))]
            try_out([trial for choice in choices if (trial := replace(best, **choice)) not in errors])
            best = min(errors, key=errors.__getitem__)
        return best

    def _fit(self, training: Training) -> Labels:
        grid = self._grid()
        held = deal_folds(training.by("place").groups, _VALIDATION_FOLDS) == 0
        if held.all() or all(len(options) == 1 for options in grid.values()):
            return spread_labels(training, _first_of(grid))
        parts = training.subset(np.flatnonzero(~held)), training.subset(np.flatnonzero(held))
        return spread_labels(training, self.tune(*parts))

    def _estimate(self, places: Places) -> Estimate:
        return self.fitted_.read(places.locations, _nearest_rows(self.training_, places.locations))

    def _grid(self) -> dict[str, Sequence[Any]]:
        """Give the options for each setting: the user's, or else those to tune over."""
        self._check_settings()
        usual_edge = float(self.network.edge_length.mean())
        usual: dict[str, tuple[type, Sequence[Any]]] = {
            "n_bins": (int, BIN_COUNTS),
            "binning": (str, BINNINGS),
            "alpha": (float, ALPHAS),
            "length_scale": (float, [float(f"{edges * usual_edge:.2g}") for edges in LENGTH_SCALES_IN_EDGES]),
            "n_layers": (int, LAYER_COUNTS),
        }
        return {
            name: options if getattr(self, name) == "auto" else [plain(getattr(self, name))]
            for name, (plain, options) in usual.items()
        }

    def _check_settings(self) -> None:
        if self.binning not in ("auto", *get_args(Binning)):
            raise ByroadError(f"binning must be 'uniform', 'quantile', 'kmeans' or 'auto', not {self.binning!r}.")
        for name, kind, above, most, wanted in (
            ("n_bins", Integral, 1, MOST_BINS, f"a whole number from 2 to {MOST_BINS:,}"),
            ("n_layers", Integral, 0, MOST_LAYERS, f"a whole number from 1 to {MOST_LAYERS:,}"),
            ("alpha", Real, 0, 1, "a number over 0 and at most 1,"),
            ("length_scale", Real, 0, np.inf, "a number of metres over 0,"),
        ):
            value = getattr(self, name)
            if value != "auto" and not (isinstance(value, kind) and above < float(value) <= most):
                raise ByroadError(f"{name} must be {wanted} or 'auto', not {value!r}.")


def _first_of(grid: dict[str, Sequence[Any]]) -> Spreading:
    return Spreading(**{name: options[0] for name, options in grid.items()})


def _nearest_rows(training: Training, locations: Locations) -> Ints:
    return training.neighbours(locations, 1).rows[:, 0]
