"""Groups the items of ties into themes, by Louvain's method."""

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.runtime.tolerances import DIGITS, rounded

LEAST_ITEMS = 3  # of a theme
_TIES_PER_ITEM = 3  # that are kept for the map
_MOST_TIES = 1_500
_SEED = 1
_RESOLUTION = 1.0


def tie_matrix(pairs: Ids, weights: Floats, items: int) -> csr_array:
    """Return item × item → the weight of the ties between two items, both ways together."""
    one_way = csr_array((weights, (pairs[:, 0], pairs[:, 1])), (items, items))
    both_ways = one_way + one_way.T
    both_ways.data = rounded(both_ways.data, DIGITS - 5)
    return both_ways


def grouped_items(ties: csr_array) -> list[Array]:
    """Return the items of each theme, the most central first: that is, by the weight of their ties within it."""
    import networkx  # which takes a while

    entries = ties.tocoo()
    once = entries.row < entries.col
    network = networkx.Graph()
    edges = zip(entries.row[once].tolist(), entries.col[once].tolist(), entries.data[once].tolist(), strict=True)
    network.add_weighted_edges_from(sorted(edges))
    if not network:
        return []
    themes = []
    for group in networkx.community.louvain_communities(network, resolution=_RESOLUTION, seed=_SEED):
        if len(group) >= LEAST_ITEMS:
            items = np.array(sorted(group))
            centrality = ties[items][:, items].sum(axis=1)
            themes.append(items[np.argsort(-centrality, kind="stable")])
    return sorted(themes, key=min)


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
