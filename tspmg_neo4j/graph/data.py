"""A database graph as arrays. The public `Graph` adds the ways to read and write them."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.answers import Origin, ReadReport
from tspmg_neo4j.errors import TspmgError, either
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.edges import Edges as Edges
from tspmg_neo4j.graph.groups import Grouping, Groups
from tspmg_neo4j.graph.passages import Passages
from tspmg_neo4j.graph.periods import Moment, Window, position_words, span_words
from tspmg_neo4j.graph.shuffling import dealt_among_keys, vertex_givers
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, each_once, entry_places, entry_rows, offsets_of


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
    passages: Passages | None = None  # if a hop of a view has several relationships

    @property
    def repeats(self) -> bool:
        """Whether one set of edges and one of transactions serve every hop and position."""
        return len(self.transaction_offsets) == 1

    @property
    def symmetric(self) -> bool:
        """Whether a pattern and its mirror image are about the same kinds of thing in the same relations."""
        if not self.positions:
            return True
        if not all(map(operator.is_, self.transaction_offsets, self.transaction_offsets[::-1])):
            return False
        mirrored = zip(self.edges, reversed(self.edges), strict=True)
        return all(same_arrays(hop, other.turned()) for hop, other in mirrored)

    @property
    def weighted(self) -> bool:
        """Whether any edge weighs more or less than 1."""
        return any(len(hop.weights) for hop in self.edges)

    def hops(self, length: int) -> tuple[Edges, ...]:
        """Return the edges of each hop of a path."""
        return self.edges * length if self.repeats else self.edges

    def held(self, length: int) -> tuple[Offsets, ...]:
        """Return the transaction offsets of each position of a path."""
        return self.transaction_offsets * (length + 1) if self.repeats else self.transaction_offsets

    def sizes(self, length: int) -> list[Offsets]:
        """Return the number of transactions at each position and vertex."""
        return each_once(np.diff, self.held(length))

    def weight_through(self, hop: int, weights: Floats | tuple[Floats, Floats]) -> Floats:
        """Return the weight that passes through each node inside a hop: first the vertices, then `passages.names`.

        `weights` has one for each edge of the hop. Or it has factors for the vertices as sources and as targets, and an
        edge weighs its own weight times those of its ends.
        """
        if self.passages is None:
            return np.zeros(len(self.names))
        at = hop if self.positions else 0
        edges = self.edges[at]
        if isinstance(weights, tuple):
            leaving, arriving = weights
            degrees = np.where(leaving != 0, np.diff(edges.offsets), 0)
            places = entry_places(degrees, edges.offsets[:-1])
            sources = entry_rows(degrees)
            targets = edges.targets[places]
            weights = leaving[sources] * arriving[targets]
            if len(edges.weights):
                weights = weights * edges.weights[places]
        else:
            sources = edges.sources
            targets = edges.targets
        used = np.flatnonzero(weights)
        return self.passages.through(at, sources[used], targets[used], weights[used])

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
        return self._dealt(
            [order] * len(self.transaction_offsets),
            self.transactions.order_within(self.transaction_offsets),
            names=self.names.take(order),
            edges=tuple(each_once(lambda hop: hop.renumbered(numbers), self.edges)),
            passages=self.passages.renumbered(numbers) if self.passages else None,
        )

    @property
    def times(self) -> Offsets:
        if self.transactions.times is None:
            raise _no_times()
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
        window = Window.of(at, since, until)
        if self.transactions.times is None:
            raise _no_times()
        place = position_words(at, self.positions)
        span = span_words(since, until)
        origin = replace(
            self.origin,
            description=f"{self.origin.description}, with the transaction at {place} {span}",
            spans=(*self.origin.spans, f"{span}, at {place}"),
        )
        return replace(self, windows=(*self.windows, window), origin=origin)

    def grouped(self, groups: Groups) -> Self:
        """Return the graph whose items are groups of these. Items in no group go, and emptied transactions stay.

        Args:
            groups: A result of `themes`, whose names become the items, or a mapping from item to group.

        >>> graph = tspmg.datasets.paper_example().grouped({"i1": "odd", "i3": "odd", "i2": "even"})
        >>> tspmg.mine(graph, length=1, k=1).rows[0]["text"]
        '(odd) → (odd)'
        """
        transactions = Grouping.of(groups).applied(self.transactions)
        read = replace(self.read, items=len(transactions.items))
        origin = replace(self.origin, description=f"{self.origin.description}, with items joined into groups")
        return replace(self, transactions=transactions, read=read, origin=origin)

    def require_whole(self, action: str) -> None:
        """Refuse to store a span of time, which takes shape only once a question gives the length."""
        if self.windows:
            raise TspmgError(f"A graph from between is only for questions. To {action}, use the whole graph.")

    def shuffled(self, seed: int) -> Self:
        """Return the graph with its items dealt out at random among peers, while the edges stay.

        That is what `discover` means by chance. Each vertex gets the transactions of another that has about as many,
        of about the same size and era. Each position is dealt on its own, unless it equals another. Where vertices
        share transactions, the items are dealt among the transactions, and copies stay copies.

        >>> len(tspmg.discover(tspmg.datasets.demo_graph().shuffled(seed=1), length=1))
        0
        """
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise TspmgError(f"A seed is a whole number from 0 up, not {seed!r}.")
        graph = self.canonical
        table = graph.transactions
        random = np.random.default_rng(seed)
        origin = replace(self.origin, description=f"{self.origin.description}, shuffled with the seed {seed}")
        if table.keys is not None and table.keys.max(initial=-1) >= 0:
            return replace(
                graph, transactions=dealt_among_keys(table, graph.transaction_offsets, random), origin=origin
            )
        return graph._dealt(vertex_givers(table, graph.transaction_offsets, graph.edges, random), origin=origin)

    def _dealt(self, givers: list[Array], order: Array | None = None, **changes: Any) -> Self:
        """Return the graph in which each vertex v has, at position q, the transactions of `givers[q][v]`.

        They are taken from `transactions` as rearranged by `order`, if that is given.
        """
        taken: list[Array] = []

        def deal(offsets: Offsets, giver: Array) -> Offsets:
            sizes = np.diff(offsets)[giver]
            first = sum(map(len, taken))
            taken.append(entry_places(sizes, offsets[giver]))
            return first + offsets_of(sizes)

        dealt = tuple(each_once(deal, self.transaction_offsets, givers))
        numbers = np.concatenate(taken)
        transactions = self.transactions.take(numbers if order is None else order[numbers], compiled=True)
        return replace(self, transaction_offsets=dealt, transactions=transactions, **changes)

    def equals(self, other: "GraphData") -> bool:
        """Tell whether two graphs have the same edges and transactions, in whatever order they were given."""

        def arrays(graph: GraphData) -> list[Any]:
            of_edges = [array for hop in graph.edges for array in hop]
            return [*graph.transactions.arrays(), *graph.transaction_offsets, *of_edges]

        if list(map(np.shape, arrays(self))) != list(map(np.shape, arrays(other))):
            return False
        if self.transactions.items != other.transactions.items:
            return False
        return same_arrays(arrays(self.canonical), arrays(other.canonical))


def same_arrays(some: Sequence[Any], others: Sequence[Any]) -> bool:
    return some is others or all(map(np.array_equal, some, others))


def _no_times() -> TspmgError:
    return TspmgError("No transaction has a time. Read the graph with ", *either("time_property", "time_column"), ".")
