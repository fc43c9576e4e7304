"""Distances, routes and neighbours are held to NetworkX on the paper's explicit graph."""

import networkx as nx
import numpy as np
import pytest
import shapely
import toys
from hypothesis import given
from hypothesis import strategies as st

import byroad
from byroad.network.search.candidates import order_along_edges
from byroad.network.search.nearest import RoadIndex
from byroad.support import kernels

seeds = st.integers(0, 2**31)


def random_case(seed):
    """Bent roads with loops, parallel edges and islands; points that repeat, and some right on a node."""
    rng = np.random.default_rng(seed)
    nodes = rng.integers(0, 8, (rng.integers(2, 14), 2)) * 100.0
    lines = []
    for u, v in rng.integers(0, len(nodes), (rng.integers(1, 22), 2)):
        bends = rng.integers(2 if (nodes[u] == nodes[v]).all() else 0, 4)
        lines.append([nodes[u], *((nodes[u] + nodes[v]) / 2 + rng.uniform(-80, 80, (bends, 2))), nodes[v]])
    network = toys.network(*lines, join_crossings=True) if seed % 5 == 0 else _without_crossing_check(lines)
    spots = np.vstack([rng.uniform(0, 700, (rng.integers(1, 30), 2)), nodes[:3]])
    return network, toys.ORIGIN + spots[rng.integers(0, len(spots), 50)], int(rng.integers(1, 30))


def _without_crossing_check(lines):
    roads = toys.roads(*lines)
    _, ids = np.unique(shapely.get_coordinates(roads.geometry), axis=0, return_inverse=True)
    return byroad.Network.from_lines(roads, node_ids=ids)


def all_distances(network, xy):
    graph = network.to_networkx(points=xy)
    nodes = graph.graph["point_node"]
    reached = {node: nx.single_source_dijkstra_path_length(graph, node, weight="length") for node in set(nodes)}
    return np.array([[reached[one].get(other, np.inf) for other in nodes] for one in nodes])


def assert_nearest(found, distances, k):
    padded = np.pad(distances, ((0, 0), (0, k)), constant_values=np.inf)
    rows = np.argsort(padded, axis=1, kind="stable")[:, :k]
    expected = np.take_along_axis(padded, rows, 1)
    np.testing.assert_array_equal(found.distances, expected)
    np.testing.assert_array_equal(found.rows, np.where(np.isfinite(expected), rows, -1))


@given(seeds)
def test_distances_and_routes_are_those_of_the_explicit_graph(seed):
    network, xy, _ = random_case(seed)
    expected = np.diag(all_distances(network, xy)[:25, 25:])
    np.testing.assert_array_equal(network.distance(xy[:25], xy[25:]), expected)
    routes = network.route(xy[:25], xy[25:])
    np.testing.assert_allclose(routes.length.fillna(np.inf), expected, atol=1e-5)


@given(seeds, st.none() | st.integers(0, 1500))
def test_the_matrix_is_that_of_the_explicit_graph(seed, limit):
    network, xy, count = random_case(seed)
    expected = all_distances(network, xy)
    expected[expected > (np.inf if limit is None else limit)] = np.inf
    np.testing.assert_array_equal(network.distance_matrix(xy, limit=limit), expected)
    np.testing.assert_array_equal(network.distance_matrix(xy[count:], xy[:count], limit), expected[count:, :count])


@given(seeds, st.integers(1, 12))
def test_stations_and_weights_are_the_nearest_in_the_explicit_graph(seed, k):
    network, xy, count = random_case(seed)
    expected = all_distances(network, xy)
    assert_nearest(network.nearest(xy, xy[:count], k), expected[:, :count], k)
    np.fill_diagonal(expected, np.inf)
    is_link = (expected.argsort(axis=1, kind="stable").argsort(axis=1) < k) & np.isfinite(expected)
    np.testing.assert_array_equal(byroad.spatial_weights(network, xy, k).toarray(), is_link)
    metres = byroad.spatial_weights(network, xy, k, weights="distance")
    np.testing.assert_array_equal(metres.toarray(), np.where(is_link, expected, 0))


@given(seeds, st.integers(1, 12))
def test_every_way_of_searching_finds_the_neighbours_of_the_explicit_graph(seed, k):
    network, xy, n_known = random_case(seed)
    expected = all_distances(network, xy)[:, :n_known]
    index, queries = RoadIndex(network, network.locate(xy[:n_known])), network.locate(xy)
    assert_nearest(index.nearest(queries, k), expected, k)
    many = np.arange(len(xy)).repeat(3)  # so that they share the searches from their edges' ends
    assert_nearest(index.nearest(queries[many], k), expected[many], k)
    alone = seed % len(xy)
    assert_nearest(index.nearest(queries[[alone]], k), expected[[alone]], k)
    index._sweep(k + seed % 2)
    assert_nearest(index.nearest(queries, k), expected, k)


@given(seeds, st.integers(1, 12))
def test_a_query_passes_over_its_own_group(seed, k):
    network, xy, n_groups = random_case(seed)
    groups, known = np.arange(len(xy)) % n_groups, network.locate(xy)
    expected = np.where(groups[:, None] == groups, np.inf, all_distances(network, xy))
    assert_nearest(RoadIndex(network, known).nearest(known, k, groups, groups), expected, k)


@given(seeds)
def test_points_attach_to_the_nearest_point_of_the_nearest_edge(seed):
    rng = np.random.default_rng(seed)
    # Two towns far apart share the cells of the wrapped grid, and one long road crosses many.
    towns = [np.cumsum(rng.normal(0, 30, (60, 2)), axis=0) + centre for centre in ((0, 0), (40_000, 9_000))]
    network = toys.network(*towns, [towns[0][-1], towns[1][0]], join_crossings=True, max_access=500)
    xy = toys.ORIGIN + np.vstack([town + rng.normal(0, 400, town.shape) for town in towns])
    found, shapes = network.locate(xy), network.edge_shapes()
    gaps = shapely.distance(shapely.points(xy), shapely.multilinestrings(shapes))
    np.testing.assert_allclose(found.access, np.where(gaps <= 500, gaps, np.nan), atol=1e-6)
    near = found[found.on_network]
    kerbs = shapely.line_interpolate_point(shapes[near.edge], near.offset)
    np.testing.assert_allclose(shapely.distance(kerbs, shapely.points(near.xy)), near.access, atol=1e-6)


def test_sparse_points_are_swept_and_give_what_single_searches_give():
    network = toys.network(*toys.block_lines(40))
    known = network.locate(toys.points(*np.random.default_rng(0).integers(0, 5, (12, 2)) * 50))
    queries = network.locate(toys.points(*np.random.default_rng(1).integers(0, 78, (3000, 2)) * 50))
    index = RoadIndex(network, known)
    swept = index.nearest(queries, 5)
    assert index._labels is not None
    for row in range(0, 3000, 100):
        alone = RoadIndex(network, known).nearest(queries[row : row + 1], 5)
        assert (alone.rows == swept.rows[row]).all()
        assert (alone.distances == swept.distances[row]).all()


@pytest.mark.parametrize("cores", [1, 7])
def test_equal_distances_give_the_same_answer_on_any_number_of_threads(monkeypatch, cores):
    network = toys.network(*toys.block_lines(20))
    crossings = network.locate(toys.points(*np.random.default_rng(0).integers(0, 20, (6000, 2)) * 100))
    usual = RoadIndex(network, crossings[:300]).nearest(crossings, 6)
    monkeypatch.setattr(kernels, "cores", lambda: cores)
    np.testing.assert_array_equal(RoadIndex(network, crossings[:300]).nearest(crossings, 6).rows, usual.rows)


@given(seeds)
def test_order_along_edges_is_that_of_a_plain_sort(seed):
    network, xy, _ = random_case(seed)
    known, ties = network.locate(xy), np.random.default_rng(seed).integers(0, 3, len(xy))
    assert list(order_along_edges(known, ties)) == list(np.lexsort((ties, known.access, known.offset, known.edge)))
