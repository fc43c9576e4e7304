"""Read a road network from whatever holds it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import geopandas as gpd

from byroad.network.classes import Mode
from byroad.network.graph import Network


def read_network(
    source: Any,
    *,
    layer: str | None = None,
    crs: Any = None,
    around: gpd.GeoDataFrame | gpd.GeoSeries | None = None,
    margin: float = 2000.0,
    overpass_url: str | None = None,
    mode: Mode = "all",
    tolerance: float = 0.5,
    simplify: float = 0.0,
    join_crossings: bool = False,
    max_access: float = 1000.0,
) -> Network:
    """Read roads and build their graph."""
    lines = gpd.read_parquet(source) if Path(source).suffix == ".parquet" else gpd.read_file(source, layer=layer)
    if crs is not None:
        lines = lines.set_crs(crs, allow_override=True)
    return Network.from_lines(
        lines, mode=mode, tolerance=tolerance, simplify=simplify, join_crossings=join_crossings, max_access=max_access
    )
