"""The counter for each method: over a graph's edges, over its listed paths or sequences, or over a sample."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Weighting
from tspmg_neo4j.counting.adjacency import Adjacency, Hop
from tspmg_neo4j.counting.arithmetic import Numbers
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.cycles import Cycles
from tspmg_neo4j.counting.edges import EdgePaths
from tspmg_neo4j.counting.index import TransactionIndex
from tspmg_neo4j.counting.listed import ListedPaths
from tspmg_neo4j.counting.listing import list_paths, list_sequences
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.errors import Option, TooLargeError
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Floats, Ids, Offsets, each_once
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.hashing import distinct_rows
from tspmg_neo4j.runtime.tolerances import all_equal


class NotCountableError(TooLargeError):
    """No formula gives exact supports on this graph at this length, and its paths cannot be listed."""


def walk_paths(graph: GraphData, length: int, weighting: Weighting = "sequences") -> EdgePaths:
    """Return the graph's walks, which include those that revisit a vertex."""
    factors = each_once(lambda sizes: 1 / np.maximum(sizes, 1) ** float(weighting == "paths"), graph.sizes(length))
    return EdgePaths(factors, each_once(lambda edges: Hop.of(Adjacency(*edges)), graph.hops(length)))


def exact_counter(graph: GraphData, length: int, weighting: Weighting, executor: Executor) -> Counter:
    """Return a counter of the graph's simple paths, or raise `NotCountableError` if they cannot be counted exactly."""
    walks = walk_paths(graph, length, weighting)
    paths: Paths | None = _by_formula(walks, graph.sizes(length), executor)
    if paths is None:
        listed = _listed_paths(graph, length, limits.MAX_LISTED_VERTICES // (length + 1), executor)
        paths = ListedPaths.of(listed, np.prod([at[v] for at, v in zip(walks.factors, listed, strict=True)], axis=0))
    return _counter(
        paths, each_once(lambda held: TransactionIndex.of(graph.transactions, held), graph.held(length)), executor
    )


def baseline_counter(graph: GraphData, length: int, weighting: Weighting, executor: Executor) -> Counter:
    """Return a counter over every transaction sequence, listed one by one: the paper's Algorithm 1."""
    most = limits.MAX_BASELINE_SEQUENCES
    try:
        count = exact_counter(graph, length, "sequences", executor).total
    except NotCountableError:
        count = walk_paths(graph, length).walks(graph.sizes(length))
    if count > most:
        refusal = f"The baseline would list about {count:.3g} sequences, and its limit is {most:,}. Use "
        raise TooLargeError(refusal, Option("method", "auto"), " instead.")
    sequences = list_sequences(_listed_paths(graph, length, most, executor), graph.held(length))
    weights = np.ones(sequences.shape[1])
    for factor, numbers in zip(walk_paths(graph, length, weighting).factors, sequences, strict=True):
        weights *= factor[graph.owners[numbers]]
    return _sequence_counter(graph.transactions, sequences, weights, graph.owners, executor)


def sample_counter(table: Transactions, sequences: Ids, weights: Floats, owners: Ids, executor: Executor) -> Counter:
    """Return a counter over weighted sequences. Weights are scaled to whole numbers, so that ties are exact."""
    if 4 * sequences.size < len(table):  # then it pays to leave the others out of every pass
        drawn, places = np.unique(sequences, return_inverse=True)
        table, sequences, owners = table.take(drawn), places.astype(np.int32), owners[drawn]
    weights = np.ones(len(weights)) if all_equal(weights) else np.ceil(weights * (2.0**52 / weights.sum()))
    if 50 * len(table) < len(weights):  # then many sequences are likely to repeat
        once, copies = distinct_rows(sequences.T)
        sequences, weights = sequences.take(once, axis=1), np.bincount(copies, weights).astype(np.float64)
    return _sequence_counter(table, sequences, weights, owners, executor)


def _by_formula(walks: EdgePaths, sizes: Sequence[Offsets], executor: Executor) -> EdgePaths | None:
    """Return the walks with the cycles that matter at their length, or `None` if no formula covers those."""
    if walks.length < 2:
        return walks
    if walks.length <= 3:
        (cycles,) = executor.map(lambda most: Cycles.of(walks.hops, most, executor.halt), [limits.MAX_TRIANGLES])
        return cycles and replace(walks, cycles=cycles if cycles.entries else None)
    stands = np.array(sizes) > 0
    may_return = (np.cumsum(stands, axis=0)[:-2] * stands[2:]).any()
    return walks if not may_return or _acyclic(walks.hops) else None


def _acyclic(hops: Sequence[Hop]) -> bool:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    vertices, distinct = len(hops[0].outward.offsets) - 1, {id(hop): hop.outward for hop in hops}.values()
    matrix = sum(csr_array((np.ones(len(e.vertices)), e.vertices, e.offsets), (vertices, vertices)) for e in distinct)
    return not vertices or connected_components(matrix, connection="strong", return_labels=False) == vertices


def _listed_paths(graph: GraphData, length: int, most: int, executor: Executor) -> Ids:
    hops, stands = each_once(lambda edges: Adjacency(*edges), graph.hops(length)), np.array(graph.sizes(length)) > 0
    ((paths, complete),) = executor.map(lambda most: list_paths(hops, stands, most, executor.halt), [most])
    if not complete:
        cause = f"more than {limits.MAX_TRIANGLES:,} directed triangles" if length == 3 else "cycles"
        raise NotCountableError(f"The graph has {cause}, and its paths of {length} hops are too many to list.")
    return paths


def _sequence_counter(table: Transactions, sequences: Ids, weights: Floats, owners: Ids, executor: Executor) -> Counter:
    index = TransactionIndex.of(table, np.arange(len(table) + 1))
    return _counter(ListedPaths.of(sequences, weights), [index] * len(sequences), executor, owners)


def _counter(
    paths: Paths, indexes: Sequence[TransactionIndex], executor: Executor, owners: Ids | None = None
) -> Counter:
    """Choose the cheapest arithmetic that is exact."""

    def counter(numbers: Numbers) -> Counter:
        return Counter(paths, indexes, executor, numbers, owners)

    walks = paths.walks([index.sizes for index in indexes])
    if not np.isfinite(walks):
        raise TooLargeError(f"The sequences of {paths.length} hops are too many to count. Use a smaller length.")
    if any(each_once(lambda factor: (factor != np.rint(factor)).any(), paths.factors)):
        return counter(Numbers.FRACTIONS)
    if walks < 2**53:
        return counter(Numbers.SMALL)
    # The rough total is off by far less than 2^62, so the wrapped one is true unless it turned negative.
    wide, huge = counter(Numbers.WIDE), counter(Numbers.HUGE)
    return wide if huge.total < 1.5 * 2**63 and wide.total >= 0 else huge
