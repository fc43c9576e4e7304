"""Keep an overpass apart from the road beneath, where a file gives the two a vertex at one place in plan."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from byroad.network.build.junctions import Joined
from byroad.network.build.lines import Lines
from byroad.support.arrays import Floats
from byroad.support.progress import log

_CLEARANCE = 3.0  # metres, under which no vehicle passes
_STOREY = 2 * _CLEARANCE
_HIGHEST_OVERPASS = 15.0  # metres
_NO_DATA = -500.0  # lower than any road
_MOST_LEVELS = 30  # columns with more values hold elevations
_JUDGED_LINES = 1000
_FEW_OVERPASSES, _MOST_OVERPASSES = 10, 0.3  # a count, and a share of the crossroads
# The columns for the levels of a line's two ends, as in F_ZLEV and T_ZLEV, or startGradeSeparation.
_LEVEL = "z?(?:lev|level|lvl|lvlco)|elev|gradeseparation|nodelevel"
_ENDS = {"f": "t", "from": "to", "frm": "to", "start": "end", "begin": "end"}


def with_heights(lines: Lines, geometry: NDArray[Any], attributes: pd.DataFrame, crs: CRS) -> Lines:
    """Give the vertices their heights in metres: by the levels of the lines' ends, or else by their Z."""
    if (levels := _end_levels(attributes)) is not None:
        first, last = _STOREY * levels[lines.row].T
        heights = np.repeat(np.where(first == last, first, np.nan), np.diff(lines.starts))
        heights[lines.starts[:-1]], heights[lines.starts[1:] - 1] = first, last
        return replace(lines, heights=heights)
    if not shapely.has_z(geometry[:: len(geometry) // _JUDGED_LINES + 1]).any():
        return lines
    drawn = Lines.from_geometry(geometry, with_heights=True).heights
    assert drawn is not None
    heights = drawn * (1 if crs.is_geographic else crs.axis_info[0].unit_conversion_factor)
    heights[~(heights > _NO_DATA) | np.isinf(heights)] = np.nan
    surveyed = np.abs(heights[np.abs(heights) > 0])
    if len(surveyed) and np.median(surveyed) > _HIGHEST_OVERPASS:  # then 0 is not the ground, but a gap
        heights[heights == 0] = np.nan
    return replace(lines, heights=heights)


def part_levels(joined: Joined) -> Joined:
    """Give each road its own node where two pass through one point at different heights."""
    if (heights := joined.lines.heights) is None:
        return joined
    arms = (joined.lengths > 0).astype(int) + (np.roll(joined.lengths, 1) > 0)
    is_crossroads = np.bincount(joined.twin, arms) >= 4
    vertices = np.flatnonzero(is_crossroads[joined.twin])
    vertices = vertices[np.lexsort((np.nan_to_num(heights[vertices], nan=-np.inf), joined.twin[vertices]))]
    node = joined.twin[vertices]
    begins = (np.diff(node, prepend=-1) != 0) | (np.diff(heights[vertices], prepend=np.nan) > _CLEARANCE)
    level = np.cumsum(begins) - 1
    # A road that would end in mid-air shows the heights to be wrong at that point.
    is_sound = ~np.isin(node, node[np.bincount(level, arms[vertices])[level] < 2])
    count = len(np.unique(level[is_sound])) - len(np.unique(node[is_sound]))
    if count > max(_FEW_OVERPASSES, _MOST_OVERPASSES * is_crossroads.sum()):
        log.warning(f"The roads' heights disagree at {count:,} crossroads, too many for overpasses, and are not used.")
        return joined
    if count:
        log.info(f"At {count:,} crossings, the roads' heights show that one passes over the other.")
    twin = joined.twin.copy()
    twin[vertices[is_sound]] = vertices[begins][level[is_sound]]
    return replace(joined, twin=twin)


def _end_levels(attributes: pd.DataFrame) -> Floats | None:
    named = {re.sub(r"[\W_]", "", str(name).casefold()): at for at, name in enumerate(attributes.columns)}
    for name, at in named.items():
        for start, end in _ENDS.items():
            found = re.fullmatch(f"{start}({_LEVEL})|({_LEVEL}){start}", name)
            if found and (partner := end + found[1] if found[1] else found[2] + end) in named:
                cells = attributes.iloc[:, [at, named[partner]]].apply(pd.to_numeric, errors="coerce")
                levels: Floats = cells.to_numpy(float, na_value=np.nan)
                values = np.unique(levels[np.isfinite(levels)])
                if 1 < len(values) <= _MOST_LEVELS and (values % 1 == 0).all():
                    return levels
    return None
