"""A database graph as arrays."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tspmg_neo4j.arrays import Ids, Offsets
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.result import ReadReport

if TYPE_CHECKING:
    import pandas as pd

FilePath = str | PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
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

    def __repr__(self) -> str:
        return (
            f"Graph(vertices={len(self.names)}, edges={len(self.edge_targets)}, "
            f"transactions={len(self.transactions)}, items={len(self.transactions.items)})"
        )

    @staticmethod
    def from_frames(edges: Any, transactions: Any, *, monitor: Monitor | None = None, **options: Any) -> Graph:
        """Read pandas frames or Arrow tables. The options are those of `FrameOptions`.

        `edges` has the columns `source, target`. `transactions` has `vertex, items`, where the items are a list or
        text joined by `|`, or has the long form `vertex, transaction, item`.
        """
        from tspmg_neo4j.graph.options import FrameOptions
        from tspmg_neo4j.graph.reading import read_frames

        return read_frames(edges, transactions, FrameOptions.parse(options), monitor or Monitor())

    @staticmethod
    def from_files(edges: FilePath, transactions: FilePath, *, monitor: Monitor | None = None, **options: Any) -> Graph:
        """Read CSV, TSV, JSON Lines or Parquet files with the columns of `from_frames`, and `FileOptions`.

        Text may be gzipped, and the edges may be a bare list with `#` comments, as SNAP publishes them.
        """
        from tspmg_neo4j.graph.options import FileOptions
        from tspmg_neo4j.graph.reading import read_files

        return read_files(_path(edges), _path(transactions), FileOptions.parse(options), monitor or Monitor())

    @staticmethod
    def from_networkx(
        network: Any,
        *,
        transactions_property: str = "transactions",
        items_property: str | None = None,
        separator: str = "|",
        orientation: str | None = None,
    ) -> Graph:
        """Read a NetworkX graph whose nodes hold a list of transactions, or a single one in `items_property`.

        A vertex is named `str(node)`. The edges of an undirected graph point both ways.
        """
        from tspmg_neo4j.graph.frames import networkx_frames

        frames = networkx_frames(network, items_property or transactions_property, single=bool(items_property))
        orientation = orientation if network.is_directed() else "UNDIRECTED"
        return Graph.from_frames(*frames, separator=separator, orientation=orientation)

    def to_frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the edges and the transactions as `from_frames` takes them, with the items as text."""
        from tspmg_neo4j.graph.codec import encode

        vertices = np.arange(len(self.names))
        sources, owners = (self.names.take(vertices.repeat(n)) for n in (np.diff(self.edge_offsets), self.sizes))
        edges = pa.table({"source": sources, "target": self.names.take(self.edge_targets)})
        return edges.to_pandas(), pa.table({"vertex": owners, "items": encode(self.transactions)}).to_pandas()

    def save(self, path: FilePath) -> None:
        """Write the graph to one file, whole or not at all. Only a saved graph is ever overwritten."""
        from tspmg_neo4j.graph.saved import save_graph

        save_graph(self, _path(path))

    @staticmethod
    def open(path: FilePath) -> Graph:
        """Map a file written by `save` into memory, after checking it."""
        from tspmg_neo4j.graph.saved import open_graph

        return open_graph(_path(path))


def _path(path: FilePath) -> Path:
    if not isinstance(path, str | PathLike):
        raise TspmgError(f"Expected the path of a file, not a {type(path).__name__}. Graph.from_frames takes frames.")
    return Path(path).expanduser()
