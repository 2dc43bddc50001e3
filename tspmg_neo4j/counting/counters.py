"""The counter for each method: over a graph's edges, over its listed paths or sequences, or over a sample."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Rules, Weighting
from tspmg_neo4j.counting.adjacency import Adjacency, Hop
from tspmg_neo4j.counting.arithmetic import Numbers
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.cycles import Cycles
from tspmg_neo4j.counting.edges import EdgePaths
from tspmg_neo4j.counting.enumeration import list_paths, list_sequences
from tspmg_neo4j.counting.index import TransactionIndex
from tspmg_neo4j.counting.listed_paths import ListedPaths
from tspmg_neo4j.counting.shared import Pairing, whole_pairing, with_shared
from tspmg_neo4j.counting.timed import TimedPaths, in_order
from tspmg_neo4j.counting.unfolding import cyclic_edges, unfolded
from tspmg_neo4j.errors import Option, TooLargeError, TspmgError
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.edges import Edges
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

_MOST_CANCELLED = 1e21  # times a support, which pairs of floats then still give to 1e-9
_MOST_SHARED_CANCELLED = 1e6  # the same for shared transactions, which single floats take out of an item's frequency
_FEW_PATHS = 100_000  # so many are listed in next to no time
_MOST_DIGITS = 100  # of the weight of the heaviest path, before or after the point


class NotCountableError(TooLargeError):
    """No formula gives exact supports on this graph at this length, and its paths cannot be listed."""


def walk_paths(graph: GraphData, length: int, weighting: Weighting = "sequences") -> EdgePaths:
    """Return the graph's walks, which include those that revisit a vertex."""
    return EdgePaths(_factors(graph, length, weighting), each_once(Hop.of, _adjacencies(graph, length)))


def exact_counter(
    graph: GraphData, length: int, weighting: Weighting, executor: Executor, rules: Rules | None = None
) -> Counter:
    """Return a counter of the sequences that count, or raise `NotCountableError` if they cannot be counted exactly."""
    if not (rules and length and graph.transactions.bound_by(rules)):
        rules = None
    check_scale(graph, length)
    listed = partial(_listing_counter, graph, length, weighting, rules, executor=executor)
    most = limits.MAX_LISTED_VERTICES // (length + 1)
    counter = _formula_counter(graph, length, weighting, rules, executor)
    if counter is None:
        counter = listed(most)
        if counter is None:
            raise _too_many(length, rules)
        return counter

    # Fractions are only right while the walks that are subtracted do not outweigh what is left by too much.
    arithmetic = counter.arithmetic
    if arithmetic.numbers is not Numbers.FRACTIONS or not arithmetic.addends or not _weighted(graph, length):
        return counter
    safe = counter.walks / (_MOST_SHARED_CANCELLED if rules else _MOST_CANCELLED)  # supports from here up are right
    if arithmetic.least >= safe:
        return counter
    if counter.total >= safe:
        return listed(min(most, _FEW_PATHS)) or counter
    counter = listed(most)
    if counter is None:
        raise NotCountableError("The weights of the edges differ too widely to count exactly.")
    return counter


def _formula_counter(
    graph: GraphData, length: int, weighting: Weighting, rules: Rules | None, executor: Executor
) -> Counter | None:
    """Return a counter that lists no paths, if there is one."""
    if rules:
        return _one_hop(graph, weighting, rules, executor) if length == 1 else None
    walks = walk_paths(graph, length, weighting)
    if length in (2, 3):
        (cycles,) = executor.starmap(Cycles.of, [(walks.hops, limits.MAX_TRIANGLES, executor.halt)])
        if cycles is None:
            return None
        if cycles.entries:
            walks = replace(walks, cycles=cycles)
    elif length > 3 and _may_return(graph.sizes(length)):
        cyclic = cyclic_edges(walks.hops)
        if len(cyclic[0]):
            return _unfolded_counter(graph, walks, cyclic, executor)
    return Counter.cheapest(walks, vertex_indexes(graph, length), executor)


def _unfolded_counter(
    graph: GraphData, walks: EdgePaths, cyclic: tuple[Ids, Ids], executor: Executor
) -> Counter | None:
    sizes = np.max(graph.sizes(walks.length), axis=0)
    found = unfolded(walks, cyclic, sizes, limits.MAX_UNFOLDED, executor.clock)
    if found is None:
        return None
    paths, owners = found
    indexes = each_once(partial(_state_index, graph.transactions, owners), graph.held(walks.length))
    return Counter.cheapest(paths, indexes, executor, owners)


def _too_many(length: int, rules: Rules | None) -> NotCountableError:
    if rules:
        named = Option("time_order") if rules.direction else Option("distinct_transactions")
        return NotCountableError("Under ", named, f", the sequences of {length} hops are too many to count exactly.")
    cause = f"more than {limits.MAX_TRIANGLES:,} directed triangles" if length == 3 else "many cycles"
    return NotCountableError(f"The graph has {cause}, and its paths of {length} hops are too many to list.")


def _weighted(graph: GraphData, length: int) -> bool:
    return any(len(edges.weights) for edges in _adjacencies(graph, length))


def check_scale(graph: GraphData, length: int) -> None:
    """Refuse weights whose products would leave the range of floats."""
    digits = sum(np.log10(edges.weights.max()) for edges in _adjacencies(graph, length) if len(edges.weights))
    if digits > _MOST_DIGITS:
        raise TspmgError(f"The edges weigh too much for paths of {length} hops. Divide all weights by one number.")
    if digits < -_MOST_DIGITS:
        raise TspmgError(f"The edges weigh too little for paths of {length} hops. Multiply all weights by one number.")


def walk_counter(graph: GraphData, length: int, weighting: Weighting, executor: Executor) -> Counter:
    """Return a counter of all walks, whose supports are upper bounds. The paths that it lists are simple ones."""
    return Counter.cheapest(walk_paths(graph, length, weighting), vertex_indexes(graph, length), executor)


def baseline_counter(
    graph: GraphData, length: int, weighting: Weighting, executor: Executor, rules: Rules | None = None
) -> Counter:
    """Return a counter over every transaction sequence, listed one by one: the paper's Algorithm 1."""
    most = limits.MAX_BASELINE_SEQUENCES
    plain = replace(graph, edges=tuple(each_once(lambda edges: Edges(edges.offsets, edges.targets), graph.edges)))
    try:
        count = exact_counter(plain, length, "sequences", executor).total
    except NotCountableError:
        count = walk_paths(plain, length).walks(graph.sizes(length))
    check_scale(graph, length)
    counter = None
    if count <= most:
        counter = _listing_counter(graph, length, weighting, rules or Rules(), most, executor)
    if counter is None:
        refusal = f"The baseline would list about {count:.3g} sequences, and its limit is {most:,}. Use "
        raise TooLargeError(refusal, Option("method", "auto"), " instead.")
    return counter


def vertex_indexes(graph: GraphData, length: int) -> list[TransactionIndex]:
    return each_once(lambda held: TransactionIndex.of(graph.transactions, held), graph.held(length))


def sample_counter(table: Transactions, sequences: Ids, weights: Floats, owners: Ids, executor: Executor) -> Counter:
    """Return a counter over weighted sequences. Weights are scaled to whole numbers, so that ties are exact."""
    if 4 * sequences.size < len(table):  # then it pays to leave the others out of every pass
        drawn, places = np.unique(sequences, return_inverse=True)
        table = table.take(drawn)
        owners = owners[drawn]
        sequences = places.astype(np.int32)
    weights = np.ones(len(weights)) if all_equal(weights) else np.ceil(weights * (2.0**52 / weights.sum()))
    if 50 * len(table) < len(weights):  # then many sequences are likely to repeat
        once, copies = distinct_rows(sequences.T)
        sequences = sequences.take(once, axis=1)
        weights = np.bincount(copies, weights).astype(np.float64)
    return _sequence_counter(table, ListedPaths.of(sequences, weights), owners, executor)


def _may_return(sizes: Sequence[Offsets]) -> bool:
    """Tell whether any vertex can stand at two positions that are not neighbours."""
    stands = np.array(sizes) > 0
    return bool((np.cumsum(stands, axis=0)[:-2] * stands[2:]).any())


def _state_index(table: Transactions, owners: Ids, held: Offsets) -> TransactionIndex:
    sizes = np.diff(held)[owners]
    return TransactionIndex.of(table, offsets_of(sizes), entry_places(sizes, held[owners]))


def _adjacencies(graph: GraphData, length: int) -> list[Adjacency]:
    return each_once(lambda edges: Adjacency(*edges), graph.hops(length))


def _listing_counter(
    graph: GraphData, length: int, weighting: Weighting, rules: Rules | None, most: int, executor: Executor
) -> Counter | None:
    """Return a counter over the listed paths, or under `rules` their sequences, unless there are more than `most`."""
    hops = _adjacencies(graph, length)
    factors = _factors(graph, length, weighting)
    stands = np.array(graph.sizes(length)) > 0
    ((paths, complete),) = executor.starmap(list_paths, [(hops, stands, most, executor.halt)])
    if not complete:
        return None
    holders = paths if rules is None else list_sequences(paths, graph, rules, most)
    if holders is None:
        return None

    def vertices(position: int) -> Ids:
        return holders[position] if rules is None else graph.owners[holders[position]]

    def factor(position: int) -> Floats:
        """Return the weight of each path's vertex at a position, and of the edge that leads there."""
        weights = factors[position][vertices(position)]
        if position and len(hops[position - 1].weights):
            weights *= hops[position - 1].weights_of(vertices(position - 1), vertices(position))
        return weights

    listed = ListedPaths.of_factors(holders, factor)
    if rules is None:
        return Counter.cheapest(listed, vertex_indexes(graph, length), executor)
    return _sequence_counter(graph.transactions, listed, graph.owners, executor)


def _one_hop(graph: GraphData, weighting: Weighting, rules: Rules, executor: Executor) -> Counter | None:
    table = graph.transactions
    apart_in_time = rules.direction and table.copies_agree_in_time  # then the order of time removes what is shared
    repeats = rules.distinct and table.keys is not None and not apart_in_time
    pairing = with_shared(graph, limits.MAX_PAIRINGS, executor) if repeats else whole_pairing(graph)
    if pairing is None:
        return None
    first, second = (factor[pairing.owners] for factor in _factors(graph, 1, weighting))
    shared = np.arange(len(pairing.owners)) >= len(graph.names)
    factors = [np.where(shared, 0, first), second]
    excluded = np.where(shared, first, 0) if repeats else None
    if rules.direction:
        return _timed_counter(table, pairing, factors, excluded, rules, executor)
    indexes = executor.starmap(partial(TransactionIndex.of, table), zip(pairing.offsets, pairing.numbers, strict=True))
    paths = EdgePaths(factors, [Hop.of(pairing.edges)], excluded=excluded)
    return Counter.cheapest(paths, indexes, executor, pairing.owners)


def _timed_counter(
    table: Transactions,
    pairing: Pairing,
    factors: Sequence[Floats],
    excluded: Floats | None,
    rules: Rules,
    executor: Executor,
) -> Counter | None:
    """`factors` and `excluded` go by the pairing's holders. The states are their transactions, end after end."""
    assert table.times is not None
    second = len(pairing.numbers[0])
    offsets = [pairing.offsets[0], second + pairing.offsets[1]]
    holders = np.concatenate([entry_rows(np.diff(at)) for at in offsets])
    late = np.arange(len(holders)) >= second
    numbers = np.concatenate(pairing.numbers)
    by_time = np.argsort(rules.direction * table.times[numbers])
    stretches = np.where(late, holders + len(pairing.owners), holders)
    numbers = numbers[by_time[sort_with_order(stretches[by_time])[1]]]
    ranges = in_order(pairing.edges, offsets, rules.direction * table.times[numbers], rules.within, limits.MAX_PAIRINGS)
    if ranges is None:
        return None
    if excluded is not None:
        excluded = np.where(late, 0, excluded[holders])
    by_state = [np.where(late, 0, factors[0][holders]), np.where(late, factors[1][holders], 0)]
    paths = TimedPaths(by_state, *ranges, second, excluded=excluded)
    index = TransactionIndex.of(table, np.arange(len(numbers) + 1), numbers)
    return Counter.cheapest(paths, [index, index], executor, pairing.owners[holders])


def _factors(graph: GraphData, length: int, weighting: Weighting) -> list[Floats]:
    def factor(sizes: Offsets) -> Floats:
        return 1 / np.maximum(sizes, 1) if weighting == "paths" else np.ones(len(sizes))

    return each_once(factor, graph.sizes(length))


def _sequence_counter(table: Transactions, sequences: ListedPaths, owners: Ids, executor: Executor) -> Counter:
    index = TransactionIndex.of(table, np.arange(len(table) + 1))
    return Counter.cheapest(sequences, [index] * (sequences.length + 1), executor, owners)
