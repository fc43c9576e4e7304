import shlex
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import toys
from commands import refusal, run

import byroad


@pytest.fixture(autouse=True)
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toys.roads(*toys.block_lines()).to_parquet("roads.parquet")
    homes = toys.town(200)[1].to_crs(4326)
    table = pd.DataFrame(homes.drop(columns="geometry")).assign(lon=homes.geometry.x, lat=homes.geometry.y)
    table = table.assign(id=[f"{row:04}" for row in range(200)], owner=[f"Secret {row}" for row in range(200)])
    table["date"] = pd.Timestamp("2022") + pd.to_timedelta(np.arange(200) * 7 % 900, "D")
    table.to_csv("sales.csv", index=False)
    return table


def line(*more, target="price", kind="knn"):
    return "fit", "sales.csv", "--roads", "roads.parquet", "--target", target, "-o", "m.byroad", "--model", kind, *more


def test_fit_says_what_it_read_left_out_and_chose(sales):
    sales.loc[0, "price"], sales.loc[1, "lon"] = np.nan, np.nan
    sales.to_csv("sales.csv", index=False)
    outcome = run(*line())
    model = byroad.load("m.byroad")
    assert outcome.out == ""
    assert "Read 200 rows" in outcome.err
    assert "Left out 2 of 200 rows: 1 no coordinates, 1 no target value" in outcome.err
    assert f"n_neighbors={model.fitted_.n_neighbors}" in outcome.err
    assert f"MAE {model.calibration_.mae:,.0f}" in outcome.err
    assert "Try: --model boost --features area" in outcome.err


def test_the_command_gives_the_librarys_model():
    run(*line(target="PRICE"))
    points = byroad.read_points("sales.csv")
    model = byroad.RoadKNN(byroad.read_network("roads.parquet")).fit(points, points.price)
    np.testing.assert_array_equal(byroad.load("m.byroad").predict(points), model.predict(points))


def test_boost_is_the_default_and_all_features_are_the_safe_ones(sales):
    sales.assign(rate=sales.price / sales.area).to_csv("sales.csv", index=False)
    said = run("fit", "sales.csv", "--roads", "roads.parquet", "--target", "price", "-o", "m", "--features", "all").err
    model = byroad.load("m")
    assert (type(model), model.attributes_, model.date_) == (byroad.RoadBoost, ["area"], "date")
    assert "id (ids); owner (free text); rate (with area, it gives the target away)" in said
    assert "price index" in said.lower()


def test_the_suggested_options_work_as_printed(sales):
    sales.rename(columns={"area": "area, m²"}).to_csv("sales.csv", index=False)
    run(*line(*shlex.split(run(*line()).err.partition("Try: ")[2].splitlines()[0])))
    assert byroad.load("m.byroad").attributes_ == ["area, m²"]


def test_kriging_takes_a_smoothness():
    run(*line("--smoothness", "2", kind="kriging"))
    assert byroad.load("m.byroad").smoothness == 2


def test_columns_that_were_not_chosen_stay_out_of_the_model_file():
    said = run(*line("--features", "area", "--id", "ID")).err
    with ZipFile("m.byroad") as archive:
        assert not any(b"Secret" in archive.read(name) for name in archive.namelist())
    comparables = byroad.load("m.byroad").comparables(byroad.read_points("sales.csv")[7:8], 1)
    assert (comparables["id"].item(), "area" in comparables) == ("0007", True)
    assert "learns from location alone" in said


def test_held_out_rows_come_as_typed_and_give_the_stated_error(sales):
    sales.loc[3, "area"] = 0
    sales.to_csv("sales.csv", index=False)
    run(*line("--held-out", "held.csv", "--per", "area"))
    held, typed = pd.read_csv("held.csv", dtype=str), pd.read_csv("sales.csv", dtype=str)
    pd.testing.assert_frame_equal(held[list(typed)], typed)
    prediction, residual = held.prediction.astype(float), held.residual.astype(float)
    np.testing.assert_allclose((prediction + residual).drop(3), (sales.price / sales.area).drop(3))
    assert np.isnan(prediction[3])
    assert residual.abs().mean() == pytest.approx(byroad.load("m.byroad").calibration_.mae)


def test_repeat_sales_are_noticed_and_flatter_no_error_with_or_without_a_group(sales):
    pd.concat([sales, sales[:150]]).to_csv("sales.csv", index=False)
    assert "add --group id" in run(*line()).err
    without = byroad.load("m.byroad").calibration_.mae
    assert "--group" not in run(*line("--group", "id")).err
    assert byroad.load("m.byroad").calibration_.mae == pytest.approx(without)


def test_a_sale_for_one_is_listed_by_its_id_or_row(sales):
    sales.loc[41, "price"] = 1
    sales.to_csv("sales.csv", index=False)
    assert "1 of 200 rows for a nominal price (1): row 42." in run(*line()).err
    assert "id 0041: 1, where" in run(*line("--id", "id", "--keep-suspects")).err


def test_the_kind_and_unit_are_kept_in_the_file(sales):
    assert "Taking price as" not in run(*line("--kind", "measurement", "--unit", "µg/m³")).err
    target = byroad.load("m.byroad").schema_.target
    assert (target.name, target.kind, target.unit) == ("price", "measurement", "µg/m³")


def test_a_model_that_has_learned_nothing_says_so(sales):
    sales.assign(price=np.random.default_rng(0).lognormal(0, 2, len(sales))).to_csv("sales.csv", index=False)
    assert "no better than the median" in run(*line()).err


def test_one_row_is_enough_for_a_model_with_no_known_error(sales):
    sales[:1].to_csv("sales.csv", index=False)
    assert "error is unknown" in run(*line()).err
    assert byroad.load("m.byroad").predict(toys.points((5, 5))) == pytest.approx(sales.price[0])


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["-o", "sales.csv"], "also an input"),
        (["-o", "roads.parquet"], "also an input"),
        (["-o", "nowhere/m.byroad"], "no folder"),
        (["--held-out", "sales.csv"], "also an input"),
        (["--held-out", "held.doc"], "format of held.doc"),
        (["-o", "m.csv", "--held-out", "./m.csv"], "its own file"),
    ],
)
def test_outputs_are_checked_before_anything_is_read(more, message):
    assert message in refusal(*line(*more, target="no such column"))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--target", "prices"], "Did you mean 'price'?"),
        (["--target", "owner"], "must be numeric"),
        (["--features", "area,roms"], "no column 'roms'"),
        (["--x", "lat", "--y", "lon"], "swapped"),
        (["--roads", "missing.gpkg"], "missing.gpkg"),
        (["--model", "forest"], "kriging"),
        (["--smoothness", "2"], "--model kriging"),
    ],
)
def test_bad_input_gets_one_line_and_no_model(more, message, tmp_path):
    assert message in refusal(*line(*more))
    assert not (tmp_path / "m.byroad").exists()


@pytest.mark.parametrize(("points", "city"), [("antwerp-listings.csv", "antwerp"), ("kc_house_data.csv", "seattle")])
def test_published_files_fit_as_they_are(real_data, points, city):
    files = real_data / "as-published" / points, "--roads", real_data / city / "roads.parquet"
    run("fit", *files, "--target", "price", "--features", "all", "--id", "id", "--model", "knn", "-o", "m.byroad")
    training = byroad.load("m.byroad").training_
    assert len(training) == {"antwerp": 167, "seattle": 200}[city]
    assert "bedrooms" in training.places.table
