"""Tell a price from a measurement."""

from dataclasses import replace

import pandas as pd

from byroad.models.columns.schema import Schema
from byroad.network.locations import Locations
from byroad.support.arrays import Floats


def with_kind(schema: Schema, table: pd.DataFrame, locations: Locations, values: Floats) -> Schema:
    """Guess the target's kind, unless it is stated."""
    kind = schema.target.kind or ("price" if (values > 0).mean() >= 0.95 else "measurement")
    return replace(schema, target=replace(schema.target, kind=kind))
