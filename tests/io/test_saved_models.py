"""Files that earlier code wrote, and the keys that later code must go on reading."""

import json
from dataclasses import fields
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import byroad
from byroad.io.model_file.archive import open_model_file
from byroad.io.model_file.given import Given, Roads, Rows
from byroad.models.columns.schema import Column, Schema, Target
from byroad.models.registry import KINDS
from byroad.network.build.pipeline import BuildSummary
from byroad.network.classes.roles import Frontage, Kind, Roles

SAVED = Path(__file__).parent / "saved_models"
COMMANDS, PRESENT = SAVED / "format1_commands", SAVED / "format2"
KEYS = {
    Given: "roads rows schema options chosen",
    Roads: "crs source_crs xy edge_first edge_last edge_nodes edge_row attributes max_access copies "
    "frontage kind level summary",
    BuildSummary: "rows scheme dropped gaps_closed",
    Rows: "table values groups xy edge offset access numbers n_given left_out homes",
    Schema: "columns target date group id reading keep_suspects header where",
    Column: "name kind levels unit range",
    Target: "name kind unit per",
}


def expected(folder, name):
    return pd.read_csv(folder / "expected.csv").query("model == @name").reset_index(drop=True)


@pytest.mark.parametrize("part", KEYS, ids=lambda part: part.__name__)
def test_what_the_user_gave_keeps_its_documented_keys(part):
    """A new key needs a default. Any other change needs a new format, and an upgrade step."""
    assert {each.name for each in fields(part)} == set(KEYS[part].split())
    page = (Path(__file__).parents[2] / "docs" / "reference" / "model-files.md").read_text("utf-8")
    assert [key for key in KEYS[part].split() if f"`{key}`" not in page] == []


def test_the_whole_network_is_among_those_keys_with_the_same_codes():
    stored = {each.name for part in (byroad.Network, Roles) for each in fields(part) if each.init}
    assert stored - {"roles"} == set(KEYS[Roads].split())
    assert [Frontage(code).name for code in range(3)] == ["STREET", "MOTORWAY", "NONE"]
    kinds = "UNKNOWN MOTORWAY PRIMARY SECONDARY TERTIARY LOCAL SERVICE PATH FERRY"
    assert " ".join(Kind(code).name for code in range(9)) == kinds


@pytest.mark.parametrize("path", sorted(PRESENT.glob("*.byroad")), ids=lambda path: path.stem)
def test_predictions_change_only_with_the_revision(path):
    """If this fails after a change that you meant, raise the estimator's `revision` and run format2/write.py."""
    opened, before = open_model_file(path), expected(PRESENT, path.stem)
    with ZipFile(path) as archive:
        assert json.loads(archive.read("byroad.json"))["revision"] == opened.estimator.revision
    assert opened.model is not None
    new = byroad.read_points(PRESENT / "new.csv", crs="EPSG:32631")
    found = opened.model.predict_table(new).drop(columns="reason", errors="ignore")
    pd.testing.assert_frame_equal(found, before[list(found)], check_dtype=False, rtol=1e-5)
    if "boost" not in path.stem:  # RoadBoost's training amplifies the rounding that differs between processors
        again = opened.given.fit(opened.estimator, opened.network)
        np.testing.assert_allclose(again.predict(new), before.prediction, rtol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_files_of_format_1_are_fitted_again_from_all_their_rows(kind, caplog):
    model, before = byroad.load(SAVED / f"{kind}.byroad"), expected(SAVED, kind)
    assert "byroad refit" in caplog.text
    assert (len(model.training_), model.schema_.id, model.schema_.target.name) == (80, "id", "price")
    found = model.predict(byroad.read_points(SAVED / "new.csv"))
    if kind == "boost":
        assert (model.date_, model.attributes_) == ("date", ["area", "rooms", "kind"])
        assert ((before.lower < found) & (found < before.upper)).all()
    else:
        np.testing.assert_allclose(found, before.prediction, rtol=1e-5)


@pytest.mark.parametrize("name", ["knn-per", "knn-per-unkept", "kriging-smooth"])
def test_files_from_the_first_releases_command_open_whole(name):
    model, sales = byroad.load(COMMANDS / f"{name}.byroad"), pd.read_csv(COMMANDS / "sales.csv")
    training, used = model.training_, sales.drop([3, 9, 20])
    found = model.predict(byroad.read_points(COMMANDS / "new.csv"))
    np.testing.assert_allclose(found, expected(COMMANDS, name).prediction, rtol=1e-4)
    assert training.left_out == {"no coordinates": 1, "off the network": 1, "no target value": 1}
    assert (training.rows.tolist(), training.n_rows) == (used.index.tolist(), 80)
    assert (model.network.summary.scheme, model.network.roles.kind.max()) == ("OpenStreetMap", Kind.PATH)
    assert model.schema_.target.label == ("price per area" if "per" in name else "price")
    if name != "knn-per-unkept":
        assert training.groups.tolist() == pd.factorize(used.home)[0].tolist()
    if name == "knn-per":
        assert (model.schema_.id, model.schema_.date, model.schema_.target.per) == ("id", "date", "area")
        assert training.places.table.index.tolist() == used.id.tolist()
