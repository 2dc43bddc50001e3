"""Checks all that compiled code takes on trust, in a graph that comes from a file."""

import numpy as np
import pyarrow.compute as pc

from tspmg_neo4j.graph.chains import Chain
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.edges import Edges
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask, Offsets, each_once, entry_rows

_UNEVEN = "its arrays differ in length"


def check_sound(graph: GraphData) -> None:
    """Raise a `ValueError` that says what is wrong, if anything is."""
    held = graph.transaction_offsets
    positions = len(graph.positions)
    expected = (positions - 1, positions, positions) if positions else (1, 1, 0)
    require((len(graph.edges), len(held), len(graph.kinds)) == expected and graph.edges, "it lacks a hop or position")
    origin = graph.origin
    words = (origin.description, origin.read_at, *origin.labels, *origin.relationships, *origin.spans)
    require(all(isinstance(word, str) for word in (*graph.positions, *graph.kinds, *words)), "a name is not text")
    by_vertex = (*held, *(hop.offsets for hop in graph.edges))
    require(all(len(offsets) == len(graph.names) + 1 for offsets in by_vertex), _UNEVEN)
    _check_transactions(graph.transactions)
    # The positions' stretches lie end to end, and so fill the table of transactions.
    stretches = sorted({id(offsets): offsets for offsets in held}.values(), key=lambda own: (own[0], own[-1]))
    ends = [0, *(own[-1] for own in stretches)]
    are_stretches = all(map(_are_offsets, stretches, ends, ends[1:])) and ends[-1] == len(graph.transactions)
    require(are_stretches, "its transactions have no one vertex")
    stands = each_once(lambda offsets: np.diff(offsets) > 0, held)
    require(np.any(stands, axis=0).all(), "a vertex has no transactions of its own")
    each_once(_check_hop, graph.edges, stands[: len(graph.edges)], stands[-len(graph.edges) :])
    if graph.passages:
        require(len(graph.passages.chains) == len(graph.edges), "it lacks a hop or position")
        for chain in filter(None, graph.passages.chains):
            _check_chain(chain, graph.passages.nodes)


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _check_transactions(table: Transactions) -> None:
    items = len(table.items)
    require(_are_sets(table.offsets, table.members, items), "its transactions are out of range or order")
    for column in (table.keys, table.times, table.own_sizes):
        require(column is None or len(column) == len(table), _UNEVEN)
    require(table.from_text is None or len(table.from_text) == items, _UNEVEN)
    require(not pc.greater_equal(table.items[:-1], table.items[1:]).true_count, "its items are out of order")
    require(table.keys is None or table.keys.min(initial=0) >= -1, "its keys are out of range")
    if table.own_sizes is not None:
        require(((table.own_sizes >= 0) & (table.own_sizes <= np.diff(table.offsets))).all(), "a size is out of range")
    if table.ancestors is not None:
        offsets, members = table.ancestors
        require(len(offsets) == items + 1, _UNEVEN)
        require(_are_sets(offsets, members, items), "its ancestors are out of range or order")
        require((entry_rows(np.diff(offsets)) != members).all(), "an item is its own ancestor")


def _check_hop(hop: Edges, leaving: Mask, arriving: Mask) -> None:
    require(_are_sets(hop.offsets, hop.targets, len(leaving)), "its edges are out of range or order")
    require((hop.sources != hop.targets).all(), "it has a self loop")
    is_held = leaving[np.diff(hop.offsets) > 0].all() and (arriving.all() or arriving[hop.targets].all())
    require(is_held, "an edge has an end without transactions")
    _check_weights(hop.weights, len(hop.targets))


def _check_weights(weights: Floats, count: int) -> None:
    require(len(weights) in (0, count), _UNEVEN)
    require((np.isfinite(weights) & (weights > 0)).all(), "a weight is out of range")


def _check_chain(chain: Chain, nodes: int) -> None:
    require(len(chain.steps) > 1, "a hop lacks a step")
    for links in chain.steps:
        require(len(links.sources) == len(links.targets), _UNEVEN)
        require(len(links.relationships) in (0, len(links.sources)), _UNEVEN)
        require(_are_below(links.sources, nodes) and _are_below(links.targets, nodes), "a step is out of range")
        _check_weights(links.weights, len(links.sources))
    for earlier, later in chain.clashes:
        require(0 <= earlier < later < len(chain.steps), "a step is out of range")
        for links in (chain.steps[earlier], chain.steps[later]):
            require(len(links.relationships) == len(links.sources), _UNEVEN)


def _are_below(ids: Ids, bound: int) -> bool:
    return bool(ids.min(initial=0) >= 0 and ids.max(initial=-1) < bound)


def _are_offsets(offsets: Offsets, start: int, end: int) -> bool:
    return bool(len(offsets) and offsets[0] == start and offsets[-1] == end and (offsets[1:] >= offsets[:-1]).all())


def _are_sets(offsets: Offsets, ids: Ids, bound: int) -> bool:
    """Tell whether each row of a ragged array ascends, from 0 at least to below `bound`."""
    if not (_are_offsets(offsets, 0, len(ids)) and _are_below(ids, bound)):
        return False
    rises: Array = np.ones(len(ids) + 1, bool)
    np.greater(ids[1:], ids[:-1], out=rises[1:-1])
    rises[offsets] = True
    return bool(rises.all())
