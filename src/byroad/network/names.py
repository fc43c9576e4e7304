"""The names of streets, where the road file has them."""

import re

import pandas as pd

from byroad.network.graph import Network
from byroad.support.arrays import Ints
from byroad.support.columns import match_name

_NAMING = re.compile(r"name|naam|navn|namn|nimi|nazwa|^nom(e|bre)?(_|$)|strnm$|^(street|stra(ss|ß)e)$", re.IGNORECASE)


def street_names(network: Network, edges: Ints) -> list[str]:
    """Give each edge's street name, or "" where it has none."""
    if (column := _name_column(network.attributes)) is None:
        return [""] * len(edges)
    names = network.attributes[column].iloc[network.edge_row[edges]]
    return [" ".join(name.split()) if isinstance(name, str) else "" for name in names]


def _name_column(roads: pd.DataFrame) -> str | None:
    """Of several columns of names, the streets' has more distinct ones than the districts' or the owners'."""
    named = [name for name, cells in roads.items() if _NAMING.search(name) and cells.dtype.kind == "O"]
    return match_name("name", named) or max(named, key=lambda name: roads[name].nunique(), default=None)
