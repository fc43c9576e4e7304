"""`byroad demo`."""

import shlex
from contextlib import chdir
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

_INPUTS = ("roads.gpkg", "sales.csv", "new.csv", "readings.csv", "segments.gpkg")
_SALES = "sales.csv --roads roads.gpkg --target price --group property"
_LATER = "--as-of 2025-07-01"
_MAP = 'map town.byroad --credit "A generated town"'
_STEPS = (  # what each is for, its command, and the file that it writes
    ("Are the roads fit for use?", "graph roads.gpkg --points sales.csv", None),
    ("Learn from the sales.", f"fit {_SALES} --id id --features area,rooms,kind --date date", "town.byroad"),
    ("Value the new homes at a later date.", f"predict town.byroad new.csv {_LATER}", "valued.csv"),
    ("Which model is best, and do roads help?", f"compare {_SALES} --quick", "report.html"),
    ("Map the value of every street, as a picture.", _MAP, "map.png"),
    ("And as a page to pan and zoom.", _MAP, "map.html"),
    ("Why does one home get its value?", f"explain town.byroad new.csv --row N0001 {_LATER}", "valuation.html"),
)
_ROWS_SHOWN = 3


def demo(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the town and the results go.")
    ] = Path("byroad-demo"),
) -> None:
    """Generate a town, and run the main commands on its files."""
    from byroad.demo.folder import claiming
    from byroad.demo.town import generate_town

    with claiming(folder, [*_INPUTS, *(output for *_, output in _STEPS if output)]), chdir(folder):
        town = generate_town()
        town.write(Path())
        print(
            "This town is generated: none of its streets or prices is real. A river, three bridges and busy streets\n"
            f"shape the prices. The commands below run in {folder}, on {len(town.roads):,} streets (roads.gpkg),\n"
            f"{len(town.sales):,} sales (sales.csv) and {len(town.new):,} homes to value (new.csv)."
        )
        for purpose, command, output in _STEPS:
            _show(context, purpose, f"{command} -o {output}" if output else command)
            if output and output.endswith(".csv"):
                with Path(output).open() as table:
                    print(*islice(table, 1 + _ROWS_SHOWN), "...", sep="")
    print(
        f"\nOpen map.html, valuation.html or report.html in {folder}.\n"
        "To click anywhere and see its value, run there: byroad serve town.byroad\n"
        "The tutorial on air quality uses the town's readings.csv and segments.gpkg.\n"
        "For your own data, put your files and column names into the commands above."
    )


def _show(context: typer.Context, purpose: str, command: str) -> None:
    """Run a command just as it is printed, by the function that is running this one."""
    typer.secho(f"\n# {purpose}", dim=True)
    typer.secho(f"$ byroad {command}", bold=True)
    if code := context.obj(shlex.split(command)):
        raise typer.Exit(code)
