import numpy as np
import pandas as pd
import pytest

from byroad.evaluation.metrics import ratio_study


def test_the_ratio_study_agrees_with_assesspy():
    import assesspy

    rng = np.random.default_rng(0)
    prices = pd.Series(rng.lognormal(12, 0.5, 500))
    estimates = 3 * prices**0.9 * rng.lognormal(0, 0.15, 500)
    study = ratio_study(estimates.to_numpy(), prices.to_numpy())
    assert study.median_ratio == pytest.approx((estimates / prices).median())
    assert study.cod == pytest.approx(assesspy.cod(estimates, prices))
    assert study.prd == pytest.approx(assesspy.prd(estimates, prices))
    assert study.prb == pytest.approx(assesspy.prb(estimates, prices))


def test_percentage_errors_count_misses_on_both_sides():
    study = ratio_study(np.array([95.0, 108, 85, 130, 50]), np.full(5, 100.0))
    assert (study.mdape, study.within_10, study.within_20) == pytest.approx((0.15, 0.4, 0.6))


def test_a_stray_zero_is_passed_over():
    prices = np.arange(100.0)
    assert ratio_study(1.05 * prices, prices).median_ratio == pytest.approx(1.05)
