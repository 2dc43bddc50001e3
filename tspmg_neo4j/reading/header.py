"""Finds where the table in a text file starts, what its columns are called and what stands between them.

Nothing is guessed from counts of characters: the header is the row that names the wanted columns.
"""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, either, listed
from tspmg_neo4j.reading.table import fold

_DELIMITERS = ",;\t| "
_HEAD_LINES = 1000
_HEAD_WIDTH = 100_000  # within the field size that `csv` allows

Wanted = list[list[str]]  # for each column, the names that it may have


@dataclass(frozen=True)
class Dialect:
    columns: Sequence[str]
    delimiter: str
    skipped_lines: int
    comments: tuple[str, ...] = ()  # what a comment among the rows starts with
    is_edge_list: bool = False  # any white space divides the two names, and further fields mean nothing


def find_dialect(
    label: str, text: str, wanted: Wanted, given: Sequence[str], option: str, vertices: pa.Array | None = None
) -> Dialect:
    """Lay out a file by the `given` names, else by its header, else as a bare list of edges between `vertices`."""
    lines = [line[:_HEAD_WIDTH] for line in text.split("\n", _HEAD_LINES)[:-1]]
    if not given and (dialect := _by_header(lines, wanted)):
        return dialect
    comments: tuple[str, ...] = ("# ", "#\t", "% ")
    if vertices is not None:  # hashtags may be vertices
        comments += tuple(mark for mark in "#%" if not pc.any(pc.starts_with(vertices, mark)).as_py())
    bare = (line.lstrip('"').strip(_DELIMITERS) for line in lines)
    start = next((at for at, line in enumerate(bare) if line and not f"{line} ".startswith(comments)), None)
    if start is None:
        raise TspmgError(f"{label} has no rows in its first {_HEAD_LINES:,} lines, only comments and empty lines.")
    splits = {delimiter: _cells(lines[start], delimiter) for delimiter in _DELIMITERS}
    for delimiter, cells in splits.items():
        if given and len(given) > 1 and len(given) in (len(cells), len(_trimmed(cells))):
            return Dialect(given, delimiter, start + (_trimmed(cells) == _trimmed(given)), comments)
        if not given and wanted == [["source"], ["target"]] and _is_edge(cells, vertices):
            columns = ["source", "target", *[""] * (len(cells) - 2)]
            return Dialect(columns, delimiter, start, comments, is_edge_list=True)
    cells = max(splits.values(), key=len) if len(splits[","]) == 1 else splits[","]
    if given:
        raise TspmgError(
            Option(option), f" has {len(given)} names, but {label} has {len(cells)} columns: {listed(cells)}."
        )
    names = " and ".join(f'"{names[0]}"' for names in wanted)
    raise TspmgError(
        f"No row of {label} names the columns {names}: it starts with {listed(cells)}. Choose columns with ",
        *either(
            *(("vertex_column", "items_column") if vertices is None else ("source_column", "target_column")),
            joint=" and ",
        ),
        ", or if there is no header give one with ",
        Option(option),
        ".",
    )


def _by_header(lines: list[str], wanted: Wanted) -> Dialect | None:
    for delimiter in _DELIMITERS:
        for at, line in enumerate(lines):
            cells = _cells(line, delimiter)
            if cells and cells[0].startswith("#") and not any(cells[0] in names for names in wanted):
                cells[0] = cells[0].lstrip("# ")
            present = set(map(fold, cells))
            if all(present.intersection(map(fold, names)) for names in wanted):
                below = next((_cells(row, delimiter) for row in lines[at + 1 :] if row.strip()), cells)
                named = _trimmed(cells)
                if named[-1].startswith("item"):  # values to the right of it are items that ran over, not a column
                    cells = cells[: len(named)]
                # A sentence about the columns has their names between spaces too.
                if delimiter != " " or (line[0] not in "#%" and len(named) in (len(_trimmed(below)), len(wanted))):
                    return Dialect(cells, delimiter, at + 1)
    return None


def _is_edge(cells: list[str], vertices: pa.Array) -> bool:
    """Tell a row of data from a header with other names: it starts with two numbers, or with a known vertex."""
    ends = cells[:2]
    if len(ends) < 2 or not all(ends):
        return False
    known = [pc.index(vertices, end).as_py() >= 0 for end in ends]
    return all(re.fullmatch(r"-?[\d.]+", end) for end in ends) or (any(known) if len(cells) == 2 else all(known))


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _trimmed(cells: Sequence[str]) -> list[str]:
    folded = [fold(cell) for cell in cells]
    while folded and not folded[-1]:
        folded.pop()
    return folded
