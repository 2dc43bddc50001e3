"""Estimates for named patterns, where the paths cannot be counted."""

from collections.abc import Sequence

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.counting.adjacency import Adjacency
from tspmg_neo4j.counting.carriers import Holding
from tspmg_neo4j.counting.counters import vertex_indexes
from tspmg_neo4j.counting.enumeration import list_paths
from tspmg_neo4j.errors import TooLargeError
from tspmg_neo4j.options.mining import AUTO_TIME_LIMIT
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.rows.patterns import numbered_itemsets
from tspmg_neo4j.runtime.arrays import each_once
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.sampling.guided import Guided, Share

_TOTAL_HITS = 200_000
_FEW_HITS, _MOST_LISTED = 100, 1_000_000  # where few walks count, their paths may be few enough to list


class Estimator:
    """Estimates the supports of `patterns`, and of any made of their itemsets."""

    def __init__(self, run: Run, executor: Executor, patterns: Sequence[Pattern]) -> None:
        options, self._halt = run.options, executor.halt
        if options.time_limit is None:
            run.clock.start(AUTO_TIME_LIMIT)
        self._options, self._guided = (
            options,
            Guided(run.in_memory()[0], options.length, options.rules, run.seed, run.clock),
        )
        self.graph = graph = self._guided.graph
        names = list({itemset for pattern in patterns for itemset in pattern if itemset})
        numbered = dict(zip(names, numbered_itemsets(names, graph.transactions.items), strict=True))
        self._itemsets = {name: itemset for name, itemset in numbered.items() if -1 not in itemset}
        indexes = vertex_indexes(graph, options.length)
        self._holding = Holding(indexes, self._itemsets.values(), executor)
        self.total = self.share(((),) * (options.length + 1), _TOTAL_HITS)
        if not self.total.weight and self.total.high:
            raise TooLargeError(f"Among the walks of {options.length} hops, those that count are too rare to sample.")

    def share(self, pattern: Pattern, hits: int = 2000, *, of_paths: bool = False) -> Share:
        """Estimate a pattern's support, or else the number of paths that carry it."""
        holding = [
            self._holding.transactions(q, self._itemsets[name])
            if name in self._itemsets
            else np.zeros(0, np.int32)
            if name
            else None
            for q, name in enumerate(pattern)
        ]
        own = self._guided.own_weights(holding, None if of_paths else self._options.weighting)
        share = self._guided.share(holding, own, hits)
        if (
            share.high
            and share.paths.shape[1] < _FEW_HITS
            and not self.graph.transactions.bound_by(self._options.rules)
        ):
            hops = each_once(lambda edges: Adjacency(*edges), self.graph.hops(len(pattern) - 1))
            paths, complete = list_paths(hops, np.array(own) > 0, _MOST_LISTED, self._halt)
            if complete:
                weight = float(np.prod([at[v] for at, v in zip(own, paths, strict=True)], axis=0, dtype=float).sum())
                return share._replace(weight=weight, low=weight, high=weight)
        return share

    def frequency(self, share: Share) -> tuple[float, float, float]:
        """Return a support as a frequency, with its 95% interval."""
        ratios = zip(share[:3], (self.total.weight, self.total.high, self.total.low), strict=True)
        frequency, low, high = (min(1.0, part / whole) if whole else float(part > 0) for part, whole in ratios)
        return frequency, low, high
