"""Neighbours by road among a user's own points, of which some may be off the network."""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING, Literal

import numpy as np

from byroad.network.core import Graph
from byroad.network.diagnose import locate_checked
from byroad.network.locations import Locations, Points
from byroad.network.search.nearest import Neighbours, RoadIndex
from byroad.support.errors import ByroadError
from byroad.support.progress import log

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_NEIGHBOURS = 10_000


def checked_count(count: object, name: str) -> int:
    """Refuse what is no number of neighbours. `name` is the caller's word for it."""
    if not isinstance(count, Integral) or not 1 <= int(count) <= MOST_NEIGHBOURS:
        raise ByroadError(f"{name} must be a whole number from 1 to {MOST_NEIGHBOURS:,}, not {count!r}.")
    return int(count)


def nearest_stations(network: Graph, points: Locations, stations: Locations | None, k: int) -> Neighbours:
    """Give the k nearest stations by their row numbers; without stations, the k nearest of the other points."""
    k = checked_count(k, "k")
    known, name = (points, "points") if stations is None else (stations, "stations")
    rows = np.flatnonzero(known.on_network)
    if not len(rows):
        raise ByroadError(f"None of the {len(known):,} {name} lies within {network.max_access:,.0f} m of a road.")
    if len(rows) < len(known):
        log.warning(f"{len(known) - len(rows):,} of {len(known):,} {name} are off the network, and no one's neighbour.")
    own_rows = np.arange(len(points)) if stations is None else None
    distances, found = RoadIndex(network, known[rows]).nearest(points, k, own_rows, rows)
    distances[~points.on_network] = np.nan
    return Neighbours(distances, np.append(rows, -1).take(found))


def spatial_weights(
    network: Graph, points: Points, k: int = 8, *, weights: Literal["binary", "distance"] = "binary"
) -> csr_array:
    """Link each point to the k others that are nearest by road, as an n × n sparse array such as PySAL takes.

    A point that reaches fewer than k others has fewer links, and one off the network has none.

    Args:
        network: The roads.
        points: Row i of the array has the neighbours of point i.
        k: How many neighbours each point gets. Of those equally near, the earlier rows win.
        weights: Whether a link holds 1, or the road distance in metres.
    """
    from scipy.sparse import csr_array

    if not isinstance(network, Graph):
        raise ByroadError("The first argument must be a Network, as in spatial_weights(network, points).")
    if weights not in ("binary", "distance"):
        raise ByroadError(f"weights must be 'binary' or 'distance', not {weights!r}.")
    distances, rows = nearest_stations(network, locate_checked(network, points), None, k)
    links = np.nonzero(rows >= 0)
    values = distances[links] if weights == "distance" else np.ones(len(links[0]))
    return csr_array((values, (links[0], rows[links])), shape=(len(rows), len(rows)))
