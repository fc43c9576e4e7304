"""The training rows that stand behind a prediction, as a table with their routes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from byroad.models.training import Places, Training
from byroad.network.locations import Locations
from byroad.network.search.nearest import Neighbours
from byroad.network.search.routes import routes_between
from byroad.support.arrays import Bools, Floats

if TYPE_CHECKING:
    import geopandas as gpd

USUAL_COUNT = 5
MOST_COMPARABLES = 1000
_CANDIDATES_PER_COMPARABLE = 4  # leaves enough after repeat sales are passed over
_SOFTENING = 20.0  # metres added to each distance, so that a neighbour at the same address doesn't take all the weight


@dataclass(frozen=True, eq=False)
class Choice:
    """Each query's comparables, best first. Every array is queries × comparables."""

    neighbours: Neighbours
    weights: Floats
    adjustments: dict[str, Floats] = field(default_factory=dict)  # further columns for the table


def nearest_properties(training: Training, queries: Locations, count: int) -> Choice:
    """Choose the nearest rows by road, one for each property, weighted by inverse distance."""
    found = training.neighbours(queries, count * _CANDIDATES_PER_COMPARABLE)
    distances = np.where(is_first_of_property(training, found, found.distances), found.distances, np.inf)
    best = np.argsort(distances, axis=1, kind="stable")[:, :count]
    distances = np.take_along_axis(distances, best, 1)
    rows = np.where(np.isfinite(distances), np.take_along_axis(found.rows, best, 1), -1)
    return Choice(Neighbours(distances, rows), shares(1 / (distances + _SOFTENING)))


def is_first_of_property(training: Training, found: Neighbours, cost: Floats) -> Bools:
    """Mark, among each query's neighbours, the row of lowest cost in each group."""
    groups = np.where(found.rows < 0, -1, training.groups[found.rows])
    order = np.lexsort((cost, groups), axis=1)
    is_first = np.empty(order.shape, bool)
    np.put_along_axis(is_first, order, np.diff(np.take_along_axis(groups, order, 1), axis=1, prepend=-1) != 0, 1)
    return is_first


def shares(weights: Floats) -> Floats:
    """Scale each row to add up to 1."""
    scaled: Floats = weights / weights.sum(axis=1, keepdims=True)
    return scaled


def distinct_names(attributes: list[str], taken: Collection[str]) -> list[str]:
    """Add "_attribute" to each name that is taken, until it is free."""
    everything = {*attributes, *taken}
    return [distinct_names([f"{name}_attribute"], everything)[0] if name in taken else name for name in attributes]


def comparables_table(training: Training, queries: Places, choice: Choice) -> gpd.GeoDataFrame:
    """Give one row for each query and comparable."""
    import geopandas as gpd

    network = training.network
    query, rank = np.nonzero(choice.neighbours.rows >= 0)
    rows = choice.neighbours.rows[query, rank]
    origins, known = queries.locations[query], training.places[rows]
    routes = routes_between(network, origins, known.locations)
    attributes = known.table.reset_index(drop=True)
    has_own_ids = known.table.index.name is None and "id" in attributes
    table = pd.DataFrame(
        {
            "query": queries.table.index[query].to_flat_index(),
            "rank": rank + 1,
            "id": attributes.pop("id") if has_own_ids else known.table.index.to_flat_index(),
            "row": training.rows[rows],
            "value": training.values[rows],
            "weight": choice.weights[query, rank],
            "road_distance": np.where(pd.isna(routes), np.inf, choice.neighbours.distances[query, rank]),
            "straight_distance": np.hypot(*(origins.xy - known.locations.xy).T),
            **{name: values[query, rank] for name, values in choice.adjustments.items()},
        }
    )
    attributes = attributes.set_axis(distinct_names(list(attributes), [*table, "geometry"]), axis="columns")
    return gpd.GeoDataFrame(table.join(attributes), geometry=network.to_geoseries(routes))
