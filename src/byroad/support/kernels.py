"""Compile Numba kernels, and run them on all cores."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba
import numpy as np

from byroad.support.arrays import Ints, read_only
from byroad.support.compiling import fingerprint, mention_compiling

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_ALL_CORES = int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
# All but the first only save compiling: of a wrapper, of reference counts, and of array expressions.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False, "no_rewrites": True}
_CHUNKS_PER_CORE = 4
_LARGEST_CHUNK = 100_000  # keeps Ctrl-C prompt: a running kernel can't be interrupted

_allowed_cores = ContextVar("allowed_cores", default=_ALL_CORES)

mention_compiling()


def kernel(function: Function) -> Function:
    """Compile a function of arrays that Python calls, and that allocates nothing.

    It releases the GIL and is run by `in_chunks`, since Numba's own thread pool aborts when
    several threads enter it. Each new mix of argument types compiles again, so keep them fixed.
    """
    function.__qualname__ += f"_{fingerprint(function.__module__)}"  # Numba names its cache files by this
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the install nor the user's cache folder can be written to
        compiled.enable_caching()
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compile a small function that only kernels call."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def cores() -> int:
    """Count the cores that this thread may use; the NUMBA_NUM_THREADS variable limits them."""
    return _allowed_cores.get()


@contextmanager
def limited_cores(count: int) -> Iterator[None]:
    """Keep this thread to its share of the cores, as when several models are fitted at once."""
    token = _allowed_cores.set(count)
    try:
        yield
    finally:
        _allowed_cores.reset(token)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keep one pool for each process, as threads don't survive a fork."""
    return ThreadPoolExecutor(_ALL_CORES, thread_name_prefix="byroad")


def in_parallel(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Run jobs on all cores. This thread takes its share, so short jobs don't wait for another to wake."""
    results: dict[int, Result] = {}
    waiting = enumerate(jobs)

    def drain() -> None:
        for number, job in waiting:
            results[number] = job()

    helpers = [_pool(os.getpid()).submit(copy_context().run, drain) for _ in range(min(cores(), len(jobs)) - 1)]
    try:
        drain()
    finally:
        deque(waiting, maxlen=0)  # after an error or Ctrl-C, start no more
    for helper in helpers:
        if not helper.cancel():  # one that never started is not waited for, so jobs may call this too
            helper.result()
    return [results[number] for number in range(len(jobs))]


def in_chunks(
    work: Callable[[int, int], Result], count: int, smallest: int = 1000, largest: int = _LARGEST_CHUNK
) -> list[Result]:
    """Call `work(start, stop)` over `range(count)` on all cores."""
    size = min(max(smallest, -(-count // (cores() * _CHUNKS_PER_CORE))), largest)
    return in_parallel([partial(work, start, min(start + size, count)) for start in range(0, count or 1, size)])


def group_by(keys: Ints, n_keys: int) -> tuple[Ints, Ints]:
    """Sort stably by small whole keys: `order[starts[k]:starts[k + 1]]` are the rows with key k."""
    starts, order = np.zeros(n_keys + 2, np.int32), np.empty(len(keys), np.int32)
    _counting_sort(read_only(np.ascontiguousarray(keys, np.int32).view()), starts, order)
    return starts[:-1], order


@kernel
def _counting_sort(keys: Ints, starts: Ints, order: Ints) -> None:
    for row in range(len(keys)):
        starts[keys[row] + 2] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]
    for row in range(len(keys)):
        slot = keys[row] + 1
        order[starts[slot]] = row
        starts[slot] += 1
