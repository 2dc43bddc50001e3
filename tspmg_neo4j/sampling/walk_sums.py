"""Sums and maxima over all the walks of a source, found hop by hop and in logarithms.

A pass holds a few numbers for each vertex, and one batch of edges at a time.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.sampling.scans import live_steps, live_vertices
from tspmg_neo4j.sampling.source import Choices, WalkSource
from tspmg_neo4j.sampling.steps import list_sums


class Moves(NamedTuple):
    """Some of the moves that a walk can make, its start included."""

    log_chances: Floats  # that the sampler makes the move, once it stands there
    log_weights: Floats  # of the edge, and 0 for a start


@dataclass(frozen=True)
class WalkSum:
    """A figure that each walk has: the product of a factor at each of its vertices, and one for each of its moves.

    Several such figures share a pass, each in its own lane. Both functions return [lane, entry] → ln factor.
    """

    of_vertices: Callable[[int, Ids], Floats]  # takes a position, and vertices that can stand there
    of_moves: Callable[[Moves], Floats] | None = None
    largest: bool = False  # take the largest figure, and not the sum

    def over(self, source: WalkSource, advance: Advance) -> Floats:
        """Return for each lane the logarithm of the sum over all walks, of which there must be one."""
        vertices, factors = self._standing(source, 0, advance)
        values = factors  # [lane, vertex] → over the walks that go on from there
        for hops in range(source.length):
            if not source.repeats:
                vertices, factors = self._standing(source, hops + 1, advance)
            onward = self._by_list(source.steps(vertices, hops), values, advance)
            values = factors.copy()
            values[:, vertices] += onward
        pages = np.arange(len(source.page_totals), dtype=np.int32)
        by_page = self._by_list(source.starts(pages, source.length), values, advance, source.page_totals.sum())
        return (np.maximum if self.largest else np.logaddexp).reduce(by_page, axis=1)

    def _standing(self, source: WalkSource, hops: int, advance: Advance) -> tuple[Ids, Floats]:
        """Return the vertices that can stand where so many hops are to go, and [lane, vertex] → ln factor."""
        pages = []
        logs = []
        for page in live_vertices(source, hops):
            advance(0)
            pages.append(page)
            logs.append(self.of_vertices(source.length - hops, page))
        vertices = np.concatenate(pages)
        # The last column stands for the vertices that a writer adds meanwhile.
        factors = np.full((len(logs[0]), vertices.max(initial=0) + 2), -np.inf)
        factors[:, vertices] = np.hstack(logs)
        return vertices, factors

    def _by_list(self, batches: Iterator[Choices], values: Floats, advance: Advance, total: float = 0.0) -> Floats:
        """Combine the candidates of each list. A move's chance is its share of `total`, if given, or of its list."""
        combined = []
        for choices in batches:
            advance(0)
            lists, places = live_steps(choices)
            terms = values.take(choices.vertices(places), axis=1, mode="clip")
            if self.of_moves:
                chances = choices.odds[places] / (total or list_sums(choices)[lists])
                weights = np.zeros(len(places)) if choices.weights is None else np.log(choices.weights[places])
                terms += self.of_moves(Moves(np.log(chances), weights))
            combined.append(combine_logs(terms, lists, len(choices.offsets) - 1, largest=self.largest))
        return np.hstack(combined)


def combine_logs(logs: Floats, lists: Array, count: int, *, largest: bool = False) -> Floats:
    """Return [lane, list] → ln Σ exp of its entries, or else the largest. `lists` gives each entry's, ascending."""
    combined = np.full((len(logs), count), -np.inf)
    if not len(lists):
        return combined
    starts = np.flatnonzero(np.diff(lists, prepend=-1))
    found = np.maximum.reduceat(logs, starts, axis=1)
    if not largest:
        shifts = np.where(np.isfinite(found), found, 0)
        scaled = np.exp(logs - np.repeat(shifts, np.diff(starts, append=len(lists)), axis=1))
        with np.errstate(divide="ignore"):
            found = shifts + np.log(np.add.reduceat(scaled, starts, axis=1))
    combined[:, lists[starts]] = found
    return combined
