"""The parts that verdicts are made of."""

from collections.abc import Sequence
from dataclasses import dataclass

_MOST_NAMES = 4


@dataclass(frozen=True)
class Answer:
    """A short answer, and the evidence for it."""

    headline: str
    evidence: str
    is_warning: bool = False

    def __str__(self) -> str:
        return f"{self.headline} {self.evidence}"


def listed(names: Sequence[str]) -> str:
    """Write "a, b and c", and count the rest of a long list."""
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} others"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def counted(count: int, noun: str) -> str:
    """Write a count with its noun: 1 row or 1,200 rows."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
