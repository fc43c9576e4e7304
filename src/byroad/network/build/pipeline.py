"""From a table of road lines to the arrays of a network (the paper's Algorithm 1, steps 1 and 2)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from byroad.network.build.copies import find_copies
from byroad.network.build.edges import Edges, cut_edges
from byroad.network.build.gaps import close_gaps
from byroad.network.build.heights import part_levels, with_heights
from byroad.network.build.junctions import Joined, find_crossings, join_at_crossings, join_shared_vertices
from byroad.network.build.lines import Lines
from byroad.network.classes.recognise import Mode, classify
from byroad.network.classes.roles import Frontage, Roles
from byroad.network.crs import to_metres
from byroad.network.grid import segments_beside
from byroad.network.locations import other_columns
from byroad.support.arrays import Ints, ranges, sample_rows
from byroad.support.errors import ByroadError
from byroad.support.progress import log

if TYPE_CHECKING:
    import geopandas as gpd

MOST_VERTICES = 500_000_000  # indexes are 32 bits wide
_CROSSINGS_THAT_ARE_NO_BRIDGES = 10
_SHARE_OF_A_MESH = 0.4  # of the length that crosses several roads; a file of nothing but motorways has 0.16
_JUDGED_EDGES = 200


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
    source_crs: CRS
    joined: Joined
    edges: Edges
    attributes: pd.DataFrame
    roles: Roles
    summary: BuildSummary
    copies: Ints | None


def build(
    roads: gpd.GeoDataFrame | gpd.GeoSeries,
    node_ids: Ints | None,
    mode: Mode,
    tolerance: float,
    simplify: float,
    join_crossings: bool | None,
    class_column: str | None,
    classes: Mapping[Any, str] | None,
) -> Built:
    """Select, project, join and cut the lines."""
    if not (0 <= tolerance <= 100 and 0 <= simplify < np.inf):
        raise ByroadError(f"tolerance ({tolerance}) must be 0 to 100 metres, and simplify ({simplify}) 0 or more.")
    attributes = other_columns(roads, len(roads))
    ids = [name for name in attributes.index.names if isinstance(name, str) and name not in attributes]
    attributes = attributes.reset_index(ids).reset_index(drop=True)  # a named index holds the user's ids
    classified = classify(attributes, mode, class_column, classes)
    shapes = roads.geometry.values
    geometry, source_crs = np.asarray(shapes), shapes.crs
    lines = Lines.from_geometry(geometry, node_ids)
    _check_lines(lines, shapes)
    if node_ids is None or join_crossings:
        lines = with_heights(lines, geometry, attributes, source_crs)
    lines = lines.only(classified.keep[lines.row])
    if not len(lines):
        raise ByroadError(f"None of the {len(roads):,} lines is a road in use for mode {mode!r}. Try --mode all.")
    xy, crs = to_metres(lines.xy, source_crs)
    levels = classified.roles.level

    drawn = join_shared_vertices(replace(lines, xy=xy), tolerance)
    _check_scale(drawn, source_crs)
    joined, gaps = drawn, 0
    if join_crossings:
        joined = join_at_crossings(_without_copies(joined, cut_edges(joined)), levels, tolerance)
    if tolerance and node_ids is None:
        joined, gaps = close_gaps(joined, levels[joined.lines.row], tolerance)
    joined = part_levels(joined)
    edges = cut_edges(joined)
    if join_crossings is None and node_ids is None:
        _check_junctions(joined, edges, classified.roles)
    if simplify:
        joined = join_shared_vertices(_simplified(joined.lines, edges, simplify))
        edges = cut_edges(joined)

    with_lines, with_edges = np.zeros((2, len(roads)), bool)
    with_lines[lines.row] = with_edges[joined.lines.row.take(edges.line)] = True
    dropped = {
        **classified.dropped,
        "not lines": int(np.sum(classified.keep & ~with_lines)),
        "duplicate or without length": int(np.sum(with_lines & ~with_edges)),
    }
    summary = BuildSummary(len(roads), classified.scheme, {why: n for why, n in dropped.items() if n}, gaps)
    copies = find_copies(geometry, drawn, with_lines & ~with_edges, with_edges)
    return Built(crs, source_crs, joined, edges, attributes, classified.roles, summary, copies)


def _check_lines(lines: Lines, roads: gpd.array.GeometryArray) -> None:
    if not len(lines):
        found = ", ".join(sorted(pd.Series(roads.geom_type).dropna().unique())) or "no geometry"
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


def _without_copies(joined: Joined, edges: Edges) -> Joined:
    """Leave out the lines that gave no edge, since each copy of a line would be compared with every other."""
    return join_shared_vertices(joined.lines.only(np.bincount(edges.line, minlength=len(joined.lines)) > 0))


def _check_junctions(joined: Joined, edges: Edges, roles: Roles) -> None:
    """Stop at a drawing whose lines cross everywhere, and join almost nowhere or only where one of them ends."""
    degrees = np.bincount(edges.nodes.ravel())
    junctions, crossroads = np.count_nonzero(degrees > 2), np.count_nonzero(degrees > 3)
    has_junctions = junctions * 10 >= len(edges.first)
    if has_junctions and crossroads * 10 > junctions:
        return
    is_street = (roles.frontage == Frontage.STREET).take(joined.lines.row)
    sample = sample_rows(len(edges.first), _JUDGED_EDGES)
    scale, sample = len(edges.first) / len(sample), sample[is_street[edges.line[sample]]]
    counts = edges.last[sample] - edges.first[sample]
    some = ranges(edges.first[sample], counts)
    beside = segments_beside(joined.grid, joined.lines.xy, joined.lengths, some)
    edge = np.searchsorted(edges.first, beside.astype(edges.first.dtype), "right") - 1
    others = beside[(edge >= 0) & (beside < edges.last[edge]) & is_street[edges.line[edge]]]
    crossed = find_crossings(joined, roles.level, some, others)[0]
    crossings = round(len(crossed) * scale / 2)
    times_crossed = np.bincount(np.searchsorted(edges.last[sample], crossed, "right"), minlength=len(sample))
    metres = joined.lengths[some]
    is_mesh = metres[np.repeat(times_crossed > 1, counts)].sum() > _SHARE_OF_A_MESH * metres.sum()
    if not is_mesh and (has_junctions or crossings <= 2 * junctions):
        return
    message = (
        f"The roads have {junctions:,} junctions, but {'about ' * (scale > 1)}{crossings:,} places "
        "where lines cross without a shared vertex. If those are junctions, use --join-crossings "
        "(join_crossings=True); if they are bridges, --no-join-crossings (False)."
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
