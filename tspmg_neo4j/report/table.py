"""Answers as plain text for a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from tspmg_neo4j.answers import Answer, Row
from tspmg_neo4j.report import wording
from tspmg_neo4j.report.wording import numbers, visible


def table(result: Answer, rows: int | None = None) -> str:
    """Write the first `rows` rows, or all, between a title and the notes on how they were reached."""
    shown = result.rows[:rows]
    parts = [wording.title(result, len(shown)), _body(result, shown)]
    if result.like_with_like:
        parts.append(f"Left out, as like with like:\n{_body(result, result.like_with_like)}")
    return "\n\n".join(filter(None, [*parts, notes(result)]))


def _body(result: Answer, rows: Sequence[Row]) -> str:
    columns = wording.columns(result, rows)
    if "text" in columns:
        columns["text"] = columns.pop("text")  # last, where a long pattern pushes no figure out of line
    hidden = {"support"} if columns.keys() & {"leverage", "slope"} else set()  # room for the columns of that question
    hidden |= {"leverage", "reverse_frequency", "low", "high"} if "hop_lifts" in columns else set()
    hidden |= set() if result.options.get("min_confidence") else {"confidence"}
    if "hop_lifts" in columns:
        lows, highs = (columns.pop(f"hop_lifts_{end}").cells for end in ("low", "high"))
        hops = (
            zip(*(cell.split(" · ") for cell in row), strict=True)
            for row in zip(columns["hop_lifts"].cells, lows, highs, strict=True)
        )
        columns["hop_lifts"].cells[:] = [
            " · ".join(f"{lift} ({low}–{high})" for lift, low, high in row) for row in hops
        ]
    return aligned(
        ([column.heading, *column.cells], column.numeric) for key, column in columns.items() if key not in hidden
    )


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
