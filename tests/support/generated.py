"""Generated graphs that are hard in some way."""

import numpy as np
import pyarrow as pa

import tspmg_neo4j as tspmg


def independent(vertices, degree, items, held, size, seed=7, *, acyclic=False, skew=0.0):
    """Random edges, and items that have nothing to do with them. With `skew`, a few vertices and items are common."""
    rng = np.random.default_rng(seed)

    def draw(count, shape):
        weights = np.arange(1, count + 1) ** -float(skew)
        return rng.choice(count, shape, p=weights / weights.sum())

    ends = rng.permutation(vertices)[draw(vertices, (2, vertices * degree))]
    sources, targets = np.sort(ends, axis=0) if acyclic else ends
    members = draw(items, vertices * held * size)
    lists = pa.ListArray.from_arrays(np.arange(0, len(members) + 1, size), members)
    transactions = pa.table({"vertex": np.repeat(np.arange(vertices), held), "items": lists})
    return tspmg.Graph.from_frames(pa.table({"source": sources, "target": targets}), transactions)


def flat(vertices=20_000):
    """Thousands of equally common items, so that bounds prune next to nothing."""
    return independent(vertices, 10, 3000, 3, 8)
