"""Show the library's messages and progress on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from byroad.support.progress import Advance, listening, log
from byroad.support.terminal import harmless


def say(message: str) -> None:
    """Write a line to standard error."""
    print(harmless(message), file=sys.stderr, flush=True)


@contextmanager
def talking() -> Iterator[None]:
    """Show summaries and warnings, and on a terminal the progress of long steps."""
    if any(isinstance(handler, _Messages) for handler in log.handlers):  # one command is running another
        yield
        return
    handler, level = _Messages(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with listening(_Bars().step if sys.stderr.isatty() else None):
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


class _Bars:
    """One line for each step that is under way, which goes when the step ends."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._progress = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(compact=True),
            progress.TextColumn("{task.fields[suffix]}"),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )

    @contextmanager
    def step(self, description: str, total: int | None) -> Iterator[Advance]:
        progress = self._progress
        task = progress.add_task(harmless(description), total=total, suffix="left" if total else "")
        progress.start()
        progress.console.show_cursor()  # a killed run would leave it hidden
        try:
            yield lambda amount: progress.advance(task, amount)
        finally:
            progress.remove_task(task)
            if not progress.tasks:
                progress.stop()
