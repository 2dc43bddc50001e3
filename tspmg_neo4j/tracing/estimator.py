"""Estimates the supports of named patterns, where the paths cannot be counted."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.counting.adjacency import Adjacency
from tspmg_neo4j.counting.carriers import Holding
from tspmg_neo4j.counting.counters import vertex_indexes
from tspmg_neo4j.counting.enumeration import list_paths
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.errors import TooLargeError
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.runtime.arrays import Array, each_once
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.sampling.guided import GuidedSampler, SampledSupport
from tspmg_neo4j.sampling.memory import without_weights

_TOTAL_HITS = 200_000
_FEW_HITS = 100  # where so few walks count, their paths may be few enough to list
_MOST_LISTED = 1_000_000


class Estimator:
    """Estimates patterns that are made of `itemsets`, on a graph in its canonical form."""

    def __init__(
        self,
        graph: GraphData,
        options: MineOptions,
        itemsets: Mapping[tuple[str, ...], Itemset],
        seed: int,
        executor: Executor,
    ) -> None:
        self._graph = graph
        self._options = options
        self._halt = executor.halt
        self._itemsets = {name: itemset for name, itemset in itemsets.items() if itemset}
        self._holding = Holding(vertex_indexes(graph, options.length), self._itemsets.values(), executor)
        self._sampler_of = partial(
            GuidedSampler, length=options.length, rules=options.rules, seed=seed, clock=executor.clock
        )
        self._sampler = self._sampler_of(graph)
        anything = ((),) * (options.length + 1)
        self.total = self.support(anything, _TOTAL_HITS)
        if not self.total.weight and self.total.high:
            raise TooLargeError(f"Among the walks of {options.length} hops, those that count are too rare to sample.")

    def support(self, pattern: Pattern, hits: int) -> SampledSupport:
        """Estimate a pattern's support from about `hits` walks that carry it."""
        holding = self._transactions(pattern)
        own = self._sampler.counts(holding)
        if self._options.weighting == "paths":
            sizes = self._graph.sizes(self._options.length)
            own = [counts / np.maximum(size, 1) for counts, size in zip(own, sizes, strict=True)]
        return self._estimate(self._sampler, holding, own, hits)

    def paths(self, pattern: Pattern, hits: int) -> float:
        """Estimate the number of paths that carry a pattern."""
        holding = self._transactions(pattern)
        own = [counts > 0 for counts in self._sampler.counts(holding)]
        return self._estimate(self._unweighted_sampler(), holding, own, hits).weight

    def frequency(self, sampled: SampledSupport) -> tuple[float, float, float]:
        """Return a support as a frequency, with its 95% interval."""
        total = self.total
        return _share(sampled.weight, total.weight), _share(sampled.low, total.high), _share(sampled.high, total.low)

    def _transactions(self, pattern: Pattern) -> list[Array | None]:
        """Return for each position the transactions that hold its itemset, or `None` if any will do."""
        holding: list[Array | None] = []
        for position, name in enumerate(pattern):
            if not name:
                holding.append(None)
            elif name in self._itemsets:
                holding.append(self._holding.transactions(position, self._itemsets[name]))
            else:
                holding.append(np.zeros(0, np.int32))
        return holding

    def _unweighted_sampler(self) -> GuidedSampler:
        return self._sampler_of(without_weights(self._graph)) if self._graph.weighted else self._sampler

    def _estimate(
        self, sampler: GuidedSampler, holding: Sequence[Array | None], own: Sequence[Array], hits: int
    ) -> SampledSupport:
        sampled = sampler.support(holding, own, hits)
        if not sampled.high or sampled.hits >= _FEW_HITS or self._graph.transactions.bound_by(self._options.rules):
            return sampled
        hops = each_once(lambda edges: Adjacency(*edges), sampler.graph.hops(self._options.length))
        paths, complete = list_paths(hops, np.array(own) > 0, _MOST_LISTED, self._halt)
        if not complete:
            return sampled
        weights = np.ones(paths.shape[1])
        for position, hop in enumerate(hops):
            weights *= hop.weights_of(paths[position], paths[position + 1])
        for by_vertex, vertices in zip(own, paths, strict=True):
            weights *= by_vertex[vertices]
        weight = float(weights.sum())
        return sampled._replace(weight=weight, low=weight, high=weight)


def _share(part: float, whole: float) -> float:
    if not whole:
        return 1.0 if part else 0.0
    return min(1.0, part / whole)
