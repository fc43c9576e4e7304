"""From road lines and points in memory, predict new points from their 10 nearest known points."""

import tempfile
from os import environ
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely

import byroad
from benchmarks.grid import grid_points, grid_roads
from benchmarks.timing import DATA, in_fresh_process, real_city, report, side_by_side

K = 10
_SEARCH_RADIUS = 2000.0  # the peers need one


class Job(NamedTuple):
    roads: object
    known: np.ndarray
    values: np.ndarray
    asked: np.ndarray


def city_job(name):
    roads, points, entry = real_city(name)
    crs = roads.crs if roads.crs.is_projected else roads.estimate_utm_crs()
    xy = shapely.get_coordinates(points.to_crs(crs).geometry.values)
    asked = np.random.default_rng(0).random(len(xy)) < 0.3
    return Job(roads.to_crs(crs), xy[~asked], points[entry["target"]].to_numpy(float)[~asked], xy[asked])


def moscow_roads():
    """In UTM, since the straight-line kNN needs true metres too."""
    roads = gpd.read_parquet(DATA / "moscow" / "roads.parquet")
    return roads.to_crs(roads.estimate_utm_crs())


def near_roads(roads, count, seed):
    """Scatter points evenly along two-point lines, some 15 m to either side."""
    rng, ends = np.random.default_rng(seed), shapely.get_coordinates(roads.geometry.values).reshape(-1, 2, 2)
    lengths = roads.length.to_numpy()
    start, stop = ends[rng.choice(len(ends), count, p=lengths / lengths.sum())].transpose(1, 0, 2)
    return start + rng.random((count, 1)) * (stop - start) + rng.normal(0, 15, (count, 2))


def moscow_job():
    roads = moscow_roads()
    known = near_roads(roads, 500_000, seed=1)
    return Job(roads, known, np.sin(known / 2000).sum(axis=1), near_roads(roads, 100_000, seed=2))


def grid_job():
    return Job(grid_roads(), *grid_points(1_000_000, seed=1), grid_points(200_000, seed=2)[0])


def by_road(job):
    network = byroad.Network.from_lines(job.roads)
    model = byroad.RoadKNN(network, n_neighbors=K, weights="softmax", temperature=0.5, decay=None)
    return model.fit(job.known, job.values).predict(job.asked)


def straight_line(job):
    from sklearn.neighbors import KNeighborsRegressor

    return KNeighborsRegressor(K, weights="distance", n_jobs=-1).fit(job.known, job.values).predict(job.asked)


def _plain_graph(roads):
    """Give the lines, the nodes at their ends, and each line's two nodes."""
    lines = shapely.get_parts(roads.geometry.values)
    lines = lines[shapely.length(lines) > 0]
    ends = np.stack([shapely.get_coordinates(shapely.get_point(lines, at)) for at in (0, -1)], axis=1)
    nodes, numbers = np.unique(ends.round(2).view(complex).ravel(), return_inverse=True)
    return lines, nodes.view(float).reshape(-1, 2), numbers.reshape(-1, 2)


def with_pandarm(job):
    """Contraction hierarchies. Points snap to nodes, so the neighbours are not exact."""
    import pandarm
    import pandas as pd

    lines, nodes, ends = _plain_graph(job.roads)
    columns = (pd.Series(column) for column in (*nodes.T, *ends.T))
    network = pandarm.Network(*columns, pd.DataFrame({"length": shapely.length(lines)}), crs=job.roads.crs)
    network.set_pois("known", _SEARCH_RADIUS, K, pd.Series(job.known[:, 0]), pd.Series(job.known[:, 1]))
    found = network.nearest_pois(_SEARCH_RADIUS, "known", num_pois=K, include_poi_ids=True)
    rows = found.loc[network.get_node_ids(*map(pd.Series, job.asked.T))].iloc[:, K:].fillna(0).to_numpy(int)
    return job.values[rows].mean(axis=1)


def with_scipy(job):
    """Snap with Shapely, split the edges, and run SciPy's Dijkstra with a limit, in chunks."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    lines, nodes, ends = _plain_graph(job.roads)
    points = shapely.points(np.concatenate([job.known, job.asked]))
    (_, line), access = shapely.STRtree(lines).query_nearest(points, all_matches=False, return_distance=True)
    stop_line = np.concatenate([np.arange(len(lines)), line, np.arange(len(lines))])
    stop_at = np.concatenate(
        [np.zeros(len(lines)), shapely.line_locate_point(lines[line], points), shapely.length(lines)]
    )
    stop_node = np.concatenate([ends[:, 0], len(nodes) + np.arange(len(points)), ends[:, 1]])
    order = np.lexsort((stop_at, stop_line))
    linked = np.diff(stop_line[order]) == 0
    links = stop_node[order][:-1][linked], stop_node[order][1:][linked]
    size, n_known = len(nodes) + len(points), len(job.known)
    graph = csr_array((np.diff(stop_at[order])[linked] + 1e-9, links), shape=(size, size))
    graph = graph.maximum(graph.T)
    predictions = []
    for sources in np.array_split(np.arange(len(nodes) + n_known, size), len(job.asked) // 200 + 1):
        distances = dijkstra(graph, indices=sources, limit=_SEARCH_RADIUS / 4)[:, len(nodes) : len(nodes) + n_known]
        predictions.append(job.values[np.argpartition(distances + access[:n_known], K)[:, :K]].mean(axis=1))
    return np.concatenate(predictions)


def _race(job, tools, rounds):
    return side_by_side({name: lambda tool=tool: tool(job) for name, tool in tools.items()}, rounds)


def _moscow():
    ours, straight = _race(moscow_job(), {"byroad": by_road, "straight": straight_line}, rounds=5).values()
    report("moscow, 500,000 known and 100,000 new points: byroad", f"{ours:.2f} s")
    report("moscow: straight-line kNN", f"{straight:.2f} s; byroad takes {ours / straight:.2f} of that", "at most 0.5")


def _cities():
    quick, slow = {"byroad": by_road, "straight": straight_line}, {"pandarm": with_pandarm, "scipy": with_scipy}
    for name in ("seattle", "barcelona"):
        job = city_job(name)
        # The quick tools run many times between the slow ones' turns, so that all meet the same drift.
        races = [_race(job, tools, rounds) for _ in range(3) for tools, rounds in ((quick, 10), (slow, 1))]
        times = {tool: min(race[tool] for race in races if tool in race) for tool in quick | slow}
        ours = times["byroad"]
        report(f"{name}: byroad", f"{ours * 1000:.1f} ms")
        report(
            f"{name}: straight-line kNN",
            f"{times['straight'] * 1000:.1f} ms; byroad takes {ours / times['straight']:.2f} of that",
            "at most 0.75" if name == "barcelona" else "at most 1.5",
        )
        report(
            f"{name}: pandarm",
            f"{times['pandarm']:.2f} s; byroad is {times['pandarm'] / ours:.0f} times faster",
            "at least 60" if name == "seattle" else "",
        )
        report(
            f"{name}: SciPy's Dijkstra", f"{times['scipy']:.2f} s; byroad is {times['scipy'] / ours:.0f} times faster"
        )


def _grid():
    job = grid_job()
    sparse = job._replace(known=job.known[:1000], values=job.values[:1000])
    district = job._replace(known=grid_points(len(job.known), seed=3, side=70)[0])
    times = _race(job, {"byroad": by_road, "straight": straight_line}, rounds=4)
    ours = times["byroad"]
    report("grid: byroad", f"{ours:.2f} s")
    ratio = f"{times['straight']:.2f} s; byroad takes {ours / times['straight']:.2f} of that"
    report("grid: straight-line kNN", ratio, "at most 0.75")
    hard = side_by_side({"1,000 known points": lambda: by_road(sparse), "one district": lambda: by_road(district)}, 2)
    for name, seconds in hard.items():
        report(f"grid, {name}", f"{seconds:.2f} s, {seconds / ours:.1f} times the grid's", "at most 5")
    _, peak = in_fresh_process("-c", "from benchmarks.knn import *; by_road(grid_job())")
    report("grid: memory of a fresh process", f"{peak:.2f} GB", "under 1")


def _first_run():
    script = (
        "from benchmarks.knn import *; "
        "by_road(Job(grid_roads(60), *grid_points(20, 1, 60), grid_points(9000, 2, 60)[0]))"
    )
    with tempfile.TemporaryDirectory() as cache:
        first, later = (in_fresh_process("-c", script, env=environ | {"NUMBA_CACHE_DIR": cache})[0] for _ in range(2))
    report("compiling kNN on the first run", f"{first - later:.1f} s", "under 10")


def run():
    _grid()
    _first_run()
    _moscow()
    _cities()
