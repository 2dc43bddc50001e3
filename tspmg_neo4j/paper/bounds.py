"""The paper's bounds on the sample size (Theorems 6 to 8), and ours to hold against them."""

import heapq
import math

import numpy as np

from tspmg_neo4j.errors import TooLargeError, TspmgError
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.questions.estimate import estimate
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.sampling.memory import GraphSource
from tspmg_neo4j.sampling.sizes import union_exponent

_MOST_PREFIXES = 1_000_000


def paper_a(graph: GraphData, length: int) -> float:
    """Return Theorem 6's a: the mean number of sequences on a path of `length` hops, over the largest."""
    if _in_memory(graph).positions:
        raise TspmgError("The paper defines a for one kind of vertex and edge, and this graph has named positions.")
    if graph.weighted:
        raise TspmgError("The paper defines a for edges without weights, and this graph has some.")
    counts = estimate(graph, length)
    if not counts.counts_exact:
        raise TooLargeError(f"The paths of {length} hops cannot be counted, so a is not known.")
    if not counts.paths or not counts.sequences:
        raise TspmgError(f"The graph has no path of length {length}.")
    return min(1.0, counts.sequences / counts.paths / _most_sequences(graph, length))


def theorem6_probability(epsilon: float, samples: int, a: float) -> float:
    """Bound the chance that one pattern's estimate errs by `epsilon` or more: 2 exp(−ε² a m / 3), at most 1."""
    _check_shares(epsilon=epsilon, a=a)
    _check_counts(0, samples=samples)
    return min(1.0, 2 * math.exp(-(epsilon**2) * a * samples / 3))


def theorem7_samples(epsilon: float, delta: float, a: float, patterns: int) -> int:
    """Return 12 ln(2|Q| / δ) / (ε² a), which keeps the errors of |Q| `patterns` below `epsilon` / 2."""
    _check_shares(epsilon=epsilon, delta=delta, a=a)
    _check_counts(1, patterns=patterns)
    return math.ceil(12 * (math.log(2 * patterns) - math.log(delta)) / (epsilon**2 * a))


def theorem8_samples(epsilon: float, delta: float, a: float, items: int, length: int) -> int:
    """Return (12 |I| (l + 1) + 12) ln(2 / δ) / (ε² a), for a graph with |I| `items`."""
    _check_shares(epsilon=epsilon, delta=delta, a=a)
    _check_counts(0, items=items, length=length)
    return math.ceil((12 * items * (length + 1) + 12) * math.log(2 / delta) / (epsilon**2 * a))


def hoeffding_samples(graph: GraphData, length: int, epsilon: float, delta: float = 0.05) -> int:
    """Return 2 ln(2Q / δ) / ε², the walks that `mine` keeps for `epsilon` by default, whatever its limit."""
    _check_shares(epsilon=epsilon, delta=delta)
    asked = MineOptions.parse({"length": length})
    source = GraphSource(_in_memory(graph), asked.length, "sequences")
    return math.ceil(2 * union_exponent(source, delta, Clock()) / epsilon**2)


def _check_shares(**shares: float) -> None:
    for name, value in shares.items():
        if not 1e-100 <= value <= 1:
            raise TspmgError(f"{name}={value!r} is not allowed: it must be between 1e-100 and 1.")


def _check_counts(least: int, **counts: int) -> None:
    for name, value in counts.items():
        if value < least:
            raise TspmgError(f"{name}={value!r} is not allowed: it must be at least {least}.")


def _in_memory(graph: GraphData) -> GraphData:
    if not isinstance(graph, GraphData):
        raise TspmgError(f"Expected a Graph, not {type(graph).__name__}. A view gives one with project().")
    return graph


def _most_sequences(graph: GraphData, length: int) -> float:
    """Return the most sequences on any simple path, by a best-first search that the best walks bound."""
    sizes = graph.sizes(0)[0].astype(float)
    edges = graph.edges[0]
    best = [sizes]  # hops → vertex → the most sequences on a walk that starts there
    for _ in range(length):
        onward = np.zeros(len(sizes))
        np.maximum.at(onward, edges.sources, best[-1][edges.targets])
        best.append(sizes * onward)
    # Among equal bounds the longest prefix comes first, or ties would be searched breadth first.
    heap: list[tuple[float, int, tuple[int, ...]]] = [(-bound, length, (v,)) for v, bound in enumerate(best[length])]
    heapq.heapify(heap)
    pushed = 0
    while pushed < _MOST_PREFIXES:
        bound, hops, path = heapq.heappop(heap)
        if not hops:
            return float(-bound)
        so_far = sizes[list(path)].prod()
        for vertex in edges.targets[edges.offsets[path[-1]] : edges.offsets[path[-1] + 1]].tolist():
            if vertex not in path:
                heapq.heappush(heap, (-so_far * best[hops - 1][vertex], hops - 1, (*path, vertex)))
                pushed += 1
    raise TooLargeError(f"The path of {length} hops with the most sequences is too hard to find, so a is not known.")
