import json

import assesspy
import numpy as np
import pandas as pd
import pytest
import toys

import byroad
from byroad import ByroadError
from byroad.evaluation.evaluating.strata import by_column
from byroad.evaluation.evaluating.verdict import ratio_in_words
from byroad.evaluation.task import prepare


def sales(count, seed):
    homes = toys.town(count, seed=seed)[1]
    homes["district"] = np.where(homes.geometry.y - toys.ORIGIN[1] < 350, "south", "north")
    return homes.assign(sold=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(count) % 90, "D"))


def fitted(known, **roles):
    network = toys.town(1)[0]
    knn = byroad.RoadKNN(network, 20, "power", power=2, decay=None)
    return knn.fit_training(prepare(known, "price", date="sold", per="area", **roles).gather(network))


@pytest.fixture(scope="module")
def known():
    return sales(600, 0)


@pytest.fixture(scope="module")
def new():
    return sales(200, 1)


@pytest.fixture(scope="module")
def model(known):
    return fitted(known, kind="price")


@pytest.fixture(scope="module")
def found(model, new):
    return byroad.evaluate(model, new, by="DISTRICT")


def test_errors_are_per_unit_and_the_ratio_study_is_assesspys_on_whole_prices(found, model, new):
    answer = json.loads(json.dumps(found.to_json(), allow_nan=False))
    assert list(answer["by"]["district"]) == ["north", "south"]
    for measures, rows in (answer["overall"], new), (answer["by"]["district"]["north"], new[new.district == "north"]):
        table, actual = model.predict_table(rows), rows["price"] / rows["area"]
        whole = table["prediction"] * rows["area"], rows["price"]
        expected = {
            "n": len(rows),
            "mae": (table["prediction"] - actual).abs().mean(),
            "bias": (table["prediction"] - actual).mean(),
            "coverage": actual.between(table["lower"], table["upper"]).mean(),
            "median_ratio": (whole[0] / whole[1]).median(),
            **{name: getattr(assesspy, name)(*whole) for name in ("cod", "prd", "prb")},
        }
        assert {name: measures[name] for name in expected} == pytest.approx(expected)
    assert answer["model"]["release"] == model.release_


def test_a_sound_model_passes(found):
    assert found.verdict["standards"].headline.startswith("It meets all four")
    assert found.verdict["intervals"].headline == "The intervals hold."
    assert not found.sales_chasing.detected
    assert (found.trained_on, found.notes) == (0, [])


def test_months_and_deciles_hold_every_row_once(found, new):
    assert found.by_month["n"].to_dict() == new["sold"].dt.strftime("%Y-%m").value_counts().to_dict()
    assert found.by_decile["n"].tolist() == [20] * 10


def test_a_risen_market_fails_the_level_and_the_intervals(model, new):
    verdict = byroad.evaluate(model, new.assign(price=1.3 * new["price"])).verdict
    assert verdict["standards"].headline == "It misses the IAAO's range for median ratio."
    assert "too low" in verdict["standards"].evidence
    assert verdict["intervals"].headline == "The intervals are too narrow."


def test_a_misjudged_group_is_named(model, new):
    kinds = new.assign(
        kind=np.where(new.index < 30, "villa", "plain"), price=new.price.mask(new.index < 30, new.price * 1.3)
    )
    found = byroad.evaluate(model, kinds, by=["kind"])
    assert found.by["kind"]["stands_out"].to_dict() == {"plain": False, "villa": True}
    assert any("villa (median ratio 0.7" in note for note in found.notes)


def test_rows_that_were_trained_on_are_found_in_any_order_and_crs(model, known, new, found):
    mixed = pd.concat([new, known[:100]], ignore_index=True).sample(frac=1, random_state=0).to_crs(4326)
    again = byroad.evaluate(model, mixed)
    assert again.predictions["trained_on"].tolist() == (mixed.index >= 200).tolist()
    assert again.new_rows["mae"] == pytest.approx(found.overall["mae"])
    assert again.verdict["accuracy"].headline == "These rows were trained on, so this is no test."
    assert again.sales_chasing.detected


def test_a_later_sale_of_a_known_home_is_a_new_row(model, known):
    assert byroad.evaluate(model, known[:20].assign(sold=pd.Timestamp("2021-01-01"))).trained_on == 0


def test_a_roll_without_own_history_does_not_chase_its_sales(model, known):
    assert not byroad.evaluate(model, known[:200], own_history=False).sales_chasing.detected


def test_the_notes_tell_of_fits_conditions_and_of_prices_at_other_dates(known, new):
    model = fitted(known, kind="price", where="area>60")
    notes = " ".join(byroad.evaluate(model, new[:50], as_of="2020-01-01").notes)
    assert "only from rows where area>60" in notes
    assert "as of 2020-01-01, and prices are not adjusted" in notes


def test_trimming_takes_outliers_from_the_ratio_study_alone(model, new):
    odd = new.assign(price=new["price"].mask(new.index < 2, new["price"] / 3))
    whole, trimmed = (byroad.evaluate(model, odd, trim=trim) for trim in (False, True))
    kept = model.predict(new[2:]) * new["area"][2:], new["price"][2:]
    assert trimmed.overall["cod"] == pytest.approx(assesspy.cod(*kept))
    assert (trimmed.overall["n_ratios"], trimmed.overall["mae"]) == (198, whole.overall["mae"])
    assert "2 outlying ratios; --trim" in whole.notes[0]


def test_every_row_is_scored_or_counted(model, new):
    rows = new[:40].copy()
    rows.loc[[0, 1], "price"], rows.loc[2, "area"], rows.loc[3, "district"] = np.nan, 0, "elsewhere"
    rows.loc[4, "geometry"], rows.loc[5, "geometry"] = None, toys.points((9000, 0)).geometry[0]
    found = byroad.evaluate(model, rows, where="district!=elsewhere")
    assert found.left_out == {"filtered out": 1, "no target value": 3, "no coordinates": 1, "off network": 1}
    assert found.predictions.index.tolist() == list(range(6, 40))


def test_a_measurement_has_no_ratio_study_and_no_words_of_sales(known, new):
    found = byroad.evaluate(fitted(known, kind="measurement"), new[:50])
    assert not {"median_ratio", "cod"} & set(found.to_json()["overall"])
    assert list(found.verdict) == ["accuracy", "intervals"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: rows.drop(columns="price"), {}, "Name the column of true values"),
        (lambda rows: rows.drop(columns="area"), {}, "no column 'area'"),
        (lambda rows: rows.assign(price=np.nan), {}, "None of the 200 rows has a value"),
        (lambda rows: rows[:0], {}, "no rows"),
        (lambda rows: "sales.csv", {}, "a table of points"),
        (lambda rows: rows, {"by": "distric"}, "Did you mean 'district'"),
        (lambda rows: rows, {"groups": [1, 2]}, "a value for each point"),
        (lambda rows: rows, {"level": 90}, "level must"),
    ],
)
def test_bad_input_is_explained(model, new, change, options, message):
    with pytest.raises(ByroadError, match=message):
        byroad.evaluate(model, change(new), **options)


@pytest.mark.parametrize(
    ("cells", "is_amount", "first", "count"),
    [
        ([98117.0, 9810.0, np.nan], False, ["9810", "98117", "(empty)"], 3),
        ([" b", "a", "b", "", None], False, ["a", "b", "(empty)"], 3),
        ([True, False], False, ["no", "yes"], 2),
        (pd.to_datetime(["2020-02-03", "2020-01-31"]), False, ["2020-01", "2020-02"], 2),
        (np.arange(1000) % 200, False, ["0", "1"], 200),
        (np.arange(1000) % 200 + 100, True, ["1: 100 to 119"], 10),
        (np.arange(100) + 100.25, False, ["1: 100 to 109"], 10),
    ],
)
def test_codes_keep_their_own_groups_and_amounts_go_by_decile(cells, is_amount, first, count):
    labels = list(by_column(pd.Series(cells), is_amount).categories)
    assert (labels[: len(first)], len(labels)) == (first, count)


def test_a_column_of_ids_is_refused_as_groups():
    with pytest.raises(ByroadError, match="3,000 different values"):
        by_column(pd.Series(np.arange(3000).astype(str), name="id"), False)


def test_rows_valued_without_their_dates_are_noted(known, new):
    model = byroad.RoadBoost(toys.town(1)[0]).fit(known[["area", "sold", "geometry"]][:80], known["price"][:80])
    renamed, gaps = new.rename(columns={"sold": "day"}), new.assign(sold=new["sold"].where(new.index >= 7))
    assert "no 'sold' were valued at the last training date: 200 of 200" in str(byroad.evaluate(model, renamed))
    assert "7 of 200" in str(byroad.evaluate(model, gaps))


def test_a_measure_that_just_misses_its_range_does_not_print_as_its_limit():
    assert [ratio_in_words("prd", each) for each in (1.0302, 1.0298, 1.03, 1.04)] == [
        "1.0302",
        "1.030",
        "1.030",
        "1.040",
    ]
