"""The models that take part in a comparison, under the paper's names."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import clone

from byroad.evaluation.baselines.gwr import GWR
from byroad.evaluation.baselines.method import Median, Method, Settings
from byroad.evaluation.baselines.ordinary_kriging import OrdinaryKriging
from byroad.evaluation.baselines.partitions import KMeans, RandomForest, RegressionTree
from byroad.evaluation.baselines.tabular import AnyEstimator, LightGBM
from byroad.evaluation.comparing.road_methods import KNN, Control, LabelPropagation, RoadsOff, SameWeights, StraightKNN
from byroad.models.base import RoadRegressor
from byroad.models.registry import KINDS, estimator_class, name_of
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

    def fit_arguments(self, tuned: Settings, trend: str | None) -> list[str]:
        """Give the options of `byroad fit` that make this model, with the settings that tuning chose."""
        settings = (self.method.fixed if isinstance(self.method, KNN) else {}) | tuned
        written = ",".join(f"{name}={value}" for name, value in settings.items())
        takes_trend = isinstance(self.method, AnyEstimator) and "trend" in self.method.estimator.get_params()
        given = {"--model": self.fit_as, "--settings": written, "--trend": trend if takes_trend else None}
        return [word for flag, value in given.items() if value for word in (flag, value)]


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
_PLAIN = Entrant(MEDIAN, Median()), Entrant("LightGBM", LightGBM(), effort=8, sees_attributes=True)


def choose_entrants(
    network: Network, models: Sequence[str] | str | None, estimators: Mapping[str, Any], options: Settings
) -> list[Entrant]:
    """Give the named models ("paper" stands for its twelve; None for all), and then the user's own."""
    kinds = [estimator_class(name) for name in sorted(KINDS.keys() - {each.fit_as for each in PAPER}, reverse=True)]
    built_in = [*PAPER, *_PLAIN, *(_registered(network, kind, options) for kind in kinds)]
    if models is None:
        wanted = built_in
    else:
        names = [models] if isinstance(models, str) else models
        named = {entrant.name: entrant for name in names for entrant in _named(name, built_in, network, options)}
        wanted = list(named.values())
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


def _registered(network: Network, kind: type[RoadRegressor[Any]], options: Settings) -> Entrant:
    """Enter an estimator as `fit` makes it, with those `options` that it takes."""
    estimator, sees_attributes = kind(network), kind.abilities.attributes
    has = estimator.get_params()
    estimator.set_params(**{name: value for name, value in options.items() if name in has})
    smoothness = (1, 2) if network.n_edges <= _MOST_EDGES_FOR_SMOOTH else (1,)
    grid = {"smoothness": smoothness} if "smoothness" in has else {}
    # One that can do without the roads is also run that way.
    control = RoadsOff(clone(estimator).set_params(roads=False), kind.__name__) if "roads" in has else None
    return Entrant(
        kind.__name__,
        AnyEstimator(estimator, grid),
        by_road=True,
        effort=100 if sees_attributes else 20,
        fit_as=name_of(kind),
        sees_attributes=sees_attributes,
        control=control,
    )


def _named(name: str, built_in: list[Entrant], network: Network, options: Settings) -> list[Entrant]:
    """Match a name whatever its case and punctuation, so that none needs quotes in a shell.

    One that `fit --model` takes stands for all of that estimator's entrants. So "kriging" is both RoadKriging
    and the paper's Kriging, which its exact name chooses alone.
    """
    if not isinstance(name, str):
        raise ByroadError("models takes names. Give your own as estimators={'Its name': estimator}.")
    letters = _letters(name)
    if letters == "paper":
        return list(PAPER)
    exact = [entrant for entrant in built_in if entrant.name == name]
    if found := exact or [entrant for entrant in built_in if letters in (_letters(entrant.name), entrant.fit_as)]:
        return found
    imported = {_letters(kind.__name__): kind for kind in RoadRegressor.subclasses}
    if letters in imported:
        return [_registered(network, imported[letters], options)]
    known = ", ".join(entrant.name for entrant in built_in)
    raise ByroadError(
        f"There is no model {name!r}. The models are: {known}; 'paper' is the first twelve. "
        f"The names that `fit` takes will do too: {', '.join(KINDS)}."
    )


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _users_own(network: Network, name: str, given: Any) -> Entrant:
    estimator, grid = given if isinstance(given, tuple) and len(given) == 2 else (given, {})
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")) or not isinstance(grid, dict):
        raise ByroadError(f"{name!r} must be a scikit-learn regressor, or a pair of one and a dict of options to try.")
    by_road = isinstance(estimator, RoadRegressor)
    if by_road and estimator.network is not network:
        raise ByroadError(f"{name!r} was made with another network. Give it the one that the comparison uses.")
    sees_attributes = not by_road or estimator.abilities.attributes
    return Entrant(name, AnyEstimator(estimator, grid), by_road, effort=20, sees_attributes=sees_attributes)
