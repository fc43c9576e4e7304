"""The network as a toolkit, on Moscow's 451,000 road segments: a matrix, nearest stations, and single pairs."""

import importlib.util

import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import byroad
from benchmarks.knn import moscow_roads, near_roads
from benchmarks.timing import report, side_by_side

_SCIPY_SOURCES = 100  # each source is one whole search, so its time for 1,000 is ten times this


def _matrix(network, points):
    bare = csr_array((network.adjacency.length, network.adjacency.neighbour, network.adjacency.starts))
    nodes = network.edge_nodes[network.locate(points).edge, 0]
    jobs = {
        "byroad": lambda: network.distance_matrix(points[:1000], points[1000:2000]),
        "scipy": lambda: dijkstra(bare, indices=nodes[:_SCIPY_SOURCES])[:, nodes[1000:2000]],
    }
    ours, theirs = side_by_side(jobs, 1).values()
    theirs *= 1000 / _SCIPY_SOURCES
    measured = f"{ours:.1f} s; {theirs / ours:.1f} times as fast as SciPy's Dijkstra ({theirs:.0f} s)"
    report("moscow: a 1,000 × 1,000 matrix", measured, "at least 3")


def _with_pandarm(network, points, stations):
    """Contraction hierarchies, which start from the finished graph. Points snap to nodes, so it is not exact."""
    import pandarm

    columns = (pd.Series(column) for column in (*network.node_xy.T, *network.edge_nodes.T))
    graph = pandarm.Network(*columns, pd.DataFrame({"length": network.edge_length}), crs=network.crs)
    graph.set_pois("stations", 10_000, 1, *map(pd.Series, stations.T))
    found = graph.nearest_pois(10_000, "stations", num_pois=1, include_poi_ids=True)
    return found.loc[graph.get_node_ids(*map(pd.Series, points.T))]


def _nearest(roads, network, points, stations):
    what = "moscow: the nearest of 500 for 100,000 points, with the network's build"
    ours = side_by_side({"byroad": lambda: byroad.Network.from_lines(roads).nearest(points, stations)}, 2)["byroad"]
    if importlib.util.find_spec("pandarm") is None:
        report(what, f"{ours:.2f} s; pandarm is skipped, as it is not installed")
        return
    theirs = side_by_side({"pandarm": lambda: _with_pandarm(network, points, stations)}, 1)["pandarm"]
    report(what, f"{ours:.2f} s; {theirs / ours:.0f} times as fast as pandarm ({theirs:.1f} s)", "at least 10")


def run():
    roads = moscow_roads()
    network, points, stations = (
        byroad.Network.from_lines(roads),
        near_roads(roads, 100_000, 1),
        near_roads(roads, 500, 2),
    )
    network.distance_matrix(points[:2])  # compiles
    _matrix(network, points[:2000])
    _nearest(roads, network, points, stations)
    jobs = {
        "one pair a call": lambda: [network.distance(points[[at]], points[[-at]]) for at in range(1, 301)],
        "300 pairs a call": lambda: network.distance(points[:300], points[-300:]),
    }
    for name, seconds in side_by_side(jobs, 2).items():
        report(f"moscow: distance, {name}", f"{seconds / 300 * 1000:.2f} ms a pair")
    seconds = side_by_side({"weights": lambda: byroad.spatial_weights(network, points)}, 2)["weights"]
    report("moscow: spatial weights of 100,000 points", f"{seconds:.2f} s")
