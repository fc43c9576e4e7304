"""Grade every road from 1, the busiest, to 5, with or without known classes."""

import numpy as np
import pandas as pd

from byroad.network.classes.roles import Kind
from byroad.network.features.attributes import road_attributes
from byroad.network.features.strokes import find_strokes
from byroad.network.graph import Network
from byroad.support.arrays import Floats, Ints

_SHARES = (0.04, 0.09, 0.16, 0.28)  # of a town's road length that is of grade 1, 2, 3 and 4 or better
_TELLING = 0.1  # a column holds road classes if it explains this much of the variance of traffic


def grade_roads(network: Network, traffic: Floats) -> Ints:
    """Give each edge's grade: its known class, or else the rank of its class or stroke by mean `traffic`."""
    kind, length = network.edge_roles.kind, network.edge_length
    if kind.any():
        return np.where(kind == Kind.UNKNOWN, Kind.LOCAL, np.minimum(kind, Kind.LOCAL))
    classes = _likely_classes(network, traffic)
    lengths = np.bincount(classes, length)
    order = np.argsort(-_class_means(classes, traffic, length), kind="stable")
    busier = np.empty(len(order))
    busier[order] = (np.cumsum(lengths[order]) - lengths[order] / 2) / length.sum()
    return (1 + np.searchsorted(_SHARES, busier))[classes]


def _likely_classes(network: Network, traffic: Floats) -> Ints:
    """Number the edges by the column that says most about traffic, or by stroke where none says much."""
    length = network.edge_length
    centred = traffic - np.average(traffic, weights=length)
    best, most = network.cached(find_strokes), _TELLING * np.sum(length * centred**2)
    for _, column in network.cached(road_attributes).items():
        classes = pd.factorize(column, use_na_sentinel=False)[0][network.edge_row]
        explained = np.sum(length * _class_means(classes, centred, length)[classes] ** 2)
        if explained > most:
            best, most = classes, explained
    return best


def _class_means(classes: Ints, values: Floats, length: Floats) -> Floats:
    return np.bincount(classes, values * length) / np.maximum(np.bincount(classes, length), 1e-9)
