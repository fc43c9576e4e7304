"""The RoadBoost estimator."""

from __future__ import annotations

import shlex
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from byroad.models import homes
from byroad.models.base import Abilities, Estimate, RoadRegressor
from byroad.models.boost.comparables import valuers_choice
from byroad.models.boost.contributions import part_names, split_predictions
from byroad.models.boost.fitting import Boosted, fit_boosted, training_days
from byroad.models.boost.importance import feature_importances
from byroad.models.boost.inputs import choose_inputs, far_off_dates
from byroad.models.boost.market import Trend
from byroad.models.boost.predictor import Predictor
from byroad.models.boost.quiet_streets import QUIET_WIDENING, unsampled_streets
from byroad.models.calibration import Calibration
from byroad.models.comparables import USUAL_COUNT, Choice
from byroad.models.status import Doubts
from byroad.models.time.index import check_index
from byroad.models.time.period import Period, Spans
from byroad.models.time.summary import as_series, as_table, in_words
from byroad.models.training import HoldOut, Places, Training
from byroad.network.graph import Network
from byroad.network.locations import Points
from byroad.network.segments import Segments
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.dates import from_days
from byroad.support.errors import ByroadError
from byroad.support.formatting import counted
from byroad.support.progress import log

_FEWEST_GROUPS, _FEWEST_SITES = 10, 5
_MOST_NAMED = 5
_HOMES_FOR_OWN_FOLDS = 4000  # with fewer, the first stage's settings flatter the rows that chose them


class RoadBoost(RoadRegressor[Boosted]):
    """The most accurate model: similar neighbours by road and similar streets, corrected by trees and neural networks.

    A GeoDataFrame's other columns are the attributes. The target itself, ids, free text and columns
    that give the target away are left out, with a warning. Predictions are medians.

    Args:
        network: The roads.
        date: The column of sale dates. By default, the table's datetime column if it has just one.
        roads: False uses straight lines alone, to show what the roads add.
        trend: How the index goes on after the last training date: "forecast", "flat", or as your own
            index does, given as a Series of levels by date.
    """

    abilities = Abilities(attributes=True, dates=True, contributions=True, history=True)
    revision = 2

    def __init__(
        self, network: Network, date: str | None = None, roads: bool = True, trend: Trend = "forecast"
    ) -> None:
        self.network = network
        self.date = date
        self.roads = roads
        self.trend = trend

    @property
    def attributes_(self) -> list[str]:
        self._check_fitted()
        return self.fitted_.inputs.columns.names

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share in moving the predictions, in the order of `feature_names_in_`. They add up to 1."""
        self._check_fitted()
        return feature_importances(self._predictor)

    @property
    def multiplies_(self) -> bool:
        """Whether contributions are factors; if not, they are amounts."""
        return self.fitted_.scale.is_log

    @property
    def price_index_(self) -> pd.Series | None:
        """The index over the training dates, from 100; None without a date."""
        return None if (market := self.fitted_.market) is None else as_series(market.index, self.schema_.target)

    @property
    def forecast_(self) -> pd.Series | None:
        """How `price_index_` goes on, as far as it was back-tested or given."""
        market = self.fitted_.market
        return None if market is None else as_series(market.index, self.schema_.target, ahead=True)

    @property
    def back_test_(self) -> pd.DataFrame | None:
        """For some months ahead: the error that the index's forecast made in back-tests, and the MAE to expect."""
        return None if self.date_ is None else self._predictor.back_test(self.calibration_.mae)

    def price_index_at(self, X: Points) -> pd.DataFrame:
        """Give the index of each row's own district and kind of home, with its forecast: dates × rows, from 100.

        The typical home stands in for any attribute that is absent or empty.
        """
        market, inputs = self.fitted_.market, self.fitted_.inputs
        if market is None:
            raise ByroadError("The model was fitted without dates, so it has no index. Fit it with a date column.")
        places = self.locate(X)
        given = inputs.columns.encode(places.table.reindex(columns=self.attributes_))
        attributes = np.where(np.isnan(given), inputs.typical, given)
        days = market.index.days[market.index.days <= market.index.last_trusted]
        values = np.repeat(market.index.at(Spans(days, days))[:, None], len(places), axis=1)
        if market.submarkets is not None:
            values += market.submarkets.over(places.locations.xy, attributes, days)
        return as_table(market.index, days, values).set_axis(places.table.index, axis=1)

    def typical_(self) -> dict[str, Any]:
        """Give the attributes of the typical property: the middle number and the commonest category."""
        inputs = self.fitted_.inputs
        pairs = zip(inputs.columns.each, inputs.typical.tolist(), strict=True)
        return {column.name: column.decode(value) for column, value in pairs}

    def contributions(
        self, X: Points | Places, *, as_of: Any = None, groups: ArrayLike | None = None, own_history: bool = True
    ) -> pd.DataFrame:
        """Give base, location, time, own_history and each attribute.

        A row's product (or sum: `multiplies_`) is its prediction.
        """
        places = self._places(X, as_of, groups, own_history)
        names, rows = part_names(self.attributes_), np.flatnonzero(places.locations.on_network)
        parts = np.full((len(places), len(names)), np.nan)
        parts[rows] = split_predictions(self._predictor, places[rows])
        if isinstance(places.locations, Segments) and len(rows):  # the parts are a line's middle's, its value a mean
            whole = self._answer(places[rows]).value
            whole = np.log(whole) if self.multiplies_ else whole
            parts[rows, names.index("location")] += whole - parts[rows].sum(axis=1)
        return pd.DataFrame(self.fitted_.scale.back(parts), places.table.index, names)

    def valuation_period(self, places: Places) -> Period | None:
        spans = self.fitted_.inputs.spans(places)
        return None if self.date_ is None else Period(from_days(spans.start[0]), from_days(spans.end[0]))

    def counts_as_history(self, place: Places, rows: Ints) -> Bools:
        days, end = training_days(self.training_)[rows], self.fitted_.inputs.spans(place).end[0]
        return self.fitted_.history.reads(self.training_.groups[rows[0]], days, end) & place.own_history

    def fit_training(self, training: Training) -> Self:
        if not isinstance(self.trend, pd.Series) and not (
            isinstance(self.trend, str) and self.trend in ("forecast", "flat")
        ):
            raise ByroadError("trend must be 'forecast', 'flat', or your own index as a Series of levels by date.")
        training = _without_far_off_dates(self._with_named_date(training))
        if isinstance(self.trend, pd.Series):
            if np.isnan(training.days).all():
                raise ByroadError("An index for trend needs dated rows. Name their date column.")
            check_index(self.trend, np.nanmax(training.days))
        are_sites = not training.schema.target.is_price and homes.count(training.groups) == homes.count(training.place)
        fewest = _FEWEST_SITES if are_sites and len(training) >= _FEWEST_GROUPS else _FEWEST_GROUPS
        if homes.count(training.groups) < fewest and (are_sites or training.places.groups is None):
            training = training.grouped(np.arange(len(training), dtype=np.int32))  # too few sites to learn from as such
        if (count := homes.count(training.groups)) < fewest:
            raise ByroadError(
                f"RoadBoost needs at least {_FEWEST_GROUPS} usable rows or groups, and there are {count}. "
                "For so few, use RoadKNN (--model knn)."
            )
        super().fit_training(training)
        if (market := self.fitted_.market) is not None:
            _mention_undated(training)
            log.info(in_words(market.index, training.schema.target))
        return self

    def restore(self, training: Training, fitted: Boosted, calibration: Calibration | None) -> Self:
        super().restore(training, fitted, calibration)
        self._predictor = Predictor(training, fitted, self._own_rows)
        self._unsampled: Bools | None = None
        return self

    def _fit(self, training: Training) -> Boosted:
        return fit_boosted(training, choose_inputs(training), self.roads, self.trend)

    def _estimate(self, places: Places) -> Estimate:
        if not places.own_history and _has_few_sites(self.training_) and (self.own_rows(places) >= 0).any():
            raise ByroadError(
                f"With under {_FEWEST_SITES} sites, RoadBoost can't set a site's own readings aside. "
                "Leave out --no-own-history (own_history=False), or fit RoadKNN (--model knn)."
            )
        return self._predictor.estimate(places)

    def _held_out(self, rows: Ints, held: HoldOut) -> Estimate | None:
        """Both stages leave each row's group out as they learn, which on many rows is as honest as fitting anew."""
        training, fitted = self.training_, self.fitted_
        if held == "row":
            return self._predictor.in_target_units(fitted.with_history.take(rows))
        if training.by(held) is not training or homes.count(training.groups) < _HOMES_FOR_OWN_FOLDS:
            return None
        return self._predictor.in_target_units(fitted.held_out.take(rows))

    def _uses_history(self, places: Places) -> Bools:
        return self._predictor.uses_history(places)

    def _add_doubts(self, places: Places, estimate: Estimate, doubts: Doubts) -> None:
        self._predictor.add_doubts(places, estimate, doubts)
        if not self.roads:
            return
        if self._unsampled is None:
            self._unsampled = unsampled_streets(self.training_, self.calibration_.familiar.nearest)
        is_quiet = self._unsampled[places.locations.edge] & places.locations.on_network
        doubts.add_street(is_quiet, "quieter than nearly all that were sampled", QUIET_WIDENING)

    def _choose_comparables(self, places: Places, count: int | None) -> Choice:
        return valuers_choice(self._predictor, places, count or USUAL_COUNT, self._own_groups(places))


def _without_far_off_dates(training: Training) -> Training:
    if not (is_far := far_off_dates(training.days)).any():
        return training
    dates = training.places.table[training.schema.date][is_far]
    named = ", ".join(
        f"{dates.index.name or 'row'} {row} ({date:%Y-%m-%d})" for row, date in dates[:_MOST_NAMED].items()
    )
    log.warning(
        f"Set aside {counted(len(dates), 'row')} whose {dates.name} is far from all others: {named}. Check their dates."
    )
    return training.without({"far-off date": is_far})


def _has_few_sites(training: Training) -> bool:
    """Then the stack has learned from single readings, and knows each site by heart."""
    return not training.schema.target.is_price and homes.count(training.place) < _FEWEST_SITES


def _mention_undated(training: Training) -> None:
    if len(undated := training_days(training)[np.isnan(training.days)]):
        name, middle = training.schema.date, from_days(undated[0])
        log.warning(
            f"Rows with no {name}: {len(undated):,}. They count as of the middle date, {middle:%Y-%m-%d}. "
            f"To leave them out, add --where {shlex.quote(f'{name}!=')}."
        )
