"""The columns of a road file that describe its roads, whatever their scheme."""

import numpy as np
import pandas as pd

from byroad.network.graph import Network
from byroad.support.arrays import Ints, sample_rows

_MOST_CLASSES = 40  # text with more values holds names
_ROADS_PER_VALUE = 3  # whole numbers or text that repeat less are ids
_LARGEST_COUNT = 100_000  # whole numbers that are mostly larger are ids, though they repeat
_JUDGED_ROADS = 50_000
_MOST_COLUMNS = 20
_ONEWAY_TAGS = {"yes": 1, "true": 1, "1": 1, "-1": -1}  # OpenStreetMap's
_FROM_TO = {"ft": 1, "tf": -1}  # as road registers and navigation data have it


def road_attributes(network: Network) -> pd.DataFrame:
    """Give the fullest columns but ids, names and lengths, with a row for each road line."""
    table = network.attributes
    lengths = np.bincount(network.edge_row, network.edge_length, minlength=len(table))
    rows = np.flatnonzero(lengths)[sample_rows(int(np.count_nonzero(lengths)), _JUDGED_ROADS)]
    judged = {at: _as_feature(table.iloc[rows, at]) for at in range(table.shape[1])}
    kept = [at for at, cells in judged.items() if _describes_roads(cells, pd.Series(lengths[rows], cells.index))]
    fullest = sorted(sorted(kept, key=lambda at: -judged[at].count())[:_MOST_COLUMNS])
    return pd.DataFrame({f"road_{table.columns[at]}": _as_feature(table.iloc[:, at]) for at in fullest}, table.index)


def travel_directions(network: Network) -> Ints:
    """Give 1 for each edge that is one-way as drawn, -1 for one-way against that, and otherwise 0."""
    for name, cells in network.attributes.items():
        codes, values = pd.factorize(cells.map(str, na_action="ignore") if cells.dtype == object else cells)
        words = [str(value).lower() for value in values] if len(values) <= _MOST_CLASSES else []
        if set(_FROM_TO) <= set(words) or (words and str(name).lower() == "oneway"):
            directions = np.array([*((_FROM_TO | _ONEWAY_TAGS).get(word, 0) for word in words), 0])
            return np.asarray(directions[codes][network.edge_row])
    return np.zeros(network.n_edges, np.int64)


def _as_feature(cells: pd.Series) -> pd.Series:
    """Give numbers where nearly all values are numbers, as speed limits are, and otherwise categories."""
    numbers = cells
    if cells.dtype.kind not in "fiub":
        classes = cells.map(str, na_action="ignore").astype("category")
        parsed = np.append(pd.to_numeric(classes.cat.categories.astype(object), errors="coerce"), np.nan)
        numbers = pd.Series(parsed[classes.cat.codes], cells.index)
        if numbers.count() < 0.9 * classes.count():
            return classes
    numbers = numbers.astype(float)
    return numbers.where(numbers.abs() < 1e30).astype(np.float32)


def _describes_roads(cells: pd.Series, lengths: pd.Series) -> bool:
    known, distinct = cells.dropna(), cells.nunique()
    repeats = _ROADS_PER_VALUE * distinct <= len(known)
    if cells.nunique(dropna=False) < 2:
        return False
    if distinct <= _MOST_CLASSES:
        return bool(repeats)
    if cells.dtype == "category":
        return False
    is_id = (known % 1 == 0).all() and (not repeats or known.abs().median() > _LARGEST_COUNT)
    is_length = lengths.nunique() > 1 and cells.corr(lengths) > 0.95
    return not (is_id or is_length)
