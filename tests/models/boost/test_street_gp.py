import numpy as np
import pytest
import toys
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

import byroad
from byroad.models.boost.stage1 import street_covariance, street_gp
from byroad.models.boost.stage1.attribute_selection import select_attributes
from byroad.models.boost.stage1.street_sites import Scaling
from byroad.models.gathering import gather_training
from byroad.network.features.measures import measure_streets

SIDE = 12


@pytest.fixture(scope="module")
def network():
    return toys.network(*toys.block_lines(SIDE))


def counts(count, seed=0):
    """Counters on the inner east-west streets, each of which has a level of its own."""
    rng = np.random.default_rng(seed)
    street, level = rng.integers(1, SIDE - 1, count), np.random.default_rng(99).normal(size=SIDE)
    xy = np.column_stack([rng.uniform(1, 100 * (SIDE - 1) - 1, count), 100 * street])
    return toys.points(*xy), level[street] + rng.normal(0, 0.1, count)


def sites_of(network, points, scaling=None):
    locations, nothing = network.locate(points), np.empty((len(points), 0))
    streets = measure_streets(network, locations)
    scaling = scaling or Scaling.describe(streets, nothing, [])
    return scaling.sites(network, locations, streets, nothing), scaling


def fit(network, points, values, groups=None):
    """Give the model, its held-out summaries, and a function from points to theirs."""
    sites, scaling = sites_of(network, points)
    first = street_covariance.StreetCovariance.first_guess(np.ones(len(scaling.column)))
    model, held_out = street_gp.fit_street_gp(
        sites, values, np.arange(len(values)) if groups is None else groups, first
    )
    return model, held_out, lambda asked: model.predict(sites_of(network, asked, scaling)[0])


def dense_covariance(covariance, sites):
    """The formula, in double precision."""
    shares = covariance.weights / covariance.weights.sum()
    gaps = [
        (sites.features[:, None] - sites.features) ** 2 @ shares,
        kilometres := np.linalg.norm(sites.xy[:, None] - sites.xy, axis=2) / 1000,
        kilometres**2,
        sites.stroke[:, None] != sites.stroke,
        1 - np.cos(sites.heading[:, None] - sites.heading),
    ]
    total = 1 + np.tensordot(covariance.variances, np.exp(-np.tensordot(covariance.rates, gaps, 1)), 1)
    return total + np.diag(covariance.noise + street_covariance._JITTER * total.diagonal())


@pytest.mark.parametrize("one_tile", [2500, 100], ids=["one tile", "four tiles"])
def test_each_street_gets_its_own_level_and_the_held_out_error_is_honest(network, monkeypatch, one_tile):
    monkeypatch.setattr(street_gp, "_ONE_TILE", one_tile)
    monkeypatch.setattr(street_gp, "_SMALLEST_TILE", 150)
    (points, values), (asked, truth) = counts(250), counts(300, seed=1)
    model, held_out, predict = fit(network, points, values)
    assert len(model.members) == (1 if one_tile > 250 else 4)
    errors = np.abs(predict(asked)[:, :2] - truth[:, None]).mean(axis=0)
    assert errors.max() < 0.2 * truth.std()
    assert np.abs(held_out[:, :2] - values[:, None]).mean(axis=0) == pytest.approx(errors, rel=0.25)


def test_held_out_means_agree_with_dense_algebra_without_the_group(network):
    points, values = counts(60)
    model, held_out, _ = fit(network, points, values, groups := np.arange(60) // 3)
    matrix = dense_covariance(model.covariance, model.sites)
    for group in range(20):
        own = groups == group
        weights = np.linalg.solve(matrix[~own][:, ~own], matrix[~own][:, own])
        expected = values.mean() + (values[~own] - values.mean()) @ weights
        assert held_out[own, 0] == pytest.approx(expected.clip(values.min(), values.max()), abs=5e-3)


def test_likelihood_and_its_slope_agree_with_scipy(network, monkeypatch):
    monkeypatch.setattr(street_covariance, "_STEPS_PER_UNIT", 1e6)  # as good as no rounding
    sites, rng = sites_of(network, counts(40)[0])[0], np.random.default_rng(0)
    values, logs = rng.normal(size=40), rng.normal(-1, 0.5, 25 + sites.features.shape[1])

    def expected(logs):
        matrix = dense_covariance(street_covariance._unpack(np.exp(logs)), sites)
        return -multivariate_normal(cov=matrix).logpdf(values) - 20 * np.log(2 * np.pi)

    gaps = street_covariance._place_gaps(sites, sites)
    cost, slope = street_covariance._unpack(np.exp(logs))._cost(sites, values.astype(np.float32), gaps)
    assert cost == pytest.approx(expected(logs), abs=0.002)
    assert slope == pytest.approx(approx_fprime(logs, expected, 1e-6), abs=0.01)  # it leaves out the jitter


def test_median_passes_over_a_busy_minority_that_lifts_the_mean(network):
    points, values = counts(200)[0], np.where(np.random.default_rng(1).random(200) < 0.1, 100.0, 10.0)
    mean, median, spread = np.median(fit(network, points, values)[1], axis=0)
    assert mean == pytest.approx(values.mean(), abs=3)
    assert median == pytest.approx(10, abs=0.01)
    assert spread == pytest.approx(np.abs(values[:, None] - values).mean() / 2, rel=0.3)  # Gini's mean difference


def test_shuffled_values_are_predicted_no_better_than_by_their_mean(network):
    points, values = counts(300)
    values = np.random.default_rng(0).permutation(values)
    assert np.std(fit(network, points, values)[1][:, 0] - values) > 0.97 * values.std()


def test_row_is_the_same_alone_and_in_a_batch(network):
    predict, asked = fit(network, *counts(200))[2], counts(1500, seed=1)[0]
    alone = [predict(asked[row : row + 1])[0].tolist() for row in range(0, 1500, 150)]
    assert predict(asked)[::150].tolist() == alone


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [1, 30])
def test_one_value_at_one_spot_is_predicted_everywhere(network, count):
    predict = fit(network, toys.points(*[(50, 100)] * count), np.full(count, 7.0))[2]
    assert predict(toys.points((50, 100), (900, 900))).tolist() == [[7, 7, 0]] * 2


def test_differing_values_at_one_spot_give_about_their_mean(network):
    values = np.random.default_rng(0).normal(10, 1, 24)
    _, held_out, predict = fit(network, toys.points(*[(50, 100)] * 24), values)
    assert held_out[:, 0] == pytest.approx(values.mean(), abs=0.2)
    assert predict(toys.points((50, 100), (900, 900)))[:, 0] == pytest.approx(values.mean(), abs=0.01)


@pytest.fixture(scope="module")
def survey():
    """Counts that grow with the lanes, beside eight columns of noise."""
    (points, values), rng = counts(150), np.random.default_rng(2)
    noise = {f"noise_{at}": rng.normal(size=150) if at % 2 else rng.choice(list("abcd"), 150) for at in range(8)}
    points = points.assign(lanes=rng.integers(1, 4, 150), **noise)
    return points, 1000 * np.exp(values / 2) * points["lanes"].to_numpy()


def test_noise_columns_change_no_prediction_of_a_measurement_and_lanes_do(network, survey):
    points, values = survey
    noisy, clean = (
        byroad.RoadBoost(network).fit(table, values, kind="measurement")
        for table in (points, points[["lanes", "geometry"]])
    )
    asked = counts(150, seed=1)[0].join(points.drop(columns="geometry"))
    assert noisy.predict(asked) == pytest.approx(clean.predict(asked), rel=0.05)
    assert noisy.contributions(asked).filter(like="noise").to_numpy() == pytest.approx(1, abs=1e-6)
    wide, narrow = (noisy.predict(asked.assign(lanes=lanes)) for lanes in (3, 1))
    assert np.median(wide / narrow) == pytest.approx(3, rel=0.15)


def test_attribute_that_changes_between_readings_is_kept_and_a_copy_of_a_kept_one_is_not(network, survey):
    points, values = (each.take(np.tile(np.arange(150), 2), axis=0) for each in survey)
    training = gather_training(network, points, values, np.tile(np.arange(150), 2))
    lanes, weather = training.places.table["lanes"], np.random.default_rng(0).normal(size=300)
    attributes, streets = np.column_stack([lanes, weather, 2 * lanes]), measure_streets(network, training.locations)
    kept = select_attributes(training, np.log(training.values), streets, attributes, np.zeros(3, bool))
    assert kept[1]
    assert kept[0] != kept[2]
