"""A graph in memory as the sampler's source."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from tspmg_neo4j.graph.data import Edges, GraphData
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.options.mining import Guide
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, each_once
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.sampling.guides import distance_tables, walk_tables
from tspmg_neo4j.sampling.source import Choices

_PAGE = 4096  # vertices whose running sums stay in the processor's cache


class GraphSource:
    """The `WalkSource` of a graph in memory. It numbers vertices and transactions as `graph.canonical` does."""

    def __init__(
        self, graph: GraphData, length: int, guide: Guide, clock: Clock | None = None, *, is_canonical: bool = False
    ) -> None:
        self.length, self.guide, self.read, self.origin = length, guide, graph.read, graph.origin
        self.repeats = graph.repeats
        with (clock or Clock()).stage("degrees", len(graph.names)) as advance:
            self.graph = graph = graph if is_canonical else graph.canonical
            self._hops, self._offsets = each_once(_matrix, graph.hops(length)), graph.held(length)
            self._numbers: Sequence[Array | None] = [None] * (length + 1)
            own = [sizes if guide == "sequences" else sizes > 0 for sizes in graph.sizes(length)]
            tables = walk_tables(self._hops, own)
            self._steer(distance_tables(self._hops, tables, advance) if guide == "distance" and length > 1 else tables)

    def restricted(self, holding: Sequence[Array | None], own: Sequence[Array]) -> Self:
        """Return a source that draws only the transactions `holding` at each position, and by `own` weights."""
        source = copy(self)
        source._numbers = holding
        source._offsets = tuple(
            offsets if numbers is None else np.searchsorted(numbers, offsets)
            for numbers, offsets in zip(holding, self._offsets, strict=True)
        )
        source._steer(walk_tables(self._hops, own))
        return source

    def _steer(self, tables: Floats) -> None:
        self.tables, self.page_totals = tables, np.add.reduceat(tables[-1], np.arange(0, tables.shape[1], _PAGE))

    def starts(self, pages: Ids, hops: int) -> Iterator[Choices]:
        for page in pages:
            vertices = np.arange(page * _PAGE, min((page + 1) * _PAGE, self.tables.shape[1]), dtype=np.int32)
            yield Choices(np.array([0, len(vertices)]), self.tables[hops, vertices], vertices.take)

    def steps(self, vertices: Ids, hops: int) -> Iterator[Choices]:
        for first in range(0, len(vertices), _PAGE):
            lists = self._hops[-1 - hops][vertices[first : first + _PAGE]]
            yield Choices(lists.indptr, self.tables[hops].take(lists.indices), lists.indices.take)

    def sizes(self, paths: Ids, first: int = 0) -> Ids:
        sizes = each_once(lambda offsets: np.diff(offsets).astype(np.int32), self._offsets[first : first + len(paths)])
        return np.stack([at[vertices] for at, vertices in zip(sizes, paths, strict=True)])

    def fetch(self, paths: Ids, places: Ids, first: int = 0) -> tuple[Transactions, Ids]:
        found = places.copy()
        for position, vertices in enumerate(paths):
            found[position] += self._offsets[first + position].astype(np.int32)[vertices]
            if (numbers := self._numbers[first + position]) is not None:
                found[position] = numbers[found[position]]
        return self.graph.transactions, found

    def identities(self) -> pa.Array:
        return self.graph.identities


def _matrix(edges: Edges) -> csr_array:
    vertices, offsets = (
        len(edges.offsets) - 1,
        edges.offsets.astype(np.int32 if len(edges.targets) < 2**31 else np.int64),
    )
    return csr_array((np.ones(offsets[-1], np.int8), edges.targets, offsets), (vertices, vertices))
