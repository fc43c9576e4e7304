"""The RoadBoost estimator."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from byroad.models.base import SAMPLED_ROWS, Abilities, Calibration, Estimate, RoadRegressor
from byroad.models.boost.comparables import valuers_choice
from byroad.models.boost.contributions import index_in_words, part_names, price_index, split_predictions
from byroad.models.boost.inputs import Inputs, choose_inputs
from byroad.models.boost.stack import Stack, fit_stack
from byroad.models.comparables import USUAL_COUNT, Choice
from byroad.models.folds import deal_folds
from byroad.models.status import Doubts
from byroad.models.training import Places, Training
from byroad.network.graph import Network
from byroad.network.locations import Points
from byroad.support.arrays import Floats, Ints, sample_rows
from byroad.support.errors import ByroadError
from byroad.support.progress import log, quietly, step

_FEWEST_GROUPS = 10
_FOLDS = 5
_CALIBRATION_ROWS = 1200, 4000  # each fold costs a fit, so half the rows are held out, within these limits


@dataclass(frozen=True, eq=False)
class Boosted:
    """All that RoadBoost learned."""

    inputs: Inputs
    stack: Stack

    @classmethod
    def learn(cls, training: Training, inputs: Inputs, roads: bool) -> Boosted:
        numbers = inputs.encode_training(training)
        return cls(inputs, fit_stack(training, numbers, inputs.is_category, inputs.date is not None, roads))

    def estimate(self, training: Training, places: Places) -> Estimate:
        return self.stack.estimate(training, self.inputs.encode(places), places.locations)

    def check(self, training: Training) -> None:
        """Raise ValueError unless the parts fit the training rows and are safe to run."""
        self.stack.check(training, len(self.inputs.is_category))


class RoadBoost(RoadRegressor[Boosted]):
    """The most accurate model: like neighbours by road and road kriging, corrected by trees and neural networks.

    A GeoDataFrame's other columns are the attributes. The target itself, ids, free text and columns
    that give the target away are left out, with a warning. Predictions are medians.

    Args:
        network: The roads.
        date: The column of sale dates. By default, the table's datetime column if it has just one.
        roads: False uses straight lines alone, to show what the roads add.
    """

    abilities = Abilities(attributes=True, dates=True, contributions=True)

    def __init__(self, network: Network, date: str | None = None, roads: bool = True) -> None:
        self.network = network
        self.date = date
        self.roads = roads

    @property
    def attributes_(self) -> list[str]:
        return self.fitted_.inputs.columns.names

    @property
    def multiplies_(self) -> bool:
        """Whether contributions are factors; if not, they are amounts."""
        return self.fitted_.stack.scale.is_log

    @property
    def price_index_(self) -> pd.Series | None:
        """The trend over the training dates, from 100; None without a date."""
        return None if self.date_ is None else price_index(self.fitted_.inputs, self.fitted_.stack)

    def typical_(self) -> dict[str, Any]:
        """Give the attributes of the typical property: the middle number and the commonest category."""
        inputs = self.fitted_.inputs
        pairs = zip(inputs.columns.each, inputs.typical.tolist(), strict=False)
        return {column.name: column.decode(value) for column, value in pairs}

    def contributions(
        self, X: Points | Places, *, as_of: Any = None, groups: ArrayLike | None = None, own_history: bool = True
    ) -> pd.DataFrame:
        """Give base, location, time and each attribute. A row's product (or sum: `multiplies_`) is its prediction."""
        places = self._places(X, as_of, groups, own_history)
        names, rows = part_names(self.attributes_), np.flatnonzero(places.locations.on_network)
        parts = np.full((len(places), len(names)), np.nan)
        parts[rows] = split_predictions(self.training_, self.fitted_.inputs, self.fitted_.stack, places[rows], None)
        return pd.DataFrame(parts, places.table.index, names)

    def valuation_days(self, places: Places) -> Floats:
        """Give the day, counted from 1970, that each row is valued at."""
        return self.fitted_.inputs.valuation_days(places)

    def restore(self, training: Training, fitted: Boosted, calibration: Calibration | None) -> Self:
        self._folds_done: dict[int, Estimate] = {}
        return super().restore(training, fitted, calibration)

    def _fit(self, training: Training) -> Boosted:
        if (count := int(training.groups.max()) + 1) < _FEWEST_GROUPS:
            raise ByroadError(
                f"RoadBoost needs at least {_FEWEST_GROUPS} usable rows or groups, and there are {count}. "
                "For so few, use RoadKNN (--model knn)."
            )
        fitted = Boosted.learn(training, choose_inputs(training), self.roads)
        if fitted.inputs.date is not None:
            log.info(index_in_words(price_index(fitted.inputs, fitted.stack)))
        return fitted

    def _estimate(self, places: Places) -> Estimate:
        self.fitted_.inputs.mention_unused_dates(places)
        return self.fitted_.estimate(self.training_, places)

    def _calibration_rows(self) -> Ints:
        fold = deal_folds(self.training_.groups, _FOLDS)
        wanted = np.clip(len(fold) / 2, *_CALIBRATION_ROWS)
        rows = np.flatnonzero(fold <= np.searchsorted(np.cumsum(np.bincount(fold)), wanted))
        return rows[sample_rows(len(rows), SAMPLED_ROWS)]

    def _held_out(self, rows: Ints) -> Estimate:
        """A row's value sits in its neighbours' evidence, so only fitting everything anew without it is honest."""
        training, fold = self.training_, deal_folds(self.training_.groups, _FOLDS)
        value, spread = np.empty((2, len(training)))
        needed = np.unique(fold[rows]).tolist()
        with step("Fitting without each fold", len(needed)) as advance:
            for held in needed:
                unseen = np.flatnonzero(fold == held)
                if held not in self._folds_done:
                    with quietly():
                        seen = training.subset(np.flatnonzero(fold != held))
                        fitted = Boosted.learn(seen, self.fitted_.inputs, self.roads)
                        self._folds_done[held] = fitted.estimate(seen, training.places[unseen])
                value[unseen], spread[unseen] = self._folds_done[held]
                advance(1)
        return Estimate(value[rows], spread[rows])

    def _add_doubts(self, places: Places, doubts: Doubts) -> None:
        doubts.add(self.fitted_.inputs.is_beyond_dates(places), "date: outside the training dates")

    def _choose_comparables(self, places: Places, count: int | None) -> Choice:
        return valuers_choice(self.training_, self.fitted_.inputs, self.fitted_.stack, places, count or USUAL_COUNT)
