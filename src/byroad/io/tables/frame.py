"""A DataFrame or GeoDataFrame as a table."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import shapely

from byroad.io.tables.notation import Cells
from byroad.io.tables.source import Geometry, Table, column_names


def open_frame(frame: pd.DataFrame) -> Table:
    """Give the columns, without the index. The active geometry, or else the first, holds the table's shapes."""
    cells = pa.table([_cells(column) for _, column in frame.items()], column_names(list(map(str, frame.columns))))
    shaped = [at for at, kind in enumerate(frame.dtypes) if kind.name == "geometry"]
    geometry = None
    if shaped:
        active = getattr(frame, "active_geometry_name", None)
        at = next((each for each in shaped if frame.columns[each] == active), shaped[0])
        shapes = gpd.GeoSeries(frame.iloc[:, at])
        kinds = shapes.geom_type.dropna().unique()
        kind = kinds[0] if len(kinds) == 1 and not shapes.has_z.any() else "Unknown"
        geometry = Geometry(cells.column_names[at], shapes.crs, kind)
    return Table(Path("The DataFrame"), lambda: iter([cells]), len(cells), geometry=geometry)


def _cells(column: pd.Series) -> Cells:
    if column.dtype.name == "geometry":
        return pa.array(shapely.to_wkb(column.to_numpy()), pa.binary())
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # mixed types, or Shapely's objects, which print as WKT
        return pa.array(column.map(str, na_action="ignore"), pa.string(), from_pandas=True)
