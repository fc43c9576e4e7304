from dataclasses import replace

import numpy as np
import pytest
import toys
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from byroad.models.boost.stage1 import street_covariance
from byroad.models.boost.stage1 import street_gp as likeness
from byroad.models.training import gather_training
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


def fit(network, points, values, groups=None):
    training = gather_training(network, points, values, groups)
    training = training.subset(training.positions)
    return likeness.fit_street_gp(training, training.values, measure_streets(network, training.locations))


def predict(model, network, points):
    locations = network.locate(points)
    return model.predict(network, locations, measure_streets(network, locations))


def dense_covariance(covariance, sites):
    """The formula, in double precision."""
    shares = covariance.weights / covariance.weights.sum()
    gaps = [
        (sites.measures[:, None] - sites.measures) ** 2 @ shares,
        np.linalg.norm(sites.xy[:, None] - sites.xy, axis=2) / 1000,
        sites.stroke[:, None] != sites.stroke,
        1 - np.cos(sites.heading[:, None] - sites.heading),
    ]
    total = 1 + np.tensordot(covariance.variances, np.exp(-np.tensordot(covariance.rates, gaps, 1)), 1)
    return total + np.diag(covariance.noise + street_covariance._JITTER * total.diagonal())


@pytest.mark.parametrize("count", [120, 900], ids=["one tile", "four tiles"])
def test_each_street_gets_its_own_level_and_the_held_out_error_is_honest(network, count):
    (points, values), (asked, truth) = counts(count), counts(300, seed=1)
    model = fit(network, points, values)
    error = np.abs(predict(model, network, asked) - truth).mean()
    assert error < 0.15 * truth.std()
    assert np.abs(model.held_out - values).mean() == pytest.approx(error, rel=0.25)


def test_held_out_predictions_agree_with_dense_algebra_without_the_group(network):
    points, values = counts(60)
    model = fit(network, points, values, groups := np.arange(60) // 3)
    row = np.argmin(np.abs(model.sites.xy[:, None] - network.locate(points).xy).sum(axis=2), axis=1)
    matrix = dense_covariance(model.covariance, model.sites)
    for group in range(20):
        own = groups[row] == group
        weights = np.linalg.solve(matrix[~own][:, ~own], matrix[~own][:, own])
        expected = model.mean + (values[row][~own] - model.mean) @ weights
        assert model.held_out[row[own]] == pytest.approx(expected, abs=5e-3)


def test_likelihood_and_its_slope_agree_with_scipy(network, monkeypatch):
    monkeypatch.setattr(street_covariance, "_STEPS_PER_UNIT", 1e6)  # as good as no rounding
    sites = fit(network, *counts(40)).sites
    rng = np.random.default_rng(0)
    values, logs = rng.normal(size=40), rng.normal(-1, 0.5, 16 + sites.measures.shape[1])

    def expected(logs):
        matrix = dense_covariance(street_covariance._unpack(logs), sites)
        return -multivariate_normal(cov=matrix).logpdf(values) - 20 * np.log(2 * np.pi)

    gaps = street_covariance._place_gaps(sites, sites)
    cost, slope = street_covariance._unpack(logs)._cost(sites, values.astype(np.float32), gaps)
    assert cost == pytest.approx(expected(logs), abs=0.002)
    assert slope == pytest.approx(approx_fprime(logs, expected, 1e-6), abs=0.005)


def test_doubling_every_row_under_groups_changes_nothing(network):
    points, values = counts(80)
    twice = np.tile(np.arange(80), 2)
    doubled = fit(network, points.iloc[twice], values[twice], twice)
    assert doubled.held_out == pytest.approx(fit(network, points, values).held_out[twice])


def test_shuffled_values_are_predicted_no_better_than_by_their_mean(network):
    points, values = counts(300)
    values = np.random.default_rng(0).permutation(values)
    assert np.std(fit(network, points, values).held_out - values) > 0.97 * values.std()


def test_row_is_the_same_alone_and_in_a_batch(network):
    model, asked = fit(network, *counts(450)), counts(1500, seed=1)[0]
    alone = [predict(model, network, asked[row : row + 1])[0] for row in range(0, 1500, 150)]
    assert predict(model, network, asked)[::150].tolist() == alone


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [1, 30, 500])
def test_one_value_at_one_spot_is_predicted_everywhere(network, count):
    model = fit(network, toys.points(*[(50, 100)] * count), np.full(count, 7.0))
    assert predict(model, network, toys.points((50, 100), (900, 900))).tolist() == [7, 7]


def test_check_refuses_a_tile_with_a_site_that_is_not_there(network):
    points, values = counts(30)
    model, training = fit(network, points, values), gather_training(network, points, values, None)
    model.check(training)
    with pytest.raises(ValueError, match="does not fit"):
        replace(model, members=model.members + 1).check(training)


def test_differing_values_at_one_spot_give_about_their_mean(network):
    values = np.random.default_rng(0).normal(10, 1, 24)
    model = fit(network, toys.points(*[(50, 100)] * 24), values)
    assert model.held_out == pytest.approx(values.mean(), abs=0.2)
    assert predict(model, network, toys.points((50, 100), (900, 900))) == pytest.approx(values.mean(), abs=0.01)
