"""Run the byroad command inside the test's own process, which is much quicker than starting one."""

from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from typing import NamedTuple

from byroad.cli import app


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def attempt(*arguments):
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        code = app.run([str(argument) for argument in arguments])
    return Outcome(code, out.getvalue(), err.getvalue())


def run(*arguments):
    """Run a command that must succeed."""
    outcome = attempt(*arguments)
    assert outcome.code == 0, outcome.err
    return outcome


def refusal(*arguments):
    """Run a command that must fail with one `error:` line, and give that line."""
    outcome = attempt(*arguments)
    assert outcome.code != 0, outcome.err
    last = outcome.err.splitlines()[-1]
    assert last.startswith("error: "), outcome.err
    return last
