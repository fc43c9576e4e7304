import json

import numpy as np
import pandas as pd
import pytest
import toys
from commands import refusal, run

import byroad


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Sales in a national grid, with decimal commas and day-first dates. The new ones alone settle none of that."""
    folder = tmp_path_factory.mktemp("evaluate")
    toys.roads(*toys.block_lines()).to_parquet(folder / "roads.parquet")
    homes = toys.town(260)[1]
    days = np.where(homes.index < 200, homes.index % 28, homes.index % 12)
    table = pd.DataFrame({"e": homes.geometry.x, "n": homes.geometry.y, "area": homes["area"], "price": homes["price"]})
    table["sold"] = pd.Timestamp("2020-03-01") + pd.to_timedelta(days, "D")
    table["zone"] = np.where(homes.index % 2, "01", "東区\x1b[2J")
    for name, rows in ("known", table[:200]), ("new", table[200:]):
        rows.to_csv(folder / f"{name}.csv", sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    reading = "--x", "e", "--y", "n", "--crs", toys.CRS, "--roads", folder / "roads.parquet"
    roles = "--target", "price", "--per", "area", "--date", "sold"
    run("fit", folder / "known.csv", *reading, *roles, "--model", "knn", "-o", folder / "model.byroad")
    return ("evaluate", folder / "model.byroad", folder / "new.csv"), homes[200:]


def test_the_table_is_read_as_fit_read_its_own_and_json_is_all_that_is_printed(job):
    command, homes = job
    answer = json.loads(run(*command, "--json", "--by", "zone", "--where", "area>=100").out)
    large = homes[homes["area"] >= 100]
    errors = byroad.load(command[1]).predict(large) - large["price"] / large["area"]
    assert (answer["overall"]["n"], answer["overall"]["mae"]) == pytest.approx((len(large), errors.abs().mean()))
    assert list(answer["by_month"]) == ["2020-03"]
    assert answer["by"]["zone"]["01"]["n"] == (large.index % 2).to_numpy().sum()


def test_the_terminal_gets_a_table_and_the_verdict(job, tmp_path):
    shown = run(*job[0], "--by", "zone", "-o", tmp_path / "report.html").out
    head, overall = (line.split() for line in shown.strip().splitlines()[:2])
    assert (head[-3:], overall[:2]) == (["COD", "PRD", "PRB"], ["Overall", "60"])
    assert "東区?[2J" in shown
    assert "IAAO" in shown
    assert "Ratio study" in (tmp_path / "report.html").read_text("utf-8")


def test_the_report_is_written_though_the_reader_of_the_table_stops(job, tmp_path, monkeypatch):
    def closed_pipe(*_):
        raise SystemExit(1)  # as Rich ends a command

    monkeypatch.setattr("byroad.cli.evaluate.print_verdict", closed_pipe)
    with pytest.raises(SystemExit):
        run(*job[0], "-o", tmp_path / "report.html")
    assert (tmp_path / "report.html").is_file()


def test_one_file_serves_to_fit_and_to_evaluate_by_conditions(job, tmp_path):
    known, model, held_out = job[0][2].with_name("known.csv"), tmp_path / "model.byroad", tmp_path / "held-out.parquet"
    reading = "--x", "e", "--y", "n", "--crs", toys.CRS, "--roads", known.with_name("roads.parquet")
    conditions = "--where", "sold<2020-03-15", "--where", "zone=01"
    said = run(
        "fit", known, *reading, "--target", "price", *conditions, "--model", "knn", "-o", model, "--held-out", held_out
    )
    learned = (np.arange(200) % 28 < 14) & (np.arange(200) % 2 == 1)
    assert "zone=01 keeps 51 of 102 rows, and leaves out 51" in said.err
    assert pd.read_parquet(held_out)["prediction"].notna().tolist() == learned.tolist()
    answer = json.loads(run("evaluate", model, known, "--where", "sold>=2020-03-15", "--json").out)
    assert (answer["overall"]["n"], answer["trained_on"]) == (98, 0)


def test_the_training_file_is_called_what_it_is(job):
    name, model, new = job[0]
    assert "These rows were trained on" in run(name, model, new.with_name("known.csv")).out


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--where", "area"], "not a condition"), (["--by", "town"], "no column 'town'"), (["-o", "a.pdf"], ".html")],
)
def test_a_bad_option_is_refused(job, options, message):
    assert message in refusal(*job[0], *options)
