"""The part of a graph that a question about time looks at."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.periods import position_of
from tspmg_neo4j.graph.transactions import NO_TIME
from tspmg_neo4j.runtime.arrays import Array, Offsets, each_once, offsets_of

Data = TypeVar("Data", bound=GraphData)


def in_time(graph: Data, length: int, timed: list[int]) -> Data:
    """Return the graph without the transactions outside its windows, or without a time at the positions `timed`."""
    if not (graph.windows or timed):
        return graph
    times = graph.times
    held = graph.held(length)
    has_time = times != NO_TIME
    anything = np.ones(len(times), bool)
    masks = [has_time if position in timed else anything for position in range(length + 1)]
    need_time = set(timed)
    for window in graph.windows:
        position = position_of(window.at, graph.positions, length)
        need_time.add(position)
        masks[position] = masks[position] & (window.since <= times) & (times < window.until)
    untimed = np.zeros(len(times), bool)
    for position in need_time:
        untimed[held[position][0] : held[position][-1]] = True
    read = replace(graph.read, transactions_without_time=int((untimed & ~has_time).sum()))
    if not graph.windows and not read.transactions_without_time:
        return graph
    taken: list[Array] = []

    def keep(offsets: Offsets, mask: Array) -> Offsets:
        first = sum(map(len, taken))
        kept = mask[offsets[0] : offsets[-1]]
        taken.append(offsets[0] + np.flatnonzero(kept))
        return first + offsets_of(kept)[offsets - offsets[0]]

    offsets = tuple(each_once(keep, held, masks))
    transactions = graph.transactions.take(np.concatenate(taken), compiled=True)
    return replace(
        graph, edges=graph.hops(length), transaction_offsets=offsets, transactions=transactions, read=read, windows=()
    )
