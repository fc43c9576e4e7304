"""Find the quiet streets that a survey passed by, where the roads have no classes to show it."""

import numpy as np

from byroad.models.training import Training
from byroad.network.features.measures import measure_network
from byroad.network.features.strokes import find_strokes
from byroad.support.arrays import Bools

QUIET_WIDENING = 1.5  # as for a class that was never sampled

_QUIETEST = 0.05  # of the sites
_PASSED_BY = 0.25  # of the length of street around the sites: a fair survey would leave a fifth of this below them
_FEWEST_EDGES, _PROBES = 40, 2000


def unsampled_streets(training: Training, reach: float) -> Bools:
    """Mark the edges of strokes without a site that carry fewer trips than nearly all with one, if those are many.

    Only the streets within `reach` metres of a site count as many.
    """
    network, edges = training.network, np.unique(training.locations.edge)
    if training.schema.target.is_price or network.edge_roles.kind.any() or len(edges) < _FEWEST_EDGES:
        return np.zeros(network.n_edges, bool)
    stroke, length = network.cached(find_strokes), network.edge_length
    traffic = network.cached(measure_network).traffic
    trips = np.bincount(stroke, traffic * length)[stroke] / np.bincount(stroke, length)[stroke]
    is_quiet = trips < np.quantile(trips[edges], _QUIETEST)
    probes = np.searchsorted(np.cumsum(length), np.linspace(0, length.sum(), _PROBES + 2)[1:-1])
    apart = training.neighbours(network.locations_along(probes, length[probes] / 2), 1).distances[:, 0]
    are_many = is_quiet[probes[apart <= reach]].sum() > _PASSED_BY * np.count_nonzero(apart <= reach)
    return np.asarray(are_many & is_quiet & ~np.isin(stroke, stroke[edges]))
