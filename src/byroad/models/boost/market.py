"""What the date adds to a value: the index that all rows share and, for prices, their own submarket's course."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from byroad.models.boost.basis import Basis
from byroad.models.boost.numerics import in_batches, usual_size
from byroad.models.boost.stage1.hedonic import fit_hedonic, inverse_distances
from byroad.models.boost.stage1.street_sites import SiteRows
from byroad.models.time import submarkets
from byroad.models.time.index import Index, fit_index
from byroad.models.time.period import Spans
from byroad.models.time.submarkets import Submarkets, fit_submarkets
from byroad.models.training import Training
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Bools, Floats, sample_rows

Trend: TypeAlias = "Literal['forecast', 'flat'] | pd.Series"

_MOST_ROWS, _REGRESSED_ROWS = 60_000, 6000
_NEIGHBOURS = 20


@dataclass(frozen=True, eq=False)
class Market:
    """All on the model's scale."""

    index: Index
    reference: float  # the index for a row without a date, which the rest of the model is brought to
    submarkets: Submarkets | None

    def at(self, xy: Floats, attributes: Floats, spans: Spans) -> Floats:
        """Give what each row's date adds."""
        shared, days = self.index.at(spans) - self.reference, spans.middle
        if (local := self.submarkets) is None or not len(days):
            return shared
        return np.asarray(
            shared + in_batches(lambda rows: local.at(xy[rows], attributes[rows], days[rows]), len(days), 4000)
        )


def fit_market(
    training: Training, attributes: Floats, is_category: Bools, values: Floats, is_log: bool, trend: Trend, usual: Spans
) -> Market:
    """Fit to what a quick regression and the neighbours leave over. `usual` is the period of a row without a date."""
    is_price, dated = training.schema.target.is_price, np.flatnonzero(~np.isnan(training.days))
    rows = dated[sample_rows(len(dated), _MOST_ROWS)]
    if len(rows) < len(training):
        training, attributes, values = training.subset(rows), attributes[rows], values[rows]
    xy, days, everyone = training.locations.xy, training.days, np.arange(len(rows))
    if not is_price:  # a site's own level takes in what its fixed attributes could explain
        varies = SiteRows.find(training).varies(attributes)
        attributes, is_category = attributes[:, varies], is_category[varies]
    found = training.straight_index.nearest(xy, min(_NEIGHBOURS, max(len(rows), 3)), training.groups)
    effects = _effects(np.column_stack([attributes, days]), np.append(is_category, False), values, found)
    nearness = inverse_distances(found.distances)
    rest = values - effects.sum(axis=1)
    level = (nearness * (rest - np.median(rest))[found.rows]).sum(axis=1) / nearness.sum(axis=1).clip(1e-300)
    effects = effects[:, :-1] - effects[:, :-1].mean(axis=0)
    residuals = values - effects.sum(axis=1) - level

    # Homes that sell twice are no fair sample, but a site's readings are.
    sites = everyone if is_price else training.groups
    index = fit_index(days, residuals, sites, is_price, is_log, is_flat=isinstance(trend, str) and trend == "flat")
    local = None
    if is_price and len(rows) >= submarkets.FEWEST_ROWS and np.ptp(days):
        departures = residuals - index.at(Spans(days, days))
        local = fit_submarkets(xy, attributes, is_category, effects, days, departures, level)
    return Market(index if isinstance(trend, str) else index.following(trend), float(index.at(usual)[0]), local)


def _effects(attributes: Floats, is_category: Bools, values: Floats, found: Neighbours) -> Floats:
    """Give what a regression on some of the rows makes of each attribute, the last of which is the day."""
    rows, centre, unit = sample_rows(len(values), _REGRESSED_ROWS), np.median(values), usual_size(values)
    basis = Basis.describe(attributes[rows], is_category, dated=True)
    hedonic, _ = fit_hedonic(basis, attributes, (values - centre) / unit, rows, found.take(rows))
    return np.asarray(unit * in_batches(lambda batch: hedonic.effects(attributes[batch]), len(values), 2000))
