"""The support of a named pattern at any length, from walks that its own counts guide.

The walks that carry a pattern are counted exactly. A small sample of them gives the share that count, so the relative
error does not depend on how rare the pattern is.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.answers import Rules, Weighting
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.runtime.arrays import Array, Ids
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.sampling.intervals import bound
from tspmg_neo4j.sampling.memory import GraphSource
from tspmg_neo4j.sampling.walks import attempt, pick

_DEPTH = 2.58  # standard errors, so that the ratio of two such estimates is within its interval 95% of the time
_FIRST_ATTEMPTS, _MOST_ATTEMPTS = 4000, 500_000


class Share(NamedTuple):
    """An estimated weight of sequences, with its 95% interval and the walks that it rests on."""

    weight: float
    low: float
    high: float
    paths: Ids  # [position, walk] → vertex. Each has the same chance for each unit of weight
    sequences: Ids  # [position, walk] → transaction


class Guided:
    """Estimates weights on `graph`, which is the canonical form of the one that it was given."""

    def __init__(self, graph: GraphData, length: int, rules: Rules, seed: int, clock: Clock) -> None:
        self._source, self._rules, self._seed, self._clock = (
            GraphSource(graph, length, "paths", clock),
            rules,
            seed,
            clock,
        )
        self.graph = self._source.graph

    def own_weights(self, holding: Sequence[Array | None], weighting: Weighting | None) -> list[Array]:
        """Return what each vertex weighs at each position, by its transactions among `holding`, or all for `None`.

        Without a `weighting`, a vertex weighs 1 if it has any.
        """
        own = []
        for numbers, offsets in zip(holding, self.graph.held(len(holding) - 1), strict=True):
            sizes = np.diff(offsets)
            counts = sizes if numbers is None else np.diff(np.searchsorted(numbers, offsets))
            own.append(
                counts if weighting == "sequences" else counts / np.maximum(sizes, 1) if weighting else counts > 0
            )
        return own

    def share(self, holding: Sequence[Array | None], own: Sequence[Array], hits: int) -> Share:
        """Estimate the weight of the sequences of such transactions. Go on until `hits` walks count."""
        marks = [
            0 if numbers is None else zlib.crc32(numbers.data) for numbers in holding
        ]  # so that errors are independent
        source, random = self._source.restricted(holding, own), np.random.default_rng([self._seed, *marks])
        walks, attempts = float(source.page_totals.sum()), 0
        paths = sequences = np.zeros((len(holding), 0), np.int32)
        while walks and paths.shape[1] < hits and attempts < _MOST_ATTEMPTS:
            count = min(max(_FIRST_ATTEMPTS, hits, 4 * attempts), _MOST_ATTEMPTS - attempts)
            found = attempt(source, count, random, lambda _: self._clock.check())[0]
            table, picked, _ = pick(source, found, random)
            allowed = table.allowed(self._rules, picked)
            paths, sequences, attempts = (
                np.c_[paths, found[:, allowed]],
                np.c_[sequences, picked[:, allowed]],
                attempts + count,
            )
        kept = np.array(paths.shape[1] / max(attempts, 1))
        low, high = (walks * float(bound(kept, max(attempts, 1), z)) for z in (-_DEPTH, _DEPTH))
        return Share(walks * float(kept), low, high, paths, sequences)
