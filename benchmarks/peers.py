"""The peers to beat.

The sampling peer is the paper's method, built from the fastest parts available. Paths are sampled uniformly in numpy,
and Borgelt's C Eclat (pyfim) mines the position-tagged, weighted sample. It is handed the final threshold, and building
its input is not timed. The Cypher peer is what a Neo4j user could write today.
"""

import time
from collections import Counter

import numpy as np
import scipy.sparse as sp


def sample(hops, offsets, count, rng):
    """Return sampled transaction numbers, a row a sequence, and their weights."""
    walks = [np.sign(np.diff(offsets[-1])).astype(float)]
    for out in hops[::-1]:
        walks.append(out @ walks[-1])
    path = [rng.choice(len(walks[0]), count, p=walks[-1] / walks[-1].sum())]
    for out, table in zip(hops, walks[-2::-1], strict=True):
        running = np.r_[0, np.cumsum(table[out.indices])]
        low, high = running[out.indptr[path[-1]]], running[out.indptr[path[-1] + 1]]
        path.append(out.indices[np.searchsorted(running, low + rng.random(count) * (high - low), "right") - 1])
    paths = np.stack(path, axis=1)
    paths = paths[(np.diff(np.sort(paths), axis=1) != 0).all(axis=1)]
    first, sizes = (
        np.stack([held[at] for held, at in zip(table, paths.T, strict=True)], axis=1)
        for table in (offsets, [np.diff(held) for held in offsets])
    )
    return first + (rng.random(paths.shape) * sizes).astype(int), sizes.prod(axis=1, dtype=float)


def sampling_peer(graph, length, k, kth_frequency, count=800_000):
    """Return the peer's top k patterns and the seconds it spent sampling and mining."""
    import fim

    every, shape = graph.transactions, (len(graph.names),) * 2
    names = every.items.to_pylist()
    hops = [sp.csr_array((np.ones(len(hop.targets)), hop.targets, hop.offsets), shape) for hop in graph.hops(length)]
    contains = sp.csr_array((np.ones(len(every.members)), every.members, every.offsets), (len(every), len(names)))

    started = time.perf_counter()
    sequences, weights = sample(hops, graph.held(length), count, np.random.default_rng(0))
    seconds = time.perf_counter() - started
    tagged = sp.hstack([contains[column] for column in sequences.T]).tocsr()
    scaled = np.maximum(1, np.rint(weights * (1e9 / weights.sum()))).astype(int)  # pyfim counts in int32
    bag = Counter()
    for row, weight in zip(np.split(tagged.indices, tagged.indptr[1:-1]), scaled.tolist(), strict=True):
        bag[tuple(row.tolist())] += weight
    bag, threshold = dict(bag), int(0.95 * kth_frequency * scaled.sum())
    started = time.perf_counter()
    itemsets = fim.eclat(bag, target="s", supp=-threshold, zmin=length + 1, report="a")
    seconds += time.perf_counter() - started

    n = len(names)
    found = {
        tuple(tuple(names[i % n] for i in sorted(ids) if i // n == q) for q in range(length + 1)): support
        for ids, support in itemsets
        if len({i // n for i in ids}) == length + 1
    }
    return sorted(found, key=lambda pattern: (-found[pattern], sum(map(len, pattern)), pattern))[:k], seconds


def cypher_peer(label, relationship, length, k, commonest=50):
    """Return a query for the top single-item patterns among the commonest items, in columns i0, i1, … and support."""
    positions = range(length + 1)
    query = [
        f"MATCH (v:{label}) UNWIND v.transactions AS t UNWIND split(t, '|') AS i",
        f"WITH i, count(*) AS c ORDER BY c DESC LIMIT {commonest} WITH collect(i) AS top MATCH (v0:{label})",
    ]
    for q in positions:
        if q:
            distinct = " AND ".join(f"v{q} <> v{earlier}" for earlier in range(q))
            query.append(f"MATCH (v{q - 1})-[:{relationship}]->(v{q}:{label}) WHERE {distinct}")
        query.append(
            f"CALL (v{q}, top) {{ UNWIND v{q}.transactions AS t UNWIND split(t, '|') AS i WITH i WHERE i IN top"
            f" WITH i, count(*) AS c RETURN collect([i, c]) AS c{q} }}"
        )
    query += [f"UNWIND c{q} AS x{q}" for q in positions]
    items = ", ".join(f"x{q}[0] AS i{q}" for q in positions)
    product = " * ".join(f"x{q}[1]" for q in positions)
    return "\n".join([*query, f"RETURN {items}, sum({product}) AS support ORDER BY support DESC LIMIT {k}"])
