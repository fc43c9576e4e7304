import csv
import json
from datetime import time, timedelta
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest

from byroad import ByroadError, read_points
from byroad.io.tables.options import ReadOptions
from byroad.io.writing.annotating import write_beside

# pandas, which reads the workbooks back, leaves this to calamine; no written sheet has merged cells.
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells:DeprecationWarning:pandas")

OUTPUTS = ["csv", "xlsx", "parquet", "gpkg", "geojson"]
RESULTS = pd.DataFrame({"prediction": [1.5, 2.5]})
KEY = UUID("12345678-1234-5678-1234-567812345678")
TYPED = {  # a cell, its type, and how it must come out
    "decimal_id": (Decimal("1234567890123456789"), pa.decimal128(19, 0), "1234567890123456789"),
    "wide_id": (Decimal("12345678901234567890123"), pa.decimal128(38, 0), "12345678901234567890123"),
    "money": (Decimal("1250.25"), pa.decimal128(20, 2), "1250.25"),
    "hash": (2**64 - 1, pa.uint64(), "18446744073709551615"),
    "cell": (2**62 + 1, pa.uint64(), "4611686018427387905"),
    "signed": (-(2**62) - 1, pa.int64(), "-4611686018427387905"),
    "key": (KEY.bytes, pa.uuid(), str(KEY)),
    "view": ("Liège", pa.string_view(), "Liège"),
    "level": ("flat", pa.dictionary(pa.int32(), pa.string()), "flat"),
    "listed": (timedelta(hours=26), pa.duration("s"), "1 day, 2:00:00"),
    "half": (1.5, pa.float16(), "1.5"),
}


def first_row(path):
    """Read an output back with another library than byroad."""
    if path.suffix == ".csv":
        return next(csv.DictReader(path.read_text("utf-8").splitlines()))
    if path.suffix == ".xlsx":
        return pd.read_excel(path, engine="calamine", dtype=object).iloc[0].to_dict()
    if path.suffix == ".geojson":
        return json.loads(path.read_bytes())["features"][0]["properties"]
    return (pq.read_table(path) if path.suffix == ".parquet" else pyogrio.read_arrow(path)[1]).to_pylist()[0]


@pytest.fixture
def typed(tmp_path):
    columns = {name: pa.array([cell, None], kind) for name, (cell, kind, _) in TYPED.items()}
    others = {"lon": [4.4, 4.5], "lat": [51.2, 51.3], "tags": [{"a": [1]}, None], "opens": [time(9), None]}
    pq.write_table(pa.table(columns | others), tmp_path / "in.parquet")
    return tmp_path / "in.parquet"


@pytest.mark.parametrize("extension", OUTPUTS)
def test_no_column_or_digit_of_a_typed_table_is_lost(typed, extension):
    write_beside(typed, RESULTS, output := typed.with_name(f"out.{extension}"), ReadOptions())
    row = first_row(output)
    assert {name: str(row[name]) for name in TYPED} == {name: text for name, (_, _, text) in TYPED.items()}
    assert {"tags", "opens", "prediction"} <= set(row)


def test_long_ids_are_read_whole(typed):
    row = read_points(typed).iloc[0]
    for name in ("decimal_id", "wide_id", "hash", "signed", "key", "view"):
        assert row[name] == TYPED[name][2]


@pytest.mark.parametrize("extension", OUTPUTS)
def test_codes_that_look_like_numbers_come_out_as_typed(tmp_path, extension):
    codes = ["007", "-1234567890123456789012", "0x1F", "12E45", "012.50", "1234567890123456789.0"]
    names, cells = ",".join("abcdef"), ",".join(codes)
    (tmp_path / "in.csv").write_text(f"lon,lat,{names}\n4.4,51.2,{cells}\n4.5,51.3,{cells}\n")
    write_beside(tmp_path / "in.csv", RESULTS, output := tmp_path / f"out.{extension}", ReadOptions())
    assert [first_row(output)[name] for name in "abcdef"] == codes


def test_long_id_beside_an_empty_cell_of_a_workbook_gets_no_exponent(tmp_path):
    pd.DataFrame({"lon": 4.4, "lat": 51.2, "id": [123456789012, None]}).to_excel(tmp_path / "in.xlsx", index=False)
    write_beside(tmp_path / "in.xlsx", RESULTS, tmp_path / "out.csv", ReadOptions())
    assert first_row(tmp_path / "out.csv")["id"] == "123456789012"


@pytest.mark.parametrize("extension", ["gpkg", "geojson"])
def test_layer_refuses_names_that_differ_only_in_case(tmp_path, extension):
    (tmp_path / "in.csv").write_text("Name,name,lon,lat\nowner,street,4.4,51.2\nowner,street,4.5,51.3\n")
    with pytest.raises(ByroadError, match="'Name' and 'name'"):
        write_beside(tmp_path / "in.csv", RESULTS, tmp_path / f"out.{extension}", ReadOptions())


def test_coordinates_that_are_codes_keep_their_row_in_geojson(tmp_path):
    (tmp_path / "in.csv").write_text("lon,lat\n4.4,51.2\n4.5,51.3\n-999,-999\n")
    write_beside(tmp_path / "in.csv", pd.DataFrame({"prediction": [1, 2, 3]}), tmp_path / "o.geojson", ReadOptions())
    last = json.loads((tmp_path / "o.geojson").read_text())["features"][2]
    assert (last["geometry"], last["properties"]["lat"]) == (None, -999)
