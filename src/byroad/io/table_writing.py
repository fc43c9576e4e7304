"""Write a table in the format that its file's extension names."""

from pathlib import Path

import pandas as pd

from byroad.io.atomic import replacing


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a table or layer, without its index."""
    with replacing(path) as draft:
        if draft.suffix == ".parquet":
            frame.to_parquet(draft, index=False)
        elif draft.suffix in (".gpkg", ".geojson"):
            frame.to_file(draft, index=False)
        else:
            frame.to_csv(draft, index=False)
