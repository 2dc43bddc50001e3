"""The deadline of one question, and the work that each method may spend on it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from tspmg_neo4j.errors import Option, TimeLimitError, TooLargeError
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.runtime.stopwatch import now

_UNFORESEEN = 2.0  # the work at which a search shows half, if no more is foreseen
_SETTLING = 1 / 20  # the share of a budget that is spent before a forecast is trusted
_PATIENCE = 2  # a forecast is rough, so it must pass the budget so many times


class OverBudgetError(TooLargeError):
    """A method has spent its share of the work, or is on course to."""


class Clock:
    """Keeps the deadline by the wall clock, and the budget by counted work, which no busy machine changes.

    Work is counted in the seconds that it usually takes on two cores.
    """

    def __init__(self, monitor: Monitor | None = None) -> None:
        self.monitor = monitor or Monitor()
        self.work = 0.0
        self.budget = math.inf
        self._begun = 0.0  # the work that was done before the method now under way
        self._foreseen = 0.0
        self.start(None)

    def start(self, time_limit: float | None) -> None:
        self.time_limit = time_limit
        self._deadline = now() + (time_limit or math.inf)

    @contextmanager
    def paused(self) -> Iterator[None]:
        left = self._deadline - now()
        self._deadline = math.inf
        yield
        self._deadline = now() + left

    @contextmanager
    def stage(self, name: str, total: float | None = None) -> Iterator[Advance]:
        """Like `Monitor.stage`, but what it yields also looks at the deadline."""
        with self.monitor.stage(name, total) as show:

            def advance(amount: float) -> None:
                self.check()
                show(amount)

            yield advance

    def allow(self, budget: float) -> None:
        """Give the next method so much work."""
        self.budget = budget
        self._begun = self.work
        self._foreseen = 0.0

    def check(self) -> None:
        """Raise if the work was cancelled or is out of time. Any thread may call this."""
        self.monitor.check()
        if now() > self._deadline:
            raise TimeLimitError("The search did not finish within ", Option("time_limit", self.time_limit), ".")

    def charge(self, work: float) -> None:
        """Count work that is about to be done."""
        self.check()
        self.work += work
        spent = self.work - self._begun
        if spent > self.budget:
            raise OverBudgetError
        if spent > 0:  # a forecast knows of no later round, so leave room for some
            self.monitor.expect(spent / (spent + self._foreseen + math.sqrt(_UNFORESEEN * spent)))

    def forecast(self, work: float) -> None:
        """Say how much work seems to be left, which holds the progress bar back and may end the method early."""
        self._foreseen = work
        spent = self.work - self._begun
        if spent > _SETTLING * self.budget and work > _PATIENCE * self.budget:
            raise OverBudgetError
