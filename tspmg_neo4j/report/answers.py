"""The answers that are not ranked patterns, as text for a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tspmg_neo4j.report.table import aligned
from tspmg_neo4j.report.wording import counted, numbers, percents, visible
from tspmg_neo4j.result import pattern_text

if TYPE_CHECKING:
    from tspmg_neo4j import Estimate, Explanation


def estimate_text(estimate: Estimate) -> str:
    """Write the size of a job, and the method that it would take."""
    about = "" if estimate.counts_exact else "about "
    lines = {
        "paths": about + numbers([estimate.paths])[0],
        "sequences": about + numbers([estimate.sequences])[0],
        "memory": f"about {estimate.memory_bytes / 1e6:,.0f} MB",
        "method": estimate.method,
        "reason": visible(estimate.reason),
    }
    return aligned([(list(lines), False), (list(lines.values()), False)])


def explanation_text(explanation: Explanation) -> str:
    """Write a pattern's figures, the vertices that contribute most, and example paths."""
    [support], [frequency] = numbers([explanation.support]), percents([explanation.frequency])
    parts = [
        f"{visible(pattern_text(explanation.pattern))}\n"
        f"Support {support}, frequency {frequency}, on {counted(explanation.paths, 'path')}."
    ]
    if vertices := explanation.vertices:
        shares = ["share", *percents([row["share"] for row in vertices])]
        positions = ["position", *(str(row["position"]) for row in vertices)]
        names = ["vertex", *(visible(row["vertex"]) for row in vertices)]
        parts.append(aligned([(shares, True), (positions, True), (names, False)]))
    for number, example in enumerate(explanation.examples, 1):
        steps = [f"{'→' if position else ' '} {visible(name)}" for position, name in enumerate(example["path"])]
        held = [visible(pattern_text((transaction,))) for transaction in example["transactions"]]
        parts.append(f"Example {number}\n{aligned([(steps, False), (held, False)])}")
    return "\n\n".join(parts)
