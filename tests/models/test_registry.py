"""All that a new estimator takes is in this one file."""

from dataclasses import dataclass

import numpy as np
import pytest
import toys
from commands import run

import byroad
from byroad.models.base import Estimate, RoadRegressor
from byroad.models.registry import KINDS, estimator_class, name_of

NETWORK, HOMES = toys.town(80)


@dataclass(frozen=True)
class Typical:
    spread: float


class RoadMedian(RoadRegressor[Typical]):
    """The median of the nearest rows by road."""

    def __init__(self, network, n_neighbors=5):
        self.network = network
        self.n_neighbors = n_neighbors

    def _fit(self, training):
        return Typical(float(training.values.std()))

    def _estimate(self, places):
        found = self.training_.neighbours(places.locations, self.n_neighbors)
        medians = np.median(self.training_.values[found.rows], axis=1)
        return Estimate(medians, np.full(len(medians), self.fitted_.spread))


class Cautious(byroad.RoadKNN):
    def _predict(self, places):
        return 0.9 * super()._predict(places)


def test_a_new_estimator_is_fitted_saved_mapped_explained_and_compared(tmp_path):
    byroad.save(RoadMedian(NETWORK, 3).fit(HOMES, HOMES.price), tmp_path / "m.byroad")
    model, place = byroad.load(tmp_path / "m.byroad"), toys.points((333, 310))
    nearest = NETWORK.distance(place.iloc[[0] * len(HOMES)], HOMES).argsort()[:3]
    assert (type(model), model.predict(place)[0]) == (RoadMedian, HOMES.price[nearest].median())
    assert byroad.explain(model, place).result["prediction"] == model.predict(place)[0]
    assert set(byroad.street_values(model, 100)["prediction"]) <= set(HOMES.price)
    byroad.write_map(model, tmp_path / "map.html")
    assert (tmp_path / "map.html").stat().st_size
    comparison = byroad.compare(
        NETWORK, HOMES, "price", per="area", models=["RoadMedian", "Median"], folds=3, repeats=1
    )
    assert comparison.best.name == "RoadMedian"


def test_the_command_fits_a_new_estimator_by_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    HOMES.to_parquet("homes.parquet")
    toys.roads(*toys.block_lines()).to_parquet("roads.parquet")
    run(
        *[
            "fit",
            "homes.parquet",
            "--roads",
            "roads.parquet",
            "--target",
            "price",
            "--model",
            "RoadMedian",
            "-o",
            "m.byroad",
        ]
    )
    assert type(byroad.load("m.byroad")) is RoadMedian


def test_a_subclass_comes_back_as_itself(tmp_path):
    byroad.save(Cautious(NETWORK).fit(HOMES, HOMES.price), tmp_path / "m.byroad")
    plain = byroad.RoadKNN(NETWORK).fit(HOMES, HOMES.price)
    np.testing.assert_allclose(byroad.load(tmp_path / "m.byroad").predict(HOMES[:3]), 0.9 * plain.predict(HOMES[:3]))


def test_names_go_both_ways_and_an_unknown_one_is_refused():
    assert [name_of(estimator_class(name)) for name in KINDS] == list(KINDS)
    with pytest.raises(byroad.ByroadError, match=r"no model .os.system.+import it first"):
        estimator_class("os.system")


def test_showing_a_model_in_a_notebook_does_not_calibrate_it():
    model = RoadMedian(NETWORK).fit(HOMES, HOMES.price)
    assert "RoadMedian" in model._repr_html_()
    assert model._calibration is None
