"""What the questions about named patterns ask of a graph, be the answers exact or estimated."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, TypeVar

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import check_items
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.patterns import numbered_itemsets
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Floats, Ids
from tspmg_neo4j.runtime.executor import Executor

Found = TypeVar("Found")


class Tracer(ABC):
    """Traces `patterns` through `graph`, by whose numbers it names vertices and transactions."""

    exact: ClassVar[bool]

    def __init__(self, run: Run, executor: Executor, graph: GraphData, patterns: Sequence[Pattern]) -> None:
        self.run = run
        self.executor = executor
        self.graph = graph
        self.patterns = patterns
        names = list(dict.fromkeys(itemset for pattern in patterns for itemset in pattern))
        numbered = zip(names, numbered_itemsets(names, graph.transactions.items), strict=True)
        self.itemsets = {name: itemset for name, itemset in numbered if -1 not in itemset}  # those that the graph has

    def numbered(self, pattern: Pattern) -> list[Itemset] | None:
        """Return a pattern's item ids, or `None` if the graph lacks one of its items."""
        if not all(name in self.itemsets for name in pattern):
            return None
        return [self.itemsets[name] for name in pattern]

    def require_items(self) -> None:
        """Refuse a pattern with an item that the graph lacks."""
        names = [name for pattern in self.patterns for itemset in pattern for name in itemset]
        check_items(names, [self.graph], [self.graph.transactions.items])

    @abstractmethod
    def table(self) -> RowTable:
        """Return the figures of each pattern."""

    @abstractmethod
    def result(self, table: RowTable) -> Result:
        """Return a table as a result that says how it was reached."""

    @abstractmethod
    def each(self, stage: str, function: Callable[[Pattern], Found]) -> list[Found]:
        """Call a function that uses `vertex_weights`, for each pattern."""

    @abstractmethod
    def vertex_weights(self, pattern: Pattern) -> Floats:
        """Return [position, vertex] → the support on the paths that have the vertex there."""

    @abstractmethod
    def count_paths(self, pattern: Pattern) -> int | None:
        """Return the number of distinct paths that carry a pattern, if it can be known."""

    @abstractmethod
    def examples(self, pattern: Pattern, weights: Floats, most: int) -> list[Ids]:
        """Return sequences that carry a pattern, on different paths, through the vertices with the most `weights`."""

    @abstractmethod
    def path_counter(self) -> Counter:
        """Return a counter that lists paths. Unless the tracer is exact, it counts walks too, so it gives bounds."""
