"""What a verdict is made of."""

from dataclasses import dataclass
from html import escape

import pandas as pd

from byroad.support.formatting import number


@dataclass(frozen=True)
class Answer:
    """A short answer, and the evidence for it."""

    headline: str
    evidence: str
    is_warning: bool = False

    def __str__(self) -> str:
        return f"{self.headline} {self.evidence}"


def notebook_summary(measures: pd.DataFrame, verdict: str) -> str:
    """Give HTML for a notebook: a table of measures over the verdict's lines."""
    table: str = measures.to_html(float_format=number)
    return table + "".join(f"<p>{escape(line)}</p>" for line in verdict.splitlines())
