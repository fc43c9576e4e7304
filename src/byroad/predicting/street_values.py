"""Predict every street, in short pieces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from byroad.models.base import RoadRegressor
from byroad.models.status import statuses
from byroad.models.time.period import Period
from byroad.models.training import Places
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.predicting.map_options import MapOptions, Method
from byroad.predicting.place_attributes import MapAttributes
from byroad.predicting.street_layers import layer_of_lines, layer_of_pieces
from byroad.predicting.street_pieces import Pieces, cut_pieces, edges_within, fronted_edges, on_street
from byroad.support.arrays import Floats, Ints
from byroad.support.columns import unused_names
from byroad.support.errors import ByroadError
from byroad.support.kernels import in_parallel
from byroad.support.progress import log, step

if TYPE_CHECKING:
    import geopandas as gpd

MOST_PIECES, MOST_PAGE_PIECES = 30_000_000, 5_000_000

_LEAF = 256  # places that stay in their own order
_BATCH = 20_000  # places asked about at once, which bounds the memory of their attributes and moves the progress bar


@dataclass(frozen=True, eq=False)
class StreetValues:
    """Street pieces, each with a row of `predict_table`, and what they were predicted for."""

    network: Network
    options: MapOptions
    pieces: Pieces
    table: pd.DataFrame
    attributes: MapAttributes
    local: pd.DataFrame  # each piece's attributes that follow the place
    period: Period | None  # None for a model that knows no time

    @property
    def lengths(self) -> Floats:
        return self.pieces.stop - self.pieces.start

    def uncertainty(self) -> tuple[Floats, bool]:
        """Give half of each interval's width, and whether as a share of the value: it is unless values reach zero."""
        half_width = (self.table["upper"] - self.table["lower"]).to_numpy() / 2
        value = self.table["prediction"]
        return (half_width / value.to_numpy(), True) if (value > 0).all() else (half_width, False)

    def to_frame(self) -> gpd.GeoDataFrame:
        """Give the pieces, or the road file's lines, in the roads' CRS."""
        assumed = self.local.add_prefix("assumed_")
        table = self.table.join(assumed.set_axis(unused_names(assumed, list(self.table), "assumed_"), axis=1))
        if self.options.per_line:
            return layer_of_lines(self.network, self.pieces, table, every_row=self.options.bbox is None)
        return layer_of_pieces(self.network, self.pieces, table)


def street_values(
    model: RoadRegressor[Any],
    spacing: float | None = None,
    *,
    method: Method = "exact",
    attributes: Mapping[str, Any] | None = None,
    as_of: Any = None,
    level: float = 0.9,
    bbox: Sequence[float] | None = None,
    above: float | None = None,
    per_line: bool = False,
) -> gpd.GeoDataFrame:
    """Cut the streets into short pieces, and give each the columns of `predict_table`, its `edge` and its road's own.

    A piece is predicted at its middle, as far back from the road as the median training row stands.
    Roads that no point would attach to, such as tunnels, are left out. Attributes that belong to the
    place, such as a postcode, follow it, and each has a column `assumed_NAME`.

    Args:
        model: A fitted estimator.
        spacing: The longest piece in metres: 20 by default, or more where the roads exceed 20,000 km.
        method: "exact" asks the model about every piece; "approximate" asks at the nodes and interpolates.
        attributes: Values to hold on every street in place of the typical or local ones, such as {"rooms": 3}.
        as_of: A date, or a period (start, end) for its mean. By default, as for any row without a date.
        level: The chance that an interval holds the true value.
        bbox: West, south, east and north in degrees; only the streets that reach into it are predicted.
        above: A limit; adds `chance_above`, the chance that the true value exceeds it.
        per_line: Give one row for each line of the road file, tunnels too, with the mean over its pieces.
    """
    return value_streets(model, MapOptions(spacing, method, attributes, as_of, level, bbox, above, per_line)).to_frame()


def value_streets(
    model: RoadRegressor[Any],
    options: MapOptions,
    most_pieces: int = MOST_PIECES,
    attributes: MapAttributes | None = None,
) -> StreetValues:
    """Do the work of `street_values`, but for making Shapely lines, which pictures and pages don't need."""
    model.calibration_  # noqa: B018 (says so if the model isn't fitted)
    training, edges = model.training_, _chosen_edges(model, options)
    pieces = cut_pieces(training.network, edges, options.spacing, most_pieces)
    attributes = attributes or MapAttributes.of(model, options.attributes)
    middles = on_street(training, pieces.edge, (pieces.start + pieces.stop) / 2)
    if options.method == "exact":
        table, local = _predict(model, middles, attributes, options)
    else:
        nodes, node_row = _node_locations(model, edges)
        at_nodes, local = _predict(model, nodes, attributes, options)
        ends = node_row[training.network.edge_nodes[middles.edge]]
        share = middles.offset / training.network.edge_length[middles.edge]
        table = _interpolate(model, middles, at_nodes, ends, share)
        local = local.iloc[np.where(share < 0.5, *ends.T)].reset_index(drop=True)
    period = model.valuation_period(_places(model, middles[:1], attributes, options))
    if period is None and options.as_of is not None:
        log.warning("The model was fitted without dates, so the map's date changes nothing.")
    return StreetValues(training.network, options, pieces, table, attributes, local, period)


def _chosen_edges(model: RoadRegressor[Any], options: MapOptions) -> Ints:
    network = model.training_.network
    chosen = edges_within(network, options.bbox)
    if options.per_line:
        chosen = np.isin(network.edge_row, network.edge_row[chosen])
    else:
        chosen &= fronted_edges(model.training_)
    if not chosen.any():
        raise ByroadError("No street lies in the box. Give it as west,south,east,north in degrees, around the roads.")
    return np.flatnonzero(chosen)


def _places(model: RoadRegressor[Any], locations: Locations, attributes: MapAttributes, options: MapOptions) -> Places:
    """A map is of places, not of the homes or sites that stand there, so none has a history of its own."""
    places = Places.locate(model.training_.network, locations, options.as_of)
    return replace(places, table=attributes.at(locations), own=np.full(len(locations), -1))


def _predict(
    model: RoadRegressor[Any], locations: Locations, attributes: MapAttributes, options: MapOptions
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the rows of `predict_table`, and the attributes that followed the place."""

    # Places that lie together share their searches, and pass over the same branches of the trees.
    order = cKDTree(locations.xy, _LEAF, balanced_tree=False, compact_nodes=False).indices

    def predict(start: int, stop: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        places = _places(model, locations[order[start:stop]], attributes, options)
        table = model.predict_table(places, options.level, above=options.above)
        advance(len(places))
        return table, places.table[attributes.local]

    with step("Predicting the streets", len(locations)) as advance:
        # The first batch builds the indexes alone. The rest run side by side, so that no core waits between kernels.
        first = predict(0, _BATCH)
        others = [partial(predict, start, start + _BATCH) for start in range(_BATCH, len(locations), _BATCH)]
        tables, local = zip(first, *in_parallel(others), strict=True)
    back = np.argsort(order)
    return pd.concat(tables).iloc[back].reset_index(drop=True), pd.concat(local).iloc[back].reset_index(drop=True)


def _node_locations(model: RoadRegressor[Any], edges: Ints) -> tuple[Locations, Ints]:
    """Give a location at each node of these edges, and each node's row among them."""
    network = model.training_.network
    # A node stands on a sampled kind of street if it has one, or a footway would fade the road that it meets.
    unsampled = ~np.isin(network.edge_roles.kind[edges], model.calibration_.familiar.kinds)
    edges = edges[np.argsort(unsampled, kind="stable")]
    nodes, ends = np.unique(network.edge_nodes[edges], return_index=True)
    on_edge, node_row = edges[ends // 2], np.zeros(network.n_nodes, int)
    node_row[nodes] = np.arange(len(nodes))
    return on_street(model.training_, on_edge, network.edge_length[on_edge] * (ends % 2)), node_row


def _interpolate(
    model: RoadRegressor[Any], middles: Locations, at_nodes: pd.DataFrame, ends: Ints, share: Floats
) -> pd.DataFrame:
    """Each piece lies a `share` of the way between its two `ends`, which are rows of `at_nodes`."""
    first, last = ends.T
    table = pd.DataFrame(
        {
            name: column.to_numpy()[first] * (1 - share) + column.to_numpy()[last] * share
            for name, column in at_nodes.drop(columns=["status", "reason"]).items()
        }
    )
    nearest, reasons = table["nearest_distance"].to_numpy(), at_nodes["reason"].to_numpy(object)
    doubts = model.calibration_.familiar.doubts(model.training_, middles, nearest)
    reason = np.where((reasons[first] != "") & (reasons[last] != ""), reasons[first], doubts.reasons)
    return table.assign(status=statuses(middles, nearest, reason != ""), reason=reason)[at_nodes.columns]
