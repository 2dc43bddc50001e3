"""Findings that a person would put in a report."""

from collections import Counter as Tally
from itertools import permutations
from typing import Any, Unpack

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.keywords import DiscoverKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import DiscoverOptions
from tspmg_neo4j.planning.run import Evidence, Run, Table
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.questions.explain import shares_of, top_vertices
from tspmg_neo4j.questions.patterns import numbered_itemsets
from tspmg_neo4j.questions.rows import RowBuilder
from tspmg_neo4j.result import Result

_CANDIDATES_PER_ROW = 5


def discover(
    graph: Minable,
    length: int | None = None,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Unpack[DiscoverKeywords],
) -> Result:
    """Return 20 varied patterns that occur well above chance, each with the evidence behind it.

    This is `mine` with other defaults (see `DiscoverOptions`), less the rows that repeat a better one: its mirror
    image, or an item that two rows already hold. Rows that only echo a word are skipped too.
    """
    asked = DiscoverOptions.parse({"length": length_of([graph], length), **({} if k is None else {"k": k}), **options})
    return Run([graph], asked, monitor, client).answer(_findings)


def _findings(options: DiscoverOptions, evidence: Evidence) -> Table:
    builder = RowBuilder(evidence)
    patterns = _varied(builder, options)
    table, mirrors = (builder.describe_named(some) for some in (patterns, [pattern[::-1] for pattern in patterns]))
    if options.rank_by == "leverage":
        numbers = builder.numbered(patterns)
        scorer = builder.scorer(options)
        assert scorer
        table.columns["leverage"] = (
            scorer(numbers, builder.supports(numbers), 0)[1] / (builder.counter.total or 1)
        ).tolist()
    for name in ("frequency", "lift"):
        cells = zip(patterns, mirrors.columns[name], strict=True)
        table.columns[f"reverse_{name}"] = [c if options.fold_mirrors and p != p[::-1] else None for p, c in cells]
    table.columns |= _backing(evidence, patterns)
    if evidence.sample and len(table) < (options.row_limit or 0):
        table.notes = builder.too_few(len(table))
    return table


def _varied(figures: RowBuilder, options: DiscoverOptions) -> list[Pattern]:
    """Go down the ranking, and take each row that repeats no earlier one. Later searches skip the used-up items."""
    taken: dict[Pattern, int] = {}
    uses: Tally[str] = Tally()
    wanted, narrowed = options.row_limit or limits.MAX_DISCOVERIES, options
    depth, highest = wanted * _CANDIDATES_PER_ROW, np.inf
    while True:
        ranking = figures.search(narrowed, depth, figures.scorer(options), (0, highest))
        fresh: dict[Pattern, int] = {}
        sound = figures.supported(ranking, options)
        for place, pattern in enumerate(figures.named(ranking.patterns)):
            items = {item for itemset in pattern for item in itemset} - {*options.required_items}
            forms = (pattern, pattern[::-1]) if options.fold_mirrors else (pattern,)
            repeats = any(form in taken or form in fresh for form in forms)
            crowded = any(uses[item] >= options.rows_per_item for item in items)
            if sound[place] and not (repeats or crowded or (options.skip_echoes and _echoes(pattern))):
                fresh[pattern] = place
                uses.update(items)
                if len(taken) + len(fresh) == wanted:
                    break
        taken |= fresh
        if len(taken) == wanted or len(ranking.scores) < depth or depth == limits.MAX_ROWS:
            return list(taken)
        highest = ranking.last_score / 2
        if options.closed or options.maximal or not fresh:  # excluding an item would change which rows are closed
            depth = min(4 * depth, limits.MAX_ROWS)
        else:
            depth = (wanted - len(taken)) * _CANDIDATES_PER_ROW + len(taken)
            used_up = [item for item, count in uses.items() if count >= options.rows_per_item]
            narrowed = options.model_copy(update={"exclude_items": (*options.exclude_items, *used_up)})


def _echoes(pattern: Pattern) -> bool:
    """Tell whether an item's text lies inside another's at another position. Codes and short words do not count."""
    words = [(position, item.casefold()) for position, itemset in enumerate(pattern) for item in itemset]
    return any(
        here != there and part != whole and part in whole and len(part) >= 4 and not any(map(str.isdigit, part))
        for (here, part), (there, whole) in permutations(words, 2)
    )


def _backing(evidence: Evidence, patterns: list[Pattern]) -> dict[str, list[Any]]:
    """Return each pattern's path count and largest contributor. They are exact, or `None` where they cannot be."""
    columns: dict[str, list[Any]] = {name: [None] * len(patterns) for name in ("paths", "top_vertex", "top_share")}
    if (graph := evidence.graph) and not evidence.sample:
        numbered = [numbered_itemsets(pattern, evidence.items) for pattern in patterns]
        carriers = evidence.counter.carriers(itemset for pattern in numbered for itemset in pattern)
        for at, counts in enumerate(map(carriers.counts, numbered)):
            shares = shares_of(carriers.weights(counts, len(graph.names)))
            (top,) = top_vertices(shares, graph, 1)
            columns["paths"][at] = carriers.count_paths(counts)
            columns["top_vertex"][at], columns["top_share"][at] = graph.names[top].as_py(), float(shares[top])
    return columns
