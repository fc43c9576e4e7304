import json
import math

import pandas as pd
import pytest
import toys
from commands import refusal, run

import byroad

HOSTILE = "</script><b>[red]$x$"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explain")
    roads, homes = toys.town(150)
    homes = homes.assign(date=pd.date_range("2020-01-01", periods=150, freq="W"))
    homes.index = pd.Index([f"{HOSTILE}{row}" for row in range(150)], name="ref")
    target = homes.pop("price").rename(HOSTILE)
    for name, estimator in (("knn", byroad.RoadKNN(roads, n_neighbors=12)), ("boost", byroad.RoadBoost(roads))):
        byroad.save(estimator.fit(homes, target), folder / f"{name}.byroad")
    spot = toys.points((320, 290)).to_crs(4326).geometry[0]
    (folder / "new.csv").write_text(f"ref,lon,lat,area\n007,{spot.x},{spot.y},80\n7,{spot.x},{spot.y},160\n")
    return folder, f"{spot.x},{spot.y}"


def test_knn_explanation_adds_up_to_the_prediction(files):
    folder, at = files
    answer = json.loads(run("explain", folder / "knn.byroad", "--at", at, "--json").out)
    assert sum(each["weight"] * each["value"] for each in answer["comparables"]) == pytest.approx(answer["prediction"])
    first = answer["comparables"][0]
    assert first["route"][0] == [answer["lon"], answer["lat"]]
    assert first["route"][-1] == [first["lon"], first["lat"]]
    assert "Further neighbours" in run("explain", folder / "knn.byroad", "--at", at).out


def test_boost_contributions_combine_to_the_prediction_of_the_chosen_row(files):
    folder, at = files
    answer = json.loads(run("explain", folder / "boost.byroad", folder / "new.csv", "--row", "007", "--json").out)
    parts = answer["contributions"]
    assert answer["attributes"] == {"area": 80}
    assert list(parts["parts"]) == ["location", "time", "own_history", "area"]
    assert parts["base"] * math.prod(parts["parts"].values()) == pytest.approx(answer["prediction"])
    same = json.loads(run("explain", folder / "boost.byroad", "--at", at, "--set", "area=80", "--json").out)
    assert same["prediction"] == pytest.approx(answer["prediction"])
    other = run("explain", folder / "boost.byroad", folder / "new.csv", "--row", "7", "--set", "AREA=80", "--json")
    assert json.loads(other.out)["prediction"] == answer["prediction"]


def test_users_text_stays_text_in_the_terminal_and_on_the_page(files, tmp_path):
    folder, at = files
    assert HOSTILE in run("explain", folder / "boost.byroad", "--at", at, "-o", tmp_path / "page.html").out
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;/script&gt;&lt;b&gt;" in page
    assert "<b>" not in page


def test_a_place_that_cannot_be_explained_gets_a_message(files):
    folder, at = files
    model = folder / "knn.byroad"
    assert "either --at" in refusal("explain", model)
    assert "longitude and a latitude" in refusal("explain", model, "--at", "Main Street")
    assert "swapped" in refusal("explain", model, "--at", ",".join(at.split(",")[::-1]))
    assert "too far from every road" in refusal("explain", model, "--at", "10,10")
    assert "0 rows have '9'" in refusal("explain", model, folder / "new.csv", "--row", "9")
    assert "location alone" in refusal("explain", model, "--at", at, "--set", "area=3")


def test_a_place_may_be_given_in_another_crs(files):
    x, y = toys.points((320, 290)).get_coordinates().iloc[0]
    line = "explain", files[0] / "knn.byroad", "--at"
    assert run(*line, f"{x},{y}", "--crs", toys.CRS).out == run(*line, files[1]).out


def test_the_value_builds_up_from_the_parts_that_change_it(files):
    def parts(*changes):
        lines = run("explain", files[0] / "boost.byroad", "--at", files[1], *changes).out.splitlines()
        return {line.split()[0] for line in lines if len(line.split()) == 3} & {"location", "time", "area"}

    assert parts() == {"location"}
    assert parts("--set", "area=60") == {"location", "area"}


def test_a_row_is_valued_as_predict_values_it_in_any_letter_case(files, tmp_path):
    model, new = files[0] / "boost.byroad", tmp_path / "new.csv"
    new.write_text(f"lon,lat,AREA,Date\n{files[1]},80,2020-03-01\n")
    answer = json.loads(run("explain", model, new, "--row", "1", "--json").out)
    assert answer["date"].startswith("2020-03-01")
    assert f",{answer['prediction']!r}," in run("predict", model, new).out


def test_a_homes_own_sale_is_its_history_and_no_unlabelled_comparable(files, tmp_path):
    homes, new = toys.town(150)[1], tmp_path / "new.csv"
    lon, lat = homes.to_crs(4326).get_coordinates().iloc[3]
    new.write_text(f"ref,lon,lat,area,date\n{HOSTILE}3,{lon},{lat},{homes['area'][3]},2020-01-26\n")

    def explain(model, *options):
        return run("explain", files[0] / f"{model}.byroad", new, "--row", f"{HOSTILE}3", *options).out

    counted, unsold = (
        json.loads(explain("boost", "--json", "--as-of", "2022-01-01", *flags)) for flags in ([], ["--no-own-history"])
    )
    assert counted["date"] == "2022-01-01"
    sale = {"id": f"{HOSTILE}3", "date": "2020-01-26", "value": homes["price"][3]}
    assert (counted["history"], unsold["history"]) == ([sale | {"counts": True}], [sale | {"counts": False}])
    assert "as the mean of 2021-01-01 to 2021-12-31" in explain("boost", "--as-of", "2021/2021")
    assert "on 2020-01-26 (not counted)" in explain("boost", "--as-of", "2020-01-05")
    assert counted["id"] not in [each["id"] for each in counted["comparables"]]
    assert unsold["contributions"]["parts"]["own_history"] == 1 != counted["contributions"]["parts"]["own_history"]
    assert f"{HOSTILE}3 (its own)" in explain("knn")


def test_a_date_that_changes_nothing_is_never_passed_over_in_silence(files, tmp_path):
    (new := tmp_path / "new.csv").write_text(f"lon,lat,area,sold_on\n{files[1]},80,2020-03-01\n")
    assert "'sold_on' WERE NOT USED" in run("explain", files[0] / "boost.byroad", new, "--row", "1").err
    assert "changes nothing" in run("explain", files[0] / "knn.byroad", "--at", files[1], "--as-of", "today").err


def test_of_a_homes_several_rows_the_latest_is_valued(files, tmp_path):
    (new := tmp_path / "new.csv").write_text(
        f"ref,lon,lat,area,date\nA,{files[1]},90,2021-03-01\nA,{files[1]},80,2020-03-01\n"
    )
    outcome = run("explain", files[0] / "boost.byroad", new, "--row", "A", "--json")
    assert json.loads(outcome.out)["attributes"] == {"area": 90}
    assert "the latest, of 2021-03-01" in outcome.err


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
def test_an_assessors_wide_table_brings_no_warning_from_pandas(files, tmp_path):
    others = ",".join(f"code_{at}" for at in range(120))
    (new := tmp_path / "new.csv").write_text(f"lon,lat,area,{others}\n{files[1]},80{',1' * 120}\n")
    assert "warning" not in run("explain", files[0] / "boost.byroad", new, "--row", "1").err
