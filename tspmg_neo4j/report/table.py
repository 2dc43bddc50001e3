"""Answers as plain text for a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from tspmg_neo4j.answers import Answer, Row
from tspmg_neo4j.report import wording
from tspmg_neo4j.report.wording import lift, numbers, visible


def table(result: Answer, rows: int | None = None) -> str:
    """Write the first `rows` rows, or all, between a title and the notes on how they were reached."""
    shown = result.rows[:rows]
    parts = [wording.title(result, len(shown))]
    if shown:
        parts.append(_body(result, shown))
    if result.like_with_like:
        alike = _body(result, result.like_with_like)
        parts.append(f"Left out, as like with like:\n{alike}" if shown else alike)
    parts.append(notes(result))
    return "\n\n".join(parts)


def _body(result: Answer, rows: Sequence[Row]) -> str:
    columns = wording.columns(result, rows)
    columns["text"] = columns.pop("text")  # last, where a long pattern pushes no figure out of line
    if "hop_lifts_low" in columns:
        columns["hop_lifts"].cells[:] = map(_lifts_with_intervals, rows)
    hidden = _crowded_out(result)
    shown = [column for key, column in columns.items() if key not in hidden]
    return aligned(([column.heading, *column.cells], column.numeric) for column in shown)


def _crowded_out(result: Answer) -> set[str]:
    """Name the columns that give way to those of the question."""
    hidden = {"hop_lifts_low", "hop_lifts_high"}
    if result.question in ("discover", "trend", "complete") or result.options.get("rank_by") == "leverage":
        hidden.add("support")
    if result.question == "discover":
        hidden |= {"leverage", "reverse_frequency", "low", "high"}
    if result.question != "complete" and not result.options.get("min_confidence"):
        hidden.add("confidence")
    return hidden


def _lifts_with_intervals(row: Row) -> str:
    hops = zip(row["hop_lifts"], row["hop_lifts_low"], row["hop_lifts_high"], strict=True)
    return " · ".join(f"{lift(value)} ({lift(low)}–{lift(high)})" for value, low, high in hops)


def notes(result: Answer) -> str:
    """Say how a result was reached, and from what."""
    lines = [wording.basis(result), visible(result.reason), wording.earlier_chance(result)]
    if result.read:
        lines.append(wording.read_summary(result.read))
    return "\n".join(filter(None, lines))


def records(rows: Sequence[Mapping[str, Any]]) -> str:
    """Write any records as a table headed by their keys."""

    def column(key: str) -> tuple[list[str], bool]:
        values = [row[key] for row in rows]
        numeric = all(type(value) in (int, float) for value in values)
        texts = ["" if value is None else str(value) for value in values]
        cells = numbers(values) if numeric else texts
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
