"""A result in whole sentences, for a reader who was not there when it was made."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from tspmg_neo4j.answers import Answer, Origin
from tspmg_neo4j.report.wording import counted, lifts, percents, position_names, unit, visible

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
}


def heading(result: Answer) -> str:
    kinds = {"slope": "What is rising and falling", "difference": "What changed", "hop_lifts": "What goes together"}
    kind = next((words for column, words in kinds.items() if column in result.columns), "The commonest patterns")
    kind = "Named patterns" if result.options.get("named") else kind
    return f"{kind}: {visible(' → '.join(result.positions))}" if result.positions else kind


def analysed(result: Answer) -> list[str]:
    """Say what the data is, and when it was read."""
    leads = ["Before", "After"] if len(result.origins) == 2 else ["The data"]
    lines = [
        f"{lead}: {_origin(origin)}" for lead, origin in zip(leads, result.origins, strict=False) if origin.description
    ]
    if result.periods:
        at = str(result.options["at"])
        place = at if at in result.positions else position_names(result)[int(at)]
        span = f"{result.periods[0]} to {result.periods[-1]}"
        lines.append(f"Periods: {span}, by the {result.options['by']} of the transaction at the {visible(place)}.")
    return lines


def reading(result: Answer) -> str:
    """Say how a pattern is read, and what the figures do and do not show."""
    path = " → ".join(map(visible, position_names(result)))
    shape = (
        f"A pattern names what each vertex has along a path: {path}."
        if result.length
        else "A pattern is a set of items."
    )
    level = result.options.get("significance")
    if level:
        chance = f"Every row beats chance: shuffled data gives any row in at most {level * 100:g}% of tries."
        return f"{shape} {chance} That shows that things go together, not that one causes the other."
    if "within_chance" in result.columns:
        return f"{shape} A row that is marked as within chance may be noise."
    return f"{shape} The rows were not tested against chance."


def settings(result: Answer) -> list[str]:
    """List the options that shaped the rows."""
    lines = [f"Every {unit(result)} counts once"]
    for name, words in _SETTINGS.items():
        if (value := result.options.get(name)) and name not in result.idle_options:
            lines.append(words.format(visible(", ".join(value) if isinstance(value, list) else str(value))))
    direction = result.options.get("direction", "both")
    return lines + [f"Only what is {direction}"] * (direction != "both")


def sentence(result: Answer, row: Mapping[str, Any]) -> str:
    """Put a row into words."""
    names, about = list(map(visible, position_names(result))), "" if result.exact else "about "
    items = [" and ".join(f"“{visible(item)}”" for item in itemset) or "anything" for itemset in row["pattern"]]
    if row.get("hop_lifts"):
        figures = zip(*(lifts(row[f"hop_lifts{end}"]) for end in ("", "_low", "_high")), strict=True)
        hops = [
            f"Where the {names[hop]} has {items[hop]}, the {names[hop + 1]} has {items[hop + 1]} "
            f"{about}{lift} times as often as usual (likely {low} to {high})."
            for hop, (lift, low, high) in enumerate(figures)
        ]
        seen = f"It is seen on {counted(row['paths'], 'path')}, and the" if row["paths"] else "The"
        top = f"one vertex, {visible(row['top_vertex'])}, is {row['top_share']:.0%}"
        return f"{' '.join(hops)} {seen} largest part that rests on {top}."
    holds = [f"the {name} has {own}" for name, own in zip(names, items, strict=True)]
    where = " and ".join(filter(None, [", ".join(holds[:-1]), holds[-1]]))
    share = f"The share of {unit(result)}s in which {where}"
    doubt = " That is within chance." if row.get("within_chance") else ""
    if "slope" in row:
        [slope], (first, last) = percents([abs(row["slope"])], unit=""), percents([row["series"][0], row["series"][-1]])
        moves = (
            f"{'rises' if row['slope'] > 0 else 'falls'} by {about}{slope} percentage points a {result.options['by']}"
        )
        return f"{share} {moves}. It was {first} in {result.periods[0]} and {last} in {result.periods[-1]}.{doubt}"
    if "difference" in row:
        before, after = percents([row["before"], row["frequency"]])
        return f"{share} {'rose' if row['difference'] > 0 else 'fell'} from {about}{before} to {about}{after}.{doubt}"
    return f"{share} is {about}{percents([row['frequency']])[0]}."


def _origin(origin: Origin) -> str:
    read = f", read on {datetime.fromisoformat(origin.read_at):%Y-%m-%d at %H:%M} UTC" if origin.read_at else ""
    return f"{visible(origin.description)}{read}."
