import numpy as np
import pytest

from byroad.models.time.history import fit_history
from byroad.models.time.period import Spans


def learn(homes, days, residuals, is_price=True):
    rows = np.arange(len(homes))
    return fit_history(homes, days, residuals, np.ones(len(rows)), rows >= 0, rows, is_price)[0]


def shift(history, home, start, end=None):
    own = history.own_rows(np.array([home]), Spans(np.array([start], float), np.array([end or start], float)))
    return history.correct(own, np.ones(1))[0][0]


@pytest.mark.parametrize("share", [0, 0.8])
def test_a_residual_carries_over_as_far_as_it_did_between_other_sales(share):
    rng = np.random.default_rng(0)
    first = np.append(rng.normal(size=1500), 1.0)
    second = share * first[:-1] + np.sqrt(1 - share**2) * rng.normal(size=1500)
    days = np.concatenate([np.zeros(1501), rng.uniform(700, 760, 1500)])
    history = learn(np.r_[:1501, :1500], days, np.append(first, second))
    assert shift(history, 1500, 730) == pytest.approx(share, abs=0.15)


def test_without_pairs_a_wild_sale_counts_for_little_and_a_later_one_for_nothing():
    residuals = np.append(np.random.default_rng(0).normal(0, 0.07, 300), -0.7)
    history = learn(np.arange(301), np.full(301, 100.0), residuals)
    assert -0.06 < shift(history, 300, 400) < -0.02
    assert shift(history, 300, 50) == 0


def test_a_family_sale_is_not_scaled_up_from_ordinary_pairs():
    rng = np.random.default_rng(0)
    residuals = np.append(np.tile(rng.normal(0, 0.08, 100), 2) + rng.normal(0, 0.02, 200), -0.7)
    history = learn(np.r_[:100, :100, 100], np.r_[np.zeros(100), np.full(101, 700)], residuals)
    assert shift(history, 100, 900) == 0
    assert shift(history, 99, 900) == pytest.approx(residuals[199], abs=0.04)


def test_a_period_reads_the_sites_own_rows_within_it():
    rng, (sites, months) = np.random.default_rng(0), np.divmod(np.arange(50 * 24), 24)
    residuals = rng.normal(size=(50, 2))[sites, months // 12] + rng.normal(0, 0.01, len(sites))
    history = learn(sites, 30.0 * months, residuals, is_price=False)
    own = history.own_rows(np.array([3]), Spans(np.array([0.0]), np.array([330.0])))
    assert (own.n_rows[0], history.size * own.residual[0]) == (12, pytest.approx(residuals[72:84].mean()))
