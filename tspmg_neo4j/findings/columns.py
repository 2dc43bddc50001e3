"""The columns of a row of `discover`."""

from typing import Any

import numpy as np

from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.counters import NotCountableError, exact_counter
from tspmg_neo4j.findings.analysis import Analysis
from tspmg_neo4j.findings.asymmetry import INTERVAL, asymmetries
from tspmg_neo4j.findings.selection import Selection
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.runtime.tolerances import DIGITS, rounded
from tspmg_neo4j.search.measures import excess

Columns = dict[str, list[Any]]


def described(selection: Selection, patterns: Ids) -> RowTable:
    analysis = selection.analysis
    options = analysis.options
    supports = analysis.builder.supports(patterns)
    table = analysis.builder.describe(patterns, supports)
    if options.rank_by != "frequency":
        table.columns["leverage"] = _leverages(analysis, patterns, supports)
    table.columns |= _hop_columns(analysis, patterns)
    table.columns |= _reverse_columns(selection, patterns)
    if options.rank_by == "asymmetry":
        table.columns["asymmetry"] = asymmetries(analysis.chance, patterns).tolist() if len(patterns) else []
    nodes = selection.top_nodes.of(patterns)
    table.columns["paths"] = _path_counts(analysis, patterns)
    table.columns["top_vertex"] = [node.name for node in nodes]
    table.columns["top_share"] = [node.share for node in nodes]
    table.columns["top_position"] = [node.position for node in nodes]
    return table


def _leverages(analysis: Analysis, patterns: Ids, supports: Array) -> list[float]:
    if not len(patterns):
        return []
    return (excess(supports, analysis.chance.expected(patterns))[1] / analysis.evidence.counter.total).tolist()


def _hop_columns(analysis: Analysis, patterns: Ids) -> Columns:
    """Return the z of each pattern's weakest hop, and each hop's lift with its interval."""
    shape = (analysis.options.length, len(patterns))
    z = np.zeros(shape)
    lifts = np.zeros(shape)
    reach = np.zeros(shape)
    if len(patterns):
        for hop in range(analysis.options.length):
            pairs = patterns[:, hop : hop + 2]
            test = analysis.chance.hop(hop)
            z[hop] = test.z(pairs)
            lifts[hop] = analysis.chance.lifts(pairs, hop)
            reach[hop] = INTERVAL * test.relative_errors(pairs)
    return {
        "z": z.min(axis=0).tolist() if len(z) else [None] * len(patterns),
        "hop_lifts": _by_row(lifts, DIGITS - 3),
        "hop_lifts_low": _by_row(lifts * np.exp(-reach), DIGITS - 5),
        "hop_lifts_high": _by_row(lifts * np.exp(reach), DIGITS - 5),
    }


def _by_row(by_hop: Floats, digits: int) -> list[tuple[float, ...]]:
    return list(map(tuple, rounded(by_hop, digits).T.tolist()))


def _reverse_columns(selection: Selection, patterns: Ids) -> Columns:
    """Describe the same itemsets in the opposite order, where that is folded into the row or set against it."""
    options = selection.options
    builder = selection.builder
    frequencies: list[float | None] = [None] * len(patterns)
    lifts: list[float | None] = [None] * len(patterns)
    shown = np.flatnonzero((patterns != patterns[:, ::-1]).any(axis=1))
    if len(shown) and (selection.folds or options.time_order or options.rank_by == "asymmetry"):
        mirrors = np.ascontiguousarray(patterns[shown, ::-1])
        supports = builder.supports(mirrors)
        seen = builder.counter.arithmetic.comparable(builder.frequencies(supports))
        expected = selection.analysis.chance.expected(mirrors)
        ratios = rounded(supports / np.where(expected > 0, expected, 1), DIGITS - 3)
        for place, row in enumerate(shown.tolist()):
            frequencies[row] = float(seen[place])
            lifts[row] = float(ratios[place]) if expected[place] > 0 else None
    return {"reverse_frequency": frequencies, "reverse_lift": lifts}


def _path_counts(analysis: Analysis, patterns: Ids) -> list[int | None]:
    """Count the distinct paths that carry each pattern."""
    counter = _exact_counter(analysis) if len(patterns) else None
    if counter is None:
        return [None] * len(patterns)
    catalogue = analysis.builder.catalogue
    carriers = counter.carriers(catalogue.distinct(patterns)[0])
    itemsets = [[catalogue.itemsets[number] for number in pattern] for pattern in patterns.tolist()]
    return counter.trace(lambda pattern: carriers.count_paths(carriers.counts(pattern)), itemsets)


def _exact_counter(analysis: Analysis) -> Counter | None:
    """A sample cannot count paths. But if it was asked for, its graph may well be countable."""
    evidence = analysis.evidence
    options = analysis.options
    if not evidence.sample:
        return evidence.counter
    if not evidence.graph or options.method != "sample":
        return None
    try:
        return exact_counter(evidence.graph, options.length, options.weighting, evidence.executor, options.rules)
    except NotCountableError:
        return None
