from itertools import combinations

import networkx as nx
import numba
import numpy as np
import pytest
import toys

import byroad
from byroad.network.features.centrality import RouteChoice, Sources, betweenness, count_trips


def uneven_grid(side, seed=0):
    """Straight edges between jittered nodes, so that no two routes tie."""
    rng = np.random.default_rng(seed)
    nodes = {node: 100 * (node + rng.uniform(-0.3, 0.3, 2)) for node in np.ndindex(side, side)}
    return toys.network(*([nodes[a], nodes[b]] for a, b in nx.grid_2d_graph(side, side).edges if rng.random() < 0.9))


def exact_trips(network, turn_cost, radius):
    sources = Sources(np.arange(network.n_edges), network.edge_length, np.full(network.n_edges, float(turn_cost)))
    return count_trips(network, RouteChoice(radius, network.edge_length), sources)


def trips_by_networkx(network, turn_cost, radius):
    length, xy, graph = network.edge_length, network.node_xy, nx.Graph()
    for one, other in combinations(range(network.n_edges), 2):
        ends = set(network.edge_nodes[one]), set(network.edge_nodes[other])
        for node in ends[0] & ends[1]:
            start, stop = ((each - {node}).pop() for each in ends)
            turn = abs(np.angle(complex(*xy[stop] - xy[node]) / complex(*xy[node] - xy[start])))
            graph.add_edge(one, other, weight=(length[one] + length[other]) / 2 + turn_cost * turn / (np.pi / 2))
    trips = np.zeros(network.n_edges)
    for source, routes in nx.all_pairs_dijkstra_path(graph, cutoff=radius):
        for target in (target for target in routes if target > source):
            trips[routes[target]] += length[source] * length[target] / 1e6
    return trips


@pytest.mark.parametrize(("turn_cost", "radius"), [(0, 1e9), (150, 1e9), (150, 500)])
def test_trips_from_every_edge_agree_with_networkx(turn_cost, radius):
    network = uneven_grid(6)
    trips = exact_trips(network, turn_cost, radius)
    assert trips == pytest.approx(trips_by_networkx(network, turn_cost, radius), abs=1e-3)


@pytest.mark.parametrize("radius", [2000, 18_000])
def test_sampled_sources_come_close_to_all_sources(radius):
    network = uneven_grid(30)
    sampled, exact = betweenness(network, RouteChoice(radius, network.edge_length)), exact_trips(network, 150, radius)
    assert np.corrcoef(sampled, exact)[0, 1] > 0.9
    assert sampled.mean() == pytest.approx(exact.mean(), rel=0.15)


def test_trips_prefer_a_main_road_to_a_shorter_footway():
    #      /--primary--\
    # ----+---footway---+----
    lines = [(0, 0), (500, 0)], [(500, 0), (1500, 0)], [(500, 0), (1000, 200), (1500, 0)], [(1500, 0), (2000, 0)]
    network = byroad.Network.from_lines(toys.roads(*lines, highway=["primary", "footway", "primary", "primary"]))
    _, footway, main_road, _ = exact_trips(network, 0, 1e9)
    assert main_road - footway > 0.5 * 0.5


@pytest.mark.parametrize("columns", [{"oneway": [None, "yes", "no", None]}, {"flow": ["B", "TF", "B", "FT"]}])
def test_trips_go_round_a_one_way_street_in_one_direction(columns):
    #      /-----------\
    # ----+---one-way---+----
    lines = [(0, 0), (500, 0)], [(500, 0), (1500, 0)], [(500, 0), (1000, 200), (1500, 0)], [(1500, 0), (2000, 0)]
    free, ruled = (byroad.Network.from_lines(toys.roads(*lines, **each)) for each in ({}, columns))
    (_, short, long, _), (_, one_way, detour, _) = exact_trips(free, 0, 1e9), exact_trips(ruled, 0, 1e9)
    assert detour - long >= 0.99 * 0.5 * 0.5 / 2  # half of the trips between the two ends
    assert one_way < short


def test_betweenness_is_the_same_on_any_number_of_cores(monkeypatch):
    network = uneven_grid(12)
    usual = betweenness(network, RouteChoice(2000, network.edge_length))
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1 if numba.config.NUMBA_NUM_THREADS > 1 else 4)
    assert np.array_equal(betweenness(network, RouteChoice(2000, network.edge_length)), usual)
