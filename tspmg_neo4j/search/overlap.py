"""How much of two graphs is the same, which bounds how much any pattern's frequency can differ between them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from tspmg_neo4j.answers import Weighting
from tspmg_neo4j.graph.columns import Coded, united
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.edges import Edges
from tspmg_neo4j.runtime.arrays import Array, Floats, Offsets, each_once, offsets_of
from tspmg_neo4j.runtime.tolerances import EQUAL

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def common_numbers(names: Sequence[pa.Array]) -> tuple[pa.Array, list[Array]]:
    """Return the names that are in any of some lists of distinct names, and each list's places among them."""
    if all(own is names[0] for own in names):
        return names[0], [np.arange(len(own)) for own in names]
    return united([Coded(own, np.arange(len(own), dtype=np.int32)) for own in names])


def differing_weight(one: GraphData, other: GraphData, length: int, weighting: Weighting) -> float:
    """Bound the weight of the sequences of either graph that the other lacks. Times and keys are not compared.

    It is the weight of a graph's walks, less that of those whose edges and vertices the other graph has too.
    """
    graphs = (one, other)
    vertices, vertex_numbers = common_numbers([graph.identities for graph in graphs])
    items, item_numbers = common_numbers([graph.transactions.items for graph in graphs])
    item_hashes = np.random.default_rng(0).integers(2**64, size=len(items), dtype=np.uint64)
    old, new = (
        _Aligned(graph, length, weighting, numbers, len(vertices), item_hashes[own_items])
        for graph, numbers, own_items in zip(graphs, vertex_numbers, item_numbers, strict=True)
    )
    common_hops = each_once(csr_array.minimum, old.hops, new.hops)
    common_weights = [old.weights[at] * (old.contents[at] == new.contents[at]) for at in range(length + 1)]
    most = max(_walks(old.hops, old.weights), _walks(new.hops, new.weights))
    return most * (1 + EQUAL) - _walks(common_hops, common_weights)


class _Aligned:
    """A graph whose vertices are numbered like those of another."""

    def __init__(
        self, graph: GraphData, length: int, weighting: Weighting, numbers: Array, count: int, item_hashes: Array
    ) -> None:
        self._numbers = numbers
        self._count = count
        table = graph.transactions
        hashes = _sums(item_hashes[table.members], table.offsets) + _MIXER
        hashes = (hashes ^ (hashes >> np.uint64(32))) * _MIXER  # or items could move between transactions unseen
        sizes = graph.sizes(length)
        self.hops = each_once(self._matrix, graph.hops(length))
        self.contents = each_once(lambda held: self._spread(_sums(hashes, held)), graph.held(length))
        self.weights = [self._spread(1.0 * (own > 0 if weighting == "paths" else own)) for own in sizes]

    def _matrix(self, edges: Edges) -> csr_array:
        weights = edges.weights if len(edges.weights) else np.ones(len(edges.targets))
        return csr_array((weights, (self._numbers[edges.sources], self._numbers[edges.targets])), (self._count,) * 2)

    def _spread(self, by_vertex: Array) -> Array:
        spread = np.zeros(self._count, by_vertex.dtype)
        spread[self._numbers] = by_vertex
        return spread


def _sums(hashes: Array, offsets: Offsets) -> Array:
    """Return the sum of each stretch, modulo 2^64."""
    return np.diff(offsets_of(hashes.view(np.int64))[offsets]).view(np.uint64)


def _walks(hops: Sequence[csr_array], weights: Sequence[Floats]) -> float:
    flow = weights[-1]
    for hop, own in zip(hops[::-1], weights[-2::-1], strict=True):
        flow = own * (hop @ flow)
    return float(flow.sum())
