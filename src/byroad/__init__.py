"""Predict a value at any place from known values, by road instead of as the crow flies."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from byroad.evaluation.compare import compare as compare
    from byroad.io.model_file import load as load
    from byroad.io.model_file import save as save
    from byroad.io.points import read_points as read_points
    from byroad.io.predicting import predict_file as predict_file
    from byroad.io.predicting_folder import predict_folder as predict_folder
    from byroad.io.roads import read_network as read_network
    from byroad.models.boost.estimator import RoadBoost as RoadBoost
    from byroad.models.knn import RoadKNN as RoadKNN
    from byroad.models.kriging import RoadKriging as RoadKriging
    from byroad.models.propagation import RoadLabelPropagation as RoadLabelPropagation
    from byroad.network.features import street_features as street_features
    from byroad.network.graph import Network as Network
    from byroad.support.errors import ByroadError as ByroadError
    from byroad.views.explain import explain as explain
    from byroad.views.map_files import write_map as write_map
    from byroad.views.report import write_report as write_report
    from byroad.views.street_values import street_values as street_values
    from byroad.views.valuation_page import write_valuation as write_valuation

# Names load on first use, so that `byroad --help` and small jobs pay only for what they need.
_HOMES = {
    "ByroadError": "support.errors",
    "Network": "network.graph",
    "RoadBoost": "models.boost.estimator",
    "RoadKNN": "models.knn",
    "RoadKriging": "models.kriging",
    "RoadLabelPropagation": "models.propagation",
    "compare": "evaluation.compare",
    "explain": "views.explain",
    "load": "io.model_file",
    "predict_file": "io.predicting",
    "predict_folder": "io.predicting_folder",
    "read_network": "io.roads",
    "read_points": "io.points",
    "save": "io.model_file",
    "street_features": "network.features",
    "street_values": "views.street_values",
    "write_map": "views.map_files",
    "write_report": "views.report",
    "write_valuation": "views.valuation_page",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'byroad' has no attribute {name!r}")
    return getattr(import_module(f"byroad.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
