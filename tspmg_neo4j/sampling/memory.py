"""A `Graph` as the sampler's source."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.arrays import Ids
from tspmg_neo4j.graph.graph import Graph
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import Guide
from tspmg_neo4j.sampling.guides import guide_tables
from tspmg_neo4j.sampling.source import Choices

_BATCH = 4096  # vertices whose running sums stay in the processor's cache


class GraphSource:
    """The `Source` of a graph in memory."""

    def __init__(self, graph: Graph, length: int, guide: Guide, monitor: Monitor | None = None) -> None:
        self.length, self.guide, self.read = length, guide, graph.read
        self._graph, self._sizes = graph, graph.sizes.astype(np.int32)
        count = len(self._sizes)
        offsets = graph.edge_offsets.astype(np.int32 if len(graph.edge_targets) < 2**31 else np.int64)
        self._adjacency = csr_array((np.ones(offsets[-1], np.int8), graph.edge_targets, offsets), (count, count))
        self.tables = guide_tables(self._adjacency, self._sizes, length, guide, monitor or Monitor())
        self.page_totals = np.add.reduceat(self.tables[length], np.arange(0, count, _BATCH))

    def starts(self, pages: Ids, hops: int) -> Iterator[Choices]:
        for page in pages:
            vertices = np.arange(page * _BATCH, min((page + 1) * _BATCH, len(self._sizes)), dtype=np.int32)
            yield Choices(np.array([0, len(vertices)]), self.tables[hops, vertices], vertices.take)

    def steps(self, vertices: Ids, hops: int) -> Iterator[Choices]:
        for first in range(0, len(vertices), _BATCH):
            rows = self._adjacency[vertices[first : first + _BATCH]]
            yield Choices(rows.indptr, self.tables[hops].take(rows.indices), rows.indices.take)

    def sizes(self, vertices: Ids) -> Ids:
        return self._sizes[vertices]

    def fetch(self, vertices: Ids, places: Ids) -> tuple[Transactions, Ids]:
        return self._graph.transactions, self._graph.transaction_offsets.astype(np.int32)[vertices] + places
