"""A process that runs the server for as long as its parent wants it: `keeper.py TEMPORARY_FOLDER COMMAND...`.

The parent holds this process's standard input, and writes `stop` or `kill` to it. The system closes that pipe however
the parent ends, so the server stops after `kill -9` too, and then the temporary folder, if one is named, goes as well.
"""

import os
import shutil
import subprocess
import sys
import threading
import time

GRACE_SECONDS = 30


def keep(temporary_folder: str, command: list[str]) -> None:
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    orphaned = threading.Event()

    def obey() -> None:
        order = os.read(sys.stdin.fileno(), 4)
        if not order:
            orphaned.set()
        server.terminate()
        if order != b"kill":
            time.sleep(GRACE_SECONDS)
        server.kill()

    threading.Thread(target=obey, daemon=True).start()
    server.wait()
    if orphaned.is_set() and temporary_folder:
        shutil.rmtree(temporary_folder, ignore_errors=True)


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2:])
