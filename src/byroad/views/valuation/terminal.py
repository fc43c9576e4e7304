"""A valuation in the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from shutil import get_terminal_size

from rich import box
from rich.console import Console
from rich.table import Column, Table

from byroad.models.comparables import USUAL_COUNT
from byroad.predicting.explain import Explanation
from byroad.support.formatting import with_unit
from byroad.support.terminal import harmless
from byroad.views.valuation.table import Row, grid
from byroad.views.valuation.text import in_words
from byroad.views.valuation.words import Words


def print_valuation(explanation: Explanation, shown: int, title: str | None = None) -> None:
    """Print all that the page says, with every attribute on a line of its own."""
    valuation, rows = in_words(explanation, shown, title), grid(explanation, shown).rows
    words, count = valuation.words, len(rows[0].cells)
    # Wide enough never to cut a figure short.
    console = Console(markup=False, highlight=False, emoji=False, width=2000)

    def say(*lines: str, style: str | None = None) -> None:
        console.print(harmless("\n".join(filter(None, lines))), style=style, soft_wrap=True)

    say(f"{valuation.target}: {with_unit(valuation.value, valuation.unit)} ({valuation.interval})", style="bold")
    say(
        valuation.total,
        ", ".join([valuation.name, *valuation.facts]) + ".",
        f"Status {valuation.status}. {valuation.status_meaning}",
        f"{words.history}: {'; '.join(valuation.history)}." if valuation.history else "",
        valuation.assumption,
    )
    if valuation.steps:
        console.print(_table(["how it builds up", "effect", "value"], valuation.steps))
    first = 0
    while first < count:
        for size in range(min(USUAL_COUNT, count - first), 0, -1):  # as many side by side as the window holds
            table = _grid_table(rows, range(first, first + size), words)
            if not console.is_terminal or console.measure(table).maximum <= get_terminal_size().columns:
                break
        console.print(table)
        first += size
    say(valuation.method if count else "", valuation.source)


def _grid_table(rows: list[Row], numbers: range, words: Words) -> Table:
    columns = zip(*(_column(rows, at) for at in numbers), strict=True)
    headings = [words.comparables.lower(), f"this {words.subject}", *(str(at + 1) for at in numbers)]
    return _table(headings, ([row.name, row.subject, *own] for row, own in zip(rows, columns, strict=True)))


def _column(rows: list[Row], at: int) -> list[str]:
    """Write one comparable's cells, with the adjustments in line beside the values."""
    cells = [row.cells[at] for row in rows]
    width = max(len(adjustment) for _, adjustment in cells)
    return [
        f"{value} {adjustment or '·':>{width}}" if width and row.style == "plain" else value
        for row, (value, adjustment) in zip(rows, cells, strict=True)
    ]


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    columns = [Column(harmless(heading), justify="right" if at else "left") for at, heading in enumerate(headings)]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for cells in rows:
        table.add_row(*map(harmless, cells))
    return table
