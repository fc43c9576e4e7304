import numpy as np
import pytest
from scipy import stats

from byroad.evaluation.comparing.significance import Difference, Measured, Resampling, holm


def test_the_fold_test_is_a_paired_t_test_with_nadeau_and_bengios_variance():
    one, other = np.random.default_rng(0).exponential([[1.0], [1.2]], (2, 300))
    found = Resampling.of_folds(np.repeat(np.arange(15), 20), k=5).difference(one, other)
    plain = stats.ttest_rel(one.reshape(15, 20).mean(axis=1), other.reshape(15, 20).mean(axis=1))
    widening = np.sqrt(1 + 15 / 4)
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(plain.statistic) / widening, 14))
    assert found.mae.high - found.mae.low == pytest.approx(widening * np.ptp(plain.confidence_interval()))


def test_the_block_bootstrap_holds_its_level_where_errors_in_a_block_are_alike():
    rng, block = np.random.default_rng(0), np.repeat(np.arange(25), 20)
    resampling = Resampling.of_blocks(block, seed=0)

    def share_found(shift):
        draws = (10 + shift + rng.normal(size=25)[block] + rng.normal(size=500) for _ in range(400))
        return np.mean([resampling.difference(losses, np.full(500, 10.0)).is_clear for losses in draws])

    assert 0.02 < share_found(0) < 0.08
    assert share_found(1) > 0.95


def test_models_that_differ_only_by_rounding_do_not_differ():
    losses = np.linspace(1, 2, 50)
    assert Resampling.of_folds(np.arange(50) % 5, k=5).difference(losses * (1 + 1e-14), losses).p_value == 1


def test_rmse_has_an_interval_around_it():
    squares = np.random.default_rng(0).normal(0, 3, 5000) ** 2
    rmse = Resampling.of_blocks(np.arange(5000) % 100, seed=0).root_mean(squares)
    assert rmse.value == pytest.approx(squares.mean() ** 0.5)
    assert rmse.high - rmse.value == pytest.approx(1.98 * 3 / (2 * 5000) ** 0.5, rel=0.2)


def test_holm_steps_down_from_the_smallest_p_value():
    adjusted = holm([Difference(Measured(0, 0, 0), p) for p in (0.01, 0.04, 0.03, 0.005, 0.6, 0.7)])
    assert [each.p_value for each in adjusted] == pytest.approx([0.05, 0.12, 0.12, 0.03, 1, 1])
