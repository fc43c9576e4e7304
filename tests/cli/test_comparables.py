import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import toys
from commands import refusal, run

import byroad
from byroad.predicting import comparables


@pytest.fixture(scope="module")
def roll(tmp_path_factory):
    """Seven subjects, of which the third has no coordinates."""
    folder = tmp_path_factory.mktemp("roll")
    roads, homes = toys.town(60)
    homes = homes.assign(Rank=np.arange(60) % 3).set_axis(pd.Index([f"s{row}" for row in range(60)], name="parcel"))
    model = byroad.RoadBoost(roads).fit(homes.drop(columns="price"), homes["price"])
    byroad.save(model, folder / "model.byroad")
    subjects = toys.town(7, seed=1)[1].drop(columns="price").assign(Rank=1).set_axis([f"00{row}" for row in range(7)])
    table = subjects.to_crs(4326).get_coordinates().set_axis(["lon", "lat"], axis=1).join(subjects[["area", "Rank"]])
    table.loc["002", ["lon", "lat"]] = np.nan
    table.rename_axis("PARCEL").to_csv(folder / "roll.csv")
    return folder / "model.byroad", folder / "roll.csv", model.comparables(subjects.drop("002"), 3)


def test_every_subject_keeps_its_id_and_gets_the_librarys_comparables(roll, tmp_path, monkeypatch):
    model, points, expected = roll
    monkeypatch.setattr(comparables, "_ROWS_AT_ONCE", 1)
    assert "no comparables" in run("comparables", model, points, "-n", 3, "-o", tmp_path / "out.csv").err
    found = pd.read_csv(tmp_path / "out.csv", dtype={"subject": str})
    assert found["subject"].is_monotonic_increasing
    assert found[found["id"].isna()][["subject", "subject_status"]].values.tolist() == [["002", "no_coordinates"]]
    found = found.dropna(subset="id")
    assert found[["subject", "id"]].values.tolist() == expected[["query", "id"]].values.tolist()
    np.testing.assert_allclose(found["adjusted_value"], expected["adjusted_value"], rtol=1e-6)
    assert ((found["adjustment_area"] > 1) == (found["subject_area"] > found["area"])).mean() > 0.9
    assert "geometry" not in found


@pytest.mark.parametrize("ending", ["gpkg", "parquet"])
def test_gis_formats_have_the_routes(roll, tmp_path, monkeypatch, ending):
    model, points, expected = roll
    monkeypatch.setattr(comparables, "_ROWS_AT_ONCE", 1)
    run("comparables", model, points, "-n", 3, "-o", path := tmp_path / f"out.{ending}")
    found = (gpd.read_parquet if ending == "parquet" else gpd.read_file)(path).dropna(subset="id")
    assert found.crs == toys.CRS
    np.testing.assert_allclose(found.length, expected["road_distance"], rtol=1e-3)


def test_the_roll_is_never_overwritten_and_an_unknown_id_is_named(roll):
    model, points, _ = roll
    refusal("comparables", model, points, "-o", points)
    assert "Did you mean 'PARCEL'" in refusal("comparables", model, points, "--id", "parcle")
