"""When Numba must compile again, and a notice when it does, since a first run would otherwise seem to hang."""

import hashlib
import inspect
import sys
from functools import cache
from importlib.metadata import version

from numba.core import event
from numba.extending import is_jitted

from byroad.support.progress import log

_RELEASE = version("byroad")


@cache
def fingerprint(module: str) -> str:
    """Digest all that a module's kernels are made of, for Numba itself looks at no other file than theirs.

    That is the release, the source, and the numbers, subkernels and named tuples that the module imports.
    """
    parts = [_RELEASE, *(inspect.getsource(sys.modules[name]) for name in (module, "byroad.support.kernels"))]
    for value in vars(sys.modules[module]).values():
        if isinstance(value, int | float):
            parts.append(repr(value))
        elif (is_jitted(value) or hasattr(value, "_fields")) and value.__module__ != module:
            parts.append(fingerprint(value.__module__))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class _Notice(event.Listener):
    """Speaks at the first of byroad's kernels that is not in the cache."""

    has_spoken = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.has_spoken and compiling.data["dispatcher"].py_func.__module__.startswith("byroad."):
            self.has_spoken = True
            log.info("Compiling for this machine, which takes a few seconds. Later runs reuse the result.")

    def on_end(self, compiling: event.Event) -> None:
        """Nothing is said at the end."""


def mention_compiling() -> None:
    """Call once for the process."""
    event.register("numba:compile", _Notice())  # type: ignore[no-untyped-call]
