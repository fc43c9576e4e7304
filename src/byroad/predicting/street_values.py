"""Value every street, in short pieces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely

from byroad.models.base import RoadRegressor
from byroad.models.status import statuses
from byroad.network.crs import reproject
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.network.shapes import cut_vertices
from byroad.predicting.explain import valuation_date
from byroad.predicting.map_options import MapOptions, Method
from byroad.predicting.street_pieces import Pieces, cut_pieces, edges_within, fronted_edges
from byroad.predicting.subject import subject_attributes, subject_places
from byroad.support.arrays import Floats, Ints, starts_of
from byroad.support.errors import ByroadError
from byroad.support.progress import step

if TYPE_CHECKING:
    import geopandas as gpd

MOST_PIECES, MOST_PAGE_PIECES = 30_000_000, 5_000_000

_BATCH = 100_000  # places asked about at once, which bounds the memory of their attributes and moves the progress bar


@dataclass(frozen=True, eq=False)
class StreetValues:
    """Street pieces, each with a row of `predict_table`, and what they were valued for."""

    network: Network
    pieces: Pieces
    table: pd.DataFrame
    attributes: dict[str, Any]
    date: pd.Timestamp | None

    def uncertainty(self) -> tuple[Floats, bool]:
        """Give half of each interval's width, and whether as a share of the value: it is unless values reach zero."""
        half_width, value = (self.table["upper"] - self.table["lower"]).to_numpy() / 2, self.table["prediction"]
        return (half_width / value.to_numpy(), True) if (value > 0).all() else (half_width, False)

    def to_frame(self) -> gpd.GeoDataFrame:
        """Give the pieces as lines in the roads' CRS."""
        import geopandas as gpd

        network = self.network
        xy, counts = cut_vertices(network, *self.pieces)
        vertices = reproject(xy, network.crs, network.source_crs)  # before the lines are made, which is the slow part
        lines = shapely.from_ragged_array(shapely.GeometryType.LINESTRING, vertices, (starts_of(counts),))
        return gpd.GeoDataFrame(self.table.assign(edge=self.pieces.edge), geometry=lines, crs=network.source_crs)


def street_values(
    model: RoadRegressor[Any],
    spacing: float | None = None,
    *,
    method: Method = "exact",
    attributes: Mapping[str, Any] | None = None,
    as_of: Any = None,
    level: float = 0.9,
    bbox: Sequence[float] | None = None,
) -> gpd.GeoDataFrame:
    """Cut the streets into short pieces, and give each the columns of `predict_table` and its `edge`.

    A piece is valued at its middle, as far back from the road as the median training row stands.
    Roads that no point would attach to, such as tunnels, are left out.

    Args:
        model: A fitted estimator.
        spacing: The longest piece in metres: 20 by default, or more where the roads exceed 20,000 km.
        method: "exact" asks the model about every piece; "approximate" asks at the nodes and interpolates.
        attributes: Changes to the typical property that is valued everywhere, such as {"rooms": 3}.
        as_of: The date of the valuation; by default the last training date.
        level: The chance that an interval holds the true value.
        bbox: West, south, east and north in degrees; only the streets that reach into it are valued.
    """
    return value_streets(model, MapOptions(spacing, method, attributes, as_of, level, bbox)).to_frame()


def value_streets(model: RoadRegressor[Any], options: MapOptions, most_pieces: int = MOST_PIECES) -> StreetValues:
    """Do the work of `street_values`, but for making Shapely lines, which pictures and pages don't need."""
    model.calibration_  # noqa: B018 (says so if the model isn't fitted)
    network, attributes = model.training_.network, subject_attributes(model, options.attributes)
    edges = np.flatnonzero(fronted_edges(model.training_) & edges_within(network, options.bbox))
    if not len(edges):
        raise ByroadError("No street lies in the box. Give it as west,south,east,north in degrees, around the roads.")
    pieces = cut_pieces(network, edges, options.spacing, most_pieces)
    access = float(np.median(model.training_.locations.access))
    middles = network.locations_along(pieces.edge, (pieces.start + pieces.stop) / 2, access)
    if options.method == "exact":
        table = _predict(model, middles, attributes, options)
    else:
        nodes, node_row = _node_locations(model, edges, access)
        table = _interpolate(model, middles, _predict(model, nodes, attributes, options), node_row)
    date = valuation_date(model, subject_places(network, middles[:1], attributes, options.as_of))
    return StreetValues(network, pieces, table, attributes, date)


def _predict(
    model: RoadRegressor[Any], locations: Locations, attributes: dict[str, Any], options: MapOptions
) -> pd.DataFrame:
    network, tables = model.training_.network, []
    with step("Valuing the streets", len(locations)) as advance:
        for start in range(0, len(locations), _BATCH):
            places = subject_places(network, locations[start : start + _BATCH], attributes, options.as_of)
            tables.append(model.predict_table(places, options.level))
            advance(len(places))
    return pd.concat(tables, ignore_index=True)


def _node_locations(model: RoadRegressor[Any], edges: Ints, access: float) -> tuple[Locations, Ints]:
    """Give a location at each node of these edges, and each node's row among them."""
    network = model.training_.network
    # A node stands on a sampled kind of street if it has one, or a footway would fade the road that it meets.
    unsampled = ~np.isin(network.edge_roles.kind[edges], model.calibration_.familiar.kinds)
    edges = edges[np.argsort(unsampled, kind="stable")]
    nodes, ends = np.unique(network.edge_nodes[edges], return_index=True)
    on_edge, node_row = edges[ends // 2], np.zeros(network.n_nodes, int)
    node_row[nodes] = np.arange(len(nodes))
    return network.locations_along(on_edge, network.edge_length[on_edge] * (ends % 2), access), node_row


def _interpolate(model: RoadRegressor[Any], middles: Locations, at_nodes: pd.DataFrame, node_row: Ints) -> pd.DataFrame:
    training, network = model.training_, model.training_.network
    first, last = node_row[network.edge_nodes[middles.edge]].T
    share = middles.offset / network.edge_length[middles.edge]
    table = pd.DataFrame(
        {
            name: column.to_numpy()[first] * (1 - share) + column.to_numpy()[last] * share
            for name, column in at_nodes.drop(columns=["status", "reason"]).items()
        }
    )
    nearest, reasons = table["nearest_distance"].to_numpy(), at_nodes["reason"].to_numpy(object)
    doubts = model.calibration_.familiar.doubts(training, middles, nearest)
    reason = np.where((reasons[first] != "") & (reasons[last] != ""), reasons[first], doubts.reasons)
    return table.assign(status=statuses(middles, nearest, reason != ""), reason=reason)[at_nodes.columns]
