"""The support of a named pattern at any length, from walks that its own counts guide.

The walks that carry a pattern are counted exactly. A small sample of them gives the share that count, so the relative
error does not depend on how rare the pattern is.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.answers import Rules
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.runtime.arrays import Array, Ids
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.sampling.intervals import bound
from tspmg_neo4j.sampling.memory import GraphSource
from tspmg_neo4j.sampling.walks import attempt, pick

_DEPTH = 2.58  # standard errors, so that the ratio of two such estimates is within its interval 95% of the time
_FIRST_ATTEMPTS = 4000
_MOST_ATTEMPTS = 500_000


class SampledSupport(NamedTuple):
    """An estimated weight of sequences, with its 95% interval and the walks that it rests on."""

    weight: float
    low: float
    high: float
    paths: Ids  # [position, walk] → vertex. Each has the same chance for each unit of weight
    sequences: Ids  # [position, walk] → transaction

    @property
    def hits(self) -> int:
        return self.paths.shape[1]


class GuidedSampler:
    """Estimates weights on a graph in its canonical form.

    `holding` gives for each position the transactions that may stand there, or `None` for all.
    """

    def __init__(self, graph: GraphData, length: int, rules: Rules, seed: int, clock: Clock) -> None:
        self.graph = graph
        self._source = GraphSource(graph, length, "paths", clock, is_canonical=True)
        self._held = graph.held(length)
        self._rules = rules
        self._seed = seed
        self._clock = clock

    def counts(self, holding: Sequence[Array | None]) -> list[Array]:
        """Return how many of those transactions each vertex has at each position."""
        return [
            np.diff(offsets if numbers is None else np.searchsorted(numbers, offsets))
            for numbers, offsets in zip(holding, self._held, strict=True)
        ]

    def support(self, holding: Sequence[Array | None], own: Sequence[Array], hits: int) -> SampledSupport:
        """Estimate the weight of the sequences that count, where a vertex weighs `own`. Go on until `hits` do."""
        source = self._source.restricted(holding, own)
        # Each pattern has its own random numbers, so that errors are independent.
        marks = [0 if numbers is None else zlib.crc32(numbers.data) for numbers in holding]
        random = np.random.default_rng([self._seed, *marks])
        all_walks = float(source.page_totals.sum())
        paths = np.zeros((len(holding), 0), np.int32)
        sequences = paths.copy()
        attempts = 0
        while all_walks and paths.shape[1] < hits and attempts < _MOST_ATTEMPTS:
            count = min(max(_FIRST_ATTEMPTS, hits, 4 * attempts), _MOST_ATTEMPTS - attempts)
            found, _ = attempt(source, count, random, lambda _: self._clock.check())
            table, picked, _ = pick(source, found, random)
            allowed = table.allowed(self._rules, picked)
            paths = np.hstack([paths, found[:, allowed]])
            sequences = np.hstack([sequences, picked[:, allowed]])
            attempts += count
        attempts = max(attempts, 1)
        kept = np.array(paths.shape[1] / attempts)
        low = all_walks * float(bound(kept, attempts, -_DEPTH))
        high = all_walks * float(bound(kept, attempts, _DEPTH))
        return SampledSupport(all_walks * float(kept), low, high, paths, sequences)
