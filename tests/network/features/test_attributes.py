import numpy as np
import pandas as pd
import pytest
import toys

import byroad
from byroad.network.features.attributes import road_attributes

COUNT = 300
ROW = np.arange(COUNT)
LENGTH = 50.0 + ROW % 97 + ROW / 1000


def attributes_of(cells):
    lines = ([(0, 20 * row), (LENGTH[row], 20 * row)] for row in ROW)
    return road_attributes(byroad.Network.from_lines(toys.roads(*lines, column=cells)))


@pytest.mark.parametrize(
    "cells",
    [
        ROW,
        ROW.astype(str),
        4_000_000 + ROW // 4,
        [f"Street {row // 4}" for row in ROW],
        LENGTH * 3.28,
        ["same"] * COUNT,
        [None] * COUNT,
        pd.date_range("2020-01-01", periods=COUNT),
    ],
    ids=["id", "id as text", "repeated id", "name", "length in feet", "constant", "empty", "timestamp"],
)
def test_column_that_says_nothing_of_the_road_is_left_out(cells):
    assert attributes_of(cells).shape == (COUNT, 0)


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        (np.resize(["high", "low"], COUNT), "category"),
        (["yes"] * 10 + [None] * (COUNT - 10), "category"),
        ([["a", "b"] if row % 2 else "a" for row in ROW], "category"),
        (ROW % 2 == 0, "float32"),
        (pd.array([1, 2, None] * (COUNT // 3), "Int64"), "float32"),
        (100 * (ROW % 80), "float32"),
        (np.random.default_rng(0).uniform(3, 20, COUNT), "float32"),
    ],
    ids=["class", "rare tag", "lists", "flag", "lanes with gaps", "traffic count", "width"],
)
def test_column_that_describes_the_road_is_kept(cells, dtype):
    assert attributes_of(cells).dtypes.to_dict() == {"road_column": dtype}


def test_speed_limits_written_as_text_become_numbers():
    cells = attributes_of(["signals", "inf", None, "30"] + ["50"] * (COUNT - 4))["road_column"]
    np.testing.assert_array_equal(cells[:5], [np.nan, np.nan, np.nan, 30, 50])
