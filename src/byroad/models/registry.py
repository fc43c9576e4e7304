"""The estimators by their short names, as the command and model files give them."""

from importlib import import_module
from typing import Any

from byroad.models.base import RoadRegressor

KINDS = {
    "boost": ("boost.estimator", "RoadBoost"),
    "kriging": ("kriging.estimator", "RoadKriging"),
    "knn": ("knn.estimator", "RoadKNN"),
    "propagation": ("propagation.estimator", "RoadLabelPropagation"),
}


def estimator_class(kind: str) -> type[RoadRegressor[Any]]:
    """Import one estimator, and none of the libraries that only the others need."""
    module, name = KINDS[kind]
    found: type[RoadRegressor[Any]] = getattr(import_module(f"byroad.models.{module}"), name)
    return found
