"""Find targets that stand for something else: nominal prices, and codes for a missing value."""

import pandas as pd

from byroad.models.columns.schema import Target
from byroad.support.arrays import Bools, Floats


def find_suspects(values: Floats, target: Target, names: pd.Index) -> dict[str, Bools]:
    """Mark the rows to set aside, by reason, and say so."""
    return {}
