"""The periods that a graph's times fall into."""

from datetime import date
from functools import cached_property
from typing import NamedTuple, get_args

import numpy as np

from tspmg_neo4j.explorer.address import Span
from tspmg_neo4j.graph.periods import Period, period_name, period_numbers
from tspmg_neo4j.graph.transactions import NO_TIME
from tspmg_neo4j.runtime.arrays import Offsets

_ENOUGH_PERIODS = 8  # for a line to show a shape
_DAY = 86_400_000_000  # microseconds


class Choice(NamedTuple):
    """A period that a span can start or end with."""

    name: str
    since: date | None  # None for the first
    until: date | None  # None for the last


class Calendar:
    def __init__(self, times: Offsets | None) -> None:
        known = np.zeros(0, np.int64) if times is None else times[times != NO_TIME]
        self._days = (np.unique(known // _DAY) * _DAY).view("M8[us]")

    def __bool__(self) -> bool:
        return len(self._days) > 1

    def period(self, span: Span) -> Period:
        """Return the longest period of which the span has enough, or else as many as it has of any."""
        days = self._days
        if span.since:
            days = days[days >= np.datetime64(span.since)]
        if span.until:
            days = days[days < np.datetime64(span.until)]

        def filled(by: Period) -> int:
            return min(_ENOUGH_PERIODS, len(np.unique(period_numbers(days.view(np.int64), by))))

        return max(get_args(Period), key=filled)

    @cached_property
    def choices(self) -> list[Choice]:
        by = self.period(Span())
        numbers, firsts = np.unique(period_numbers(self._days.view(np.int64), by), return_index=True)
        bounds = [None, *(_start_of_period(day, by) for day in self._days[firsts[1:]]), None]
        names = [period_name(number, by) for number in numbers.tolist()]
        return [Choice(name, bounds[place], bounds[place + 1]) for place, name in enumerate(names)]


def _start_of_period(day: np.datetime64, by: Period) -> date:
    year_to_date = day + np.arange(-366, 1) * np.timedelta64(1, "D")
    numbers = period_numbers(year_to_date.view(np.int64), by)
    return year_to_date[np.searchsorted(numbers, numbers[-1])].astype("M8[D]").item()
