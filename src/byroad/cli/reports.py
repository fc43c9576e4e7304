"""What `compare` and `evaluate` share: a table and a verdict for the terminal, JSON, and a report."""

import json
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byroad.cli.console import say
from byroad.support.errors import ByroadError
from byroad.support.terminal import harmless

if TYPE_CHECKING:
    from byroad.evaluation.answers import Answer
    from byroad.evaluation.comparing.comparison import Comparison
    from byroad.evaluation.evaluating.evaluation import Evaluation

Report = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="REPORT", help="Also write a report, as one .html file.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")]

_WIDEST_NAME = 36  # a longer one pushes its own row out, and not the whole table


def check_report(output: Path | None, inputs: list[Path | str]) -> None:
    """Refuse a report that can't be written, before the work."""
    from byroad.io.atomic import check_output

    if output is None:
        return
    if output.suffix.lower() not in (".html", ".htm"):
        raise ByroadError(f"The report is a web page, so name it .html, not {output.name!r}. For data, use --json.")
    check_output(output, inputs)


def write_results(result: "Comparison | Evaluation", output: Path | None, as_json: bool) -> None:
    """Write the report and print the JSON, where they are wanted.

    Call it before printing anything: a reader such as `head` ends the command when it has had enough.
    """
    if output:
        from byroad.views.report.page import write_report

        write_report(result, output)
        say(f"Wrote {output}.")
    if as_json:
        print(json.dumps(result.to_json(), indent=2))


def print_verdict(
    rows: Iterable[Sequence[str]], notes: Sequence[str], answers: Iterable["Answer"], after: Sequence[str] = ()
) -> None:
    """Print a table whose first row has the heads, its notes, and last the answers, where they stay in view."""
    from rich.cells import cell_len
    from rich.console import Console
    from rich.text import Text

    console = Console(markup=False, emoji=False, highlight=False)
    table = [[harmless(text).replace("\n", " ") for text in row] for row in rows]
    name_width, *widths = (max(map(cell_len, column)) for column in zip_longest(*table, fillvalue=""))
    console.print()
    for (name, *cells), style in zip_longest(table, ["dim", "bold"]):
        padding = " " * (min(name_width, _WIDEST_NAME) - cell_len(name))
        line = " ".join([name + padding, *map(str.rjust, cells, widths)]).rstrip()
        # A narrow terminal wraps the line, where a Rich table would cut digits off.
        console.print(line, style=style if cells else "dim", soft_wrap=True)
    console.print("", *map(harmless, notes), sep="\n", style="dim")
    for answer in answers:
        console.print(Text.assemble("\n", (harmless(answer.headline), "bold"), " ", harmless(answer.evidence)))
    if after:
        console.print("", *map(harmless, after), sep="\n", soft_wrap=True)  # a command stays one line, to be copied
