"""The `byroad` command."""

import gc
import io
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, NoReturn

import typer

from byroad.cli.comparables import comparables
from byroad.cli.compare import compare
from byroad.cli.console import say, talking
from byroad.cli.demo import demo
from byroad.cli.evaluate import evaluate
from byroad.cli.explain import explain
from byroad.cli.fit import fit
from byroad.cli.graph import graph
from byroad.cli.interrupts import stop_promptly
from byroad.cli.map import map_
from byroad.cli.option_groups import with_groups_expanded
from byroad.cli.predict import predict
from byroad.cli.refit import refit
from byroad.cli.serve import serve
from byroad.support.errors import ByroadError

COMMANDS: list[Callable[..., None]] = [
    demo,
    fit,
    refit,
    compare,
    evaluate,
    predict,
    explain,
    comparables,
    map_,
    serve,
    graph,
]

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
for command in COMMANDS:
    app.command(command.__name__.rstrip("_"))(with_groups_expanded(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"byroad {version('byroad')}")
        raise typer.Exit


@app.callback()
def _byroad(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Predict a value at any place from known values, by road instead of as the crow flies."""


def run(arguments: Sequence[str]) -> int:
    """Run one command line in this process, and give its exit code."""
    try:
        with talking():
            return int(app(list(arguments) or ["--help"], prog_name="byroad", standalone_mode=False, obj=run) or 0)
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} (see --help)", error.exit_code)
    except ByroadError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except MemoryError:
        return _fail("The machine ran out of memory. Work on a smaller area, or with fewer rows or columns.")


def main() -> NoReturn:
    """Run the process's own command line."""
    stop_promptly()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would redirect it in a code page that lacks ≤ and −
        sys.stdout.reconfigure(encoding="utf-8")
    # Importing the libraries makes many objects and little garbage. Collecting it took a quarter of a small job.
    gc.set_threshold(100_000)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)


def _fail(message: str, code: int = 1) -> int:
    say(f"error: {' '.join(message.split())}")
    return code
