"""Every public function, command and endpoint, on a small and a large generated region."""

import json
import tempfile
import time
from pathlib import Path

import geopandas as gpd

import byroad
from benchmarks.country import write_country
from benchmarks.grid import CRS
from benchmarks.maps import connected, served
from benchmarks.timing import in_fresh_process, report

SMALL, LARGE = 2000, 100_000  # rows, and about as many edges
_QUICK = 0.3  # seconds; a job quicker than this is timed again, warm


class Stopwatch:
    def __init__(self):
        self.seconds = {}

    def __call__(self, name, job, *arguments, **keywords):
        start = time.perf_counter()
        result = job(*arguments, **keywords)
        self.seconds[name] = time.perf_counter() - start
        return result

    def warm(self, name, job, *arguments, **keywords):
        self(name, job, *arguments, **keywords)
        return self(name, job, *arguments, **keywords) if self.seconds[name] < _QUICK else None


def _network(timed, folder, known, new):
    lines = gpd.read_parquet(folder / "roads.parquet")
    timed("`Network.from_lines`", byroad.Network.from_lines, lines)
    network = timed("`read_network`", byroad.read_network, folder / "roads.parquet")
    timed.warm("`distance`, 200 pairs across the region", network.distance, known[:200], new[:200])
    timed.warm("`route`, the same", network.route, known[:200], new[:200])
    timed("`to_networkx`", network.to_networkx, known)
    timed("`street_features`", byroad.street_features, network, known)
    return network


def _estimator(timed, folder, model, known, new):
    name = type(model).__name__
    timed(f"`{name}.fit`", model.fit, known[["area", "geometry"]], known["price"])
    timed(f"`{name}.predict`", model.predict, new)
    timed(f"`{name}`: calibrating", lambda: model.calibration_)
    timed(f"`{name}.predict_table`", model.predict_table, new)
    timed.warm(f"`{name}.comparables`, 5 for 100 rows", model.comparables, new[:100], 5)
    timed(f"`{name}`: `street_values`", byroad.street_values, model)
    timed(f"`{name}`: `save`", byroad.save, model, folder / f"{name}.byroad")
    timed(f"`{name}`: `load`", byroad.load, folder / f"{name}.byroad")


def _outputs(timed, folder, model, known, new):
    timed("`kneighbors`", model.kneighbors, new)
    timed("`predict_file`", byroad.predict_file, model, folder / "points.csv", folder / "out.csv", crs=CRS)
    for suffix in ("html", "png", "gpkg"):
        timed(f"`write_map`, {suffix}", byroad.write_map, model, folder / f"map.{suffix}")
    explanation = timed("`explain`", byroad.explain, model, new[:1])
    timed("`write_valuation`", byroad.write_valuation, explanation, folder / "valuation.html")
    comparison = timed("`compare`, one split", byroad.compare, model.network, known, "price", quick=True)
    timed("`write_report`", byroad.write_report, comparison, folder / "report.html")


def _commands(timed, folder, lon, lat):
    points, roads, model = folder / "points.csv", folder / "roads.parquet", folder / "RoadKNN.byroad"
    task = [points, "--crs", CRS, "--roads", roads, "--target", "price"]
    for name, arguments in {
        "--help": [],
        "graph": [roads, "--points", points, "--crs", CRS],
        "fit --model knn": [*task, "-o", folder / "fitted.byroad"],
        "predict": [model, points, "--crs", CRS, "-o", folder / "out.csv"],
        "explain": [model, f"--at={lon},{lat}"],
        "map": [model, "-o", folder / "map.html"],
        "compare --quick --models KNN-EuclInv,KNN-Power": task,
    }.items():
        timed(f"`byroad {name}`", in_fresh_process, "-m", "byroad", *name.split(), *arguments)


def ask(connection, method, path, body=None):
    connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
    reply = connection.getresponse()
    assert reply.status == 200
    reply.read()


def _endpoints(timed, folder, model, lon, lat):
    place, name = {"lon": lon, "lat": lat}, type(model).__name__
    with served(model, folder / "served.byroad") as port, connected(port) as connection:
        timed.warm(f"`POST /predict`, {name}", ask, connection, "POST", "/predict", {"points": [place]})
        timed.warm(
            f"`POST /predict`, {name}, 1,000 points", ask, connection, "POST", "/predict", {"points": [place] * 1000}
        )
        timed.warm(f"`POST /explain`, {name}", ask, connection, "POST", "/explain", place)
        for path in ("/", "/model", "/openapi.json"):
            timed.warm(f"`GET {path}`", ask, connection, "GET", path)


def measure(size):
    """Fit to four fifths of the rows, and predict the rest."""
    timed = Stopwatch()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_country(size, folder)
        points = timed("`read_points`", byroad.read_points, folder / "points.csv", crs=CRS)
        known, new = points[size // 5 :], points[: size // 5]
        network = _network(timed, folder, known, new)
        kinds = byroad.RoadKNN, byroad.RoadLabelPropagation, byroad.RoadKriging, byroad.RoadBoost
        knn, *_, boost = models = [kind(network) for kind in kinds]
        for model in models:
            _estimator(timed, folder, model, known, new)
        _outputs(timed, folder, knn, known, new)
        lon, lat = new[:1].to_crs(4326).get_coordinates().iloc[0]
        _commands(timed, folder, lon, lat)
        for model in (knn, boost):
            _endpoints(timed, folder, model, lon, lat)
    return timed.seconds


def run():
    measure(SMALL)  # imports and compiling are not what is measured
    small, large = measure(SMALL), measure(LARGE)
    for name in small:
        report(name, f"{small[name]:.3g} s for {SMALL:,} rows; {large[name]:.3g} s for {LARGE:,}")
    with tempfile.TemporaryDirectory() as folder:
        report("`byroad demo`", f"{in_fresh_process('-m', 'byroad', 'demo', '-o', Path(folder, 'demo'))[0]:.1f} s")
