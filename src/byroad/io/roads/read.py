"""Read a road network from whatever holds it. Each format's library loads only when it is needed."""

from __future__ import annotations

import re
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pyarrow as pa
from pyproj import CRS

from byroad.io.roads.columns import from_table
from byroad.io.roads.extent import box_around
from byroad.io.roads.lines import RoadLines, check_size
from byroad.io.roads.tables import read_line_table
from byroad.io.tables.coordinates import parse_crs
from byroad.io.tables.formats import PARQUET
from byroad.io.tables.source import unreadable
from byroad.network.classes.recognise import Mode
from byroad.network.graph import Network
from byroad.network.health import describe
from byroad.network.locations import Points
from byroad.support.errors import ByroadError
from byroad.support.garbage import collector_paused
from byroad.support.progress import log

if TYPE_CHECKING:
    import networkx as nx

_TABLES = (*PARQUET, ".csv", ".tsv", ".txt", ".wkt", ".xlsx")
_OSM = (".pbf", ".osm", ".xml", ".o5m")


@collector_paused()
def read_network(
    source: str | PathLike[str] | gpd.GeoDataFrame | nx.Graph,
    *,
    layer: str | None = None,
    crs: Any = None,
    around: Points | None = None,
    margin: float = 2000.0,
    overpass_url: str | None = None,
    mode: Mode = "all",
    tolerance: float = 0.5,
    simplify: float = 0.0,
    join_crossings: bool = False,
    max_access: float = 1000.0,
) -> Network:
    """Read roads and build their graph. The last five arguments are those of `Network.from_lines`.

    Args:
        source: A road file, a GeoDataFrame, an OSMnx graph, or "osm" to download the roads `around` some points.
        layer: The layer, in a file with several that hold lines.
        crs: The roads' CRS, in place of the file's own.
        around: The points that the roads are for; an array is taken as longitude and latitude.
            A download and an OSM PBF or XML file are clipped to their surroundings.
        margin: How many metres of roads to keep around those points.
        overpass_url: The server to download from, in place of BYROAD_OVERPASS_URL or the public one.
    """
    given_crs = None if crs is None else parse_crs(crs)
    if isinstance(source, str) and source.lower() == "osm":
        from byroad.io.roads.overpass import download_roads

        if around is None:
            raise ByroadError("To download roads, give the points that they are for (--points; in Python: around=).")
        roads = download_roads(box_around(around, margin), overpass_url)
    elif isinstance(source, str | PathLike):
        roads = _read_file(Path(source).expanduser(), layer, given_crs, around, margin)
    elif isinstance(source, gpd.GeoDataFrame | gpd.GeoSeries):
        roads = from_table(source.to_frame("geometry") if source.ndim == 1 else source, given_crs)
    else:
        from byroad.io.roads.graphs import read_graph

        roads = read_graph(source, given_crs)
    network = Network.from_lines(
        roads.table,
        node_ids=roads.node_ids,
        mode=mode,
        tolerance=tolerance,
        simplify=simplify,
        join_crossings=join_crossings,
        max_access=max_access,
    )
    log.info(describe(network))
    return network


def is_clipped_to_points(source: str) -> bool:
    """Tell whether `read_network` uses `around` for this source."""
    return source.lower() == "osm" or _suffix(Path(source)) in _OSM


def _suffix(path: Path) -> str:
    return Path(re.sub(r"\.(gz|bz2)$", "", path.name.lower())).suffix


def _read_file(path: Path, layer: str | None, crs: CRS | None, around: Points | None, margin: float) -> RoadLines:
    if not path.exists():
        raise ByroadError(f"There is no file {path}. Give a road file, or 'osm' to download the roads.")
    suffix = _suffix(path)
    if suffix in _OSM and around is not None:  # streamed, so of any size
        return _read_osm(path, around, margin)
    check_size(path, size=path.stat().st_size)
    if suffix in _OSM:
        return _read_osm(path, None, margin)
    if suffix == ".json" and _is_overpass_reply(path):
        from byroad.io.roads.overpass import read_reply

        return read_reply(path, str(path))
    if suffix == ".graphml":
        from byroad.io.roads.graphs import load_graphml, read_graph

        return read_graph(load_graphml(path), crs)
    if suffix in _TABLES:
        return from_table(read_line_table(path, layer), crs)
    from byroad.io.roads.layers import read_layer

    return from_table(read_layer(path, layer), crs)


def _read_osm(path: Path, around: Points | None, margin: float) -> RoadLines:
    from byroad.io.roads.osm_files import read_osm

    return read_osm(path, None if around is None else box_around(around, margin))


def _is_overpass_reply(path: Path) -> bool:
    """Tell it from GeoJSON, which shares the extension."""
    try:
        with pa.input_stream(path) as stream:
            key = re.search(rb'"(elements|features)"\s*:', stream.read(4096))
    except OSError as error:
        raise unreadable(path, "JSON", error) from error
    return key is not None and key[1] == b"elements"
