"""Which of many tested patterns are discoveries: Benjamini and Hochberg's rule, over all that could have been returned.

Each pattern has a share of the significance, and the shares of all possible patterns sum to at most 1. A pattern's
merit is its surprise, −ln p, plus the logarithm of its share.
"""

import math
from collections.abc import Sequence

import numpy as np

from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.runtime.arrays import Array, Floats
from tspmg_neo4j.search.constraints import Constraints

MOST_CREDIT = 20  # discoveries that lower the bar for others. Many true but dull ones must not let false ones pass


def item_ranks(counts: Array) -> Floats:
    """Rank items from 1, the commonest first. Equals share their mean rank, and an item that is absent has inf."""
    _, places, copies = np.unique(-counts, return_inverse=True, return_counts=True)
    ranks = np.cumsum(copies) - (copies - 1) / 2
    return np.where(counts > 0, ranks[places], np.inf)


def log_weights(itemsets: Sequence[Itemset], patterns: Array, counts: Array, constraints: Constraints) -> Floats:
    """Return ln of each pattern's share. Half is spread evenly, and half goes by 1 / rank of each item.

    Args:
        itemsets, patterns: The patterns, as [pattern, position] → a place in `itemsets`.
        counts: For each item, the transactions that hold it.
        constraints: Those of the question. An item that they require costs nothing, as it was not chosen.
    """
    if not len(patterns) or not constraints.templates:
        return np.zeros(len(patterns))
    required = [item for itemset in constraints.templates[0] for item in itemset]
    possible = constraints.permitted.any(axis=0) & (counts > 0)
    by_rank = 1 / item_ranks(counts * possible)
    used, places = np.unique(patterns, return_inverse=True)
    sizes = [len(itemsets[number]) for number in used.tolist()]
    items = np.array([item for number in used.tolist() for item in itemsets[number]], int)
    halves = []
    for weights in (by_rank, possible.astype(float)):
        least = weights.min(initial=1, where=possible)
        logs = np.log(np.maximum(weights, least) / max(weights.sum(), 1))
        of_itemset = np.bincount(np.repeat(np.arange(len(used)), sizes), logs[items], len(used))
        halves.append(of_itemset[places.reshape(patterns.shape)].sum(axis=1) - logs[required].sum())
    shapes = sum(
        math.prod(_shapes(len(itemset), constraints.max_items) for itemset in template)
        for template in constraints.templates
    )
    return np.minimum(np.logaddexp(*halves) - math.log(2 * shapes), 0)


def _shapes(required: int, most: int) -> float:
    """Bound the sum of the shares of a position's itemsets. Those with m chosen items have at most 1 / m! together."""
    chosen = range(0 if required else 1, min(most - required, 20) + 1)
    return sum(1 / math.factorial(count) for count in chosen) or 1.0


def bar_after(discoveries: int, significance: float) -> float:
    """Return the merit that a pattern needs to be one of so many discoveries."""
    return -math.log(significance * discoveries)


def bar(merits: Floats, significance: float, most_credit: int = MOST_CREDIT) -> float:
    """Return the merit that a discovery needs, in a family of which these are the best."""
    best = np.sort(merits)[::-1][:most_credit]
    clear = np.flatnonzero(best >= -np.log(significance * np.arange(1, len(best) + 1)))
    return bar_after(clear.max(initial=0) + 1, significance)
