import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import toys
from scipy.stats import norm
from sklearn.model_selection import GridSearchCV

import byroad
from byroad import ByroadError, RoadKriging


@pytest.fixture(scope="module")
def town():
    network, homes = toys.town(400)
    return network, homes.assign(price=homes["price"] / homes["area"])


@pytest.fixture(scope="module")
def model(town):
    network, homes = town
    return RoadKriging(network).fit(homes[:300], homes["price"][:300])


@pytest.mark.parametrize(("smoothness", "log_likelihood", "mae"), [(1, -1221.377, 6.168), (2, -1208.280, 5.853)])
def test_the_published_pems_table_is_reproduced(real_data, smoothness, log_likelihood, mae):
    network = byroad.read_network(real_data / "pems" / "roads.parquet")
    sensors = byroad.read_points(real_data / "pems" / "points.csv")
    model = RoadKriging(network, smoothness, log_target=False, robust=False).fit(sensors, sensors["speed"])
    assert model.log_likelihood_ == pytest.approx(log_likelihood, abs=1)
    assert np.abs(model.loo_predictions_ - sensors["speed"]).mean() == pytest.approx(mae, rel=0.01)


def test_errors_come_near_the_noise_and_variances_tell_their_size(town):
    network, homes = town
    model = RoadKriging(network, log_target=True).fit(homes[:300], homes["price"][:300])
    errors = np.log(homes["price"][300:] / model.predict(homes[300:]))
    assert errors.std() < 0.12  # the noise alone is 0.1
    assert (errors / np.sqrt(model.predict_variance(homes[300:]))).std() == pytest.approx(1, abs=0.2)


def test_values_do_not_cross_a_river():
    #   ==========+  north bank: 200
    #    ~ river ~ |
    #   ==========+  south bank: 100
    network, x = toys.network([(0, 0), (3000, 0), (3000, 40), (0, 40)]), np.arange(0, 1500, 25)
    known = toys.points(*[(at, 0) for at in x], *[(at, 40) for at in x[::10]])
    model = RoadKriging(network).fit(known, [100] * len(x) + [200] * len(x[::10]))
    assert model.predict(toys.points((130, 0), (130, 40))) == pytest.approx([100, 200], abs=2)


def test_intervals_widen_away_from_the_data():
    network, rng = toys.network([(0, 0), (9000, 0)]), np.random.default_rng(0)
    x = rng.uniform(0, 3000, 300)
    model = RoadKriging(network).fit(toys.points(*[(at, 0) for at in x]), np.sin(x / 200) + rng.normal(0, 0.2, 300))
    lower, upper = model.predict_interval(toys.points((1500, 0), (3200, 0), (8000, 0)))
    assert (np.diff(upper - lower) > 0.2).all()


def test_an_island_without_data_takes_its_straight_line_neighbours():
    network = toys.network([(0, 0), (4000, 0)], [(3500, 200), (4000, 200)])
    x = np.arange(0, 4000, 20)
    model = RoadKriging(network).fit(toys.points(*[(at, 0) for at in x]), 100 + x / 10)
    row = model.predict_table(toys.points((3700, 200))).iloc[0]
    assert row["status"] == "no_route" and row["prediction"] == pytest.approx(470, abs=5)

    alone = RoadKriging(network).fit(toys.points(*[(at, 0) for at in x], (3700, 200)), [*(100 + x / 10), 900])
    assert alone.loo_predictions_[-1] == pytest.approx(470, abs=5)


def test_loo_predictions_follow_the_callers_rows(town, model):
    network, homes = town
    with_gap = pd.concat([homes[:1].assign(price=np.nan), homes[:300]])
    predictions = RoadKriging(network).fit(with_gap, with_gap["price"]).loo_predictions_
    np.testing.assert_array_equal(predictions, [np.nan, *model.loo_predictions_])


def test_doubling_every_row_under_groups_changes_nothing(town, model):
    network, homes = town
    doubled = pd.concat([homes[:300]] * 2)
    twice = RoadKriging(network).fit(doubled, doubled["price"], groups=doubled.index)
    np.testing.assert_allclose(twice.loo_predictions_[:300], model.loo_predictions_, rtol=1e-3)


def test_shuffled_targets_are_predicted_no_better_than_by_their_median(town):
    network, homes = town
    shuffled = np.random.default_rng(0).permutation(homes["price"])
    calibration = RoadKriging(network).fit(homes, shuffled).calibration_
    assert calibration.mae > 0.98 * calibration.median_mae


@pytest.mark.parametrize("slip", [0, 1, -5, 1e12])
@pytest.mark.parametrize("log_target", [True, False])
def test_one_wild_price_hardly_moves_the_predictions(town, slip, log_target):
    network, homes = town
    clean, slipped = (
        RoadKriging(network, log_target=log_target).fit(homes[:300], prices).predict(homes[300:])
        for prices in (homes["price"][:300], [slip, *homes["price"][1:300]])
    )
    assert np.abs(slipped / clean - 1).mean() < 0.015


def test_log_likelihood_is_in_the_targets_units(town):
    network, homes = town
    in_logs = RoadKriging(network, log_target=False).fit(homes, np.log(homes["price"])).log_likelihood_
    expected = in_logs - np.log(homes["price"]).sum()
    assert RoadKriging(network, log_target=True).fit(homes, homes["price"]).log_likelihood_ == pytest.approx(expected)
    assert in_logs > norm.logpdf(np.log(homes["price"]), *norm.fit(np.log(homes["price"]))).sum()


@pytest.mark.parametrize("smoothness", [1, 2])
@pytest.mark.parametrize(
    ("xy", "values"),
    [
        ([(10, 5)], [7]),
        ([(10, 5), (500, 300)], [7, 9]),
        ([(10, 5)] * 30, range(30)),
        ([(10 + step / 1000, 5) for step in range(30)], range(-30, 0)),
        ([(20 * step, 5) for step in range(30)], [0] * 30),
        ([(20 * step, 5) for step in range(30)], [0.1] * 30),
        ([(20 * step, 5) for step in range(30)], np.arange(30) * 1e25),
    ],
    ids=["one row", "two rows", "one place", "millimetres apart", "zeros", "constant", "huge and noiseless"],
)
def test_degenerate_data_give_predictions_among_the_values(town, xy, values, smoothness):
    model = RoadKriging(town[0], smoothness).fit(toys.points(*xy), list(values))
    table = model.predict_table(toys.points((10, 5), (250, 5)))
    assert table["prediction"].between(min(values) - 1e-9 - np.ptp(values) / 100, max(values) + 1e-9).all()
    assert table["prediction"].between(table["lower"], table["upper"]).all()


@pytest.mark.parametrize("smoothness", [1, 2])
def test_a_row_gets_the_same_answer_alone_and_after_saving(town, smoothness, tmp_path):
    network, homes = town
    model = RoadKriging(network, smoothness).fit(homes[:300], homes["price"][:300])
    table = model.predict_table(homes[300:])
    byroad.save(model, tmp_path / "model.byroad")
    for copy in byroad.load(tmp_path / "model.byroad"), pickle.loads(pickle.dumps(model)):
        pd.testing.assert_frame_equal(copy.predict_table(homes[300:]), table, check_exact=True)
    pd.testing.assert_frame_equal(model.predict_table(homes[305:306]), table[5:6], check_exact=True)


def test_a_field_from_another_network_is_refused(town, model):
    other = RoadKriging(toys.network([(0, 0), (700, 700)])).fit(town[1], town[1]["price"])
    with pytest.raises(ValueError, match="network"):
        replace(model.fitted_, field=other.fitted_.field).check(model.training_)


def test_a_field_with_gaps_in_its_numbers_is_refused(town, model):
    surface = model.fitted_.field.surface
    with pytest.raises(ValueError, match="out of range"):
        replace(surface, means=surface.means * np.nan).check(town[0])


@pytest.mark.parametrize("smoothness", [1, 2])
def test_a_ring_with_one_node_is_enough(smoothness):
    ring = toys.network([(0, 0), (100, 0), (100, 100), (0, 0)])
    model = RoadKriging(ring, smoothness).fit(toys.points((0, 0), (0, 0), (0, 0)), [3, 4, 5])
    assert model.predict(toys.points((50, 0))) == pytest.approx([4], abs=0.1)


def test_grid_search_can_choose_the_smoothness(town):
    network, homes = town
    search = GridSearchCV(RoadKriging(network), {"smoothness": [1, 2]}, cv=2).fit(homes, homes["price"])
    assert search.best_score_ > 0.7


@pytest.mark.parametrize("setting", [{"smoothness": 3}, {"robust": "yes"}, {"log_target": "always"}])
def test_a_bad_setting_is_named(town, setting):
    with pytest.raises(ByroadError, match=next(iter(setting))):
        RoadKriging(town[0], **setting).fit(town[1], town[1]["price"])
