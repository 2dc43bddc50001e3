"""Time on a graph: calendar periods, and the part of a graph that a question about time looks at."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Literal, TypeVar

import numpy as np

from tspmg_neo4j.errors import Option, TspmgError, did_you_mean, either
from tspmg_neo4j.graph.data import GraphData, Window
from tspmg_neo4j.graph.transactions import NO_TIME
from tspmg_neo4j.runtime.arrays import Array, Offsets, each_once, offsets_of

Data = TypeVar("Data", bound=GraphData)
Moment = str | int | date | None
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
    if re.fullmatch(r"-?\d+", str(at)) and -length - 1 <= int(at) <= length:
        return int(at) % (length + 1)
    known = f"{', '.join(positions)}, or 0 to {length}" if positions else f"0 to {length}"
    raise TspmgError(Option("at", at), f" is no position. They are {known}.{did_you_mean(str(at), positions)}")


def between(graph: Data, since: Moment, until: Moment, at: int | str) -> Data:
    """Return the graph with one more window of time. It takes effect once a question gives the length."""
    _times(graph)
    window = Window(at, _moment(since, "since", NO_TIME + 1), _moment(until, "until", _LAST))
    if window.since >= window.until:
        raise TspmgError(Option("since"), " must come before ", Option("until"), ", which is not included.")
    if graph.positions:
        position_of(at, graph.positions, len(graph.positions) - 1)
    ends = [f"{word} {moment}" for word, moment in (("from", since), ("before", until)) if moment is not None]
    place = (
        f"position {at}"
        if isinstance(at, int) and not graph.positions
        else graph.positions[at]
        if isinstance(at, int)
        else at
    )
    origin = replace(
        graph.origin, description=f"{graph.origin.description}, {' and '.join(ends) or 'at any time'} at {place}"
    )
    return replace(graph, windows=(*graph.windows, window), origin=origin)


def in_time(graph: Data, length: int, timed: list[int]) -> Data:
    """Return the graph without the transactions outside its windows, or without a time at the positions `timed`."""
    if not (graph.windows or timed):
        return graph
    times, held = _times(graph), graph.held(length)
    has_time, anything = times != NO_TIME, np.ones(len(times), bool)
    masks = [has_time if position in timed else anything for position in range(length + 1)]
    untimed = np.zeros(len(times), bool)
    for window in graph.windows:
        timed = [*timed, position := position_of(window.at, graph.positions, length)]
        masks[position] = masks[position] & (window.since <= times) & (times < window.until)
    for position in timed:
        untimed[held[position][0] : held[position][-1]] = True
    read = replace(graph.read, transactions_without_time=int((untimed & ~has_time).sum()))
    if not graph.windows and not read.transactions_without_time:
        return graph
    taken: list[Array] = []

    def keep(offsets: Offsets, mask: Array) -> Offsets:
        first, kept = sum(map(len, taken)), mask[offsets[0] : offsets[-1]]
        taken.append(offsets[0] + np.flatnonzero(kept))
        return first + offsets_of(kept)[offsets - offsets[0]]

    offsets = tuple(each_once(keep, held, masks))
    transactions = graph.transactions.take(np.concatenate(taken), compiled=True)
    return replace(
        graph, edges=graph.hops(length), transaction_offsets=offsets, transactions=transactions, read=read, windows=()
    )


def _times(graph: GraphData) -> Offsets:
    if graph.transactions.times is None:
        raise TspmgError(
            "No transaction has a time. Read the graph with ", *either("time_property", "time_column"), "."
        )
    return graph.transactions.times


def _moment(moment: Moment, name: str, default: int) -> int:
    if moment is None:
        return default
    text = moment.isoformat() if isinstance(moment, date) else str(moment).strip()
    with suppress(ValueError):
        full = text + "-01-01"[len(text) - 4 :] if re.fullmatch(r"\d{4}(-\d\d)?", text) else text
        parsed = datetime.fromisoformat(full)
        return (
            np.datetime64(parsed.astimezone(UTC).replace(tzinfo=None) if parsed.tzinfo else parsed, "us")
            .astype(int)
            .item()
        )
    raise TspmgError(Option(name, moment), ' is no moment such as 2020, "2020-03" or "2020-03-04T12:00".')
