"""Say so when Numba compiles, since a first run would otherwise seem to hang."""

from numba.core import event

from byroad.support.progress import log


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
