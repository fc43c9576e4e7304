import numpy as np
import pandas as pd
import pytest
import toys
from toys import network, points

import byroad
from byroad.models.boost.contributions import part_names

ROADS, HOMES = toys.town()
ASKED = toys.town(6, seed=1)[1].set_axis(list("abcdef"))


@pytest.fixture(scope="module")
def with_pools():
    homes = HOMES.assign(pool=np.arange(len(HOMES)) % 2 == 0)
    return byroad.RoadBoost(ROADS).fit(homes.drop(columns="price"), homes["price"] * np.where(homes["pool"], 1.2, 1))


def test_knn_weights_times_values_give_the_prediction():
    model = byroad.RoadKNN(ROADS).fit(HOMES, HOMES["price"])
    found = model.comparables(ASKED)
    np.testing.assert_allclose((found["weight"] * found["value"]).groupby(found["query"]).sum(), model.predict(ASKED))
    np.testing.assert_allclose(found.length, found["road_distance"], atol=1e-5)
    assert (found["straight_distance"] <= found["road_distance"]).all()
    assert found["area"].tolist() == HOMES["area"].iloc[found["row"]].tolist()
    assert model.comparables(ASKED, n=2)["weight"].tolist() == found[found["rank"] <= 2]["weight"].tolist()


def test_island_has_comparables_without_routes_and_a_row_off_the_network_has_none():
    islands = network([(0, 0), (1000, 0)], [(0, 100), (1000, 100)])
    known = points((400, 0), (500, 0), id=["x", "y"], value=["a", "b"])
    model = byroad.RoadKNN(islands, 2, "uniform").fit(known, [1, 2])
    found = model.comparables(points((0, 9000), (400, 100)))
    assert found[["query", "id", "value", "value_attribute"]].values.tolist() == [[1, "x", 1, "a"], [1, "y", 2, "b"]]
    assert np.isinf(found["road_distance"]).all()
    assert found.geometry.isna().all()
    assert model.comparables(points((0, 9000))).empty


def test_other_models_give_the_nearest_row_of_each_property():
    twice = pd.concat([HOMES, HOMES])
    found = byroad.RoadLabelPropagation(ROADS).fit(twice, twice["price"], groups=twice.index).comparables(ASKED[:1])
    assert found["id"].tolist() == np.argsort(ROADS.distance(ASKED[:1], HOMES))[:5].tolist()
    assert found["weight"].sum() == pytest.approx(1)


def test_boost_picks_like_properties_once_each_and_adjusts_them_to_the_subject():
    earlier = HOMES.assign(date=pd.Timestamp("2015-01-01"), price=HOMES["price"] / 2)
    sales = pd.concat([earlier, HOMES.assign(date=pd.Timestamp("2020-01-01"))])
    model = byroad.RoadBoost(ROADS).fit(sales[["area", "date", "geometry"]], sales["price"], groups=sales.index)
    found = model.comparables(ASKED)
    subjects = ASKED.assign(prediction=model.predict(ASKED)).loc[found["query"]].reset_index()
    assert not found.duplicated(["query", "id"]).any()
    assert (found["date"].dt.year == 2020).all()
    assert np.abs(found["area"] - subjects["area"]).mean() < 0.6 * np.abs(HOMES["area"].diff()).mean()
    steps = found[["time_adjustment", "location_adjustment", "attribute_adjustment"]]
    np.testing.assert_allclose(found["value"] * steps.prod(axis=1), found["adjusted_value"])
    misses = found[["value", "adjusted_value"]].sub(subjects["prediction"], axis=0).abs().mean()
    assert misses["adjusted_value"] < misses["value"]
    assert model.comparables(points((0, 9000), area=[50])).empty


def test_each_attribute_is_adjusted_by_itself_and_equal_ones_are_not(with_pools):
    asked = ASKED.assign(pool=[True, False] * 3)
    found = with_pools.comparables(asked, 40)
    subjects = asked.loc[found["query"]].reset_index()
    same = found["pool"] == subjects["pool"]
    assert (found["adjustment_pool"][same] == 1).all()
    assert found["adjustment_pool"][~same & subjects["pool"]].tolist() == pytest.approx(
        [1.2] * (~same & subjects["pool"]).sum(), abs=0.05
    )
    assert np.abs(found["adjustment_area"] * found["area"] / subjects["area"] - 1).median() < 0.03
    np.testing.assert_allclose(found["adjustment_area"] * found["adjustment_pool"], found["attribute_adjustment"])
    np.testing.assert_allclose(found["net_adjustment"], found["adjusted_value"] / found["value"] - 1, atol=1e-12)


def test_large_adjustments_are_avoided_and_marked(with_pools):
    assert not with_pools.comparables(ASKED.assign(pool=False))["large_adjustment"].any()
    mansion = with_pools.comparables(ASKED[:1].assign(area=200, pool=True), 100, routes=False)
    assert (
        mansion["large_adjustment"].tolist()
        == (np.abs(mansion["adjusted_value"] / mansion["value"] - 1) > 0.25).tolist()
    )
    assert 0 < mansion["large_adjustment"].sum() < 100


def test_sites_with_many_readings_still_give_five_comparables():
    monthly = pd.concat([HOMES[:20]] * 24)
    model = byroad.RoadLabelPropagation(ROADS).fit(monthly, monthly["price"], groups=monthly.index)
    assert model.comparables(ASKED[:1])["id"].nunique() == 5


def test_a_column_named_by_a_number_can_be_explained():
    homes = HOMES.rename(columns={"area": 2024})
    model = byroad.RoadBoost(ROADS).fit(homes[:40], homes["price"][:40])
    assert byroad.explain(model, homes[-1:]).to_json()["attributes"] == {"2024": homes[2024].iloc[-1]}


def test_an_attribute_named_like_a_part_gets_a_name_of_its_own():
    assert part_names(["location", "location_attribute"])[-2:] == ["location_attribute_attribute", "location_attribute"]
