import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toys
from commands import refusal, run
from sklearn.base import clone

import byroad
from byroad import ByroadError
from byroad.evaluation.task import prepare

OLD = Path(__file__).parents[1] / "io" / "saved_models" / "format1_commands"
NETWORK, HOMES = toys.town(120, side=5)
HOMES = HOMES.assign(
    id=[f"{row:03}" for row in range(120)],
    home=np.arange(120) % 100,
    date=pd.date_range("2020-01-13", periods=120, freq="31D"),
    price=HOMES.price.round(),
)
OPTIONS = shlex.split("--model knn --target price --per area --features area --date date --group home --id id")
READING = shlex.split("--x e --y n --crs EPSG:32631 --decimal comma --date-order mdy")


def write(rows, path):
    """In ways that only the options settle."""
    table = pd.DataFrame(rows).assign(e=rows.geometry.x.round(2), n=rows.geometry.y.round(2)).drop(columns="geometry")
    table.to_csv(path, sep=";", decimal=",", date_format="%m/%d/%Y", index=False)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, homes = tmp_path_factory.mktemp("refit"), HOMES.copy()
    toys.roads(*toys.block_lines(5)).to_parquet(folder / "roads.parquet")
    homes.loc[[5, 110], "price"] = np.nan
    for name, rows in {"first": homes[:90], "later": homes[80:], "all": homes}.items():
        table = write(rows, folder / f"{name}.csv")
        run("fit", table, "--roads", folder / "roads.parquet", *OPTIONS, *READING, "-o", folder / f"{name}.byroad")
    return folder


@pytest.mark.parametrize("table", ["later", "all"])
def test_adding_rows_gives_the_model_of_the_whole_table(folder, table, tmp_path):
    said = run("refit", folder / "first.byroad", folder / f"{table}.csv", "-o", tmp_path / "next.byroad").err
    found, whole = byroad.load(tmp_path / "next.byroad"), byroad.load(folder / "all.byroad")
    assert "Added 29 rows to the model's 89" in said
    assert (found.schema_, found.settings_) == (whole.schema_, whole.settings_)
    assert (found.training_.left_out, found.training_.n_rows) == ({"no target value": 2}, 120)
    tables = [
        each.training_.places.table.assign(home=each.training_.places.groups.to_numpy()) for each in (found, whole)
    ]
    pd.testing.assert_frame_equal(*(each.sort_index() for each in tables), check_dtype=False)
    pd.testing.assert_frame_equal(found.predict_table(HOMES[:9]), whole.predict_table(HOMES[:9]))


def test_the_same_rows_again_change_nothing_and_the_file_may_be_its_own_output(folder, tmp_path):
    path = shutil.copy(folder / "all.byroad", tmp_path)
    assert "Added 0 rows" in run("refit", path, folder / "later.csv", "-o", path).err
    found, before = byroad.load(path), byroad.load(folder / "all.byroad")
    assert found.training_.left_out == before.training_.left_out
    np.testing.assert_array_equal(found.held_out_predictions(), before.held_out_predictions())


def test_an_old_file_is_upgraded_once_and_for_all(tmp_path, caplog):
    run("refit", OLD / "knn-per.byroad", "-o", tmp_path / "new.byroad")
    caplog.clear()
    found = byroad.load(tmp_path / "new.byroad").predict(byroad.read_points(OLD / "new.csv"))
    assert "refit" not in caplog.text
    np.testing.assert_allclose(found, pd.read_csv(OLD / "expected.csv").query("model == 'knn-per'").prediction)


@pytest.mark.parametrize("name", ["knn-per", "knn-per-unkept"])
def test_an_old_file_takes_new_rows_per_unit_and_knows_its_own(name, tmp_path):
    old, new = pd.read_csv(OLD / "sales.csv").drop(30), pd.read_csv(OLD / "new.csv")
    pd.concat([old[:40], new]).to_csv(tmp_path / "more.csv", index=False)
    training = byroad.refit(OLD / f"{name}.byroad", tmp_path / "more.csv").training_
    np.testing.assert_allclose(np.sort(training.values[training.rows >= 80]), np.sort(new.price / new.area))


def test_missing_columns_and_other_units_are_refused(folder, tmp_path):
    for rows, message in [
        (HOMES.drop(columns="price"), "lack 'price'"),
        (HOMES.drop(columns="home"), "lack 'home'"),
        (HOMES.drop(columns="date"), "lack 'date'"),
        (HOMES.assign(price=HOMES.price * 1000), "same units"),
    ]:
        assert message in refusal(
            "refit", folder / "first.byroad", write(rows, tmp_path / "x.csv"), "-o", tmp_path / "y"
        )
    assert not (tmp_path / "y").exists()


def test_twins_count_once_each_and_the_given_model_stays_as_it_is():
    X, y = HOMES[["area", "geometry"]], HOMES.price.to_numpy()
    model, rows = byroad.RoadKNN(NETWORK, n_neighbors=3).fit(X[:50], y[:50]), [48, 49, 49, 50, 50]
    later = byroad.refit(model, X.iloc[rows].to_crs(4326), y[rows])
    assert (len(model.training_), later.n_neighbors) == (50, 3)
    assert sorted(later.training_.values) == sorted(y[[*range(50), 49, 50, 50]])
    assert sorted(later.training_.places.table.index) == list(range(53))
    with pytest.raises(ByroadError, match="new values as y"):
        byroad.refit(model, X)


def test_set_aside_rows_stay_counted_and_ids_match_however_they_were_read(folder, tmp_path):
    homes = HOMES.assign(id=["A", *range(1, 120)]).astype({"id": str})
    homes.loc[[7, 100], "price"] = 1
    first, options = write(homes[:90], tmp_path / "first.csv"), ["--model", "knn", "--target", "price", "--id", "id"]
    run("fit", first, "--roads", folder / "roads.parquet", *options, *READING, "-o", tmp_path / "model")
    training = byroad.refit(tmp_path / "model", write(homes[80:], tmp_path / "later.csv")).training_
    assert (len(training), training.left_out, training.n_rows) == (118, {"nominal price": 2}, 120)


def test_the_first_fits_conditions_choose_among_the_new_rows(folder, tmp_path):
    first = byroad.read_points(folder / "first.csv", x="e", y="n", crs=toys.CRS, decimal="comma")
    training = prepare(first, "price", ["area"], where="area>=100").gather(NETWORK)
    byroad.save(byroad.RoadKNN(NETWORK).fit_training(training), tmp_path / "model")
    areas = byroad.refit(tmp_path / "model", folder / "later.csv").training_.places.table.area
    assert sorted(areas) == sorted(HOMES.drop([5, 110]).query("area >= 100")["area"])
    assert (
        byroad.refit(tmp_path / "model", folder / "later.csv", where="area>0").training_.places.table.area.min() < 100
    )


def test_roadboost_takes_a_plain_table_of_new_rows_but_not_in_other_units():
    table = pd.DataFrame(HOMES[["area", "price"]]).join(HOMES.get_coordinates())
    model = byroad.RoadBoost(NETWORK).fit(table[["x", "y", "area"]][:60], table["price"][:60])
    later, whole = byroad.refit(model, table[50:]), clone(model).fit(table[["x", "y", "area"]], table["price"])
    np.testing.assert_array_equal(later.predict(HOMES[:5].assign(area=99)), whole.predict(HOMES[:5].assign(area=99)))
    with pytest.raises(ByroadError, match=r"'area'.*allow_unlike"):
        byroad.refit(model, table[60:].assign(area=table["area"] * 10.76))


def test_rows_that_came_through_a_spreadsheet_are_not_added_twice():
    first = prepare(HOMES[:90], "price", id="id")
    model = byroad.RoadKNN(NETWORK).fit_training(first.gather(NETWORK))
    again = HOMES.assign(id=HOMES.id.astype(int), geometry=HOMES.translate(0.9, 0.9))
    training = byroad.refit(model, again).training_
    assert len(training) == len(set(training.groups)) == 120


@pytest.mark.parametrize("name", ["boost", "kriging"])
def test_an_old_file_with_attributes_and_dates_takes_new_rows_once(name):
    new = pd.read_csv(OLD.parent / "new.csv").assign(price=400_000)
    model = byroad.refit(OLD.parent / f"{name}.byroad", new)
    assert len(model.training_) == len(byroad.refit(model, new).training_) == 86


def test_nominal_prices_of_an_old_file_are_named_on_opening_and_go_with_refit(tmp_path, monkeypatch, caplog):
    model = byroad.RoadKNN(NETWORK).fit(HOMES, HOMES.price.mask(HOMES.index < 20, 1), keep_suspects=True)
    model.training_ = replace(model.training_, schema=replace(model.schema_, keep_suspects=False))
    byroad.save(model, tmp_path / "old.byroad")
    monkeypatch.setattr(byroad.RoadKNN, "revision", 99)
    assert len(byroad.load(tmp_path / "old.byroad").training_) == 120
    assert "20 of the model's rows hold nominal prices" in caplog.text
    assert len(byroad.refit(tmp_path / "old.byroad", HOMES[20:]).training_) == 100
