"""What the sampler asks of a graph, be it in memory or in a database."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from tspmg_neo4j.arrays import Array, Floats, Ids, Offsets
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.options import Guide
from tspmg_neo4j.result import ReadReport


@dataclass(frozen=True, eq=False)
class Choices:
    """Rows of candidates for a walk's next vertex, each with its entry in the guide's table."""

    offsets: Offsets  # row → its stretch of `entries`
    entries: Floats
    vertices: Callable[[Array], Ids]  # places in `entries` → vertices; a database numbers only those asked for


class Source(Protocol):
    """A graph with a guide's tables for 0 to `length` hops. Its vertices are divided into pages."""

    length: int
    guide: Guide
    read: ReadReport
    page_totals: Floats  # page → the sum of its entries for `length` hops

    def starts(self, pages: Ids, hops: int) -> Iterator[Choices]:
        """Yield in batches a row for each page: its vertices, with their entries for `hops` hops."""

    def steps(self, vertices: Ids, hops: int) -> Iterator[Choices]:
        """Yield in batches a row for each vertex: its out-neighbours, with their entries for `hops` hops."""

    def sizes(self, vertices: Ids) -> Ids:
        """Return how many transactions each of `vertices` holds, which is 0 if it has been deleted."""

    def fetch(self, vertices: Ids, places: Ids) -> tuple[Transactions, Ids]:
        """Return transactions, and where among them each vertex's `place`-th is, or -1 if it has been deleted."""
