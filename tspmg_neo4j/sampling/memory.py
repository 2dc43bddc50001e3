"""A graph in memory as the sampler's source."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from tspmg_neo4j.counting.counters import check_scale
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.edges import Edges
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
        check_scale(graph, length)
        self.length = length
        self.guide = guide
        self.read = graph.read
        self.origin = graph.origin
        self.repeats = graph.repeats
        with (clock or Clock()).stage("degrees", len(graph.names)) as advance:
            self.graph = graph if is_canonical else graph.canonical
            self._hops = each_once(_matrix, self.graph.hops(length))
            self._offsets = self.graph.held(length)
            self._numbers: Sequence[Array | None] = [None] * (length + 1)
            sizes = self.graph.sizes(length)
            own = sizes if guide == "sequences" else [size > 0 for size in sizes]
            if guide == "distance":
                self._steer(distance_tables(each_once(_unweighted, self._hops), own, advance))
            else:
                self._steer(walk_tables(self._hops, own))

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

    def starts(self, pages: Ids, hops: int) -> Iterator[Choices]:
        for page in pages:
            vertices = np.arange(page * _PAGE, min((page + 1) * _PAGE, self.tables.shape[1]), dtype=np.int32)
            yield Choices(np.array([0, len(vertices)]), self.tables[hops, vertices], vertices.take)

    def steps(self, vertices: Ids, hops: int) -> Iterator[Choices]:
        hop = self._hops[-1 - hops]
        for first in range(0, len(vertices), _PAGE):
            lists = hop[vertices[first : first + _PAGE]]
            weights = lists.data if _has_weights(hop) else None
            yield Choices(lists.indptr, self.tables[hops].take(lists.indices), lists.indices.take, weights)

    def sizes(self, paths: Ids, first: int = 0) -> Ids:
        offsets = self._offsets[first : first + len(paths)]
        sizes = each_once(lambda at: np.diff(at).astype(np.int32), offsets)
        return np.stack([at[vertices] for at, vertices in zip(sizes, paths, strict=True)])

    def fetch(self, paths: Ids, places: Ids, first: int = 0) -> tuple[Transactions, Ids]:
        found = places.copy()
        for position, vertices in enumerate(paths):
            found[position] += self._offsets[first + position].astype(np.int32)[vertices]
            numbers = self._numbers[first + position]
            if numbers is not None:
                found[position] = numbers[found[position]]
        return self.graph.transactions, found

    def identities(self) -> pa.Array:
        return self.graph.identities

    def _steer(self, tables: Floats) -> None:
        self.tables = tables
        self.page_totals = np.add.reduceat(tables[-1], np.arange(0, tables.shape[1], _PAGE))


def without_weights(graph: GraphData) -> GraphData:
    """Return the graph in which every edge weighs 1."""
    if not graph.weighted:
        return graph
    return replace(graph, edges=tuple(each_once(lambda hop: Edges(hop.offsets, hop.targets), graph.edges)))


def _matrix(edges: Edges) -> csr_array:
    """Return a matrix of the weights, or of one-byte ones if there are none."""
    vertices = len(edges.offsets) - 1
    offsets = edges.offsets.astype(np.int32 if len(edges.targets) < 2**31 else np.int64)
    values = edges.weights if len(edges.weights) else np.ones(offsets[-1], np.int8)
    return csr_array((values, edges.targets, offsets), (vertices, vertices))


def _has_weights(hop: csr_array) -> bool:
    return hop.dtype == np.float64


def _unweighted(hop: csr_array) -> csr_array:
    return hop.astype(bool)
