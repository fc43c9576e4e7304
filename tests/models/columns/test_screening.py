import json
import logging
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from byroad import ByroadError
from byroad.models.columns.screening import screen_columns

SETS = ["antwerp", "brussels", "seattle", "barcelona", "venice", "porto", "nyc", "ames"]


def homes(count=400, seed=0):
    rng = np.random.default_rng(seed)
    area = rng.lognormal(4.5, 0.35, count).round()
    table = pd.DataFrame(
        {
            "area": area,
            "rooms": (area / 25 + rng.normal(0, 0.7, count)).round().clip(1),
            "built": rng.integers(1900, 2020, count),
            "plot": rng.lognormal(8, 0.8, count).round(),
            "kind": rng.choice(["flat", "house", "villa"], count),
            "nights": rng.integers(0, 200, count),
        }
    )
    return table, (area * rng.lognormal(8, 0.25, count)).round(-2), rng


def left_out(table, price, **options):
    return list(screen_columns(table, np.asarray(price, float), **options).left_out)


UNSAFE = {
    "copy": lambda t, price, rng: price,
    "in thousands": lambda t, price, rng: (price / 1000).round(),
    "with tax": lambda t, price, rng: price * 1.21 + 500,
    "logged": lambda t, price, rng: np.log(price).round(3),
    "inverted": lambda t, price, rng: 1 / price,
    "as text": lambda t, price, rng: [f"${each:,.2f}" for each in price],
    "as decimals": lambda t, price, rng: [Decimal(each) for each in price],
    "banded": lambda t, price, rng: pd.qcut(price, 5, labels=False),
    "banded as text": lambda t, price, rng: pd.qcut(price, 4, labels=list("dacb")),
    "copy with gaps": lambda t, price, rng: np.where(rng.random(len(t)) < 0.5, price, np.nan),
    "mostly a copy": lambda t, price, rng: price * np.where(rng.random(len(t)) < 0.85, 1, rng.normal(1, 0.2, len(t))),
    "per m2": lambda t, price, rng: price / t.area,
    "per m2, rounded": lambda t, price, rng: (price / t.area).round(),
    "per square foot": lambda t, price, rng: (price / t.area / 10.7639).round(),
    "per m2, logged": lambda t, price, rng: np.log(price / t.area),
    "per room": lambda t, price, rng: price / t.rooms,
    "revenue": lambda t, price, rng: price * t.nights,
    "quote for some nights": lambda t, price, rng: price * rng.integers(1, 8, len(t)),
    "plus the plot": lambda t, price, rng: price + t["plot"],
    "row number": lambda t, price, rng: np.arange(len(t)),
    "shuffled serial": lambda t, price, rng: rng.permutation(len(t)) + 5000,
    "long id": lambda t, price, rng: rng.integers(10**17, 10**18, len(t)),
    "text id": lambda t, price, rng: [f"S{row:05}" for row in range(len(t))],
    "remarks": lambda t, price, rng: [f"A home with a view, number {row}" for row in range(len(t))],
    "lists": lambda t, price, rng: [[row, "a"] for row in range(len(t))],
    "empty": lambda t, price, rng: None,
    "constant": lambda t, price, rng: "sold",
}


@pytest.mark.parametrize("count", [60, 3000])
@pytest.mark.parametrize("how", UNSAFE)
def test_an_unsafe_column_is_left_out_whatever_its_name(how, count):
    table, price, rng = homes(count)
    table.insert(0, "a", UNSAFE[how](table, price, rng))
    assert left_out(table, price) == ["a"]


def test_both_parts_of_a_sum_are_left_out():
    table, price, rng = homes()
    land = (price * rng.uniform(0.2, 0.5, len(price))).round()
    assert left_out(table.assign(land=land, building=price - land), price) == ["land", "building"]


def test_the_price_is_left_out_where_the_target_is_per_area():
    table, price, _ = homes()
    assert left_out(table.assign(price=price), price / table.area) == ["price"]


def test_a_rate_is_left_out_where_the_target_is_logged():
    table, price, _ = homes()
    assert left_out(table.assign(rate=price / table.area), np.log(price)) == ["rate"]


@pytest.mark.parametrize("count", [60, 400])
@pytest.mark.parametrize("area_decimals", [0, 1, 12])
@pytest.mark.parametrize("rate_decimals", [-1, 0, 2, 12])
def test_the_rate_goes_and_the_area_stays_however_each_is_rounded(count, area_decimals, rate_decimals):
    table, price, rng = homes(count)
    table["area"] += rng.random(count).round(area_decimals)
    table.insert(0, "rate", (price / table.area).round(rate_decimals))
    assert left_out(table, price) == ["rate"]


@pytest.mark.parametrize("count", [60, 400])
@pytest.mark.parametrize("rate_decimals", [0, 2])
@pytest.mark.parametrize("slope", [0, 1.5])
def test_the_area_stays_where_it_was_rounded_after_the_rate_was_worked_out(count, rate_decimals, slope):
    _, _, rng = homes(count)
    xy, area = rng.random((count, 2)), rng.lognormal(4.5, 0.35, count)
    price = (area * rng.lognormal(8 + slope * xy[:, 0], 0.15)).round(-3)
    table = pd.DataFrame({"a": area.round(), "b": (price / area).round(rate_decimals)})
    assert left_out(table, price, xy=xy) == left_out(table[["b", "a"]], price, xy=xy) == ["b"]


def test_copies_of_the_area_stay_beside_a_rate():
    table, price, _ = homes()
    assert left_out(table.assign(rate=price / table.area, feet=table.area * 10.7639), price) == ["rate"]


@pytest.mark.parametrize("count", [12, 30, 100, 3000])
def test_strong_honest_features_are_kept(count):
    for seed in range(5):
        table, price, rng = homes(count, seed)
        table["assessed"] = (price * rng.lognormal(0, 0.06, count)).round()
        table["assessed in yen"] = (150 * price * rng.lognormal(0, 0.1, count)).round()
        table["rare"] = np.arange(count) == 1
        table["ticked"] = np.where(np.arange(count) % 2, "Y", None)
        assert left_out(table, price) == []


def test_kinds_whose_prices_never_overlap_are_kept():
    table, _, rng = homes()
    price = table.kind.map({"flat": 1e5, "house": 2e5, "villa": 4e5}) * rng.lognormal(0, 0.03, len(table))
    assert left_out(table, price) == []


@pytest.mark.parametrize("count", [60, 3000])
@pytest.mark.parametrize("grades", [2, 5])
def test_a_target_with_few_values_keeps_its_features_and_loses_its_label(count, grades):
    table, price, _ = homes(count)
    grade = pd.qcut(price, grades, labels=False)
    assert left_out(table.assign(label=[f"grade {each}" for each in grade]), grade) == ["label"]


def test_coordinates_are_left_out_but_a_distance_is_not():
    table, price, rng = homes()
    xy = rng.uniform(0, 5000, (len(table), 2))
    table = table.assign(lon=(4 + xy @ [1.4e-5, 1e-7]).round(4), to_centre=np.hypot(*(xy - 2000).T))
    assert left_out(table, price, xy=xy + 5e6) == ["lon"]


def test_a_lone_date_is_the_sale_date_and_one_of_two_must_be_named():
    table, price, rng = homes()
    table["sold"] = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, len(table)), "D")
    assert screen_columns(table, price).date == "sold"
    table["listed"] = table.sold - pd.Timedelta(days=40)
    assert screen_columns(table, price).date is None
    named = screen_columns(table, price, "sold")
    assert (named.date, named.kept[-1], "sold" in named.kept) == ("sold", "listed", False)
    with pytest.raises(ByroadError, match="Did you mean 'sold'"):
        screen_columns(table, price, "sould")


@pytest.mark.parametrize("write", [lambda days: days.date, lambda days: days.strftime("%Y-%m-%d")])
def test_dates_as_objects_or_iso_text_are_dates_and_not_ids(write):
    table, price, _ = homes()
    screening = screen_columns(table.assign(sold=write(pd.date_range("2020", periods=len(table)))), price)
    assert (screening.date, screening.left_out) == ("sold", {})


def test_ids_are_left_out_where_every_home_has_sold_twice():
    table, price, _ = homes()
    table = table.assign(parcel=[f"P{row}" for row in table.index], number=table.index + 10**8, count=table.index)
    assert left_out(pd.concat([table, table]), np.tile(price, 2)) == ["parcel", "number", "count"]


@pytest.mark.parametrize("target", [np.zeros(400), np.full(400, np.nan), np.linspace(-1, 1, 400)])
def test_any_target_can_be_screened_against(target):
    assert left_out(homes()[0], target) == []


def test_what_is_left_out_is_announced_with_its_reason(caplog):
    table, price, _ = homes()
    with caplog.at_level(logging.WARNING):
        screen_columns(table.assign(price=price, rate=price / table.area), price).announce()
    assert "price (the target itself); rate (with area, it gives the target away)" in caplog.text


def real_table(real_data, name):
    entry = json.loads((real_data / "datasets.json").read_text())[name]
    path = real_data / entry["points"]
    table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    return table, table[entry["target"]], entry


@pytest.mark.parametrize("name", SETS)
def test_no_honest_feature_of_a_real_city_is_left_out(real_data, name):
    table, price, entry = real_table(real_data, name)
    assert left_out(table[entry["features"]], price) == []
    few = table.sample(100, random_state=0)
    reasons = screen_columns(few[entry["features"]], few[entry["target"]].to_numpy(float)).left_out
    assert set(reasons.values()) <= {"empty", "the same in every row"}


@pytest.mark.parametrize(
    ("name", "area"), [("seattle", "sqft_living"), ("ames", "gr_liv_area"), ("barcelona", "constructedarea")]
)
@pytest.mark.parametrize("digits", [0, 2, 12])
def test_a_real_price_per_area_is_left_out_and_the_area_kept(real_data, name, area, digits):
    table, price, entry = real_table(real_data, name)
    ids = [entry["group"]] if entry["group"] else []
    table = table[[*ids, *entry["features"]]].assign(rate=(price / table[area]).round(digits))
    assert left_out(table, price) == [*ids, "rate"]


def test_what_airbnb_works_out_from_the_price_is_left_out(real_data):
    table, price, entry = real_table(real_data, "antwerp")
    occupancy = (table.number_of_reviews_ltm * 2 * table.minimum_nights.clip(3)).clip(upper=255)
    nights = table.minimum_nights + np.arange(len(table)) % 2
    added = {"revenue": price * occupancy, "quote_total": price * nights, "quote_per_night": price}
    table = table[entry["features"]].assign(occupancy=occupancy, **added)
    assert sorted(left_out(table, price)) == sorted(added)


def test_ids_are_left_out_of_a_very_small_table():
    table, price, _ = homes(12)
    assert left_out(table.assign(ref=[f"S{row}" for row in table.index]), price) == ["ref"]


def test_a_rate_goes_though_its_area_was_rounded_to_tens():
    table, price, _ = homes()
    assert left_out(pd.DataFrame({"a": table.area.round(-1), "b": (price / table.area).round()}), price) == ["b"]


def test_a_sales_ratio_goes_and_the_assessed_value_stays():
    _, price, rng = homes()
    assessed = (price * rng.lognormal(-0.1, 0.15, len(price))).round(-2)
    assert left_out(pd.DataFrame({"a": assessed, "b": (assessed / price).round(3)}), price) == ["b"]


@pytest.mark.parametrize("name", ["price_per_plot", "€/m²", "PPSF", "m2prijs"])
def test_where_digits_leave_it_open_the_name_tells_a_rate_from_a_plot(name):
    table, price, rng = homes()
    plot = rng.lognormal(6, 0.2, len(table))
    assert left_out(pd.DataFrame({"plot": plot.round(1), name: (price / plot).round()}), price) == [name]
