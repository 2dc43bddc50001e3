"""The public `Graph`: a graph's arrays, with the ways to read and write them."""

from __future__ import annotations

from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

import pyarrow as pa

from tspmg_neo4j.answers import Origin
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.codec import encode
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.saved import open_graph, save_graph
from tspmg_neo4j.keywords import FileKeywords, FrameKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.options import FileOptions, FrameOptions

if TYPE_CHECKING:
    import pandas as pd

FilePath = str | PathLike[str]


class Graph(GraphData):
    """A directed graph in memory, in which every vertex holds transactions. `read` counts what was set aside."""

    def __repr__(self) -> str:
        read = self.read
        return (
            f"Graph(vertices={read.vertices}, edges={read.edges}, transactions={read.transactions}, items={read.items})"
        )

    @staticmethod
    def of(data: GraphData, description: str = "") -> Graph:
        """Wrap arrays. With a `description` of their source, they count as read just now."""
        origin = Origin.now(description) if description else data.origin
        return replace(Graph(*(getattr(data, field.name) for field in fields(data))), origin=origin)

    @staticmethod
    def from_frames(
        edges: Any, transactions: Any, *, monitor: Monitor | None = None, **options: Unpack[FrameKeywords]
    ) -> Graph:
        """Read pandas frames or Arrow tables. The options are those of `FrameOptions`.

        `edges` has the columns `source, target`. `transactions` has `vertex, items`, where the items are a list or
        text joined by `|`, or has the long form `vertex, transaction, item`.
        """
        from tspmg_neo4j.reading.tables import read_frames  # this imports pandas, which a saved graph does without

        return Graph.of(
            read_frames(edges, transactions, FrameOptions.parse(options), monitor or Monitor()), "two tables"
        )

    @staticmethod
    def from_files(
        edges: FilePath, transactions: FilePath, *, monitor: Monitor | None = None, **options: Unpack[FileKeywords]
    ) -> Graph:
        """Read CSV, TSV, JSON Lines or Parquet files with the columns of `from_frames`, and `FileOptions`.

        Text may be gzipped, and the edges may be a bare list with `#` comments, as SNAP publishes them.
        """
        from tspmg_neo4j.reading.tables import read_files

        paths = _path(edges), _path(transactions)
        data = read_files(*paths, FileOptions.parse(options), monitor or Monitor())
        return Graph.of(data, f"the files {paths[0].name} and {paths[1].name}")

    @staticmethod
    def from_networkx(
        network: Any,
        *,
        transactions_property: str = "transactions",
        items_property: str | None = None,
        separator: str = "|",
        orientation: Literal["NATURAL", "REVERSE", "UNDIRECTED"] | None = None,
    ) -> Graph:
        """Read a NetworkX graph whose nodes hold a list of transactions, or a single one in `items_property`.

        A vertex is named `str(node)`. The edges of an undirected graph point both ways.
        """
        from tspmg_neo4j.reading.frames import networkx_frames

        frames = networkx_frames(network, items_property or transactions_property, single=bool(items_property))
        orientation = orientation if network.is_directed() else "UNDIRECTED"
        return Graph.from_frames(*frames, separator=separator, orientation=orientation)

    def to_frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the edges and the transactions as `from_frames` takes them, with the items as text."""
        (hop,), owners = self.edges, self.names.take(self.owners)
        edges = pa.table({"source": self.names.take(hop.sources), "target": self.names.take(hop.targets)})
        return edges.to_pandas(), pa.table({"vertex": owners, "items": encode(self.transactions)}).to_pandas()

    def save(self, path: FilePath) -> None:
        """Write the graph to one file, whole or not at all. Only a saved graph is ever overwritten."""
        save_graph(self, _path(path))

    @staticmethod
    def open(path: FilePath) -> Graph:
        """Map a file written by `save` into memory, after checking it."""
        return Graph.of(open_graph(_path(path)))


def _path(path: FilePath) -> Path:
    if not isinstance(path, str | PathLike):
        raise TspmgError(f"Expected the path of a file, not a {type(path).__name__}. Graph.from_frames takes frames.")
    return Path(path).expanduser()
