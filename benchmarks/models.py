"""RoadKriging and RoadBoost beside their peers, and RoadKriging at a million rows."""

import sys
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
from benchmarks.timing import DATA, real_city, report, side_by_side
from byroad.support.kernels import cores


def run():
    if DATA.is_dir():
        kriging_beside_peers()
        boost_beside_peers()
    kriging_at_scale()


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


def boost_beside_peers():
    """One fold with attributes, beside the recipes that scored the peers. Ours also builds and measures its network."""
    sys.path.append(str(DATA.parent / "yardstick"))
    import peers
    from cases import cases

    def ours(roads, known, target, groups, asked):
        byroad.RoadBoost(byroad.Network.from_lines(roads)).fit(known, target, groups).predict(asked)

    def theirs(model, fold, threads):
        peers.THREADS = threads
        with threadpool_limits(threads):
            model(*fold)

    for name, peer, most in ("seattle", "gpboost", 0.5), ("barcelona", "lightgbm+roads", 2):
        (case,) = cases(DATA, [name], ["attributes"])
        known, asked = next(case.folds())
        fold = case.table.iloc[known], case.target[known], case.groups[known], case.table.iloc[asked]
        model = peers.peers(case)[peer]
        jobs = {threads: partial(theirs, model, fold, threads) for threads in {1, cores()}}
        times = side_by_side({"ours": partial(ours, gpd.read_parquet(case.roads), *fold), **jobs}, rounds=1)
        seconds, best = times.pop("ours"), min(times.values())
        measured = f"{seconds:.1f} s, {seconds / best:.2f} of {best:.1f} s"
        report(f"{name}: RoadBoost fits and predicts, beside `{peer}`", measured, f"at most {most}")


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
