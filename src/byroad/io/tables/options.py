"""What a user may say of how to read a table of points."""

from dataclasses import dataclass
from typing import Any

from byroad.io.tables.notation import DateOrder, Decimal


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_points`. What is None is left to the file."""

    x: str | None = None
    y: str | None = None
    crs: Any = None
    layer: str | None = None
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
