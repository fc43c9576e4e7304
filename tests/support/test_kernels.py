import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from byroad.support import kernels
from byroad.support.kernels import cores, in_parallel, limited_cores
from byroad.support.progress import log, quietly

INNER = "from byroad.support.kernels import subkernel\n@subkernel\ndef inner():\n    return {}\n"
OUTER = """
from byroad.support.kernels import kernel
from inner import inner
from constants import EXTRA
@kernel
def outer():
    return inner() + EXTRA
"""
# Each step forgets the modules, as a new process would, and then meets the cache that the last one left.
STEPS = """
import pathlib, sys
from byroad.support import compiling

def run():
    for name in ("outer", "inner", "constants"):
        sys.modules.pop(name, None)
    compiling.fingerprint.cache_clear()
    from outer import outer
    print(outer(), "cached" if outer.stats.cache_hits else "compiled")

run()
run()
pathlib.Path("inner.py").write_text(sys.argv[1])
run()
pathlib.Path("constants.py").write_text("EXTRA = 100")
run()
compiling._RELEASE = "99.0"
run()
"""


def test_kernel_compiles_again_after_a_change_elsewhere_or_a_new_release(tmp_path):
    for name, source in {"inner": INNER.format(1), "outer": OUTER, "constants": "EXTRA = 0"}.items():
        (tmp_path / f"{name}.py").write_text(source)
    source = {"PYTHONPATH": str(Path(kernels.__file__).parents[2]), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, "-B", "-c", STEPS, INNER.format(20)]
    ran = subprocess.run(command, cwd=tmp_path, env=os.environ | source, capture_output=True, text=True, check=True)
    assert ran.stdout.splitlines() == ["1 compiled", "1 cached", "20 compiled", "120 compiled", "120 compiled"]


@pytest.mark.skipif(cores() < 2, reason="needs a second thread")
def test_pool_threads_keep_the_silence_and_the_core_limit(caplog):
    both = threading.Barrier(2, timeout=60)

    def job():
        both.wait()
        log.warning("heard")
        return cores()

    limit = cores() + 1  # unlike the default, on any machine
    with quietly(), limited_cores(limit):
        assert in_parallel([job, job]) == [limit, limit]
    assert not caplog.messages
