"""Finds where the table in a text file starts, what its columns are called and what stands between them.

Nothing is guessed from counts of characters: the header is the row that names the wanted columns.
"""

import csv
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, either, listed
from tspmg_neo4j.reading.formats.table import ColumnRequest, fold
from tspmg_neo4j.reading.options import FileOptions

EDGE_NOTES = r"[ \t]+# .*|[ \t,;]+\{.*\}[ \t]*$"  # a comment after an edge, or its attributes as NetworkX writes them
_DELIMITERS = "\t,;| "
_NUMBER = re.compile(r"\s*-?[\d.]+([eE][+-]?\d+)?\s*")
_HEAD_LINES, _HEAD_WIDTH = 1000, 100_000  # the width is within the field size that `csv` allows


class Dialect(NamedTuple):
    columns: Sequence[str]
    delimiter: str
    skipped_lines: int
    quotes: bool | None
    comments: Sequence[str] = ()  # what a comment among the rows starts with
    first: Sequence[str] = ()  # in a bare list of edges: its first row,
    is_weight: Callable[[str], bool] | None = None  # and whether a third field is a number that names no vertex

    @property
    def is_wary(self) -> bool:
        """Tab-separated files are often written without quoting, so a quoted value may not span rows unless set."""
        return self.delimiter == "\t" and not self.quotes


def find_dialect(label: str, text: str, request: ColumnRequest, options: FileOptions) -> Dialect:
    """Lay out a file by the names that were given, else by its header, else as a bare list of edges."""
    lines = [line[:_HEAD_WIDTH] for line in text.split("\n", _HEAD_LINES)[:-1]]
    option, vertices = Option(request.header_option), request.vertices
    given, known = getattr(options, option.name), cache(lambda: {*map(fold, vertices.to_pylist() if vertices else ())})
    comments = ["# ", "#\t", "% "]  # hashtags may be vertices
    comments += [mark for mark in "#%" if vertices is not None and not pc.any(pc.starts_with(vertices, mark)).as_py()]
    header = None if given else _by_header(lines, request, options.quotes)
    bare = [f"{line.lstrip(chr(34)).strip(_DELIMITERS)} " for line in lines]
    rows = [at for at, line in enumerate(bare) if line != " " and not line.startswith(tuple(comments))]
    if [*request.wanted.values()] == [["source"], ["target"]] and not given:
        for at in [at for at in rows if at < header.skipped_lines - 1] if header else rows[:1]:
            for delimiter in header.delimiter if header else _DELIMITERS:
                cells = _cells(re.sub(EDGE_NOTES, "", lines[at]), delimiter)
                if _is_edge(first := _trimmed(cells), known, is_sure=not header):
                    is_matrix = len(first) >= max(len(rows), 5) and len(rows) > 4
                    if is_matrix or (first[2:] and first[2] in known() and not _NUMBER.fullmatch(first[2])):
                        raise TspmgError(
                            f"Line {at + 1} of {label} is not one edge: {listed(cells)}. Write a source and its "
                            "targets, joined by |, or name the columns with ", option, "."
                        )  # fmt: skip
                    columns = ["source", "target", *[""] * (len(cells) - 2)]
                    weights = cache(lambda cell: bool(_NUMBER.fullmatch(cell)) and fold(cell) not in known())
                    return Dialect(columns, delimiter, at, options.quotes, comments, first, weights)
    if header:
        return header
    if not rows:
        raise TspmgError(f"{label} has no rows in its first {_HEAD_LINES:,} lines, only comments and empty lines.")
    splits = {delimiter: _cells(lines[rows[0]], delimiter) for delimiter in _DELIMITERS}
    for delimiter, cells in splits.items():
        if len(given) > 1 and len(given) in (len(cells), len(_trimmed(cells))):
            return Dialect(given, delimiter, rows[0] + (_trimmed(cells) == _trimmed(given)), options.quotes, comments)
    cells = next((cells for cells in splits.values() if len(cells) > 1), splits[","])
    if given:
        raise TspmgError(option, f" has {len(given)} names, but {label} has {len(cells)} columns: {listed(cells)}.")
    lacking = {key: own for key, own in request.wanted.items() if not ColumnRequest({key: own}).is_met(cells)}
    names = " and ".join(f'"{own[0]}"' for own in lacking.values())
    raise TspmgError(
        f"No row of {label} names {names} among the columns: it starts with {listed(cells, 50)}. Choose columns with ",
        *either(*lacking, joint=" and "), ", or if there is no header give one with ", option, "."
    )  # fmt: skip


def _by_header(lines: list[str], request: ColumnRequest, quotes: bool | None) -> Dialect | None:
    for delimiter in _DELIMITERS:
        for at, line in enumerate(lines):
            cells = _cells(line, delimiter) if delimiter in line else []
            if cells and cells[0].startswith("#") and not any(cells[0] in own for own in request.wanted.values()):
                cells[0] = cells[0].lstrip("# ")
            if cells and request.is_met(cells):
                below = next((_cells(row, delimiter) for row in lines[at + 1 :] if row.strip()), cells)
                named = _trimmed(cells)
                if named[-1].startswith("item"):  # values to the right of it are items that ran over, not a column
                    cells = cells[: len(named)]
                # A sentence about the columns has their names between spaces too.
                if delimiter != " " or (
                    line[0] not in "#%" and len(named) in (len(_trimmed(below)), len(request.wanted))
                ):
                    return Dialect(cells, delimiter, at + 1, quotes)
    return None


def _is_edge(cells: list[str], vertices: Callable[[], set[str]], is_sure: bool) -> bool:
    """Tell a row of data from a title, or from a header with other names: it has two numbers, or known vertices."""
    if len(cells) < 2 or not all(ends := cells[:2]):
        return False
    if all(map(_NUMBER.fullmatch, ends)):
        return True
    return sum(end in vertices() for end in ends) >= (1 if is_sure and len(cells) == 2 else 2)


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _trimmed(cells: Sequence[str]) -> list[str]:
    folded = [fold(cell) for cell in cells]
    return folded[: max((at + 1 for at, cell in enumerate(folded) if cell), default=0)]
