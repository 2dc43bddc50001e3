"""A result in words and printed figures, shared by the terminal, the picture and the page."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from statistics import median_low
from typing import Any

from tspmg_neo4j.answers import Answer, ReadReport

# What a terminal obeys rather than shows, what reverses the text after it, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

KEPT = ("vertices", "edges", "transactions", "items")  # the figures of a `ReadReport` that were not set aside


def visible(text: str) -> str:
    r"""Spell out control characters as JSON does (`\u001b`), so that a user's text stays text, on one line."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def counted(number: float, one: str, several: str = "") -> str:
    """Write `1 hop` or `2 hops`."""
    return f"{numbers([number])[0]} {one if number == 1 else several or one + 's'}"


def numbers(values: Sequence[float], scale: int = 1, sign: str = "", unit: str = "") -> list[str]:
    """Write integers in full, and fractions with decimals enough to give most three digits, and each one."""
    sizes = [abs(value) * scale for value in values if value] or [1]
    decimals = max(0, 2 - math.floor(math.log10(median_low(sizes))), -math.floor(math.log10(min(sizes))))
    if all(isinstance(value, int) for value in values):
        style = ",d"
    else:
        style = f",.{decimals}f" if decimals <= 8 and max(sizes) < 1e15 else ".3e"
    return [f"{value * scale:{sign}{style}}{unit}" for value in values]


percents = partial(numbers, scale=100, unit="%")


def lifts(values: Sequence[float]) -> list[str]:
    return [f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}" for value in values]


def _by_hop(values: Sequence[Sequence[float]]) -> list[str]:
    return [" · ".join(lifts(hops)) for hops in values]


def _z(values: Sequence[float]) -> list[str]:
    return [f"{value:,.1f}" for value in values]


def _marks(values: Sequence[bool]) -> list[str]:
    return ["yes" if value else "" for value in values]


def position_names(result: Answer) -> list[str]:
    """Return the positions' own names, or else `1st vertex` and so on."""
    endings = ({1: "st", 2: "nd", 3: "rd"}.get(n % 10 * (not 10 < n < 14), "th") for n in range(1, result.length + 2))
    plain = [f"{n}{ending} vertex" for n, ending in enumerate(endings, 1)] if result.length else ["transaction"]
    return list(result.positions) or plain


def _words(values: Sequence[Any]) -> list[str]:
    return [("yes" if value else "no") if isinstance(value, bool) else visible(str(value)) for value in values]


# key → heading, how its values are written, and what it means. The order is that of a table.
COLUMNS: dict[str, tuple[str, Callable[[Sequence[Any]], list[str]], str]] = {
    "rank": ("#", numbers, "The row's place, from 1."),
    "text": ("pattern", _words, "One itemset for each vertex along the path."),
    "difference": ("change", partial(percents, sign="+"), "The later graph's frequency minus the earlier one's."),
    "difference_low": ("change low", partial(percents, sign="+"), "The lower end of a sampled change's 95% interval."),
    "difference_high": ("change high", partial(percents, sign="+"), "The upper end of that interval."),
    "slope": (
        "slope",
        partial(percents, sign="+"),
        "The change in frequency from one period to the next, by least squares.",
    ),
    "slope_low": ("slope low", partial(percents, sign="+"), "The lower end of a sampled slope's 95% interval."),
    "slope_high": ("slope high", partial(percents, sign="+"), "The upper end of that interval."),
    "before": ("before", percents, "The frequency in the earlier graph."),
    "frequency": ("frequency", percents, "The share of all sequences, or of all paths, that hold the pattern."),
    "low": ("95% low", percents, "The lower end of the frequency's 95% interval."),
    "high": ("95% high", percents, "The upper end of the frequency's 95% interval."),
    "hits": ("hits", numbers, "The sampled walks that hold the pattern."),
    "certain": ("certain", _words, "Whether the row surely passes every filter, and is in the true top k."),
    "support": ("support", numbers, "The sequences that contain the pattern, or the paths' weight."),
    "lift": ("lift", lifts, "The frequency over what independent positions would give."),
    "hop_lifts": ("lift", _by_hop, "For each hop, how many times as often as usual its two ends go together."),
    "hop_lifts_low": ("lift low", _by_hop, "For each hop, the lower end of the lift's 95% interval."),
    "hop_lifts_high": ("lift high", _by_hop, "For each hop, the upper end of the lift's 95% interval."),
    "z": (
        "z",
        _z,
        "The effect in standard errors, with each vertex as one observation. A finding's is that of its weakest hop.",
    ),
    "within_chance": (
        "within chance",
        _marks,
        "Whether chance could explain the change, given how many were looked at.",
    ),
    "confidence": (
        "confidence",
        percents,
        "Of the sequences that hold all but the last itemset, the share that hold it too.",
    ),
    "leverage": ("leverage", percents, "The frequency minus what independent positions would give."),
    "reverse_frequency": ("← frequency", percents, "The frequency of the same itemsets in the opposite order."),
    "reverse_lift": ("← lift", lifts, "The lift of the same itemsets in the opposite order."),
    "paths": ("paths", numbers, "The distinct paths that carry the pattern."),
    "top_share": ("top share", percents, "The largest share of the support that passes through one vertex."),
    "top_vertex": ("top vertex", _words, "The vertex with that share."),
    "asymmetry": ("asymmetry", lifts, "The lower end of a 95% interval for the lift over the reverse lift."),
    "before_lift": ("lift before", lifts, "The lift in the earlier graph."),
    "series_low": ("", _words, "For each period, the lower end of the frequency's 95% interval."),
    "series_high": ("", _words, "For each period, the upper end of that interval."),
    "series_lift": ("", _words, "For each period, the lift among its sequences."),
    "items": ("", _words, "The items of a theme, the most central first."),
    "top_position": ("", numbers, "The position at which that vertex mostly stands."),
    "series": ("", numbers, "The frequency in each period."),
}


@dataclass(frozen=True)
class PrintedColumn:
    """One column of a table, with its values and how they are printed."""

    heading: str
    meaning: str
    values: list[Any]
    cells: list[str]
    numeric: bool


def columns(result: Answer, rows: Sequence[Mapping[str, Any]]) -> dict[str, PrintedColumn]:
    """Return the columns that say something about `rows`. An exact frequency has no interval."""
    table, hidden = {}, {"low", "high"} if result.exact else set()
    if "hop_lifts" in result.columns and result.length:  # their product tells a reader nothing
        hidden |= {"lift", "reverse_lift"} if result.length > 1 else {"lift"}
    for key, (heading, write, meaning) in COLUMNS.items():
        values = [row.get(key) for row in rows]
        known = [value for value in values if value is not None]
        if not (known and heading) or key in hidden:
            continue
        if not result.exact and key in ("frequency", "support"):
            heading = f"≈ {heading}"
        written = iter(write(known))
        cells = ["" if value is None else next(written) for value in values]
        keys = [min(value) if isinstance(value, tuple) else value for value in values]
        table[key] = PrintedColumn(heading, meaning, keys, cells, numeric=write not in (_words, _marks))
    return table


def title(result: Answer, shown: int | None = None) -> str:
    """Say what the rows are, how many of them are `shown`, and whether they are estimates."""
    measures = {"slope": ", by slope", "difference": ", by change in frequency", "leverage": ", by leverage"}
    measure = next((words for column, words in measures.items() if column in result.columns), "")
    rows = counted(len(result), "pattern") if result.rows else "No pattern"
    if shown is not None and shown < len(result):
        rows = f"The first {shown:,} of {rows}"
    return f"{rows} at {counted(result.length, 'hop')}{measure}: {'exact' if result.exact else 'estimated'}"


def basis(result: Answer) -> str:
    """Say what the frequencies are shares of, and what an estimate rests on."""
    total = counted(round(result.total) if result.total < 1e15 else result.total, unit(result))
    if result.exact:
        in_part = unit(result) == "path" and result.options.get("time_order")  # most of a path's weight may be gone
        return f"Counted over {'sequences that weigh as much as ' * bool(in_part)}{total}."
    sample = f" from {counted(result.samples, 'sample')}" if result.samples else ""
    effective = f", worth {result.effective_samples:,.0f} of equal weight" if result.effective_samples else ""
    seed = "" if result.random_seed is None else f" Random seed {result.random_seed}."
    uneven = result.samples and round(result.effective_samples or 0) != result.samples
    return f"Every figure is an estimate{sample}{effective if uneven else ''}, of about {total}.{seed}"


def unit(result: Answer) -> str:
    """Name the thing that the total counts."""
    return "path" if result.options.get("weighting") == "paths" else "sequence"


def named(report: Any) -> dict[str, int]:
    """Return the known figures of a dataclass, under their names in words."""
    return {name.replace("_", " "): number for name, number in asdict(report).items() if number is not None}


def figures(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in by_name.items())


def read_summary(read: ReadReport) -> str:
    """Write what was read, and what was set aside if anything was."""
    known = named(read)
    kept: dict[str, int] = {name: known[name] for name in KEPT if name in known}
    aside = {name: number for name, number in known.items() if number and name not in kept}
    return f"Read: {figures(kept)}." + (f" Set aside: {figures(aside)}." if aside else "")
