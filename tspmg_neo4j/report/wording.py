"""A result in words and printed figures, shared by the terminal, the picture and the page."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from statistics import median_low
from typing import Any, NamedTuple

from tspmg_neo4j.answers import Answer, ReadReport

# What a terminal obeys rather than shows, what reverses the text after it, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

KEPT = ("vertices", "edges", "transactions", "items")  # the figures of a `ReadReport` that were not set aside
_IN_WORDS = {
    "repeated_records": "records that repeat one in another file",
    "unnamed_records": "records without a name",
}


def visible(text: str) -> str:
    r"""Spell out control characters as JSON does (`\u001b`), so that a user's text stays text, on one line."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def counted(number: float, one: str, several: str = "") -> str:
    """Write `1 hop` or `2 hops`."""
    if number == 1:
        return f"{numbers([number])[0]} {one}"
    return f"{numbers([number])[0]} {several or one + 's'}"


def numbers(values: Sequence[float], scale: int = 1, sign: str = "", unit: str = "") -> list[str]:
    """Write integers in full, and fractions with decimals enough to give most three digits, and each one."""
    sizes = [abs(value) * scale for value in values if value] or [1]
    for_most = 2 - math.floor(math.log10(median_low(sizes)))
    for_smallest = -math.floor(math.log10(min(sizes)))
    decimals = max(0, for_most, for_smallest)
    if all(isinstance(value, int) for value in values):
        style = ",d"
    elif decimals <= 8 and max(sizes) < 1e15:
        style = f",.{decimals}f"
    else:
        style = ".3e"
    return [f"{value * scale:{sign}{style}}{unit}" for value in values]


percents = partial(numbers, scale=100, unit="%")
signed_percents = partial(percents, sign="+")


def percent(value: float) -> str:
    """Write one share with three digits, as in `12.0%`."""
    return percents([value])[0] if value else "0%"


def lift(value: float) -> str:
    """Write a ratio with three digits."""
    if value < 10:
        return f"{value:.2f}"
    if value < 100:
        return f"{value:.1f}"
    return f"{value:,.0f}"


def lifts(values: Sequence[float]) -> list[str]:
    return [lift(value) for value in values]


def _by_hop(values: Sequence[Sequence[float]]) -> list[str]:
    return [" · ".join(lifts(hops)) for hops in values]


def _z(values: Sequence[float]) -> list[str]:
    return [f"{value:,.1f}" for value in values]


def _words(values: Sequence[Any]) -> list[str]:
    return [visible(str(value)) for value in values]


def _yes_or_no(values: Sequence[bool]) -> list[str]:
    return ["yes" if value else "no" for value in values]


def _no_or_yes(values: Sequence[bool]) -> list[str]:
    return ["no" if value else "yes" for value in values]


class ColumnWording(NamedTuple):
    heading: str  # empty if no table shows the column
    write: Callable[[Sequence[Any]], list[str]]
    meaning: str


# In the order of a table.
COLUMNS = {
    "rank": ColumnWording("#", numbers, "The row's place, from 1."),
    "text": ColumnWording("pattern", _words, "One itemset for each vertex along the path."),
    "difference": ColumnWording("change", signed_percents, "The later graph's frequency minus the earlier one's."),
    "difference_low": ColumnWording("change low", signed_percents, "The lower end of a sampled change's 95% interval."),
    "difference_high": ColumnWording("change high", signed_percents, "The upper end of that interval."),
    "slope": ColumnWording(
        "slope", signed_percents, "The change in frequency from one period to the next, by least squares."
    ),
    "slope_low": ColumnWording("slope low", signed_percents, "The lower end of a sampled slope's 95% interval."),
    "slope_high": ColumnWording("slope high", signed_percents, "The upper end of that interval."),
    "before": ColumnWording("before", percents, "The frequency in the earlier graph."),
    "frequency": ColumnWording(
        "frequency", percents, "The share of all sequences, or of all paths, that hold the pattern."
    ),
    "low": ColumnWording("95% low", percents, "The lower end of the frequency's 95% interval."),
    "high": ColumnWording("95% high", percents, "The upper end of the frequency's 95% interval."),
    "hits": ColumnWording("hits", numbers, "The sampled walks that hold the pattern."),
    "certain": ColumnWording(
        "certain", _yes_or_no, "Whether the row surely passes every filter, and is in the true top k."
    ),
    "support": ColumnWording("support", numbers, "The sequences that contain the pattern, or the paths' weight."),
    "before_lift": ColumnWording("lift before", lifts, "The lift in the earlier graph."),
    "lift": ColumnWording("lift", lifts, "The frequency over what independent positions would give."),
    "hop_lifts": ColumnWording(
        "lift",
        _by_hop,
        "For each hop, how many times as often its two ends go together as among peers: vertices of like size and era.",
    ),
    "hop_lifts_low": ColumnWording("lift low", _by_hop, "For each hop, the lower end of the lift's 95% interval."),
    "hop_lifts_high": ColumnWording("lift high", _by_hop, "For each hop, the upper end of the lift's 95% interval."),
    "z": ColumnWording(
        "z", _z, "How unlikely the row is by chance, as a normal deviate. A pattern's is its weakest hop's."
    ),
    "within_chance": ColumnWording(
        "beats chance",
        _no_or_yes,
        "Whether chance could explain the row, given how many were looked at. Tables print the opposite.",
    ),
    "confidence": ColumnWording(
        "confidence",
        percents,
        "Of the sequences that hold all but the last itemset, or all but the blank, the share that hold it too.",
    ),
    "leverage": ColumnWording("leverage", percents, "The frequency minus what chance would give."),
    "reverse_frequency": ColumnWording(
        "← frequency", percents, "The frequency of the same itemsets in the opposite order."
    ),
    "reverse_lift": ColumnWording("← lift", lifts, "The lift of the same itemsets in the opposite order."),
    "asymmetry": ColumnWording(
        "asymmetry", lifts, "The lower end of a 95% interval for the lift over the reverse lift."
    ),
    "paths": ColumnWording("paths", numbers, "The distinct paths that carry the pattern."),
    "top_share": ColumnWording(
        "top share", percents, "The largest share of the support that passes through one vertex."
    ),
    "top_vertex": ColumnWording("top vertex", _words, "The vertex with that share."),
    "top_position": ColumnWording("", numbers, "The position at which that vertex mostly stands."),
    "series": ColumnWording("", numbers, "The frequency in each period."),
    "series_low": ColumnWording("", numbers, "For each period, the lower end of the frequency's 95% interval."),
    "series_high": ColumnWording("", numbers, "For each period, the upper end of that interval."),
    "series_lift": ColumnWording("", numbers, "For each period, the lift among its sequences."),
    "items": ColumnWording("", _words, "The items of a theme, the most central first."),
}


def _sizes(values: Sequence[Sequence[str]]) -> list[str]:
    return numbers([len(items) for items in values])


_THEME_COLUMNS = {
    "rank": COLUMNS["rank"],
    "text": ColumnWording("theme", _words, "Its leading items."),
    "items": ColumnWording("items", _sizes, "How many items it has."),
    "frequency": ColumnWording("frequency", percents, "The share of the vertices that hold any of its items."),
    "lift": ColumnWording("lift", lifts, "How many times as often as expected an edge has the theme at both ends."),
}
_BEATS_CHANCE = "Whether the row is more than chance could explain, given how many were looked at."
_BEFORE_PEERS = {  # what columns meant in runs whose chance dealt items among any vertices
    "hop_lifts": "For each hop, how many times as often its two ends go together as among any vertices.",
    "z": "The effect in standard errors, with each vertex as one observation.",
}


@dataclass(frozen=True)
class PrintedColumn:
    """One column of a table: its cells, and the values that they are sorted by."""

    heading: str
    meaning: str
    values: list[Any]
    cells: list[str]
    numeric: bool


def columns(result: Answer, rows: Sequence[Mapping[str, Any]]) -> dict[str, PrintedColumn]:
    """Return the columns that say something about `rows`."""
    known_columns = _THEME_COLUMNS if result.question == "themes" else COLUMNS
    hidden = _idle_columns(result)
    table = {}
    for key, (heading, write, meaning) in known_columns.items():
        values = [row.get(key) for row in rows]
        known = [value for value in values if value is not None]
        if key in hidden or not heading or not known:
            continue
        if not result.exact and key in ("frequency", "support"):
            heading = f"≈ {heading}"
        if key == "within_chance":
            meaning = _BEATS_CHANCE
        if result.chance == "any vertices":
            meaning = _BEFORE_PEERS.get(key, meaning)
        written = iter(write(known))
        cells = ["" if value is None else next(written) for value in values]
        sort_keys = [_sort_key(key, value) for value in values]
        numeric = write not in (_words, _yes_or_no, _no_or_yes)
        table[key] = PrintedColumn(heading, meaning, sort_keys, cells, numeric)
    return table


def _idle_columns(result: Answer) -> set[str]:
    """Name the columns that would tell a reader nothing."""
    idle = set()
    if result.exact:
        idle |= {"low", "high"}
    if result.length == 0:
        idle |= {"hop_lifts", "hop_lifts_low", "hop_lifts_high", "before_lift"}
    elif "hop_lifts" in result.columns:
        idle.add("lift")  # each hop has its own
        if result.length > 1:
            idle.add("reverse_lift")
    return idle


def _sort_key(key: str, value: Any) -> Any:
    if not isinstance(value, tuple):
        return value
    return len(value) if key == "items" else min(value, default=None)


def title(result: Answer, shown: int | None = None) -> str:
    """Say what the rows are, how many of them are `shown`, and whether they are estimates."""
    kind = "theme" if result.question == "themes" else "pattern"
    if result.rows:
        rows = counted(len(result), kind)
    elif result.like_with_like:
        rows = counted(len(result.like_with_like), "like-with-like pattern")
    else:
        rows = f"No {kind}"
    if shown is not None and shown < len(result):
        rows = f"The first {shown:,} of {rows}"
    if result.question != "themes":
        rows += f" at {counted(result.length, 'hop')}{_order(result)}"
    return f"{rows}: {'exact' if result.exact else 'estimated'}"


def _order(result: Answer) -> str:
    if result.question == "trend":
        return ", by slope"
    if result.question == "compare":
        return ", by change in frequency"
    measure = result.options.get("rank_by", "frequency")
    return "" if measure == "frequency" else f", by {measure}"


def basis(result: Answer) -> str:
    """Say what the frequencies are shares of, and what an estimate rests on."""
    size = result.total
    if size < 1e15 and (size >= 1000 or not is_weighted(result)):
        size = round(size)
    total = counted(size, unit(result))
    if is_weighted(result):
        total = f"{unit(result)}s that weigh {numbers([size])[0]} in all"
    elif result.exact and unit(result) == "path" and result.options.get("time_order"):
        total = f"sequences that weigh as much as {total}"  # most of a path's weight may be gone
    if result.exact:
        return f"Counted over {total}."
    words = "Every figure is an estimate"
    if result.samples:
        words += f" from {counted(result.samples, 'sample')}"
        if result.effective_samples and round(result.effective_samples) != result.samples:
            words += f", worth {result.effective_samples:,.0f} of equal weight"
    words += f", of about {total}."
    if result.random_seed is not None:
        words += f" Random seed {result.random_seed}."
    return words


def earlier_chance(result: Answer) -> str:
    """Say, of a run that an earlier release stored, what its test of chance did not allow for."""
    if result.chance == "peers" or result.question not in ("discover", "compare", "trend"):
        return ""
    if result.question == "discover":
        return (
            "An earlier release made this run. Its lifts and its test of chance compare with any vertices, not with "
            "peers, so a row may only reflect their size or era. Ask again for today's test."
        )
    return "An earlier release made this run, with a rougher test of chance. Ask again for today's test."


def is_weighted(result: Answer) -> bool:
    """Tell whether the weights of edges count in a result. At length 0 it has none."""
    return result.length > 0 and any(origin.weighted for origin in result.origins)


def counting(result: Answer) -> str:
    if is_weighted(result):
        return f"Every {unit(result)} counts as the product of its links' weights"
    return f"Every {unit(result)} counts once"


def unit(result: Answer) -> str:
    """Name the thing that the total counts."""
    return "path" if result.options.get("weighting") == "paths" else "sequence"


def named(report: Any) -> dict[str, int]:
    """Return the known figures of a dataclass, under their names in words."""
    known = {name: number for name, number in asdict(report).items() if number is not None}
    return {_IN_WORDS.get(name, name.replace("_", " ")): number for name, number in known.items()}


def figures(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in by_name.items())


def read_summary(read: ReadReport) -> str:
    """Write what was read, and what was set aside if anything was."""
    known = named(read)
    kept: dict[str, int] = {name: known[name] for name in KEPT if name in known}
    aside = {name: number for name, number in known.items() if number and name not in kept}
    if aside:
        return f"Read: {figures(kept)}. Set aside: {figures(aside)}."
    return f"Read: {figures(kept)}."
