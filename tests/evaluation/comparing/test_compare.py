import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import toys
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import byroad
from byroad import ByroadError
from byroad.demo.town import generate_town
from byroad.evaluation.comparing.candidates import choose_entrants
from byroad.evaluation.comparing.compare import design
from byroad.evaluation.task import prepare
from byroad.support.kernels import limited_cores

NAMES = [
    *("GWR", "Kriging", "K-means", "Reg. Tree", "Random Forest", "KNN-EuclUni", "KNN-EuclInv", "KNN-Power"),
    *("KNN-PowerDecay", "KNN-Softmax", "KNN-SoftmaxDecay", "Label Propagation"),
    *("Median", "LightGBM", "RoadKriging", "RoadBoost"),
]
CHEAP = ["KNN-Power", "KNN-EuclInv", "GWR", "Median"]


class Broken(RegressorMixin, BaseEstimator):
    def __init__(self, answer=None):
        self.answer = answer

    def fit(self, X, y):
        if self.answer is None:
            raise RuntimeError("out of\ncheese")
        return self

    def predict(self, X):
        return np.full(len(X), self.answer)


@pytest.fixture(scope="module")
def town():
    return toys.town(200, side=6)


@pytest.fixture(scope="module")
def everything(town):
    return byroad.compare(*town, "price", features=["area"], quick=True)


@pytest.fixture(scope="module")
def river_town():
    town = generate_town()
    sales = gpd.GeoDataFrame(town.sales, geometry=gpd.points_from_xy(town.sales["lon"], town.sales["lat"]), crs=4326)
    return byroad.Network.from_lines(town.roads), sales


def test_all_sixteen_models_are_ranked_by_mae(everything):
    assert sorted(everything.table.index) == sorted(NAMES)
    assert everything.table["mae"].is_monotonic_increasing
    assert [test.model for test in everything.road_tests] == ["kNN", "RoadBoost"]


def test_a_notebook_shows_the_ranking_over_the_verdict(everything):
    page = everything._repr_html_()
    assert page.index("<th>RoadBoost</th>") < page.index("<th>Median</th>") < page.index("<p>")


def test_the_verdict_says_which_models_saw_the_attributes(everything):
    assert set(everything.table.index[:2]) == {"RoadBoost", "LightGBM"}
    assert "saw more than location" in everything.verdict.model.evidence


def test_the_measures_are_those_of_the_predictions(everything, town):
    predictions = everything.predictions
    pd.testing.assert_series_equal(predictions["actual"], town[1]["price"][predictions.index], check_names=False)
    errors = predictions[everything.table.index].sub(predictions["actual"], axis=0)
    np.testing.assert_allclose(everything.table["mae"], errors.abs().mean())
    np.testing.assert_allclose(everything.table["rmse"], (errors**2).mean() ** 0.5)


def test_json_holds_each_models_measures_and_no_nan(everything):
    answer = json.loads(json.dumps(everything.to_json(), allow_nan=False))
    gwr = answer["models"]["GWR"]
    assert gwr["mae_low"] < gwr["mae"] < gwr["mae_high"]
    assert {"rmse", "mdape", "within_10", "within_20", "coverage", "seconds", "cod", "prd", "prb"} <= set(gwr)
    assert gwr["fold_settings"] == [gwr["settings"]] == [{"bandwidth": gwr["settings"]["bandwidth"]}]
    assert answer["models"][answer["verdict"]["best"]]["p_value"] is None


def test_no_test_row_informs_any_prediction(everything, town):
    network, homes = town
    spoiled = homes.assign(price=homes["price"].mask(homes.index.isin(everything.predictions.index), 1e7))
    again = byroad.compare(network, spoiled, "price", features=["area"], quick=True, keep_suspects=True)
    pd.testing.assert_frame_equal(again.predictions[NAMES], everything.predictions[NAMES])


def test_road_knn_predicts_as_the_estimator_does_with_the_chosen_settings(everything, town):
    network, homes = town
    tested, settings = everything.predictions, everything.table.loc["KNN-SoftmaxDecay", "settings"]
    known = homes.drop(tested.index)
    model = byroad.RoadKNN(network, weights="softmax", **settings).fit(known, known["price"])
    np.testing.assert_allclose(model.predict(homes.loc[tested.index]), tested["KNN-SoftmaxDecay"])


def test_results_are_the_same_on_one_thread(town):
    together = byroad.compare(*town, "price", models=CHEAP, folds=3, repeats=1)
    with limited_cores(1):
        alone = byroad.compare(*town, "price", models=CHEAP, folds=3, repeats=1)
    pd.testing.assert_frame_equal(alone.table.drop(columns="seconds"), together.table.drop(columns="seconds"))


@pytest.mark.parametrize("split", ["kfold", "single"])
def test_it_finds_the_demo_towns_river(river_town, split):
    found = byroad.compare(*river_town, "price", group="property", models=CHEAP, split=split)
    assert found.best.name == "KNN-Power"
    assert found.verdict.roads.headline == "Roads help here."
    assert found.verdict.command.startswith("byroad fit --model knn --settings weights=power,decay=None,")
    assert found.table["coverage"].between(0.82, 0.96).all()


@pytest.mark.parametrize("split", ["kfold", "single", "blocks", "time"])
def test_it_finds_nothing_in_shuffled_targets(river_town, split):
    network, sales = river_town
    shuffled = sales.assign(price=np.random.default_rng(0).permutation(sales["price"]))
    found = byroad.compare(network, shuffled, "price", date="date", models=CHEAP, split=split)
    assert found.verdict.model.headline == "No model clearly beats predicting the median."
    assert found.verdict.roads.headline == "Roads make no clear difference here."
    assert found.verdict.command is None


def test_rows_given_twice_score_as_they_do_once():
    network, homes = toys.town(800)
    once, twice = (
        byroad.compare(network, rows, "price", models="KNN-Power", repeats=1).table.iloc[0]
        for rows in (homes, pd.concat([homes] * 2, ignore_index=True))
    )
    assert twice["mae"] == pytest.approx(once["mae"], rel=0.05)
    assert 0.86 < twice["coverage"] < 0.94


def crowded(count, each):
    """Places that have nothing in common with their neighbours, and `each` rows at every one."""
    network, places = toys.town(count)
    rng, rows = np.random.default_rng(0), places.iloc[np.arange(count).repeat(each)].reset_index(drop=True)
    rows["value"] = rng.uniform(100, 200, count).repeat(each) + rng.normal(0, 1, len(rows))
    return network, rows.assign(
        area=rng.uniform(50, 200, len(rows)), month=[f"2020-{1 + at % each:02}" for at in rows.index]
    )


@pytest.mark.parametrize(("split", "mae"), [("single", (20, 35)), ("time", (0, 5))])
def test_a_sites_readings_inform_each_other_only_forward_in_time(split, mae):
    options = {"date": "month", "kind": "measurement", "models": "KNN-Power", "split": split, "quick": True}
    assert mae[0] < byroad.compare(*crowded(200, 10), "value", **options).best.mae.value < mae[1]


def test_flats_in_one_building_inform_each_other():
    found = byroad.compare(*crowded(50, 10), "value", features="area", kind="price", models="KNN-Power", quick=True)
    assert found.best.mae.value < 5


def test_forward_in_time_roadboost_carries_a_rising_market_on():
    """Held flat, its values would be over 6% low."""
    (network, homes), days = toys.town(300), np.arange(300) * 5
    homes["sold"], homes["price"] = pd.Timestamp("2018") + pd.to_timedelta(days, "D"), homes.price * 1.3 ** (days / 365)
    boost = {"models": [], "estimators": {"Boost": byroad.RoadBoost(network)}}
    found = byroad.compare(network, homes, "price", features="area", date="sold", split="time", quick=True, **boost)
    assert found.best.measures["median_ratio"] == pytest.approx(1, abs=0.04)
    assert found.best.measures["coverage"] > 0.8


@pytest.mark.parametrize(
    ("models", "chosen"),
    [
        ("knn", NAMES[7:11]),
        (["KNN-Softmax", "KNN"], ["KNN-Softmax", "KNN-Power", "KNN-PowerDecay", "KNN-SoftmaxDecay"]),
        (["boost", "propagation"], ["RoadBoost", "Label Propagation"]),
        ("kriging", ["Kriging", "RoadKriging"]),
        ("Kriging", ["Kriging"]),
    ],
)
def test_the_names_that_fit_takes_choose_that_estimators_entrants(town, models, chosen):
    assert [entrant.name for entrant in choose_entrants(town[0], models, {}, {})] == chosen


def test_paper_stands_for_its_twelve_models(town):
    assert [entrant.name for entrant in choose_entrants(town[0], "paper", {}, {})] == NAMES[:12]


def test_a_trend_reaches_roadboost_and_its_command_alone(town):
    knn, boost = choose_entrants(town[0], ["KNN-Power", "RoadBoost"], {}, {"trend": "flat"})
    assert boost.method.estimator.trend == boost.control.without_roads.trend == "flat"
    assert boost.fit_arguments({}, "flat") == ["--model", "boost", "--trend", "flat"]
    assert "--trend" not in knn.fit_arguments({}, "flat")


def test_the_ratio_study_is_on_whole_prices_when_the_target_is_per_area(town):
    found = byroad.compare(*town, "price", per="area", models="GWR", quick=True)
    homes = town[1].loc[found.predictions.index]
    estimates = found.predictions["GWR"] * homes["area"]
    assert found.table.at["GWR", "prd"] == pytest.approx(
        (estimates / homes["price"]).mean() * homes["price"].sum() / estimates.sum()
    )


def test_a_users_own_estimators_take_part_and_can_be_tuned(town):
    estimators = {
        "Ridge": Ridge(),
        "Neighbours": (KNeighborsRegressor(), {"n_neighbors": np.array([100, 5])}),
        "Mine by road": byroad.RoadKNN(town[0], 5, "uniform"),
    }
    found = byroad.compare(*town, "price", features=["area"], models=[], estimators=estimators, quick=True)
    assert found.best.name == "Ridge"
    assert found.to_json()["models"]["Neighbours"]["settings"] == {"n_neighbors": 5}
    assert found.table["by_road"].to_dict() == {"Ridge": False, "Neighbours": False, "Mine by road": True}
    assert found.verdict.roads.headline == "The roads were not tested."


def test_any_imported_estimator_takes_part_by_its_name(town):
    class FiveNearest(byroad.RoadKNN):
        def __init__(self, network):
            super().__init__(network, 5, "uniform")

    mine = {"Mine": byroad.RoadKNN(town[0], 5, "uniform")}
    found = byroad.compare(*town, "price", models="five-nearest", estimators=mine, quick=True).predictions
    assert found["FiveNearest"].tolist() == found["Mine"].tolist()


def test_when_a_baseline_wins_the_next_step_is_the_best_model_that_can_be_fitted(town):
    options = {"features": ["area"], "estimators": {"Ridge": Ridge()}, "quick": True}
    found = byroad.compare(*town, "price", models=["KNN-Power", "Median"], **options)
    gap = f"{found.table.at['KNN-Power', 'mae'] / found.best.mae.value - 1:.0%} higher"
    assert found.best.name == "Ridge"
    assert gap in found.verdict.model.evidence
    assert f"KNN-Power, whose MAE is {gap}" in found.verdict.next_step
    assert found.verdict.command.startswith("byroad fit --model knn")
    assert "Compare again with RoadBoost" in byroad.compare(*town, "price", models="GWR", **options).verdict.next_step


def test_a_measurement_has_errors_in_percent_but_no_ratio_study(town):
    found = byroad.compare(*town, "price", kind="measurement", where="area>100", models="GWR", quick=True)
    assert found.table[["mdape", "cod"]].notna().to_numpy().tolist() == [[True, False]]
    assert found.to_json()["data"]["left_out"] == {"filtered out": (town[1]["area"] <= 100).sum()}


def test_a_model_that_fails_is_reported_and_the_others_still_run(town, caplog):
    estimators = {"Raises": Broken(), "Gaps": Broken(np.nan)}
    found = byroad.compare(*town, "price", models="GWR", estimators=estimators, quick=True)
    assert list(found.table.index) == ["GWR"]
    assert found.failures["Raises"] == "RuntimeError: out of cheese"
    assert "missing or infinite" in found.failures["Gaps"]
    assert "Raises failed on 1 of 1 folds" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["GWR", "Oracle"]}, "no model 'Oracle'"),
        ({"models": []}, "no models to compare"),
        ({"models": [Ridge()]}, "estimators="),
        ({"estimators": {"GWR": Ridge()}}, "built-in model"),
        ({"estimators": {"Mine": "ridge"}}, "scikit-learn regressor"),
        ({"estimators": {"Mine": byroad.RoadKNN(None)}}, "another network"),
        ({"models": [], "estimators": {"Mine": Broken()}}, "Every model failed"),
        ({"level": 90}, "level must"),
    ],
)
def test_bad_options_are_explained(town, options, message):
    with pytest.raises(ByroadError, match=message):
        byroad.compare(*town, "price", **options)


def test_a_named_feature_that_gives_the_target_away_reaches_no_model(town, caplog):
    roads, homes = town
    homes = homes.assign(rate=homes.price / homes["area"])
    result = byroad.compare(roads, homes, "price", features=["area", "rate"], models=["LightGBM"], quick=True)
    assert result.to_json()["data"]["features"] == ["area"]
    assert "rate (with area, it gives the target away)" in caplog.text


def test_an_index_that_starts_after_the_folds_end_gives_way_to_the_forecast(caplog):
    roads, homes = toys.town(120)
    homes["sold"] = pd.date_range("2020-01-01", periods=120, freq="W")
    task, late = prepare(homes, "price", date="sold"), pd.Series([100, 105], ["2022-04-01", "2023-01-01"])
    early = pd.concat([pd.Series({"2020-01-01": 90}), late])
    trends = [
        design(roads, task, "RoadBoost", {}, 0.9, index, split="time").entrants[0].method.estimator.trend
        for index in (late, early)
    ]
    assert (trends[0], trends[1].tolist()) == ("forecast", [90, 100, 105])
    assert caplog.text.count("tested with its own forecast") == 1
