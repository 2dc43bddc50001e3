"""Opens a file as a table, whichever format it has."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import AnyStr, TextIO

import pyarrow as pa

from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.graph.codec import BATCH_ROWS
from tspmg_neo4j.graph.columns import plain
from tspmg_neo4j.reading.formats.delimited import delimited_table
from tspmg_neo4j.reading.formats.header import find_dialect
from tspmg_neo4j.reading.formats.jsonlines import json_table
from tspmg_neo4j.reading.formats.networks import network_format, network_table
from tspmg_neo4j.reading.formats.table import ColumnRequest, EmptyFileError, Table, unsupported
from tspmg_neo4j.reading.formats.workbooks import workbook_table
from tspmg_neo4j.reading.options import FileOptions

BLOCK_CHARACTERS = 1 << 23
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
# How a file that cannot be read begins → what it is.
_UNSUPPORTED = {
    rb"ARROW1": "an Arrow file or a saved graph",
    rb"BZh\d1AY": "compressed with bzip2",
    rb"\xfd7zXZ": "compressed with xz",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd",
    rb"7z\xbc\xaf|Rar!|(?s:.{257})ustar[\0 ]": "an archive",
    rb"%PDF": "a PDF",
    rb"SQLite format": "an SQLite database",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x89HDF|\x89PNG|\x93NUMPY|MATLAB \d|RDX\d|X\n\0|Obj\x01|<stata_dta>|\$FL2": "in another program's own format",
}
_UNSUPPORTED_TEXT = {
    r"(?i)\s*<(!DOCTYPE )?html": "HTML",
    r"\s*<(\?xml|!DOCTYPE|!--|[A-Za-z][\w:.-]*( [^<>]*)?>\s*<[A-Za-z][^<>]*(/>|>[^<>]*</|>\s+<))": "XML",
    r"(%.*\n|\s|Scopus\n|EXPORT DATE.*\n)*+@\w+\{": "BibTeX",
    r"(.*\n){0,5}TY  - ": "RIS",
    r"\s*PMID- ": "PubMed's text format",
    r"FN .*\nVR 1": "Web of Science's plain text",
    r"\s*(strict )?(di)?graph( \S+)?\s*\{": "Graphviz's DOT",
    r"nodedef>": "GDF",
    r"\s*@(prefix|base) |<http\S+> <http": "RDF",
    r"(?i)dl[ ,\n]+n ?=": "UCINET's DL",
}
# A format that is not read → the library that reads it, and its call.
_MAKES_A_FRAME = {
    "BibTeX": ("bibtexparser 2", "pandas.DataFrame(dict(e.items()) for e in bibtexparser.parse_file(path).entries)"),
    "RIS": ("rispy", "pandas.DataFrame(rispy.load(pathlib.Path(path)))"),
    "XML": ("pandas", 'pandas.read_xml(path, parser="etree", dtype=str)'),
}
# The first comments of KONECT's and SNAP's edge lists.
_SAYS_UNDIRECTED = re.compile(r"% ?sym\b|# Undirected graph\b")
_SAYS_TWO_MODE = re.compile(r"% ?bip\b")


@contextmanager
def file_table(path: Path, options: FileOptions, request: ColumnRequest) -> Iterator[Table]:
    """Open a file by what its content shows. Whatever goes wrong while it is read is blamed on this file."""
    label = f'"{path}"'
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            if file.peek().startswith(b"PAR1\x15"):
                yield _parquet_table(label, stack.enter_context(pa.OSFile(str(path))))
                return
            if file.peek().startswith(b"\x1f\x8b"):
                file = stack.enter_context(io.BufferedReader(gzip.GzipFile(fileobj=file)))
            if _WORKBOOK.match(file.peek()):
                yield workbook_table(label, io.BytesIO(file.read()), request, options)
                return
            _refuse_unsupported(label, file.peek(), _UNSUPPORTED)
            blocks = _blocks(stack.enter_context(_decoded(file, options.encoding)))
            suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
            yield _text_table(label, suffixes, blocks, request, options)
    except UnicodeError as error:
        raise TspmgError(
            f"{label} is not {options.encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding: Excel in "
            "Western Europe and the Americas needs ",
            Option("encoding", "cp1252"),
            ".",
        ) from error
    except (OSError, EOFError, zlib.error, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise TspmgError(f"Cannot read {label}: {reason.rstrip('.')}.") from error


def _text_table(
    label: str, suffixes: set[str], blocks: Iterator[str], request: ColumnRequest, options: FileOptions
) -> Table:
    first = next(blocks, "")
    head = first[:10_000]
    if not first.strip():
        raise EmptyFileError(f"{label} is empty.")
    kind = network_format(head)
    if kind:
        return network_table(label, kind, "".join(chain([first], blocks)), request, options)
    _refuse_unsupported(label, head, _UNSUPPORTED_TEXT)
    if _JSON_SUFFIXES & suffixes or re.match(r'\s*(\[\s*)?\{\s*"|\s*\[\s*\]\s*$', head):
        return json_table(label, first, blocks, request)
    table = delimited_table(label, first, blocks, find_dialect(label, first, request, options))
    return replace(
        table, is_undirected=bool(_SAYS_UNDIRECTED.match(head)), is_two_mode=bool(_SAYS_TWO_MODE.match(head))
    )


def _refuse_unsupported(label: str, head: AnyStr, kinds: dict[AnyStr, str]) -> None:
    kind = next((kind for start, kind in kinds.items() if re.match(start, head)), None)
    if kind in _MAKES_A_FRAME:
        library, call = _MAKES_A_FRAME[kind]
        raise TspmgError(
            f"{label} is {kind}, which is not supported. With {library}, {call} makes a frame of it for "
            "Graph.from_frames."
        )
    if kind:
        raise unsupported(label, kind)


def _decoded(file: io.BufferedReader, encoding: str | None) -> TextIO:
    try:
        return io.TextIOWrapper(file, encoding or json.detect_encoding(file.peek()))
    except LookupError as error:
        raise TspmgError(f'There is no encoding "{encoding}".') from error


def _blocks(text: TextIO) -> Iterator[str]:
    """Yield whole lines, many at a time."""
    while block := plain(text.read(BLOCK_CHARACTERS) + text.readline()):
        yield block if block.endswith("\n") else block + "\n"


def _parquet_table(label: str, file: pa.NativeFile) -> Table:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    columns = parquet.schema_arrow.names

    def read(places: list[int]) -> Iterator[list[pa.Array]]:
        names = [columns[place] for place in places]
        for batch in parquet.iter_batches(BATCH_ROWS, columns=list(dict.fromkeys(names)), use_threads=False):
            yield [batch[name] for name in names]

    return Table(label, columns, read)
