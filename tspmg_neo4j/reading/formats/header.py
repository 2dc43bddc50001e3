"""Finds where the table in a text file starts, what its columns are called and what stands between them.

Nothing is guessed from counts of characters: the header is the row that names the wanted columns.
"""

import csv
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, either, listed
from tspmg_neo4j.reading.formats.table import ColumnRequest, fold
from tspmg_neo4j.reading.options import FileOptions

EDGE_NOTES = r"[ \t]+# .*|[ \t,;]+\{.*\}[ \t]*$"  # a comment after an edge, or its attributes as NetworkX writes them
_DELIMITERS = "\t,;| "
_NUMBER = re.compile(r"\s*-?[\d.]+([eE][+-]?\d+)?\s*")
_HEAD_LINES = 1000
_HEAD_WIDTH = 100_000  # within the field size that `csv` allows
_LEAST_MATRIX = 5  # a table with this many rows, and no fewer columns than rows, is no list of edges

FoldedVertices = Callable[[], set[str]]  # made only when needed


class EdgeList(NamedTuple):
    """What tells a row of a bare list of edges from one with several targets."""

    first_row: Sequence[str]
    is_weight: Callable[[str], bool]  # whether a third field is a number that names no vertex


class Dialect(NamedTuple):
    columns: Sequence[str]
    delimiter: str
    skipped_lines: int
    quotes: bool | None
    comments: Sequence[str] = ()  # what a comment among the rows starts with
    edge_list: EdgeList | None = None

    @property
    def is_wary(self) -> bool:
        """Tab-separated files are often written without quoting, so a quoted value may not span rows unless set."""
        return self.delimiter == "\t" and not self.quotes


class _Head(NamedTuple):
    """The first lines of a file."""

    label: str
    lines: list[str]
    rows: list[int]  # the lines that are neither empty nor comments
    comments: list[str]
    quotes: bool | None


def find_dialect(label: str, text: str, request: ColumnRequest, options: FileOptions) -> Dialect:
    """Lay out a file by the names that were given, else by its header, else as a bare list of edges."""
    head = _head_of(label, text, request.vertices, options.quotes)
    option = Option(request.header_option)
    given = getattr(options, option.name)
    if not given:
        dialect = _by_header(head, request)
        if list(request.wanted.values()) == [["source"], ["target"]]:
            dialect = _as_edge_list(head, dialect, request) or dialect
        if dialect:
            return dialect
    if not head.rows:
        raise TspmgError(f"{label} has no rows in its first {_HEAD_LINES:,} lines, only comments and empty lines.")
    if given:
        return _by_given_names(head, given, option)
    cells = _first_cells(head)
    lacking = {key: names for key, names in request.wanted.items() if not ColumnRequest({key: names}).is_met(cells)}
    quoted = " and ".join(f'"{names[0]}"' for names in lacking.values())
    raise TspmgError(
        f"No row of {label} names {quoted} among the columns: it starts with {listed(cells, 50)}. Choose columns with ",
        *either(*lacking, joint=" and "),
        ", or if there is no header give one with ",
        option,
        ".",
    )


def _head_of(label: str, text: str, vertices: pa.Array | None, quotes: bool | None) -> _Head:
    lines = [line[:_HEAD_WIDTH] for line in text.split("\n", _HEAD_LINES)[:-1]]
    comments = ["# ", "#\t", "% "]  # hashtags may be vertices
    if vertices is not None:
        comments += [mark for mark in "#%" if not pc.any(pc.starts_with(vertices, mark)).as_py()]
    rows = []
    for at, line in enumerate(lines):
        content = line.lstrip('"').strip(_DELIMITERS)
        if content and not f"{content} ".startswith(tuple(comments)):
            rows.append(at)
    return _Head(label, lines, rows, comments, quotes)


def _by_header(head: _Head, request: ColumnRequest) -> Dialect | None:
    for delimiter in _DELIMITERS:
        for at, line in enumerate(head.lines):
            if delimiter not in line:
                continue
            cells = _cells(line, delimiter)
            if cells[0].startswith("#") and not any(cells[0] in names for names in request.wanted.values()):
                cells[0] = cells[0].lstrip("# ")
            if not request.is_met(cells) or (delimiter == " " and _is_prose(head.lines, at, cells, request)):
                continue
            named = _trimmed(cells)
            if named[-1].startswith("item"):  # values to the right of it are items that ran over, not a column
                cells = cells[: len(named)]
            return Dialect(cells, delimiter, at + 1, head.quotes)
    return None


def _is_prose(lines: list[str], at: int, cells: list[str], request: ColumnRequest) -> bool:
    """A sentence about the columns has their names between spaces too."""
    below = next((_cells(line, " ") for line in lines[at + 1 :] if line.strip()), cells)
    return lines[at][0] in "#%" or len(_trimmed(cells)) not in (len(_trimmed(below)), len(request.wanted))


def _as_edge_list(head: _Head, header: Dialect | None, request: ColumnRequest) -> Dialect | None:
    """Look for an edge in the first row, or above a `header`, which is then an edge itself."""

    @cache
    def known() -> set[str]:
        return {fold(name) for name in request.vertices.to_pylist()} if request.vertices else set()

    @cache
    def is_weight(cell: str) -> bool:
        return bool(_NUMBER.fullmatch(cell)) and fold(cell) not in known()

    if header:
        candidates = [(at, header.delimiter) for at in head.rows if at < header.skipped_lines - 1]
    else:
        candidates = [(at, delimiter) for at in head.rows[:1] for delimiter in _DELIMITERS]
    for at, delimiter in candidates:
        cells = _cells(re.sub(EDGE_NOTES, "", head.lines[at]), delimiter)
        row = _trimmed(cells)
        if not _is_edge(row, known, is_sure=not header):
            continue
        is_matrix = len(row) >= len(head.rows) >= _LEAST_MATRIX
        has_third_vertex = len(row) > 2 and row[2] in known() and not _NUMBER.fullmatch(row[2])
        if is_matrix or has_third_vertex:
            raise TspmgError(
                f"Line {at + 1} of {head.label} is not one edge: {listed(cells)}. Write a source and its targets, "
                "joined by |, or name the columns with ",
                Option(request.header_option),
                ".",
            )
        columns = ["source", "target"] + [""] * (len(cells) - 2)
        return Dialect(columns, delimiter, at, head.quotes, head.comments, EdgeList(row, is_weight))
    return None


def _is_edge(cells: list[str], vertices: FoldedVertices, is_sure: bool) -> bool:
    """Tell a row of data from a title, or from a header with other names: it has two numbers, or known vertices."""
    ends = cells[:2]
    if len(ends) < 2 or not all(ends):
        return False
    if all(map(_NUMBER.fullmatch, ends)):
        return True
    needed = 1 if is_sure and len(cells) == 2 else 2
    return sum(end in vertices() for end in ends) >= needed


def _by_given_names(head: _Head, given: Sequence[str], option: Option) -> Dialect:
    at = head.rows[0]
    for delimiter in _DELIMITERS:
        cells = _cells(head.lines[at], delimiter)
        if len(given) > 1 and len(given) in (len(cells), len(_trimmed(cells))):
            has_them_already = _trimmed(cells) == _trimmed(given)
            return Dialect(given, delimiter, at + 1 if has_them_already else at, head.quotes, head.comments)
    cells = _first_cells(head)
    raise TspmgError(option, f" has {len(given)} names, but {head.label} has {len(cells)} columns: {listed(cells)}.")


def _first_cells(head: _Head) -> list[str]:
    """Split the first row for a message, at the first delimiter that it has."""
    line = head.lines[head.rows[0]]
    splits = (_cells(line, delimiter) for delimiter in _DELIMITERS)
    return next((cells for cells in splits if len(cells) > 1), _cells(line, ","))


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _trimmed(cells: Sequence[str]) -> list[str]:
    """Fold the cells, and drop the empty ones at the end."""
    folded = [fold(cell) for cell in cells]
    while folded and not folded[-1]:
        folded.pop()
    return folded
