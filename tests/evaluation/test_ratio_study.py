import assesspy
import numpy as np
import pandas as pd
import pytest

from byroad.evaluation import metrics, ratio_study
from byroad.evaluation.ratio_study import RatioStudy, meets_standard, outliers


def market(count, seed=0):
    """Estimates that favour dear homes, with heavy-tailed errors."""
    rng = np.random.default_rng(seed)
    prices = rng.lognormal(12, 0.5, count)
    return 3.3 * prices**0.9 * np.exp(0.08 * rng.standard_t(5, count)), prices


def test_the_measures_and_their_intervals_agree_with_assesspy():
    estimates, prices = market(300)
    study, given = RatioStudy(estimates, prices).with_bounds(), (pd.Series(estimates), pd.Series(prices))
    assert study["median_ratio"].value == pytest.approx(np.median(estimates / prices))
    for name in "cod", "prd", "prb":
        assert study[name].value == pytest.approx(getattr(assesspy, name)(*given))
    assert (study["prb"].low, study["prb"].high) == pytest.approx(assesspy.prb_ci(*given))
    np.random.seed(0)  # noqa: NPY002 (assesspy draws from NumPy's global generator)
    for name in "cod", "prd":
        low, high = getattr(assesspy, f"{name}_ci")(*given, nboot=120)
        assert (study[name].low, study[name].high) == pytest.approx((low, high), abs=0.2 * (high - low))


def test_the_medians_interval_is_that_of_the_sign_test():
    from scipy.stats import quantile_test

    for count in 6, 17, 300:
        study = RatioStudy(*market(count))
        median = study.with_bounds()["median_ratio"]
        assert (median.low, median.high) == tuple(quantile_test(study.ratios).confidence_interval())


def test_smaller_resamples_give_a_large_study_the_same_intervals(monkeypatch):
    study = RatioStudy(*market(1500))
    whole = study.with_bounds()["cod"]
    monkeypatch.setattr(ratio_study, "_LARGEST_RESAMPLE", 300)
    part = study.with_bounds()["cod"]
    assert (part.low, part.high) == pytest.approx((whole.low, whole.high), abs=0.1 * (whole.high - whole.low))


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_a_tiny_study_has_no_intervals_and_raises_nothing(count):
    assert all(np.isnan(each.low) for each in RatioStudy(*market(count)).with_bounds().values())


def test_outliers_are_assesspys():
    estimates, prices = market(500)
    prices[:3] *= [0.2, 9, 0.4]
    marked = outliers(metrics.Tested(np.zeros((500, 2)), prices, estimates, estimates, estimates, np.ones(500)))
    assert marked[:3].all()
    assert marked.tolist() == assesspy.is_outlier(pd.Series(estimates / prices)).tolist()


@pytest.mark.parametrize("chased", [0, 100])
def test_sales_chasing_is_found_where_assesspy_finds_it(chased):
    estimates, prices = market(500)
    estimates[:chased] = prices[:chased]
    ratios = np.sort(estimates / prices).tolist()
    assert RatioStudy(estimates, prices).bunching().is_clear == assesspy.is_sales_chased(ratios) == bool(chased)


@pytest.mark.parametrize(
    ("name", "peers"), [("median_ratio", "med_ratio"), ("cod", "cod"), ("prd", "prd"), ("prb", "prb")]
)
def test_the_ranges_are_assesspys(name, peers):
    for value in np.add.outer(ratio_study.IAAO_RANGES[name], [-0.001, 0, 0.001]).ravel():
        assert meets_standard(name, value) == getattr(assesspy.metrics, f"{peers}_met")(value)
