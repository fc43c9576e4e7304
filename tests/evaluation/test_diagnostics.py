import numpy as np
import pandas as pd
import toys

from byroad import RoadBoost, RoadKNN
from byroad.evaluation.diagnostics import review_unused, suspect_rows

NETWORK, HOMES = toys.town(600)


def fitted(values, homes=HOMES):
    return RoadKNN(NETWORK, 10, "uniform").fit(homes[["geometry"]], values, keep_suspects=True)


def test_gifts_and_slipped_digits_are_suspect_and_nothing_else_is():
    price = HOMES.price.copy()
    price[[3, 4, 5, 6]] = [np.nan, 1, 0, 100 * price[6]]
    assert suspect_rows(fitted(price)).index.tolist() == [5, 4, 6]
    assert suspect_rows(fitted(HOMES.price)).empty


def test_a_mansion_is_not_suspect_to_a_model_that_expects_its_price(monkeypatch):
    price = HOMES.price * np.where(HOMES.index == 7, 50, 1)
    model = fitted(price)
    assert suspect_rows(model).index.tolist() == [7]
    monkeypatch.setattr(model, "held_out_predictions", lambda sampled: 0.7 * price.to_numpy())
    assert suspect_rows(model).empty


def test_a_target_of_either_sign_is_judged_by_differences():
    degrees = np.random.default_rng(0).normal(0, 3, len(HOMES))
    degrees[9] = -80
    assert suspect_rows(fitted(degrees)).index.tolist() == [9]


def test_a_column_looks_useful_only_if_it_is_safe_and_explains_the_errors():
    rng = np.random.default_rng(1)
    columns = {
        "noise": rng.normal(size=len(HOMES)),
        "label": rng.integers(0, 150, len(HOMES)).astype(str),
        "is_large": HOMES["area"] > 150,
        "area": HOMES["area"],
        "rate": HOMES.price / HOMES["area"],
    }
    assert review_unused(fitted(HOMES.price), pd.DataFrame(columns)).useful == ["area", "is_large"]


def test_a_leak_is_never_recommended_and_one_in_use_is_named():
    homes = HOMES[:100].assign(rate=(HOMES.price / (HOMES["area"] + np.linspace(-0.5, 0.5, 600))).round())
    for used, unused, leaks in (("area", "rate", {}), ("rate", "area", {"rate": "area"})):
        review = review_unused(RoadBoost(NETWORK).fit(homes[[used, "geometry"]], homes.price), homes[[unused]])
        assert (review.useful, review.leaks) == ([], leaks)


def test_ids_that_repeat_at_one_place_look_like_a_group_and_an_agents_do_not():
    homes = HOMES.iloc[np.r_[:600, :100]].reset_index()
    columns = pd.DataFrame({"agent": [f"A{row % 500}" for row in range(700)], "parcel": homes["index"] + 10**7})
    assert review_unused(fitted(homes.price, homes), columns).group == "parcel"
