import pickle

import numpy as np
import pandas as pd
import pytest
import toys

import byroad


@pytest.fixture(scope="module")
def network():
    """A grid whose street at y = 300 is a primary road, with a cul-de-sac to the east."""
    lines = [*toys.block_lines(), [(700, 500), (800, 500)]]
    classes = ["primary" if row == 3 else "residential" for row in range(len(lines))]
    return byroad.Network.from_lines(toys.roads(*lines, highway=classes, name=list(map(str, range(len(lines))))))


def test_main_road_side_street_and_cul_de_sac_differ_as_expected(network):
    table = byroad.street_features(network, toys.points((350, 305), (350, 405), (760, 505)))
    assert table["road_highway"].tolist() == ["primary", "residential", "residential"]
    assert table["grade"].tolist() == [2, 5, 5]
    assert table["dead_end"].tolist() == [0, 0, 1]
    assert np.exp(table["stroke_length"]).tolist() == pytest.approx(15 + np.array([700, 700, 800]))
    assert np.exp(table["to_street"]).tolist() == pytest.approx([15 + 5] * 3)
    assert np.exp(table["to_grade_2"][1]) == pytest.approx(15 + 105, abs=1)
    assert np.exp(table["to_grade_1"]).tolist() == pytest.approx([15 + 2000] * 3)
    assert table["betweenness_25km"].is_monotonic_decreasing
    assert table["traffic_200m"].is_monotonic_decreasing


def test_unusable_points_keep_their_place_as_empty_rows(network):
    points = toys.points((50, 5), (9000, 9000), (0, 0), (150, 5), (250, 5)).set_axis(list("abbcd"))
    points.loc[points.geometry.x == toys.ORIGIN[0], "geometry"] = None
    table = byroad.street_features(network, points)
    assert table.index.equals(points.index)
    assert table.isna().all(axis=1).tolist() == [False, True, True, False, False]


def test_row_is_the_same_alone_in_a_batch_and_on_a_pickled_network(network):
    xy = toys.ORIGIN + np.random.default_rng(0).uniform(0, 700, (5000, 2))
    batch = byroad.street_features(network, xy)
    alone = byroad.street_features(pickle.loads(pickle.dumps(network)), xy[4321:4322])
    pd.testing.assert_frame_equal(alone.set_axis([4321]), batch[4321:4322], check_exact=True)


def test_no_points_give_the_columns_and_no_rows(network):
    empty, one = (byroad.street_features(network, toys.points(*xy)) for xy in ([], [(50, 5)]))
    pd.testing.assert_frame_equal(empty, one[:0])


def test_points_in_the_wrong_place_are_refused(network):
    with pytest.raises(byroad.ByroadError, match="swapped"):
        byroad.street_features(network, (toys.ORIGIN + np.zeros((20, 2)))[:, ::-1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "lines",
    [
        [[(0, 0), (100, 0)]],
        [[(0, 0), (100, 0), (100, 100), (0, 0)]],
        [[(0, 0), (100, 0)], [(0, 0), (50, 30), (100, 0)], [(90_000, 0), (90_001, 0)]],
    ],
    ids=["one edge", "ring", "parallel edges and a far speck"],
)
def test_odd_networks_give_finite_measures(lines):
    assert np.isfinite(byroad.street_features(toys.network(*lines), toys.points((40, 2)))).all(axis=None)
