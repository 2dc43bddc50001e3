"""A map of the graph: its items, grouped by the ties that beat chance."""

from functools import partial
from typing import Unpack

import numpy as np

from tspmg_neo4j.answers import Tie
from tspmg_neo4j.errors import Words
from tspmg_neo4j.findings.analysis import Analysis
from tspmg_neo4j.findings.grouping import LEAST_ITEMS, grouped_items, strongest_ties, tie_matrix
from tspmg_neo4j.findings.reasons import too_weak, unbanded_numbers
from tspmg_neo4j.findings.theme_figures import theme_frequencies, theme_lifts
from tspmg_neo4j.keywords import ThemeKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.findings import DiscoverOptions, ThemeOptions
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.report.wording import counted
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Floats, Ids

_LONG_NAME = 40  # characters. A name has a third item only if it then stays within these


def themes(
    graph: Minable,
    length: int | None = None,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    **options: Unpack[ThemeKeywords],
) -> Result:
    """Return the graph's themes: groups of items whose holders link to each other more often than chance.

    Args:
        graph, monitor: As in `mine`.
        length: The hops in a path: 1, unless the graph has its own.
        k: The most themes: all.
        options: Those of `ThemeOptions`.

    Returns:
        A row for each theme of at least three items, those with the most items first, and none if nothing beats
        chance. `plot()` draws them as a map, and `graph.grouped(themes)` is the graph whose items they are.

    >>> sorted(tspmg.themes(tspmg.datasets.demo_graph()).rows[0])
    ['frequency', 'items', 'lift', 'rank', 'text']
    """
    asked = ThemeOptions.parse({"length": length_of([graph], length), "k": k, **options})
    return Run([graph], asked, monitor).answer(partial(_themes, asked))


def _themes(asked: ThemeOptions, planned: MineOptions, evidence: Evidence) -> RowTable:
    shared = {name: value for name, value in asked if name in DiscoverOptions.model_fields and name != "k"}
    analysis = Analysis(DiscoverOptions.parse(shared), evidence)
    table = RowTable({name: [] for name in ("text", "items", "frequency", "lift")})
    table.applied = {"hop": asked.hop, "significance": asked.significance}
    if not analysis.has_hops:
        return table
    pairs, weights = _weighted_ties(analysis, asked.hop)
    ties = tie_matrix(pairs, weights, len(evidence.items))
    found = grouped_items(ties)
    if not found:
        table.notes = _why_none(analysis, asked, len(pairs))
        return table
    assert evidence.graph  # only a sample in the database has none, and that is drawn only on request
    frequencies = theme_frequencies(evidence.graph, asked.length, asked.hop, found)
    sizes = np.array([len(theme) for theme in found])
    order = np.lexsort((-frequencies, -sizes))[: asked.k]
    found = [found[place] for place in order]
    names = [tuple(evidence.items.take(theme).to_pylist()) for theme in found]
    table.columns = {
        "text": list(map(_name, names)),
        "items": list(names),
        "frequency": frequencies[order].tolist(),
        "lift": theme_lifts(analysis.chance, asked.hop, found).tolist(),
    }
    table.more = {"ties": _named(evidence, strongest_ties(ties, np.concatenate(found)))}
    return table


def _weighted_ties(analysis: Analysis, hop: int) -> tuple[Ids, Floats]:
    """Return the pairs of different items that beat chance. Each weighs its frequency times the log of its lift."""
    pairs, supports, _ = analysis.candidates(hop)
    kept = pairs[:, 0] != pairs[:, 1]
    kept[kept] = analysis.ties(hop).passes(pairs[kept])
    if not kept.any():
        return np.zeros((0, 2), np.int32), np.zeros(0)
    lifts = analysis.chance.lifts(pairs[kept], hop, supports[kept])
    itemsets, places = analysis.builder.catalogue.distinct(pairs[kept])
    items = np.array([item for (item,) in itemsets], np.int32)
    return items[places], supports[kept] / analysis.evidence.counter.total * np.log(lifts)


def _name(items: tuple[str, ...]) -> str:
    name = " / ".join(items[:3])
    return name if len(name) <= _LONG_NAME else " / ".join(items[:2])


def _named(evidence: Evidence, ties: list[tuple[int, int, float]]) -> tuple[Tie, ...]:
    items = evidence.items
    return tuple(Tie(items[first].as_py(), items[second].as_py(), weight) for first, second, weight in ties)


def _why_none(analysis: Analysis, asked: ThemeOptions, ties: int) -> Words:
    if ties:
        return [f"{counted(ties, 'pair')} of items beat chance, but no {LEAST_ITEMS} items hang together."]
    weak = too_weak(analysis, asked.hop)
    level = f"at a significance of {asked.significance:g}"
    if weak:
        return [f"No pair of different items is left of those that beat chance {level}.", *weak]
    return [f"No pair of different items beats chance {level}, so there are no themes.", *unbanded_numbers(analysis)]
