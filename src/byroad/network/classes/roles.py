"""What each road line means to the graph."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from byroad.support.arrays import Bools, Ints


class Frontage(IntEnum):
    """Which points attach to a line."""

    STREET = 0  # any: a house can front on it
    MOTORWAY = 1  # only those right on it, as a sensor is
    NONE = 2  # a tunnel or ferry: only where no other road is in reach


class Kind(IntEnum):
    """A line's class, the same for every scheme, from the busiest down."""

    UNKNOWN = 0
    MOTORWAY = 1
    PRIMARY = 2
    SECONDARY = 3
    TERTIARY = 4
    LOCAL = 5
    SERVICE = 6
    PATH = 7
    FERRY = 8


@dataclass(frozen=True, eq=False)
class Roles:
    """One int8 entry for each line."""

    frontage: Ints
    kind: Ints
    level: Ints  # 0 on the ground, above it for a bridge, below it for a tunnel

    @classmethod
    def plain(cls, count: int) -> Roles:
        """Treat every line as a street on the ground."""
        return cls(*np.zeros((3, count), np.int8))

    def __getitem__(self, lines: Ints) -> Roles:
        lines = np.asarray(lines, np.intp)
        return Roles(self.frontage.take(lines), self.kind.take(lines), self.level.take(lines))


@dataclass(frozen=True, eq=False)
class Classified:
    """What a road file's own columns say about its lines."""

    scheme: str | None  # such as "OpenStreetMap"; None where no classes are known
    keep: Bools
    roles: Roles
    dropped: dict[str, int]  # the lines not kept, by reason
