"""What a verdict is made of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    """A short answer, and the evidence for it."""

    headline: str
    evidence: str
    is_warning: bool = False

    def __str__(self) -> str:
        return f"{self.headline} {self.evidence}"
