"""Makes Ctrl-C take effect within a second, whatever the program is doing."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
GRACE_SECONDS = 0.6


@contextmanager
def prompt_interrupt() -> Iterator[None]:
    """Give `KeyboardInterrupt` a moment to unwind, and then end the process.

    Python raises it only between bytecodes, so it waits for a native call to return, or for a pool's threads. Ending
    early loses nothing: a run is written in one transaction, and a local server does not outlive its parent.
    """
    heard, told = socket.socketpair()
    told.setblocking(False)

    def watch() -> None:
        if heard.recv(1) == bytes([signal.SIGINT]):
            time.sleep(GRACE_SECONDS)
            os.write(2, b"\x1b[?25h\n" if sys.stderr.isatty() else b"")  # a progress bar has hidden the cursor
            os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
    signal.set_wakeup_fd(told.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(-1)
        told.close()
