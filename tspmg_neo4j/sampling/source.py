"""What the sampler asks of a graph, be it in memory or in a database."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import pyarrow as pa

from tspmg_neo4j.answers import Origin, ReadReport
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.options.mining import Guide
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets


@dataclass(frozen=True, eq=False)
class Choices:
    """Lists of candidates for a walk's next vertex, each with its entry in the guide's table."""

    offsets: Offsets  # list → its stretch of `entries`
    entries: Floats
    vertices: Callable[[Array], Ids]  # places in `entries` → vertices; a database numbers only those asked for
    weights: Floats | None = None  # of the edges to the candidates, all above 0. Without them, each weighs 1

    @cached_property
    def odds(self) -> Floats:
        """What a walk chooses among the candidates of a list in proportion to."""
        return self.entries if self.weights is None else self.entries * self.weights


class WalkSource(Protocol):
    """A graph with a guide's tables for 0 to `length` hops. Its vertices are divided into pages."""

    length: int
    guide: Guide
    read: ReadReport
    origin: Origin
    repeats: bool  # whether every position has the same vertices and transactions
    page_totals: Floats  # page → the sum of its entries for `length` hops

    def starts(self, pages: Ids, hops: int) -> Iterator[Choices]:
        """Yield in batches a list for each page: its vertices, with their entries for `hops` hops."""

    def steps(self, vertices: Ids, hops: int) -> Iterator[Choices]:
        """Yield in batches a list for each vertex: its out-neighbours, with their entries and the edges' weights."""

    def sizes(self, paths: Ids, first: int = 0) -> Ids:
        """Return how many transactions each vertex holds, or 0 if it has been deleted.

        `paths` is [position, walk] → vertex, from the position `first` on.
        """

    def fetch(self, paths: Ids, places: Ids, first: int = 0) -> tuple[Transactions, Ids]:
        """Return transactions, and where among them each vertex's `place`-th is, or -1 if it has been deleted."""

    def identities(self) -> pa.Array:
        """Return for each vertex that has been reached so far what `GraphData.identities` would."""
