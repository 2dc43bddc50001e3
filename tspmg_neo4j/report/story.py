"""A result in whole sentences, for a reader who was not there when it was made."""

import math
import re
from datetime import datetime

from tspmg_neo4j.answers import Answer, Origin, Row
from tspmg_neo4j.report import periods
from tspmg_neo4j.report.terms import Terms, capitalised
from tspmg_neo4j.report.wording import (
    counted,
    counting,
    earlier_chance,
    is_weighted,
    lift,
    percent,
    percents,
    unit,
    visible,
)

_HEADINGS = {
    "mine": "The commonest patterns",
    "discover": "What goes together",
    "compare": "What changed",
    "trend": "What is rising and falling",
    "support": "Named patterns",
    "themes": "A map of the themes",
    "complete": "What fills the blank",
}
# option → how the page states it, where it is set
_SETTINGS = {
    "starts_with": "Patterns start with {}",
    "ends_with": "Patterns end with {}",
    "include_items": "Patterns include {}",
    "exclude_items": "Patterns leave out {}",
    "max_items": "Items at one position: at most {}",
    "distinct_items": "No item stands at two positions",
    "distinct_transactions": "No transaction counts at two positions of one sequence",
    "time_order": "Only sequences whose times are {} count",
    "within": "Each step of time is at most {}",
    "min_frequency": "The frequency is at least {}",
    "min_lift": "Each hop has a lift of at least {}",
    "min_confidence": "The confidence is at least {}",
    "closed": "No larger pattern has the same support",
    "maximal": "No larger pattern is frequent enough",
    "fold_mirrors": "A pattern and its reverse share a row",
    "skip_echoes": "Rows whose items are one thing are skipped",
    "rows_per_item": "Rows for one item: at most {}",
    "varied": "Rows much like a better one are skipped",
}
# The descriptions that the package gives to graphs from outside Neo4j. A view's can hold queries and values.
_HARMLESS = re.compile(
    r"the files? |tables in memory|a NetworkX graph|the paper's example|(who helps whom in the|the|a) generated "
)
_SPAN = re.compile(r", with the transaction at [^,]*")
_MUCH = 1.5  # times, by which two lifts differ before a sentence gives both


def heading(result: Answer) -> str:
    kind = _HEADINGS[result.question]
    return f"{kind}: {visible(' → '.join(result.positions))}" if result.positions else kind


def source(origin: Origin) -> str:
    """Say where a graph came from, with no query and no value of a parameter."""
    if origin.labels:
        kinds = " and ".join(dict.fromkeys(label for label in origin.labels if label))
        words = f"{kinds} nodes in Neo4j".strip()
        if origin.relationships:
            words += f", joined by {' then '.join(origin.relationships)}"
    elif _HARMLESS.match(origin.description):
        words = origin.description
        if origin.spans:
            words = _SPAN.sub("", words)
    else:
        words = "a graph in Neo4j"
    spans = [span.removesuffix(", at position 0") for span in origin.spans]
    return visible(", ".join([words, *spans]))


def analysed(result: Answer, terms: Terms) -> list[str]:
    """Say what the data is, and when it was read."""
    leads = ["Before", "After"] if len(result.origins) == 2 else ["The data"]
    lines = []
    for lead, origin in zip(leads, result.origins, strict=False):
        if origin.description:
            lines.append(f"{lead}: {source(origin)}{_when(origin)}.")
    if result.question == "trend" and result.periods:
        span = f"{result.periods[0]} to {result.periods[-1]}"
        lines.append(f"Periods: {span}, by the {result.options['by']} of {_dated(result, terms)}.")
    return lines


def _when(origin: Origin) -> str:
    if not origin.read_at:
        return ""
    return f", read on {datetime.fromisoformat(origin.read_at):%Y-%m-%d at %H:%M} UTC"


def _dated(result: Answer, terms: Terms) -> str:
    at = str(result.options["at"])
    position = result.positions.index(at) if at in result.positions else int(at) % (result.length + 1)
    nouns = f"the {terms.noun(position)}"
    if result.positions or not result.length:
        return nouns
    places = {0: "at the start of a path", result.length: "at the end of a path"}
    return f"{nouns} {places.get(position, f'{position} hops along a path')}"


def reading(result: Answer) -> str:
    """Say what the figures do and do not show."""
    sentences = [_chance(result), earlier_chance(result)]
    if is_weighted(result):
        sentences.append("A link counts as much as it weighs.")
    if result.options.get("time_order"):
        sentences.insert(0, f"Time matters here: a path counts only if {_steps_in_time(result)}.")
    return " ".join(filter(None, sentences))


def _chance(result: Answer) -> str:
    level = result.options.get("significance")
    if result.question == "themes":
        return "A theme is a group of items that go together along the links, more often than chance explains."
    if result.question == "discover" and not result.length:
        return "The rows have no hop, so there was nothing to test against chance."
    if level and result.question != "complete":
        noise = "shuffled data" if result.chance == "any vertices" else "noise"
        rows = "Every hop of every row" if result.question == "discover" and result.length > 1 else "Every row"
        return (
            f"{rows} beats chance: {noise} gives any row in at most {level * 100:g}% of tries. "
            "That does not show that one thing causes another."
        )
    if result.question in ("compare", "trend", "complete"):
        return "A row that is not marked as beating chance may be noise."
    return "The rows were not tested against chance."


def _steps_in_time(result: Answer) -> str:
    way = "forward" if result.options["time_order"] == "increasing" else "back"
    limit = f", by at most {visible(result.options['within'])}" if result.options.get("within") else ""
    return f"each step goes {way} in time{limit}"


def settings(result: Answer) -> list[str]:
    """List the options that shaped the rows."""
    lines = [counting(result)]
    for name, words in _SETTINGS.items():
        value = result.options.get(name)
        if value and name not in result.idle_options:
            text = ", ".join(value) if isinstance(value, list) else str(value)
            lines.append(words.format(visible(text)))
    direction = result.options.get("direction", "both")
    if direction != "both":
        lines.append(f"Only what is {direction}")
    return lines


def beats_chance(result: Answer, row: Row) -> bool | None:
    """Tell whether a row beats chance, or return None if it was not tested."""
    if row.get("within_chance") is not None:
        return not row["within_chance"]
    if result.question in ("discover", "themes") and result.length and result.options.get("significance"):
        return True
    return None


def verdict(result: Answer, row: Row) -> str:
    return {True: "beats chance", False: "may be chance", None: "not tested"}[beats_chance(result, row)]


def sentence(result: Answer, row: Row, terms: Terms) -> str:
    """Put a row into words. They name no vertex."""
    if result.question == "themes":
        return _theme(result, row, terms)
    if row.get("hop_lifts"):  # which the earliest runs of discover lack
        return _finding(result, row, terms)
    if result.length:
        by_weight = ", by weight," if is_weighted(result) else ""
        share = f"The share of {unit(result)}s{by_weight} in which {terms.clause(row['pattern'])}"
    else:
        share = f"The share of {terms.clause(row['pattern'])}"
    if result.length and result.options.get("time_order"):
        share += f", and {_steps_in_time(result)},"
    if result.question == "trend":
        return f"{share} {movement(result, row)}"
    if result.question == "compare":
        return f"{share} {_change(result, row)}"
    words = f"{share} is {_about(result)}{percent(row['frequency'])}."
    if result.question == "discover" and result.length and row["lift"]:
        words += f" Its lift is {_about(result)}{lift(row['lift'])}."
    if result.question == "complete" and row["confidence"] is not None:
        words += f" That is {_about(result)}{percent(row['confidence'])} of those that match the rest."
    return words


def _about(result: Answer) -> str:
    return "" if result.exact else "about "


def _theme(result: Answer, row: Row, terms: Terms) -> str:
    hop = result.options.get("hop", 0)
    near, far = terms.noun(hop), terms.noun(hop + 1)
    holders = near if near == far else f"{near} and {far}"
    words = f"{counted(len(row['items']), 'item')}, held by {_about(result)}{percent(row['frequency'])} of {holders}."
    if row["lift"] is not None:
        inside = f"{capitalised(near)} in it {terms.verb(hop)} {far} in it"
        words += f" {inside} {_about(result)}{lift(row['lift'])} times as often as expected."
    return words


def _finding(result: Answer, row: Row, terms: Terms) -> str:
    against = "as usual" if result.chance == "any vertices" else "as expected"
    hops = zip(row["hop_lifts"], row["hop_lifts_low"], row["hop_lifts_high"], strict=True)
    sentences = [
        f"{capitalised(terms.hop(row['pattern'], hop))} {_about(result)}{lift(value)} times as often {against} "
        f"(likely {lift(low)} to {lift(high)})."
        for hop, (value, low, high) in enumerate(hops)
    ]
    if result.options.get("time_order"):
        sentences.append(f"That counts only where {_steps_in_time(result)}.")
    if result.length == 1 and row["lift"]:
        plain, [among_peers] = row["lift"], row["hop_lifts"]
        if max(plain, among_peers) >= _MUCH * min(plain, among_peers):
            sentences.append(
                f"Against all {terms.noun(1)} it would be {lift(plain)}, but “expected” allows for their size and age."
            )
    paths = row.get("paths")
    if paths:
        sentences.append(f"It is seen on {_about(result)}{counted(paths, 'path')}.")
    top_share = row.get("top_share")
    if top_share:
        most = math.ceil(round(100 * top_share, 6))
        sentences.append(f"At most {_about(result)}{most}% of it rests on any one node.")
    return " ".join(sentences)


def movement(result: Answer, row: Row) -> str:
    """Say how a row of a trend moves, as the end of a sentence whose subject is its share."""
    if not row["slope"]:
        return "stays level."
    [slope] = percents([abs(row["slope"])], unit="")
    way = "rises" if row["slope"] > 0 else "falls"
    words = f"{way} by {_about(result)}{slope} percentage points a {result.options['by']}."
    quotable = periods.quotable_periods(result, row)
    if len(quotable) < 2:
        return words
    series = row["series"]

    def level(place: int) -> str:
        return f"{percent(series[place])} in {result.periods[place]}"

    first, last = quotable[0], quotable[-1]
    peak = max(quotable, key=series.__getitem__)
    ends_agree = (series[last] - series[first]) * row["slope"] > 0
    if series[peak] >= _MUCH * max(series[first], series[last]) or (peak not in (first, last) and not ends_agree):
        return f"{words} It went from {level(first)} to a peak of {level(peak)}, and was {level(last)}."
    words += f" It was {level(first)} and {level(last)}."
    lifts = row.get("series_lift")
    if lifts and all(periods.has_quotable_lift(result, place, series[place]) for place in (first, last)):
        words += _lifts_then_and_now(row, lifts[first], lifts[last])
    return words


def _change(result: Answer, row: Row) -> str:
    way = "rose" if row["difference"] > 0 else "fell"
    sizes = result.period_sequences
    if sizes and min(sizes) < periods.LEAST_SEQUENCES:
        return f"{way}, but one side has too few {unit(result)}s for a figure."
    before, after = percents([row["before"], row["frequency"]])
    words = f"{way} from {_about(result)}{before} to {_about(result)}{after}."
    frequencies = row["before"], row["frequency"]
    if sizes and all(periods.has_quotable_lift(result, *side) for side in enumerate(frequencies)):
        words += _lifts_then_and_now(row, row.get("before_lift"), row["lift"])
    return words


def _lifts_then_and_now(row: Row, then: float | None, now: float | None) -> str:
    """Let the reader see whether the tie changed, or only its items."""
    has_a_tie = sum(map(bool, row["pattern"])) > 1
    if not (has_a_tie and then and now):
        return ""
    return f" Its lift, which measures the tie itself, went from {lift(then)} to {lift(now)}."
