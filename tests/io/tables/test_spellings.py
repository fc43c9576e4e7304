"""One table, written as people and programs in many places would write it, always reads back the same."""

import csv
import gzip
import io
from datetime import date

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from byroad import read_points


def one_of(*choices):
    return st.sampled_from(choices)


ROW = st.fixed_dictionaries(
    {
        "name": st.text("aé€ ,;'\"|", max_size=6).map("x{}x".format),
        "code": st.integers(0, 9999).map("{:05}".format),
        "lon": st.integers(-1_790_000, 1_790_000).map(lambda each: each / 1e4),
        "lat": st.integers(-890_000, 890_000).map(lambda each: each / 1e4),
        "price": st.none() | st.integers(0, 10**10).map(lambda cents: cents / 100),
        "sold": st.dates(date(1975, 1, 1), date(2025, 1, 1)).map(pd.Timestamp),
        "lift": st.booleans(),
    }
)
FIRST = {
    "name": "Liège",
    "code": "02134",
    "lon": 4.4012,
    "lat": 51.2111,
    "price": 1250.5,
    "sold": pd.Timestamp(2014, 5, 27),
    "lift": True,
}
STYLE = st.fixed_dictionaries(
    {
        "delimiter": one_of(",", ";", "\t", "|"),
        "line_end": one_of("\n", "\r\n", "\r"),
        "quoting": one_of(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        "encoding": one_of("utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"),
        "marks": one_of(",.", ".,", " ,", "\u00a0,", "'."),
        "money": one_of("{:.2f}", "{:,.2f}", "€ {:,.2f}", "${:,.2f}", "{:,.2f} EUR"),
        "dates": one_of("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%Y%m%d", "%A, %B %d, %Y", "%c"),
        "flags": one_of(("false", "true"), ("N", "Y"), ("No", "Yes")),
        "empty": one_of("", "N/A", "NULL", "-"),
        "title": one_of([], [["Sales of 2014"], []]),
        "suffix": one_of(".csv", ".TXT", ".csv.gz"),
    }
)


def spelt(row, style):
    marks = str.maketrans(",.", style["marks"])
    price = style["empty"] if row["price"] is None else style["money"].format(row["price"]).translate(marks)
    place = (f"{row[axis]:.4f}".translate(marks) for axis in ("lon", "lat"))
    return [row["name"], row["code"], *place, price, row["sold"].strftime(style["dates"]), style["flags"][row["lift"]]]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(ROW, max_size=4).map(lambda rows: [FIRST, *rows]), STYLE)
def test_table_in_any_spelling_reads_back_the_same(tmp_path_factory, rows, style):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=style["delimiter"], lineterminator=style["line_end"], quoting=style["quoting"])
    writer.writerows([*style["title"], FIRST, *(spelt(row, style) for row in rows)])
    content = text.getvalue().encode(style["encoding"])
    path = tmp_path_factory.getbasetemp() / f"spelt{style['suffix']}"
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    read = pd.DataFrame(read_points(path).drop(columns="geometry"))
    pd.testing.assert_frame_equal(read, pd.DataFrame(rows)[list(FIRST)], check_dtype=False, check_exact=True)
