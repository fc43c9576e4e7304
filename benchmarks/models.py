"""RoadKriging and RoadBoost beside their peers, and RoadKriging at a million rows."""

import time
from functools import partial

import geopandas as gpd
import numpy as np
import shapely
from threadpoolctl import threadpool_limits

import byroad
from benchmarks.country import country
from benchmarks.coverage import deal_rows
from benchmarks.grid import CRS, SIDE, grid_points, grid_roads
from benchmarks.timing import real_city, report, side_by_side
from byroad.evaluation.baselines.tabular import LightGBM
from byroad.models.gathering import gather_training
from byroad.support.kernels import cores


def run():
    kriging_at_scale()
    kriging_beside_peers()
    for name in "seattle", "barcelona":
        boost_beside_lightgbm(name)


def kriging_beside_peers():
    """Each learns log prices from four fifths of the sales and predicts the rest. Ours also builds its network."""
    import gpboost
    from pykrige.ok import OrdinaryKriging

    roads, points, entry = real_city("seattle")
    groups, folds = deal_rows(points, entry)
    known, asked = folds != 0, folds == 0
    xy = shapely.get_coordinates(points.to_crs(points.estimate_utm_crs()).geometry) / 1000
    xy += np.random.default_rng(0).normal(0, 1e-4, xy.shape) - xy.min(axis=0)  # the peers need distinct places
    logs = np.log(points["price"].to_numpy())[known]

    def ours(smoothness=1):
        model = byroad.RoadKriging(byroad.Network.from_lines(roads), smoothness)
        model.fit(points[known], points["price"][known], groups[known]).predict(points[asked])

    def with_pykrige(threads):
        with threadpool_limits(threads):
            OrdinaryKriging(*xy[known].T, logs, variogram_model="exponential").execute("points", *xy[asked].T)

    def with_gpboost(threads):
        settings = {"cov_function": "exponential", "gp_approx": "vecchia", "num_neighbors": 15}
        process = gpboost.GPModel(gp_coords=xy[known], num_parallel_threads=threads, **settings)
        process.fit(logs, X=np.ones(len(logs))).predict(gp_coords_pred=xy[asked], X_pred=np.ones(asked.sum()))

    seconds = side_by_side({"ours": ours}, rounds=4)["ours"]
    smooth = side_by_side({"smooth": partial(ours, 2)}, rounds=1)["smooth"]
    report("seattle: RoadKriging fits and predicts", f"{seconds:.2f} s; {smooth:.1f} s with smoothness 2")
    for name, peer, times in ("GPBoost's Gaussian process", with_gpboost, 4), ("PyKrige", with_pykrige, 10):
        best = min(side_by_side({threads: partial(peer, threads) for threads in {1, cores()}}, rounds=1).values())
        report(f"seattle: {name}", f"{best:.1f} s, {best / seconds:.1f} times as long", f"at least {times}")


def boost_beside_lightgbm(name):
    """One fold with attributes, beside `compare`'s tuned LightGBM. Ours also builds and measures its network."""
    roads, points, entry = real_city(name)
    X, y = points[[*entry["features"], *filter(None, [entry["date"]]), "geometry"]], points[entry["target"]]
    groups, folds = deal_rows(points, entry)
    training = gather_training(byroad.Network.from_lines(roads), X, y, groups)
    inner, validation, train, test = (
        training.subset(np.flatnonzero(rows[training.rows])) for rows in (folds > 1, folds == 1, folds > 0, folds == 0)
    )

    def ours():
        model = byroad.RoadBoost(byroad.Network.from_lines(roads))
        model.fit(X[folds > 0], y[folds > 0], groups[folds > 0]).predict(X[folds == 0])

    def theirs():
        LightGBM().predict(train, test.places, LightGBM().tune(inner, validation).settings)

    seconds = side_by_side({"ours": ours, "theirs": theirs}, rounds=1)
    report(f"{name}: RoadBoost fits and predicts", f"{seconds['ours']:.1f} s; LightGBM {seconds['theirs']:.1f} s")


def kriging_at_scale():
    """One unbroken grid is the worst case: any exact factorisation of it grows as its size to the power 1.5."""

    def towns(size):
        segments, rows = country(size)
        roads = gpd.GeoSeries(shapely.linestrings(segments), crs=CRS)
        return roads, rows[["x", "y"]].to_numpy(), rows["price"]

    def grid(size):
        side = round(SIDE * (size / 1_000_000) ** 0.5)
        return grid_roads(side), *grid_points(size, 1, side)

    def seconds(roads, xy, values):
        start = time.perf_counter()
        byroad.RoadKriging(byroad.Network.from_lines(roads)).fit(xy, values).predict(xy[::5])
        return time.perf_counter() - start

    seconds(*grid(10_000))  # loads the kernels
    for name, make in ("a country of towns", towns), ("one grid", grid):
        tenth, whole = seconds(*make(100_000)), seconds(*make(1_000_000))
        measured = f"{whole:.0f} s, {whole / tenth:.1f} times a tenth's {tenth:.1f} s"
        report(f"RoadKriging, a million rows and edges in {name}", measured, "at most 15 times")
