"""Make Ctrl-C prompt and quiet.

The process ends without unwinding, which would wait for busy threads or abort inside their C++.
Python runs a handler only between bytecodes, never inside a kernel or LightGBM, so a thread hears
of the signal too.
"""

import atexit
import os
import signal
import socket
import tempfile
import threading
import time
from contextlib import suppress
from shutil import rmtree
from typing import NoReturn

from byroad.io.atomic import discard_drafts

_STOPPING = (signal.SIGINT, signal.SIGTERM)
_GRACE_SECONDS = 0.5  # for the server, which has its own handler, to finish its answers
_INTERRUPTED = 130


def stop_promptly() -> None:
    """From now on, Ctrl-C or a plain `kill` removes unfinished and temporary files, and ends the process."""
    scratch = None
    with suppress(OSError):  # most runs need no temporary files, so they go on where there is no place for any
        scratch = tempfile.tempdir = tempfile.mkdtemp(prefix="byroad-")
        atexit.register(rmtree, scratch, ignore_errors=True)
    hearing, ringing = socket.socketpair()
    ringing.setblocking(False)
    signal.set_wakeup_fd(ringing.detach())
    for number in _STOPPING:
        signal.signal(number, lambda *_: _end(scratch))
    threading.Thread(target=_end_after_signal, args=[hearing, scratch], daemon=True).start()


def _end_after_signal(hearing: socket.socket, scratch: str | None) -> None:
    while hearing.recv(1)[0] not in _STOPPING:
        pass
    time.sleep(_GRACE_SECONDS)
    _end(scratch)


def _end(scratch: str | None) -> NoReturn:
    discard_drafts()
    if scratch is not None:
        rmtree(scratch, ignore_errors=True)
    if os.isatty(2):
        os.write(2, b"\n")  # leave the progress bar's line
    os._exit(_INTERRUPTED)
