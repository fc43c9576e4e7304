"""What a street is like, as numbers that a model can learn from."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from byroad.network.attributes import road_attributes
from byroad.network.centrality import betweenness
from byroad.network.strokes import stroke_lengths

if TYPE_CHECKING:
    from byroad.network.graph import Network
    from byroad.network.locations import Locations, Points


def street_features(network: Network, points: Points) -> pd.DataFrame:
    """Describe the street that each point fronts on."""
    return measure_streets(network, network.locate(points))


def measure_streets(network: Network, locations: Locations) -> pd.DataFrame:
    """Give a row of measures for each location, which must be on the network."""
    edges = locations.edge
    measures = network.cached(_measure_edges).take(edges).reset_index(drop=True)
    attributes = network.cached(road_attributes).take(network.edge_row[edges]).reset_index(drop=True)
    return pd.concat([measures.assign(access_distance=locations.access.astype(np.float32)), attributes], axis=1)


def _measure_edges(network: Network) -> pd.DataFrame:
    stroke, degree = stroke_lengths(network), np.diff(network.adjacency.starts)[network.edge_nodes]
    measures = {"stroke_length": stroke, "dead_end": degree.min(axis=1) == 1, "kind": network.edge_roles.kind}
    for radius in (1000, 4000, 16000):
        measures[f"betweenness_{radius}"] = betweenness(network, float(radius), network.edge_length, 100.0)
    return pd.DataFrame(measures, dtype=np.float32)
