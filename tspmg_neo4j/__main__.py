"""The entry of the `tspmg` command. It imports next to nothing before it can take a Ctrl-C."""

import gc
import os
import signal


def main() -> None:
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:  # and not ignored, as in a script's background job
        signal.signal(signal.SIGINT, lambda *_: os._exit(128 + signal.SIGINT))  # nothing has begun, or all has ended
    # Collecting among the objects of numba and pandas, as they load and again at exit, would take half a second.
    gc.set_threshold(1_000_000)

    from tspmg_neo4j import cli

    try:
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
