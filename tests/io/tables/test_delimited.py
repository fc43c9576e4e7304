import csv
import gzip
import io
import os
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byroad import ByroadError, read_points
from byroad.io.tables import delimited, source
from byroad.io.tables.formats import open_table

CLEAN = """\
name,lon,lat,price,lift,sold
Café de Liège,4.4012,51.2111,1250.5,true,2014-05-27
"Huis, rood",4.4021,51.2125,215000,false,2015-02-01
't Zand,4.4033,51.2139,,true,2014-12-09
"""
EUROPEAN = """\
name;lon;lat;price;lift;sold
Café de Liège;4,4012;51,2111;1.250,50 €;t;27/05/2014
Huis, rood;4,4021;51,2125;215.000,00 €;f;01/02/2015
't Zand;4,4033;51,2139;N/A;t;09/12/2014
"""
AMERICAN = """\
name,lon,lat,price,lift,sold
Café de Liège,4.4012,51.2111,"$1,250.50",Yes,20140527T000000
"Huis, rood",4.4021,51.2125,"$215,000.00",No,20150201T000000
't Zand,4.4033,51.2139,#N/A,Yes,20141209T000000
"""
HEADER, FIRST, *REST = CLEAN.splitlines(keepends=True)
SAVED = {
    "semicolons and decimal commas": EUROPEAN.encode(),
    "dollars and compact dates": AMERICAN.encode(),
    "tabs": EUROPEAN.replace(";", "\t").encode(),
    "a space before quotes": "".join(
        ", ".join(f'"{cell}"' for cell in row) + "\n" for row in csv.reader(io.StringIO(CLEAN))
    ).encode(),
    "a BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "UTF-16, big end first, with no BOM": CLEAN.encode("utf-16-be"),
    "Windows-1252": EUROPEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "title rows": f"Sales, Antwerp, 2014, all kinds\n\n{CLEAN}".encode(),
    "padded title rows": f"Sales;;;;;\n;;;;;\n{EUROPEAN}".replace("\n", "\r\n").encode("utf-8-sig"),
    "a title of two lines": f'"Sales\nof 2014",,,,,\n{CLEAN}'.encode(),
    "a sep line": f"sep=;\n{EUROPEAN}".encode(),
    "empty rows": "".join([HEADER, "\n", FIRST, "  \n,,,,,\n", *REST, ",,,,,\n\n"]).encode(),
    "padded headers": CLEAN.replace(HEADER, HEADER.replace(",", " , ")).encode(),
    "a delimiter after each row": "".join([HEADER, *(row.replace("\n", ",\n") for row in [FIRST, *REST])]).encode(),
    "a delimiter after the header": CLEAN.replace("\n", ",\n", 1).encode(),
    "accents as macOS stores them": CLEAN.replace("é", "e\u0301").encode(),
    "no last line end": CLEAN.rstrip().encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="points.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_points(tmp_path / name, **options)

    return read


def test_clean_file_reads_as_pandas_reads_it(read):
    expected = pd.read_csv(io.StringIO(CLEAN), parse_dates=["sold"]).astype({"sold": "datetime64[us]"})
    pd.testing.assert_frame_equal(pd.DataFrame(read(CLEAN).drop(columns="geometry")), expected)


@pytest.mark.parametrize("how", SAVED)
def test_file_saved_another_way_gives_the_clean_result(read, how):
    pd.testing.assert_frame_equal(read(SAVED[how]), read(CLEAN))


def test_gzip_is_read_whatever_the_case_of_its_extension(read):
    pd.testing.assert_frame_equal(read(gzip.compress(EUROPEAN.encode("cp1252")), "points.CSV.GZ"), read(CLEAN))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_accent_far_down_a_file_is_decoded(read, encoding):
    text = "name,lon,lat\n" + "plain,4.41,51.21\n" * 20_000 + "Liège,4.42,51.22\n"
    assert read(text.encode(encoding))["name"].iloc[-1] == "Liège"


def test_two_columns_of_decimal_commas_are_not_split_at_the_commas(read):
    assert read("lon;lat\n4,1;51,2\n4,2;51,3\n")["lat"].tolist() == [51.2, 51.3]


def test_blank_and_repeated_names_are_numbered(read):
    assert list(read(",lon,lat,a,a\n0,4.1,51.2,1,2\n"))[:5] == ["column_1", "lon", "lat", "a", "a_5"]


cell = st.text('ab ,"\n', max_size=4).map(lambda text: text and f"x{text}x")


@given(st.lists(st.lists(cell, min_size=0, max_size=3), min_size=1, max_size=40))
def test_rows_of_any_length_keep_their_order_across_blocks(tmp_path_factory, rows):
    rows = [["first", "x", "x", "x"], *([str(number), *row] for number, row in enumerate(rows))]
    path = tmp_path_factory.getbasetemp() / "ragged.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["Title"], [], ["id", "lon", "lat", "note"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK", 64)
        _, cells = open_table(path).load()
    expected = [[cell or None for cell in row] + [None] * (4 - len(row)) for row in rows]
    assert [list(row.values()) for row in cells.to_pylist()] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no rows"),
        (b"lon,lat", "has no rows"),
        (b"lon,lat,a\n4.1,51.2,1\n4.2,51.3,1,250\n", "3 columns, but 4 cells in the row '4.2,51.3,1,250'"),
        (b'a,lon,lat\nx,4.1,51.2\n"x,4.2,51.3\ny,4.3,51.4\n', "stray double quote"),
        (b'lon,lat,a\n4.1,51.2,"x\n4.2,51.3,y\n', "stray double quote"),
        (b"\x89PNG\r\n\x1a\n\x00\x81\x8d\x90\xd8\xd8\xd8\xd8", "Can't read"),
        (b"lon,lat" + b",a" * 6000 + b"\n1,2", "over 5,000 columns"),
    ],
    ids=["empty", "header only", "long row", "open quote", "open quote at the end", "binary", "too wide"],
)
def test_broken_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(ByroadError, match=message):
        read(content)


def test_quote_left_open_in_a_long_file_is_named(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 1024)
    with pytest.raises(ByroadError, match="double quote"):
        read('a,lon,lat\nx,4.1,51.2\n"' + "x,4.2,51.3\n" * 1000)


def test_process_can_end_while_a_long_windows_file_is_half_read(tmp_path):
    (tmp_path / "long.csv").write_bytes("é,lon,lat\n".encode("cp1252") + b"x,4.41,51.21\n" * 5_000_000)
    script = "from byroad.io.tables.formats import open_table; rows = open_table('long.csv').batches(); next(rows)"
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}, timeout=60, check=True
    )
    assert [path.name for path in tmp_path.iterdir()] == ["long.csv"]


def test_cut_off_gzip_is_refused(read):
    whole = gzip.compress(("lon,lat\n" + "".join(f"4.{n},51.{n}\n" for n in range(50_000))).encode())
    with pytest.raises(ByroadError, match="Can't read"):
        read(whole[:-2000], "points.csv.gz")


def test_one_column_saved_with_the_index_of_pandas_keeps_its_header_and_first_row(read):
    assert read(",geometry\n0,POINT (4.4 51.2)\n1,POINT (4.5 51.2)\n").geometry.x.tolist() == [4.4, 4.5]


@pytest.mark.parametrize("second", [1, 2, 30])
@pytest.mark.parametrize("column", [0, 1, 3])
def test_rows_between_two_stray_quotes_do_not_vanish(read, column, second):
    rows = [[f"{number}", "High St", "4.41", "Flat", "51.21"] for number in range(40)]
    for row in (5, 5 + second):
        rows[row][column] = '"Rose Cottage'
    with pytest.raises(ByroadError, match=r"stray double quote.*Rose Cottage"):
        read("id,address,lon,kind,lat\n" + "".join(",".join(row) + "\n" for row in rows))


def test_prose_of_several_lines_is_no_stray_quote(read):
    note = "Bright, calm, near 2 parks, a school\nRent, with heating, is 1,250"
    assert read(f'lon,lat,price,note\n4.41,51.21,5,"{note}"\n')["note"].tolist() == [note]


def test_address_or_shape_of_several_lines_is_no_stray_quote(read):
    assert len(read('lon,lat,address\n4.41,51.21,"Meir, 12\n2000, Antwerp"\n')) == 1
    assert len(read('id,wkt\n1,"LINESTRING (4.1 51.2, 4.2 51.2,\n4.3 51.2, 4.4 51.2)"\n')) == 1


def test_other_encoding_is_named_when_assumed_and_can_be_given(read, caplog):
    polish = "lon,lat,town\n4.41,51.21,Łódź\n".encode("cp1250")
    given = read(polish, encoding="Windows-1250")
    assert (given["town"][0], caplog.text) == ("Łódź", "")
    assert read(polish, remembered=given.attrs["reading"])["town"][0] == "Łódź"
    assert read(polish.decode("cp1250"), remembered=given.attrs["reading"])["town"][0] == "Łódź"
    read(polish)
    assert "Windows-1252 was assumed" in caplog.text


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("經度,緯度\n121.5,25.0\n".encode("big5"), {}),
        ("經度,緯度\n121.5,25.0\n".encode("big5"), {"x": "經度", "y": "緯度"}),
        ("lon,lat,町\n1,2,、\n".encode("shift_jis"), {}),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}),
        (CLEAN, {"encoding": "hex"}),
    ],
)
def test_error_that_follows_from_the_encoding_names_it(read, content, options):
    with pytest.raises(ByroadError, match="--encoding"):
        read(content, **options)


@pytest.mark.parametrize("row", ["4.4012,51.2111,250000", "Meir;153000;211000", "POINT (4.4 51.2),5"])
def test_file_without_a_header_is_told_so(read, row):
    with pytest.raises(ByroadError, match="no header row"):
        read(f"{row}\n{row}\n")


def test_file_past_the_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(source, "MOST_BYTES", 10)
    monkeypatch.delattr(delimited, "unpacked")
    with pytest.raises(ByroadError, match="past the limit"):
        read(CLEAN)
