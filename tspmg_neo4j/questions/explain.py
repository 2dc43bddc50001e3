"""Where a pattern's support comes from."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, entry_rows
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.holdings import Itemset
from tspmg_neo4j.counting.links import Links
from tspmg_neo4j.counting.listing import list_paths
from tspmg_neo4j.counting.routes import rounded
from tspmg_neo4j.graph.graph import Graph
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import ExplainOptions, MineOptions
from tspmg_neo4j.pipeline import Minable, Run, check_items
from tspmg_neo4j.questions.rows import as_pattern
from tspmg_neo4j.result import Pattern, Row
from tspmg_neo4j.search.constraints import item_ids


@dataclass(frozen=True, repr=False)
class Explanation:
    """Exact figures for one pattern. Vertices are named by the user's own key."""

    pattern: Pattern
    support: int | float
    frequency: float
    paths: int  # distinct paths that carry the pattern
    vertices: tuple[Row, ...]  # vertex, the share of the support that passes through it, and its usual position
    examples: tuple[Row, ...]  # path, and at each of its vertices one of the transactions that match

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        from tspmg_neo4j.report.table import explanation_text

        return explanation_text(self)


class Carriers:
    """The vertices and paths that carry one pattern."""

    def __init__(self, counter: Counter, counts: Sequence[Array]) -> None:
        """`counts` gives, by position and vertex, the transactions that contain the pattern's itemset."""
        routes = counter.routes
        by_row = [flow * routes.at(q, counts[q]) for q, flow in enumerate(routes.through(counts))]
        self.support = routes.tidy(by_row[0].sum()).item()
        self.weights: Floats = counter.by_holder(by_row)  # [position, vertex]
        self.shares = rounded(self.weights.sum(axis=0) / (self.weights[0].sum() or 1))
        self.paths = routes.count_paths([count > 0 for count in counts])

    def top_vertices(self, count: int) -> Array:
        on_paths = np.flatnonzero(self.shares)
        return on_paths[np.argsort(-self.shares[on_paths], kind="stable")[:count]]


def holding_transactions(counter: Counter, itemsets: Sequence[Itemset]) -> dict[Itemset, Array]:
    """Return the transactions that contain each itemset, ascending."""
    distinct = list(dict.fromkeys(itemsets))
    matches = counter.holdings.matches(distinct, counter.crew)
    transactions = entry_rows(np.diff(matches.offsets))
    return {itemset: transactions[matches.columns == number] for number, itemset in enumerate(distinct)}


def by_vertex(graph: Graph, transactions: Array) -> Array:
    return np.diff(np.searchsorted(transactions, graph.transaction_offsets))


def explain(graph: Minable, pattern: Any, *, monitor: Monitor | None = None, **options: Any) -> Explanation:
    """Return how many paths carry `pattern`, the vertices that contribute most, and example paths.

    `options` are `weighting`, `top` (vertices to list) and `examples`.
    """
    named, asked = as_pattern(pattern), ExplainOptions.parse(options)
    exactly = MineOptions.parse({"length": len(named) - 1, "method": "exact", "weighting": asked.weighting})
    run = Run([graph], exactly, monitor)
    graph = run.in_memory(0)
    check_items([name for itemset in named for name in itemset], [graph], [graph.transactions.items])
    with run.crew() as crew:
        counter = run.count_exactly(crew)[0].counter
        itemsets = [tuple(item_ids(itemset, graph.transactions.items)) for itemset in named]
        holding = holding_transactions(counter, itemsets)
        carriers = Carriers(counter, [by_vertex(graph, holding[itemset]) for itemset in itemsets])
        paths = _example_paths(graph, carriers, asked.examples, crew.halt)
    vertices = tuple(
        {
            "vertex": graph.names[v].as_py(),
            "position": int(carriers.weights[:, v].argmax()),
            "share": float(carriers.shares[v]),
        }
        for v in carriers.top_vertices(asked.top)
    )
    examples = tuple(_example(graph, path, [holding[itemset] for itemset in itemsets]) for path in paths)
    frequency = carriers.support / counter.total if counter.total else 0.0
    return Explanation(named, carriers.support, frequency, carriers.paths, vertices, examples)


def _example_paths(graph: Graph, carriers: Carriers, count: int, halt: Array) -> list[tuple[int, ...]]:
    """Take a path through each of the main vertices, and then any others."""
    outward, allowed = Links(graph.edge_offsets, graph.edge_targets), carriers.weights > 0
    found: dict[tuple[int, ...], None] = {}
    for vertex in [*carriers.top_vertices(count), None]:
        through = allowed.copy()
        if vertex is not None:
            through[carriers.weights[:, vertex].argmax()] = np.arange(allowed.shape[1]) == vertex
        paths = list_paths(outward, through, 2 * count, halt, truncate=True)
        assert paths is not None
        fresh = [path for path in map(tuple, paths.T.tolist()) if path not in found]
        found.update(dict.fromkeys(fresh if vertex is None else fresh[:1]))
    return list(found)[:count]


def _example(graph: Graph, path: tuple[int, ...], holding: Sequence[Array]) -> Row:
    every = graph.transactions
    matching = [
        found[np.searchsorted(found, graph.transaction_offsets[v])] for v, found in zip(path, holding, strict=True)
    ]
    contents = [every.items.take(every.members[every.offsets[t] : every.offsets[t + 1]]).to_pylist() for t in matching]
    return {"path": tuple(graph.names.take(list(path)).to_pylist()), "transactions": tuple(map(tuple, contents))}
