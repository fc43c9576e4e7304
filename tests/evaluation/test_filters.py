import logging

import numpy as np
import pandas as pd
import pytest
import toys

import byroad
from byroad import ByroadError
from byroad.evaluation.filters import select_rows
from byroad.evaluation.task import prepare

TABLE = pd.DataFrame(
    {
        "Sale Type": ["Normal", " partial", "Family", None, "a, b"],
        "price": [1.0, 10_000, 250_000, np.nan, 90_000],
        "sold": pd.to_datetime(["2009-06-30 14:00", "2009-12-31 09:00", "2010-01-01 00:00", None, "2008-02-01 00:00"]),
        "new": [True, False, False, True, False],
        "id": 2**60 + np.arange(5),
        "area>50": ["01", "02", "01", "3", "3"],
    }
)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (None, [0, 1, 2, 3, 4]),
        ("sale type = NORMAL, Partial", [0, 1]),
        ("Sale Type!=Family", [0, 1, 3, 4]),
        ('Sale Type="a, b",Family', [2, 4]),
        ("Sale Type=", [3]),
        ("price!=", [0, 1, 2, 4]),
        ("price>=10000", [1, 2, 4]),
        ("price>1e4", [2, 4]),
        ("price<10000", [0]),
        ("price==1,90000.0", [0, 4]),
        ("sold<=2009-06-30", [0, 4]),
        ("sold=2009", [0, 1]),
        ("sold>2009-12", [2]),
        ("sold=2009Q2,200912", [0, 1]),
        ("new=yes", [0, 3]),
        (f"id={2**60 + 1}", [1]),
        ('"area>50">=2', [1, 3, 4]),
        (["price>=10000", "sold<2010"], [1, 4]),
    ],
)
def test_conditions_keep_the_rows_that_meet_them(where, rows):
    assert np.flatnonzero(select_rows(TABLE, where)).tolist() == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("price", "a shell needs the quotes"),
        ("prise>1", "Did you mean 'price'"),
        ("price>10,000", "without commas"),
        ("price>1 and new=yes", "must be a number"),
        ("price>len('code')", "must be a number"),
        ("new=perhaps", "yes or no"),
        ("sold>soon", "no date"),
        ("Sale Type>3", "must be numeric"),
        ("price>1e9", "None of 5 rows"),
    ],
)
def test_a_bad_condition_is_explained(where, message):
    with pytest.raises(ByroadError, match=message):
        select_rows(TABLE, where)


def test_rows_left_out_are_counted_and_a_misspelt_value_is_named(caplog):
    with caplog.at_level(logging.INFO, "byroad"):
        select_rows(TABLE, "Sale Type=Normal,Partail")
    assert "No row has 'Partail'" in caplog.text
    assert "keeps 1 of 5 rows, and leaves out 4" in caplog.text


def test_a_fit_learns_from_the_selected_rows_alone_though_the_others_lie_in_another_town():
    network, homes = toys.town(90)
    here = np.arange(90) % 3 == 0
    homes = homes.assign(town=np.where(here, "here", "there"))
    homes.geometry = homes.geometry.where(here, homes.translate(50_000))
    model = byroad.RoadKNN(network).fit_training(prepare(homes, "price", where="town=here").gather(network))
    plain = byroad.RoadKNN(network).fit(homes[here], homes["price"][here])
    assert model.training_.left_out == {"filtered out": 60}
    assert model.schema_.where == ("town=here",)
    np.testing.assert_array_equal(model.held_out_predictions()[here], plain.held_out_predictions())
