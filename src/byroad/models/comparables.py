"""The training rows that stand behind a prediction, as a table with their routes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from byroad.models import homes
from byroad.models.training import Places, Training
from byroad.network.locations import Locations
from byroad.network.search.nearest import Neighbours
from byroad.network.search.routes import routes_between
from byroad.support.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    import geopandas as gpd

USUAL_COUNT = 5
MOST_COMPARABLES = 1000
LARGE_ADJUSTMENT = 0.25  # net, as a share of the comparable's value
_CANDIDATES_PER_COMPARABLE = 4  # leaves enough after repeat sales are passed over
_MOST_CANDIDATES = 5000
_SOFTENING = 20.0  # metres added to each distance, so that a neighbour at the same address doesn't take all the weight


@dataclass(frozen=True, eq=False)
class Choice:
    """Each query's comparables, best first. Every array is queries × comparables."""

    neighbours: Neighbours
    weights: Floats
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)  # further ones for the table
    by_attribute: dict[str, Floats] = field(default_factory=dict)  # each attribute's own adjustment


def nearest_properties(training: Training, queries: Locations, count: int, own: Ints) -> Choice:
    """Choose the nearest rows by road, one for each property but the query's `own`, weighted by inverse distance."""
    found = training.neighbours(queries, rows_for(training, count * _CANDIDATES_PER_COMPARABLE), own)
    distances = np.where(is_first_of_property(training, found, found.distances), found.distances, np.inf)
    best = np.argsort(distances, axis=1, kind="stable")[:, :count]
    distances = np.take_along_axis(distances, best, 1)
    rows = np.where(np.isfinite(distances), np.take_along_axis(found.rows, best, 1), -1)
    return Choice(Neighbours(distances, rows), shares(1 / (distances + _SOFTENING)))


def rows_for(training: Training, properties: int) -> int:
    """Give how many rows so many properties have, which is many more where sites are measured every month."""
    return min(properties * len(training) // homes.count(training.groups), _MOST_CANDIDATES)


def is_first_of_property(training: Training, found: Neighbours, cost: Floats) -> Bools:
    """Mark, among each query's neighbours, the row of lowest cost in each group."""
    groups = np.where(found.rows < 0, -1, training.groups[found.rows])
    order = np.lexsort((cost, groups), axis=1)
    is_first = np.empty(order.shape, bool)
    np.put_along_axis(is_first, order, np.diff(np.take_along_axis(groups, order, 1), axis=1, prepend=-1) != 0, 1)
    return is_first


def shares(weights: Floats) -> Floats:
    """Scale each row to add up to 1."""
    scaled: Floats = weights / np.maximum(weights.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    return scaled


def distinct_names(attributes: list[str], taken: Collection[str]) -> list[str]:
    """Add "_attribute" to each name that is taken, until it is free."""
    everything = {*attributes, *taken}
    return [distinct_names([f"{name}_attribute"], everything)[0] if name in taken else name for name in attributes]


def adjustment_column(attribute: str) -> str:
    """Name the table's column that has an attribute's own adjustment."""
    return f"adjustment_{attribute}"


def comparables_table(training: Training, queries: Places, choice: Choice, routes: bool) -> gpd.GeoDataFrame:
    """Give one row for each query and comparable. Without `routes`, the geometry is left empty."""
    import geopandas as gpd

    network = training.network
    query, rank = np.nonzero(choice.neighbours.rows >= 0)
    rows = choice.neighbours.rows[query, rank]
    origins, known = queries.locations[query], training.places[rows]
    is_linked = network.edge_piece[origins.edge] == network.edge_piece[known.locations.edge]
    ids, attributes = without_ids(known.table)
    table = pd.DataFrame(
        {
            "query": queries.table.index[query].to_flat_index(),
            "rank": rank + 1,
            "id": ids,
            "row": training.rows[rows],
            "value": training.values[rows],
            "weight": choice.weights[query, rank],
            "road_distance": np.where(is_linked, choice.neighbours.distances[query, rank], np.inf),
            "straight_distance": np.hypot(*(origins.xy - known.locations.xy).T),
            **{name: values[query, rank] for name, values in choice.columns.items()},
        }
    )
    if group_column(training) and known.groups is not None:
        table.insert(3, "group", known.groups.array)
    itemised = {adjustment_column(name): values[query, rank] for name, values in choice.by_attribute.items()}
    attributes.columns = distinct_names(list(attributes), [*table, *itemised, "geometry"])
    shapes = routes_between(network, origins, known.locations) if routes else np.full(len(rows), None)
    if further := [each for each in (attributes, pd.DataFrame(itemised)) if len(each.columns)]:
        table = pd.concat([table, *further], axis="columns")
    return gpd.GeoDataFrame(table, geometry=network.to_geoseries(shapes))


def group_column(training: Training) -> str | None:
    """Name the column of homes or sites, unless the rows' ids are those names already."""
    group = training.schema.group
    return None if training.places.groups is None or group == training.schema.id else group


def without_ids(table: pd.DataFrame) -> tuple[pd.Index, pd.DataFrame]:
    """Split off the names that rows go by: their index, or their `id` column if the index has no name."""
    rest = table.reset_index(drop=True)
    return pd.Index(rest.pop("id")) if table.index.name is None and "id" in rest else table.index.to_flat_index(), rest
