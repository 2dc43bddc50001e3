"""The rows of a CSV file or an edge list.

Arrow reads each block in which every line is one row of the right width. Python's `csv` reads any other, since it
takes spaces before quotes, lets a quote that is never closed be noticed, and knows the line of a fault.
"""

import importlib.util
import io
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.graph.columns import TEXT, whole
from tspmg_neo4j.reading.header import Dialect
from tspmg_neo4j.reading.table import Table

_MAX_FIELD = 1 << 26


def delimited_table(label: str, first: str, blocks: Iterator[str], dialect: Dialect) -> Table:
    def read(places: list[int]) -> Iterator[list[pa.Array]]:
        line = dialect.skipped_lines
        for block in chain(first.split("\n", line)[-1:], blocks):
            columns, lines = _read_regular(block, dialect, places) or _read_rows(
                block, blocks, dialect, places, label, line
            )
            line += lines
            yield columns

    return Table(label, dialect.columns, read)


def _read_regular(block: str, dialect: Dialect, places: list[int]) -> tuple[list[pa.Array], int] | None:
    has_quotes = '"' in block
    if (has_quotes and ' "' in block) or any(mark[0] in block for mark in dialect.comments):
        return None
    names = [str(place) for place in range(len(dialect.columns))]
    wanted = dict.fromkeys((names[place] for place in places), TEXT)
    # An open quote swallows the lines after it, so with one more row at the end it always shows in the count.
    data = (block + dialect.delimiter * (len(names) - 1) + "\n" if has_quotes else block).encode()
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            arrow_csv.ParseOptions(delimiter=dialect.delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=wanted, include_columns=list(wanted), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    lines = len(table) - has_quotes
    if has_quotes and lines != block.count("\n"):
        return None
    return [whole(table[names[place]])[:lines] for place in places], lines


def _read_rows(
    block: str, further: Iterator[str], dialect: Dialect, places: list[int], label: str, lines_before: int
) -> tuple[list[pa.Array], int]:
    """Read row by row to the end of this block, or of a further one if a quoted field runs on into it."""
    csv, lines = _private_csv(), io.StringIO(block).readlines()
    style = {"delimiter": dialect.delimiter, "skipinitialspace": True}
    width, last = len(dialect.columns), max(places)
    columns: list[list[str]] = [[] for _ in places]
    start = end = 0

    def feed() -> Iterator[str]:
        at = 0
        while at < len(lines) or (at > end and _extend(lines, further)):
            yield "\n" if at == end and lines[at].startswith(dialect.comments) else lines[at]
            at += 1

    reader = csv.reader(feed(), **style)
    try:
        for row in reader:
            start, end = end, reader.line_num
            if end - start > 1 or (row and row[-1].endswith("\n")):
                next(csv.reader(lines[start:end], strict=True, **style))
            if dialect.is_edge_list:
                row = row[0].split() if len(row) == 1 else [cell.partition(" # ")[0] for cell in row]
            if len(row) <= last or (not dialect.is_edge_list and "".join(row[width:]).strip()):
                if not "".join(row).strip(" \t\x1a") or (len(row) == 1 and row[0].startswith("#")):
                    start = end
                    continue
                advice = (
                    f"Quote a value that holds {dialect.delimiter!r}." if len(row) > width else "Complete or remove it."
                )
                raise TspmgError(
                    f"Line {lines_before + start + 1} of {label} has {len(row)} of {width} fields: "
                    f"{listed(row)}. {advice}"
                )
            for column, place in zip(columns, places, strict=True):
                column.append(row[place])
            start = end
    except csv.Error as error:
        raise TspmgError(
            f"A quote on line {lines_before + start + 1} of {label} is never closed: {listed([lines[start].strip()])}."
        ) from error
    return [pa.array(column, TEXT) for column in columns], end


def _extend(lines: list[str], further: Iterator[str]) -> bool:
    more = io.StringIO(next(further, "")).readlines()
    lines += more
    return bool(more)


@cache
def _private_csv() -> Any:
    """Load a copy of the `csv` parser, whose limit on a field can be raised without raising the application's."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(_MAX_FIELD)
    return module
