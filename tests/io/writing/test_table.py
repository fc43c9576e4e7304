import csv
import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from byroad import ByroadError, read_points
from byroad.io.writing import excel as write_excel
from byroad.io.writing.table import write_table

# pandas, which reads the workbooks back, leaves this to calamine; no written sheet has merged cells.
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells:DeprecationWarning:pandas")

HOMES = gpd.GeoDataFrame(
    {
        "fid": ["007", "007"],
        "note": ['a "b", c\nd', "Liège"],
        "price": [0.1 + 0.2, np.nan],
        "lift": [True, False],
        "sold": pd.to_datetime(["2014-05-27 00:00", "2015-02-01 12:30"]),
    },
    geometry=shapely.points([[4.41, 51.21], [4.42, 51.22]]),
    crs=4326,
)
FORMULAS = ["=1+1", "{=A1}", "@SUM(A1)", "-2+cmd|x!A0", "https://example.org", "<r><t>x</t></r>"]


@pytest.mark.parametrize("extension", ["csv", "TSV", "csv.gz", "xlsx", "parquet", "gpkg", "geojson"])
def test_table_reads_back_the_same(tmp_path, extension):
    write_table(HOMES, tmp_path / f"out.{extension}")
    pd.testing.assert_frame_equal(read_points(tmp_path / f"out.{extension}"), HOMES, check_dtype=False)


def test_other_programs_find_the_crs_and_geojson_is_in_degrees(tmp_path):
    for name in ("out.parquet", "out.gpkg", "out.geojson"):
        write_table(HOMES.to_crs(31370), tmp_path / name)
    assert gpd.read_parquet(tmp_path / "out.parquet").crs == gpd.read_file(tmp_path / "out.gpkg").crs == "EPSG:31370"
    np.testing.assert_allclose(gpd.read_file(tmp_path / "out.geojson").get_coordinates(), HOMES.get_coordinates())


@given(st.lists(st.tuples(st.text('a ,;"\r\né', max_size=5), st.floats(allow_nan=False)), min_size=1, max_size=5))
def test_csv_module_reads_back_any_text_and_number(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_table(pd.DataFrame(rows, columns=["a,b", "n"]), path)
    with path.open(newline="", encoding="utf-8") as file:
        header, *lines = csv.reader(file)
    assert (header, [(text, float(number)) for text, number in lines]) == (["a,b", "n"], rows)


def test_formula_and_long_number_stay_text_in_a_workbook(tmp_path):
    write_table(pd.DataFrame({"=A1": FORMULAS, "id": 1234567890123456789}), tmp_path / "out.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"</f>" not in sheet
    assert b"hyperlink" not in sheet
    back = pd.read_excel(tmp_path / "out.xlsx", engine="calamine", dtype=object)
    assert (back["=A1"].tolist(), back["id"][0]) == (FORMULAS, "1234567890123456789")


def test_formula_gets_an_apostrophe_in_csv_and_other_text_does_not(tmp_path, caplog):
    write_table(pd.DataFrame({"a": ["=1+1", "@SUM(A1)", "-5", "+32 475", "a=b"]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == ["a", "'=1+1", "'@SUM(A1)", "-5", "+32 475", "a=b"]
    assert "2 in all" in caplog.text


@pytest.mark.parametrize(
    ("name", "frame", "message"),
    [
        ("out.docx", HOMES, "End its name in"),
        ("out.gpkg", pd.DataFrame({"a": [1]}), "no shapes"),
        ("out.gpkg", HOMES.assign(Price=1), "Can't write"),
        ("out.xlsx", pd.DataFrame({"a": [1, 2, 3]}), "at most 2 rows"),
        ("out.xlsx", pd.DataFrame({"a": ["x" * 40_000]}), "40,000 characters"),
    ],
)
def test_table_that_a_format_cannot_hold_is_refused(tmp_path, monkeypatch, name, frame, message):
    monkeypatch.setattr(write_excel, "_MOST_ROWS", 2)
    with pytest.raises(ByroadError, match=message):
        write_table(frame, tmp_path / name)
    assert not list(tmp_path.iterdir())
