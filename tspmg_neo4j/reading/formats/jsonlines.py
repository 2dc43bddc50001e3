"""JSON Lines, or one JSON document, as a table."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.reading.formats.table import ColumnRequest, EmptyFileError, Table, WholeBatch, fold, heads

Record = dict[str, Any]
Keys = tuple[str, ...]  # lead from a document to a value in it

# Arrow's reader refuses a column that has both 7 and "007", and rewrites names that look like dates.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=lambda number: number.removesuffix(".0"))


def json_table(label: str, first: str, blocks: Iterator[str], request: ColumnRequest) -> Table:
    """Read objects whose keys are the columns. The first block of the file that has any says which there are."""
    head, batches = _peeked(_of_one_kind(label, _documents(label, first, blocks), request))
    is_undirected = False
    if head and not _has_columns(head, request):
        if request.own_targets and _is_node_link(head[0], request.own_targets):
            raise _give_twice(label)
        keys = _wrapper(head, request)
        if keys:
            is_undirected = head[0].get("directed") is False  # NetworkX's node-link form
            unwrapped = ([record for page in pages for record in _unwrapped(page, keys)] for pages in batches)
            head, batches = _peeked(_of_one_kind(label, unwrapped, request))
        elif all(_is_empty_page(page, request) for pages in batches for page in pages):
            head = []
    if not head:
        raise EmptyFileError(f"{label} is empty: it holds no records.")

    folded = cache(fold)
    columns = list(dict.fromkeys(folded(key) for record in head for key in record))
    may_lack_targets = "target_column" not in request.wanted
    if request.own_targets and may_lack_targets and set(heads(request.own_targets)).isdisjoint(columns):
        columns.append(heads(request.own_targets)[-1])  # a later record may be the first to have targets

    def folded_batches() -> Iterator[list[Record]]:
        for records in batches:
            yield [{folded(key): value for key, value in record.items()} for record in records]

    def read(places: list[int]) -> Iterator[list[Any]]:
        for records in folded_batches():
            yield [[record.get(columns[place]) for record in records] for place in places]

    def read_whole() -> Iterator[WholeBatch]:
        for records in folded_batches():
            keys = dict.fromkeys(chain(columns, *records))
            yield [(key, [record.get(key) for record in records]) for key in keys]

    return Table(label, columns, read, read_whole, is_undirected)


def _peeked(batches: Iterator[list[Record]]) -> tuple[list[Record], Iterator[list[Record]]]:
    """Return the first batch that has records, and all the batches from that one on."""
    head = next(filter(None, batches), [])
    return head, chain([head], batches)


def _of_one_kind(label: str, batches: Iterable[list[Record]], request: ColumnRequest) -> Iterator[list[Record]]:
    """APOC exports nodes and relationships together, and numbers both from 0. Keep the kind that is asked for."""
    naming = next(iter(request.wanted.values()), [""])[0]
    wants_relationships = heads(naming)[-1] in ("start", "end")
    may_list_targets = False
    for records in batches:
        if wants_relationships:
            yield [record for record in records if not _is_node(record)]
            continue
        others = [record for record in records if not _is_relationship(record)]
        if request.own_targets and not may_list_targets:
            may_list_targets = _has_columns(others, ColumnRequest({"": [request.own_targets]}))
            if len(others) < len(records) and not may_list_targets:
                raise _give_twice(label)
        yield others


def _is_node(record: Record) -> bool:
    return record.get("type") == "node" and "start" not in record


def _is_relationship(record: Record) -> bool:
    return record.get("type") == "relationship" and "start" in record and "end" in record


def _is_node_link(page: Record, targets: str) -> bool:
    """Tell whether a document has a list of edges beside its list of nodes, and the nodes name no `targets`."""
    for _, value in _values(page):
        if isinstance(value, dict) and _objects(value.get("nodes")):
            has_edges = any(isinstance(value.get(key), list) for key in ("links", "edges", "rels", "relationships"))
            return has_edges and not _has_columns(_objects(value["nodes"]), ColumnRequest({"": [targets]}))
    return False


def _give_twice(label: str) -> TspmgError:
    return TspmgError(
        f"{label} lists its edges apart from its nodes. Give it twice: as the edges, and as the transactions."
    )


def _wrapper(pages: list[Record], request: ColumnRequest) -> Keys:
    """Return the keys under which a web service's answer lists its records, as `results`, or `message` and `items`."""
    # Records that have only their name are the ones to complain about.
    named = ColumnRequest(dict(islice(request.wanted.items(), 1)))
    for sought in [request] if _has_columns(pages, named) else [request, named]:
        for page in pages:
            for keys, value in _values(page):
                if _has_columns(_objects(value), sought):
                    return keys
    return ()


def _is_empty_page(page: Record, request: ColumnRequest) -> bool:
    """An answer past the last record has an empty list. A record that only lacks its name has other wanted columns."""
    if any(_has_columns([page], ColumnRequest({option: names})) for option, names in request.wanted.items()):
        return False
    lists = [value for _, value in _values(page) if isinstance(value, list)]
    return [] in lists and not any(map(_objects, lists))


def _values(page: Record) -> Iterator[tuple[Keys, Any]]:
    """Yield the page and the values of all objects in it, outside lists, the shallowest first."""
    waiting: deque[tuple[Keys, Any]] = deque([((), page)])
    while waiting:
        keys, value = waiting.popleft()
        yield keys, value
        if isinstance(value, dict):
            waiting.extend(((*keys, key), inner) for key, inner in value.items())


def _has_columns(records: list[Record], request: ColumnRequest) -> bool:
    return request.is_met(list({key for record in records for key in record}))


def _unwrapped(page: Record, keys: Keys) -> list[Record]:
    value: Any = page
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return _objects(value)


def _objects(value: Any) -> list[Record]:
    return [record for record in value if isinstance(record, dict)] if isinstance(value, list) else []


def _documents(label: str, first: str, blocks: Iterator[str]) -> Iterator[list[Record]]:
    """Yield the objects of each block of lines, or of the whole file if its first line is not a document."""
    opening = first.lstrip().partition("\n")[0].rstrip()
    if opening[:1] + opening[-1:] not in ("{}", "[]"):
        yield _decoded(label, "".join([first, *blocks]), 1)
        return
    lines_before = 0
    for block in chain([first], blocks):
        lines = block.split("\n")[:-1]
        numbered = enumerate(lines, lines_before + 1)
        yield [record for number, line in numbered if line.strip() for record in _decoded(label, line, number)]
        lines_before += len(lines)


def _decoded(label: str, text: str, line: int) -> list[Record]:
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise TspmgError(
            f"Line {line + error.lineno - 1} of {label} is not JSON ({error.msg}, at column {error.colno}). "
            "Write one object on each line."
        ) from error
    except RecursionError as error:
        raise TspmgError(f"Line {line} of {label} is nested too deeply.") from error
    if isinstance(value, dict):
        return [value]
    values = value if isinstance(value, list) else [value]
    records = [record for record in values if record is not None]  # null answers for an id that a service does not know
    strays = [record for record in records if not isinstance(record, dict)]
    if strays:
        raise TspmgError(f"Line {line} of {label} holds {listed(strays[:1])} in place of an object.")
    return records
