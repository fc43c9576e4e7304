"""Read a table of known values for a fitted model, as its own table was read."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from byroad.io.points import read_points
from byroad.io.tables.options import ReadOptions
from byroad.models.base import RoadRegressor
from byroad.predicting.reading import PlaceReader, RowOptions
from byroad.support.columns import match_name
from byroad.support.progress import each_warning_once


def read_known(
    model: RoadRegressor[Any], path: Path, needed: Collection[str], reading: Mapping[str, Any]
) -> gpd.GeoDataFrame:
    """Read every column, and the model's own as `predict` does. `needed` and `reading` are as for `read_points`."""
    with each_warning_once():
        points = read_points(path, needed=needed, remembered=model.schema_.reading, **reading)
        reader = PlaceReader(model, path, RowOptions(ReadOptions(**reading)))
        attributes = pd.concat(map(reader.attributes, reader.table.batches()), ignore_index=True)
        reader.mention_misfits()
    spellings = {match_name(str(name), list(points)): name for name in attributes}
    points = points.rename(columns=spellings)
    for name, column in attributes.items():
        points[name] = column
    return points
