"""A printable one-page valuation, with a map of the routes to its comparables."""

from __future__ import annotations

from pathlib import Path

from rich.cells import cell_len

from byroad.io.atomic import replacing
from byroad.models.comparables import USUAL_COUNT
from byroad.predicting.explain import Explanation
from byroad.views.pages import render
from byroad.views.valuation.route_map import SIZE, route_map
from byroad.views.valuation.table import grid, subject_value
from byroad.views.valuation.text import Valuation, word

# In lines of the grid, on a sheet of Letter, which is shorter than A4.
_FREE_LINES, _MAP_LINES = 34, 12
# In characters.
_HEADING_WIDTH, _TEXT_WIDTH, _SUMMARY_WIDTH, _SMALL_PRINT_WIDTH = 55, 115, 50, 150


def write_valuation(
    explanation: Explanation, path: str | Path, shown: int = USUAL_COUNT, *, title: str | None = None
) -> None:
    """Write a self-contained HTML page that lists the first `shown` comparables. `title` may give an address."""
    page = valuation_page(explanation, shown, title)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def valuation_page(explanation: Explanation, shown: int = USUAL_COUNT, title: str | None = None) -> str:
    """Give the page's HTML."""
    valuation, count = word(explanation, shown, title), min(shown, len(explanation.comparables))
    return render(
        "valuation.html",
        valuation=valuation,
        count=count,
        across=USUAL_COUNT,
        grid=grid(explanation, shown, _room_for_attributes(explanation, valuation)),
        map=route_map(explanation, shown) if count else None,
        size=SIZE,
    )


def _room_for_attributes(explanation: Explanation, valuation: Valuation) -> int:
    """Count the lines that the grid's attributes may take, if the page is to print on one sheet."""

    def lines(width: int, *texts: str) -> int:
        return sum(-(-cell_len(text) // width) for text in texts)

    listed = "".join(f"{name} {subject_value(explanation, name)}   " for name in explanation.model.attributes_)
    summary = valuation.target, valuation.unit, valuation.total, valuation.status_meaning, valuation.assumption
    beside_map = lines(_SUMMARY_WIDTH, *summary) + lines(_SUMMARY_WIDTH - 15, *(step[0] for step in valuation.steps))
    taken = (
        2 * lines(_HEADING_WIDTH, valuation.name)
        + lines(_TEXT_WIDTH, " · ".join(valuation.facts))
        + max(beside_map, _MAP_LINES)
        + 3 * bool(valuation.history)
        + 2 * lines(_SMALL_PRINT_WIDTH, listed) // 3
    )
    return _FREE_LINES - taken
