"""What a street is like, as numbers that a model can learn from.

The work on the network is done once and shared. After that, a point costs the same on any network.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from byroad.network.diagnose import locate_checked
from byroad.network.features.attributes import road_attributes
from byroad.network.features.centrality import RouteChoice, betweenness
from byroad.network.features.diffusion import diffuse
from byroad.network.features.exposure import Exposure, mark_roads
from byroad.network.features.grades import grade_roads
from byroad.network.features.strokes import find_strokes, find_turns
from byroad.network.graph import Network
from byroad.network.locations import Locations, Points
from byroad.support.arrays import Bools, Floats
from byroad.support.kernels import in_chunks
from byroad.support.progress import step

_TRIP_KILOMETRES = (2, 8, 25)
QUIET = 0.2  # of the mean betweenness; differences below it are mostly sampling noise
_BUSY = 1.5
_ROUNDS = 24  # of message passing, which then reaches about four blocks
_RADII = (60, 200, 600, 1800)
_BRIEF_RADII = 2
EXPOSURES = ("roads", "traffic", "main_roads")
_GRADE_WEIGHTS = np.array([0, 8, 4, 2, 1, 0.1])  # for main_roads
_NEAR, _FAR = 15.0, 2000.0  # metres; distances tell nothing below the one or past the other
_BATCH = 4000  # rows whose cells fit in the processor's cache


@dataclass(frozen=True, eq=False)
class Streets:
    """What is measured once for a network."""

    of_edge: dict[str, Floats]
    edges: Floats  # the same, as edges × measures
    per_metre: Floats  # edges × what each exposure counts
    exposures: list[Exposure]

    @property
    def traffic(self) -> Floats:
        return self.per_metre[:, EXPOSURES.index("traffic")]


def street_features(network: Network, points: Points) -> pd.DataFrame:
    """Describe the street that each point fronts on, and the roads around it, for use in any model.

    The table has the points' index, and its columns depend on the network alone. A point that has
    no coordinates or is off the network gets an empty row.
    """
    locations = locate_checked(network, points)
    rows = np.flatnonzero(locations.on_network)
    table = measure_streets(network, locations[rows]).set_axis(rows).reindex(pd.RangeIndex(len(locations)))
    return table.set_axis(points.index) if isinstance(points, pd.DataFrame | pd.Series) else table


def measure_streets(network: Network, locations: Locations, brief: bool = False) -> pd.DataFrame:
    """Give float32 and category columns for locations that are all on the network.

    `brief` keeps to the street itself and the nearest radii, which takes a quarter of the time.
    """
    streets, landmarks = network.cached(measure_network), {} if brief else network.cached(_find_landmarks)
    exposures = streets.exposures[: _BRIEF_RADII if brief else None]
    names = [*streets.of_edge, *(f"{name}_{each.radius}m" for each in exposures for name in EXPOSURES)]
    names += [f"to_{name}" for name in ("street", *landmarks)]
    measures = np.empty((len(locations), len(names)), np.float32)
    order = np.lexsort((locations.xy[:, 0], locations.xy[:, 1] // _RADII[1]))

    def work(start: int, stop: int) -> None:
        for first in range(start, stop, _BATCH):
            some = locations[rows := order[first : min(first + _BATCH, stop)]]
            found = [tree.query(some.xy, distance_upper_bound=_FAR)[0] for tree in landmarks.values()]
            distances = np.log(_NEAR + np.minimum([some.access, *found], _FAR))
            around = [*(each.log_at(some.xy) for each in exposures), *distances]
            measures[rows] = np.column_stack([streets.edges[some.edge], *around])

    in_chunks(work, len(locations))
    attributes = network.cached(road_attributes).take(network.edge_row[locations.edge]).reset_index(drop=True)
    return pd.concat([pd.DataFrame(measures, columns=names, copy=False), attributes], axis=1)


def measure_network(network: Network) -> Streets:
    """Do the work that all points share. Call it through `network.cached`."""
    with step("Measuring the streets"):
        choices = {f"betweenness_{km}km": RouteChoice(1000 * km, network.edge_length) for km in _TRIP_KILOMETRES}
        trips = {name: relative_betweenness(network, choice) for name, choice in choices.items()}
        traffic = np.mean(list(trips.values())[-2:], axis=0)
        grade = grade_roads(network, traffic)
        of_edge = {name: np.log(QUIET + values) for name, values in trips.items()}
        of_edge |= {"grade": grade.astype(float)} | _measure_layout(network, traffic)

        marks = mark_roads(network)
        per_metre = np.column_stack([np.ones(network.n_edges), traffic, _GRADE_WEIGHTS[grade]])
        xy, amounts, exposures = marks.xy, per_metre[marks.edge] * marks.length[:, None], []
        for radius in _RADII:
            exposures.append(Exposure.gather(xy, amounts, radius))
            xy, amounts = exposures[-1].xy, exposures[-1].amounts
        return Streets(of_edge, np.column_stack(list(of_edge.values())), per_metre, exposures)


def _find_landmarks(network: Network) -> dict[str, cKDTree]:
    streets, marks = network.cached(measure_network), mark_roads(network)
    grade = streets.of_edge["grade"]
    landmarks = {f"grade_{worst}": marks.xy[(grade <= worst)[marks.edge]] for worst in range(1, 5)}
    landmarks["main_crossing"] = _crossings(network, grade < 5)
    landmarks["busy_crossing"] = _crossings(network, streets.traffic > _BUSY)
    return {name: cKDTree(xy, balanced_tree=False) for name, xy in landmarks.items()}


def _measure_layout(network: Network, traffic: Floats) -> dict[str, Floats]:
    """Measure each edge's stroke, and the streets that it leads to."""
    stroke, length = network.cached(find_strokes), network.edge_length
    degree = np.diff(network.adjacency.starts)[network.edge_nodes]
    junctions = (degree > 2).mean(axis=1)
    stroke_length, stroke_junctions = np.bincount(stroke, length)[stroke], np.bincount(stroke, junctions)[stroke]
    around = diffuse(network, np.column_stack([length, traffic * length, junctions]), _ROUNDS)
    return {
        "stroke_length": np.log(_NEAR + stroke_length),
        "block_length": np.log(_NEAR + stroke_length / np.maximum(stroke_junctions, 1)),
        "dead_end": degree.min(axis=1) == 1,
        "linked_traffic": np.log(QUIET + around[:, 1] / around[:, 0]),
        "linked_junctions": np.log1p(1000 * around[:, 2] / around[:, 0]),
    }


def relative_betweenness(network: Network, choice: RouteChoice) -> Floats:
    """Divide by the mean over all the road, so that towns of any size read alike."""
    trips = betweenness(network, choice)
    return trips / (float(np.average(trips, weights=network.edge_length)) or 1.0)


def _crossings(network: Network, chosen: Bools) -> Floats:
    """Give the junctions where chosen edges of different strokes meet."""
    turns, stroke = network.cached(find_turns), network.cached(find_strokes)
    one, other = turns.arrive >> 1, turns.leave >> 1
    crosses = chosen[one] & chosen[other] & (stroke[one] != stroke[other])
    return network.node_xy.take(np.unique(network.edge_nodes.ravel()[turns.arrive[crosses]]), axis=0)
