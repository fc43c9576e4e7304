"""The RoadBoost estimator."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from byroad.models.base import Estimate, RoadRegressor
from byroad.models.boost.columns import Columns, days, timestamp
from byroad.models.training import Places, Training
from byroad.network.graph import Network
from byroad.network.locations import Locations, Points
from byroad.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Boosted:
    columns: Columns
    date: str | None
    last_day: float
    is_log: bool
    typical: Floats
    text: str

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.text)

    def check(self, training: Training) -> None:
        """Nothing here reaches a kernel."""


class RoadBoost(RoadRegressor[Boosted]):
    """A blend of learners on the roads, the neighbours, the attributes and the date."""

    def __init__(self, network: Network, date: str | None = None, roads: bool = True) -> None:
        self.network = network
        self.date = date
        self.roads = roads

    @property
    def attributes_(self) -> list[str]:
        return self.fitted_.columns.names

    @property
    def date_(self) -> str | None:
        return self.fitted_.date

    @property
    def multiplies_(self) -> bool:
        return self.fitted_.is_log

    @property
    def price_index_(self) -> pd.Series | None:
        return None if self.date_ is None else pd.Series([100.0], [timestamp(self.fitted_.last_day)])

    def typical_(self) -> dict[str, Any]:
        pairs = zip(self.fitted_.columns.each, self.fitted_.typical.tolist(), strict=True)
        return {column.name: column.decode(value) for column, value in pairs}

    def contributions(self, X: Points | Places, *, as_of: Any = None) -> pd.DataFrame:
        places, fitted = self._places(X, as_of), self.fitted_
        inputs = self._inputs(self.training_, fitted.columns, fitted.date, fitted.last_day, places)
        count = len(fitted.typical)
        now = inputs.copy()
        now[:, : count + 1] = [*fitted.typical, fitted.last_day]
        base = np.median(np.log(self.training_.values) if fitted.is_log else self.training_.values)
        steps = [np.zeros(len(now)), np.full(len(now), base), fitted.booster.predict(now, num_threads=1)]
        for at in (count, *range(count)):
            now[:, at] = inputs[:, at]
            steps.append(fitted.booster.predict(now, num_threads=1))
        parts = np.diff(steps, axis=0).T
        names = ["base", "location", "time", *self.attributes_]
        return pd.DataFrame(np.exp(parts) if fitted.is_log else parts, places.table.index, names)

    def _fit(self, training: Training) -> Boosted:
        import lightgbm

        table = training.places.table
        date = self.date or next((name for name, cells in table.items() if cells.dtype.kind == "M"), None)
        columns = Columns.describe(table.drop(columns=[date, training.target], errors="ignore"))
        last_day = float(np.nanmax(days(table[date]))) if date else 0.0
        is_log = bool((training.values > 0).all())
        inputs = self._inputs(training, columns, date, last_day, training.places, training.groups)
        settings = {"verbose": -1, "num_threads": 1, "min_data_in_leaf": 10, "num_leaves": 12}
        data = lightgbm.Dataset(inputs, np.log(training.values) if is_log else training.values)
        typical = np.nanquantile(inputs, 0.5, axis=0, method="lower")[: len(columns.each)]
        return Boosted(columns, date, last_day, is_log, typical, lightgbm.train(settings, data, 80).model_to_string())

    def _inputs(
        self,
        training: Training,
        columns: Columns,
        date: str | None,
        last_day: float,
        places: Places,
        groups: Ints | None = None,
    ) -> Floats:
        locations: Locations = places.locations
        rows = training.neighbours(locations, 10, groups).rows
        near = np.median(training.values[rows], axis=1)
        return np.column_stack([columns.encode(places.table), _days(places, date, last_day), locations.xy, near])

    def _estimate(self, places: Places) -> Estimate:
        fitted = self.fitted_
        inputs = self._inputs(self.training_, fitted.columns, fitted.date, fitted.last_day, places)
        value = fitted.booster.predict(inputs, num_threads=1)
        return Estimate(np.exp(value) if fitted.is_log else value, np.zeros(len(value)))

    def _held_out(self, rows: Ints) -> Estimate:
        training, value = self.training_, np.full(len(rows), np.nan)
        fold = training.groups % 5
        for held in np.unique(fold[rows]):
            model = RoadBoost(**self.get_params()).fit_training(training.subset(np.flatnonzero(fold != held)))
            value[fold[rows] == held] = model._estimate(training.places[rows[fold[rows] == held]]).value
        return Estimate(value, np.zeros(len(rows)))

    def _unfamiliar(self, places: Places) -> Bools:
        return _days(places, self.date_, self.fitted_.last_day) > self.fitted_.last_day


def _days(places: Places, date: str | None, last_day: float) -> Floats:
    default = last_day if places.as_of is None or date is None else days(pd.Series([places.as_of]))[0]
    given = days(places.table[date]) if date in places.table else np.full(len(places), np.nan)
    return np.where(np.isnan(given), default, given)
