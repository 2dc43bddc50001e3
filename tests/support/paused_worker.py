"""`paused_worker.py STAGE ARGUMENTS...` is `tspmg ARGUMENTS...`, but halts once inside STAGE.

There it prints a line, and waits for one. In the stage `write` a draft has its patterns. In `switch` it has become the
run, but that is not yet committed.
"""

import os
import sys
from contextlib import contextmanager

from tspmg_neo4j.__main__ import main
from tspmg_neo4j.database.storing.drafts import Draft
from tspmg_neo4j.jobs.attempt import Attempt

pending = {sys.argv.pop(1)}
check, display, switch = Attempt.check, Attempt.display, Draft.switch


def reach(stage):
    if stage in pending:
        pending.clear()
        print(stage, flush=True)
        os.read(sys.stdin.fileno(), 1)


@contextmanager
def paused_display(self, name, total):
    with display(self, name, total) as show:
        yield lambda amount: (show(amount), reach(name if amount or name != "write" else None))


def paused_check(self):
    if self.report()["stage"] == "search":  # which looks out for cancellation at every step
        reach("search")
    check(self)


def paused_switch(*arguments):
    switch(*arguments)
    reach("switch")


Attempt.check, Attempt.display, Draft.switch = paused_check, paused_display, paused_switch
main()
