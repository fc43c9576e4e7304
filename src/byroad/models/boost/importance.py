"""How much each column moves RoadBoost's predictions."""

import numpy as np

from byroad.models.boost.contributions import PARTS, split_predictions
from byroad.models.boost.predictor import Predictor
from byroad.support.arrays import Floats

_ROWS = 1000


def feature_importances(model: Predictor) -> Floats:
    """Give each of X's columns its share of the mean absolute deviation of the training rows' contributions.

    The date column has time's, and the geometry or the coordinates have location's. An unused column has 0.
    """
    training = model.training
    parts = split_predictions(model, model.as_if_unsold(training.sample(_ROWS)))
    sizes = np.abs(parts - np.median(parts, axis=0)).mean(axis=0)
    by_name = dict(zip(model.attributes, sizes[len(PARTS) :], strict=True))
    if model.inputs.date is not None:
        by_name[model.inputs.date] = sizes[PARTS.index("time")]
    header = training.schema.header or ("x", "y")
    is_place = np.array([name not in training.places.table for name in header])
    shares = is_place * sizes[PARTS.index("location")] / max(is_place.sum(), 1) + [by_name.get(n, 0) for n in header]
    return np.asarray(shares / (shares.sum() or 1.0))
