from datetime import date

import pandas as pd
import pytest

from byroad import ByroadError
from byroad.support.dates import from_days, parse_dates, require_dates, to_days


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([2014, None], ["2014-01-01", None]),
        (["2014", "2014-05", "soon"], ["2014-01-01", "2014-05-01", None]),
        ([date(2014, 5, 27), pd.Timestamp("2015-02-01 12:30")], ["2014-05-27", "2015-02-01 12:30"]),
        (["2024-03-30T12:00+01:00", "2024-03-31T12:00+02:00"], ["2024-03-30 11:00", "2024-03-31 10:00"]),
        (pd.to_datetime(["2024-03-31 12:00"]).tz_localize("Europe/Brussels"), ["2024-03-31 10:00"]),
        (["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]),
        (["01/02/2024", "02/13/2024"], ["2024-01-02", "2024-02-13"]),
        (["01/02/2024", "02/02/2024"], [None, "2024-02-02"]),
        ([None], [None]),
        ([], []),
    ],
)
def test_cells_of_any_type_become_naive_dates(cells, expected):
    assert parse_dates(cells).equals(pd.Series([pd.Timestamp(each) for each in expected], dtype="datetime64[us]"))


def test_cell_that_is_no_date_is_refused_by_name():
    with pytest.raises(ByroadError, match="as_of has '2023-02-30'"):
        require_dates([None, "2023-02-30"], "as_of")


def test_days_count_from_1970():
    assert to_days(parse_dates(["1970-01-03 12:00"])).tolist() == [2.5]
    assert from_days(2.5) == pd.Timestamp("1970-01-03 12:00")
