import numpy as np
import pandas as pd
import pytest
import toys

from byroad import ByroadError
from byroad.evaluation.task import prepare


@pytest.fixture
def sales():
    return toys.points(
        *[(0, 0), (10, 0), (20, 0), (30, 0)],
        Parcel=["007", "008", "007", None],
        Price=[100.0, 200.0, 300.0, 400.0],
        Area=[50, 0, None, 80],
        Year=[2014, 2015, None, 2016],
        Owner=list("abcd"),
        Tags=[["a"], [], [], []],
    )


def test_location_alone_is_the_default(sales):
    task = prepare(sales, "price")
    assert (list(task.X), task.y.name, task.groups) == (["geometry"], "Price", None)
    assert task.unused == ("Parcel", "Area", "Year", "Owner", "Tags")


def test_only_the_chosen_columns_are_kept_in_any_letter_case(sales):
    task = prepare(sales, "PRICE", ["area", "AREA"], date="year", group="parcel")
    assert list(task.X) == ["Area", "Year", "geometry"]
    assert task.X.Year.tolist() == [pd.Timestamp("2014"), pd.Timestamp("2015"), pd.NaT, pd.Timestamp("2016")]
    assert task.groups.name == "Parcel"
    assert sales.Year.dtype == float


def test_the_id_becomes_the_index_and_groups_its_repeats(sales):
    task = prepare(sales, "price", id="parcel")
    assert task.X.index[:3].tolist() == task.y.index[:3].tolist() == task.groups[:3].tolist() == ["007", "008", "007"]
    assert prepare(sales, "price", id="owner").groups is None


def test_rows_with_no_area_have_no_price_per_area(sales, caplog):
    task = prepare(sales, "price", per="area")
    np.testing.assert_array_equal(task.y, [2, np.nan, np.nan, 5])
    assert task.y.name == "Price per Area"
    assert "2 rows have no target" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "prise"}, "Did you mean 'Price'"),
        ({"target": "owner"}, "must be numeric"),
        ({"target": "price", "features": ["area", "price"]}, "is the target"),
        ({"target": "price", "date": "owner"}, "'a', which is no date"),
        ({"target": "price", "per": "owner"}, "column of numbers"),
        ({"target": "price", "group": "tags"}, "holds lists"),
    ],
)
def test_a_column_that_cannot_serve_is_named(sales, options, message):
    with pytest.raises(ByroadError, match=message):
        prepare(sales, **options)


def test_names_that_differ_only_in_case_must_be_exact(sales):
    sales["PRICE"] = 1.0
    assert prepare(sales, "PRICE").y.name == "PRICE"
    with pytest.raises(ByroadError, match="exact letter case"):
        prepare(sales, "price")
