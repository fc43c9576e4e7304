"""OpenStreetMap's ways as flat arrays, whichever file they came from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from byroad.io.roads.extent import Box
from byroad.io.roads.lines import RoadLines
from byroad.network.build.edges import label_pieces
from byroad.network.classes.schemes import OSM_KEYS
from byroad.network.crs import WGS84
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.progress import log

# The tags that are kept: those that class a road, and those that a model may learn from.
TAGS = ("name", "highway", "maxspeed", "lanes", "oneway", "junction", "surface", "lit", *OSM_KEYS)
USE_AN_EXTRACT = "give an .osm.pbf extract as the roads, such as one from download.geofabrik.de"
_OFFSHORE = 0.1  # degrees beyond the roads that a ferry between them may swing


def incomplete(name: str, remark: str) -> ByroadError:
    """Describe a reply that Overpass broke off."""
    return ByroadError(f"{name} is incomplete ({remark[:200]!r}). Try again later, or {USE_AN_EXTRACT}.")


@dataclass(frozen=True, eq=False)
class Ways:
    """A row of `tags` for each way, with its `osm_id`. The arrays have an entry for each node of each way, in order."""

    tags: pd.DataFrame
    way: Ints
    node_ids: Ints
    lon_lat: Floats  # NaN where the file lacks the node

    @property
    def is_located(self) -> Bools:
        return ~np.isnan(self.lon_lat[:, 0] + self.lon_lat[:, 1])

    def located(self, ids: Ints, lon_lat: Floats) -> Ways:
        """Fill in the missing positions from a list of nodes."""
        nodes = pd.DataFrame(lon_lat, ids)
        found = nodes[~nodes.index.duplicated()].reindex(self.node_ids).to_numpy()
        return replace(self, lon_lat=np.where(self.is_located[:, None], self.lon_lat, found))

    def touching(self, box: Box) -> Ways:
        """Keep, whole, the ways whose extent overlaps the box."""
        lon, lat = self.lon_lat.T
        sides = (lon >= box.west, lon <= box.east, lat >= box.south, lat <= box.north)
        return self._only(np.all([np.bincount(self.way, side)[self.way] for side in sides], axis=0))

    def to_lines(self) -> RoadLines:
        """Give a line for each unbroken run of nodes, so that no road is invented across a gap in an extract."""
        ways = self._only(self._are_roads())
        located = ways.is_located
        if broken := len(np.unique(ways.way[~located])):
            log.info(f"{broken:,} roads lack some of their nodes, as at the edge of an extract; they are cut there.")
        leads_on = np.append(located[:-1] & located[1:] & (np.diff(ways.way) == 0), False)[: len(located)]
        follows = np.roll(leads_on, 1)
        used, begins = leads_on | follows, leads_on & ~follows
        shapes = shapely.linestrings(ways.lon_lat[used], indices=np.cumsum(begins)[used] - 1) if used.any() else []
        tags = ways.tags.take(ways.way[begins]).dropna(axis=1, how="all").reset_index(drop=True)
        return RoadLines(gpd.GeoDataFrame(tags, geometry=shapes, crs=WGS84), ways._fused_ids(leads_on)[used])

    def _are_roads(self) -> Bools:
        """Mark the nodes of highways and ferries. A ferry to a far-off port would only stretch the map."""
        on_highway = self.tags["highway"].notna().to_numpy()[self.way]
        on_ferry = self.tags["route"].eq("ferry").to_numpy(bool, na_value=False)[self.way] & ~on_highway
        if not on_ferry.any() or not len(land := self.lon_lat[on_highway & self.is_located]):
            return np.asarray(on_highway)
        afar = (self.lon_lat < land.min(axis=0) - _OFFSHORE) | (self.lon_lat > land.max(axis=0) + _OFFSHORE)
        return np.asarray(on_highway | (on_ferry & (np.bincount(self.way, afar.any(axis=1)) == 0)[self.way]))

    def _only(self, keep: Bools) -> Ways:
        return self if keep.all() else Ways(self.tags, self.way[keep], self.node_ids[keep], self.lon_lat[keep])

    def _fused_ids(self, leads_on: Bools) -> Ints:
        """Give one id to a way's successive nodes at one position, which would make an edge of no length."""
        repeats = np.flatnonzero(leads_on[:-1] & (self.lon_lat[:-1] == self.lon_lat[1:]).all(axis=1))
        if not len(repeats):
            return self.node_ids
        nodes, distinct = pd.factorize(self.node_ids)
        links = np.column_stack([nodes[repeats], nodes[repeats + 1]]).astype(np.int32)
        return np.asarray(label_pieces(links, len(distinct))[nodes])
