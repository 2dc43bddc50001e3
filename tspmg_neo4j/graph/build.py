"""Numbered edges and transactions become a graph's arrays. Every reader ends here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from tspmg_neo4j.answers import ReadReport
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT, Column, whole
from tspmg_neo4j.graph.data import Edges, GraphData
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Array, Mask, each_once, entry_rows, offsets_of

Arrays = TypeVar("Arrays", bound=Sequence[Any])


def build_graph(
    names: Column,
    hops: Sequence[tuple[Array, Array]],
    held: Sequence[tuple[Array, Transactions]],
    orientation: str = "NATURAL",
    positions: Mapping[str, str] | None = None,
) -> GraphData:
    """Build a graph from each hop's `(sources, targets)` and each position's `(owners, transactions)`.

    The arrays index `names`, and `owners[t]` holds the t-th transaction. `positions` maps their names to their kinds.
    Without it there is one hop and one position, which repeat. A table that is given twice as the same object is
    handled once. The `keys` of all tables are numbered alike.

    Vertices keep their order, and so do the transactions of a vertex. Self loops, repeated edges and vertices without
    transactions are set aside, and counted before `orientation` is applied.
    """
    sizes = each_once(lambda table: np.bincount(_ids(table[0]), minlength=len(names)), held)
    kept = np.any(sizes, axis=0)
    vertices, numbers = int(kept.sum()), np.cumsum(kept, dtype=np.int32) - np.int32(1)
    loops = repeats = 0

    def tidied(ends: tuple[Array, Array]) -> Edges:
        nonlocal loops, repeats
        sources, targets = map(_ids, ends)
        proper = sources != targets
        edges = Edges.between(sources[proper], targets[proper], len(names))
        loops, repeats = loops + int((~proper).sum()), repeats + int(proper.sum()) - len(edges.targets)
        return edges

    def between(edges: Edges, leaving: Mask, arriving: Mask) -> Edges:
        if orientation == "NATURAL" and leaving.all() and arriving.all():
            return edges
        sources, targets = (
            (edges.targets, edges.sources) if orientation == "REVERSE" else (edges.sources, edges.targets)
        )
        if orientation == "UNDIRECTED":
            sources, targets = np.r_[sources, targets], np.r_[targets, sources]
        usable = leaving[sources] & arriving[targets]
        return Edges.between(numbers[sources[usable]], numbers[targets[usable]], vertices)

    stands = each_once(lambda size: size > 0, sizes)
    edges = _shared(each_once(between, each_once(tidied, hops), stands[: len(hops)], stands[-len(hops) :]))
    offsets, transactions = _joined(each_once(_by_owner, held), each_once(lambda size: size[kept], sizes))
    read = ReadReport(
        vertices=vertices,
        edges=sum(len(hop.targets) for hop in {id(hop): hop for hop in edges}.values()),
        transactions=len(transactions),
        items=len(transactions.items),
        self_loops=loops,
        repeated_edges=repeats,
        vertices_without_transactions=len(names) - vertices,
    )
    names, positions = whole(names).cast(TEXT).filter(pa.array(kept)), positions or {}
    return GraphData(names, tuple(edges), offsets, transactions, read, tuple(positions), tuple(positions.values()))


def _ids(ids: Array) -> Array:
    return np.asarray(ids) if len(ids) else np.zeros(0, int)


def _by_owner(table: tuple[Array, Transactions]) -> Transactions:
    owners, transactions = _ids(table[0]), table[1]
    return transactions.take(np.argsort(owners, kind="stable")) if (owners[1:] < owners[:-1]).any() else transactions


def _shared(parts: Sequence[Arrays]) -> list[Arrays]:
    """Replace each tuple of arrays by the first that equals it."""
    return [next(one for one in parts if one is part or all(map(np.array_equal, one, part))) for part in parts]


def _joined(tables: Sequence[Transactions], sizes: Sequence[Array]) -> tuple[tuple[Array, ...], Transactions]:
    """Put the positions' transactions in one table, those of equal positions only once."""
    parts = _shared([(size, *vars(table).values()) for size, table in zip(sizes, tables, strict=True)])
    distinct: list[Transactions] = []

    def place(part: tuple[Any, ...]) -> Array:
        distinct.append(Transactions(*part[1:]))
        return sum(map(len, distinct[:-1])) + offsets_of(part[0])

    offsets, table = tuple(each_once(place, parts)), codec.concatenate(distinct)
    if table.keys is not None:  # a key that one vertex alone holds can never stand twice in a sequence
        owners, keys = np.zeros(len(table), np.int64), table.keys
        for stretch in offsets:
            owners[stretch[0] : stretch[-1]] = entry_rows(np.diff(stretch))
        some_owner, shared = np.zeros(keys.max(initial=0) + 2, np.int64), np.zeros(keys.max(initial=0) + 2, bool)
        some_owner[keys] = owners
        shared[keys[(some_owner[keys] != owners) & (keys >= 0)]] = True
        numbers = np.where(shared, np.cumsum(shared) - 1, -1).astype(np.int32)
        table = replace(table, keys=numbers[keys] if shared.any() else None)
    return offsets, table
