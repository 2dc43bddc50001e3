"""Lengths of time, written as 30d or 1y."""

import re
from datetime import date, timedelta
from fractions import Fraction
from functools import lru_cache
from typing import Any

_DAY = 86_400
_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("min", "minute"), 60),
    **dict.fromkeys(("h", "hour"), 3600),
    **dict.fromkeys(("d", "day"), _DAY),
    **dict.fromkeys(("w", "week"), 7 * _DAY),
}
_MONTHS = {"mo": 1, "month": 1, "y": 12, "year": 12}
_DURATION = re.compile(rf"(\d{{1,12}}(?:\.\d{{1,12}})?) ?({'|'.join([*_SECONDS, *_MONTHS])})s?")
_CYCLE_MONTHS = 4800  # after which the calendar repeats
_CYCLE_DAYS = 146_097


def as_duration(value: Any) -> Any:
    """Check an option's value, and write a `timedelta` as text."""
    if isinstance(value, timedelta):
        value = f"{value.days}d" if value == timedelta(value.days) else f"{value.total_seconds():f}s"
    if value is not None:
        microseconds(str(value))
    return value


def microseconds(duration: str) -> int:
    """Return the length of a duration. Months and years are as long as they can be, so that such a step always fits."""
    parts = _DURATION.fullmatch(duration.strip().lower())
    length = round(_seconds(Fraction(parts[1]), parts[2]) * 1_000_000) if parts else 0
    if not length:
        raise ValueError("write a time such as 90s, 15min, 12h, 30d, 2w, 6mo or 1y")
    return length


def _seconds(amount: Fraction, unit: str) -> Fraction:
    if unit in _SECONDS:
        return amount * _SECONDS[unit]
    months = amount * _MONTHS[unit]
    if months.denominator != 1:
        raise ValueError("write a whole number of months, or use days")
    return Fraction(_most_days(months.numerator) * _DAY)


@lru_cache(maxsize=16)
def _most_days(months: int) -> int:
    """Return the most days that so many successive months of the calendar have."""
    cycles, rest = divmod(months, _CYCLE_MONTHS)
    longest = max(_first_day(month + rest) - _first_day(month) for month in range(_CYCLE_MONTHS))
    return cycles * _CYCLE_DAYS + longest


def _first_day(month: int) -> int:
    return date(1 + month // 12, 1 + month % 12, 1).toordinal()
