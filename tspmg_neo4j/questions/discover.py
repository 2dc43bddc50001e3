"""Findings that a person would put in a report."""

from collections import Counter as Tally
from contextlib import suppress
from itertools import permutations
from typing import Any

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.counting.counters import NotCountableError, exact_counter
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import DiscoverOptions
from tspmg_neo4j.pipeline import Evidence, Minable, Run
from tspmg_neo4j.questions.explain import Carriers, by_vertex, holding_transactions
from tspmg_neo4j.questions.rows import Figures
from tspmg_neo4j.result import Pattern, Result, Row
from tspmg_neo4j.search.constraints import item_ids

_CANDIDATES_PER_ROW = 5


def discover(
    graph: Minable,
    length: int,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Any,
) -> Result:
    """Return 20 varied patterns that occur well above chance, each with the evidence behind it.

    This is `mine` with other defaults (see `DiscoverOptions`), less the rows that repeat a better one: its mirror
    image, or an item that two rows already hold. Rows that only echo a word are skipped too.
    """
    asked = DiscoverOptions.parse({"length": length, **({} if k is None else {"k": k}), **options})

    def ask(evidence: Evidence) -> list[Row]:
        figures = Figures(evidence)
        rows = _varied_rows(figures, asked)
        patterns = [row["pattern"] for row in rows]
        mirrors = figures.rows_of([pattern[::-1] for pattern in patterns])
        for rank, (row, mirror, backing) in enumerate(
            zip(rows, mirrors, _backing(evidence, patterns, asked), strict=True)
        ):
            folded = asked.fold_mirrors and mirror["pattern"] != row["pattern"]
            row |= {f"reverse_{name}": mirror[name] if folded else None for name in ("frequency", "lift")}
            row |= {"rank": rank + 1, **backing}
        return rows

    return Run([graph], asked, monitor, client).answer(ask)


def _varied_rows(figures: Figures, options: DiscoverOptions) -> list[Row]:
    """Go down the ranking, and take each row that repeats no earlier one. Later searches skip the used-up items."""
    taken: dict[Pattern, Row] = {}
    uses: Tally[str] = Tally()
    wanted, narrowed = options.row_limit or limits.MAX_DISCOVERIES, options
    depth, highest = wanted * _CANDIDATES_PER_ROW, np.inf
    while True:
        ranking = figures.search(narrowed, depth, figures.judge(options), (0, highest))
        fresh: dict[Pattern, int] = {}
        for place, pattern in enumerate(figures.named(ranking.patterns)):
            items = {item for itemset in pattern for item in itemset} - {*options.required_items}
            forms = (pattern, pattern[::-1]) if options.fold_mirrors else (pattern,)
            repeats = any(form in taken or form in fresh for form in forms)
            crowded = any(uses[item] >= options.rows_per_item for item in items)
            if not (repeats or crowded or (options.skip_echoes and _echoes(pattern))):
                fresh[pattern] = place
                uses.update(items)
                if len(taken) + len(fresh) == wanted:
                    break
        taken.update(zip(fresh, figures.top_rows(ranking, options, np.array(list(fresh.values()), int)), strict=True))
        if len(taken) == wanted or len(ranking.scores) < depth or depth == limits.MAX_ROWS:
            return list(taken.values())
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


def _backing(evidence: Evidence, patterns: list[Pattern], options: DiscoverOptions) -> list[Row]:
    """Return each pattern's path count and largest contributor. They are exact, or `None` where they cannot be."""
    graph, counter = evidence.graph, None
    if graph and evidence.counter.holdings.offsets is graph.transaction_offsets:
        counter = evidence.counter
    elif graph:
        with suppress(NotCountableError):
            counter = exact_counter(graph, options.length, options.weighting, evidence.counter.crew)
    if not (graph and counter and patterns):
        return [dict.fromkeys(("paths", "top_vertex", "top_share")) for _ in patterns]
    names = sorted({name for pattern in patterns for itemset in pattern for name in itemset})
    ids = dict(zip(names, item_ids(names, graph.transactions.items), strict=True))
    numbered = [[tuple(ids[name] for name in itemset) for itemset in pattern] for pattern in patterns]
    holding = holding_transactions(counter, [itemset for pattern in numbered for itemset in pattern])
    rows = []
    for pattern in numbered:
        counter.crew.check()
        carriers = Carriers(counter, [by_vertex(graph, holding[itemset]) for itemset in pattern])
        top = int(carriers.shares.argmax())
        rows.append(
            {"paths": carriers.paths, "top_vertex": graph.names[top].as_py(), "top_share": float(carriers.shares[top])}
        )
    return rows
