"""The one node through which most of a pattern's support passes: a vertex, or a node inside a hop."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tspmg_neo4j.counting.carriers import Carriers
from tspmg_neo4j.counting.counters import walk_paths
from tspmg_neo4j.counting.edges import EdgePaths
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.edges import pair_keys
from tspmg_neo4j.options.mining import SequenceOptions
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.shares import shares_of, top_vertices
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.runtime.tolerances import rounded

_ALL = 2**56  # paths


class TopNode(NamedTuple):
    name: str
    share: float
    position: int | None  # at which it mostly stands. `None` if a hop passes through it


class _Edges(NamedTuple):
    """The edges of one hop that carry a pattern, in ascending order."""

    sources: Array
    targets: Array
    shares: Floats  # of the support


class TopNodes:
    """Traces each pattern once."""

    def __init__(self, builder: RowBuilder, options: SequenceOptions) -> None:
        self._options = options
        self._builder = builder
        self._evidence = builder.evidence
        self._walks: EdgePaths | None = None
        self._known: dict[tuple[int, ...], TopNode] = {}

    def of(self, patterns: Ids) -> list[TopNode]:
        keys = list(map(tuple, patterns.tolist()))
        fresh = [key for key in keys if key not in self._known]
        if fresh:
            counter = self._builder.counter
            carriers = counter.carriers(self._builder.catalogue.distinct(np.array(fresh))[0])
            self._known.update(zip(fresh, counter.trace(partial(self._trace, carriers), fresh), strict=True))
        return [self._known[key] for key in keys]

    def _trace(self, carriers: Carriers, pattern: tuple[int, ...]) -> TopNode:
        identities = self._evidence.identities
        counts = carriers.counts([self._builder.catalogue.itemsets[number] for number in pattern])
        weights = carriers.weights(counts, len(identities))
        shares = shares_of(weights)
        (top,) = top_vertices(shares, identities, 1)
        vertex = TopNode(self._evidence.name(top), float(shares[top]), int(weights[:, top].argmax()))
        graph = self._evidence.graph
        if graph is None or graph.passages is None:
            return vertex
        listed = self._evidence.sample or graph.transactions.bound_by(self._options.rules)
        edges = _edges_of_paths(carriers, counts) if listed else self._edges_of_walks(graph, carriers, pattern)
        passed = np.max([graph.passages.through(hop, *own) for hop, own in enumerate(edges)], axis=0)
        passed[: len(shares)] += shares
        passed = rounded(np.minimum(passed, 1))
        if passed.max() <= vertex.share:
            return vertex
        names = pa.concat_arrays([graph.names, graph.passages.names])
        (top,) = top_vertices(passed, names, 1)
        stands = top < len(shares) and shares[top] > 0
        return TopNode(names[top].as_py(), float(passed[top]), int(weights[:, top].argmax()) if stands else None)

    def _edges_of_walks(self, graph: GraphData, carriers: Carriers, pattern: tuple[int, ...]) -> Iterator[_Edges]:
        """The paths may be too many to list. Walks that revisit a vertex count too, which moves a share but little."""
        if self._walks is None:
            self._walks = walk_paths(graph, len(pattern) - 1, self._options.weighting)
        counts = []
        for position, number in enumerate(pattern):
            holding = carriers.holding.transactions(position, self._builder.catalogue.itemsets[number])
            counts.append(np.bincount(graph.owners[holding], minlength=len(graph.names)))
        own = self._walks.weighted(counts)
        before = self._walks.sweep(own)
        after = self._walks.sweep(own, backward=True)
        for hop, edges in enumerate(graph.hops(len(pattern) - 1)):
            sources = edges.sources
            weights = (before[hop] * own[hop])[sources] * (own[hop + 1] * after[hop + 1])[edges.targets]
            if len(edges.weights):
                weights *= edges.weights
            carrying = weights > 0
            yield _Edges(sources[carrying], edges.targets[carrying], weights[carrying] / weights.sum())


def _edges_of_paths(carriers: Carriers, counts: list[Array]) -> Iterator[_Edges]:
    """For a counter that holds its sequences, or its one hop, as a list."""
    paths, weights = carriers.paths(counts, _ALL)
    for sources, targets in pairwise(paths):
        _, firsts, places = np.unique(pair_keys(sources, targets), return_index=True, return_inverse=True)
        yield _Edges(sources[firsts], targets[firsts], np.bincount(places, weights) / weights.sum())
