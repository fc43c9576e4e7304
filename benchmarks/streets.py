"""Measure the streets of a city and of a grid of a million edges, then read the measures at points."""

import numpy as np

import byroad
from benchmarks.grid import grid_roads
from benchmarks.timing import real_city, report, side_by_side

POINTS = 200_000


def measure(name, roads):
    network = byroad.Network.from_lines(roads)
    edges = np.random.default_rng(0).integers(network.n_edges, size=POINTS)
    locations = network.locations_along(edges, network.edge_length[edges] / 2)
    first = side_by_side({"one": lambda: byroad.street_features(network, locations[:1])}, rounds=1)["one"]
    later = side_by_side({"all": lambda: byroad.street_features(network, locations)}, rounds=2)["all"]
    report(f"Street features, {name} ({network.n_edges:,} edges): once for the network", f"{first:.2f} s")
    report(f"Street features, {name}: each point after that", f"{1e6 * later / POINTS:.1f} µs")


def run():
    roads = grid_roads()
    small = byroad.Network.from_lines(roads[:2])
    byroad.street_features(small, small.locations_along(np.zeros(1, int), np.zeros(1)))  # loads the kernels
    measure("grid", roads)
    measure("seattle", real_city("seattle")[0])
