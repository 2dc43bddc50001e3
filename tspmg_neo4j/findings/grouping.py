"""Groups the items of ties into themes, by the Leiden algorithm."""

import numpy as np
from graspologic_native import leiden
from scipy.sparse import coo_array, csr_array

from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.runtime.tolerances import DIGITS, SLACK, rounded

LEAST_ITEMS = 3  # of a theme
_TIES_PER_ITEM = 3  # that are kept for the map
_MOST_TIES = 1_500
_SEED = 1
_ESTIMATES = 3  # of the resolution, each from the groups that the one before gives
_TRIALS = 10  # of which the best counts. With one, a small change in the graph moves many items


def tie_matrix(pairs: Ids, weights: Floats, items: int) -> csr_array:
    """Return item × item → the weight of the ties between two items, both ways together."""
    one_way = csr_array((weights, (pairs[:, 0], pairs[:, 1])), (items, items))
    both_ways = one_way + one_way.T
    both_ways.data = rounded(both_ways.data, DIGITS - 5)
    both_ways.sort_indices()
    return both_ways


def grouped_items(ties: csr_array) -> list[Array]:
    """Return the items of each theme, the most central first: that is, by the weight of their ties within it."""
    if not ties.nnz:
        return []
    entries = ties.tocoo()
    once = entries.row < entries.col
    weights = entries.data[once] / entries.data.mean()
    edges = list(zip(map(str, entries.row[once]), map(str, entries.col[once]), weights.tolist(), strict=True))

    def groups(resolution: float, trials: int) -> Array:
        _, found = leiden(edges, resolution=resolution, iterations=3, trials=trials, seed=_SEED)
        labels = np.full(ties.shape[0], -1)
        labels[list(map(int, found))] = list(found.values())
        return labels

    resolution = 1.0
    for _ in range(_ESTIMATES):
        resolution = _fitting_resolution(entries, groups(resolution, trials=2))
    labels = groups(resolution, _TRIALS)
    themes = []
    for label in np.flatnonzero(np.bincount(labels[labels >= 0]) >= LEAST_ITEMS):
        items = np.flatnonzero(labels == label)
        centrality = ties[items][:, items].sum(axis=1)
        themes.append(items[np.argsort(-centrality, kind="stable")])
    return sorted(themes, key=min)


def _fitting_resolution(ties: coo_array, labels: Array) -> float:
    """Return the resolution under which these groups are likeliest (Newman, 2016), but at least 1.

    A fixed one would merge the fields of a large graph, or break up the only theme of a small one.
    """
    total = ties.data.sum()
    inside = ties.data[labels[ties.row] == labels[ties.col]].sum() / total
    by_chance = np.square(np.bincount(labels[ties.row], ties.data) / total).sum()
    if not by_chance + SLACK < inside < 1 - SLACK:
        return 1.0
    within = inside / by_chance
    between = (1 - inside) / (1 - by_chance)
    return max(1.0, round((within - between) / np.log(within / between), 2))


def strongest_ties(ties: csr_array, items: Array) -> list[tuple[int, int, float]]:
    """Return the few strongest ties of each of `items` among them, the strongest first."""
    items = np.sort(items)
    entries = ties[items][:, items].tocoo()
    order = np.lexsort((entries.col, -entries.data, entries.row))
    rows = entries.row[order]
    best = order[np.arange(len(rows)) - np.searchsorted(rows, rows) < _TIES_PER_ITEM]
    ends = np.sort([items[entries.row[best]], items[entries.col[best]]], axis=0)
    found = set(zip(*ends.tolist(), entries.data[best].tolist(), strict=True))
    return sorted(found, key=lambda tie: (-tie[2], tie))[:_MOST_TIES]
