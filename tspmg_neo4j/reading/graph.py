"""The public `Graph`: a graph's arrays, with the ways to read and write them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from os import PathLike
from typing import Any, Unpack

from tspmg_neo4j.answers import Origin
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.saved import open_graph, save_graph
from tspmg_neo4j.keywords import FileKeywords, FrameKeywords, ReadKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.formats.paths import file_path
from tspmg_neo4j.reading.options import FileOptions, FrameOptions, ReadOptions

FilePath = str | PathLike[str]
Files = FilePath | Sequence[FilePath | Sequence[FilePath]]
_COUNTS = ("vertices", "edges", "transactions", "items")


class Graph(GraphData):
    """A directed graph in memory, in which every vertex holds transactions. `read` counts what was set aside."""

    def __repr__(self) -> str:
        counts = ", ".join(f"{name}={getattr(self.read, name)}" for name in _COUNTS)
        return f"Graph({counts}, positions={self.positions})" if self.positions else f"Graph({counts})"

    @staticmethod
    def of(data: GraphData, description: str = "") -> Graph:
        """Wrap arrays. With a `description` of their source, they count as read just now."""
        origin = replace(data.origin, weighted=data.weighted)
        if description:
            origin = replace(origin, description=description, read_at=Origin.now(description).read_at)
        return replace(Graph(*(getattr(data, field.name) for field in fields(data))), origin=origin)

    @staticmethod
    def from_frames(
        edges: Any,
        transactions: Any = None,
        *,
        positions: Mapping[str, str] | None = None,
        monitor: Monitor | None = None,
        **options: Unpack[FrameKeywords],
    ) -> Graph:
        """Read pandas frames, Arrow tables or dicts of columns. The options are those of `FrameOptions`.

        `edges` has the columns `source, target`. `transactions` has `vertex, items`, where the items are a list or
        text joined by `|`, or has the long form `vertex, transaction, item`. A list of frames is one table. A single
        table has a row for each transaction, with its `vertex`, its `items` and the `target` or targets of its vertex.

        `positions` maps the name of each position of a path to the kind of its vertices. `edges` is then a list with a
        table for each hop, and `transactions` one with a table for each position.

        >>> tspmg.Graph.from_frames(
        ...     [{"source": [1], "target": [1]}],
        ...     [{"vertex": [1], "items": ["plan=pro"]}, {"vertex": [1], "items": ["tea|milk"]}],
        ...     positions={"buyer": "Customer", "order": "Order"},
        ... )
        Graph(vertices=2, edges=1, transactions=2, items=3, positions=('buyer', 'order'))
        """
        from tspmg_neo4j.reading import assembly, sources  # they import pandas, which a saved graph does without
        from tspmg_neo4j.reading.formats import frames

        chosen = FrameOptions.parse(frames.with_remembered(options, edges, transactions))
        positions = frames.positions_of(transactions, positions)
        hops, tables = sources.frame_sources(edges, transactions, positions)
        data = assembly.read_tables(hops, tables, positions, chosen, monitor or Monitor())
        return Graph.of(data, "tables in memory")

    @staticmethod
    def from_files(
        edges: Files,
        transactions: Files | None = None,
        *,
        positions: Mapping[str, str] | None = None,
        monitor: Monitor | None = None,
        **options: Unpack[FileKeywords],
    ) -> Graph:
        """Read files as `from_frames` reads frames, by `FileOptions`. A list or a glob of files is one table.

        The formats are CSV, TSV, bare lists of edges, JSON, JSON Lines, Parquet, Excel, GraphML, GEXF, GML, Pajek and
        Matrix Market. Text may be gzipped.

        >>> tspmg.Graph.from_files("edges.csv", "transactions.csv").origin.description
        'the files edges.csv and transactions.csv'
        """
        from tspmg_neo4j.reading import assembly, sources

        chosen = FileOptions.parse(options)
        hops, tables = sources.file_sources(edges, transactions, positions, chosen)
        data = assembly.read_tables(hops, tables, positions, chosen, monitor or Monitor())
        return Graph.of(data, sources.described(hops + tables))

    @staticmethod
    def from_networkx(
        network: Any,
        *,
        transactions_property: str = "transactions",
        items_property: str | None = None,
        monitor: Monitor | None = None,
        **options: Unpack[ReadKeywords],
    ) -> Graph:
        """Read a NetworkX graph whose nodes hold a list of transactions, or a single one in `items_property`.

        A vertex is named `str(node)`. The edges of an undirected graph point both ways. The options are those of
        `ReadOptions`, where `weight_column` names an attribute of the edges.

        >>> import networkx
        >>> friends = networkx.Graph([("ann", "bob")])
        >>> networkx.set_node_attributes(friends, {"ann": ["jazz", "folk"], "bob": ["jazz"]}, "likes")
        >>> tspmg.Graph.from_networkx(friends, items_property="likes")
        Graph(vertices=2, edges=2, transactions=2, items=2)
        """
        from tspmg_neo4j.reading.formats.frames import networkx_edges, networkx_names, networkx_transactions

        chosen = ReadOptions.parse(options)
        names = networkx_names(network)
        attribute = items_property or transactions_property
        transactions = networkx_transactions(network, names, attribute, single=bool(items_property))
        edges = networkx_edges(network, names, chosen.weight_column)
        if chosen.weight_column:
            options["weight_column"] = "weight"
        if not network.is_directed():
            options["orientation"] = "UNDIRECTED"
        return Graph.of(Graph.from_frames(edges, transactions, monitor=monitor, **options), "a NetworkX graph")

    def to_frames(self) -> tuple[Any, Any]:
        """Return the edges and the transactions as pandas frames that `from_frames` reads back, with items as text.

        The columns `weight`, `transaction_key` and `time` are there if the graph has any. With positions, each of the
        two is a list of frames. The frames remember their position, their weights and the parents of their items.

        >>> edges, transactions = tspmg.datasets.paper_example().to_frames()
        >>> transactions["items"][0]
        'i1|i2|i3'
        """
        from tspmg_neo4j.reading.formats.frames import frames_of

        self.require_whole("make frames")
        edges, transactions = frames_of(self)
        return (edges, transactions) if self.positions else (edges[0], transactions[0])

    def save(self, path: FilePath) -> None:
        """Write the graph to one file, whole or not at all. Only a saved graph is ever overwritten."""
        self.require_whole("save it")
        save_graph(self, file_path(path))

    @staticmethod
    def open(path: FilePath) -> Graph:
        """Map a file written by `save` into memory, after checking it."""
        return Graph.of(open_graph(file_path(path)))
