import io
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import toys
from commands import attempt, refusal, run

import byroad
from byroad.evaluation.task import prepare
from byroad.io.tables import source

# pandas, which reads the workbooks back, leaves this to calamine; no written sheet has merged cells.
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells:DeprecationWarning:pandas")

OWN = ["prediction", "lower", "upper", "status", "reason", "access_distance", "nearest_distance"]
AS_TYPED = {"dtype": str, "keep_default_na": False}


@pytest.fixture(scope="module")
def town():
    network, homes = toys.town(200)
    rng = np.random.default_rng(1)
    homes["zone"] = rng.choice(["020", "120"], len(homes))
    homes["sold"] = pd.Timestamp(2023, 1, 1) + pd.to_timedelta(rng.integers(0, 700, len(homes)), "D")
    homes["price"] *= np.where(homes["zone"] == "120", 2, 1) * np.where(homes["sold"] > "2024", 1.5, 1)
    return network, homes


@pytest.fixture(scope="module")
def knn(town, tmp_path_factory):
    network, homes = town
    path = tmp_path_factory.mktemp("models") / "knn.byroad"
    byroad.save(byroad.RoadKNN(network).fit(homes, homes["price"]), path)
    return path


@pytest.fixture(scope="module")
def boost(town, tmp_path_factory):
    network, homes = town
    path = tmp_path_factory.mktemp("models") / "boost.byroad"
    byroad.save(byroad.RoadBoost(network).fit(homes, homes["price"]), path)
    return path


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(source, "BATCH_ROWS", 4)
    monkeypatch.setattr(source, "HEAD_ROWS", 2)


def places(count=12, **columns):
    """Rows along the town's diagonal, in longitude and latitude."""
    along = toys.points(*(np.linspace(10, 690, count)[:, None] + [0, 7])).to_crs(4326).geometry
    return pd.DataFrame({"lon": along.x, "lat": along.y, **columns})


def saved(rows, folder, name="new.csv", **options):
    rows.to_csv(folder / name, index=False, **options)
    return folder / name


def printed(*arguments):
    return pd.read_csv(io.StringIO(run("predict", *arguments).out))


def test_predictions_are_those_of_the_library(knn, tmp_path):
    new = saved(places(), tmp_path)
    expected = byroad.load(knn).predict_table(byroad.read_points(new), 0.5, statistic="mean")
    found = printed(knn, new, "--level", 0.5, "--statistic", "mean")
    pd.testing.assert_frame_equal(found[OWN], expected.assign(reason=np.nan), check_dtype=False, rtol=1e-12)


def test_every_row_comes_back_in_order_as_typed(knn, tmp_path, small_batches):
    rows = places(id=[f"12345678901234567{n:02}" for n in range(12)], zip="02134", price="$1,250.00", note=" N/A")
    rows.loc[2, "lon"], rows.loc[7, "lat"] = np.nan, 10.0
    new = saved(rows, tmp_path)
    assert "10 ok, 1 off_network, 1 no_coordinates" in run("predict", knn, new, "-o", tmp_path / "out.csv").err
    out = pd.read_csv(tmp_path / "out.csv", **AS_TYPED)
    pd.testing.assert_frame_equal(out.drop(columns=OWN), pd.read_csv(new, **AS_TYPED))
    assert out.loc[[2, 7], ["prediction", "status"]].to_numpy().tolist() == [
        ["", "no_coordinates"],
        ["", "off_network"],
    ]


@pytest.mark.parametrize("extension", ["xlsx", "parquet", "gpkg", "geojson"])
def test_typed_format_gets_numbers_as_numbers_and_codes_as_text(knn, tmp_path, small_batches, extension):
    rows = places(id="1234567890123456789", zip=["98115"] * 11 + ["02134"], rooms=[3] * 11 + [2.5], note="=1+1")
    rows["price"] = "250.000"
    rows.loc[:3, "lon"] = np.nan
    new, out = saved(rows, tmp_path), tmp_path / f"out.{extension}"
    run("predict", knn, new, "-o", out)
    readers = {"xlsx": lambda path: pd.read_excel(path, engine="calamine", dtype=object), "parquet": pd.read_parquet}
    back = readers.get(extension, gpd.read_file)(out)
    kept = ["id", "zip", "rooms", "note", "price"]
    assert back[kept].to_numpy().tolist() == rows[kept].to_numpy().tolist()
    np.testing.assert_allclose(back["prediction"].astype(float), printed(knn, new)["prediction"])


@pytest.mark.parametrize("extension", ["csv", "parquet", "gpkg"])
def test_polygons_keep_their_shapes(knn, tmp_path, extension):
    centres = toys.points((110, 220), (430, 310))
    centres.assign(geometry=centres.buffer(4)).to_file(tmp_path / "parcels.gpkg")
    run("predict", knn, tmp_path / "parcels.gpkg", "-o", tmp_path / f"out.{extension}")
    back = byroad.read_points(tmp_path / f"out.{extension}", crs=toys.CRS)
    assert back.geom_equals_exact(centres.buffer(4), 1e-6).all()
    np.testing.assert_allclose(back["prediction"], byroad.load(knn).predict(back))


def test_input_column_named_like_a_result_is_kept(knn, tmp_path):
    outcome = run("predict", knn, saved(places(Status="sold", byroad_status="old"), tmp_path))
    row = pd.read_csv(io.StringIO(outcome.out)).iloc[0]
    assert row[["Status", "byroad_status", "byroad_byroad_status"]].tolist() == ["sold", "old", "ok"]
    assert "called byroad_byroad_status" in outcome.err


def test_neither_input_is_overwritten(knn, tmp_path):
    new = saved(places(), tmp_path)
    assert "also an input" in refusal("predict", knn, new, "-o", new)
    assert "also an input" in refusal("predict", knn, new, "-o", knn)


def test_rows_off_the_network_are_judged_over_the_whole_file(knn, tmp_path, small_batches):
    rows = places(40)
    rows.loc[:15, "lat"] += 0.1
    assert (printed(knn, saved(rows, tmp_path))["status"] == "off_network").sum() == 16
    rows.loc[30:, "lat"] += 0.1
    assert "26 of 40 points" in refusal("predict", knn, saved(rows, tmp_path), "-o", tmp_path / "out.gpkg")
    assert not (tmp_path / "out.gpkg").exists()


def test_swapped_coordinates_are_named_and_nothing_is_printed(knn, tmp_path):
    outcome = attempt("predict", knn, saved(places(), tmp_path), "--x", "lat", "--y", "lon")
    assert (outcome.code, outcome.out) == (1, "")
    assert "swapped" in outcome.err


def test_max_access_moves_the_edge_of_the_network(knn, tmp_path):
    toys.points((100, 100), (350, -300), (350, -1500)).to_parquet(new := tmp_path / "new.parquet")
    assert printed(knn, new)["prediction"].notna().tolist() == [True, True, False]
    assert printed(knn, new, "--max-access", 2000)["prediction"].notna().all()
    assert printed(knn, new, "--max-access", 100)["prediction"].notna().tolist() == [True, False, False]


def test_attributes_are_read_alike_in_any_batch_and_alone(boost, tmp_path, small_batches):
    # Only the last row shows that the zones are codes, that the day comes first, and which mark is decimal.
    clean = places(area=[95.125] * 11 + [95.5], zone=["120"] * 11 + ["020"], sold=["2024-02-01"] * 11 + ["2024-02-13"])
    expected = byroad.load(boost).predict(byroad.read_points(saved(clean, tmp_path)))
    typed = clean.assign(sold=["01/02/2024"] * 11 + ["13/02/2024"]).rename(columns=str.upper)
    european = saved(typed, tmp_path, sep=";", decimal=",")
    np.testing.assert_allclose(printed(boost, european)["prediction"], expected)
    np.testing.assert_allclose(printed(boost, saved(clean[:1], tmp_path))["prediction"], expected[:1])
    alone = saved(typed[:1], tmp_path)
    assert "--date-order" in refusal("predict", boost, alone)
    np.testing.assert_allclose(printed(boost, alone, "--date-order", "dmy")["prediction"], expected[:1])


def test_as_of_dates_the_rows_that_have_none(boost, tmp_path):
    rows = places(area=95, zone="120")
    dated = printed(boost, saved(rows.assign(sold="2023-03-01"), tmp_path))["prediction"]
    assert printed(boost, saved(rows, tmp_path), "--as-of", "2023-03-01")["prediction"].equals(dated)
    assert (printed(boost, saved(rows, tmp_path))["prediction"] > dated).all()


def test_missing_or_unreadable_attributes_are_named(boost, tmp_path):
    assert "needs 'area', 'zone'" in refusal("predict", boost, saved(places(), tmp_path))
    assert "numbers in 'area'" in refusal("predict", boost, saved(places(area="big", zone="120"), tmp_path))
    stray = saved(places(area=["about 90"] + ["95"] * 11, zone="120"), tmp_path)
    assert "1 of its cells don't, such as 'about 90'" in run("predict", boost, stray).err


@pytest.mark.parametrize("per", ["area", None])
def test_only_a_divided_target_is_said_to_be_per_unit(town, tmp_path, per):
    network, homes = town
    task = prepare(homes.rename(columns={"price": "cars per day"}), "cars per day", per=per)
    byroad.save(byroad.RoadKNN(network).fit_training(task.gather(network)), tmp_path / "unit.byroad")
    said = run("predict", tmp_path / "unit.byroad", saved(places(), tmp_path)).err
    assert ("multiply them by area" in said) if per else ("multiply" not in said)


def test_a_column_in_other_units_is_refused_unless_the_user_insists(boost, tmp_path):
    new = saved(places(30, area=np.linspace(50, 200, 30) * 10.764, zone=20), tmp_path)
    assert "'area' is typically" in refusal("predict", boost, new, "-o", tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()
    outcome = run("predict", boost, new, "--allow-unlike")
    assert set(pd.read_csv(io.StringIO(outcome.out))["reason"]) == {"area: far outside the training range"}
    assert "Why extrapolated: area: far outside the training range (30)" in outcome.err


def test_even_one_cell_that_states_another_unit_is_refused(boost, tmp_path):
    model = byroad.load(boost)
    columns = tuple(replace(each, unit="sq ft") if each.name == "area" else each for each in model.schema_.columns)
    model.training_ = replace(model.training_, schema=replace(model.schema_, columns=columns))
    with pytest.raises(byroad.ByroadError, match="'area' is in m², but the model was fitted on sq ft"):
        byroad.predict_file(model, saved(places(1, area="100 m²", zone="120"), tmp_path))
    assert byroad.predict_file(model, saved(places(1, area="100 ft²", zone="120"), tmp_path)) == {"ok": 1}


def test_a_date_under_another_name_gets_the_last_word(boost, tmp_path):
    new = saved(places(area=95, zone="120", sale_date="15/03/2023"), tmp_path)
    assert "Rename 'sale_date' to 'sold'" in run("predict", boost, new).err.splitlines()[-1]
    assert "sale_date" not in run("predict", boost, new, "--as-of", "2023-03-15").err


def test_a_homes_own_sale_counts_by_its_id_unless_history_is_off(town, tmp_path):
    network, homes = town
    homes = homes.assign(parcel=np.arange(200) + 10**7, price=homes["price"].mask(homes.index == 0, 1.5e6))
    model = byroad.RoadKNN(network, 3, "uniform").fit_training(prepare(homes, "price", id="parcel").gather(network))
    byroad.save(model, tmp_path / "m.byroad")
    moved = homes[:1].translate(3, 0).to_crs(4326)  # geocoded anew, so only the id tells which home it is
    new = saved(pd.DataFrame({"lon": moved.x, "lat": moved.y, "PARCEL": "010000000"}), tmp_path)
    assert printed(tmp_path / "m.byroad", new, "--no-own-history")["prediction"][0] == pytest.approx(
        model.held_out_predictions()[0]
    )
    assert printed(tmp_path / "m.byroad", new)["prediction"][0] > 1.2 * model.held_out_predictions()[0]


def test_chance_above_is_a_half_at_the_prediction(knn, tmp_path):
    new = saved(places(1), tmp_path)
    assert printed(knn, new, "--above", printed(knn, new)["prediction"][0])["chance_above"][0] == pytest.approx(
        0.5, 0.3
    )
