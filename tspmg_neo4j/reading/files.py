"""Opens a file as a table, whichever format it has."""

import gzip
import io
import json
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.codec import BATCH_ROWS
from tspmg_neo4j.reading.jsonlines import json_table
from tspmg_neo4j.reading.table import Table

BLOCK_CHARACTERS = 1 << 23
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"ARROW1": "an Arrow file or a saved graph",
    b"BZh9": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
}

Delimited = Callable[[str, str, Iterator[str]], Table]  # label, first block, further blocks


@contextmanager
def file_table(path: Path, encoding: str | None, delimited: Delimited) -> Iterator[Table]:
    """Open Parquet, JSON Lines or delimited text. Whatever goes wrong while it is read is blamed on this file."""
    label = f'"{path}"'
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            if file.peek().startswith(b"PAR1\x15"):
                yield _parquet_table(label, stack.enter_context(pa.OSFile(str(path))))
                return
            if file.peek().startswith(b"\x1f\x8b"):
                file = stack.enter_context(io.BufferedReader(gzip.GzipFile(fileobj=file)))
            for magic, kind in _OTHER_FORMATS.items():
                if file.peek().startswith(magic):
                    raise TspmgError(f"{label} is {kind}. Give it as CSV, JSON Lines or Parquet.")
            blocks = _blocks(stack.enter_context(_decoded(file, encoding)))
            first = next(blocks, "")
            if not first.strip():
                raise TspmgError(f"{label} is empty.")
            is_json = _JSON_SUFFIXES & {*map(str.lower, path.suffixes[-2:])} or first[:99].lstrip().startswith('{"')
            yield (json_table if is_json else delimited)(label, first, blocks)
    except UnicodeError as error:
        raise TspmgError(
            f"{label} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding with the option "
            'encoding: "cp1252" is what Excel writes in Western Europe and the Americas.'
        ) from error
    except (OSError, EOFError, zlib.error, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise TspmgError(f"Cannot read {label}: {reason.rstrip('.')}.") from error


def _decoded(file: io.BufferedReader, encoding: str | None) -> TextIO:
    try:
        return io.TextIOWrapper(file, encoding or json.detect_encoding(file.peek()))
    except LookupError as error:
        raise TspmgError(f'There is no encoding "{encoding}".') from error


def _blocks(text: TextIO) -> Iterator[str]:
    """Yield whole lines, many at a time. What looks the same is made the same: accents, and no-break spaces."""
    while block := text.read(BLOCK_CHARACTERS) + text.readline():
        block = unicodedata.normalize("NFC", block).replace("\xa0", " ").replace("\ufeff", "")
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
