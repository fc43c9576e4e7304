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


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Sun Jan 15 00:00:00 EDT 2012", "2012-01-15"),
        ("Sunday, January 15th, 2012", "2012-01-15"),
        ("Sun, 15 Jan 2012 01:00:00 +0100", "2012-01-15"),
        ("2012-01-15 08:00:00 CEST", "2012-01-15 08:00"),
        ("15JAN2012", "2012-01-15"),
        ("Jan. 15, 2012", "2012-01-15"),
        ("15. 1. 2012", "2012-01-15"),
        ("2012年1月15日", "2012-01-15"),
        ("15-Jun-68", "1968-06-15"),
        ("15/06/55 12:00:00", "1955-06-15 12:00"),
        ("15/06/2055", "2055-06-15"),
        ("15-Jun-08", "2008-06-15"),
        *((month, "2012-04-01") for month in (201204, "2012/4", "04/2012", "April 2012", "2012M04", 2012.04)),
        *((quarter, "2012-04-01") for quarter in ("2012Q2", "2012-Q2", "2012 Q2", "Q2 2012")),
        (2012.5, "2012-07-02"),
        ("2012,25", "2012-04-01 12:00"),
        (20120115, "2012-01-15"),
        (40923.5, "2012-01-15 12:00"),
        (1326585600, "2012-01-15"),
        (1326585600000, "2012-01-15"),
        *((other, None) for other in (10101, 1010115, 12, 263900, "Jan-12", "2012-13", "inf")),
    ],
)
def test_date_is_read_in_each_form(cell, expected):
    assert parse_dates([cell]).equals(pd.Series([pd.Timestamp(expected)], dtype="datetime64[us]"))


def test_numbers_and_labels_are_dates_only_where_dates_are_expected():
    assert parse_dates([2012, 201204, 40923, "2012Q2"], numbers=False).isna().all()


def test_cell_that_is_no_date_is_refused_by_name():
    with pytest.raises(ByroadError, match=r"as_of has '2023-02-30'.*2024-06-30, 30/06/2024"):
        require_dates([None, "2023-02-30"], "as_of")


def test_days_count_from_1970():
    assert to_days(parse_dates(["1970-01-03 12:00"])).tolist() == [2.5]
    assert from_days(2.5) == pd.Timestamp("1970-01-03 12:00")
