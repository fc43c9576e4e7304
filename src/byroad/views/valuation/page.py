"""A printable one-page valuation, with a map of the routes to its comparables."""

from __future__ import annotations

from pathlib import Path

from byroad.io.atomic import replacing
from byroad.models.comparables import USUAL_COUNT
from byroad.predicting.explain import Explanation
from byroad.views.pages import render
from byroad.views.valuation.route_map import SIZE, route_map
from byroad.views.valuation.table import grid, printed_lines, printed_width, subject_value
from byroad.views.valuation.text import Valuation, in_words

# In lines of the grid, on a sheet of Letter, which is shorter than A4.
_FREE_LINES, _MAP_LINES = 33, 12
_FEWEST_LINES = 2  # for attributes; a list of the others that leaves less gets a sheet of its own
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
    valuation, count = in_words(explanation, shown, title), min(shown, len(explanation.comparables))
    room = _FREE_LINES - _lines_above_grid(explanation, valuation)
    has_annex = room - (listed := _lines_of_list(explanation)) < _FEWEST_LINES
    return render(
        "valuation.html",
        valuation=valuation,
        count=count,
        across=USUAL_COUNT,
        grid=grid(explanation, shown, room if has_annex else room - listed),
        has_annex=has_annex,
        map=route_map(explanation, shown) if count else None,
        size=SIZE,
    )


def _lines_above_grid(explanation: Explanation, valuation: Valuation) -> int:
    summary = valuation.target, valuation.unit, valuation.total, valuation.status_meaning, valuation.assumption
    steps = (name for name, _, _ in valuation.steps)
    beside_map = printed_lines(_SUMMARY_WIDTH, *summary) + printed_lines(_SUMMARY_WIDTH - 15, *steps)
    return (
        2 * printed_lines(_HEADING_WIDTH, valuation.name)
        + printed_lines(_TEXT_WIDTH, " · ".join(valuation.facts))
        + max(beside_map, _MAP_LINES)
        + 3 * bool(valuation.history)
        + bool(explanation.group_name)
    )


def _lines_of_list(explanation: Explanation) -> int:
    """Count the grid's lines that the small print takes, which never breaks a line within an attribute."""
    count, used = 0, float(_SMALL_PRINT_WIDTH)
    for name in sorted(explanation.model.attributes_):
        width = printed_width(f"{name} {subject_value(explanation, name)}  ")
        if (used := used + width) > _SMALL_PRINT_WIDTH:
            count, used = count + 1, width
    return 2 * count // 3
