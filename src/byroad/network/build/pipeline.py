"""From a table of road lines to the arrays of a network (the paper's Algorithm 1, steps 1 and 2)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from byroad.network.build.edges import Edges, cut_edges
from byroad.network.build.gaps import close_gaps
from byroad.network.build.junctions import Joined, find_crossings, join_at_crossings, join_shared_vertices
from byroad.network.build.lines import Lines
from byroad.network.classes.recognise import Mode, classify
from byroad.network.classes.roles import Roles
from byroad.network.crs import to_metres
from byroad.network.locations import other_columns
from byroad.support.arrays import Ints, ranges
from byroad.support.errors import ByroadError
from byroad.support.progress import log

if TYPE_CHECKING:
    import geopandas as gpd

MOST_VERTICES = 500_000_000  # indexes are 32 bits wide
_CROSSINGS_THAT_ARE_NO_BRIDGES = 10


@dataclass(frozen=True)
class BuildSummary:
    """What became of the road file's rows."""

    rows: int
    scheme: str | None
    dropped: dict[str, int]
    gaps_closed: int


@dataclass(frozen=True, eq=False)
class Built:
    """Everything that a Network is made from."""

    crs: CRS
    joined: Joined
    edges: Edges
    attributes: pd.DataFrame
    roles: Roles
    summary: BuildSummary


def build(
    roads: gpd.GeoDataFrame | gpd.GeoSeries,
    node_ids: Ints | None,
    mode: Mode,
    tolerance: float,
    simplify: float,
    join_crossings: bool,
) -> Built:
    """Select, project, join and cut the lines."""
    if not (0 <= tolerance <= 100 and 0 <= simplify < np.inf):
        raise ByroadError(f"tolerance ({tolerance}) must be 0 to 100 metres, and simplify ({simplify}) 0 or more.")
    attributes = other_columns(roads, len(roads)).reset_index(drop=True)
    classified = classify(attributes, mode)
    lines = Lines.from_geometry(np.asarray(roads.geometry.values), node_ids)
    _check_lines(lines, roads)
    lines = lines.only(classified.keep[lines.row])
    if not len(lines):
        raise ByroadError(f"None of the {len(roads):,} lines is a road in use for mode {mode!r}. Try --mode all.")
    xy, crs = to_metres(lines.xy, roads.crs)
    levels = classified.roles.level[lines.row]

    joined, gaps = join_shared_vertices(replace(lines, xy=xy), tolerance), 0
    _check_scale(joined, roads.crs)
    if join_crossings:
        joined = join_at_crossings(joined, levels, tolerance)
    if tolerance and node_ids is None:
        joined, gaps = close_gaps(joined, levels, tolerance)
    edges = cut_edges(joined)
    if not join_crossings and node_ids is None:
        _check_junctions(joined, edges, levels)
    if simplify:
        joined = join_shared_vertices(_simplified(joined.lines, edges, simplify))
        edges = cut_edges(joined)

    with_lines, with_edges = np.zeros((2, len(roads)), bool)
    with_lines[lines.row] = with_edges[joined.lines.row[edges.line]] = True
    dropped = {
        **classified.dropped,
        "not lines": int(np.sum(classified.keep & ~with_lines)),
        "duplicate or without length": int(np.sum(with_lines & ~with_edges)),
    }
    summary = BuildSummary(len(roads), classified.scheme, {why: n for why, n in dropped.items() if n}, gaps)
    return Built(crs, joined, edges, attributes, classified.roles, summary)


def _check_lines(lines: Lines, roads: gpd.GeoDataFrame | gpd.GeoSeries) -> None:
    if not len(lines):
        found = ", ".join(sorted(roads.geometry.geom_type.dropna().unique())) or "no geometry"
        raise ByroadError(f"The roads hold no lines (found: {found}). Give a file of road centre lines.")
    if roads.crs is None:
        raise ByroadError(
            "The roads have no CRS, so their units are unknown. Give it with --roads-crs, such as EPSG:4326 "
            "for longitude and latitude (in Python: crs= or set_crs)."
        )
    if len(lines.xy) > MOST_VERTICES:
        raise ByroadError(f"The roads have {len(lines.xy):,} vertices, over the limit of {MOST_VERTICES:,}. Clip them.")


def _check_scale(joined: Joined, crs: CRS) -> None:
    longest = joined.lengths.max()
    if longest == 0:
        raise ByroadError("The roads hold no lines of any length. Give a file of road centre lines.")
    if longest < 1 and np.ptp(joined.lines.xy, axis=0).max() < 2:
        raise ByroadError(
            f"All the roads fit within 2 m in their CRS ({crs.name}), so they are probably in degrees. "
            "Give the right CRS with --roads-crs, such as EPSG:4326."
        )


def _check_junctions(joined: Joined, edges: Edges, levels: Ints) -> None:
    """Stop at a drawing whose lines cross everywhere and join almost nowhere."""
    junctions = np.count_nonzero(np.bincount(edges.nodes.ravel()) > 2)
    if junctions * 10 >= len(edges.first):
        return
    crossings = len(find_crossings(joined, levels)[0])
    if crossings <= 2 * junctions:
        return
    message = (
        f"The roads have {junctions:,} junctions, but {crossings:,} places where lines cross without a shared "
        "vertex, which count as bridges. If those are junctions, use --join-crossings (join_crossings=True)."
    )
    if crossings >= _CROSSINGS_THAT_ARE_NO_BRIDGES:
        raise ByroadError(message)
    log.warning(message)


def _simplified(lines: Lines, edges: Edges, tolerance: float) -> Lines:
    """Apply Douglas-Peucker to each edge alone, so that junctions stay."""
    counts = edges.last - edges.first + 1
    shapes = shapely.linestrings(
        lines.xy[ranges(edges.first, counts)], indices=np.repeat(np.arange(len(counts)), counts)
    )
    simple = shapely.simplify(shapes, tolerance)
    # GEOS may move the end of a ring, which here is a junction.
    flat = Lines.from_geometry(np.where(edges.nodes[:, 0] == edges.nodes[:, 1], shapes, simple))
    node_ids = -1 - np.arange(len(flat.xy))
    node_ids[flat.starts[:-1]], node_ids[flat.starts[1:] - 1] = edges.nodes.T
    return replace(flat, row=lines.row[edges.line], node_ids=node_ids)
