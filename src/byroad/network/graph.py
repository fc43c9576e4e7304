"""The road network as users meet it: how to build one, and what to ask of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from byroad.network.build.pipeline import build
from byroad.network.classes.recognise import Mode
from byroad.network.core import Graph, index_edges
from byroad.network.crs import reproject
from byroad.network.diagnose import check_on_network, locate_checked
from byroad.network.explicit import explicit_graph
from byroad.network.locations import Locations, Points
from byroad.network.neighbours import nearest_stations
from byroad.network.search.chains import find_chains
from byroad.network.search.matrix import distance_matrix
from byroad.network.search.nearest import Neighbours
from byroad.network.search.routes import distances_between, routes_between
from byroad.network.search.snap import segment_handicaps
from byroad.network.segments import locate_shapes
from byroad.network.shapes import edge_shapes, locations_along
from byroad.network.thumbnail import thumbnail_html
from byroad.support.arrays import Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.kernels import in_parallel
from byroad.support.progress import log

if TYPE_CHECKING:
    import geopandas as gpd
    import networkx as nx


@dataclass(frozen=True, eq=False, repr=False)
class Network(Graph):
    """An undirected road graph in flat arrays, in metres. It never changes, so models and threads share it.

    Build one with `Network.from_lines` or `byroad.read_network`.
    """

    @classmethod
    def from_lines(
        cls,
        lines: gpd.GeoDataFrame | gpd.GeoSeries,
        *,
        mode: Mode = "all",
        tolerance: float = 0.5,
        simplify: float = 0.0,
        join_crossings: bool | None = None,
        max_access: float = 1000.0,
        class_column: str | None = None,
        classes: Mapping[Any, str] | None = None,
        node_ids: Ints | None = None,
    ) -> Network:
        """Build the graph from road centre lines in any CRS.

        Args:
            lines: The roads. Rows that hold no line are counted in `summary` and left out.
            mode: Keep "all" roads in use, or those where one can "walk" or "drive".
            tolerance: Gaps of up to this many metres close.
            simplify: Douglas-Peucker's tolerance in metres; 0 keeps every vertex.
            join_crossings: Whether lines that cross without a shared vertex join, or are bridges. By default they
                are bridges, and a drawing that would be full of them is refused.
            max_access: Points further than this many metres from every road are off the network.
            class_column: The column of road classes, where it is not found by itself.
            classes: What that column's values mean, such as `{1: "motorway", 2: "primary", 9: "ignore"}`.
            node_ids: One whole number for each vertex, in the order of `shapely.get_coordinates`.
                Lines then join at equal ids and nowhere else, as in OpenStreetMap.
        """
        if not hasattr(type(lines), "geometry"):
            raise ByroadError("The roads must be a GeoDataFrame of lines. To read a file, use byroad.read_network.")
        built = build(lines, node_ids, mode, tolerance, simplify, join_crossings, class_column, classes)
        edges, flat = built.edges, built.joined.lines
        network = cls(
            crs=built.crs,
            source_crs=built.source_crs,
            xy=flat.xy,
            edge_first=edges.first,
            edge_last=edges.last,
            edge_nodes=edges.nodes,
            edge_row=flat.row.astype(np.int32).take(edges.line),
            attributes=built.attributes,
            roles=built.roles,
            summary=built.summary,
            max_access=max_access,
            copies=built.copies,
        )
        if 2 * len(edges.line) > len(flat):  # or else the grid is full of copies, which would slow every search
            network._derived[index_edges] = built.joined.grid
        # Nearly every use needs these, and here they can be worked out side by side.
        in_parallel([lambda: network.cached(find_chains), lambda: network.cached(segment_handicaps)])
        return network

    def distance(self, origins: Points, destinations: Points) -> Floats:
        """Give the road distance in metres, row by row: inf with no route, NaN for a point off the network."""
        return distances_between(self, self._ends(origins), self._ends(destinations))

    def distance_matrix(self, a: Points, b: Points | None = None, limit: float | None = None) -> Floats:
        """Give the road distance in metres from each point of `a` (the rows) to each of `b`, which defaults to `a`.

        It is inf with no route, or none of at most `limit` metres, and NaN for a point off the network.
        A limit makes the searches shorter.
        """
        if limit is not None and not (isinstance(limit, Real) and limit >= 0):
            raise ByroadError(f"limit must be a number of metres from 0 up, or None, not {limit!r}.")
        sources = locate_checked(self, a)
        targets = sources if b is None else locate_checked(self, b)
        return distance_matrix(self, sources, targets, np.inf if limit is None else float(limit))

    def nearest(self, points: Points, stations: Points, k: int = 1) -> Neighbours:
        """Find each point's k nearest stations by road. Give `distances, rows`, both points × k, nearest first.

        Distances are in metres, and rows are positions in `stations`, as for `iloc`. Where no more stations are in
        reach they are inf and -1, and for a point off the network NaN and -1.
        """
        return nearest_stations(self, locate_checked(self, points), locate_checked(self, stations), k)

    def route(self, origins: Points, destinations: Points) -> gpd.GeoSeries:
        """Give the shortest route along the streets, row by row, in the roads' CRS; None where there is none."""
        routes = self.to_geoseries(routes_between(self, self._ends(origins), self._ends(destinations)))
        for ends in (destinations, origins):  # so that the routes can be assigned to either table, the origins first
            if isinstance(ends, pd.DataFrame | pd.Series) and len(ends) == len(routes):
                routes.index = ends.index
        return routes

    def to_networkx(self, points: Points | None = None) -> nx.MultiGraph:
        """Give the paper's graph: road nodes and edges, with a target node and a connector for each place."""
        return explicit_graph(self, self.locate(np.empty((0, 2)) if points is None else points)).to_networkx()

    def locate(self, points: Points) -> Locations:
        """Attach points to the streets that they front on."""
        return locate_shapes(self, points)

    def locations_along(self, edges: Ints, offsets: Floats, access: float = 0.0) -> Locations:
        """Give locations on the roads themselves, as if they stood `access` metres back."""
        return locations_along(self, edges, offsets, access)

    def edge_shapes(self) -> NDArray[Any]:
        """Give each edge as a Shapely line, in metres."""
        return edge_shapes(self)

    def to_geoseries(self, shapes: NDArray[Any]) -> gpd.GeoSeries:
        """Bring Shapely geometries from the network's metres to the CRS that the roads came in."""
        import geopandas as gpd

        moved = shapely.transform(shapes, lambda xy: reproject(xy, self.crs, self.source_crs))
        return gpd.GeoSeries(moved, crs=self.source_crs)

    def _ends(self, points: Points) -> Locations:
        """A pair stands by itself, so points that miss the roads are worth a warning and no more."""
        locations = self.locate(points)
        try:
            check_on_network(self, points, locations)
        except ByroadError as cause:
            log.warning(str(cause))
        return locations

    def _repr_html_(self) -> str:
        return thumbnail_html(self)
