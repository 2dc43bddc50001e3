"""The paper's example, and look-alikes of its synthetic graphs SYN1 and SYN2."""

import numpy as np
import pyarrow as pa

from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.runtime.arrays import Array

# Found by search to give the paper's counts: 24 vertices, 28 edges and 23 paths of two hops.
_SOURCES = (0, 0, 1, 1, 2, 3, 3, 4, 5, 5, 6, 7, 7, 8, 8, 9, 9, 10, 11, 11, 12, 12, 13, 13, 14, 15, 17, 21)
_TARGETS = (9, 17, 11, 22, 4, 13, 20, 10, 17, 20, 11, 16, 23, 11,
            13, 21, 23, 11, 13, 22, 19, 20, 14, 18, 22, 17, 20, 23)  # fmt: skip
_VERTICES = 24
_MEAN_ITEMS = 5
_BASKETS = 60


def paper_example() -> Graph:
    """Return Figure 1 of the paper. Its text gives no transactions for v3, v5 and v6, so they are set aside."""
    edges = {"source": ["v1", "v1", "v2", "v2", "v3", "v4"], "target": ["v2", "v3", "v4", "v5", "v6", "v7"]}
    transactions = {
        "vertex": ["v1", "v1", "v1", "v2", "v2", "v4", "v4", "v7"],
        "items": ["i1|i2|i3", "i1|i4", "i1|i3", "i1|i3", "i2|i3", "i1|i3", "i2|i3", "i1|i4"],
    }
    return Graph.of(Graph.from_frames(pa.table(edges), pa.table(transactions)), "the paper's example")


def syn1(seed: int = 1) -> Graph:
    """Generate a look-alike of SYN1: 20 transactions at each vertex, over 96 items."""
    return _synthetic("SYN1", np.full(_VERTICES, 20), 96, seed)


def syn2(seed: int = 1) -> Graph:
    """Generate a look-alike of SYN2: 8 (d + 1) transactions at a vertex of out-degree d, over 91 items.

    That rule is the paper's and gives 416 transactions, where its Table 2 says 420.
    """
    return _synthetic("SYN2", 8 * (np.bincount(_SOURCES, minlength=_VERTICES) + 1), 91, seed)


def _synthetic(name: str, sizes: Array, items: int, seed: int) -> Graph:
    """Fill transactions as IBM's Quest generator does: from a pool of weighted baskets, each taken with gaps."""
    rng = np.random.default_rng(seed)
    count = int(sizes.sum())
    baskets = [rng.choice(items, 1 + rng.poisson(3), replace=False) for _ in range(_BASKETS)]
    weights = rng.dirichlet(np.ones(_BASKETS))
    lengths = 1 + rng.multinomial(count * (_MEAN_ITEMS - 1), np.full(count, 1 / count))
    transactions = []
    for length, place in zip(lengths, rng.permutation(count), strict=True):
        chosen = [place] if place < items else []  # so that every item occurs
        while len(chosen) < length:
            basket = baskets[rng.choice(_BASKETS, p=weights)]
            chosen += [item for item in basket if item not in chosen and rng.random() < 0.75]
        transactions.append([f"i{item + 1}" for item in chosen[:length]])
    data = Graph.from_frames(
        pa.table({"source": _SOURCES, "target": _TARGETS}),
        pa.table({"vertex": np.repeat(np.arange(_VERTICES), sizes), "items": transactions}),
    )
    return Graph.of(data, f"a generated look-alike of {name}, with seed {seed}")
