"""Make Ctrl-C prompt.

Python acts on a signal only between bytecodes, so a kernel or LightGBM would run on to its end. A
thread therefore hears of the signal too, and ends the process if it has not ended by itself.
"""

import os
import signal
import socket
import threading
import time

from byroad.io.atomic import discard_drafts

_GRACE_SECONDS = 1.0
_INTERRUPTED = 130


def stop_promptly() -> None:
    """From now on, Ctrl-C or a plain `kill` ends the process about a second later at most."""
    hearing, ringing = socket.socketpair()
    ringing.setblocking(False)
    signal.set_wakeup_fd(ringing.detach())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_after_signal, args=[hearing], daemon=True).start()


def _end_after_signal(hearing: socket.socket) -> None:
    while hearing.recv(1)[0] not in (signal.SIGINT, signal.SIGTERM):
        pass
    time.sleep(_GRACE_SECONDS)
    discard_drafts()
    os._exit(_INTERRUPTED)
