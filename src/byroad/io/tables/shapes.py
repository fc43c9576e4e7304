"""Shapes as cells hold them: WKT, PostGIS's EWKT, or WKB, which PostGIS exports in hexadecimal."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from byroad.io.tables.notation import Cells, is_text
from byroad.support.coordinate_names import SRID, WKT
from byroad.support.errors import ByroadError

_HEX_WKB = r"^01[0-9A-Fa-f]{4}00[02468AaCcEe]0[0-9A-Fa-f]{32,}$"
_LAST_STRAIGHT_TYPE = shapely.GeometryType.GEOMETRYCOLLECTION


def wkt_columns(rows: pa.Table) -> list[str]:
    """Give the columns in which some cells are shapes, as text."""
    texts = (name for name in rows.column_names if is_text(rows[name]))
    return [name for name in texts if pc.any(pc.match_substring_regex(rows[name], f"{WKT}|{_HEX_WKB}")).as_py()]


def declared_crs(cells: Cells) -> str | None:
    """Give the CRS that cells such as "SRID=4326;POINT (4.4 51.2)" name."""
    found = pc.struct_field(pc.extract_regex(cells, SRID), "code") if is_text(cells) else pa.array([], pa.string())
    if _is_hex(cells):
        found = pa.array(shapely.get_srid(parse_shapes(cells)).clip(0).astype(str))
    codes = sorted(set(pc.unique(found).drop_null().to_pylist()) - {"0"})  # PostGIS's code for unknown
    if len(codes) > 1:
        raise ByroadError(f"The shapes mix SRID {' and '.join(codes)}. Transform them to one CRS first.")
    return f"EPSG:{codes[0]}" if codes else None


def parse_shapes(cells: Cells) -> Any:
    """Give an array of shapes, with None where a cell holds none. Arcs become short straight pieces."""
    is_wkt = is_text(cells) and not _is_hex(cells)
    values = (pc.replace_substring_regex(cells, SRID, "") if is_wkt else cells).to_numpy(zero_copy_only=False)
    try:
        shapes = (shapely.from_wkt if is_wkt else shapely.from_wkb)(values, on_invalid="ignore")
    except NotImplementedError:
        return _straightened(values)
    return _straightened(values) if (shapely.get_type_id(shapes) > _LAST_STRAIGHT_TYPE).any() else shapes


def _is_hex(cells: Cells) -> bool:
    return is_text(cells) and bool(pc.any(pc.match_substring_regex(cells.drop_null()[:100], _HEX_WKB)).as_py())


def _straightened(values: Any) -> Any:
    """Only GDAL follows arcs, and only in a file. Its CSV driver takes WKT and WKB in hexadecimal alike."""
    from pyogrio import raw

    from byroad.io.tables.datasets import gdal

    texts = (
        each.hex() if isinstance(each, bytes) else " ".join((each or "").replace('"', "").split()) for each in values
    )
    with TemporaryDirectory(prefix="byroad-") as folder, gdal(path := Path(folder, "arcs.csv"), "curved shapes"):
        path.write_text("row,shape\n" + "".join(f'0,"{text}"\n' for text in texts), "utf-8")
        return shapely.from_wkb(
            np.asarray(raw.read(path, columns=[], GEOM_POSSIBLE_NAMES="shape")[2]), on_invalid="ignore"
        )
