import logging

import numpy as np
import pytest
import toys

import byroad
from byroad.models.columns.schema import Schema, Target
from byroad.models.gathering import gather_training

NETWORK, HOMES = toys.town(300)
RNG = np.random.default_rng(0)
KERBS = toys.points(*np.column_stack([RNG.uniform(0, 700, 300), 100 * RNG.integers(0, 8, 300) + 1]))
RENTS = RNG.lognormal(4.5, 0.6, 300).round()
RENTS[::2] = (RENTS[::2] / 5).round() * 5


def kind_of(points, values, **target):
    return gather_training(NETWORK, points, values, None, Schema(target=Target(**target))).schema.target.kind


@pytest.mark.parametrize("points", [HOMES, KERBS], ids=["set back", "on the street"])
@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (HOMES.price, "price"),
        (RENTS, "price"),
        (10 * RENTS, "price"),
        (RNG.lognormal(3.3, 0.25, 300), "measurement"),
        (RNG.normal(62, 5, 300).round(), "measurement"),
        (RNG.lognormal(8.5, 1.2, 300).round(), "measurement"),
        (RNG.lognormal(8.5, 1.2, 300).round(-2), "measurement"),
        (RNG.normal(0, 3, 300), "measurement"),
        (RNG.integers(0, 2, 300), "measurement"),
    ],
    ids=["sales", "nightly", "monthly", "no2", "decibels", "traffic", "rounded traffic", "anomalies", "yes or no"],
)
def test_the_kind_is_told_by_shape_under_a_misleading_name(points, values, kind):
    assert kind_of(points, values, name="no2" if kind == "price" else "price") == kind


def test_the_guess_is_said_and_the_user_overrules_it(caplog):
    caplog.set_level(logging.INFO, "byroad")
    assert kind_of(HOMES, RENTS, name="rent") == "price"
    assert "Taking rent as a price (heaped on round numbers" in caplog.text
    caplog.clear()
    model = byroad.RoadKNN(NETWORK).fit(HOMES, RENTS, kind="measurement", unit="bikes")
    assert (model.schema_.target, "Taking" in caplog.text) == (Target(None, "measurement", "bikes"), False)
    with pytest.raises(byroad.ByroadError, match="'price' or 'measurement'"):
        model.fit(HOMES, RENTS, kind="rent")


@pytest.mark.parametrize("unit", ["€/m²", "USD a night"])
def test_money_is_a_price(unit):
    assert kind_of(KERBS, RNG.lognormal(3, 0.1, 300), unit=unit) == "price"
