"""Tell which rows belong together: those at one place, those of one home or site, and copies of one row."""

from __future__ import annotations

import numpy as np
import pandas as pd

from byroad.network.build.edges import label_pieces
from byroad.network.locations import SAME_PLACE, Locations
from byroad.network.search.candidates import order_along_edges
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.kernels import in_chunks

SAME_ADDRESS = 1.0  # metres; files round their coordinates differently
NEXT_DOOR = 50.0  # metres
SAME_HOME = 250.0  # metres; a home's coordinates may differ between its rows
_MOST_PLACES = 12  # a group with more is a district
_MOST_TWINS = 12
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that no bit is lost
APART = 1e4  # between keys, in a search for points that share one


def order_by_place(locations: Locations) -> tuple[Ints, Ints]:
    """Give an order that doesn't depend on the rows' own but within a place, and number the places in it."""
    order = order_along_edges(locations, locations.xy[:, 0] + np.pi * locations.xy[:, 1])
    moves = np.zeros(len(order), np.int32)

    def mark(start: int, stop: int) -> None:
        east, north = (np.abs(np.diff(locations.xy.take(order[start : stop + 1], axis=0), axis=0)) > SAME_PLACE).T
        moves[start + 1 : stop + 1] = east | north

    in_chunks(mark, len(order), smallest=20_000)
    return order.astype(np.intp), np.cumsum(moves, out=moves)


def hash_rows(*columns: Floats | Ints | pd.DataFrame | pd.Series) -> Ints:
    """Give equal rows equal numbers, and all others numbers as if at random."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for each in columns:
        if isinstance(each, np.ndarray):
            parts = [pd.util.hash_array(cells) for cells in np.atleast_2d(each.T)]
        else:
            named = each.items() if isinstance(each, pd.DataFrame) else [(each.name, each)]
            plain = (cells.astype(str) if cells.dtype == object else cells for _, cells in named)
            parts = [pd.util.hash_pandas_object(cells, index=False).to_numpy() for cells in plain]
        for part in parts:
            hashes = hashes * _MIXER + part
    return hashes.view(np.int64)


def numbered(*columns: Floats | Ints) -> Ints:
    """Number the distinct rows from 0, as they first occur."""
    return np.asarray(pd.factorize(hash_rows(*columns) if len(columns) > 1 else columns[0])[0], np.int32)


def plain_labels(labels: pd.Series) -> pd.Series:
    """Let 7, 7.0, "7" and "007" be one home, whichever way a file was saved and read."""
    return labels.convert_dtypes().astype("string").str.strip().str.removesuffix(".0").str.lstrip("0").str.casefold()


def count(groups: Ints) -> int:
    """Count groups that are numbered from 0."""
    return int(groups.max(initial=-1)) + 1


def first_rows(groups: Ints) -> Ints:
    """Give each group's first row."""
    return np.unique(groups, return_index=True)[1]


def joined(one: Ints, other: Ints) -> Ints:
    """Join the groups of two partitions wherever they share a row."""
    if count(other) == len(other):
        return one
    return numbered(_components(one, count(one) + other, count(one) + count(other))[one])


def is_wider(xy: Floats, groups: Ints, metres: float) -> Bools:
    """Mark the groups that have a row further than this from their first."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return np.bincount(groups, np.hypot(*(xy - xy[first[group]]).T) > metres) > 0


def is_district(xy: Floats, groups: Ints, places: Ints, may_wander: bool) -> Bools:
    """Mark the rows whose group is no home or site, but many that the user wants held out together.

    A site's coordinates `may_wander` from visit to visit. Where most groups are districts, the small ones are too.
    """
    is_wide = is_wider(xy, groups, SAME_HOME)
    n_places = np.bincount(groups[first_rows(numbered(groups, places))])
    marked: Bools = ((is_wide | (not may_wander)) & (n_places > _MOST_PLACES))[groups]
    return n_places[groups] > 1 if marked.mean() > 0.5 else marked


def with_twins(xy: Floats, keys: Ints, groups: Ints) -> Ints:
    """Join the groups that have equal attributes and stand next door, unless the attributes are too few to tell."""
    block = link_near(xy, keys, groups, NEXT_DOOR)
    is_small = (np.bincount(block) <= _MOST_TWINS)[block]
    return numbered(np.where(is_small, block, count(block) + np.arange(len(block)))[groups])


def link_near(xy: Floats, keys: Ints, groups: Ints, metres: float) -> Ints:
    """Give each group a number, which it shares with those that have a row with the same key so near."""
    from scipy.spatial import cKDTree

    rows = first_rows(numbered(keys, groups))
    points = np.column_stack([xy[rows], APART * numbered(keys[rows])])
    distances, found = cKDTree(points).query(points, _MOST_TWINS, distance_upper_bound=metres)
    own, near = np.nonzero(np.isfinite(distances))
    return _components(groups[rows[own]], groups[rows[found[own, near]]], count(groups))


def _components(one: Ints, other: Ints, size: int) -> Ints:
    return label_pieces(np.column_stack([one, other]).astype(np.int32), size)
