import numpy as np
import pytest

from byroad import ByroadError
from byroad.models.target_transform import TargetTransform

PRICES = np.random.default_rng(0).lognormal(12, 0.5, 500)


@pytest.mark.parametrize("strays", [[], [0], [0, 0, -1, 1]])
def test_prices_are_logged_despite_a_few_zeros(strays):
    values = np.append(PRICES, strays)
    scale = TargetTransform.choose(values)
    assert scale.is_log and np.isfinite(scale.forward(values)).all()
    np.testing.assert_allclose(scale.back(scale.forward(PRICES)), PRICES)


@pytest.mark.parametrize(
    "values",
    [PRICES - np.median(PRICES), PRICES.max() - PRICES, np.append(PRICES, np.zeros(100)), np.full(9, 0.1), np.zeros(1)],
    ids=["signed", "skewed left", "often zero", "constant", "one zero"],
)
def test_other_targets_keep_their_scale(values):
    assert not TargetTransform.choose(values).is_log


def test_one_huge_slip_does_not_switch_the_log_on():
    assert not TargetTransform.choose(np.append(np.linspace(1, 100, 200), 1e9)).is_log


def test_asking_for_logs_of_a_signed_target_is_refused():
    with pytest.raises(ByroadError, match="no logarithm"):
        TargetTransform.choose(np.arange(-5.0, 5), log_target=True)
