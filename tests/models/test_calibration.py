import numpy as np
import pandas as pd
import pytest
import shapely
import toys
from sklearn.model_selection import GridSearchCV, GroupKFold

import byroad

NETWORK, HOMES = toys.town(1100)
KNOWN, NEW = HOMES[:300], HOMES[300:]
ESTIMATORS = [byroad.RoadKNN, byroad.RoadKriging, byroad.RoadLabelPropagation, byroad.RoadBoost]


def holds_at_new_places(model, new=NEW):
    table = model.predict_table(new)
    assert 0.85 < new["price"].between(table["lower"], table["upper"]).mean() < 0.95
    assert model.calibration_.mae == pytest.approx((table["prediction"] - new["price"]).abs().mean(), rel=0.15)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_rows_given_twice_are_safe_and_their_order_plays_no_part(estimator):
    twice = pd.concat([KNOWN, KNOWN], ignore_index=True)
    model = estimator(NETWORK).fit(twice, twice["price"])
    holds_at_new_places(model)
    shuffled = twice.sample(frac=1, random_state=0)
    assert np.array_equal(estimator(NETWORK).fit(shuffled, shuffled["price"]).predict(NEW), model.predict(NEW))


@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
def test_flats_inform_each_other_and_a_known_building_is_surer_than_a_new_one(estimator):
    flats = pd.concat([KNOWN] * 5, ignore_index=True)
    flats = flats.assign(
        floor=np.arange(1500) // 300, price=flats["price"] * np.random.default_rng(0).lognormal(0, 0.03, 1500)
    )
    known, asked = flats[:1200], flats[1200:]
    model = estimator(NETWORK).fit(known, known["price"], groups=np.arange(1200) % 1199)
    holds_at_new_places(model)
    table = model.predict_table(asked)
    assert model.calibration_.known_place.mae < 0.7 * model.calibration_.mae
    assert asked["price"].between(table["lower"], table["upper"]).mean() > 0.85
    assert (table["upper"] - table["lower"]).mean() < 3.5 * model.calibration_.mae


@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
def test_one_crowded_place_does_not_set_the_intervals(estimator):
    crowd = KNOWN.iloc[np.zeros(20_000, int)]
    rows = pd.concat([KNOWN, crowd.assign(price=crowd["price"] + np.arange(20_000) / 100)])[["price", "geometry"]]
    model = estimator(NETWORK).fit(rows, rows["price"])
    table = model.predict_table(NEW)
    assert NEW["price"].between(table["lower"], table["upper"]).mean() > 0.85


def test_a_grid_search_whose_groups_reach_only_the_splitter_is_safe():
    twice = pd.concat([KNOWN, KNOWN])
    search = GridSearchCV(byroad.RoadKNN(NETWORK), {"n_neighbors": [8, 20]}, cv=GroupKFold(2))
    holds_at_new_places(search.fit(twice, twice["price"], groups=twice.index).best_estimator_)


@pytest.mark.parametrize("estimator", ESTIMATORS[:3])
def test_without_own_history_a_known_row_gets_its_held_out_value(estimator):
    model = estimator(NETWORK).fit(KNOWN, KNOWN["price"])
    assert np.array_equal(model.predict(KNOWN, own_history=False), model.held_out_predictions())
    assert np.array_equal(model.predict(NEW[:20], own_history=False), model.predict(NEW[:20]))


@pytest.mark.parametrize("keep_suspects", [False, True])
def test_one_absurd_value_does_not_move_totals_of_means(keep_suspects):
    estimator = byroad.RoadKriging if keep_suspects else byroad.RoadKNN
    prices = np.append(123_456_789, KNOWN["price"][1:])
    model = estimator(NETWORK).fit(KNOWN, prices, keep_suspects=keep_suspects)
    assert model.predict(NEW, statistic="mean").sum() == pytest.approx(NEW["price"].sum(), rel=0.1)


@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
def test_bounds_stay_within_a_yes_or_no_target(estimator):
    table = estimator(NETWORK).fit(KNOWN, KNOWN["price"] > 200_000).predict_table(NEW, above=1)
    assert (table["lower"].min(), table["upper"].max(), table["chance_above"].max()) == (0, 1, 0)


def test_chances_agree_with_the_intervals_and_with_what_happens():
    model = byroad.RoadKNN(NETWORK).fit(KNOWN, KNOWN["price"])
    table = model.predict_table(NEW, 0.5, above=200_000)
    assert table["chance_above"].mean() == pytest.approx((NEW["price"] > 200_000).mean(), abs=0.04)
    assert table["chance_above"][table["upper"] < 200_000].max() < 0.26
    assert table["chance_above"][table["lower"] > 200_000].min() > 0.74


def test_a_roll_from_one_place_alone_is_refused():
    flats = toys.points(*[(50, 0)] * 4)
    model = byroad.RoadKNN(toys.network([(0, 0), (100, 0)])).fit(flats, [1, 2, 3, 4])
    with pytest.raises(byroad.ByroadError, match="one place"):
        model.predict(flats, own_history=False)


def test_a_sites_number_is_no_attribute():
    readings = pd.concat([KNOWN.assign(site=np.random.default_rng(0).permutation(300))] * 4)
    model = byroad.RoadKNN(NETWORK).fit(readings, readings["price"])
    assert model.training_.screening.kept == ("area",)


def moved(rows, metres, seed=0):
    xy = rows.get_coordinates().to_numpy() + np.random.default_rng(seed).normal(0, metres, (len(rows), 2))
    return rows.set_geometry(shapely.points(xy), crs=rows.crs)


@pytest.mark.parametrize("estimator", [byroad.RoadKNN, byroad.RoadKriging, byroad.RoadBoost])
def test_copies_that_were_geocoded_again_are_safe(estimator):
    twice = pd.concat([KNOWN, moved(KNOWN, 3)], ignore_index=True)
    holds_at_new_places(estimator(NETWORK).fit(twice, twice["price"]))


@pytest.mark.parametrize(("kind", "count", "metres"), [("measurement", 60, 2), ("price", 300, 6)])
def test_visits_with_a_new_gps_fix_and_a_new_value_are_one_site_or_home(kind, count, metres):
    rows = pd.concat([moved(KNOWN[:count], metres, seed) for seed in range(3)], ignore_index=True)
    values = rows.pop("price") * np.random.default_rng(0).lognormal(0, 0.05, len(rows))
    groups = byroad.RoadKNN(NETWORK).fit(rows, values, kind=kind).training_.groups
    assert 0.85 * count <= len(set(groups)) <= count


def test_counters_for_each_direction_stay_apart():
    counters = pd.concat([moved(KNOWN[:100], 3, seed) for seed in range(2)], ignore_index=True)
    rows = pd.concat([counters.assign(day=day) for day in pd.date_range("2024-01", periods=4, freq="MS")])
    values = rows.pop("price") * np.random.default_rng(0).lognormal(0, 0.05, len(rows))
    assert len(set(byroad.RoadKNN(NETWORK).fit(rows, values, kind="measurement").training_.groups)) == 200


def test_close_neighbours_in_a_smooth_field_stay_apart():
    assert len(set(byroad.RoadKNN(NETWORK).fit(HOMES, HOMES.geometry.x).training_.groups)) == len(HOMES)


@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
def test_interval_of_a_yes_or_no_holds_the_likelier_outcome(estimator):
    table = estimator(NETWORK).fit(KNOWN, KNOWN["price"] > 300_000).predict_table(NEW)
    assert table["prediction"].round().between(table["lower"], table["upper"]).all()


def test_counts_are_never_predicted_below_zero():
    counts = (KNOWN.geometry.x > KNOWN.geometry.x.median()) * 50
    assert byroad.RoadKriging(NETWORK, smoothness=2).fit(KNOWN, counts).predict(NEW).min() >= 0


def test_near_copies_are_found_though_the_groups_miss_them():
    twice = pd.concat([KNOWN, moved(KNOWN, 3)], ignore_index=True)
    holds_at_new_places(byroad.RoadKNN(NETWORK).fit(twice, twice["price"], groups=np.arange(600) % 599))
