"""A database graph as arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tspmg_neo4j.arrays import Ids, Offsets
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.result import ReadReport


@dataclass(frozen=True, eq=False)
class Graph:
    """A directed graph in which every vertex holds at least one transaction. The arrays may be read-only."""

    names: pa.LargeStringArray  # vertex → its name
    edge_offsets: Offsets  # vertex → its stretch of `edge_targets`
    edge_targets: Ids  # ascending and distinct for each source, and never the source itself
    transaction_offsets: Offsets  # vertex → its stretch of `transactions`
    transactions: Transactions
    read: ReadReport

    @property
    def sizes(self) -> Offsets:
        """The number of transactions at each vertex."""
        return np.diff(self.transaction_offsets)
