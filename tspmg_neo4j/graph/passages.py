"""The nodes that the edges of a hop pass through, such as the user in `<-[:ASKED]-()-[:ASKED]->`.

One hub makes very many matches. So a graph keeps only each step's relationships, and joins them when it is asked.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tspmg_neo4j.graph.chains import Chain, Matches
from tspmg_neo4j.graph.edges import pair_keys
from tspmg_neo4j.runtime.arrays import Array, Floats, Mask, each_once

_BATCH_MATCHES = 2_000_000
_MOST_BATCHES = 64  # each costs a pass over the links


@dataclass(frozen=True, eq=False)
class Passages:
    """Nodes are numbered alike in all hops: first the graph's vertices, and then the others."""

    vertices: int
    names: pa.LargeStringArray  # of the others
    chains: tuple[Chain | None, ...]  # for each hop, if it has several relationships
    both_ways: bool = False  # whether a match is also an edge from its end to its start

    @property
    def nodes(self) -> int:
        return self.vertices + len(self.names)

    def renumbered(self, numbers: Array) -> "Passages":
        """Return the same passages, where the vertex v has become `numbers[v]`."""
        everywhere = np.r_[numbers, self.vertices : self.nodes].astype(np.int32)
        chains = each_once(lambda chain: chain and chain.renumbered(everywhere), self.chains)
        return replace(self, chains=tuple(chains))

    def through(self, hop: int, sources: Array, targets: Array, weights: Floats) -> Floats:
        """Return the weight that passes through each node, of some edges in ascending order.

        An edge's weight is split evenly among its matches, or in proportion to theirs if they have weights.
        """
        passed = np.zeros(self.nodes)
        chain = self.chains[hop]
        if chain is None or not len(sources):
            return passed
        chains = [chain, chain.turned()] if self.both_ways else [chain]
        chains = [one.leaving(self._among(sources)).arriving(self._among(targets)) for one in chains]
        for start, end in pairwise(self._batches(chains, sources)):
            starts = self._among(sources[start:end])
            trails = [list(one.leaving(starts).follow(self.nodes, merge=True, weigh=True)) for one in chains]
            keys = pair_keys(sources[start:end], targets[start:end])
            edges = [_places(trail[-1], keys) for trail in trails]
            totals = np.zeros(len(keys) + 1)
            for trail, own in zip(trails, edges, strict=True):
                totals += np.bincount(own, trail[-1].weights, len(totals))
            worth = np.append(weights[start:end], 0) / np.where(totals > 0, totals, 1)
            for trail, own in zip(trails, edges, strict=True):
                _hand_back(trail, worth[own], passed)
        return np.minimum(passed, weights.sum())  # a long match can pass a node twice

    def _among(self, nodes: Array) -> Mask:
        return np.bincount(nodes, minlength=self.nodes) > 0

    def _batches(self, chains: list[Chain], sources: Array) -> list[int]:
        """Return where to cut the edges, between sources, so that the batches have about as many matches each."""
        matches = np.zeros(self.nodes)
        for chain in chains:
            onward: Array = np.ones(self.nodes)
            for links in reversed(chain.steps):
                onward = np.bincount(links.sources, onward[links.targets], self.nodes)
            matches += onward
        so_far = np.cumsum(matches)
        count = int(min(_MOST_BATCHES, 1 + so_far[-1] // _BATCH_MATCHES))
        firsts = np.searchsorted(so_far, so_far[-1] * np.arange(1, count) / count)
        return sorted({0, *np.searchsorted(sources, firsts).tolist(), len(sources)})


def _places(matches: Matches, keys: Array) -> Array:
    """Return the place of each match's edge among `keys`, or their number if it is not among them."""
    own = pair_keys(matches.origins, matches.ends)
    places = np.searchsorted(keys, own)
    places[keys.take(places, mode="clip") != own] = len(keys)
    return places


def _hand_back(trail: list[Matches], worth: Array, passed: Floats) -> None:
    """Add to `passed` at each inner node. `worth` is, for each whole match, what a unit of its weight is worth."""
    for longer, shorter in pairwise(reversed(trail)):
        worth = np.bincount(longer.stems, worth * longer.last_weights, len(shorter.ends))[longer.groups]
        passed += np.bincount(shorter.ends, shorter.weights * worth, len(passed))
