"""Street values as GIS layers, with the road file's own columns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from byroad.network.crs import reproject
from byroad.network.graph import Network
from byroad.network.shapes import cut_vertices
from byroad.predicting.street_pieces import Pieces
from byroad.support.arrays import Ints, starts_of
from byroad.support.columns import unused_names

if TYPE_CHECKING:
    import geopandas as gpd

_LEFT_OUT = {
    "status": "off_network",
    "reason": "road: left out of the network, as not in use or without a length of its own",
}


def layer_of_pieces(network: Network, pieces: Pieces, table: pd.DataFrame) -> gpd.GeoDataFrame:
    """Give each piece its row of `table` and its `edge`."""
    rows = network.edge_row[pieces.edge]
    return _layer(network, table.assign(edge=pieces.edge), rows, _shapes(network, pieces)).reset_index(drop=True)


def layer_of_lines(network: Network, pieces: Pieces, table: pd.DataFrame, every_row: bool) -> gpd.GeoDataFrame:
    """Give a row for each line of the road file: the mean over its pieces, and the labels of most of its length.

    A copy gets its original's. With `every_row`, the other lines that have no pieces get an empty one.
    The index is the line's row in the file.
    """
    line, lengths = network.edge_row[pieces.edge], pd.Series(pieces.stop - pieces.start)
    shares = lengths / lengths.groupby(line).transform("sum")
    numbers = table.select_dtypes("floating")
    merged = numbers.mul(shares, axis=0).groupby(line).sum(min_count=1)
    labels = [name for name in table if name not in numbers and name != "reason"]
    for name in labels:
        codes = pd.factorize(table[name])[0] + 1
        same_label = lengths.groupby(line * (codes.max() + 1) + codes, sort=False).transform("sum")
        longest = same_label.groupby(line).idxmax()
        for column in [name, "reason"] if name == "status" else [name]:
            merged[column] = table[column].iloc[longest].set_axis(merged.index)

    edges = np.unique(pieces.edge)
    edges = edges[np.argsort(network.edge_row[edges], kind="stable")]
    parts = _shapes(network, Pieces(edges, np.zeros(len(edges)), network.edge_length[edges]))
    shapes, owners = np.full(len(network.attributes), None), network.edge_row[edges]
    shapes[owners] = parts
    is_part = np.bincount(owners)[owners] > 1  # merging is slow, and most lines are one edge
    cut, position = np.unique(owners[is_part], return_inverse=True)
    if len(cut):
        shapes[cut] = shapely.line_merge(shapely.multilinestrings(parts[is_part], indices=position), directed=True)
    source = np.arange(len(shapes))
    if network.copies is not None:
        copy, original, is_reversed = network.copies.T
        source[copy] = original
        shapes[copy] = np.where(is_reversed, shapely.reverse(shapes[original]), shapes[original])
    rows = np.arange(len(shapes)) if every_row else np.flatnonzero(np.isin(source, merged.index))
    merged = merged.reindex(source[rows], columns=table.columns).fillna(_LEFT_OUT)
    return _layer(network, merged, rows, shapes[rows])


def _shapes(network: Network, pieces: Pieces) -> NDArray[Any]:
    xy, counts = cut_vertices(network, *pieces)
    vertices = reproject(xy, network.crs, network.source_crs)  # before the lines are made, which is the slow part
    return np.asarray(shapely.from_ragged_array(shapely.GeometryType.LINESTRING, vertices, (starts_of(counts),)))


def _layer(network: Network, table: pd.DataFrame, rows: Ints, shapes: NDArray[Any]) -> gpd.GeoDataFrame:
    import geopandas as gpd

    own = network.attributes.take(rows)
    names = unused_names(own, [*table, "edge", "geometry"], "road_")
    both = pd.concat([table.set_axis(own.index), own.set_axis(names, axis=1)], axis=1)
    return gpd.GeoDataFrame(both, geometry=gpd.array.from_shapely(shapes, network.source_crs))
