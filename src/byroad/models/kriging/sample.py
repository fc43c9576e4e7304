"""Choose the rows and the roads on which the field's parameters are estimated."""

import numpy as np

from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.support.arrays import Bools, Floats, Ints, sample_rows

_WHOLE_UP_TO = 100_000  # rows plus edges
_PATCHES = 8
_PATCH_ROWS = (250, 2500)  # the fewest and the most
_PATCH_EDGES = 4000
_MARGIN = 1.2  # the roads reach this much further than the rows, which keeps most routes between them


def sample_region(network: Network, locations: Locations) -> tuple[Ints, Bools]:
    """Give some rows, and mark the edges around them: all that matter, or on a large job a few round patches.

    Rows drawn one by one would lie too far apart to show how the field behaves between neighbours.
    """
    edges = np.isin(network.edge_piece, network.edge_piece[locations.edge])
    if len(locations) + np.count_nonzero(edges) <= _WHOLE_UP_TO:
        return np.arange(len(locations)), edges
    rows, near = np.zeros(len(locations), bool), np.zeros(network.n_edges, bool)
    for centre in locations.xy[sample_rows(len(locations), _PATCHES)]:
        to_row = np.hypot(*(locations.xy - centre).T)
        to_edge = np.minimum(*np.hypot(*(network.node_xy - centre).T)[network.edge_nodes.T])
        least, most = (_smallest(to_row, count) for count in _PATCH_ROWS)
        radius = np.clip(_smallest(to_edge, _PATCH_EDGES), least, most)
        rows |= to_row <= radius
        near |= to_edge <= _MARGIN * radius
    near[locations.edge[rows]] = True
    return np.flatnonzero(rows), edges & near


def _smallest(distances: Floats, count: int) -> float:
    rank = min(count, len(distances)) - 1
    return float(np.partition(distances, rank)[rank])
