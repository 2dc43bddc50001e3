"""How common each theme is, and how much it keeps to itself."""

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.chance.model import Chance
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.runtime.arrays import Array, Floats, offsets_of
from tspmg_neo4j.runtime.tolerances import DIGITS, rounded


def theme_lifts(chance: Chance, hop: int, themes: list[Array]) -> Floats:
    """Return each theme's lift at a hop, as if it were one item that stands wherever any of its own does."""
    singles = [(item,) for theme in themes for item in theme.tolist()]
    sizes = offsets_of(np.array([len(theme) for theme in themes]))
    members = csr_array((np.ones(len(singles), bool), np.arange(len(singles)), sizes))
    ends = []
    for position in chance.peers.positions[hop : hop + 2]:
        holding = members @ position.holding(singles, chance.counter.executor)
        holding.sort_indices()
        ends.append(holding)
    return rounded(chance.lifts_of_holdings(hop, *ends), DIGITS - 3)


def theme_frequencies(graph: GraphData, length: int, hop: int, themes: list[Array]) -> Floats:
    """Return for each theme the share of the vertices at either end of a hop that hold any of its items there."""
    table = graph.transactions
    edges = graph.hops(length)[hop]
    sizes = graph.sizes(length)[hop : hop + 2]
    sources = edges.sources
    joined = (sizes[0][sources] > 0) & (sizes[1][edges.targets] > 0)
    theme_of = np.full(len(table.items), len(themes), np.int32)
    for number, theme in enumerate(themes):
        theme_of[theme] = number
    at_an_end = np.zeros(len(graph.names), bool)
    holds = csr_array((len(graph.names), len(themes) + 1), dtype=bool)
    for offsets, vertices in zip(graph.held(length)[hop : hop + 2], (sources, edges.targets), strict=True):
        stands = np.bincount(vertices[joined], minlength=len(graph.names)) > 0
        at_an_end |= stands
        stretches = table.offsets[offsets]  # vertex → its stretch of members
        own = theme_of[table.members[stretches[0] : stretches[-1]]]
        present = np.repeat(stands, np.diff(stretches))
        holds += csr_array((present, own, stretches - stretches[0]), holds.shape)
    return rounded(holds.sum(axis=0)[:-1] / at_an_end.sum())
