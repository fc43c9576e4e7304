import numpy as np
import pytest
import toys

import byroad
from byroad.evaluation.task import prepare
from byroad.models.gathering import gather_training

NETWORK, HOMES = toys.town(200)
PRICES = HOMES.price.round(-3).to_numpy()
RNG = np.random.default_rng(0)
RENTS = (RNG.lognormal(4.5, 0.6, 200) / 5).round() * 5
COUNTS = RNG.poisson(RNG.lognormal(3, 1.2, 200)).astype(float)
NO2 = RNG.lognormal(3.3, 0.25, 200).round(1)


def spoilt(values, bad, count):
    return np.concatenate([np.resize(bad, count), values[count:]])


@pytest.mark.parametrize("count", [1, 50, 130])
@pytest.mark.parametrize(
    ("values", "bad"),
    [
        *((PRICES, bad) for bad in (0, 1, [0, 1, 10, 100, 500, 1000], -1, -999, 999_999_999, 9_999_999)),
        *((RENTS, bad) for bad in (0, 1, 9999)),
        *((COUNTS, bad) for bad in (-1, -99, 99_999)),
        *((NO2, bad) for bad in (-9999, 999.9, -9, -200, 1e20)),
    ],
)
def test_just_the_nominal_prices_and_codes_are_set_aside_however_common(values, bad, count):
    if count == 1 and bad == -1 and values is COUNTS:
        count = 20  # a lone -1 under a few zeros could be a degree of frost
    training = gather_training(NETWORK, HOMES[["geometry"]], spoilt(values, bad, count), None)
    assert sorted(training.rows) == list(range(count, 200))
    assert sum(training.left_out.values()) == count


@pytest.mark.parametrize(
    "values",
    [
        spoilt(COUNTS, 0, 120),
        spoilt(RNG.poisson(RNG.lognormal(4.5, 0.5, 200)), 0, 10),
        spoilt(RENTS, [99, 99, 199], 12),
        spoilt(PRICES, [99_999, 299_999, 20_000], 6),
        spoilt(RNG.integers(2, 20, 200), [-1, 0, 1, 1], 4),
        RNG.integers(-1, 2, 200),
        RNG.integers(0, 2, 200),
        spoilt(NO2.clip(max=40), 99, 1),
        spoilt(RNG.normal(0, 80, 200).round(), [-99, 99], 2),
    ],
)
def test_true_zeros_and_honest_nines_stay(values):
    assert len(gather_training(NETWORK, HOMES[["geometry"]], values, None)) == 200


def test_suspects_are_named_and_move_no_prediction_unless_kept(caplog):
    X, prices = HOMES[["geometry"]], spoilt(PRICES, 1, 50)
    clean, mended = (byroad.RoadKNN(NETWORK).fit(*rows) for rows in ((X[50:], prices[50:]), (X, prices)))
    assert "Set aside 50 of 200 rows for a nominal price (1): index 0; 1; 2; 3; 4 and more" in caplog.text
    np.testing.assert_allclose(mended.predict(X[:50]), clean.predict(X[:50]))
    assert len(byroad.RoadKNN(NETWORK).fit(X, prices, keep_suspects=True).training_) == 200


def test_suspects_are_found_in_a_target_that_is_divided():
    task = prepare(HOMES.assign(price=spoilt(PRICES, [1, 9_999_999, 100], 60)), "price", per="area")
    assert task.gather(NETWORK).left_out == {"missing-value code": 20, "nominal price": 40}


def test_a_price_that_is_never_positive_is_refused():
    with pytest.raises(byroad.ByroadError, match="--kind measurement"):
        byroad.RoadKNN(NETWORK).fit(HOMES, -PRICES, kind="price")


@pytest.mark.parametrize(("values", "bad"), [(COUNTS, -8), (PRICES, 88_888_888), (PRICES, 15_000)])
def test_a_sources_own_code_or_token_price_shows_by_its_heap(values, bad):
    training = gather_training(NETWORK, HOMES[["geometry"]], spoilt(values, bad, 40), None)
    assert sorted(training.rows) == list(range(40, 200))


@pytest.mark.parametrize("log", [np.log, np.log10, np.log1p])
def test_a_logged_price_is_named_and_loses_its_nominal_ones(log, caplog):
    training = gather_training(NETWORK, HOMES[["geometry"]], log(spoilt(PRICES, 1, 30)), None)
    assert sorted(training.rows) == list(range(30, 200))
    assert "seems to be a logarithm" in caplog.text


def test_with_per_nominal_prices_and_placeholder_sizes_are_judged_before_dividing():
    area = np.concatenate([HOMES["area"][:190], [1] * 5, [99_999] * 5])
    task = prepare(HOMES.assign(price=spoilt(PRICES, [1, 100, 1000, 5000], 50), area=area), "price", per="area")
    training = task.gather(NETWORK)
    assert sorted(training.rows) == list(range(50, 190))
    assert training.left_out == {"no target value": 10, "nominal price": 50}
