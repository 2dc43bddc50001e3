"""The matches of several relationships in a row, found from each step's own relationships."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.graph.columns import distinct
from tspmg_neo4j.graph.edges import UNWEIGHTED, pair_keys
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask, entry_places, entry_rows, offsets_of

NO_IDS: Ids = np.zeros(0, np.int32)
SizeCheck = Callable[[Array, Array], None]  # takes, for each node, the ways into it and the links out of it


class Links(NamedTuple):
    """The relationships of one step, by the numbers of their ends. The last two columns may be empty."""

    sources: Ids
    targets: Ids
    relationships: Ids = NO_IDS  # their own numbers, where another step could use the same
    weights: Floats = UNWEIGHTED

    def where(self, chosen: Array) -> "Links":
        return Links._make(column[chosen] if len(column) else column for column in self)

    def turned(self) -> "Links":
        return self._replace(sources=self.targets, targets=self.sources)

    def weights_or_ones(self) -> Floats:
        return self.weights if len(self.weights) else np.ones(len(self.sources))


class Matches(NamedTuple):
    """The matches of a chain's first few steps. The columns after `ends` are empty unless they were weighed."""

    origins: Ids
    ends: Ids
    weights: Floats = UNWEIGHTED
    last_weights: Floats = UNWEIGHTED  # of the last link of each
    stems: Array = NO_IDS  # match → the group of shorter matches that it continues
    groups: Array = NO_IDS  # match of one step less → its group


class Chain(NamedTuple):
    """Steps in a row. As in Cypher, a match uses no relationship twice."""

    steps: tuple[Links, ...]
    clashes: tuple[tuple[int, int], ...] = ()  # an earlier and a later step that one relationship could both serve

    def turned(self) -> "Chain":
        """Return the chain that has the same matches backward."""
        last = len(self.steps) - 1
        clashes = tuple((last - later, last - earlier) for earlier, later in self.clashes)
        return Chain(tuple(links.turned() for links in reversed(self.steps)), clashes)

    def renumbered(self, numbers: Ids) -> "Chain":
        steps = (links._replace(sources=numbers[links.sources], targets=numbers[links.targets]) for links in self.steps)
        return self._replace(steps=tuple(steps))

    def leaving(self, starts: Mask) -> "Chain":
        """Keep the links that can be reached from one of `starts`, a mask over all nodes."""
        steps = []
        for links in self.steps:
            steps.append(links.where(starts[links.sources]))
            starts = np.bincount(steps[-1].targets, minlength=len(starts)) > 0
        return self._replace(steps=tuple(steps))

    def arriving(self, ends: Mask) -> "Chain":
        """Keep the links from which one of `ends` can be reached."""
        return self.turned().leaving(ends).turned()

    def follow(self, nodes: int, *, merge: bool, weigh: bool, check: SizeCheck | None = None) -> Iterator[Matches]:
        """Yield the matches of the first step, of the first two, and so on.

        With `merge`, matches that can only go on alike become one, which has the sum of their weights. With `weigh`,
        a match weighs the product of the weights of its links. `check` may refuse a step before it is taken.
        """
        first = self.steps[0]
        matches = Matches(first.sources, first.targets, first.weights_or_ones() if weigh else UNWEIGHTED)
        used = {0: first.relationships}
        yield matches
        for step, links in enumerate(self.steps[1:], 1):
            used = {earlier: used[earlier] for earlier, later in self.clashes if earlier < step <= later}
            if merge and not used:
                matches, groups = _merged(matches)
            else:
                groups = np.arange(len(matches.weights))
            degrees = np.bincount(links.sources, minlength=nodes)
            if check:
                check(np.bincount(matches.ends, minlength=nodes), degrees)
            counts = degrees[matches.ends]
            links = links.where(np.argsort(links.sources, kind="stable"))
            links = links.where(entry_places(counts, offsets_of(degrees)[matches.ends]))
            origins = np.repeat(matches.origins, counts)
            stems = entry_rows(counts) if weigh else NO_IDS
            used = {earlier: np.repeat(own, counts) for earlier, own in used.items()}
            rivals = [used[earlier] for earlier, later in self.clashes if later == step]
            if rivals:
                fresh = np.all([own != links.relationships for own in rivals], axis=0)
                links = links.where(fresh)
                origins = origins[fresh]
                stems = stems[fresh] if weigh else stems
                used = {earlier: own[fresh] for earlier, own in used.items()}
            used[step] = links.relationships
            last_weights = links.weights_or_ones() if weigh else UNWEIGHTED
            weights = matches.weights[stems] * last_weights
            matches = Matches(origins, links.targets, weights, last_weights, stems, groups)
            yield matches


def _merged(matches: Matches) -> tuple[Matches, Array]:
    """Return one match for each pair of an origin and an end, and if they are weighed, which each has become."""
    keys = pair_keys(matches.origins, matches.ends)
    groups: Array
    if len(matches.weights):
        keys, groups = np.unique(keys, return_inverse=True)
        weights = np.bincount(groups, matches.weights).astype(np.float64)
    else:
        keys = distinct(keys)
        groups = NO_IDS
        weights = UNWEIGHTED
    return Matches((keys >> 32).astype(np.int32), keys.astype(np.int32), weights), groups
