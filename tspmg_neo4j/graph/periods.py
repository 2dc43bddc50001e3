"""Periods of the calendar, and the position whose transaction lies in one."""

import re
from datetime import UTC, date, datetime
from typing import Literal, NamedTuple

import numpy as np

from tspmg_neo4j.errors import Option, TspmgError, did_you_mean
from tspmg_neo4j.graph.transactions import NO_TIME
from tspmg_neo4j.runtime.arrays import Offsets

Moment = str | int | float | date | None
Period = Literal["year", "quarter", "month", "week", "day"]

_LAST = np.iinfo(np.int64).max


def period_numbers(times: Offsets, by: Period) -> Offsets:
    """Number the periods of the calendar in UTC. Weeks start on Monday."""
    unit, size, shift = {
        "year": ("Y", 1, 0),
        "quarter": ("M", 3, 0),
        "month": ("M", 1, 0),
        "week": ("D", 7, 3),
        "day": ("D", 1, 0),
    }[by]
    return (times.view("M8[us]").astype(f"M8[{unit}]").astype(np.int64) + shift) // size


def period_name(number: int, by: Period) -> str:
    """Write a period as `2020`, `2020-Q1`, `2020-01`, `2020-W01` or `2020-01-31`."""
    if by == "quarter":
        return f"{1970 + number // 4}-Q{number % 4 + 1}"
    if by == "week":
        return np.datetime64(7 * number, "D").item().strftime("%G-W%V")  # its Thursday
    return str(np.array(number).astype(f"M8[{by[0].upper()}]"))


def position_of(at: int | str, positions: tuple[str, ...], length: int) -> int:
    """Return the index of a position that is given by its name, or counted from either end."""
    if at in positions:
        return positions.index(str(at))
    index = _written(at)
    if re.fullmatch(r"-?\d+", index) and -length - 1 <= int(index) <= length:
        return int(index) % (length + 1)
    known = f"{', '.join(positions)}, or 0 to {length}" if positions else f"0 to {length}"
    raise TspmgError(Option("at", at), f" is no position. They are {known}.{did_you_mean(str(at), positions)}")


class Window(NamedTuple):
    """The span of time in which the transaction at one position must lie."""

    at: int | str
    since: int
    until: int  # not included

    @classmethod
    def of(cls, at: int | str, since: Moment, until: Moment) -> "Window":
        window = cls(at, _moment(since, "since", NO_TIME + 1), _moment(until, "until", _LAST))
        if window.since >= window.until:
            raise TspmgError(Option("since"), " must come before ", Option("until"), ", which is not included.")
        return window


def position_words(at: int | str, positions: tuple[str, ...]) -> str:
    """Write a position by its name, if it has one."""
    if positions:
        return positions[position_of(at, positions, len(positions) - 1)]
    return f"position {_written(at)}"


def span_words(since: Moment, until: Moment) -> str:
    """Write a span of time as `from 2020 and before 2023`."""
    ends = {"from": since, "before": until}
    words = [f"{word} {_written(moment)}" for word, moment in ends.items() if moment is not None]
    return " and ".join(words) or "at any time"


def _written(value: Moment) -> str:
    """Write 2020.0 as `2020`, since JavaScript sends every number as a float."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(value).strip())


def _moment(moment: Moment, name: str, default: int) -> int:
    if moment is None:
        return default
    text = moment.isoformat() if isinstance(moment, date) else _written(moment)
    if re.fullmatch(r"\d{4}", text):
        text += "-01"
    if re.fullmatch(r"\d{4}-\d\d", text):
        text += "-01"
    try:
        parsed = datetime.fromisoformat(text)
        if parsed.tzinfo:
            parsed = parsed.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise TspmgError(Option(name, moment), ' is no moment such as 2020, "2020-03" or "2020-03-04T12:00".') from None
    return np.datetime64(parsed, "us").astype(int).item()
