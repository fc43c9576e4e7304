import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
import toys
from commands import refusal, run
from joblib import Parallel, delayed

import byroad
from byroad.io import cluster
from byroad.io.cluster import on_cluster

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def address():
    """A real scheduler on loopback, with two worker processes."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local:
        yield local.scheduler_address


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A model, and a folder of four files whose first lies wholly off the network, and an empty one."""
    folder = tmp_path_factory.mktemp("job")
    network, homes = toys.town()
    byroad.save(byroad.RoadKNN(network).fit(homes, homes["price"]), folder / "model.byroad")
    for part in range(4):
        points = toys.points(
            *np.random.default_rng(part + 1).uniform(0, 700, (25, 2)) + (part == 0) * 5000, id=range(25)
        )
        (folder / "points" / f"part={part}").mkdir(parents=True)
        points.to_parquet(folder / "points" / f"part={part}" / "0.parquet")
    points[:0].to_parquet(folder / "points" / "empty.parquet")
    (folder / "points" / "_SUCCESS").touch()
    return folder / "model.byroad", folder / "points"


def test_folder_gets_the_librarys_predictions_here_and_on_a_cluster(job, address, tmp_path):
    model, points = job
    here = run("predict", model, points, "-o", tmp_path / "here")
    there = run("predict", model, points, "-o", tmp_path / "there", "--scheduler", address)
    assert "25 off_network" in here.err
    assert here.err.splitlines()[-1] in there.err
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "here"), pd.read_parquet(tmp_path / "there"))
    last = byroad.read_points(tmp_path / "there" / "part=3" / "0.parquet")
    assert np.array_equal(last["prediction"], byroad.load(model).predict(last))


def test_compare_gives_the_same_results_on_a_cluster(address, tmp_path):
    toys.roads(*toys.block_lines()).to_parquet(tmp_path / "roads.parquet")
    toys.town(200)[1].to_parquet(tmp_path / "homes.parquet")
    command = "compare", tmp_path / "homes.parquet", "--roads", tmp_path / "roads.parquet", "--target", "price"
    options = "--models", "GWR,KNN-Softmax,label-propagation,LightGBM", "--folds", 2, "--repeats", 1, "--json"
    here, there = (json.loads(run(*command, *options, *more).out) for more in ([], ["--scheduler", address]))
    for model in (*here["models"].values(), *there["models"].values()):
        del model["seconds"]
    assert here == there
    assert len(there["models"]) == 4


def test_shared_object_reaches_each_worker_once(address):
    def identify(shared):
        return os.getpid(), shared.setdefault("copy", os.urandom(8))

    shared = {"rows": np.arange(1000)}
    with on_cluster(address, [shared]):
        copies = set(Parallel(batch_size=1)(delayed(identify)(shared) for _ in range(12)))
    workers = {process for process, _ in copies}
    assert len(copies) == len(workers) <= 2  # on a busy machine, one worker may take every task
    assert os.getpid() not in workers


def test_damaged_part_is_named_and_leaves_no_output(job, address, tmp_path):
    (tmp_path / "points").mkdir()
    (tmp_path / "points" / "bad.parquet").write_text("not Parquet")
    assert "bad.parquet" in refusal(
        "predict", job[0], tmp_path / "points", "-o", tmp_path / "out", "--scheduler", address
    )
    assert [path.name for path in tmp_path.iterdir()] == ["points"]


def test_folder_needs_a_new_folder_outside_it(job):
    model, points = job
    assert "-o" in refusal("predict", model, points)
    assert "within the input" in refusal("predict", model, points, "-o", points / "out")
    assert "already exists" in refusal("predict", model, points, "-o", points.parent)


def test_folders_may_be_named_from_the_home_folder(job, tmp_path, monkeypatch):
    model, points = job
    shutil.copytree(points, tmp_path / "in")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    statuses = byroad.predict_folder(byroad.load(model), "~/in", "~/out")
    assert len(pd.read_parquet(tmp_path / "out")) == statuses.total() > 0


def test_scheduler_without_workers_or_gone_is_named(monkeypatch):
    wait = distributed.Client.wait_for_workers  # only waits that can never end well are cut short
    monkeypatch.setattr(distributed.Client, "wait_for_workers", lambda client, count, timeout: wait(client, count, 0.1))
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as local:
        address = local.scheduler_address
        with pytest.raises(byroad.ByroadError, match="no workers"), on_cluster(address):
            pass
    monkeypatch.setattr(cluster, "_PATIENCE", 0.2)
    with pytest.raises(byroad.ByroadError, match="No Dask scheduler"), on_cluster(address):
        pass
