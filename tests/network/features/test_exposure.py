import numpy as np
import pytest
import toys
from scipy.spatial.distance import cdist

from byroad.network.features.exposure import Exposure, mark_roads


def test_marks_share_out_each_edge():
    network = toys.network([(0, 0), (95, 0)], [(95, 0), (95, 3)])
    marks = mark_roads(network)
    assert np.bincount(marks.edge, marks.length) == pytest.approx([95, 3])
    assert marks.xy[marks.edge == 0, 0] - toys.ORIGIN[0] == pytest.approx([9.5, 28.5, 47.5, 66.5, 85.5])


@pytest.mark.parametrize("radius", [60, 600])
def test_exposure_is_close_to_the_sum_over_all_pairs(radius):
    rng = np.random.default_rng(0)
    xy, asked = rng.uniform(-3 * radius, 3 * radius, (3000, 2)), rng.uniform(-2 * radius, 2 * radius, (50, 2))
    amounts = np.column_stack([np.ones(len(xy)), xy[:, 0] + 4 * radius])
    expected = np.maximum(1 - (cdist(asked, xy) / radius) ** 2, 0) ** 3 @ amounts
    assert Exposure.gather(xy, amounts, radius).at(asked) == pytest.approx(expected, rel=0.03)


def test_exposure_is_zero_beyond_the_radius():
    exposure = Exposure.gather(np.zeros((1, 2)), np.ones((1, 1)), 100)
    assert exposure.at(np.array([[0, 0], [50, 0], [101, 0], [0, -1e6]])).ravel().tolist() == [1, 0.75**3, 0, 0]
