"""Numbered edges and transactions become a graph's arrays. Every reader ends here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from tspmg_neo4j.answers import ReadReport
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT, Column, whole
from tspmg_neo4j.graph.data import GraphData, same_arrays
from tspmg_neo4j.graph.edges import UNWEIGHTED, Edges
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask, Offsets, each_once, entry_rows, offsets_of

EdgeRows: TypeAlias = tuple[Array, Array] | tuple[Array, Array, Floats]  # sources, targets and perhaps weights
Part = TypeVar("Part")


class _Tidied(NamedTuple):
    """The edges of a hop as they were given, and the rows that were set aside."""

    edges: Edges
    self_loops: int
    repeats: int


def build_graph(
    names: Column,
    hops: Sequence[EdgeRows],
    held: Sequence[tuple[Array, Transactions]],
    orientation: str = "NATURAL",
    positions: Mapping[str, str] | None = None,
) -> GraphData:
    """Build a graph from each hop's `(sources, targets)` and each position's `(owners, transactions)`.

    The arrays index `names`, and `owners[t]` holds the t-th transaction. `positions` maps their names to their kinds.
    Without it there is one hop and one position, which repeat. A table that is given twice as the same object is
    handled once. The `keys` of all tables are numbered alike.

    A hop may have weights as a third array. They add up over repeats, and over both directions if `orientation` is
    UNDIRECTED. A row that weighs 0 is no edge.

    Vertices keep their order, and so do the transactions of a vertex. Self loops, repeated edges and vertices without
    transactions are set aside, and counted before `orientation` is applied.
    """
    sizes = each_once(lambda table: np.bincount(_ids(table[0]), minlength=len(names)), held)
    stands = each_once(lambda size: size > 0, sizes)
    kept = np.any(stands, axis=0)
    tidied = each_once(lambda rows: _tidied(rows, len(names)), hops)

    def oriented(rows: EdgeRows, hop: _Tidied, leaving: Mask, arriving: Mask) -> Edges:
        return _oriented(hop.edges, orientation, leaving, arriving, kept, has_weights=len(rows) > 2)

    edges = each_once(oriented, hops, tidied, stands[: len(hops)], stands[-len(hops) :])
    edges = _shared(edges, edges)
    offsets, transactions = _joined(each_once(_by_owner, held), each_once(lambda size: size[kept], sizes))
    read = ReadReport(
        vertices=int(kept.sum()),
        edges=sum(len(hop.targets) for hop in _distinct(edges)),
        transactions=len(transactions),
        items=len(transactions.items),
        self_loops=sum(hop.self_loops for hop in _distinct(tidied)),
        repeated_edges=sum(hop.repeats for hop in _distinct(tidied)),
        vertices_without_transactions=int((~kept).sum()),
    )
    names = whole(names).cast(TEXT).filter(pa.array(kept))
    positions = positions or {}
    return GraphData(names, tuple(edges), offsets, transactions, read, tuple(positions), tuple(positions.values()))


def _ids(ids: Array) -> Array:
    return np.asarray(ids) if len(ids) else np.zeros(0, int)


def _tidied(rows: EdgeRows, vertices: int) -> _Tidied:
    sources = _ids(rows[0])
    targets = _ids(rows[1])
    is_loop = sources == targets
    proper = ~is_loop
    weights = UNWEIGHTED
    if len(rows) > 2 and len(rows[-1]):
        weights = np.asarray(rows[-1], np.float64)
        is_loop &= weights > 0
        proper &= weights > 0
        weights = weights[proper]
    edges = Edges.between(sources[proper], targets[proper], vertices, weights)
    return _Tidied(edges, int(is_loop.sum()), int(proper.sum()) - len(edges.targets))


def _oriented(edges: Edges, orientation: str, leaving: Mask, arriving: Mask, kept: Mask, has_weights: bool) -> Edges:
    """Point the edges, and keep those whose ends have transactions at their positions. Only `kept` vertices count."""
    if orientation == "NATURAL" and leaving.all() and arriving.all():
        return edges
    sources, targets = edges.sources, edges.targets
    weights = edges.weights
    if has_weights and not len(weights):
        weights = np.ones(len(targets))
    if orientation == "REVERSE":
        sources, targets = targets, sources
    elif orientation == "UNDIRECTED":
        sources, targets = np.r_[sources, targets], np.r_[targets, sources]
        weights = np.r_[weights, weights]
    usable = leaving[sources] & arriving[targets]
    if len(weights):
        weights = weights[usable]
    numbers = np.cumsum(kept, dtype=np.int32) - np.int32(1)
    return Edges.between(numbers[sources[usable]], numbers[targets[usable]], int(kept.sum()), weights)


def _by_owner(table: tuple[Array, Transactions]) -> Transactions:
    owners = _ids(table[0])
    if (owners[1:] < owners[:-1]).any():
        return table[1].take(np.argsort(owners, kind="stable"))
    return table[1]


def _distinct(parts: Sequence[Part]) -> list[Part]:
    """Return each object once."""
    return list({id(part): part for part in parts}.values())


def _shared(parts: Sequence[Part], contents: Sequence[Sequence[Any]]) -> list[Part]:
    """Replace each part by the first whose contents, which are arrays, equal its own."""
    firsts = [next(at for at, other in enumerate(contents) if same_arrays(other, own)) for own in contents]
    return [parts[first] for first in firsts]


def _joined(tables: Sequence[Transactions], sizes: Sequence[Array]) -> tuple[tuple[Offsets, ...], Transactions]:
    """Put the positions' transactions in one table, those of equal positions only once."""
    contents = each_once(lambda table, size: (size, *table.arrays(), table.from_text, table.items), tables, sizes)
    positions = _shared(list(zip(tables, sizes, strict=True)), contents)
    distinct: list[Transactions] = []

    def place(position: tuple[Transactions, Array]) -> Offsets:
        first = sum(map(len, distinct))
        distinct.append(position[0])
        return first + offsets_of(position[1])

    offsets = tuple(each_once(place, positions))
    table = codec.concatenate(distinct)
    if table.keys is not None:
        table = replace(table, keys=_shared_keys(table.keys, offsets))
    return offsets, table


def _shared_keys(keys: Ids, offsets: Sequence[Offsets]) -> Ids | None:
    """Keep only the keys that several vertices hold. No other can stand twice in a sequence."""
    owners = np.zeros(len(keys), np.int64)
    for stretch in offsets:
        owners[stretch[0] : stretch[-1]] = entry_rows(np.diff(stretch))
    some_owner = np.zeros(keys.max(initial=0) + 2, np.int64)  # the last entry is for the key -1
    some_owner[keys] = owners
    is_shared = np.zeros(len(some_owner), bool)
    is_shared[keys[(some_owner[keys] != owners) & (keys >= 0)]] = True
    if not is_shared.any():
        return None
    return np.where(is_shared, np.cumsum(is_shared) - 1, -1).astype(np.int32)[keys]
