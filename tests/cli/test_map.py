import signal
import subprocess
import sys

import geopandas as gpd
import httpx
import pytest
import toys
from commands import refusal, run

import byroad


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    network, homes = toys.town()
    path = tmp_path_factory.mktemp("map") / "town.byroad"
    byroad.save(byroad.RoadKNN(network, n_neighbors=5, weights="uniform").fit(homes, homes["price"]), path)
    return path


def test_map_writes_the_streets_and_says_how_many(model_file, tmp_path):
    outcome = run("map", model_file, "-o", tmp_path / "map.gpkg", "--spacing", 50, "--method", "approximate")
    assert "11.2 km of streets in 224 pieces" in outcome.err
    assert len(gpd.read_file(tmp_path / "map.gpkg")) == 224


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("map.txt", [], ".html, .png"),
        ("map.gpkg", ["--points"], "streets alone"),
        ("map.png", ["--set", "rooms=3"], "location alone"),
        ("map.png", ["--bbox", "here"], "four numbers"),
        ("map.png", ["--level", "90"], "between 0 and 1"),
        ("map.png", ["--as-of", "soon"], "no date"),
        ("map.png", ["--tile-url", "http://127.0.0.1/{z}/{x}/{y}"], "needs --background"),
    ],
)
def test_map_refuses_bad_options_and_writes_nothing(model_file, tmp_path, name, options, message):
    assert message in refusal("map", model_file, "-o", tmp_path / name, *options)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't send Ctrl-C to one process")
def test_serve_listens_on_loopback_until_it_is_interrupted(model_file):
    command = [sys.executable, "-c", "from byroad.cli.app import main; main()", "serve", model_file, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[1]
            assert url.startswith("http://127.0.0.1:")
            assert "street by street" in httpx.get(url, timeout=60, trust_env=False).text
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()
