import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import toys

import byroad
from byroad.models.columns.schema import Column, column_kind

NETWORK, HOMES = toys.town(60)
DAYS = pd.date_range("2021-01-01", periods=60, freq="5D")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([1, 2.5, None], "number"),
        ([True, None], "flag"),
        (["2021-03-27T12:00+01:00", "2021-03-29T12:00+02:00", None], "date"),
        (["2021-03-27", "2021-99-99"], "category"),
        (["2014", "2015"], "category"),
        ([["a"], []], "category"),
    ],
)
def test_the_kind_of_a_column(cells, kind):
    assert column_kind(pd.Series(cells)) == kind


def test_every_model_keeps_a_plain_schema_and_so_do_its_folds():
    X = HOMES[["area", "geometry"]].assign(use=["shop", "Flat", "Flat", "flat"] * 15, sold=DAYS.strftime("%Y-%m-%d"))
    X.attrs = {"reading": {"decimal": "comma"}, "units": {"area": "m²", "price": "€"}}
    model = byroad.RoadKNN(NETWORK).fit(X, HOMES.price, pd.Series(range(60), name="home"))
    assert json.loads(json.dumps(asdict(model.schema_))).items() >= {"date": "sold", "group": "home"}.items()
    assert model.schema_["area"] == Column("area", "number", (), "m²", (HOMES["area"].min(), HOMES["area"].max()))
    assert (model.schema_["use"].levels, model.schema_.target.unit) == (("Flat", "shop"), "€")
    assert model.schema_.reading == {"decimal": "comma"}
    assert model.training_.subset(np.arange(5)).schema == model.schema_
    assert (model.attributes_, model.date_, model.typical_()) == ([], None, {})


def test_text_dates_across_daylight_saving_and_a_second_date_are_dates():
    zoned = DAYS.tz_localize("Europe/Brussels").map(pd.Timestamp.isoformat)
    X = HOMES[["geometry"]].assign(sold=zoned, listed=DAYS[::-1].strftime("%Y-%m-%d"))
    model = byroad.RoadBoost(NETWORK, date="SOLD").fit(X, HOMES.price)
    assert (model.date_, model.schema_["listed"].kind) == ("sold", "date")
    assert np.isfinite(model.predict(X[:3])).all()


def test_codes_match_without_their_leading_zeros_unless_two_could_be_meant():
    column = Column("use", "category", ("03", "7", "010", "0010", "A01"))
    encoded = column.encode(pd.Series([3, 3.0, "003", "07", "10", "0010", "A1"]))
    np.testing.assert_array_equal(encoded, [0, 0, 0, 1, np.nan, 3, np.nan])


def test_impossible_numbers_and_codes_count_as_gaps():
    area = Column.describe("area", pd.Series([30, 80, 999, 1200, -999, 99_999]))
    assert area.range == (30, 1200)
    assert np.isnan(area.encode(pd.Series([0, -5, -999, 99_999, 999, 5000]))).tolist() == [True] * 4 + [False] * 2
    floor = Column.describe("floor", pd.Series([-1, 0, 5]))
    assert floor.encode(pd.Series([-2, 0])).tolist() == [-2, 0]


WORDS, BOOLEANS = pd.Series(["Y", "Y", "N", None]), pd.Series([True, True, False, None], dtype="boolean")


@pytest.mark.parametrize(("trained", "asked"), [(WORDS, BOOLEANS), (BOOLEANS, WORDS)])
def test_yes_and_no_match_whether_they_were_read_as_text_or_as_booleans(trained, asked):
    column = Column.describe("air", trained)
    assert [column.decode(each) for each in column.encode(asked)] == [*trained[:3], None]


def test_grades_are_not_taken_for_yes_and_no():
    assert np.isnan(Column.describe("grade", pd.Series(["F", "N"])).encode(BOOLEANS)).all()


@pytest.mark.parametrize(("first", "later"), [(("Y", "N"), (True, False)), ((True, False), ("Y", "N"))])
def test_refit_keeps_the_first_spelling_of_yes_and_no(first, later):
    places, values = HOMES[["geometry"]], np.linspace(10, 20, 60)
    model = byroad.RoadKNN(NETWORK).fit(places[:40].assign(air=first * 20), values[:40])
    again = byroad.refit(model, places[40:].assign(air=later * 10), values[40:])
    assert again.training_.places.table["air"].value_counts().to_dict() == dict.fromkeys(first, 30)
