"""Use what a road table's columns say about how its lines join, and leave the columns plain."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS

from byroad.io.roads.lines import RoadLines, joined_at_ends
from byroad.io.roads.overture import overture_lines
from byroad.network.classes.schemes import OSM_KEYS


def from_table(table: gpd.GeoDataFrame, crs: CRS | None) -> RoadLines:
    """Take the lines of any GeoDataFrame; `crs` overrides its own."""
    if crs is not None:
        table = table.set_crs(crs, allow_override=True)
    named = {str(name).casefold(): name for name in table.columns}
    if {"connectors", "class"} <= set(table.columns):
        roads = overture_lines(table)
    elif {"b_wk_oidn", "e_wk_oidn"} <= set(named):  # the Flemish register's nodes
        roads = joined_at_ends(table, table[named["b_wk_oidn"]], table[named["e_wk_oidn"]])
    elif {"highway", "other_tags"} <= set(table.columns):
        roads = RoadLines(_with_other_tags(table))
    else:
        roads = RoadLines(table)
    return replace(roads, table=without_lists(roads.table))


def without_lists(table: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Write the lists in a column as OpenStreetMap does, "2;3", since models and files take only plain values."""
    mixed = [
        name
        for name, column in table.items()
        if column.dtype == object and pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")
    ]
    table = table.copy(deep=False)
    for name in mixed:
        table[name] = table[name].map(_as_text, na_action="ignore")
    return table


def _as_text(cell: Any) -> str:
    return ";".join(map(str, cell)) if isinstance(cell, list | np.ndarray) else str(cell)


def _with_other_tags(table: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """GDAL, and so QGIS, exports most OSM tags in one column, as `"bridge"=>"yes","layer"=>"1"`."""
    codes, texts = table["other_tags"].fillna("").astype(str).factorize()
    tags = {key: texts.str.extract(f'"{key}"=>"([^"]*)"', expand=False) for key in OSM_KEYS if key not in table}
    found = {key: values.take(codes).array for key, values in tags.items() if values.notna().any()}
    return table.drop(columns="other_tags").assign(**found)
