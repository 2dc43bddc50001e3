"""What `compare` and `trend` share: a z for each change, and going down the ranking until enough rows remain."""

import math
from collections.abc import Callable

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.chance.shuffles import bonferroni, z_scores
from tspmg_neo4j.errors import Option
from tspmg_neo4j.options.changes import CompareOptions
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Floats
from tspmg_neo4j.runtime.tolerances import DIGITS, rounded

_MARKED = 0.05  # the significance by which rows are marked, if none is asked for
_DEEPEST, _DEEPEST_PER_ROW = 1000, 10  # rows that are tried for `significance`
_TRACING = 0.1  # the share of the time limit that the z of all rows may take


def by_size(table: RowTable, changes: Floats, frequencies: Floats) -> list[int]:
    """Order rows by the size of their change, then as `mine` does."""
    sizes, larger, patterns = (
        rounded(abs(changes), DIGITS - 2),
        rounded(frequencies, DIGITS - 1),
        table.columns["pattern"],
    )
    return sorted(
        range(len(table)), key=lambda at: (-sizes[at], -larger[at], sum(map(len, patterns[at])), patterns[at])
    )


def tested_changes(
    options: CompareOptions,
    evidence: Evidence,
    column: str,
    search: Callable[[int | None], RowTable],
    errors: Callable[[list[Pattern]], Floats],
) -> RowTable:
    """Return the largest changes with their z, less mirror images and those within chance if that was asked.

    `search` gives so many of the largest, with the change in `column`. `errors` gives their standard errors.
    """
    k, folds = options.row_limit, options.fold_mirrors and evidence.has_mirrors(options)
    depth, deepest = k and k * (1 + folds), max(_DEEPEST, _DEEPEST_PER_ROW * (k or 0))
    affordable = _TRACING * (options.deadline or math.inf) / (2 * evidence.counter.tracing_work)
    known: dict[Pattern, float] = {}
    while True:
        table = search(depth)
        found, places = len(table), {pattern: at for at, pattern in enumerate(table.columns["pattern"])}
        table = table.take([at for pattern, at in places.items() if not folds or places.get(pattern[::-1], at) >= at])
        table = table if options.significance else table.take(range(len(table))[:k])
        patterns = table.columns["pattern"]
        traced = patterns if options.significance else patterns[: int(min(len(patterns), max(affordable, 100)))]
        fresh = [pattern for pattern in traced if pattern not in known]
        known.update(zip(fresh, errors(fresh).tolist() if fresh else [], strict=True))
        z = z_scores(np.array(table.columns[column][: len(traced)]), np.array([known[pattern] for pattern in traced]))
        sizes = np.array([sum(map(len, pattern)) for pattern in traced], int)
        within = abs(z) < bonferroni((options.significance or _MARKED) / 2, len(evidence.items), sizes)
        untraced = [None] * (len(patterns) - len(traced))
        table.columns |= {"z": z.tolist() + untraced, "within_chance": within.tolist() + untraced}
        if options.significance:
            table = table.take(np.flatnonzero(~within)[:k].tolist())
        if not (options.significance and depth and len(table) < (k or 0) and found == depth < deepest):
            break
        depth = min(4 * depth, deepest)
    table.applied = {"fold_mirrors": folds}
    if untraced:
        table.notes += [
            f" Only the first {len(traced):,} rows have a z. A longer ",
            Option("time_limit"),
            " gives more.",
        ]
    if options.significance and found and len(table) < (k or 0):
        table.notes += [
            f" Of the {found:,} largest changes, {len(table) or 'none'} beat chance"
            f" at a significance of {options.significance:g}."
        ]
    elif evidence.sample and len(table) < (k or math.inf) and not table.notes:
        some = f"Only {len(table):,} of the changes" if table else "No change"
        table.notes = [f"{some} can be told from the luck of sampling. More ", Option("samples"), " may show more."]
    return table
