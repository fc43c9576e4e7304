"""Choose kNN settings from a single search: search once, weigh many times."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from byroad.models.knn.weights import Weighting, remoteness, weighted_mean
from byroad.network.search.nearest import Neighbours
from byroad.support.arrays import Floats
from byroad.support.kernels import in_chunks

NEIGHBOUR_COUNTS = (3, 5, 8, 12, 20, 32, 50)
POWERS = (0.5, 1.0, 1.5, 2.0, 3.0)
TEMPERATURES = (0.1, 0.2, 0.35, 0.6, 1.0)
DECAYS_PER_REACH = (0.5, 2.0)  # λ times the typical distance to a neighbour, so that any density of points suits


def decay_grid(distances: Floats) -> list[float]:
    """Give the λ to try, per metre, for neighbours at these distances."""
    apart = distances[:: len(distances) // 1000 + 1, :10]
    apart = apart[np.isfinite(apart) & (apart > 0)]
    reach = np.median(apart) if len(apart) else 100.0
    return [float(f"{share / reach:.2g}") for share in DECAYS_PER_REACH]


def mean_errors(found: Neighbours, values: Floats, truth: Floats, candidates: Sequence[Weighting]) -> Floats:
    """Give each candidate's MAE in predicting `truth` from the `values` of the neighbours `found`."""
    alike = defaultdict(list)
    for number, candidate in enumerate(candidates):
        alike[replace(candidate, power=None, temperature=None)].append(number)
    answered = np.flatnonzero(found.rows[:, 0] >= 0)
    # Single precision ranks the candidates as well, in half the time. Neighbours run down the columns,
    # so that sums over them are sums of whole rows in memory.
    centre = np.median(values[:: len(values) // 1000 + 1])
    distances = np.asfortranarray(found.distances[answered], np.float32)
    known = np.asfortranarray(values[found.rows[answered]] - centre, np.float32)
    wanted = (truth[answered] - centre).astype(np.float32)
    families = list(alike.items())
    errors = np.zeros(len(candidates))

    def work(start: int, stop: int) -> None:
        for shared, numbers in families[start:stop]:
            k = shared.n_neighbors
            remote = remoteness(distances[:, :k], shared)  # type: ignore[arg-type]
            weights = np.empty_like(remote)
            for number in numbers:
                np.exp(np.multiply(remote, -candidates[number].sharpness, out=weights), out=weights)
                misses = weighted_mean(known[:, :k], weights) - wanted  # type: ignore[arg-type]
                errors[number] = np.abs(misses).sum(dtype=float) / max(len(answered), 1)

    in_chunks(work, len(families), smallest=1)
    return errors
