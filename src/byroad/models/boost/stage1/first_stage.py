"""The first stage: the attributes' worth, and several estimates of what location adds to it.

Each can leave a training row's group out, so the second stage learns from rows that look like new ones.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from byroad.models.boost.basis import Basis
from byroad.models.boost.blending import blend, fit_blend
from byroad.models.boost.numerics import in_batches
from byroad.models.boost.stage1.hedonic import Hedonic, fit_hedonic
from byroad.models.boost.stage1.neighbourhood import NeighbourEstimates, Neighbourhood, fit_neighbourhood, nearest_count
from byroad.models.boost.stage1.rank_encoding import RankEncoding
from byroad.models.boost.stage1.residual_kriging import ResidualKriging, fit_residual_kriging
from byroad.models.training import Training
from byroad.network.features.measures import measure_streets
from byroad.network.locations import Locations
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.progress import step

_PRIOR = np.array([0.4, 0.15, 0.15])  # of the neighbours' median, the field and like streets, beside their mean
_FIRMNESS = 20


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that the first stage knows about some rows."""

    attributes: Floats
    xy: Floats
    streets: pd.DataFrame
    worth: Floats  # of the attributes and the date
    neighbours: NeighbourEstimates
    kriged: Floats  # rows × the surfaces' residuals
    variance: Floats  # of the road field

    @property
    def alternatives(self) -> Floats:
        """How the other estimates differ from the neighbours' mean."""
        return np.column_stack([self.neighbours.median, self.kriged]) - self.neighbours.mean[:, None]


@dataclass(frozen=True, eq=False)
class FirstStage:
    """The fitted first stage."""

    roads: bool
    hedonic: Hedonic
    level: float
    loo_correction: Floats  # how far each training row pulled the regression towards itself
    neighbourhood: Neighbourhood
    kriging: ResidualKriging
    weights: Floats  # of the evidence's alternatives

    def evidence(self, training: Training, attributes: Floats, locations: Locations, own: Ints | None) -> Evidence:
        """With `own`, the locations are those training rows', and each one's group is left out."""
        worth, groups = self.level + self.hedonic.predict(attributes), None if own is None else training.groups[own]
        worth = worth if own is None else worth - self.loo_correction[own]
        nearest = _nearest(training, locations, groups, attributes.shape[1], self.roads)
        compared = _with_worth(attributes, worth)
        neighbours = self.neighbourhood.estimate(compared, locations.xy, nearest, groups, training.groups)
        streets = _streets(training, locations, self.roads)
        kriged = self.kriging.at(training.network, locations, streets) if own is None else self.kriging.held_out(own)
        return Evidence(attributes, locations.xy, streets, worth, neighbours, *kriged)

    def estimate(self, evidence: Evidence) -> Floats:
        return evidence.worth + evidence.neighbours.mean + blend(evidence.alternatives, self.weights)

    def check(self, training: Training, n_attributes: int) -> None:
        self.neighbourhood.check(training, n_attributes + (n_attributes > 0))
        self.kriging.check(training)


def fit_first_stage(
    training: Training, attributes: Floats, is_category: Bools, dated: bool, values: Floats, rows: Ints, roads: bool
) -> tuple[FirstStage, Evidence]:
    """Fit to `values`, and give the evidence on `rows` with each one's group left out."""
    locations = training.locations
    with step("Weighting the neighbours"):
        nearest = _nearest(training, locations[rows], training.groups[rows], attributes.shape[1], roads)
        basis = Basis.describe(attributes[rows], is_category, dated)
        hedonic, loo_correction = fit_hedonic(basis, attributes, values, rows, nearest)
        worth = in_batches(lambda batch: hedonic.predict(attributes[batch]), len(values))
        level = float(np.median(values - worth))
        worth = level + worth
        residuals, compared = values - worth, _with_worth(attributes, worth)
        encoding = RankEncoding.describe(compared, np.append(is_category, False)[: compared.shape[1]])
        neighbourhood, neighbours = fit_neighbourhood(
            training, encoding, residuals, rows, residuals[rows] + loo_correction, nearest
        )

    streets = _streets(training, locations[rows], roads)
    kriging = fit_residual_kriging(training, residuals, streets, roads)
    found = worth[rows] - loo_correction, neighbours, *kriging.held_out(rows)
    evidence = Evidence(attributes[rows], locations.xy[rows], streets, *found)
    errors, alternatives = residuals[rows] + loo_correction - neighbours.mean, evidence.alternatives
    weights = fit_blend(alternatives, errors, np.ones(len(rows)), _PRIOR[: alternatives.shape[1]], _FIRMNESS)
    pulled = np.zeros(len(training))
    pulled[rows] = loo_correction
    return FirstStage(roads, hedonic, level, pulled, neighbourhood, kriging, weights), evidence


def _nearest(training: Training, queries: Locations, groups: Ints | None, n_attributes: int, roads: bool) -> Neighbours:
    count = min(nearest_count(n_attributes), len(training))
    if roads:
        return training.neighbours(queries, count, groups)
    return training.straight_index.nearest(queries.xy, count, groups)


def _streets(training: Training, locations: Locations, roads: bool) -> pd.DataFrame:
    return measure_streets(training.network, locations) if roads else pd.DataFrame(index=range(len(locations)))


def _with_worth(attributes: Floats, worth: Floats) -> Floats:
    """Rows that are worth about the same are alike too."""
    return np.column_stack([attributes, worth]) if attributes.shape[1] else attributes
