"""Makes Ctrl-C take effect within a second and without a traceback, whatever the program is doing."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

INTERRUPTED = 130
GRACE_SECONDS = 0.6


@contextmanager
def interruptible() -> Iterator[None]:
    """Let Ctrl-C raise `KeyboardInterrupt` in the block, and end the process quietly with whatever comes of that.

    A library that is being imported may turn it into another error, and a finalizer can only report it.
    """
    heard = False
    outside = signal.getsignal(signal.SIGINT)

    def interrupt(*_: object) -> NoReturn:
        nonlocal heard
        heard = True
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt

    try:
        if outside is not signal.SIG_IGN:
            signal.signal(signal.SIGINT, interrupt)
        yield
    except BaseException:
        if heard:
            sys.exit(INTERRUPTED)
        raise
    finally:
        signal.signal(signal.SIGINT, outside)


@contextmanager
def prompt_interrupt() -> Iterator[None]:
    """Give `KeyboardInterrupt` a moment to unwind, and then end the process.

    Python raises it only between bytecodes, so it waits for a native call to return, or for a pool's threads. Ending
    early loses nothing: a run or a file appears only once it is whole, and a local server ends with its parent.
    """
    heard, told = socket.socketpair()
    told.setblocking(False)

    def watch() -> None:
        if heard.recv(1) == bytes([signal.SIGINT]):
            time.sleep(GRACE_SECONDS)
            if sys.stderr.isatty():
                os.write(2, b"\x1b[?25h\n")  # a progress bar has hidden the cursor
            os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
    signal.set_wakeup_fd(told.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(-1)
        told.close()
