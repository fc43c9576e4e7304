"""Sum up what became of the rows of a file, over its batches or parts."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
from pyproj import CRS

from byroad.models.training import Places
from byroad.network.diagnose import check_misses
from byroad.network.graph import Network
from byroad.predicting.reading import PlaceReader
from byroad.support.arrays import Floats, sample_rows

_MISSES_KEPT = 200  # enough to tell why points miss the network


@dataclass
class Outcome:
    """What became of some rows: their statuses, and a sample of those off the network, in their own CRS."""

    statuses: Counter[str] = field(default_factory=Counter)
    misses: Floats = field(default_factory=lambda: np.empty((0, 2)))
    crs: CRS | None = None
    reasons: Counter[str] = field(default_factory=Counter)  # of the extrapolated rows
    n_with_history: int = 0

    @classmethod
    def of(cls, reader: PlaceReader, cells: pa.Table, places: Places, results: pd.DataFrame) -> Outcome:
        """Sum up one batch and its rows of `predict_table`."""
        locations, place = places.locations, reader.coordinates
        misses = place.xy(cells.filter(locations.has_coordinates & ~locations.on_network))
        reasons = Counter(results["reason"][results["status"] == "extrapolated"].value_counts().to_dict())
        counts = Counter(results["status"].value_counts().to_dict())
        return cls(counts, misses, place.crs, reasons, results.attrs["n_with_history"])

    def add(self, other: Outcome) -> None:
        """Take in more rows."""
        if len(other.misses) and self.crs in (None, other.crs):
            misses = np.concatenate([self.misses, other.misses])
            self.misses, self.crs = misses[sample_rows(len(misses), _MISSES_KEPT)], other.crs
        self.statuses += other.statuses
        self.reasons += other.reasons
        self.n_with_history += other.n_with_history

    def check(self, network: Network) -> None:
        """Raise if most of all the points lie off the network."""
        if self.crs is not None:
            given = self.statuses.total() - self.statuses["no_coordinates"]
            check_misses(network, self.misses, self.crs, self.statuses["off_network"], given)
