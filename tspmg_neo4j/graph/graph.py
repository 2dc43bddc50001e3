"""A database graph as arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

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

    @staticmethod
    def from_frames(edges: Any, transactions: Any, **options: Any) -> Graph:
        """Read pandas frames or Arrow tables with the columns `source, target` and `vertex, items`."""
        from tspmg_neo4j.graph.options import FrameOptions
        from tspmg_neo4j.graph.tables import read_graph

        return read_graph(pa.table(edges), pa.table(transactions), FrameOptions.parse(options))

    @staticmethod
    def from_files(edges: Any, transactions: Any, *, monitor: Any = None, **options: Any) -> Graph:
        """Read CSV or Parquet files with the columns `source, target` and `vertex, items`."""
        from pyarrow import csv, parquet

        text = csv.ConvertOptions(column_types=dict.fromkeys(["source", "target", "vertex", "items"], pa.string()))
        tables = [
            parquet.read_table(path) if str(path).endswith(".parquet") else csv.read_csv(path, convert_options=text)
            for path in (edges, transactions)
        ]
        return Graph.from_frames(*tables, **options)
