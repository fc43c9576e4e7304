"""Street maps and the server."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np

import byroad
from benchmarks.grid import CRS, grid_points, grid_roads
from benchmarks.timing import real_city, report, side_by_side

CLIENTS = 16
PLACES = 200


def run(load_seconds=30):
    with TemporaryDirectory() as folder:
        new_york(Path(folder))
        server(Path(folder), load_seconds)


def fitted_on(city, estimator, **settings):
    roads, points, entry = real_city(city)
    model = estimator(byroad.Network.from_lines(roads), **settings)
    return model.fit(points.geometry, points[entry["target"]]), points.geometry


def new_york(folder):
    model, _ = fitted_on("nyc", byroad.RoadKNN)
    middles = byroad.street_values(model, 20).interpolate(0.5, normalized=True)
    seconds = side_by_side(
        {
            "predict": lambda: model.predict(middles),
            "predict_table": lambda: model.predict_table(middles),
            "street_values": lambda: byroad.street_values(model, 20),
            "the page": lambda: byroad.write_map(model, folder / "map.html", spacing=20),
        },
        rounds=2,
    )
    for plain in ("predict", "predict_table"):
        report(f"New York, kNN: `{plain}` of the map's {len(middles):,} points", f"{seconds[plain]:.2f} s")
    for job in ("street_values", "the page"):
        ratios = (
            f"{seconds[job] / seconds['predict_table']:.2f} × predict_table, {seconds[job] / seconds['predict']:.2f}"
        )
        report(f"New York at 20 m, exact: {job}", f"{seconds[job]:.2f} s, {ratios} × predict", "at most 2 ×")
    report("New York's page", f"{(folder / 'map.html').stat().st_size / 1e6:.1f} MB", "under 10 MB")


def server(folder, load_seconds):
    settings = {"n_neighbors": 10, "weights": "softmax", "temperature": 0.5, "decay": None}
    ames, homes = fitted_on("ames", byroad.RoadKNN, **settings)
    grid = byroad.RoadKNN(byroad.Network.from_lines(grid_roads()), **settings).fit(*grid_points(1_000_000, 1))
    bodies = {
        "ames": bodies_for(homes.sample(PLACES, random_state=0).translate(1e-4, 1e-4)),
        "grid": bodies_for(gpd.GeoSeries.from_xy(*grid_points(PLACES, 2)[0].T, crs=CRS)),
    }
    with served(ames, folder / "ames.byroad") as small, served(grid, folder / "grid.byroad") as large:
        on_ames, on_grid = latencies((small, large), bodies.values())
        measured = f"Ames {1000 * on_ames:.1f} ms, the grid {1000 * on_grid:.1f} ms: {on_grid / on_ames:.2f} ×"
        report("One `/predict`, kNN (median)", measured, "at most 2 ×")
        load(large, bodies["grid"], load_seconds)


def bodies_for(points):
    return [json.dumps({"points": [{"lon": point.x, "lat": point.y}]}).encode() for point in points.to_crs(4326)]


@contextmanager
def served(model, path):
    """Run the real command on a free port of loopback, and give the port."""
    byroad.save(model, path)
    command = [sys.executable, "-c", "from byroad.cli.app import main; main()", "serve", path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(process.stdout.readline().split()[1].rpartition(":")[2])
        finally:
            process.terminate()


def connected(port):
    return closing(HTTPConnection("127.0.0.1", port, timeout=30))


def latencies(ports, bodies):
    """Give two servers' median seconds for a request. They take turns, so that drift hits them alike."""
    with connected(ports[0]) as one, connected(ports[1]) as other:
        turns = [(timed(one, first), timed(other, second)) for first, second in zip(*bodies, strict=True)]
    return np.median(turns, axis=0)


def timed(connection, body):
    start = time.perf_counter()
    status, _ = ask(connection, body)
    assert status == 200
    return time.perf_counter() - start


def ask(connection, body):
    connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
    reply = connection.getresponse()
    return reply.status, reply.read()


def load(port, bodies, seconds):
    """A dropped connection raises, and so fails the benchmark."""
    with connected(port) as connection:
        alone = [ask(connection, body) for body in bodies]
    until = time.monotonic() + seconds

    def client(seed):
        rng, outcomes = np.random.default_rng(seed), []
        with connected(port) as connection:
            while time.monotonic() < until:
                place = rng.integers(len(bodies))
                answer = ask(connection, bodies[place])
                outcomes.append((answer[0] != 200, answer != alone[place]))
        return outcomes

    with ThreadPoolExecutor(CLIENTS) as clients:
        outcomes = np.concatenate(list(clients.map(client, range(CLIENTS))))
    errors, different = outcomes.sum(axis=0)
    measured = f"{len(outcomes):,} requests, {errors} errors, {different} answers unlike one client's"
    report(f"{CLIENTS} clients for {seconds} s, on the grid", measured, "0 and 0")


def approximation_gap(cities=("brussels", "venice", "seattle", "nyc")):
    """Print how far the approximate map lies from the exact one."""
    for city in cities:
        for estimator in (byroad.RoadKNN, byroad.RoadKriging):
            model, _ = fitted_on(city, estimator)
            exact, rough = (byroad.street_values(model, method=each) for each in ("exact", "approximate"))
            gap = (rough["prediction"] / exact["prediction"] - 1).abs()
            figures = [gap.mean(), *gap.quantile([0.95, 0.999]), (rough["status"] != exact["status"]).mean()]
            print(f"| {city} | {estimator.__name__} | {' | '.join(f'{each:.2%}' for each in figures)} |", flush=True)
