"""A printable one-page valuation, with a map of the routes to its comparables."""

from __future__ import annotations

from pathlib import Path

from rich.cells import cell_len

from byroad.io.atomic import replacing
from byroad.models.comparables import USUAL_COUNT
from byroad.predicting.explain import Explanation
from byroad.views.pages import render
from byroad.views.valuation.route_map import SIZE, route_map
from byroad.views.valuation.table import grid
from byroad.views.valuation.text import Valuation, word

# On a sheet of Letter, which is shorter than A4.
_LINES_LEFT = 19  # for attributes in the grid, once the parts of fixed size are printed
_LINE_WIDTH = 165  # characters of small print
_HEADING_WIDTH = 60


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
        grid=grid(explanation, shown, _room_for_attributes(valuation)),
        map=route_map(explanation, shown) if count else None,
        size=SIZE,
    )


def _room_for_attributes(valuation: Valuation) -> int:
    """Count the lines that the grid's attributes may take, if the page is to print on one sheet."""
    listed = sum(cell_len(f"{name} {value} · ") for name, value in valuation.attributes.items())
    return _LINES_LEFT - listed // _LINE_WIDTH - 2 * (cell_len(valuation.name) // _HEADING_WIDTH)
