"""What each road reader gives: a table of lines and, where the source says so, how they join."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from byroad.io.tables.source import MOST_BYTES
from byroad.network.build.edges import label_pieces
from byroad.network.crs import to_metres
from byroad.support.arrays import Ints, starts_of
from byroad.support.errors import ByroadError
from byroad.support.progress import log

MOST_LINES = 100_000_000
_SAME_NODE = 2.0  # metres between the vertices of one node, beyond which the ids are out of date


@dataclass(frozen=True, eq=False)
class RoadLines:
    """The arguments of `Network.from_lines`."""

    table: gpd.GeoDataFrame
    node_ids: Ints | None = None  # one for each vertex


def check_size(path: Path, size: int = 0, lines: int = 0) -> None:
    """Refuse a file that is too large to read whole, by its bytes or its lines."""
    if size > MOST_BYTES or lines > MOST_LINES:
        raise ByroadError(
            f"{path} is past the limit of {MOST_LINES:,} lines or {MOST_BYTES / 1e9:g} GB for roads. "
            "Clip it to the area that you need."
        )


def joined_at_ends(table: gpd.GeoDataFrame, first: pd.Series, last: pd.Series) -> RoadLines:
    """Join lines at their two named nodes, and nowhere between."""
    shapes, ends = table.geometry.to_numpy(), pd.factorize(pd.concat([first, last]))[0]
    counts = shapely.get_num_coordinates(shapes)
    if (ends < 0).any() or (counts < 2).any() or (shapely.get_num_geometries(shapes) > 1).any():
        return by_geometry(table)
    starts = starts_of(counts)
    return joined_by_ids(table, np.concatenate([starts[:-1], starts[1:] - 1]), ends)


def joined_by_ids(table: gpd.GeoDataFrame, vertices: Ints, nodes: Ints) -> RoadLines:
    """Join lines where `vertices[i]` is the node numbered `nodes[i]`, if the lines do meet there.

    A GIS that clips or splits a line copies its node ids, which would then join places that lie far apart.
    """
    if table.crs is None or not len(vertices):
        return by_geometry(table)
    xy = shapely.get_coordinates(table.geometry.to_numpy())
    metres = to_metres(xy[vertices], table.crs)[0]
    node_xy = np.empty((int(nodes.max()) + 1, 2))
    node_xy[nodes] = metres
    if np.abs(node_xy[nodes] - metres).max() > _SAME_NODE:
        return by_geometry(table)
    links = np.column_stack([vertices, len(xy) + nodes]).astype(np.int32)
    return RoadLines(table, label_pieces(links, len(xy) + len(node_xy))[: len(xy)])


def by_geometry(table: gpd.GeoDataFrame) -> RoadLines:
    """Set aside node ids that don't fit the lines."""
    if table.crs is not None:  # without one, the network's own error is all there is to say
        log.warning("The roads' node ids don't fit their lines, as after clipping. Lines join where they touch.")
    return RoadLines(table)
