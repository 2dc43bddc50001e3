"""A database graph as arrays. The public `Graph` adds the ways to read and write them."""

import operator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.answers import Origin, ReadReport
from tspmg_neo4j.errors import TspmgError, either
from tspmg_neo4j.graph.columns import TEXT, distinct
from tspmg_neo4j.graph.periods import Moment, Window, position_of
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Array, Ids, Offsets, each_once, entry_places, entry_rows, offsets_of


class Edges(NamedTuple):
    """The edges of a hop."""

    offsets: Offsets  # vertex → its stretch of `targets`
    targets: Ids  # ascending and distinct for each source, and never the source itself

    @property
    def sources(self) -> Array:
        return entry_rows(np.diff(self.offsets))

    @classmethod
    def between(cls, sources: Array, targets: Array, vertices: int) -> "Edges":
        """Sort edges, and keep one of each."""
        keys = distinct(sources.astype(np.int64) << 32 | targets.astype(np.int64))
        return cls(offsets_of(np.bincount(keys >> 32, minlength=vertices)), keys.astype(np.int32))


@dataclass(frozen=True, eq=False, repr=False)
class GraphData:
    """Vertices that hold transactions, and edges between them. The arrays may be read-only.

    With `positions`, the graph is one of paths of that length: each hop has its own edges, and each position its own
    transactions. A vertex stands only where it holds some. Without, one set of each serves paths of any length.
    Hops, and positions, that have the same content are the same object.
    """

    names: pa.LargeStringArray  # vertex → its name, which is unique within its kind
    edges: tuple[Edges, ...]
    transaction_offsets: tuple[Offsets, ...]  # vertex → its stretch of `transactions`
    transactions: Transactions
    read: ReadReport
    positions: tuple[str, ...] = ()  # their names
    kinds: tuple[str, ...] = ()  # position → the kind of its vertices, such as a label
    origin: Origin = field(default_factory=Origin)
    windows: tuple[Window, ...] = ()

    @property
    def repeats(self) -> bool:
        """Whether one set of edges and one of transactions serve every hop and position."""
        return len(self.transaction_offsets) == 1

    @property
    def symmetric(self) -> bool:
        """Whether a pattern and its mirror image are about the same kinds of thing in the same relations."""
        if not self.positions:
            return True
        backward = [Edges.between(hop.targets, hop.sources, len(self.names)) for hop in self.edges[::-1]]
        pairs = zip(self.edges, backward, strict=True)
        same_hops = all(np.array_equal(a.offsets, b.offsets) and np.array_equal(a.targets, b.targets) for a, b in pairs)
        return same_hops and all(map(operator.is_, self.transaction_offsets, self.transaction_offsets[::-1]))

    def hops(self, length: int) -> tuple[Edges, ...]:
        """Return the edges of each hop of a path."""
        return self.edges * length if self.repeats else self.edges

    def held(self, length: int) -> tuple[Offsets, ...]:
        """Return the transaction offsets of each position of a path."""
        return self.transaction_offsets * (length + 1) if self.repeats else self.transaction_offsets

    def sizes(self, length: int) -> list[Offsets]:
        """Return the number of transactions at each position and vertex."""
        return each_once(np.diff, self.held(length))

    @cached_property
    def owners(self) -> Ids:
        """For each transaction, its vertex."""
        owners = np.zeros(len(self.transactions), np.int32)
        for offsets in self.transaction_offsets:
            owners[offsets[0] : offsets[-1]] = entry_rows(np.diff(offsets))
        return owners

    @cached_property
    def identities(self) -> pa.LargeStringArray:
        """For each vertex, text that tells it from all others, here and in any graph of the same kinds."""
        if len({*self.kinds}) < 2:
            return self.names
        stands = np.argmax([np.diff(offsets) > 0 for offsets in self.transaction_offsets], axis=0)
        return pc.binary_join_element_wise(pa.array(self.kinds, TEXT).take(stands), self.names, pa.scalar("\0", TEXT))

    @cached_property
    def canonical(self) -> Self:
        """The same graph in an order that its content alone decides, so that a seed means the same for equal graphs."""
        order = pc.sort_indices(self.identities).to_numpy().astype(np.int64)
        numbers = np.argsort(order)
        edges = each_once(lambda hop: Edges.between(numbers[hop.sources], numbers[hop.targets], len(order)), self.edges)
        by_content = self.transactions.order_within(self.transaction_offsets)
        return self._dealt(
            [order] * len(self.transaction_offsets), by_content, names=self.names.take(order), edges=tuple(edges)
        )

    @property
    def times(self) -> Offsets:
        if self.transactions.times is None:
            raise TspmgError(
                "No transaction has a time. Read the graph with ", *either("time_property", "time_column"), "."
            )
        return self.transactions.times

    def between(self, since: Moment, until: Moment, at: int | str = 0) -> Self:
        """Return the graph of the sequences whose transaction at one position lies in a span of time.

        Args:
            since, until: A year, a date or a time, as ISO 8601 if text. `until` is not included. `None` is no limit.
            at: The position, by its name or its index.

        >>> forum = tspmg.datasets.forum()
        >>> changes = tspmg.compare(forum.between(None, 2023, at="asker"), forum.between(2023, None, at="asker"), k=3)
        >>> len(changes)
        3
        """
        window, _ = Window.of(at, since, until), self.times
        place = self.positions[position_of(at, self.positions, len(self.edges))] if self.positions else f"position {at}"
        ends = [f"{word} {moment}" for word, moment in (("from", since), ("before", until)) if moment is not None]
        description = (
            f"{self.origin.description}, with the transaction at {place} {' and '.join(ends) or 'at any time'}"
        )
        return replace(self, windows=(*self.windows, window), origin=replace(self.origin, description=description))

    def require_whole(self, action: str) -> None:
        """Refuse to store a span of time, which takes shape only once a question gives the length."""
        if self.windows:
            raise TspmgError(f"A graph from between is only for questions. To {action}, use the whole graph.")

    def shuffled(self, seed: int) -> Self:
        """Return the graph with the vertices' lists of transactions dealt out at random, while the edges stay.

        That is what `discover` means by chance. Each position is dealt on its own, unless it equals another.

        >>> len(tspmg.discover(tspmg.datasets.demo_graph().shuffled(seed=1), length=1))
        0
        """
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise TspmgError(f"A seed is a whole number from 0 up, not {seed!r}.")
        graph, random = self.canonical, np.random.default_rng(seed)

        def givers(offsets: Offsets) -> Array:
            giver, holders = np.arange(len(graph.names)), np.flatnonzero(np.diff(offsets))
            giver[holders] = random.permutation(holders)
            return giver

        origin = replace(self.origin, description=f"{self.origin.description}, shuffled with the seed {seed}")
        return graph._dealt(each_once(givers, graph.transaction_offsets), origin=origin)

    def _dealt(self, givers: list[Array], order: Array | None = None, **changes: Any) -> Self:
        """Return the graph in which each vertex v has, at position q, the transactions of `givers[q][v]`.

        They are taken from `transactions` as rearranged by `order`, if that is given.
        """
        taken: list[Array] = []

        def deal(offsets: Offsets, giver: Array) -> Offsets:
            sizes, first = np.diff(offsets)[giver], sum(map(len, taken))
            taken.append(entry_places(sizes, offsets[giver]))
            return first + offsets_of(sizes)

        dealt = tuple(each_once(deal, self.transaction_offsets, givers))
        numbers = np.concatenate(taken)
        transactions = self.transactions.take(numbers if order is None else order[numbers], compiled=True)
        return replace(self, transaction_offsets=dealt, transactions=transactions, **changes)

    def equals(self, other: "GraphData") -> bool:
        """Tell whether two graphs have the same content, in whatever order it was given."""

        def arrays(graph: GraphData) -> list[Any]:
            table = graph.transactions
            own = [table.offsets, table.members, table.keys, table.times, *graph.transaction_offsets]
            return [*own, *(array for hop in graph.edges for array in hop)]

        shapes = [[np.shape(array) for array in arrays(graph)] for graph in (self, other)]
        if shapes[0] != shapes[1] or self.transactions.items != other.transactions.items:
            return False
        return all(map(np.array_equal, arrays(self.canonical), arrays(other.canonical)))
