"""`paused_worker.py STAGE ARGUMENTS...` is `tspmg ARGUMENTS...`, but halts once inside STAGE.

There it prints a line, and waits for one. In the stage `write` the run is written, but not yet committed.
"""

import os
import sys
from contextlib import contextmanager

from tspmg_neo4j.cli import main
from tspmg_neo4j.database import runs
from tspmg_neo4j.jobs.attempt import Attempt

pending = {sys.argv.pop(1)}
check, display, write_run = Attempt.check, Attempt.display, runs.write_run


def reach(stage):
    if stage in pending:
        pending.clear()
        print(stage, flush=True)
        os.read(sys.stdin.fileno(), 1)


@contextmanager
def paused_display(self, name, total):
    with display(self, name, total) as show:
        yield lambda amount: (show(amount), reach(name))


def paused_check(self):
    if self.report()["stage"] == "search":  # which reports no progress, but looks out for cancellation
        reach("search")
    check(self)


def paused_write_run(*arguments, **options):
    write_run(*arguments, **options)
    reach("write")


Attempt.check, Attempt.display, runs.write_run = paused_check, paused_display, paused_write_run
main()
