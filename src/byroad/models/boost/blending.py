"""Weigh corrections to an estimate by how they did on rows that they had not seen."""

import numpy as np
from scipy.optimize import nnls

from byroad.models.boost.numerics import usual_size
from byroad.support.arrays import Floats

_REWEIGHTINGS = 10
_LEAST_ERROR = 0.1  # of the usual one, which keeps the reweighting finite


def fit_blend(corrections: Floats, errors: Floats, importance: Floats, prior: Floats, firmness: float) -> Floats:
    """Give weights from 0 up that make the absolute error least, held to `prior` as if by `firmness` rows."""
    size = usual_size(errors)
    corrections, errors, weights = corrections / size, errors / size, prior
    anchor = firmness**0.5 * np.eye(len(prior))
    for _ in range(_REWEIGHTINGS):
        trust = np.sqrt(importance / np.maximum(np.abs(errors - corrections @ weights), _LEAST_ERROR))
        weights = nnls(np.vstack([corrections * trust[:, None], anchor]), np.append(errors * trust, anchor @ prior))[0]
    return weights


def blend(corrections: Floats, weights: Floats) -> Floats:
    total: Floats = (np.ascontiguousarray(corrections) * weights).sum(axis=1)
    return total
