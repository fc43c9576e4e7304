import pandas as pd
import pytest
from browsing import MARKUP

from byroad import ByroadError
from byroad.predicting.subject import parse_changes, subject_attributes, with_changes

TYPICAL = {"rooms": 4.0, "lift": False, "zip": "01234", "built": pd.Timestamp("1990-01-01")}


def test_a_change_takes_the_type_of_its_column():
    changes = parse_changes(["rooms = 3", "lift=Yes", "zip=00999", "built=2001-02-03"])
    assert with_changes(TYPICAL, changes) == {
        "rooms": 3,
        "lift": True,
        "zip": "00999",
        "built": pd.Timestamp(2001, 2, 3),
    }


def test_an_empty_value_is_unknown():
    assert with_changes(TYPICAL, parse_changes(["rooms="])) == TYPICAL | {"rooms": None}


@pytest.mark.parametrize(
    ("pair", "message"),
    [("rooms", "COLUMN=VALUE"), ("room=3", "Did you mean 'rooms'"), ("rooms=inf", "a number"), ("lift=2", "yes or no")],
)
def test_a_bad_change_is_named(pair, message):
    with pytest.raises(ByroadError, match=message):
        with_changes(TYPICAL, parse_changes([pair]))


def test_a_misspelt_category_is_pointed_out(town_boost, caplog):
    subject_attributes(town_boost, {MARKUP: "plain"})
    assert not caplog.text
    subject_attributes(town_boost, {MARKUP: "plane"})
    assert "'plain'" in caplog.text


def test_the_date_is_set_with_as_of(town_boost):
    with pytest.raises(ByroadError, match="--as-of"):
        subject_attributes(town_boost, {"sold": "2020-05-01"})
