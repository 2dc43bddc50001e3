"""A weighted sample of transaction sequences."""

from dataclasses import dataclass

from tspmg_neo4j.arrays import Floats, Ids
from tspmg_neo4j.graph.transactions import Transactions


@dataclass(frozen=True, eq=False)
class Sample:
    """The kept walks. It has no sequences exactly when the graph provably has no path of the length."""

    transactions: Transactions  # holds at least those that were drawn
    sequences: Ids  # [position, walk] → transaction, C-contiguous
    weights: Floats  # walk → the weight of its sequence over the chance of drawing it
    total: float  # the mean weight over all attempts, a dropped walk counting 0
