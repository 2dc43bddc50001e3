"""Answers as plain text for a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from tspmg_neo4j.answers import Answer
from tspmg_neo4j.report import wording
from tspmg_neo4j.report.wording import numbers, visible


def table(result: Answer, rows: int | None = None) -> str:
    """Write the first `rows` rows, or all, between a title and the notes on how they were reached."""
    shown = result.rows[:rows]
    columns = wording.columns(result, shown)
    if "text" in columns:
        columns["text"] = columns.pop("text")  # last, where a long pattern pushes no figure out of line
    if "leverage" in columns:
        columns.pop("support", None)  # room for the columns of that question
    body = aligned(([column.heading, *column.cells], column.numeric) for column in columns.values())
    return "\n\n".join(filter(None, [wording.title(result, len(shown)), body, notes(result)]))


def notes(result: Answer) -> str:
    """Say how a result was reached, and from what."""
    lines = [wording.basis(result), visible(result.reason), wording.read_summary(result.read) if result.read else ""]
    return "\n".join(filter(None, lines))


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
