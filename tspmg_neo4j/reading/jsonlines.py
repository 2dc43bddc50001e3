"""JSON Lines, or one JSON array of objects, as a table."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

import pyarrow as pa

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.reading.frames import from_cells
from tspmg_neo4j.reading.table import Table, fold

Record = dict[str, Any]

# Arrow's reader refuses a column that has both 7 and "007", and rewrites names that look like dates.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=lambda number: number.removesuffix(".0"))


def json_table(label: str, first: str, blocks: Iterator[str]) -> Table:
    """Read objects whose keys are the columns. The first block of the file says which there are."""
    is_array = first.lstrip().startswith("[")
    batches = _records(label, [["".join([first, *blocks])]] if is_array else _lines(chain([first], blocks)))
    head = next(batches)
    folded = cache(fold)
    columns = list(dict.fromkeys(folded(key) for record in head for key in record))

    def read(places: list[int]) -> Iterator[list[pa.Array]]:
        for records in chain([head], batches):
            records = [{folded(key): value for key, value in record.items()} for record in records]
            yield [from_cells([record.get(columns[place]) for record in records], label) for place in places]

    return Table(label, columns, read)


def _lines(blocks: Iterator[str]) -> Iterator[list[str]]:
    return (block.split("\n")[:-1] for block in blocks)


def _records(label: str, batches: Iterator[list[str]] | list[list[str]]) -> Iterator[list[Record]]:
    number = 0
    for lines in batches:
        records = []
        for line in lines:
            number += 1
            try:
                value = _DECODER.decode(line) if line.strip() else []
            except json.JSONDecodeError as error:
                raise TspmgError(
                    f"Line {number + error.lineno - 1} of {label} is not JSON ({error.msg}, at column {error.colno}). "
                    "Write one object on each line."
                ) from error
            except RecursionError as error:
                raise TspmgError(f"Line {number} of {label} is nested too deeply.") from error
            for record in value if isinstance(value, list) else [value]:
                if not isinstance(record, dict):
                    raise TspmgError(f"Line {number} of {label} holds {listed([record])} in place of an object.")
                records.append(record)
        yield records
