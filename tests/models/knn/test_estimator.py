import pickle
import tracemalloc
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import toys
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from toys import network, points

from byroad import ByroadError, RoadKNN
from byroad.models.knn.tuning import decay_grid
from byroad.network.search.nearest import RoadIndex

ROADS, HOMES = toys.town()
STREET = network([(0, 0), (1000, 0)])


def papers_formula(distances, values, weights, decay=None, power=None, temperature=None, **_):
    s = distances if decay is None else 1 - np.exp(-decay * distances)
    if weights == "power":
        w = ((1e-7 + s.max()) / (1e-7 + s)) ** power
    elif weights == "softmax":
        w = np.exp(-(s - s.min()) / (s.max() - s.min()) / temperature)
    else:
        w = np.ones_like(s)
    return (w * values).sum() / w.sum()


@pytest.mark.parametrize("decay", [None, 0.01])
@pytest.mark.parametrize(
    "settings", [{"weights": "uniform"}, {"weights": "power", "power": 1.5}, {"weights": "softmax", "temperature": 0.3}]
)
def test_weights_follow_the_papers_formulas(settings, decay):
    known, asked = HOMES[:250], HOMES[250:]
    model = RoadKNN(ROADS, 7, decay=decay, min_distance=0, **settings).fit(known, known["price"])
    expected = [
        papers_formula(distances, known["price"].to_numpy()[rows], decay=decay, **settings)
        for distances, rows in zip(*model.kneighbors(asked), strict=True)
    ]
    np.testing.assert_allclose(model.predict(asked), expected, rtol=1e-9)


def test_tuning_picks_the_lowest_leave_one_out_error_from_one_search(monkeypatch):
    searches, nearest = [], RoadIndex.nearest
    monkeypatch.setattr(RoadIndex, "nearest", lambda *given: searches.append(nearest(*given)) or searches[-1])
    model = RoadKNN(ROADS, weights="softmax").fit(HOMES, HOMES["price"])
    ((distances, rows),) = searches
    prices = model.training_.values

    def error(setting):
        near = zip(distances[:, : setting.n_neighbors], prices[rows[:, : setting.n_neighbors]], strict=True)
        return np.abs([papers_formula(*each, **asdict(setting)) for each in near] - prices).mean()

    assert model.fitted_ == min(model.candidates(decay_grid(distances)), key=error)
    assert model.calibration_.mae == pytest.approx(error(model.fitted_))


@pytest.mark.parametrize("settings", [{"weights": "uniform"}, {"weights": "power", "power": 1, "decay": None}])
def test_fit_with_every_setting_given_does_no_search(monkeypatch, settings):
    monkeypatch.delattr(RoadIndex, "nearest")
    assert RoadKNN(ROADS, 5, **settings).fit(HOMES, HOMES["price"]).fitted_.n_neighbors == 5


def test_it_works_with_scikit_learns_tools_and_pickle():
    model = RoadKNN(ROADS, weights="uniform")
    assert clone(model).network is ROADS
    assert cross_val_score(model, HOMES, HOMES["price"], cv=3).mean() > 0.1
    best = GridSearchCV(model, {"n_neighbors": [1, 15]}, cv=3).fit(HOMES, HOMES["price"]).best_estimator_
    assert best.n_neighbors == 15
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(best)).predict(HOMES), best.predict(HOMES))
    with pytest.raises(NotFittedError):
        model.predict(HOMES)


def test_a_row_is_the_same_alone_or_in_a_batch_larger_than_the_training_rows():
    model = RoadKNN(ROADS).fit(HOMES[:60], HOMES["price"][:60])
    alone = pd.concat([model.predict_table(HOMES[row : row + 1]) for row in range(100, 110)])
    pd.testing.assert_frame_equal(alone, model.predict_table(HOMES)[100:110], check_exact=True)


def test_flats_at_one_coordinate_each_count_and_none_takes_all_the_weight():
    flats = points((100, 5), (100, 5), (100, 5), (110, 5))
    model = RoadKNN(STREET, 4, "power", power=1, decay=None).fit(flats, [1, 2, 3, 9])
    assert model.kneighbors(flats[:1])[0].tolist() == [[0, 0, 0, 20]]
    assert model.predict(flats[:1])[0] == pytest.approx((1 + 2 + 3 + 9 / 2) / 3.5)


@pytest.mark.parametrize(
    "settings", [{"weights": "softmax", "temperature": 1e-320}, {"weights": "power", "power": 1e308}]
)
def test_tiny_temperature_or_huge_power_gives_the_nearest_value(settings):
    model = RoadKNN(STREET, 3, decay=None, **settings).fit(points((100, 0), (300, 0), (900, 0)), [1, 2, 3])
    with np.errstate(over="raise", invalid="raise"):
        assert model.predict(points((280, 0))).tolist() == [2]


def test_islands_keep_their_own_points_and_an_empty_one_uses_straight_lines():
    # ---a---
    # --b-c--
    # -------
    islands = network(*([(0, y), (1000, y)] for y in (0, 100, 200)))
    model = RoadKNN(islands, 3, "uniform").fit(points((500, 0), (400, 100), (600, 100)), [9, 1, 2])
    asked = points((450, 0), (450, 100), (450, 200))
    distances, rows = model.kneighbors(asked)
    assert rows.tolist() == [[0, -1, -1], [1, 2, -1], [-1, -1, -1]]
    assert (np.isinf(distances) == (rows < 0)).all()
    table = model.predict_table(asked)
    assert table["prediction"].tolist() == [9, 1.5, 4]
    assert table["status"].tolist() == ["ok", "ok", "no_route"]


def test_each_row_gets_its_status():
    west = HOMES[HOMES.geometry.x < toys.ORIGIN[0] + 200]
    asked = points((100, 105), (700, 700), (-300, 100), (9000, 0), (np.nan, np.nan))
    table = RoadKNN(ROADS).fit(west, west["price"]).predict_table(asked)
    assert table["status"].tolist() == ["ok", "extrapolated", "extrapolated", "off_network", "no_coordinates"]
    assert table["prediction"].isna().tolist() == [False] * 3 + [True] * 2


def test_row_numbers_are_the_callers_where_rows_were_left_out(caplog):
    known = points((np.nan, 0), (100, 0), (200, 5000), (300, 0), (400, 0))
    model = RoadKNN(STREET, 2, "uniform").fit(known, [1, None, 3, 4, 5])
    assert model.kneighbors(points((0, 0)))[1].tolist() == [[3, 4]]
    np.testing.assert_array_equal(model.held_out_predictions(), [np.nan] * 3 + [5, 4])
    assert "1 no coordinates, 1 off the network, 1 no target value" in caplog.text


def test_a_repeat_sale_never_informs_its_own_property():
    once = RoadKNN(ROADS, 1, "uniform").fit(HOMES, HOMES["price"])
    twice = pd.concat([HOMES, HOMES.set_geometry(HOMES.translate(0.001, 0))])
    grouped = RoadKNN(ROADS, 1, "uniform").fit(twice, twice["price"], groups=twice.index)
    assert grouped.calibration_.mae == pytest.approx(once.calibration_.mae)


def test_predicting_the_training_rows_points_to_held_out(caplog):
    model = RoadKNN(ROADS).fit(HOMES[:200], HOMES["price"][:200])
    model.predict_table(HOMES[200:])
    assert not caplog.text
    model.predict_table(HOMES[:200])
    assert "--held-out" in caplog.text


def test_memory_grows_with_rows_times_neighbours():
    xy = toys.ORIGIN + np.random.default_rng(0).uniform(0, 700, (30_000, 2))
    model = RoadKNN(ROADS, 10, "uniform").fit(xy, xy[:, 0])
    model.predict(xy[:5])
    tracemalloc.start()
    model.predict(xy)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 60 * 10 * len(xy)


@pytest.mark.parametrize(
    ("settings", "target", "message"),
    [
        ({"weights": "inverse"}, HOMES["price"], "weights must be"),
        ({"n_neighbors": 0}, HOMES["price"], "n_neighbors must be"),
        ({"temperature": 0}, HOMES["price"], "temperature must be"),
        ({}, pd.Series(["dear"] * len(HOMES), name="class"), "'class' must be numeric"),
        ({}, HOMES["price"][:5], "300 points but 5 targets"),
        ({}, HOMES["price"] * np.nan, "300 no target value"),
    ],
)
def test_bad_settings_and_targets_get_a_message(settings, target, message):
    with pytest.raises(ByroadError, match=message):
        RoadKNN(ROADS, **settings).fit(HOMES, target)


def test_the_training_table_is_known_again_though_some_of_its_rows_were_left_out(caplog):
    model = RoadKNN(ROADS).fit(HOMES, HOMES.price.where(HOMES["area"] > 100))
    for ask in (model.predict, model.predict_table):
        caplog.clear()
        ask(toys.town(seed=1)[1])
        assert not caplog.text
        ask(HOMES)
        assert caplog.text.count("--held-out") == 1


def test_a_table_of_one_column_serves_as_the_target_or_the_groups():
    expected = RoadKNN(ROADS).fit(HOMES, HOMES.price, HOMES["area"]).held_out_predictions()
    model = RoadKNN(ROADS).fit(HOMES.geometry.values, HOMES[["price"]], HOMES[["area"]].to_numpy())
    np.testing.assert_array_equal(model.held_out_predictions(), expected)
    assert model.training_.target == "price"
    with pytest.raises(ByroadError, match="groups must be one column"):
        RoadKNN(ROADS).fit(HOMES, HOMES.price, HOMES[["area", "price"]])


def test_a_row_without_coordinates_does_not_spoil_the_score():
    model, asked = RoadKNN(ROADS).fit(HOMES, HOMES.price), toys.town(40, seed=1)[1]
    errors = (asked.price - model.predict(asked))[1:]
    asked.loc[0, "geometry"] = None
    assert model.score(asked, asked.price) == pytest.approx(1 - (errors**2).mean() / asked.price[1:].var(ddof=0))
