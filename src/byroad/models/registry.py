"""The estimators by name, as the command and model files give them. Any subclass joins by being imported."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from byroad.support.errors import ByroadError

if TYPE_CHECKING:
    from byroad.models.base import RoadRegressor

# The built-in ones. Each is imported only when asked for, with the libraries that only it needs.
KINDS = {
    "boost": ("boost.estimator", "RoadBoost"),
    "kriging": ("kriging.estimator", "RoadKriging"),
    "knn": ("knn.estimator", "RoadKNN"),
    "propagation": ("propagation.estimator", "RoadLabelPropagation"),
}


def name_of(estimator: type) -> str:
    """Give a built-in estimator's short name, and any other's class name."""
    home = estimator.__module__.removeprefix("byroad.models."), estimator.__name__
    return next((name for name in KINDS if KINDS[name] == home), estimator.__name__)


def estimator_class(name: str) -> type[RoadRegressor[Any]]:
    """Undo `name_of`. Nothing but byroad's own modules is imported, so a model file can't run code by its name."""
    from byroad.models.base import RoadRegressor

    if name in KINDS:
        import_module(f"byroad.models.{KINDS[name][0]}")
    if name not in (known := {name_of(each): each for each in RoadRegressor.subclasses}):
        raise ByroadError(
            f"There is no model {name!r}. Choose {', '.join(KINDS)}; or, for a class of your own, import it first."
        )
    return known[name]
