"""What a question is answered from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tspmg_neo4j.answers import Origin, ReadReport
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.sampling.sample import Sample


@dataclass(frozen=True, eq=False)
class Evidence:
    """One graph, ready to be asked: counted exactly, or as a sample."""

    counter: Counter
    transactions: Transactions
    read: ReadReport
    origin: Origin
    graph: GraphData | None  # if it is in memory, numbered as the counter numbers it
    executor: Executor
    sample: Sample | None = None
    beam: bool = False
    whole: GraphData | None = None  # the graph before it was cut to its spans of time, if it is in memory

    @property
    def items(self) -> pa.Array:
        """The names of the counter's item ids."""
        return self.transactions.items

    @property
    def identities(self) -> pa.Array:
        """As in `GraphData`, for the counter's vertices."""
        if self.graph is not None:
            return self.graph.identities
        assert self.sample is not None
        return self.sample.identities

    def name(self, vertex: int) -> str:
        names = self.identities if self.graph is None else self.graph.names
        return names[vertex].as_py()

    def has_mirrors(self, options: MineOptions) -> bool:
        """Tell whether a pattern's mirror image says much the same. Under an order of time, it does not."""
        return not options.time_order and (self.graph is None or self.graph.symmetric)

    @property
    def total(self) -> Any:
        """The weight of all sequences, as it is reported."""
        if self.sample:
            return self.sample.total
        return self.counter.arithmetic.comparable(np.array(self.counter.total)).item()
