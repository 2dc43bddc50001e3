"""JSON Lines, or one JSON document, as a table."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.reading.formats.table import ColumnRequest, Table, fold

Record = dict[str, Any]

# Arrow's reader refuses a column that has both 7 and "007", and rewrites names that look like dates.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=lambda number: number.removesuffix(".0"))


def json_table(label: str, first: str, blocks: Iterator[str], request: ColumnRequest) -> Table:
    """Read objects whose keys are the columns. The first block of the file says which there are."""
    opening = first.lstrip().partition("\n")[0].rstrip()
    is_lines = opening[:1] + opening[-1:] in ("{}", "[]")
    texts = (block.split("\n")[:-1] for block in chain([first], blocks)) if is_lines else [["".join([first, *blocks])]]
    batches = _records(label, texts)
    head = next(batches)
    if wrapper := _wrapper(head, request):
        batches = (
            [record for page in pages for record in _unwrapped(page, wrapper)] for pages in chain([head], batches)
        )
        head = next(batches)
    folded = cache(fold)
    columns = list(dict.fromkeys(folded(key) for record in head for key in record))

    def read(places: list[int]) -> Iterator[list[Any]]:
        for records in chain([head], batches):
            records = [{folded(key): value for key, value in record.items()} for record in records]
            yield [[record.get(columns[place]) for record in records] for place in places]

    return Table(label, columns, read)


def _wrapper(records: list[Record], request: ColumnRequest) -> list[str]:
    """Return the keys under which a web service's answer lists its records, as `results`, or `message` and `items`."""
    if not records or _has_columns(records, request):
        return []
    places: list[tuple[list[str], Any]] = [([], records[0])]
    for keys, value in places:  # which grow meanwhile, so the shallowest wins
        if _has_columns(_objects(value), request):
            return keys
        if isinstance(value, dict):
            places += [([*keys, key], inner) for key, inner in value.items()]
    return []


def _has_columns(records: list[Record], request: ColumnRequest) -> bool:
    return request.is_met([*{key for record in records for key in record}])


def _unwrapped(page: Record, keys: list[str]) -> list[Record]:
    value: Any = page
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    records = _objects(value)
    if page.get("directed") is False:  # NetworkX's node-link form
        return [record | {"type": "undirected"} if "source" in record else record for record in records]
    return records


def _objects(value: Any) -> list[Record]:
    return [record for record in value if isinstance(record, dict)] if isinstance(value, list) else []


def _records(label: str, batches: Iterable[list[str]]) -> Iterator[list[Record]]:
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
                if record is None:  # how a service answers for an id that it does not know
                    continue
                if not isinstance(record, dict):
                    raise TspmgError(f"Line {number} of {label} holds {listed([record])} in place of an object.")
                records.append(record)
        yield records
