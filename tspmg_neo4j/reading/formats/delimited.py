"""The rows of a CSV file or an edge list, which Arrow parses a block at a time."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tspmg_neo4j.errors import Option, TspmgError, Words, listed
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.reading.formats.header import EDGE_NOTES, Dialect, EdgeList
from tspmg_neo4j.reading.formats.table import Table

_MAX_ROW = 1 << 26
_UNEVEN = "Quote a value that holds the delimiter, join a list with |, and complete or remove a row that is cut short."


class _BadRowError(Exception):
    def __init__(self, row: str, words: Words) -> None:
        self.row = row
        self.words = words  # say what the row has


def delimited_table(label: str, first: str, blocks: Iterator[str], dialect: Dialect) -> Table:
    def read(places: list[int]) -> Iterator[list[pa.Array]]:
        line = dialect.skipped_lines + 1  # the number of the first in `text`
        rest = ""
        below_header = first.split("\n", dialect.skipped_lines)[-1]
        for block in chain([below_header], blocks, [None]):
            text, rest = _with_unclosed(rest + (block or ""), dialect)
            data = text.removesuffix(rest).encode()
            try:
                if rest and (block is None or len(rest) > _MAX_ROW):
                    raise _BadRowError(rest.partition("\n")[0], _unclosed_words(dialect))
                parts = _tables(data, dialect, places)
            except _BadRowError as bad:
                number = line + text.count("\n", 0, f"\n{text}".find(f"\n{bad.row}\n"))
                raise TspmgError(f"Line {number} of {label}, {listed([bad.row])}, has ", *bad.words) from None
            for part in parts:
                yield [part[str(place)] for place in places]
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))

    return Table(label, dialect.columns, read)


def _with_unclosed(text: str, dialect: Dialect) -> tuple[str, str]:
    """Return the text as Arrow can parse it, and its end from the first row on in which a quote is left open."""
    text = _tidied(text, dialect)
    rest = _unclosed(text, dialect)
    if ' "' in rest:
        text = _tidied(text, dialect, at_quotes=True)
        rest = _unclosed(text, dialect)
    return text, rest


def _tidied(text: str, dialect: Dialect, at_quotes: bool = False) -> str:
    """Drop comments, all but one of the spaces that divide fields, and perhaps those before a quote."""
    noise = [f"^[ \t]*{mark}.*" for mark in dialect.comments if mark[0] in text]
    if dialect.edge_list and ("{" in text or "#" in text):
        noise.append(EDGE_NOTES)
    if dialect.delimiter == " " and ("  " in text or "\n " in f"\n{text}"):
        noise.append("^ +|( ) +")
    if not (noise or at_quotes):
        return text
    quoted = rf'(?m)(^|[{dialect.delimiter}]) *("(?:[^"]|"")*"?)'
    return _replaced(text, "|".join([quoted, *noise, r"\z()"]), r"\1\2\3")


def _unclosed(text: str, dialect: Dialect) -> str:
    """Drop the rows before the first in which a quote is left open. Arrow would let that swallow other rows."""
    if dialect.quotes is False or '"' not in text:
        return ""
    ends = f"{dialect.delimiter}\n"
    barred = "\t" if dialect.is_wary else ""
    pad = "" if dialect.delimiter == " " else " *"
    over_lines = f'"(?:[^"{barred}]|"")*"{pad}'
    in_one_line = f'(?:"(?:[^"\n]|"")*")?{pad}(?:[^" {ends}][^{ends}]*)?'
    field = f"(?:{over_lines}|{in_one_line})"
    return _replaced(text, f"^(?:{field}(?:[{dialect.delimiter}]{field})*\n)*", "")


def _unclosed_words(dialect: Dialect) -> Words:
    words: Words = ["a quote that is not closed in its field. Close it, or set ", Option("quotes", False)]
    words.append(" if it is text.")
    if dialect.is_wary:
        words += [" If a value holds tabs and line breaks, set ", Option("quotes", True), "."]
    return words


def _replaced(text: str, pattern: str, replacement: str) -> str:
    return pc.replace_substring_regex(pa.scalar(text, TEXT), pattern, replacement).as_py()


def _tables(data: bytes, dialect: Dialect, places: list[int]) -> list[pa.Table]:
    """Return the rows that have as many fields as there are columns, and then the others, made as wide."""
    even, uneven = _parsed(data, dialect, places)
    rows = [_evened(row, dialect, max(places)) for row in uneven]
    evened, _ = _parsed("\n".join(filter(None, rows)).encode(), dialect, places)
    return [even, evened]


def _parsed(data: bytes, dialect: Dialect, places: list[int]) -> tuple[pa.Table, list[csv.InvalidRow]]:
    uneven: list[csv.InvalidRow] = []

    def set_aside(row: csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip"

    names = [str(place) for place in range(len(dialect.columns))]
    wanted = {str(place): TEXT for place in places}
    quote = False if dialect.quotes is False else '"'
    # In a single block, values may span lines.
    reading = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
    parsing = csv.ParseOptions(delimiter=dialect.delimiter, quote_char=quote, invalid_row_handler=set_aside)
    converting = csv.ConvertOptions(check_utf8=False, column_types=wanted, include_columns=list(wanted))
    return csv.read_csv(pa.py_buffer(data or b"\n"), reading, parsing, converting), uneven


def _evened(row: csv.InvalidRow, dialect: Dialect, last_place: int) -> str:
    """Pad or cut a row to the width of the others. Refuse it if a value would be missing, lost or shifted."""
    mark = dialect.delimiter
    count = row.actual_columns
    width = row.expected_columns
    if not row.text.strip(f' \t\x1a"{mark}') or (count == 1 and row.text.startswith("#")):
        return ""
    has = f"{count} of {width} fields"
    if dialect.edge_list:
        cells = row.text.split() if count == 1 else row.text.rstrip(f" {mark}").split(mark)
        if _is_one_edge(cells, dialect.edge_list):
            return mark.join(cells[:2]) + mark * (width - 2)
        raise _BadRowError(row.text, [f"{has}. {_UNEVEN}"])

    kept, *beyond = row.text.rsplit(mark, max(count - width, 0))
    fits = count > last_place and not "".join(beyond).strip(' "')
    quotes_join_fields = dialect.quotes is None and count < width and count < len(row.text.split(mark))
    if quotes_join_fields and (dialect.is_wary or (not fits and len(row.text.split(mark)) == width)):
        words: Words = [f"{has}, as a quote makes one of several. Set ", Option("quotes", False)]
        raise _BadRowError(row.text, [*words, " if quotes are text, or else ", Option("quotes", True), "."])
    if not fits:
        raise _BadRowError(row.text, [f"{has}. {_UNEVEN}"])
    return kept + mark * (width - count)


def _is_one_edge(cells: list[str], edge_list: EdgeList) -> bool:
    """A row may have a weight where the first has none, or the other way round."""
    if len(cells) == len(edge_list.first_row):
        return True
    if len(cells) < 2:
        return False
    with_third = cells if len(cells) > 2 else edge_list.first_row
    return edge_list.is_weight(with_third[2])
