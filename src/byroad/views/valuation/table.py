"""The adjustment grid as rows of text, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, repeat
from math import ceil
from typing import Any, Literal

from rich.cells import cell_len

from byroad.predicting.explain import Explanation, label
from byroad.predicting.grid import Line
from byroad.support.formatting import cell, metres, number, percent, plain, with_unit
from byroad.views.valuation.words import id_name

ASSUMED, LARGE = "*", "†"
_WIDEST_VALUE = 60  # characters; free text is cut, but never an id
_NAME_WIDTH, _VALUE_WIDTH = 19, 11  # characters that a printed cell holds on one line


@dataclass(frozen=True)
class Row:
    """A line of the grid."""

    name: str
    subject: str
    cells: list[tuple[str, str]]  # each comparable's value and adjustment
    style: Literal["plain", "id", "figure", "sum", "result"] = "plain"

    @property
    def height(self) -> int:
        """The lines that it takes in print."""
        values = self.subject, *(value for value, _ in self.cells)
        return max(printed_lines(_NAME_WIDTH, self.name), *(printed_lines(_VALUE_WIDTH, value) for value in values))


@dataclass(frozen=True)
class Grid:
    """`rows` may sum up some attributes in one line; `folded` has those one by one."""

    rows: list[Row]
    folded: list[Row]


def grid(explanation: Explanation, shown: int, room: int | None = None) -> Grid:
    """Lay out the first `shown` comparables. With `room`, the attributes take at most that many printed lines."""
    found, parts = explanation.comparables[:shown], explanation.contributions

    def figures(name: str, texts: Iterable[str], style: Any, subject: str = "") -> Row:
        return Row(name, subject, [(text, "") for text in texts], style)

    def row(line: Line, subject: str) -> Row:
        steps = (parts.in_words(each) if parts else "" for each in line.adjustments)
        return Row(line.name, subject, list(zip(map(_short, line.values[:shown]), steps, strict=False)))

    target, ids = explanation.model.training_.target or "value", id_name(explanation.model)
    group = explanation.group_name
    names = [
        f"{name}{' (its own)' * own}"
        for name, own in zip(found["id"], found.get("is_own", repeat(False)), strict=False)
    ]
    own_id = "" if explanation.id is None or explanation.id_name == group else str(explanation.id)
    head = [
        figures(ids, names, "id", own_id),
        *([figures(group, map(label, found["group"]), "id", explanation.group)] if group else []),
        figures(target, map(number, found["value"]), "figure"),
        *(row(line, "" if line.subject is None else cell(line.subject)) for line in explanation.general_lines),
    ]
    lines = explanation.lines
    rows = [row(line, subject_value(explanation, line.name)) for line in lines]
    count = len(rows) if room is None else _fitting(rows, room - sum(each.height - 1 for each in head))
    rows, folded = rows[:count], rows[count:]
    value = number(explanation.result["prediction"])
    if parts is None:
        head.append(figures("in a straight line", map(metres, found["straight_distance"]), "plain"))
        if explanation.is_weighted_mean:
            rows.append(figures("weight", (percent(weight, 1) for weight in found["weight"]), "result"))
        return Grid(head + rows, folded)
    if folded:
        rest = parts.combined([line.adjustments[:shown] for line in lines[count:]])
        rows.append(Row(f"{len(folded)} more attributes", "", [("", parts.in_words(each)) for each in rest]))
    marks = (f"{LARGE} " * large for large in found["large_adjustment"])
    net = (mark + percent(share, 1, signed=True) for mark, share in zip(marks, found["net_adjustment"], strict=True))
    foot = [
        figures("net adjustment", net, "sum"),
        figures("gross adjustment", (percent(share, 1) for share in found["gross_adjustment"]), "sum"),
        figures("adjusted value", map(number, found["adjusted_value"]), "result", value),
    ]
    if not lines and explanation.period is None:
        del foot[1]  # with a single adjustment, it says nothing new
    return Grid(head + rows + foot, folded)


def subject_value(explanation: Explanation, name: str) -> str:
    """Write one of the subject's attributes, with its unit, and marked if it was assumed."""
    value, columns = explanation.attributes.get(name), explanation.model.schema_.columns
    unit = None if plain(value) is None else next((column.unit for column in columns if column.name == name), None)
    return with_unit(_short(value), unit) + ASSUMED * (name in explanation.assumed)


def printed_width(text: str) -> float:
    """Give a text's width in small letters."""
    return cell_len(text) + sum(map(str.isupper, text)) / 5


def printed_lines(width: int, *texts: str) -> int:
    """Count the lines that paragraphs take."""
    return sum(ceil(printed_width(text) / width) for text in texts)


def _short(value: Any) -> str:
    """Write a value on one line. Long text loses its middle, as its end often tells it from the others."""
    text = " ".join(cell(value).split())
    return text if len(text) <= _WIDEST_VALUE else f"{text[: _WIDEST_VALUE // 2]}…{text[1 - _WIDEST_VALUE // 2 :]}"


def _fitting(rows: list[Row], room: int) -> int:
    """Count the rows that fit, leaving a line for the rest."""
    if sum(row.height for row in rows) <= room:
        return len(rows)
    return sum(height < room for height in accumulate(row.height for row in rows))
