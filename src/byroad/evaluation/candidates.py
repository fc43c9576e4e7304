"""The models that take part in a comparison, under the paper's names."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from byroad.evaluation.baselines.gwr import GWR
from byroad.evaluation.baselines.method import Median, Method, Settings
from byroad.evaluation.baselines.ordinary_kriging import OrdinaryKriging
from byroad.evaluation.baselines.partitions import KMeans, RandomForest, RegressionTree
from byroad.evaluation.baselines.tabular import AnyEstimator, LightGBM
from byroad.evaluation.road_methods import KNN, Control, LabelPropagation, RoadsOff, SameWeights, StraightKNN
from byroad.models.base import RoadRegressor
from byroad.models.boost.estimator import RoadBoost
from byroad.models.kriging.estimator import RoadKriging
from byroad.network.graph import Network
from byroad.support.errors import ByroadError

MEDIAN = "Median"

_MOST_EDGES_FOR_SMOOTH = 5000  # on larger networks, smoothness 2 costs as much as all twelve of the paper's models


@dataclass(frozen=True, eq=False)
class Entrant:
    """A model in a comparison."""

    name: str
    method: Method
    by_road: bool = False
    effort: int = 1  # its rough cost, for the order of work and the time left
    fit_as: str | None = None  # what follows `byroad fit --model`
    sees_attributes: bool = False
    control: Control | None = None

    def fit_arguments(self, tuned: Settings) -> list[str]:
        """Give the options of `byroad fit` that make this model, with the settings that tuning chose."""
        settings = (self.method.fixed if isinstance(self.method, KNN) else {}) | tuned
        written = ",".join(f"{name}={value}" for name, value in settings.items())
        return ["--model", str(self.fit_as), *(["--settings", written] if written else [])]


def _road_knn(name: str, **fixed: Any) -> Entrant:
    return Entrant(name, KNN(fixed), by_road=True, fit_as="knn", control=SameWeights(KNN(fixed)))


PAPER = (
    Entrant("GWR", GWR(), effort=3),
    Entrant("Kriging", OrdinaryKriging(), effort=10),
    Entrant("K-means", KMeans(), effort=3),
    Entrant("Reg. Tree", RegressionTree()),
    Entrant("Random Forest", RandomForest(), effort=15),
    Entrant("KNN-EuclUni", KNN({"weights": "uniform", "decay": None}, StraightKNN)),
    Entrant("KNN-EuclInv", KNN({"weights": "power", "power": 1.0, "decay": None}, StraightKNN)),
    _road_knn("KNN-Power", weights="power", decay=None),
    _road_knn("KNN-PowerDecay", weights="power"),
    _road_knn("KNN-Softmax", weights="softmax", decay=None),
    _road_knn("KNN-SoftmaxDecay", weights="softmax"),
    Entrant("Label Propagation", LabelPropagation(), by_road=True, effort=10, fit_as="propagation"),
)


def choose_entrants(
    network: Network, date: str | None, models: Sequence[str] | str | None, estimators: Mapping[str, Any]
) -> list[Entrant]:
    """Give the named models ("paper" stands for its twelve; None for all), and then the user's own."""
    built_in = [*PAPER, *_beyond_the_paper(network, date)]
    wanted = built_in if models is None else _named(built_in, [models] if isinstance(models, str) else models)
    # The variants of kNN would only repeat each other's evidence on roads, so the first stands for them all.
    repeats = [entrant for entrant in wanted if entrant.fit_as == "knn"][1:]
    entrants = [replace(entrant, control=None) if entrant in repeats else entrant for entrant in wanted]
    for name, estimator in estimators.items():
        if name in (entrant.name for entrant in built_in):
            raise ByroadError(f"{name!r} is the name of a built-in model. Give your estimator another.")
        entrants.append(_users_own(network, str(name), estimator))
    if not entrants:
        raise ByroadError("There are no models to compare. Name some with --models, or leave it out for all.")
    return entrants


def _beyond_the_paper(network: Network, date: str | None) -> list[Entrant]:
    smoothness = (1, 2) if network.n_edges <= _MOST_EDGES_FOR_SMOOTH else (1,)
    kriging = AnyEstimator(RoadKriging(network), {"smoothness": smoothness})
    boost, without_roads = (AnyEstimator(RoadBoost(network, date=date, roads=roads), {}) for roads in (True, False))
    control = RoadsOff(without_roads, "RoadBoost")
    return [
        Entrant(MEDIAN, Median()),
        Entrant("LightGBM", LightGBM(), effort=8, sees_attributes=True),
        Entrant("RoadKriging", kriging, by_road=True, effort=20, fit_as="kriging"),
        Entrant("RoadBoost", boost, by_road=True, effort=100, fit_as="boost", sees_attributes=True, control=control),
    ]


def _named(built_in: list[Entrant], names: Sequence[str]) -> list[Entrant]:
    """Match names whatever their case and punctuation, so that none needs quotes in a shell."""
    meanings = {"paper": list(PAPER)} | {_letters(entrant.name): [entrant] for entrant in built_in}
    for name in names:
        if not isinstance(name, str):
            raise ByroadError("models takes names. Give your own as estimators={'Its name': estimator}.")
        if _letters(name) not in meanings:
            known = ", ".join(entrant.name for entrant in built_in)
            raise ByroadError(f"There is no model {name!r}. The models are: {known}; 'paper' is the first twelve.")
    return list(dict.fromkeys(entrant for name in names for entrant in meanings[_letters(name)]))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _users_own(network: Network, name: str, given: Any) -> Entrant:
    estimator, grid = given if isinstance(given, tuple) and len(given) == 2 else (given, {})
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")) or not isinstance(grid, dict):
        raise ByroadError(f"{name!r} must be a scikit-learn regressor, or a pair of one and a dict of options to try.")
    by_road = isinstance(estimator, RoadRegressor)
    if by_road and estimator.network is not network:
        raise ByroadError(f"{name!r} was made with another network. Give it the one that the comparison uses.")
    sees_attributes = not by_road or isinstance(estimator, RoadBoost)
    return Entrant(name, AnyEstimator(estimator, grid), by_road, effort=20, sees_attributes=sees_attributes)
