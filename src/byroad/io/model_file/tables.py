"""Keep a table's columns, index and dtypes in Arrow's stream format."""

from __future__ import annotations

import json
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

_LAYOUT = b"byroad"
_ARROW_KEEPS = ("string", "date", "datetime", "time", "decimal", "bytes", "empty")


def write_arrow(table: pd.DataFrame, file: IO[bytes]) -> None:
    """Columns go by position, since Arrow wants distinct text names. Cells of mixed types go as JSON."""
    is_numbered = table.index.names == [None] and table.index.equals(pd.RangeIndex(len(table)))
    index_names = [] if is_numbered else list(table.index.names)
    flat = table.reset_index(drop=is_numbered, allow_duplicates=True)
    flat.columns, flat.attrs = [str(at) for at in range(flat.shape[1])], {}
    mixed = [name for name, column in flat.items() if _is_mixed(column)]
    for name in mixed:
        flat[name] = [json.dumps(cell, default=_plain) for cell in flat[name]]
    layout = {"rows": len(table), "index": index_names, "columns": list(table.columns), "json": mixed}
    arrow = pa.Table.from_pandas(flat, preserve_index=False)
    schema = arrow.schema.with_metadata(arrow.schema.metadata | {_LAYOUT: json.dumps(layout, default=_plain)})
    with pa.ipc.new_stream(file, schema) as writer:
        writer.write_table(arrow)


def table_from_bytes(stream: bytes) -> pd.DataFrame:
    """Undo `write_arrow`."""
    arrow = pa.ipc.open_stream(stream).read_all()
    arrow.validate(full=True)
    layout = json.loads(arrow.schema.metadata[_LAYOUT])
    table = arrow.to_pandas(use_threads=False) if arrow.num_columns else pd.DataFrame(index=range(layout["rows"]))
    for name in layout["json"]:
        table[name] = pd.Series(json.loads(f"[{','.join(table[name].tolist())}]"), dtype=object)
    if index_names := layout["index"]:
        table = table.set_index(list(table.columns[: len(index_names)])).rename_axis(index_names)
    return table.set_axis(layout["columns"], axis="columns")


def _is_mixed(column: pd.Series) -> bool:
    """Whether Arrow would refuse the column, or give back something else."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return pd.api.types.infer_dtype(column.cat.categories) not in (*_ARROW_KEEPS, "integer", "floating", "boolean")
    if pd.api.types.is_object_dtype(column):
        return pd.api.types.infer_dtype(column) not in _ARROW_KEEPS
    return str(column.dtype).startswith(("complex", "geometry", "Sparse"))


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.generic | np.ndarray):
        return cell.tolist()
    return None if cell is pd.NA or cell is pd.NaT else str(cell)
