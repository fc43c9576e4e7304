"""Closer measures for instruments, which stand on the road that they measure.

A counter's coordinates are often some metres out, so near a junction the nearest road may be the wrong one.
Its street's measures are therefore averaged over the roads that it may be on. No one model of route choice
suits every town, so several more count the trips, and the readings decide among them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from byroad.network.features.centrality import RouteChoice
from byroad.network.features.exposure import Exposure, Marks, mark_roads
from byroad.network.features.measures import (
    EXPOSURES,
    QUIET,
    Streets,
    measure_network,
    measure_streets,
    relative_betweenness,
)
from byroad.network.features.strokes import headings
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.network.shapes import positions
from byroad.support.arrays import Floats, Ints
from byroad.support.progress import step

_MAIN_GRADE = 2
_OUTSIDE = 0.5  # the trip ends beyond the road file, over those inside it
_DIRECT = (600.0, 1500.0)  # turn costs, in metres, of drivers who keep to the road that they are on
_HURRIED = np.array([0.3, 0.4, 0.52, 0.72, 1.0])  # by grade, which stands in for speed where the classes are unknown
_ACROSS, _AROUND = 30, 60  # metres: both carriageways, and the junction
_CANDIDATES = 8  # marks
_SLACK, _MOST_SLACK = 4.0, 5.0  # a position's error: this many times its distance from the line, up to these metres
_FALL = 4  # the power of the distance by which a road's chance falls


@dataclass(frozen=True, eq=False)
class _Roadside:
    """All that is measured once for a network."""

    names: list[str]
    marks: Marks
    tree: cKDTree
    edges: Floats  # edges × the streets' own measures, and then each kind of trips
    odds: Floats  # of each edge holding a counter
    across: Exposure
    trips: Exposure


def measure_roadside(network: Network, locations: Locations) -> pd.DataFrame:
    """Give the columns of `measure_streets` and a few more, for locations that are all on the network."""
    table, roadside = measure_streets(network, locations), network.cached(_measure_network)
    foot = positions(network, locations.edge, locations.offset)
    edges, chances = _candidate_edges(network, roadside, locations, foot)
    of_street = sum(chance[:, None] * roadside.edges[edge] for edge, chance in zip(edges.T, chances.T, strict=True))
    measures = np.column_stack([of_street, roadside.across.log_at(foot), roadside.trips.log_at(locations.xy)[:, 1:]])
    return table.assign(**dict(zip(roadside.names, measures.astype(np.float32).T, strict=True)))


def _candidate_edges(network: Network, roadside: _Roadside, locations: Locations, foot: Floats) -> tuple[Ints, Floats]:
    """Give the edges that each location may be on, and their chances. A point right on its line is in no doubt."""
    marks = roadside.marks
    near = roadside.tree.query(locations.xy, range(1, min(_CANDIDATES, len(marks.edge)) + 1))[1]
    edge, offset, half = marks.edge[near].ravel(), marks.offset[near].ravel(), marks.length[near] / 2
    heading = headings(network, edge, offset - half.ravel(), offset + half.ravel()).reshape(near.shape)
    along = ((locations.xy[:, None] - marks.xy[near]) @ [1, 1j]) * np.exp(-1j * heading)
    own = np.hypot(*(locations.xy - foot).T)[:, None]
    others = np.hypot(np.maximum(np.abs(along.real) - half, 0), along.imag) + 0.1
    edges, slack = np.column_stack([locations.edge, marks.edge[near]]), np.minimum(_SLACK * own, _MOST_SLACK) + 1e-3
    distances = np.column_stack([own, np.where(edges[:, 1:] == edges[:, :1], np.inf, others)])
    odds = roadside.odds[edges] / (slack + distances) ** _FALL
    return edges, odds / odds.sum(axis=1, keepdims=True)


def _measure_network(network: Network) -> _Roadside:
    streets, marks = network.cached(measure_network), mark_roads(network)
    with step("Following the traffic"):
        trips = {name: relative_betweenness(network, each) for name, each in _route_choices(network, streets).items()}
    per_edge, length = np.column_stack(list(trips.values())), marks.length[:, None]
    names = [*streets.of_edge, *trips]
    names += [*(f"{name}_{_ACROSS}m" for name in EXPOSURES), *(f"{name}_{_AROUND}m" for name in trips)]
    return _Roadside(
        names=names,
        marks=marks,
        tree=cKDTree(marks.xy, balanced_tree=False),
        edges=np.column_stack([streets.edges, np.log(QUIET + per_edge)]),
        odds=np.sqrt(QUIET + streets.traffic),  # counters favour busy roads
        across=Exposure.gather(marks.xy, streets.per_metre[marks.edge] * length, _ACROSS),
        trips=Exposure.gather(marks.xy, np.hstack([length, per_edge[marks.edge] * length]), _AROUND),
    )


def _route_choices(network: Network, streets: Streets) -> dict[str, RouteChoice]:
    """Trips from beyond the file enter where a main road is cut off. Most others start where junctions are dense."""
    length, of_edge = network.edge_length, streets.of_edge
    is_gateway = (of_edge["grade"] <= _MAIN_GRADE) & (of_edge["dead_end"] > 0)
    outside = is_gateway * _OUTSIDE * length.sum() / max(is_gateway.sum(), 1)
    density = np.exp(of_edge["linked_junctions"])
    built_up = length * density / np.average(density, weights=length)
    hurried = _HURRIED[of_edge["grade"].astype(int) - 1]
    return {
        "through_trips": RouteChoice(100_000, length + outside),
        "direct_trips": RouteChoice(10_000, length, turn_costs=_DIRECT),
        "short_town_trips": RouteChoice(4000, built_up),
        "long_town_trips": RouteChoice(25_000, built_up),
        "short_hurried_trips": RouteChoice(3000, length, hurried),
        "long_hurried_trips": RouteChoice(15_000, length, hurried),
    }
