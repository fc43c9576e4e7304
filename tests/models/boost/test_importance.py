import numpy as np
import pandas as pd
import pytest
import toys
from sklearn.exceptions import NotFittedError

import byroad


def test_importances_are_the_columns_shares_of_the_true_variation():
    network, rng = toys.network(*toys.block_lines()), np.random.default_rng(0)
    x, y, size, age, idle = rng.uniform(0, 700, (5, 300))
    effects = {"size": 4 * size, "age": -age, "idle": 0 * idle, "geometry": 2 * x}
    homes = toys.points(*np.c_[x, y], size=size, age=age, idle=idle, price=np.exp(10 + sum(effects.values()) / 2000))
    model = byroad.RoadBoost(network)
    with pytest.raises(NotFittedError):
        _ = model.feature_importances_
    model.fit(homes, homes["price"], kind="price")
    found = pd.Series(model.feature_importances_, model.feature_names_in_)
    assert found.pop("price") == 0
    assert found.sum() == pytest.approx(1)
    assert found.to_dict() == pytest.approx({"size": 4 / 7, "age": 1 / 7, "idle": 0, "geometry": 2 / 7}, abs=0.05)


def test_two_bare_coordinates_share_location():
    xy = np.random.default_rng(0).uniform(0, 700, (40, 2))
    model = byroad.RoadBoost(toys.network(*toys.block_lines())).fit(
        toys.points(*xy).get_coordinates().to_numpy(), xy[:, 0]
    )
    assert model.feature_importances_.tolist() == [0.5, 0.5]
