"""Ctrl-C, kills, full disks, read-only installs and first runs."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import toys

import byroad

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these use POSIX signals and limits")

# Key stretching stands in for a kernel or LightGBM: minutes of C code that never looks at signals.
SLOW_WRITER = """
import hashlib, tempfile, time
from byroad.cli.app import app, main
from byroad.io.atomic import replacing

@app.command()
def write(path: str, busy: str):
    with replacing(path) as draft:
        draft.write_text("half")
        tempfile.mkstemp()
        print(flush=True)
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1) if busy == "in C" else time.sleep(600)

main()
"""
ONE_KERNEL = """
import numpy as np
from byroad.cli.console import talking
from byroad.support.kernels import group_by

with talking():
    print(group_by(np.array([1, 0, 1]), 2)[1])
"""


def python(script, *arguments, **environment):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=os.environ | {name: str(each) for name, each in environment.items()}, **pipes)


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "output"
    path.write_text("earlier")
    return path


@pytest.mark.parametrize(("sent", "busy"), [("SIGINT", "in C"), ("SIGINT", "in Python"), ("SIGTERM", "in C")])
def test_a_signal_ends_the_run_quietly_and_leaves_only_the_earlier_output(earlier, sent, busy):
    with python(SLOW_WRITER, "write", earlier, busy, TMPDIR=earlier.parent) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(signal.Signals[sent])
            assert process.wait(20) == 130
        finally:
            process.kill()
        assert process.stderr.read() == ""
    assert (list(earlier.parent.iterdir()), earlier.read_text()) == ([earlier], "earlier")


def test_a_hard_kill_in_mid_write_leaves_the_earlier_output_whole(earlier):
    with python(SLOW_WRITER, "write", earlier, "in Python", TMPDIR=earlier.parent) as process:
        process.stdout.readline()
        process.kill()
    assert earlier.read_text() == "earlier"


@pytest.mark.parametrize("room", [0, 2000, 20_000])
def test_a_full_disk_leaves_only_the_earlier_model(earlier, room):
    import resource

    network, homes = toys.town()
    model = byroad.RoadKNN(network, 5, "uniform").fit(homes, homes.price)
    model.predict_table(homes[:1])
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        with pytest.raises(byroad.ByroadError, match="earlier file is unchanged"):
            byroad.save(model, earlier)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (list(earlier.parent.iterdir()), earlier.read_text()) == ([earlier], "earlier")


def test_two_first_runs_at_once_both_work_and_later_runs_do_not_compile(tmp_path):
    first = [python(ONE_KERNEL, NUMBA_CACHE_DIR=tmp_path) for _ in range(2)]
    outputs, notices = zip(*(process.communicate() for process in first), strict=True)
    assert outputs == ("[1 0 2]\n", "[1 0 2]\n")
    assert any(notice.startswith("Compiling") for notice in notices)
    assert python(ONE_KERNEL, NUMBA_CACHE_DIR=tmp_path).communicate() == ("[1 0 2]\n", "")


@pytest.mark.parametrize("has_home", [True, False])
def test_a_read_only_install_runs(tmp_path, has_home):
    """A file in a folder's place stops root too, as permissions would not."""
    install, home = tmp_path / "site" / "byroad", tmp_path / "home"
    shutil.copytree(Path(byroad.__file__).parent, install, ignore=shutil.ignore_patterns("__pycache__"))
    (install / "support" / "__pycache__").touch()
    home.mkdir() if has_home else home.touch()
    places = {"PYTHONPATH": install.parent, "HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    output, notice = python(ONE_KERNEL, **places).communicate()
    assert (output, notice.split()[0]) == ("[1 0 2]\n", "Compiling")
    assert any(home.rglob("*.nbi")) == has_home
