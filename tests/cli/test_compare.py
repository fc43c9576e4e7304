import json
import shlex

import numpy as np
import pytest
import toys
from commands import refusal, run

import byroad


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    toys.roads(*toys.block_lines()).to_parquet(folder / "roads.parquet")
    toys.town(200)[1].to_parquet(folder / "homes.parquet")
    return (
        "compare",
        folder / "homes.parquet",
        "--roads",
        folder / "roads.parquet",
        "--target",
        "price",
        "--per",
        "area",
    )


def test_the_table_ranks_the_chosen_models_and_ends_with_the_verdict(job, tmp_path):
    shown = run(*job, "--models", "median,knn-power, K-means", "--repeats", 1, "-o", tmp_path / "report.html")
    head, first, second, last = shown.out.strip().splitlines()[:4]
    assert head.split()[:2] == ["Model", "MAE"]
    assert {first.split()[0], second.split()[0]} == {"KNN-Power", "K-means"}
    assert last.startswith("Median")
    assert "%*" in last
    assert "Roads make no clear difference here." in shown.out
    assert "Comparing 3 models on 200 rows" in shown.err
    assert "Predicting price per area" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_json_is_all_that_goes_to_standard_output(job):
    answer = json.loads(run(*job, "--models", "GWR,KNN-Power", "--quick", "--json").out)
    assert len(answer["models"]) == 2
    assert all(0 < model["mae"] <= model["rmse"] for model in answer["models"].values())
    assert answer["split"] == {"kind": "single", "folds": 1, "repeats": 1, "seed": 0}


@pytest.mark.parametrize("name", ["KNN-Power", "KNN-SoftmaxDecay", "Label Propagation"])
def test_the_recommended_command_gives_the_winners_predictions(job, name, tmp_path, monkeypatch):
    network, homes = toys.town(200)
    tested = byroad.compare(network, homes, "price", per="area", models=name, quick=True).predictions[name]
    monkeypatch.chdir(tmp_path)
    homes.to_parquet("my homes.parquet")
    command = run(job[0], "my homes.parquet", *job[2:], "--models", name, "--quick").out.splitlines()[-1]
    homes.drop(tested.index).to_parquet("my homes.parquet")
    run(*shlex.split(command)[1:])
    np.testing.assert_allclose(byroad.load("model.byroad").predict(homes.loc[tested.index]), tested)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--models", "xgboost"], "The models are: GWR"),
        (["--split", "time"], "--date"),
        (["-o", "report.pdf"], "name it .html"),
        (["-o", "nowhere/report.html"], "no folder"),
    ],
)
def test_a_bad_option_is_refused_before_the_work(job, options, message):
    assert message in refusal(*job, *options)
