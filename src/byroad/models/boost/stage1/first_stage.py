"""The first stage: the attributes' worth, and several estimates of what location adds to it.

Each can leave a training row's group out, so the second stage learns from rows that look like new ones.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from byroad.models.boost.basis import Basis
from byroad.models.boost.blending import blend, fit_blend
from byroad.models.boost.stage1.attribute_selection import select_attributes
from byroad.models.boost.stage1.hedonic import Hedonic, fit_hedonic
from byroad.models.boost.stage1.neighbourhood import NeighbourEstimates, Neighbourhood, fit_neighbourhood, nearest_count
from byroad.models.boost.stage1.rank_encoding import RankEncoding
from byroad.models.boost.stage1.street_kriging import Kriged, StreetKriging, fit_street_kriging, warped
from byroad.models.training import Training
from byroad.network.features.measures import measure_streets
from byroad.network.features.roadside import measure_roadside
from byroad.network.locations import Locations
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.progress import step

# The weights of the neighbours' median and the kriged mean and median, beside the neighbours' mean; and their firmness.
_PRICE_PRIOR, _MEASUREMENT_PRIOR = (np.array([0.4, 0.2, 0.2]), 20), (np.array([0.0, 0.45, 0.55]), 600)
_POWER = 0.5  # a measurement is kriged in square roots: logarithms would spend the fit on the quietest streets


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that the first stage knows about some rows."""

    attributes: Floats  # those that it uses
    xy: Floats
    streets: pd.DataFrame
    worth: Floats  # of the attributes and the date
    neighbours: NeighbourEstimates
    kriged: Floats  # rows × the street Gaussian process's mean and median; no columns without it
    variance: Floats  # of that process

    @property
    def is_kriged(self) -> bool:
        return bool(self.kriged.shape[1])

    @property
    def alternatives(self) -> Floats:
        """How the other estimates differ from the neighbours' mean."""
        return np.column_stack([self.neighbours.median, self.kriged]) - self.neighbours.mean[:, None]


@dataclass(frozen=True, eq=False)
class FirstStage:
    """The fitted first stage."""

    roads: bool
    used: Bools  # marks the attributes that it learned from
    hedonic: Hedonic
    level: float
    loo_correction: Floats  # how far each training row pulled the regression towards itself
    neighbourhood: Neighbourhood
    kriging: StreetKriging | None
    weights: Floats  # of the evidence's alternatives

    def worth(self, attributes: Floats) -> Floats:
        """Give what the regression makes of rows at a middling location."""
        return self.level + self.hedonic.predict(attributes[:, self.used])

    def effects(self, attributes: Floats) -> Floats:
        """Give what the regression makes of each attribute."""
        effects = np.zeros(attributes.shape)
        effects[:, self.used] = self.hedonic.effects(attributes[:, self.used])
        return effects

    def evidence(self, training: Training, attributes: Floats, locations: Locations, own: Ints | None) -> Evidence:
        """With `own`, the locations are those training rows', and each one's group is left out."""
        worth, attributes, groups = self.worth(attributes), attributes[:, self.used], None
        if own is not None:
            worth, groups = worth - self.loo_correction[own], training.groups[own]
        nearest = _nearest(training, locations, groups, attributes.shape[1], self.roads)
        compared = _with_worth(attributes, worth)
        neighbours = self.neighbourhood.estimate(compared, worth, locations.xy, nearest, groups, training.groups)
        streets = _streets(training, locations, self.roads, self.kriging is not None)
        if self.kriging is not None and own is None:
            kriged = self.kriging.predict(training.network, locations, streets, attributes)
        else:
            kriged = _held_out(self.kriging, np.arange(len(locations)) if own is None else own)
        return Evidence(attributes, locations.xy, streets, worth, neighbours, *kriged)

    def estimate(self, evidence: Evidence) -> Floats:
        return evidence.worth + evidence.neighbours.mean + blend(evidence.alternatives, self.weights)

    def check(self, training: Training) -> None:
        self.neighbourhood.check(training, int(self.used.sum() + self.used.any()))


def fit_first_stage(
    training: Training,
    attributes: Floats,
    is_category: Bools,
    dated: bool,
    values: Floats,
    log_unit: float,
    rows: Ints,
    roads: bool,
) -> tuple[FirstStage, Evidence]:
    """Fit to `values`, and give the evidence on `rows` with each one's group left out.

    If the values are logarithms, `log_unit` is the unit that they are in, and otherwise 0.
    """
    locations, is_price = training.locations, training.schema.target.is_price
    # Where prices have attributes, similar neighbours leave nothing for kriging to find.
    is_kriged = len(rows) == len(training) and not (is_price and len(is_category) > dated)
    streets, warp = _streets(training, locations[rows], roads, is_kriged), 0.0 if is_price else _POWER * log_unit
    used = np.ones(len(is_category), bool)
    if is_kriged and not is_price:
        used = select_attributes(training, warped(values, warp), streets, attributes, is_category)
        attributes, is_category = attributes[:, used], is_category[used]

    with step("Weighting the neighbours"):
        nearest = _nearest(training, locations[rows], training.groups[rows], attributes.shape[1], roads)
        basis = Basis.describe(attributes[rows], is_category, dated)
        hedonic, loo_correction = fit_hedonic(basis, attributes, values, rows, nearest)
        worth = hedonic.predict(attributes)
        level = float(np.median(values - worth))
        worth = level + worth
        residuals, compared = values - worth, _with_worth(attributes, worth)
        encoding = RankEncoding.describe(compared, np.append(is_category, False)[: compared.shape[1]])
        neighbourhood, neighbours = fit_neighbourhood(
            training, encoding, worth, residuals, rows, loo_correction, nearest
        )

    kriging = None
    if is_kriged:
        with step("Comparing streets"):
            kriging = fit_street_kriging(
                training, streets, attributes, is_category, hedonic, residuals, loo_correction, warp
            )

    kriged, unseen_worth = _held_out(kriging, rows), worth[rows] - loo_correction
    evidence = Evidence(attributes[rows], locations.xy[rows], streets, unseen_worth, neighbours, *kriged)
    errors, alternatives = residuals[rows] + loo_correction - neighbours.mean, evidence.alternatives
    prior, firmness = _MEASUREMENT_PRIOR if is_kriged and not is_price else _PRICE_PRIOR
    weights = fit_blend(alternatives, errors, np.ones(len(rows)), prior[: alternatives.shape[1]], firmness)
    of_all_rows = np.zeros(len(training))
    of_all_rows[rows] = loo_correction
    return FirstStage(roads, used, hedonic, level, of_all_rows, neighbourhood, kriging, weights), evidence


def _nearest(training: Training, queries: Locations, groups: Ints | None, n_attributes: int, roads: bool) -> Neighbours:
    count = min(nearest_count(n_attributes), len(training))
    if roads:
        return training.neighbours(queries, count, groups)
    return training.straight_index.nearest(queries.xy, count, groups)


def _streets(training: Training, locations: Locations, roads: bool, is_kriged: bool) -> pd.DataFrame:
    if not roads:
        return pd.DataFrame(index=range(len(locations)))
    if training.schema.target.is_price:
        return measure_streets(training.network, locations, brief=not is_kriged)
    return measure_roadside(training.network, locations)


def _held_out(kriging: StreetKriging | None, rows: Ints) -> Kriged:
    return Kriged(np.empty((len(rows), 0)), np.zeros(len(rows))) if kriging is None else kriging.without_group(rows)


def _with_worth(attributes: Floats, worth: Floats) -> Floats:
    """Rows that are worth about the same are alike too."""
    return np.column_stack([attributes, worth]) if attributes.shape[1] else attributes
