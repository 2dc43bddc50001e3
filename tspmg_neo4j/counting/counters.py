"""The counter for each method: over a graph's edges, over its listed paths or sequences, or over a sample."""

from dataclasses import replace

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.arrays import Floats, Ids, Offsets
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.holdings import Holdings
from tspmg_neo4j.counting.layers import Rows
from tspmg_neo4j.counting.links import Edges, Links, mutual_links, triangle_closers
from tspmg_neo4j.counting.listing import list_paths, list_sequences
from tspmg_neo4j.counting.routes import Arithmetic, Routes
from tspmg_neo4j.crew import Crew
from tspmg_neo4j.errors import TooLargeError
from tspmg_neo4j.graph.graph import Graph
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.hashing import distinct_rows
from tspmg_neo4j.options import Weighting


class NotCountableError(TooLargeError):
    """No formula gives exact supports on this graph at this length, and its paths cannot be listed."""


def walk_routes(graph: Graph, length: int, weighting: Weighting = "sequences") -> Routes:
    """Return routes over the graph's walks, which include those that revisit a vertex."""
    outward = Links(graph.edge_offsets, graph.edge_targets)
    factor = 1 / graph.sizes if weighting == "paths" else np.ones(len(graph.sizes))
    edges = Edges(outward, outward.transposed() if length else outward)
    return Routes(length, [factor] * (length + 1), Arithmetic.HUGE, edges)


def exact_counter(graph: Graph, length: int, weighting: Weighting, crew: Crew) -> Counter:
    """Return a counter of the graph's simple paths, or raise `NotCountableError` if they cannot be counted exactly."""
    routes = walk_routes(graph, length, weighting)
    if edges := _with_cycles(routes, crew):
        routes = replace(routes, edges=edges)
    else:
        paths = _listed_paths(graph, length, limits.MAX_LISTED_VERTICES // (length + 1), crew)
        routes = _list_routes(paths, routes.factors[0][paths].prod(axis=0))
    return _counter(routes, graph.transactions, graph.transaction_offsets, crew)


def baseline_counter(graph: Graph, length: int, weighting: Weighting, crew: Crew) -> Counter:
    """Return a counter over every transaction sequence, listed one by one: the paper's Algorithm 1."""
    most = limits.MAX_BASELINE_SEQUENCES
    try:
        count = exact_counter(graph, length, "sequences", crew).total
    except NotCountableError:
        count = count_walks(walk_routes(graph, length), graph.sizes)
    if count > most:
        raise TooLargeError(
            f"The baseline would list about {count:.3g} sequences, and its limit is {most:,}. "
            'Use the method "auto" instead.'
        )
    sequences = list_sequences(_listed_paths(graph, length, most, crew), graph.transaction_offsets)
    weights = np.ones(sequences.shape[1])
    if weighting == "paths":
        weights /= np.repeat(graph.sizes.astype(np.float64), graph.sizes)[sequences].prod(axis=0)
    return _sequence_counter(graph.transactions, sequences, weights, crew)


def sample_counter(transactions: Transactions, sequences: Ids, weights: Floats, crew: Crew) -> Counter:
    """Return a counter over weighted sequences. Weights are scaled to whole numbers, so that ties are exact."""
    if 4 * sequences.size < len(transactions):  # then it pays to leave the others out of every pass
        drawn, places = np.unique(sequences, return_inverse=True)
        transactions, sequences = transactions.take(drawn), places.astype(np.int32)
    uneven = len(weights) and weights.max() > weights.min() * (1 + 1e-9)
    weights = np.ceil(weights * (2.0**52 / weights.sum())) if uneven else np.ones(len(weights))
    if 50 * len(transactions) < len(weights):  # then many sequences are likely to repeat
        once, copies = distinct_rows(sequences.T)
        sequences, weights = sequences.take(once, axis=1), np.bincount(copies, weights).astype(np.float64)
    return _sequence_counter(transactions, sequences, weights, crew)


def count_walks(routes: Routes, counts: Offsets) -> float:
    """Return the sum over walks of the product of their holders' `counts`."""
    x = [routes.at(position, counts) * factor for position, factor in enumerate(routes.factors)]
    with np.errstate(over="ignore", invalid="ignore"):
        return float((x[0] * routes.sweep(x, backward=True)[0]).sum())


def _with_cycles(routes: Routes, crew: Crew) -> Edges | None:
    """Return the edges with the cycles that matter at this length, or `None` if no formula covers them."""
    assert routes.edges
    outward, inward = routes.edges[:2]
    if routes.length < 2:
        return routes.edges
    mutual = mutual_links(outward, inward)
    if routes.length == 2:
        return Edges(outward, inward, mutual)
    if routes.length == 3:
        (closers,) = crew.map(lambda most: triangle_closers(outward, inward, most, crew.halt), [limits.MAX_TRIANGLES])
        return closers and Edges(outward, inward, mutual, closers)
    return routes.edges if not len(mutual.vertices) and _acyclic(outward) else None


def _acyclic(outward: Links) -> bool:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    vertices = len(outward.offsets) - 1
    matrix = csr_array((np.ones(len(outward.vertices)), outward.vertices, outward.offsets), (vertices, vertices))
    return connected_components(matrix, connection="strong", return_labels=False) == vertices


def _listed_paths(graph: Graph, length: int, most: int, crew: Crew) -> Ids:
    outward, anywhere = Links(graph.edge_offsets, graph.edge_targets), np.ones((length + 1, len(graph.sizes)), bool)
    (paths,) = crew.map(lambda most: list_paths(outward, anywhere, most, crew.halt), [most])
    if paths is None:
        cause = f"more than {limits.MAX_TRIANGLES:,} directed triangles" if length == 3 else "cycles"
        raise NotCountableError(f"The graph has {cause}, and its paths of {length} hops are too many to list.")
    return paths


def _list_routes(holders: Ids, weights: Floats) -> Routes:
    factors = [weights, *[np.ones(len(weights))] * (len(holders) - 1)]
    return Routes(len(holders) - 1, factors, Arithmetic.HUGE, holders=holders)


def _sequence_counter(transactions: Transactions, sequences: Ids, weights: Floats, crew: Crew) -> Counter:
    return _counter(_list_routes(sequences, weights), transactions, np.arange(len(transactions) + 1), crew)


def _counter(routes: Routes, transactions: Transactions, holder_offsets: Offsets, crew: Crew) -> Counter:
    """Choose the cheapest arithmetic that is exact."""
    holdings = Holdings(holder_offsets, Rows(transactions.offsets, transactions.members), len(transactions.items))
    walks = count_walks(routes, np.diff(holder_offsets))
    if not np.isfinite(walks):
        raise TooLargeError(f"The sequences of {routes.length} hops are too many to count. Use a smaller length.")
    if (routes.factors[0] != np.rint(routes.factors[0])).any():
        arithmetic = Arithmetic.FRACTIONS
    elif walks < 2**53:
        arithmetic = Arithmetic.SMALL
    else:
        # The rough total is off by far less than 2^62, so the wrapped one is true unless it turned negative.
        wide = Counter(replace(routes, arithmetic=Arithmetic.WIDE), holdings, crew)
        if Counter(routes, holdings, crew).total < 1.5 * 2**63 and wide.total >= 0:
            return wide
        arithmetic = Arithmetic.HUGE
    return Counter(replace(routes, arithmetic=arithmetic), holdings, crew)
