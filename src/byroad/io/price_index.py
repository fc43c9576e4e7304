"""Read the user's own index: a table of dates and levels."""

from pathlib import Path

import pandas as pd

from byroad.io.tables.formats import open_table
from byroad.io.tables.notation import DateOrder, Decimal
from byroad.io.tables.source import blank_columns
from byroad.io.tables.values import Kind, ValueReader, describe_misfits, to_frame
from byroad.support.errors import ByroadError


def read_index(
    path: str | Path, decimal: Decimal | None = None, date_order: DateOrder | None = None, encoding: str | None = None
) -> pd.Series:
    """Give the levels by date, from a table whose two columns are the date and the level."""
    if not Path(path).expanduser().exists():
        raise ByroadError(f"--trend takes 'flat', or a file with your own index. There is no file {path}.")
    table, cells = open_table(path, encoding=encoding, whole=True).load()
    names = cells.drop_columns(blank_columns(cells)).column_names
    if len(names) != 2:
        raise ByroadError(f"{path} has {len(names)} columns. An index has two: the date, and then its level.")
    reader, columns = ValueReader(table, decimal, date_order), {}
    for name, kind in zip(names, (Kind.DATE, Kind.NUMBER), strict=True):
        columns[name], misfits = reader.read(name, cells[name], kind)
        if len(misfits):
            found = describe_misfits(name, kind, len(misfits), misfits[0].as_py())
            raise ByroadError(f"{found} An index has two columns: the date, and then its level.")
    return to_frame(columns, len(cells)).set_index(names[0])[names[1]]
