"""Choose the edges that a map values, and cut them into pieces."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from byroad.models.training import Training
from byroad.network.classes.roles import Frontage
from byroad.network.crs import WGS84, reproject
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.network.search.snap import edge_handicaps, snap
from byroad.support.arrays import Bools, Floats, Ints, ranges
from byroad.support.errors import ByroadError

_USUAL_SPACING = 20.0
_USUAL_PIECES = 1_000_000
_SHARE_ON_MOTORWAYS = 0.02  # more training rows than this on motorways are sensors, not misplaced homes


class Pieces(NamedTuple):
    """Stretches of edges, in order along each: from `start` to `stop` metres along `edge`."""

    edge: Ints
    start: Floats
    stop: Floats


def cut_pieces(network: Network, edges: Ints, spacing: float | None, most: int) -> Pieces:
    """Cut each edge into equal pieces of at most `spacing` metres, and refuse to make over `most` pieces."""
    lengths = network.edge_length[edges]
    if spacing is None:
        spacing = max(_USUAL_SPACING, lengths.sum() / _USUAL_PIECES)
    if not spacing > 0:
        raise ByroadError(f"The spacing must be over 0 metres, not {spacing}.")
    needed = np.maximum(np.ceil(lengths / spacing), 1)
    if needed.sum() > most:
        raise ByroadError(
            f"A spacing of {spacing:g} m cuts these {len(edges):,} edges into more pieces than the {most:,} "
            "that this kind of map holds. Widen --spacing, or map a part with --bbox."
        )
    counts = needed.astype(int)
    position, size = ranges(np.zeros_like(counts), counts), np.repeat(lengths / counts, counts)
    return Pieces(np.repeat(edges, counts), position * size, (position + 1) * size)


def on_street(training: Training, edges: Ints, offsets: Floats) -> Locations:
    """Give locations along edges, as far back from the road as the median training row stands."""
    return training.network.locations_along(edges, offsets, float(np.median(training.locations.access)))


def as_on_map(training: Training, locations: Locations, spacing: float | None = None) -> Locations:
    """Move locations that are on the network to where a map predicts their piece of street."""
    lengths = training.network.edge_length[locations.edge]
    counts = np.maximum(np.ceil(lengths / (spacing or _USUAL_SPACING)), 1)
    position = np.minimum(locations.offset // (lengths / counts), counts - 1)
    return on_street(training, locations.edge, (position + 0.5) * lengths / counts)


class KnownPlaces(NamedTuple):
    """Where training rows stand, with the mean and the number of the values at each."""

    xy: Floats
    values: Floats
    counts: Ints


def known_places(training: Training, edges: Ints) -> KnownPlaces:
    """Give only those on these edges, as a map of one district must not carry the rows of the others."""
    rows = np.isin(training.locations.edge, edges)
    xy, place, counts = np.unique(training.locations.xy[rows], axis=0, return_inverse=True, return_counts=True)
    return KnownPlaces(xy, np.bincount(place.ravel(), training.values[rows]) / counts, counts)


def fronted_edges(training: Training) -> Bools:
    """Mark the edges that points like the training rows attach to."""
    network = training.network
    handicaps = network.cached(edge_handicaps)
    penalised = np.flatnonzero(handicaps)
    # A tunnel or a fragment counts only where even a point right on it finds no better street.
    middles = network.locations_along(penalised, network.edge_length[penalised] / 2)
    fronted: Bools = handicaps == 0
    fronted[penalised] = snap(network, middles.xy).edge == penalised
    is_motorway = network.edge_roles.frontage == Frontage.MOTORWAY
    return fronted if is_motorway[training.locations.edge].mean() > _SHARE_ON_MOTORWAYS else fronted & ~is_motorway


def edges_within(network: Network, bbox: Sequence[float] | None) -> Bools:
    """Mark the edges that reach into a box of degrees; all of them if there is none."""
    return np.ones(network.n_edges, bool) if bbox is None else edges_near(network, box_corners(network, bbox))


def edges_near(network: Network, xy: Floats) -> Bools:
    """Mark the edges with a segment whose bounds overlap those of `xy`."""
    start, end = network.xy[:-1], network.xy[1:]
    overlaps = (np.maximum(start, end) >= xy.min(axis=0)) & (np.minimum(start, end) <= xy.max(axis=0))
    edges = network.measures.segment_edge[:-1][overlaps.all(axis=1)]
    return np.bincount(edges[edges >= 0], minlength=network.n_edges) > 0


def box_corners(network: Network, bbox: Sequence[float]) -> Floats:
    """Bring the corners of west, south, east, north to the network's metres."""
    if len(bbox) != 4 or not (-180 <= bbox[0] < bbox[2] <= 180 and -90 <= bbox[1] < bbox[3] <= 90):
        raise ByroadError("The box must be west,south,east,north in degrees, such as 4.33,50.83,4.38,50.86.")
    return reproject(np.array([(lon, lat) for lon in bbox[::2] for lat in bbox[1::2]], float), WGS84, network.crs)
