import numpy as np
import pytest

from byroad.evaluation import metrics


def scored(actual, predicted, places=None, reach=10):
    actual, predicted = np.asarray(actual, float), np.asarray(predicted, float)
    xy = np.column_stack([np.arange(len(actual)) if places is None else places, np.zeros(len(actual))])
    return metrics.Tested(xy, actual, predicted, predicted - reach, predicted + reach, np.ones(len(actual)))


def test_the_measures_count_misses_on_both_sides():
    assert scored([100] * 5, [95, 110, 85, 130, 50]).measures() == pytest.approx(
        {
            "mae": 22,
            "rmse": 750**0.5,
            "bias": -6,
            "mdape": 0.15,
            "within_10": 0.4,
            "within_20": 0.6,
            "coverage": 0.4,
            "interval_width": 20,
        }
    )


def test_a_stray_zero_is_passed_over_but_a_signed_target_has_no_errors_in_percent():
    values = np.arange(100.0)
    assert scored(values, 1.05 * values).measures()["mdape"] == pytest.approx(0.05)
    assert np.isnan(scored(values - 50, values).measures()["within_10"])


def test_repeating_the_rows_at_each_place_makes_a_mean_no_surer():
    from scipy.stats import ttest_1samp

    errors = np.random.default_rng(0).normal(size=40)
    repeated = scored(np.zeros(480), errors.repeat(12), np.arange(40).repeat(12))
    bias = repeated.mean(repeated.errors)
    assert (bias.low, bias.high) == pytest.approx(ttest_1samp(errors, 0).confidence_interval())


def test_eight_rows_all_covered_are_no_proof_of_full_coverage():
    rows = metrics.Tested(np.arange(16.0).reshape(8, 2), *np.ones((5, 8)))
    covered = rows.share(rows.covered)
    assert (covered.value, covered.low, covered.high) == pytest.approx((1, 0.6306, 1), abs=1e-4)
