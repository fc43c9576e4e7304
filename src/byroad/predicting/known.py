"""Read a table of known values for a fitted model, as its own table was read."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd

from byroad.io.points import read_points
from byroad.io.tables.formats import open_table
from byroad.models.base import RoadRegressor
from byroad.predicting.attributes import AttributeReader
from byroad.predicting.files import each_warning_once
from byroad.support.columns import match_name


def read_known(
    model: RoadRegressor[Any], path: Path, needed: Collection[str], reading: Mapping[str, Any]
) -> gpd.GeoDataFrame:
    """Read every column, and the model's own as `predict` does. `needed` and `reading` are as for `read_points`."""
    remembered = model.schema_.reading
    with each_warning_once():
        points = read_points(path, needed=needed, remembered=remembered, **reading)
        table, cells = open_table(path, reading.get("layer"), reading.get("encoding"), remembered).load()
        reader = AttributeReader(model, table, reading.get("decimal"), reading.get("date_order"))
        attributes = reader.read(cells)
        reader.mention_misfits()
    for name, column in attributes.items():
        points.rename(columns={match_name(str(name), list(points)): name}, inplace=True)
        points[name] = column
    return points
