import numpy as np
import toys

import byroad
from byroad.network.features.grades import grade_roads

ROW = np.arange(100)


def parallel_roads(**columns):
    return byroad.Network.from_lines(toys.roads(*([(0, 20 * row), (100, 20 * row)] for row in ROW), **columns))


def test_known_classes_set_the_grade_whatever_the_traffic():
    classes = ["motorway", "primary", "secondary", "tertiary", "residential"] + ["footway"] * 95
    assert grade_roads(parallel_roads(highway=classes), ROW.astype(float))[:6].tolist() == [1, 2, 3, 4, 5, 5]


def test_unknown_classes_are_found_and_ranked_by_their_traffic():
    classes = np.repeat(["z", "a", "m"], [4, 16, 80])
    traffic = np.repeat([9.0, 4, 1], [4, 16, 80]) + ROW % 5
    grades = grade_roads(parallel_roads(colour=np.resize(["red", "blue"], 100), sort=classes), traffic)
    assert grades.tolist() == [1] * 4 + [3] * 16 + [5] * 80


def test_strokes_are_ranked_where_the_roads_have_no_classes():
    grades = grade_roads(parallel_roads(), 100.0 - ROW)
    assert grades.tolist() == np.repeat([1, 2, 3, 4, 5], [4, 5, 7, 12, 72]).tolist()
