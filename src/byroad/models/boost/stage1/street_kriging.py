"""The street Gaussian process as one of the first stage's estimates of a residual."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from byroad.models.boost.stage1.hedonic import Hedonic
from byroad.models.boost.stage1.street_covariance import StreetCovariance
from byroad.models.boost.stage1.street_gp import StreetGP, fit_street_gp
from byroad.models.boost.stage1.street_sites import Scaling, SiteRows
from byroad.models.kriging.robust import tame
from byroad.models.training import Training
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.support.arrays import Bools, Floats, Ints

_ATTRIBUTE_WEIGHT = 6.0  # of an attribute before tuning, where a street measure's is 1
_FENCE = 0.5


class Kriged(NamedTuple):
    """Estimates of some rows' residuals."""

    estimates: Floats  # rows × (mean, median)
    variance: Floats


@dataclass(frozen=True, eq=False)
class StreetKriging:
    """A site's own attributes, such as its lanes, enter the covariance, and so does their effect in the regression."""

    of_site: Bools  # marks those attributes
    site_effects: Hedonic
    warp: float
    scaling: Scaling
    process: StreetGP
    held_out: Kriged  # each training row without its group

    def predict(self, network: Network, locations: Locations, streets: pd.DataFrame, attributes: Floats) -> Kriged:
        effects = self.site_effects.predict(attributes)
        sites = self.scaling.sites(network, locations, streets, np.column_stack([attributes[:, self.of_site], effects]))
        return _as_residuals(self.process.predict(sites), self.warp, effects)

    def without_group(self, rows: Ints) -> Kriged:
        return Kriged(self.held_out.estimates[rows], self.held_out.variance[rows])


def fit_street_kriging(
    training: Training,
    streets: pd.DataFrame,
    attributes: Floats,
    is_category: Bools,
    hedonic: Hedonic,
    residuals: Floats,
    loo_correction: Floats,
    warp: float,
) -> StreetKriging:
    """Fit to the `residuals` of `hedonic`. The other arrays have a row for each training row too."""
    rows = SiteRows.find(training)
    of_site = ~rows.varies(attributes) & (not training.schema.target.is_price)  # a price has only its day here
    site_effects = hedonic.only(of_site)
    effects = site_effects.predict(attributes)
    streets, site_attributes = streets.iloc[rows.first], np.column_stack([attributes[:, of_site], effects])[rows.first]
    scaling = Scaling.describe(streets, site_attributes, np.append(is_category[of_site], False))
    sites = scaling.sites(training.network, training.locations[rows.first], streets, site_attributes)
    covariance = StreetCovariance.first_guess(np.where(scaling.column < streets.shape[1], 1, _ATTRIBUTE_WEIGHT))

    values = rows.means(warped(residuals + effects, warp))
    process, unseen = fit_street_gp(sites, values, training.groups[rows.first], covariance)
    held_out = _as_residuals(unseen[rows.site], warp, effects - loo_correction * of_site.any())
    return StreetKriging(of_site, site_effects, warp, scaling, process, held_out)


def warped(values: Floats, rate: float) -> Floats:
    """Turn logarithms into powers, unless `rate` is 0, and pull in the wildest."""
    return tame(np.exp(rate * values) if rate else values, _FENCE)


def _as_residuals(summaries: Floats, warp: float, effects: Floats) -> Kriged:
    estimates, spread = summaries[:, :2], summaries[:, 2]
    if warp:
        estimates, spread = np.log(estimates) / warp, spread / (warp * estimates.mean(axis=1))
    return Kriged(estimates - effects[:, None], spread**2)
