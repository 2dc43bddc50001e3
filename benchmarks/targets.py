"""Timing, and the table of targets that a benchmark prints."""

import time


def timed(work, repeats=1):
    """Return what `work()` gives, and the least seconds that it took."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        outcome = work()
        seconds.append(time.perf_counter() - started)
    return outcome, min(seconds)


class Targets:
    """Prints each figure beside its target, and exits with 1 at the end if any was missed."""

    def __init__(self):
        self.missed = []

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        if self.missed and not error:
            raise SystemExit(f"Missed: {'; '.join(self.missed)}")

    def at_least(self, name, value, target, detail=""):
        self.holds(name, value >= target, f"{value:8.3g}  (at least {target:g})  {detail}")

    def at_most(self, name, value, target, detail=""):
        self.holds(name, value <= target, f"{value:8.3g}  (at most {target:g})  {detail}")

    def holds(self, name, met, detail=""):
        print(f"{'ok  ' if met else 'MISS'} {name:<68} {detail}", flush=True)
        if not met:
            self.missed.append(name)
