"""Predict a value at any place from known values, by road instead of as the crow flies."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from byroad.evaluation.compare import compare as compare
    from byroad.io.model_file.archive import load as load
    from byroad.io.model_file.archive import save as save
    from byroad.io.points import read_points as read_points
    from byroad.io.roads.read import read_network as read_network
    from byroad.models.boost.estimator import RoadBoost as RoadBoost
    from byroad.models.knn.estimator import RoadKNN as RoadKNN
    from byroad.models.kriging.estimator import RoadKriging as RoadKriging
    from byroad.models.propagation.estimator import RoadLabelPropagation as RoadLabelPropagation
    from byroad.network.features.measures import street_features as street_features
    from byroad.network.graph import Network as Network
    from byroad.predicting.explain import explain as explain
    from byroad.predicting.files import predict_file as predict_file
    from byroad.predicting.folders import predict_folder as predict_folder
    from byroad.predicting.street_values import street_values as street_values
    from byroad.support.errors import ByroadError as ByroadError
    from byroad.views.map.files import write_map as write_map
    from byroad.views.report.page import write_report as write_report
    from byroad.views.valuation.page import write_valuation as write_valuation

# Names load on first use, so that `byroad --help` and small jobs pay only for what they need.
_HOMES = {
    "ByroadError": "support.errors",
    "Network": "network.graph",
    "RoadBoost": "models.boost.estimator",
    "RoadKNN": "models.knn.estimator",
    "RoadKriging": "models.kriging.estimator",
    "RoadLabelPropagation": "models.propagation.estimator",
    "compare": "evaluation.compare",
    "explain": "predicting.explain",
    "load": "io.model_file.archive",
    "predict_file": "predicting.files",
    "predict_folder": "predicting.folders",
    "read_network": "io.roads.read",
    "read_points": "io.points",
    "save": "io.model_file.archive",
    "street_features": "network.features.measures",
    "street_values": "predicting.street_values",
    "write_map": "views.map.files",
    "write_report": "views.report.page",
    "write_valuation": "views.valuation.page",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'byroad' has no attribute {name!r}")
    return getattr(import_module(f"byroad.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
