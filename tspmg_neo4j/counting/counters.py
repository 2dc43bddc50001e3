"""The counter for each method: over a graph's edges, over its listed paths or sequences, or over a sample."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Rules, Weighting
from tspmg_neo4j.counting.adjacency import Adjacency, Hop
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.cycles import Cycles
from tspmg_neo4j.counting.edges import EdgePaths
from tspmg_neo4j.counting.enumeration import list_paths, list_sequences
from tspmg_neo4j.counting.index import TransactionIndex
from tspmg_neo4j.counting.listed_paths import ListedPaths
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.counting.shared import whole_pairing, with_shared
from tspmg_neo4j.counting.timed import TimedPaths, in_order
from tspmg_neo4j.counting.unfolding import cyclic_edges, unfolded
from tspmg_neo4j.errors import Option, TooLargeError
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import (
    Floats,
    Ids,
    Offsets,
    each_once,
    entry_places,
    entry_rows,
    offsets_of,
    sort_with_order,
)
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.hashing import distinct_rows
from tspmg_neo4j.runtime.tolerances import all_equal


class NotCountableError(TooLargeError):
    """No formula gives exact supports on this graph at this length, and its paths cannot be listed."""


def walk_paths(graph: GraphData, length: int, weighting: Weighting = "sequences") -> EdgePaths:
    """Return the graph's walks, which include those that revisit a vertex."""
    hops = each_once(lambda edges: Hop.of(Adjacency(*edges)), graph.hops(length))
    return EdgePaths(_factors(graph, length, weighting), hops)


def exact_counter(
    graph: GraphData, length: int, weighting: Weighting, executor: Executor, rules: Rules | None = None
) -> Counter:
    """Return a counter of the sequences that count, or raise `NotCountableError` if they cannot be counted exactly."""
    most = limits.MAX_LISTED_VERTICES // (length + 1)
    if rules and length and graph.transactions.bound_by(rules):
        counter = (
            _one_hop(graph, weighting, rules, executor)
            if length == 1
            else _listed(graph, length, weighting, rules, most, executor)
        )
        if counter is None:
            named = Option("time_order") if rules.direction else Option("distinct_transactions")
            raise NotCountableError("Under ", named, f", the sequences of {length} hops are too many to count exactly.")
        return counter
    walks, sizes = walk_paths(graph, length, weighting), graph.sizes(length)
    paths: Paths | None = walks
    if length in (2, 3):
        (cycles,) = executor.map(lambda most: Cycles.of(walks.hops, most, executor.halt), [limits.MAX_TRIANGLES])
        paths = cycles and replace(walks, cycles=cycles if cycles.entries else None)
    elif length > 3 and _may_return(sizes) and len((cyclic := cyclic_edges(walks.hops))[0]):
        paths = None
        if found := unfolded(walks, cyclic, np.max(sizes, axis=0), limits.MAX_UNFOLDED, executor.clock):
            indexes = each_once(partial(_state_index, graph.transactions, found[1]), graph.held(length))
            return Counter.cheapest(found[0], indexes, executor, found[1])
    if paths is None:
        if (listed := _listed_paths(graph, length, most, executor)) is None:
            cause = f"more than {limits.MAX_TRIANGLES:,} directed triangles" if length == 3 else "many cycles"
            raise NotCountableError(f"The graph has {cause}, and its paths of {length} hops are too many to list.")
        paths = ListedPaths.of(listed, np.prod([at[v] for at, v in zip(walks.factors, listed, strict=True)], axis=0))
    return Counter.cheapest(paths, vertex_indexes(graph, length), executor)


def walk_counter(graph: GraphData, length: int, weighting: Weighting, executor: Executor) -> Counter:
    """Return a counter of all walks, whose supports are upper bounds. The paths that it lists are simple ones."""
    return Counter.cheapest(walk_paths(graph, length, weighting), vertex_indexes(graph, length), executor)


def baseline_counter(
    graph: GraphData, length: int, weighting: Weighting, executor: Executor, rules: Rules | None = None
) -> Counter:
    """Return a counter over every transaction sequence, listed one by one: the paper's Algorithm 1."""
    most = limits.MAX_BASELINE_SEQUENCES
    try:
        count = exact_counter(graph, length, "sequences", executor).total
    except NotCountableError:
        count = walk_paths(graph, length).walks(graph.sizes(length))
    if count > most or (counter := _listed(graph, length, weighting, rules or Rules(), most, executor)) is None:
        refusal = f"The baseline would list about {count:.3g} sequences, and its limit is {most:,}. Use "
        raise TooLargeError(refusal, Option("method", "auto"), " instead.")
    return counter


def vertex_indexes(graph: GraphData, length: int) -> list[TransactionIndex]:
    return each_once(lambda held: TransactionIndex.of(graph.transactions, held), graph.held(length))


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


def _may_return(sizes: Sequence[Offsets]) -> bool:
    """Tell whether any vertex can stand at two positions that are not neighbours."""
    stands = np.array(sizes) > 0
    return bool((np.cumsum(stands, axis=0)[:-2] * stands[2:]).any())


def _state_index(table: Transactions, owners: Ids, held: Offsets) -> TransactionIndex:
    sizes = np.diff(held)[owners]
    return TransactionIndex.of(table, offsets_of(sizes), entry_places(sizes, held[owners]))


def _listed_paths(graph: GraphData, length: int, most: int, executor: Executor) -> Ids | None:
    hops, stands = each_once(lambda edges: Adjacency(*edges), graph.hops(length)), np.array(graph.sizes(length)) > 0
    ((paths, complete),) = executor.map(lambda most: list_paths(hops, stands, most, executor.halt), [most])
    return paths if complete else None


def _listed(
    graph: GraphData, length: int, weighting: Weighting, rules: Rules, most: int, executor: Executor
) -> Counter | None:
    paths = _listed_paths(graph, length, most, executor)
    if paths is None or (sequences := list_sequences(paths, graph, rules, most)) is None:
        return None
    weights = np.ones(sequences.shape[1])
    for factor, numbers in zip(_factors(graph, length, weighting), sequences, strict=True):
        weights *= factor[graph.owners[numbers]]
    return _sequence_counter(graph.transactions, sequences, weights, graph.owners, executor)


def _one_hop(graph: GraphData, weighting: Weighting, rules: Rules, executor: Executor) -> Counter | None:
    table, vertices = graph.transactions, len(graph.names)
    repeats = rules.distinct and table.keys is not None and not (rules.direction and table.copies_agree_in_time)
    pairing = with_shared(graph, limits.MAX_PAIRINGS, executor) if repeats else whole_pairing(graph)
    if pairing is None:
        return None
    edges, offsets, numbers, owners = pairing
    first, second = (factor[owners] for factor in _factors(graph, 1, weighting))
    excluded = first * (np.arange(len(owners)) >= vertices)
    if not rules.direction:
        indexes = executor.starmap(partial(TransactionIndex.of, table), zip(offsets, numbers, strict=True))
        return Counter.cheapest(
            EdgePaths([first - excluded, second], [Hop.of(edges)], excluded=excluded), indexes, executor, owners
        )
    assert table.times is not None
    early, offsets = len(numbers[0]), [offsets[0], len(numbers[0]) + offsets[1]]
    holders = np.concatenate([entry_rows(np.diff(at)) for at in offsets])
    states, late = np.concatenate(numbers), np.arange(len(holders)) >= early
    order = np.argsort(rules.direction * table.times[states])
    states = states[order[sort_with_order((holders + late * len(owners))[order])[1]]]
    if not (
        ranges := in_order(edges, offsets, rules.direction * table.times[states], rules.within, limits.MAX_PAIRINGS)
    ):
        return None
    factors = [(first - excluded)[holders] * ~late, second[holders] * late]
    paths = TimedPaths(factors, *ranges, early, excluded=excluded[holders] * ~late if repeats else None)
    index = TransactionIndex.of(table, np.arange(len(states) + 1), states)
    return Counter.cheapest(paths, [index, index], executor, owners[holders])


def _factors(graph: GraphData, length: int, weighting: Weighting) -> list[Floats]:
    return each_once(
        lambda sizes: 1 / np.maximum(sizes, 1) if weighting == "paths" else np.ones(len(sizes)), graph.sizes(length)
    )


def _sequence_counter(table: Transactions, sequences: Ids, weights: Floats, owners: Ids, executor: Executor) -> Counter:
    index = TransactionIndex.of(table, np.arange(len(table) + 1))
    return Counter.cheapest(ListedPaths.of(sequences, weights), [index] * len(sequences), executor, owners)
