import numpy as np
import pandas as pd
import pytest

from byroad.support.formatting import cell, compact, exact_percent, metres, number, plain, tally


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (number, 451873.2, "451,873"),
        (number, -0.004521, "−0.00452"),
        (number, np.nan, "–"),
        (compact, 999_999, "1M"),
        (compact, 2500, "2,500"),
        (metres, 999.7, "1 km"),
        (metres, np.inf, "–"),
        (exact_percent, 0.995, "99.5%"),
        (tally, {"ok": 1200, "no_route": 0, "extrapolated": 3}, "1,200 ok, 3 extrapolated"),
        (cell, 1998.0, "1998"),
        (cell, np.True_, "yes"),
        (cell, pd.Timestamp("2024-06-30"), "2024-06-30"),
    ],
)
def test_values_are_written_for_people(write, value, text):
    assert write(value) == text


def test_json_gets_null_for_every_kind_of_gap():
    assert {plain(gap) for gap in (None, np.nan, -np.inf, pd.NA, pd.NaT)} == {None}
