"""How the library talks: summaries go to the `byroad` logger, and long steps report to a listener."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

log = logging.getLogger("byroad")

Advance: TypeAlias = Callable[[int], None]
Listener: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_is_quiet = ContextVar("is_quiet", default=False)
log.addFilter(lambda _: not _is_quiet.get())


def step(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Mark a long step. Call what it yields with each amount of `total` that is done."""
    listener = _listener.get()
    return listener(description, total) if listener else nullcontext(lambda _: None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the steps of this thread to `listener`; None silences them."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def quietly() -> Iterator[None]:
    """Silence this thread's steps and messages, as for the folds of a model that has already spoken."""
    token = _is_quiet.set(True)
    try:
        with listening(None):
            yield
    finally:
        _is_quiet.reset(token)


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Keep a message from coming again, with other counts, for every batch or file."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        count = len(said)
        said.add(re.sub(r"\b\d[\d,]* ", "", record.getMessage()))
        return len(said) > count

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
