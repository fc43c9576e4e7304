import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import toys
from sklearn.base import clone

import byroad
from byroad import ByroadError, RoadLabelPropagation
from byroad.models.propagation.labels import cut_into_bins

FIXED = {"n_bins": 4, "binning": "quantile", "alpha": 0.9, "length_scale": 150.0, "n_layers": 11}


@pytest.fixture(scope="module")
def town():
    network, homes = toys.town(120, side=5)
    return network, homes, homes["price"] / homes["area"]


@pytest.mark.parametrize(("alpha", "n_layers"), [(0.9, 12), (1.0, 3), (0.3, 1)])
def test_labels_follow_the_update_rule_in_dense_algebra(town, alpha, n_layers):
    network, homes, values = town
    model = RoadLabelPropagation(network, **FIXED | {"alpha": alpha, "n_layers": n_layers}).fit(homes, values)
    graph = network.to_networkx(homes)
    for *_, edge in graph.edges(data=True):
        edge["weight"] = np.exp(-edge["length"] / 150)
    weights = nx.to_numpy_array(graph, nodelist=range(len(graph)))
    normalised = weights / np.sqrt(np.outer(weights.sum(axis=1), weights.sum(axis=1)))
    start = np.zeros((len(graph), 4))
    start[graph.graph["point_node"], np.argsort(np.argsort(values.to_numpy())) // 30] = 1
    labels = start
    for _ in range(n_layers):
        labels = np.clip(alpha * normalised @ labels + (1 - alpha) * start, 0, 1)
    np.testing.assert_allclose(model.fitted_.strength, labels[: -len(homes)], atol=1e-12)
    np.testing.assert_allclose(model.fitted_.bin_means, np.sort(values).reshape(4, 30).mean(axis=1))


def test_labels_are_clamped_where_many_flats_share_a_place():
    flats = toys.points(*[(50, 5)] * 40, (900, 5))
    model = RoadLabelPropagation(toys.network([(0, 0), (1000, 0)]), **FIXED).fit(flats, [1] * 40 + [9])
    assert model.fitted_.strength.max() == 1


def test_a_new_point_takes_the_stronger_of_the_nodes_around_it():
    # 10 ----------------- 30
    model = RoadLabelPropagation(toys.network([(0, 0), (100, 0)]), **FIXED).fit(toys.points((0, 5), (100, 5)), [10, 30])
    assert model.predict(toys.points((40, 5), (60, 5))).tolist() == [10, 30]


def test_a_point_that_no_label_reaches_takes_its_nearest_rows_bin():
    # 10 -- 30 -- + -- + -- + -- ?     ? (an island)
    network = toys.network(*toys.block_lines(8), [(2000, 0), (2100, 0)])
    model = RoadLabelPropagation(network, **FIXED | {"n_layers": 1}).fit(toys.points((0, 5), (150, 5)), [10, 30])
    table = model.predict_table(toys.points((650, 5), (2050, 5)))
    assert table["prediction"].tolist() == [30, 30]
    assert table["status"].iloc[1] == "no_route"


@pytest.mark.parametrize(
    ("binning", "bins"),
    [("uniform", [0, 0, 0, 0, 0, 1]), ("quantile", [0, 0, 1, 1, 2, 2]), ("kmeans", [0, 0, 0, 1, 1, 2])],
)
def test_bins_are_numbered_without_the_empty_ones(binning, bins):
    assert cut_into_bins(np.array([1.0, 2, 3, 20, 21, 100]), 3, binning).tolist() == bins
    assert cut_into_bins(np.full(5, 7.0), 3, binning).tolist() == [0] * 5


def test_tuned_settings_beat_the_median(town):
    network, homes, values = town
    calibration = RoadLabelPropagation(network).fit(homes, values).calibration_
    assert calibration.mae < 0.8 * calibration.median_mae


def test_held_out_predictions_never_see_their_own_group(town):
    network, homes, values = town
    groups = np.arange(len(homes)) // 2
    before, after = (
        RoadLabelPropagation(network, **FIXED).fit(homes, target, groups, keep_suspects=True).held_out_predictions()
        for target in (values, np.where(groups == 0, 1e6, values))
    )
    np.testing.assert_array_equal(before[:2], after[:2])
    assert (before != after).any()


def test_a_prediction_is_the_same_alone_after_clone_pickle_and_saving(town, tmp_path):
    network, homes, values = town
    model = RoadLabelPropagation(network).fit(homes[:100], values[:100])
    together = model.predict(homes[100:])
    assert [model.predict(homes[row : row + 1])[0] for row in range(100, 120)] == together.tolist()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(homes[100:]), together)
    np.testing.assert_array_equal(clone(model).fit(homes[:100], values[:100]).predict(homes[100:]), together)
    byroad.save(model, tmp_path / "model.byroad")
    np.testing.assert_array_equal(byroad.load(tmp_path / "model.byroad").predict(homes[100:]), together)


def test_one_row_is_enough_to_fit(town):
    network, homes, _ = town
    assert RoadLabelPropagation(network).fit(homes[:1], [5]).predict_table(homes[1:2])["prediction"].tolist() == [5]


def test_labels_from_other_rows_are_refused(town):
    network, homes, values = town
    model = RoadLabelPropagation(network, **FIXED).fit(homes, values)
    model.fitted_.check(model.training_)
    with pytest.raises(ValueError, match="don't match"):
        replace(model.fitted_, row_bins=model.fitted_.row_bins + 1).check(model.training_)


@pytest.mark.parametrize(
    "setting", [{"n_bins": 1}, {"binning": "log"}, {"alpha": 1.5}, {"length_scale": 0}, {"n_layers": 2.5}]
)
def test_a_bad_setting_is_named(town, setting):
    network, homes, values = town
    with pytest.raises(ByroadError, match=f"{next(iter(setting))} must be"):
        RoadLabelPropagation(network, **setting).fit(homes, values)
