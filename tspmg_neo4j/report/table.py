"""Answers as plain text for a terminal."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

from tspmg_neo4j.report import wording
from tspmg_neo4j.report.wording import counted, numbers, percents, visible
from tspmg_neo4j.result import Result, pattern_text

if TYPE_CHECKING:
    from tspmg_neo4j import Estimate, Explanation


def table(result: Result, rows: int | None = None) -> str:
    """Write the first `rows` rows, or all, between a title and the notes on how they were reached."""
    shown = result.rows[:rows]
    columns = wording.columns(result, shown)
    if "text" in columns:
        columns["text"] = columns.pop("text")  # last, where a long pattern pushes no figure out of line
    if "leverage" in columns:
        columns.pop("support", None)  # room for the columns of that question
    body = aligned(([column.heading, *column.cells], column.numeric) for column in columns.values())
    return "\n\n".join(filter(None, [wording.title(result, len(shown)), body, notes(result)]))


def notes(result: Result) -> str:
    """Say how a result was reached, and from what."""
    lines = [wording.basis(result), visible(result.reason), wording.read_summary(result.read) if result.read else ""]
    return "\n".join(filter(None, lines))


def estimate_text(estimate: Estimate) -> str:
    """Write the size of a job, and the method that it would take."""

    def size(count: float | None) -> str:
        return "not counted" if count is None else ("" if estimate.counts_exact else "at most ") + numbers([count])[0]

    lines = {
        "paths": size(estimate.paths),
        "sequences": size(estimate.sequences),
        "memory": f"about {math.ceil(estimate.memory_bytes / 1e6):,} MB",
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


def records(rows: Sequence[Mapping[str, Any]]) -> str:
    """Write any records as a table headed by their keys."""

    def column(key: str) -> tuple[list[str], bool]:
        values = [row[key] for row in rows]
        numeric = all(type(value) in (int, float) for value in values)
        cells = numbers(values) if numeric else ["" if value is None else str(value) for value in values]
        return [visible(cell) for cell in (key.replace("_", " "), *cells)], numeric

    return aligned(map(column, rows[0])) if rows else ""


def aligned(columns: Iterable[tuple[list[str], bool]]) -> str:
    """Set columns side by side, each given as its cells and whether they align to the right.

    `rich.table` would fold or cut cells to fit the window, and takes a minute over 100,000 rows.
    """
    padded = []
    for cells, right in columns:
        widths = [cell_len(cell) for cell in cells]
        widest = max(widths)
        gaps = (" " * (widest - width) for width in widths)
        padded.append([gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))
