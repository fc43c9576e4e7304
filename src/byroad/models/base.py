"""What the four estimators share: fitting, intervals, statuses and held-out errors."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.exceptions import NotFittedError

from byroad.models.batches import BATCH, along_lines, batches
from byroad.models.calibration import Calibration, calibrate, distance_from_data
from byroad.models.columns.schema import Schema, Target, TargetKind
from byroad.models.columns.unlike import mention_other_dates
from byroad.models.comparables import MOST_COMPARABLES, USUAL_COUNT, Choice, comparables_table, nearest_properties
from byroad.models.gathering import gather_training
from byroad.models.holding_out import HoldingOut
from byroad.models.intervals import Estimate as Estimate
from byroad.models.own_rows import OwnRowFinder
from byroad.models.status import Doubts, RowChecks, statuses
from byroad.models.time.period import Period
from byroad.models.training import HoldOut, Places, Training
from byroad.network.graph import Network
from byroad.network.locations import Points
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.errors import ByroadError, check_above
from byroad.support.progress import log, step

if TYPE_CHECKING:
    import geopandas as gpd

SAMPLED_ROWS = 20_000  # enough for tuning and calibration, however many rows there are
_RELEASE = version("byroad")
UNDATED = "Only RoadBoost, fitted with a column of dates (--date), follows time."

Fitted = TypeVar("Fitted")
Statistic: TypeAlias = Literal["median", "mean"]


@dataclass(frozen=True)
class Abilities:
    """What an estimator can do besides predicting from location. Its settings are its `__init__`'s arguments."""

    attributes: bool = False  # it learns from other columns: `attributes_`, `typical_()`
    dates: bool = False  # it values rows at a date: `date_`, `valuation_period`, and the setting `date`
    history: bool = False  # it weighs a home's own rows apart from its neighbours
    contributions: bool = False  # it splits a prediction into parts: `contributions`, `multiplies_`
    weighted_mean: bool = False  # its prediction is the weighted mean of all its comparables


class RoadRegressor(RegressorMixin, BaseEstimator, ABC, Generic[Fitted]):  # type: ignore[misc]
    """A fitted estimator is its settings, `training_`, `fitted_` and `calibration_`; the rest is derived."""

    abilities: ClassVar[Abilities] = Abilities()
    revision: ClassVar[int] = 1  # raise it whenever the same rows and options would give other predictions
    _n_folds: ClassVar[int] = 5  # for held-out errors that take refitting
    subclasses: ClassVar[list[type[RoadRegressor[Any]]]] = []

    network: Network
    training_: Training
    fitted_: Fitted
    _calibration: Calibration | None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.subclasses.append(cls)

    def __dir__(self) -> list[str]:
        """Jupyter shows a model by reading every attribute listed, which must not start long work."""
        is_pending = vars(self).get("_calibration") is None
        slow = "feature_importances_", *(("calibration_", "back_test_") if is_pending else ())
        return [name for name in object.__dir__(self) if name not in slow]

    @abstractmethod
    def _fit(self, training: Training) -> Fitted:
        """Learn, and give everything learned as one frozen dataclass."""

    @abstractmethod
    def _estimate(self, places: Places) -> Estimate:
        """Estimate places that are all on the network, each as it would be alone."""

    def _held_out(self, rows: Ints, held: HoldOut) -> Estimate | None:
        """Estimate training rows without their groups in `training_.by(held)`; None if that takes refitting."""
        return None

    def _predict(self, places: Places) -> Floats:
        """Give the value alone, where that is cheaper than `_estimate`."""
        return self._estimate(places).value

    def _uses_history(self, places: Places) -> Bools:
        """Mark the places whose own rows count."""
        return (self.own_rows(places) >= 0) & places.own_history

    def _add_doubts(self, places: Places, estimate: Estimate, doubts: Doubts) -> None:
        """Add the estimator's own reasons why rows are extrapolated, or less certain, such as their dates."""

    def _choose_comparables(self, places: Places, count: int | None) -> Choice:
        """Choose comparables for places that are all on the network."""
        return nearest_properties(self.training_, places.locations, count or USUAL_COUNT, self._own_groups(places))

    def _own_groups(self, places: Places) -> Ints:
        own = self.own_rows(places)
        return np.where(own < 0, -1, self.training_.groups[own])

    def fit(
        self,
        X: Points,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        kind: TargetKind | None = None,
        unit: str | None = None,
        keep_suspects: bool = False,
    ) -> Self:
        """Learn from points and their values. Rows of one group never inform each other's held-out predictions.

        `kind` is "price" or "measurement", and is guessed if not given. `unit` is shown beside values.
        Nominal prices and missing-value codes are set aside, unless `keep_suspects`.
        """
        stated = Schema(target=Target(kind=kind, unit=unit), date=self._named_date(), keep_suspects=keep_suspects)
        return self.fit_training(gather_training(self.network, X, y, groups, stated))

    def fit_training(self, training: Training) -> Self:
        """Learn from rows that are already located, such as a fold's."""
        training = self._with_named_date(training)
        self.release_, self.fit_date_ = _RELEASE, date.today()
        return self.restore(training, self._fit(training), None)

    def _with_named_date(self, training: Training) -> Training:
        named = self._named_date()
        if named in (None, training.schema.date):
            return training
        return training.described(replace(training.schema, date=named))

    def _named_date(self) -> str | None:
        return self.get_params(deep=False).get("date") if self.abilities.dates else None

    def restore(self, training: Training, fitted: Fitted, calibration: Calibration | None) -> Self:
        """Take on a fitted state, as from a model file."""
        self.training_, self.fitted_, self._calibration = training, fitted, calibration
        self._checks = RowChecks(training, self.attributes_)
        self._own_rows = OwnRowFinder(training, by_attributes=self.abilities.attributes)
        self._holding_out = HoldingOut(training, self._n_folds, self._held_out, self._refit)
        return self

    def predict(
        self,
        X: Points | Places,
        *,
        statistic: Statistic = "median",
        as_of: Any = None,
        groups: ArrayLike | None = None,
        own_history: bool = True,
        allow_unlike: bool = False,
    ) -> Floats:
        """Predict each row; NaN where it has no coordinates or is off the network."""
        places = self._checked_places(X, as_of, groups, own_history, allow_unlike)
        if statistic != "median":
            return np.array(self.predict_table(places, statistic=statistic)["prediction"])
        self._checks.mention_seen(places, is_dated=self.date_ is not None)
        if not isinstance(X, Places):
            self._checks.mention_unlike(places)
        values = np.full(len(places), np.nan)
        for rows, batch in batches(places):
            values[rows] = along_lines(self._predict, batch) if places.own_history else self._answer(batch).value
        return self._within_bounds(values)

    def predict_interval(
        self,
        X: Points | Places,
        level: float = 0.9,
        *,
        as_of: Any = None,
        groups: ArrayLike | None = None,
        own_history: bool = True,
        allow_unlike: bool = False,
    ) -> tuple[Floats, Floats]:
        """Give the lower and upper ends of the interval that holds the true value with chance `level`."""
        table = self.predict_table(self._checked_places(X, as_of, groups, own_history, allow_unlike), level)
        return np.array(table["lower"]), np.array(table["upper"])

    def predict_table(
        self,
        X: Points | Places,
        level: float = 0.9,
        *,
        statistic: Statistic = "median",
        as_of: Any = None,
        groups: ArrayLike | None = None,
        own_history: bool = True,
        above: float | None = None,
        allow_unlike: bool = False,
    ) -> pd.DataFrame:
        """Give prediction, lower, upper, status, reason, access_distance and nearest_distance, on the index of X.

        A whole column unlike its training column, as in other units, is refused unless `allow_unlike`.
        """
        if statistic not in ("median", "mean"):
            raise ByroadError(f"statistic must be 'median' or 'mean', not {statistic!r}.")
        check_above(above)
        places = self._checked_places(X, as_of, groups, own_history, allow_unlike)
        training, calibration = self.training_, self.calibration_
        if calibration.known_home is not None:
            places = self._with_own(places)
        value, spread, nearest = np.full((3, len(places)), np.nan)
        has_history = np.zeros(len(places), bool)
        for rows, batch in batches(places):
            value[rows], spread[rows] = self._answer(batch)
            nearest[rows] = training.neighbours(batch.locations, 1).distances[:, 0]
            has_history[rows] = batch.own is not None and self._uses_history(batch)
        estimate = Estimate(self._within_bounds(value), spread)
        locations = places.locations
        by_road = np.where(locations.on_network & ~training.index.can_reach(locations), np.inf, nearest)
        doubts = self._checks.doubts(places, by_road, calibration.familiar, calibration.mae, self._estimate)
        self._add_doubts(places, estimate, doubts)
        self._checks.mention_seen(places, by_road, is_dated=self.date_ is not None)

        apart = distance_from_data(training, places, nearest, has_history, self.abilities.history)
        is_known_place = (apart == 0) & (places.own_history or self.abilities.history)
        regimes = calibration.regimes(is_known_place, has_history, estimate, apart, doubts.widening)
        lower, upper = regimes.bounds(level)
        if training.is_yes_no:  # 0.001 to 0.2 would hold neither outcome
            lower[estimate.value <= 0.5], upper[estimate.value >= 0.5] = 0, 1
        columns = {
            "prediction": estimate.value if statistic == "median" else regimes.mean(),
            "lower": lower,
            "upper": upper,
            "status": statuses(locations, by_road, doubts.flagged),
            "reason": doubts.reasons,
            "access_distance": locations.access,
            "nearest_distance": by_road,
        }
        if above is not None:
            columns["chance_above"] = regimes.chance_above(above)
        table = pd.DataFrame(columns, index=places.table.index)
        table.attrs["n_with_history"] = int(has_history.sum())
        return table

    def own_rows(self, places: Places) -> Ints:
        """Give one training row of each place's own home or site, or -1. Its group has the others."""
        return self._own_rows.find(places)

    def counts_as_history(self, place: Places, rows: Ints) -> Bools:
        """Mark those of a place's own training rows that bear on its value."""
        return np.full(len(rows), place.own_history)

    def valuation_period(self, places: Places) -> Period | None:
        """Give the date or the period that the first place is valued at, if the model uses dates."""
        return None

    def score(self, X: Points, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give R² over the rows that `fit` could use, so that one stray row doesn't spoil a grid search."""
        from sklearn.metrics import r2_score

        predicted, truth = self.predict(X, allow_unlike=True), np.asarray(y, float).ravel()
        known = np.isfinite(predicted + truth)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(truth[known], predicted[known], sample_weight=weights))

    def comparables(
        self,
        X: Points | Places,
        n: int | None = None,
        *,
        as_of: Any = None,
        groups: ArrayLike | None = None,
        own_history: bool = True,
        routes: bool = True,
    ) -> gpd.GeoDataFrame:
        """Give the `n` training rows that stand behind each prediction, with the route to each as the geometry.

        By default, kNN gives all its neighbours and the others five. A row off the network has none.
        `routes=False` is quicker, and leaves the geometry empty.
        """
        if n is not None and not (isinstance(n, Integral) and 1 <= n <= MOST_COMPARABLES):
            raise ByroadError(f"The number of comparables must be from 1 to {MOST_COMPARABLES:,}, not {n}.")
        places = self._places(X, as_of, groups, own_history)
        places = self._with_own(places[np.flatnonzero(places.locations.on_network)])
        return comparables_table(self.training_, places, self._choose_comparables(places, n), routes)

    def held_out_predictions(self, sampled: bool = False) -> Floats:
        """Predict each row given to `fit` as if its group had not been seen; NaN for rows that were left out.

        With `sampled`, only the rows that calibration uses get one, which is quick however many there are.
        """
        self._check_fitted()
        values = np.full(len(self.training_), np.nan)
        if sampled:
            rows, estimate = self._holding_out.some_of(self.training_.sample(SAMPLED_ROWS), "home")
            values[rows] = estimate.value
        else:
            for rows in np.array_split(np.arange(len(values)), len(values) // BATCH + 1):
                values[rows] = self._holding_out.all_of(rows, "home").value
        return self.training_.for_caller(values)

    @property
    def schema_(self) -> Schema:
        """The training table's columns, their roles, and how it was read."""
        return self.training_.schema

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of X's columns, as in scikit-learn. Those that the model uses are `attributes_` and `date_`."""
        if not self.schema_.header:
            raise AttributeError("The model was fitted on points without column names.")
        return np.array(self.schema_.header, object)

    @property
    def n_features_in_(self) -> int:
        """The number of X's columns; 2 for bare points."""
        return len(self.schema_.header) or 2

    @property
    def attributes_(self) -> list[str]:
        """The columns that it learned from, besides the date."""
        self._check_fitted()
        return []

    @property
    def date_(self) -> str | None:
        """The column of dates, if the model uses them."""
        name = self.schema_.date
        return name if self.abilities.dates else None

    @property
    def back_test_(self) -> pd.DataFrame | None:
        """The errors of its forecast for some months ahead, if it makes one."""
        return None

    def typical_(self) -> dict[str, Any]:
        """Give the attributes of the typical row."""
        return {}

    @property
    def settings_(self) -> dict[str, Any]:
        """What fitting chose, by name."""
        return {}

    def chosen_params(self) -> dict[str, Any]:
        """Give the arguments that repeat the fit's choices without tuning."""
        return {name: value for name, value in self.settings_.items() if name in self.get_params(deep=False)}

    @property
    def calibration_(self) -> Calibration:
        """The held-out error, and what intervals and statuses need. It is worked out on first use."""
        self._check_fitted()
        if self._calibration is None:
            with step("Calibrating"):
                self._calibration = calibrate(
                    self.training_, self.training_.sample(SAMPLED_ROWS), self._holding_out.some_of
                )
        return self._calibration

    def _refit(self, training: Training, places: Places) -> Estimate:
        model = clone(self).set_params(**self.chosen_params())
        estimate: Estimate = model.restore(training, model._fit(training), None)._estimate(places)
        return estimate

    def _answer(self, places: Places) -> Estimate:
        """Estimate places that are all on the network, with or without their own history."""
        estimate = Estimate(*along_lines(self._estimate, places))
        if not places.own_history and not self.abilities.history:
            own = self.own_rows(places)
            if len(rows := np.flatnonzero(own >= 0)):
                if not self.training_.by("address").groups.any():
                    raise ByroadError(
                        "All the training rows are of one place, so none is left without its own history. "
                        "Leave out --no-own-history (own_history=False)."
                    )
                estimate.value[rows], estimate.spread[rows] = self._holding_out.all_of(own[rows], "address")
        return estimate

    def _within_bounds(self, values: Floats) -> Floats:
        """A smooth surface can overshoot a target that is a count, a share, or yes or no."""
        return values.clip(*self.training_.bounds)

    def _with_own(self, places: Places) -> Places:
        return replace(places, own=self.own_rows(places))

    def _places(
        self, X: Points | Places, as_of: Any = None, groups: ArrayLike | None = None, own_history: bool = True
    ) -> Places:
        self._check_fitted()
        places = X if isinstance(X, Places) else self.locate(X, as_of, groups, own_history)
        return self._with_own(places) if self.abilities.history or not places.own_history else places

    def locate(self, X: Points, as_of: Any = None, groups: ArrayLike | None = None, own_history: bool = True) -> Places:
        """Attach the caller's rows. Their columns may be in any letter case, as a file's are."""
        places = Places.locate(self.training_.network, X, as_of, groups, own_history)
        places = places.spelt_as(filter(None, [*self.attributes_, self.date_]))
        if as_of is not None and self.date_ is None:
            log.warning(f"The valuation date changes nothing. {UNDATED}")
        elif as_of is None and self.date_ not in (None, *places.table.columns):
            mention_other_dates(places.table, self.schema_)
        return places

    def _checked_places(
        self, X: Points | Places, as_of: Any, groups: ArrayLike | None, own_history: bool, allow_unlike: bool
    ) -> Places:
        """Rows that are located already come from byroad itself, as a fold, a map or a batch of a checked file."""
        places = self._places(X, as_of, groups, own_history)
        if not isinstance(X, Places) and not allow_unlike:
            self._checks.refuse_unlike(places, getattr(X, "attrs", {}).get("units"))
        return places

    def _check_fitted(self) -> None:
        if not hasattr(self, "fitted_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
