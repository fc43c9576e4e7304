import numpy as np
import pytest

from byroad import ByroadError
from byroad.models.intervals import Estimate, Intervals


def prices(count, rng):
    """Skewed errors that grow with the price, the model's doubt and the distance from data."""
    value, doubt, nearest = rng.lognormal(12, 0.6, count), rng.uniform(0.1, 0.3, count), rng.exponential(80, count)
    truth = value * np.exp(doubt * (1 + nearest / 400) * rng.normal(size=count))
    return truth, Estimate(value, value * doubt), nearest


def temperatures(count, rng):
    """Heavy-tailed errors around values of either sign, from a model that knows no doubt."""
    value = rng.normal(0, 5, count)
    return value + rng.standard_t(3, count), Estimate(value, np.zeros(count)), np.zeros(count)


def counts(count, rng):
    """Mostly zeros, and a few distinct predictions."""
    value = rng.choice([0, 0.2, 3], count, p=[0.6, 0.3, 0.1])
    return rng.poisson(value + 0.02).astype(float), Estimate(value, np.sqrt(value)), rng.exponential(80, count)


def held(kind, count, level=0.9, seed=0):
    rng = np.random.default_rng(seed)
    intervals, (truth, estimate, nearest) = Intervals.calibrate(*kind(count, rng)), kind(20_000, rng)
    lower, upper = intervals.bounds(estimate, nearest, level)
    return (lower <= truth) & (truth <= upper), estimate, nearest


@pytest.mark.parametrize("kind", [prices, temperatures])
@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_intervals_hold_their_level(kind, level):
    assert held(kind, 5000, level)[0].mean() == pytest.approx(level, abs=(1 - level) / 8 + 0.003)


def test_each_fifth_by_prediction_doubt_and_distance_is_covered():
    inside, estimate, nearest = held(prices, 5000)
    for key in estimate.value, estimate.spread / estimate.value, nearest:
        assert min(inside[fifth].mean() for fifth in np.array_split(np.argsort(key), 5)) > 0.86


def test_a_target_that_is_mostly_zero_is_covered():
    assert held(counts, 3000)[0].mean() > 0.89


@pytest.mark.parametrize("count", [1, 3, 10, 30])
def test_a_few_rows_give_finite_intervals_that_hold_on_average(count):
    intervals = Intervals.calibrate(*prices(count, np.random.default_rng(0)))
    assert np.isfinite(intervals.bounds(*prices(5, np.random.default_rng(1))[1:], 0.9)).all()
    assert np.mean([held(prices, count, seed=seed)[0].mean() for seed in range(60)]) > 0.85


def test_no_held_out_rows_give_no_bounds():
    rng = np.random.default_rng(0)
    assert np.isinf(Intervals.calibrate(*prices(0, rng)).bounds(*prices(2, rng)[1:], 0.9)).all()


@pytest.mark.parametrize("count", [10, 100, 3000])
def test_a_higher_level_never_narrows_an_interval_nor_takes_a_price_below_zero(count):
    rng = np.random.default_rng(0)
    intervals, (_, estimate, nearest) = Intervals.calibrate(*prices(count, rng), (0, np.inf)), prices(50, rng)
    lower, upper = np.swapaxes([intervals.bounds(estimate, nearest, 1 - 0.7**power) for power in range(1, 30)], 0, 1)
    assert (np.diff(lower, axis=0) <= 0).all() and (np.diff(upper, axis=0) >= 0).all() and lower.min() >= 0


def test_intervals_widen_with_doubt_and_distance_even_where_held_out_errors_did_not():
    rng = np.random.default_rng(0)
    held_out = Estimate(np.zeros(2000), rng.uniform(1, 2, 2000))
    intervals = Intervals.calibrate(rng.normal(size=2000), held_out, rng.exponential(50, 2000))
    lower, upper = intervals.bounds(Estimate(np.zeros(3), np.array([1.5, 9, 1.5])), np.array([50, 50, 5000]), 0.9)
    assert ((upper - lower)[1:] > 1.15 * (upper - lower)[0]).all()


def test_a_constant_target_gets_that_constant():
    estimate = Estimate(np.full(40, 0.1 + 0.2), np.zeros(40))
    lower, upper = Intervals.calibrate(np.full(40, 0.3), estimate, np.ones(40)).bounds(estimate, np.ones(40), 0.9)
    assert (lower <= 0.3).all() and (upper >= 0.3).all() and (upper - lower).max() < 1e-9


@pytest.mark.parametrize("kind", [prices, counts])
def test_means_add_up_to_the_total_where_medians_fall_short(kind):
    rng = np.random.default_rng(0)
    intervals, (truth, estimate, nearest) = Intervals.calibrate(*kind(20_000, rng)), kind(50_000, rng)
    assert estimate.value.sum() < 0.98 * truth.sum()
    assert intervals.mean(estimate, nearest).sum() == pytest.approx(truth.sum(), rel=0.015)


def test_a_level_given_as_a_percentage_is_refused():
    truth, estimate, nearest = prices(50, np.random.default_rng(0))
    with pytest.raises(ByroadError, match="between 0 and 1"):
        Intervals.calibrate(truth, estimate, nearest).bounds(estimate, nearest, 90)
