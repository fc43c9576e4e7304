"""Message passing: average a measure over the streets around each node."""

import numpy as np
from scipy.sparse import csr_array

from byroad.network.graph import Network
from byroad.support.arrays import Floats


def diffuse(network: Network, values: Floats, rounds: int) -> Floats:
    """In each round, a node takes the mean of its edges' values, and an edge the mean of its two nodes'."""
    starts, ends = network.adjacency[:2]
    degree = np.diff(starts)
    incident = csr_array((np.ones(len(ends)), ends >> 1, starts), shape=(network.n_nodes, network.n_edges))
    to_nodes, to_edges = csr_array(incident / degree[:, None]), csr_array(incident.T / 2)
    for _ in range(rounds):
        values = to_edges @ (to_nodes @ values)
    return values
