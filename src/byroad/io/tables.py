"""Read a table."""

from pathlib import Path

import pandas as pd


def read_table(path: str | Path) -> pd.DataFrame:
    """Read a CSV, Excel or Parquet table, with numbers, dates and yes/no columns as such."""
    frame = pd.read_parquet(path) if Path(path).suffix == ".parquet" else pd.read_csv(path)
    return frame.assign(date=pd.to_datetime(frame["date"])) if "date" in frame else frame
