import csv

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byroad import ByroadError, read_points
from byroad.io.tables.frame import open_frame
from byroad.io.tables.values import Kind, ValueReader


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Read a file that has these cells in its column `value`, beside coordinates and any other columns."""
    path = tmp_path_factory.mktemp("values") / "points.csv"

    def read(*cells, delimiter=",", place=("4.4012", "51.2111"), other="x", **options):
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = [("lon", "lat", "value", "other"), *((*place, cell, other) for cell in cells)]
            csv.writer(file, delimiter=delimiter).writerows(rows)
        return read_points(path, **options)["value"].tolist()

    return read


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("$1,250.00", 1250),
        ("1.250,00 €", 1250),
        ("€ 1.250.000", 1_250_000),
        ("€ 250.000,-", 250_000),
        ("1\u00a0250,5", 1250.5),
        ("CHF 1'250.50", 1250.5),
        ("R$ 12,5", 12.5),
        ("12,34,567", 1_234_567),
        ("-$12.50", -12.5),
        ("\u221212.5", -12.5),
        ("1.20E+06", 1_200_000),
        ("85 m²", 85),
        ("1,200.5 Sq. Ft.", 1200.5),
        ("0.25 acres", 0.25),
        ("30 mph", 30),
        ("38.5 µg/m³", 38.5),
        ("\uff11\uff12\uff0e\uff15", 12.5),
        ("0.125", 0.125),
        (" 7 ", 7),
    ],
)
def test_number_is_read_however_it_is_written(read, cell, number):
    assert read(cell) == [number]


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5), st.booleans())
def test_money_is_read_back_in_either_convention(read, cents, european):
    marks = str.maketrans(",.", ".,") if european else {}
    assert read(*(f"{each / 100:,.2f} €".translate(marks) for each in cents)) == [each / 100 for each in cents]


@pytest.mark.parametrize(
    "cell",
    [
        "2014-05-27",
        "2014/5/27",
        "20140527",
        "20140527T000000",
        "27/05/2014",
        "27-5-14",
        "5/27/2014 12:00:00 AM",
        "27 May 2014",
        "27-May-14",
        "May 27, 2014",
        "Tuesday, May 27th, 2014",
        "27th May 2014",
        "27MAY2014",
        "27MAY2014:00:00:00",
        "5/27/2014 12:00:00 AM +00:00",
        "27. 5. 2014",
        "2014-05-27T02:00:00+02:00",
    ],
)
def test_date_is_read_however_it_is_written(read, cell):
    assert read(cell) == [pd.Timestamp(2014, 5, 27)]


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"],
        ["1234567890123456789", "5"],
        ["-1234567890123456789", "5"],
        ["1 bath", "2 baths"],
        ["F", "N"],
        ["None", "Gd"],
        ["3-4", "5-6"],
    ],
)
def test_codes_and_words_stay_text(read, cells):
    assert read(*cells) == cells


def test_one_leading_zero_far_down_keeps_a_column_text(read):
    assert read(*["98115"] * 5001, "02134")[-2:] == ["98115", "02134"]


def test_yes_and_no_keep_their_gaps(read):
    assert pd.Series(read("t", "N/A", "F"), dtype="boolean").equals(pd.Series([True, None, False], dtype="boolean"))


def test_one_clear_cell_settles_its_column(read):
    assert read(*["1.250"] * 2000, "1.250.000")[0] == 1250
    assert read(*["1.250"] * 2000, "1.25", delimiter=";", decimal="comma")[0] == 1.25
    assert read("01/02/2024", "13/02/2024")[0] == pd.Timestamp(2024, 2, 1)
    assert read("01/02/2024", "02/13/2024")[0] == pd.Timestamp(2024, 1, 2)
    assert read("01.02.2024") == [pd.Timestamp(2024, 2, 1)]


def test_other_columns_settle_what_a_column_leaves_open(read):
    assert read("19.125") == [19.125]
    assert read("$1,250") == [1250]
    assert read("1.250", delimiter=";", place=("4,4012", "51,2111")) == [1250]
    assert read("01/02/2024", other="25/12/2023") == [pd.Timestamp(2024, 2, 1)]


def test_ambiguous_date_names_its_option(read):
    with pytest.raises(ByroadError, match=r"01 February 2024 \(--date-order dmy\) or 02 January 2024"):
        read("01/02/2024", "03/04/2024")
    assert read("01/02/2024", date_order="mdy") == [pd.Timestamp(2024, 1, 2)]


@pytest.mark.parametrize(("cell", "delimiter"), [("1.234", ";"), ("€ 1.234", ","), ("250.000", ",")])
def test_ambiguous_number_names_its_option(read, cell, delimiter):
    with pytest.raises(ByroadError, match=r"--decimal point\) or \d+ \(--decimal comma"):
        read(cell, delimiter=delimiter)
    assert read(cell, delimiter=delimiter, decimal="comma") == [int(cell.lstrip("€ ").replace(".", ""))]


@pytest.mark.parametrize("cells", [["13/02/2024", "02/13/2024"], ["12.5", "12,5"], ["$5", "€5"]])
def test_column_written_two_ways_is_refused(read, cells):
    with pytest.raises(ByroadError, match=r"has both|mixes"):
        read(*cells)


def test_ambiguous_column_that_is_not_needed_stays_text(read, caplog):
    assert read("01/02/2024", needed=["other"]) == ["01/02/2024"]
    assert "--date-order" in caplog.text
    with pytest.raises(ByroadError):
        read("01/02/2024", needed=["VALUE"])


def test_stray_word_among_numbers_is_empty_only_in_a_needed_column(read, caplog):
    cells = ["1", "2", "3", "4", "on request"]
    assert read(*cells) == cells
    assert pd.isna(read(*cells, needed=["value"])[-1])
    assert caplog.text.count("'on request'") == 2


def test_prices_with_dots_between_thousands_are_judged_by_all_their_cells(read):
    with pytest.raises(ByroadError, match="--decimal comma"):
        read("224.951", "174.000", "608.500")
    assert read("19.100", "17.125", "18.333") == [19.1, 17.125, 18.333]


def test_reading_below_a_detection_limit_is_half_of_it(read, caplog):
    assert read("1.27", "<0.5", "<0.5", "< 0.2") == [1.27, 0.25, 0.25, 0.1]
    assert "3 cells such as '<0.5' count as half their limit" in caplog.text
    with pytest.raises(ByroadError, match="Write the limit in"):
        read("1.27", "2.5", "3.5", "4.5", "<LOD")


def test_memory_of_an_earlier_table_yields_to_the_options_and_the_file(read):
    earlier = {"decimal": "comma", "date_order": "dmy", "delimiter": ","}
    assert read("1.234", remembered=earlier) == [1234]
    assert read("1.234", remembered=earlier, decimal="point") == [1.234]
    assert read("1.234", "1.5", remembered=earlier) == [1.234, 1.5]
    assert read("1,234", remembered=earlier | {"delimiter": ";"}) == [1234]
    assert read("01/02/2024", remembered=earlier) == [pd.Timestamp(2024, 2, 1)]
    assert read("01/02/2024", other="12/25/2023", remembered=earlier) == [pd.Timestamp(2024, 1, 2)]


def test_years_and_serials_are_dates_in_a_column_that_must_hold_dates():
    reader = ValueReader(open_frame(pd.DataFrame({"sold": [0]})))
    dates, misfits = reader.read("sold", pa.chunked_array([["2021", "41786", "10101"]]), Kind.DATE)
    assert dates.to_pylist() == [pd.Timestamp(2021, 1, 1), pd.Timestamp(2014, 5, 27), None]
    assert misfits.to_pylist() == ["10101"]


@pytest.mark.parametrize("cells", [("90 sq ft", "80 sqft", "70 ft²"), ("€90", "80 EUR", "70 €")])
def test_spellings_of_one_unit_may_be_mixed(read, cells):
    assert read(*cells) == [90, 80, 70]


def test_hour_24_ends_its_day(read):
    assert read("2020-01-05 24:00") == [pd.Timestamp("2020-01-05 23:59:59")]


def test_word_among_many_amounts_is_a_gap_but_a_house_number_is_a_label(read):
    assert read(*range(50, 80), "unknown") == pytest.approx([*range(50, 80), float("nan")], nan_ok=True)
    assert read(*range(50, 80), "12A")[-2:] == ["79", "12A"]
