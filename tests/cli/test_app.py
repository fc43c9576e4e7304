import errno
import io
import logging
import os
import subprocess
import sys
from contextlib import redirect_stderr
from importlib.metadata import version

import pytest
from commands import attempt, refusal, run

from byroad.cli.app import COMMANDS
from byroad.cli.console import talking
from byroad.support.progress import log, step

NAMES = [command.__name__.rstrip("_") for command in COMMANDS]
FIT = "fit", "sales.csv", "--roads", "roads.gpkg", "--target", "price", "-o", "model.byroad"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_no_help_page_loads_a_heavy_library():
    script = f"""
import sys
from byroad.cli.app import run
for name in {NAMES}:
    assert run([name, "--help"]) == 0
sys.exit(" ".join({{"numpy", "pandas", "numba", "pyarrow", "shapely", "requests"}} & set(sys.modules)) or None)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_module_runs_as_the_command():
    done = subprocess.run([sys.executable, "-m", "byroad", "--version"], capture_output=True, text=True, check=True)
    assert done.stdout == f"byroad {version('byroad')}\n"


def test_no_arguments_list_the_commands():
    assert all(name in run().out for name in NAMES)


def test_a_wrong_command_line_gets_one_line():
    outcome = attempt("fit", "sales.csv", "--raods", "roads.gpkg")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert "--roads" in outcome.err


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (PermissionError(errno.EACCES, "Permission denied", "sales.csv"), "error: sales.csv: Permission denied."),
        (OSError("The disk\nis gone"), "error: The disk is gone."),
        (MemoryError(), "error: The machine ran out of memory."),
    ],
)
def test_a_fault_of_the_machine_gets_one_line(fault, message, monkeypatch, tmp_path):
    def fail(*_, **__):
        raise fault

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("byroad.io.roads.read.read_network", fail)
    assert refusal(*FIT).startswith(message)


def test_a_terminal_shows_steps_with_the_time_left_and_users_text_stays_text(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    with redirect_stderr(Terminal()) as terminal, talking(), step("Reading [bold]a.csv", 10) as advance:
        advance(5)
        log.warning("No column [red]\x1b]0;title\x07")
    shown = terminal.getvalue()
    assert "Reading [bold]a.csv" in shown
    assert "left" in shown
    assert "warning: No column [red]?]0;title?" in shown


def test_a_pipe_gets_the_messages_once_and_no_progress():
    with redirect_stderr(io.StringIO()) as pipe, talking(), talking(), step("Reading", 10):
        log.info("Read it.")
    assert pipe.getvalue() == "Read it.\n"
    assert (log.handlers, log.level) == ([], logging.NOTSET)


def test_results_are_written_in_utf8_whatever_the_code_page():
    script = "from byroad.cli import app; app.run = lambda _: print(chr(0x2264)); app.main()"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=environment, check=True)
    assert done.stdout.decode().strip() == "≤"
