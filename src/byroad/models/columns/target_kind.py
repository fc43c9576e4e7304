"""Tell a price from a measurement."""

from byroad.models.columns.schema import TargetKind
from byroad.support.arrays import Floats


def guess_kind(values: Floats) -> TargetKind:
    """A price is positive, but for a few mistakes."""
    return "price" if (values > 0).mean() >= 0.95 else "measurement"
