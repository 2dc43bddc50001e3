"""The rows of a CSV file or an edge list, which Arrow parses a block at a time."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.reading.formats.header import EDGE_NOTES, Dialect
from tspmg_neo4j.reading.formats.table import Table

_MAX_ROW = 1 << 26
_UNCLOSED = "a quote that is not closed in its field. Close it, or set ", Option("quotes", False), " if it is text."
_SPANNING = " If a value holds tabs and line breaks, set ", Option("quotes", True), "."
_UNEVEN = "Quote a value that holds the delimiter, join a list with |, and complete or remove a row that is cut short."


def delimited_table(label: str, first: str, blocks: Iterator[str], dialect: Dialect) -> Table:
    def read(places: list[int]) -> Iterator[list[pa.Array]]:
        line, rest = dialect.skipped_lines + 1, ""

        def fault(row: str, *words: str | Option) -> TspmgError:
            number = line + text.count("\n", 0, f"\n{text}".find(f"\n{row}\n"))
            return TspmgError(f"Line {number} of {label}, {listed([row])}, has ", *words)

        for block in chain(first.split("\n", line - 1)[-1:], blocks, [""]):
            text = _tidied(rest + block, dialect)
            if ' "' in (rest := _unclosed(text, dialect)):
                rest = _unclosed(text := _tidied(text, dialect, at_quotes=True), dialect)
            if rest and (not block or len(rest) > _MAX_ROW):
                raise fault(rest.partition("\n")[0], *_UNCLOSED, *_SPANNING * dialect.is_wary)
            table, uneven = _parsed(data := text.removesuffix(rest).encode(), dialect, places)
            evened = [_evened(row, dialect, max(places)) for row in uneven]
            if None in evened:
                row = uneven[evened.index(None)]
                raise fault(row.text, f"{row.actual_columns} of {row.expected_columns} fields. {_UNEVEN}")
            for part in table, _parsed("\n".join(filter(None, evened)).encode(), dialect, places)[0]:
                yield [part[str(place)] for place in places]
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))

    return Table(label, dialect.columns, read)


def _tidied(text: str, dialect: Dialect, at_quotes: bool = False) -> str:
    """Drop comments, all but one of the spaces that divide fields, and perhaps those before a quote."""
    noise = [f"^[ \t]*{mark}.*" for mark in dialect.comments if mark[0] in text]
    noise += [EDGE_NOTES] * bool(dialect.is_weight and ("{" in text or "#" in text))
    if dialect.delimiter == " " and ("  " in text or "\n " in f"\n{text}"):
        noise.append("^ +|( ) +")
    if not (noise or at_quotes):
        return text
    quoted = rf'(?m)(^|[{dialect.delimiter}]) *("(?:[^"]|"")*"?)'
    return _replaced(text, "|".join([quoted, *noise, r"\z()"]), r"\1\2\3")


def _unclosed(text: str, dialect: Dialect) -> str:
    """Return the text from the first row on in which a quote is left open. Arrow would let it swallow other rows."""
    if dialect.quotes is False or '"' not in text:
        return ""
    ends, barred, pad = f"{dialect.delimiter}\n", "\t" * dialect.is_wary, " *" * (dialect.delimiter != " ")
    field = f'(?:"(?:[^"{barred}]|"")*"{pad}|(?:"(?:[^"\n]|"")*")?{pad}(?:[^" {ends}][^{ends}]*)?)'
    return _replaced(text, f"^(?:{field}(?:[{dialect.delimiter}]{field})*\n)*", "")


def _replaced(text: str, pattern: str, replacement: str) -> str:
    return pc.replace_substring_regex(pa.scalar(text, TEXT), pattern, replacement).as_py()


def _parsed(data: bytes, dialect: Dialect, places: list[int]) -> tuple[pa.Table, list[csv.InvalidRow]]:
    """Return the rows that have as many fields as there are columns, and the others."""
    uneven: list[csv.InvalidRow] = []
    wanted = dict.fromkeys(map(str, places), TEXT)
    names, quote = [*map(str, range(len(dialect.columns)))], dialect.quotes is not False and '"'
    reading = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
    parsing = csv.ParseOptions(delimiter=dialect.delimiter, quote_char=quote)  # in one block, values may span lines
    parsing.invalid_row_handler = lambda row: uneven.append(row) or "skip"  # type: ignore[func-returns-value]
    converting = csv.ConvertOptions(check_utf8=False, column_types=wanted, include_columns=[*wanted])
    return csv.read_csv(pa.py_buffer(data or b"\n"), reading, parsing, converting), uneven


def _evened(row: csv.InvalidRow, dialect: Dialect, last: int) -> str | None:
    """Pad or cut a row to the width of the others, unless a value would be missing or lost."""
    mark, count, width = dialect.delimiter, row.actual_columns, row.expected_columns
    if not row.text.strip(f' \t\x1a"{mark}') or (count == 1 and row.text.startswith("#")):
        return ""
    if dialect.is_weight:
        cells = row.text.split() if count == 1 else row.text.rstrip(f" {mark}").split(mark)
        fits = len(cells) == len(dialect.first) or (cells[1:] and dialect.is_weight([*cells, *dialect.first[2:]][2]))
        return mark.join(cells[:2]) + mark * (width - 2) if fits else None
    kept, *beyond = row.text.rsplit(mark, max(count - width, 0))
    return kept + mark * (width - count) if count > last and not "".join(beyond).strip(' "') else None
