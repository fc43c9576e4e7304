"""Keep those attributes of measuring sites that say something which the streets don't.

Sites are few and their attributes often many. One that says nothing would still be fitted by every part of the model.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from byroad.models.boost.basis import Basis
from byroad.models.boost.stage1.street_covariance import StreetCovariance
from byroad.models.boost.stage1.street_sites import Scaling, SiteRows, half_ranked, split_into_blocks
from byroad.models.training import Training
from byroad.support.arrays import Bools, Floats, Ints

_MOST_SITES = 5000  # with more, an idle attribute does little harm, and one may matter only beside another
_BLOCK = 1000  # sites
_EFFECT_SIZES = (0.01, 0.1, 1.0)  # variances of a term's effect that are tried, in those of the values
_EVIDENCE = 4.0  # the log of the Bayes factor that admits an attribute; with less, one costs more than it gives


def select_attributes(
    training: Training, values: Floats, streets: pd.DataFrame, attributes: Floats, is_category: Bools
) -> Bools:
    """Admit, one by one, the attribute whose curve most raises the street Gaussian process's marginal likelihood.

    Attributes that change between a site's readings have more evidence than the sites give, and all stay.
    """
    rows = SiteRows.find(training)
    kept = rows.varies(attributes)
    if kept.all() or len(rows.first) > _MOST_SITES:
        return np.ones(len(kept), bool)
    basis, means = Basis.describe(attributes[rows.first], is_category, False), rows.means(values)
    columns = np.column_stack([basis.expand(attributes[rows.first]), half_ranked(means)])
    gram = _whitened_gram(training, rows.first, streets, columns)
    while not kept.all():
        terms = {at: np.flatnonzero(basis.attribute == at) for at in np.flatnonzero(~kept).tolist()}
        tried = [(at, size) for at in terms for size in _EFFECT_SIZES]
        factors = [_log_bayes_factor(gram, terms[at], size, len(means)) for at, size in tried]
        if max(factors) < _EVIDENCE:
            break
        best, size = tried[np.argmax(factors)]
        kept[best], own = True, terms[best]
        gram = gram - gram[:, own] @ np.linalg.solve(gram[np.ix_(own, own)] + np.eye(len(own)) / size, gram[own])
    return kept


def _whitened_gram(training: Training, rows: Ints, streets: pd.DataFrame, columns: Floats) -> Floats:
    """Give XᵀK⁻¹X, with K the covariance before any tuning, in blocks that count as independent."""
    streets, nothing = streets.iloc[rows], np.empty((len(rows), 0))
    scaling = Scaling.describe(streets, nothing, np.empty(0, bool))
    sites = scaling.sites(training.network, training.locations[rows], streets, nothing)
    covariance, gram = StreetCovariance.first_guess(np.ones(len(scaling.column))), np.zeros((columns.shape[1],) * 2)
    for block in split_into_blocks(sites.xy, _BLOCK):
        gram += columns[block].T @ covariance.invert(covariance.within(sites[block]))[0] @ columns[block]
    return gram


def _log_bayes_factor(gram: Floats, terms: Ints, size: float, n_sites: int) -> float:
    """Judge effects of variance `size` on some terms. The values are the last column, and their scale is unknown."""
    precision, scores = np.eye(len(terms)) + size * gram[np.ix_(terms, terms)], gram[terms, -1]
    explained = size * scores @ np.linalg.solve(precision, scores) / max(gram[-1, -1], 1e-9)
    return float(-n_sites * np.log(max(1 - explained, 1e-9)) - np.linalg.slogdet(precision)[1]) / 2
