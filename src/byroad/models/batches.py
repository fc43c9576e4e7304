"""Hand places to an estimator: a batch at a time, all on the network, and lines as their samples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from byroad.models.intervals import Estimate
from byroad.models.training import Places
from byroad.network.segments import Segments, middles_of
from byroad.support.arrays import Floats, Ints

BATCH = 250_000  # rows estimated at once, which bounds the memory that neighbours and features take


def batches(places: Places) -> list[tuple[Ints | slice, Places]]:
    """Split the places that are on the network into batches, each with its rows."""
    if 0 < len(places) <= BATCH and places.locations.on_network.all():
        return [(slice(None), places)]
    rows = np.flatnonzero(places.locations.on_network)
    return [(rows[start : start + BATCH], places[rows[start : start + BATCH]]) for start in range(0, len(rows), BATCH)]


def along_lines(estimate: Callable[[Places], Floats | Estimate], places: Places) -> Floats:
    """Estimate places that are all on the network. A line gets the mean over its length."""
    if not isinstance(lines := places.locations, Segments):
        return np.asarray(estimate(places))
    samples = replace(replace(places, locations=middles_of(lines))[lines.sample_rows], locations=lines.samples)
    return lines.mean(np.concatenate([estimate(batch) for _, batch in batches(samples)], axis=-1))
