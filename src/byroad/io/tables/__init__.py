"""Read tables as people really save them."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from byroad.io.tables.formats import open_table
from byroad.io.tables.values import ValueReader, to_frame


def read_table(path: str | Path) -> pd.DataFrame:
    """Read a table that needs no coordinates. A column whose numbers or dates are ambiguous stays text."""
    table, cells = open_table(path).load()
    return to_frame(ValueReader(table).infer(cells, needed=()), len(cells))
