"""Why there are fewer findings than were asked for: which rule removed how many, and the option to change."""

import re
from collections import Counter as Tally

import numpy as np

from tspmg_neo4j.errors import Option, Words
from tspmg_neo4j.findings.analysis import Analysis
from tspmg_neo4j.findings.selection import MOST_TOP_SHARE, Rule, Selection
from tspmg_neo4j.report.wording import counted

_WEAK_PAIRS = 200  # that are tried below `min_lift`
_MANY_NUMBERS = 20  # values of one property, from which on bands would serve better
_NUMBER = re.compile(r"(?:(.*)=)?[-+]?\d*\.?\d+(?:e[-+]?\d+)?")
_SKIPPED: dict[Rule, Words] = {
    Rule.ECHO: ["two of whose items are one thing, which ", Option("skip_echoes", False), " keeps"],
    Rule.OTHER_LEVEL: ["whose effect belongs to broader or narrower items, as ", Option("min_lift"), " decides"],
    Rule.ONE_NODE: [
        f"with over {MOST_TOP_SHARE:.0%} of the support on one node, which is kept only without a ",
        Option("significance"),
    ],
}


def too_few_findings(selection: Selection, rows: int, alike_rows: int) -> Words:
    """Return the sentences for a result with so many rows, and so many in `like_with_like`."""
    options = selection.options
    level = f"at a significance of {options.significance:g}" if selection.tested else ""
    if rows:
        return [f"No further pattern that differs enough from these beats chance {level}."] if level else []
    causes = _skipped(selection)
    if alike_rows:
        causes += [" Patterns with one item throughout were left out, and ", Option("distinct_items", False)]
        causes += [" makes them rows."]
    if not selection.tested:
        return ["No pattern meets the options.", *causes]
    if not causes:  # only then is it worth testing every candidate
        ties = sum(len(selection.analysis.ties(hop).all()) for hop in range(options.length))
        if ties:
            causes = [f" {counted(ties, 'pair')} of neighbouring itemsets beat chance, but gave no pattern that does"]
            causes += [" at every hop and meets the other options."]
    causes += too_weak(selection.analysis, 0)
    opening = (
        f"No pattern is left of those that beat chance {level}." if causes else f"No pattern beats chance {level}."
    )
    return [opening, *causes, *unbanded_numbers(selection.analysis)]


def _skipped(selection: Selection) -> Words:
    rules = np.array(list(selection.skipped.values()))
    if selection.tested and len(rules):  # an echo is skipped before it is tested
        rules = rules[selection.beat_chance(np.array(list(selection.skipped), np.int32))]
    counts = Tally(rules.tolist())
    words: Words = []
    for rule, cause in _SKIPPED.items():
        if counts[rule]:
            words += [f" Skipped: {counted(counts[rule], 'pattern')} ", *cause, "."]
    return words


def too_weak(analysis: Analysis, hop: int) -> Words:
    """Name the pairs of a hop that beat chance, but fall short of `min_lift`."""
    min_lift = analysis.options.min_lift
    if not min_lift or min_lift <= 1:
        return []
    pairs = analysis.tested(hop, analysis.strongest(hop, None, _WEAK_PAIRS)).all()
    pairs = pairs[~analysis.echoes.alike(pairs)] if analysis.options.distinct_items else pairs
    if not len(pairs):
        return []
    lifts = analysis.chance.lifts(pairs, hop)
    lifts = lifts[lifts < min_lift]
    if not len(lifts):
        return []
    reached = np.floor(100 * lifts.max()) / 100
    return [
        " ",
        Option("min_lift", min_lift),
        f" removed {counted(len(lifts), 'pair')}, of which the strongest has a lift of {reached:.2f}.",
        " Lower it to see more.",
    ]


def unbanded_numbers(analysis: Analysis) -> Words:
    """Say so if many items are numbers, each of which is then too rare to stand out."""
    names = analysis.evidence.items.filter(analysis.echoes.item_counts > 0).to_pylist()
    properties = Tally(number[1] for number in map(_NUMBER.fullmatch, names) if number)
    values = max(properties.values(), default=0)
    if values < _MANY_NUMBERS or 2 * properties.total() < len(names):
        return []
    some = f" {properties.total():,} of the {len(names):,} items are numbers, and each value is an item of its own."
    return [some, " If they are amounts, group them into ranges, as a view's ", Option("bands"), " does."]
