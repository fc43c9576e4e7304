import pandas as pd
import pytest
from browsing import MARKUP

from byroad import ByroadError
from byroad.cli.options import parse_changes
from byroad.predicting.subject import read_changes, subject_attributes, with_changes


def test_a_change_takes_the_name_and_kind_of_its_column(town_boost):
    changes = parse_changes(["AREA = 3", "garden=Yes"]) | {MARKUP: 7.0}
    assert read_changes(town_boost, changes) == {"area": 3, "garden": True, MARKUP: "7"}


def test_an_empty_value_is_unknown(town_boost):
    assert subject_attributes(town_boost, parse_changes(["area="])) == town_boost.typical_() | {"area": None}


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("area", "COLUMN=VALUE"),
        ("aera=3", "Did you mean 'area'"),
        ("area=inf", "a number"),
        ("garden=2", "yes or no"),
        ("Sold=2020-05-01", "--as-of"),
    ],
)
def test_a_bad_change_is_named(town_boost, pair, message):
    with pytest.raises(ByroadError, match=message):
        read_changes(town_boost, parse_changes([pair]))


def test_a_misspelt_category_is_pointed_out(town_boost, caplog):
    subject_attributes(town_boost, {MARKUP: "plain"})
    assert not caplog.text
    subject_attributes(town_boost, {MARKUP: "plane"})
    assert "'plain'" in caplog.text


def test_each_row_gets_its_own_changes():
    changed = with_changes(pd.DataFrame({"rooms": [1, 2], "lift": True}), [{"area": 80}, {"rooms": 5}])
    assert changed.fillna(0).to_dict("list") == {"rooms": [1, 5], "lift": [True, True], "area": [80, 0]}
