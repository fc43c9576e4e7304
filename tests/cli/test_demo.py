import shlex

import pandas as pd
import pytest
from commands import refusal, run

from byroad import ByroadError
from byroad.demo.folder import claiming


def test_the_demo_runs_the_commands_that_it_shows(tmp_path, monkeypatch):
    shown = run("demo", "-o", tmp_path / "new" / "town").out
    assert "generated" in shown.splitlines()[0]
    commands = [shlex.split(line)[2:] for line in shown.splitlines() if line.startswith("$ byroad ")]
    assert [command[0] for command in commands] == ["graph", "fit", "predict", "compare", "map", "map", "explain"]

    monkeypatch.chdir(tmp_path / "new" / "town")
    valued = pd.read_csv("valued.csv")
    assert valued["prediction"].between(valued["lower"], valued["upper"]).all()
    assert run(*commands[-1]).out in shown


def test_the_demo_leaves_a_users_own_files_alone(tmp_path):
    (tmp_path / "sales.csv").write_text("mine")
    assert "sales.csv" in refusal("demo", "-o", tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("sales.csv", "mine")]


def test_a_folder_can_be_claimed_again_until_a_file_is_changed(tmp_path):
    with pytest.raises(KeyboardInterrupt), claiming(tmp_path, ["sales.csv", "map.png"]):
        (tmp_path / "sales.csv").write_text("first run, broken off")
        raise KeyboardInterrupt
    with claiming(tmp_path, ["sales.csv", "map.png"]):
        (tmp_path / "sales.csv").write_text("second run")
    (tmp_path / "sales.csv").write_text("swapped in")
    with pytest.raises(ByroadError, match=r"sales\.csv"), claiming(tmp_path, ["sales.csv"]):
        pass
