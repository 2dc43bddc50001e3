"""A quick probe for a floor so low that no search of whole itemsets could hold the patterns that reach it."""

import math
from itertools import combinations

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.search.catalogue import Catalogue

_ITEMS = 48  # the commonest at each position, of which itemsets of one or two are made
_MARGIN = 8  # the patterns that are drawn from are so many times those that a search may hold
_DRAWN = 200


def is_crowded(counter: Counter, frequency: float) -> bool:
    """Tell whether far too many patterns reach a frequency: most of those drawn from a large set of common ones do."""
    positions = counter.length + 1
    width = math.ceil((_MARGIN * limits.MAX_CANDIDATES) ** (1 / positions))
    if width > math.comb(_ITEMS + 1, 2):
        return False
    catalogue = Catalogue()
    random = np.random.default_rng(0)
    drawn = []
    for position in range(positions):
        itemsets = _commonest(counter, position, width)
        if len(itemsets) < width:
            return False
        drawn.append(random.choice(catalogue.add(itemsets), _DRAWN))
    supports = counter.supports(catalogue.itemsets, np.column_stack(drawn))
    return bool(np.median(supports) >= frequency * counter.total)


def _commonest(counter: Counter, position: int, count: int) -> list[Itemset]:
    items = sorted(np.argsort(-counter.item_frequencies(position), kind="stable")[:_ITEMS].tolist())
    itemsets: list[Itemset] = [*combinations(items, 1), *combinations(items, 2)]
    frequencies = counter.marginals(itemsets)[position]
    return [itemsets[place] for place in np.argsort(-frequencies, kind="stable")[:count]]
