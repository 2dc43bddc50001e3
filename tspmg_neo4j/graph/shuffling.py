"""Deals a graph's items out at random among peers, which is what `discover` means by chance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tspmg_neo4j.graph.edges import Edges
from tspmg_neo4j.graph.peers import peer_groups
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Array, Offsets, each_once, entry_rows


def vertex_givers(
    table: Transactions, held: Sequence[Offsets], edges: Sequence[Edges], random: np.random.Generator
) -> list[Array]:
    """Return, for each position and vertex, the peer whose transactions it gets. Equal positions are dealt alike."""
    # Without positions, the one hop both leaves and reaches the one position.
    hops = list(zip(edges, held[: len(edges)], held[-len(edges) :], strict=True))

    def givers(offsets: Offsets) -> Array:
        sizes = np.diff(offsets)
        points = np.zeros(len(sizes), bool)
        is_pointed_at = np.zeros(len(sizes), bool)
        for hop, leaving, arriving in hops:
            if leaving is offsets:
                points |= np.diff(hop.offsets) > 0
            if arriving is offsets:
                is_pointed_at[hop.targets] = True
        holders = np.flatnonzero(sizes)
        own = slice(offsets[0], offsets[-1])
        times = None if table.times is None else table.times[own]
        apart = (points + 2 * is_pointed_at)[holders]
        groups = peer_groups(entry_rows(sizes[holders]), table.sizes[own], times, apart).groups
        giver = np.arange(len(sizes))
        giver[holders] = holders[_permuted_within(groups, random)]
        return giver

    return each_once(givers, held)


def dealt_among_keys(table: Transactions, held: Sequence[Offsets], random: np.random.Generator) -> Transactions:
    """Give each key the items of a peer, so that its copies still agree. Keys and times stay where they are."""
    assert table.keys is not None
    own_numbers = table.keys.max() + 1 + np.arange(len(table))  # a transaction without a key is dealt on its own
    keys = np.where(table.keys < 0, own_numbers, table.keys)
    _, firsts, units = np.unique(keys, return_index=True, return_inverse=True)
    stretches = [np.arange(start, end) for start, end in sorted({(own[0], own[-1]) for own in held})]
    positions = np.zeros(len(firsts), np.int64)  # a bit for each at which the unit stands
    for bit, stretch in enumerate(stretches):
        positions[units[stretch]] |= 1 << bit
    apart = np.unique(positions, return_inverse=True)[1]
    times = None if table.times is None else table.times[firsts]
    groups = peer_groups(np.arange(len(firsts)), table.sizes[firsts], times, apart).groups
    givers = _permuted_within(groups, random)
    taken = np.zeros(len(table), np.int64)
    for stretch in stretches:  # positions may read different items from one key's node
        copies = np.zeros(len(firsts), np.int64)
        copies[units[stretch]] = stretch
        taken[stretch] = copies[givers[units[stretch]]]
    return replace(table.take(taken, compiled=True), keys=table.keys, times=table.times)


def _permuted_within(groups: Array, random: np.random.Generator) -> Array:
    """Return a random permutation that maps each unit to one of its own group."""
    shuffled = random.permutation(len(groups))
    permutation = np.empty_like(shuffled)
    permutation[np.argsort(groups, kind="stable")] = shuffled[np.argsort(groups[shuffled], kind="stable")]
    return permutation
