"""A graph on disk: one Arrow IPC file with a single row, in which each column is one of the graph's arrays."""

import json
import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.answers import Origin, ReadReport
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.data import Edges, GraphData
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask, Offsets, each_once
from tspmg_neo4j.runtime.files import written_whole

FORMAT_VERSION = 2
_VERSION_KEY = b"tspmg.formatVersion"
_TYPES = {
    "names": TEXT,
    "edge_offsets": pa.int64(),
    "edge_targets": pa.int32(),
    "transaction_offsets": pa.int64(),
    "items": TEXT,
    "offsets": pa.int64(),
    "members": pa.int32(),
    "keys": pa.int32(),
    "times": pa.int64(),
}
# `hops` and `held` give, for each hop and position, the suffix of its columns. Equal ones share them.
_VERSION_1 = {"positions": [], "kinds": [], "origin": {}, "hops": [""], "held": [""], "columns": [*_TYPES][:7]}


def save_graph(graph: GraphData, path: Path) -> None:
    """Write the graph whole or not at all, and over nothing but another saved graph."""
    hops, held = _suffixes(graph.edges), _suffixes(graph.transaction_offsets)
    fields = {"names": graph.names} | vars(graph.transactions)
    for suffix, hop in zip(hops, graph.edges, strict=True):
        fields |= {f"edge_offsets{suffix}": hop.offsets, f"edge_targets{suffix}": hop.targets}
    fields |= {f"transaction_offsets{suffix}": own for suffix, own in zip(held, graph.transaction_offsets, strict=True)}
    arrays = {name: pa.array(values, _type(name)) for name, values in fields.items() if values is not None}
    layout = {"positions": graph.positions, "kinds": graph.kinds, "hops": hops, "held": held, "columns": [*arrays]}
    text = json.dumps(layout | {"read": asdict(graph.read), "origin": asdict(graph.origin)}).encode()
    about = {_VERSION_KEY: str(FORMAT_VERSION), "graph": text, "checksum": _checksum(arrays.values(), text)}
    row = [pa.LargeListArray.from_arrays([0, len(array)], array) for array in arrays.values()]
    batch = pa.record_batch(row, [*arrays], metadata=about)
    if os.path.exists(path) and not _is_saved_graph(path):  # noqa: PTH110 (this one raises nothing)
        raise TspmgError(f'"{path}" exists and is not a saved graph, so it was left alone. Choose another name.')
    with written_whole(path) as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write(batch)


def open_graph(path: Path) -> GraphData:
    """Map a saved graph into memory, and check all that compiled code takes on trust."""
    if not path.is_file():
        raise TspmgError(f'There is no file "{path}".')
    try:
        with pa.memory_map(str(path)) as file:
            reader = pa.ipc.open_file(file) if file.read(6) == b"ARROW1" else None
            about = (reader and reader.schema.metadata) or {}
            if reader is None or _VERSION_KEY not in about:
                raise TspmgError(f'"{path}" is not a saved graph. Graph.save writes one.')
            if (version := about[_VERSION_KEY].decode()) not in ("1", str(FORMAT_VERSION)):
                raise TspmgError(
                    f'"{path}" has format version {version!r}, and this release reads only up to {FORMAT_VERSION}. '
                    "Upgrade tspmg-neo4j, or save the graph again."
                )
            return _checked(_graph(reader.get_batch(0), about))
    except PermissionError as error:
        raise TspmgError(f'Cannot read "{path}": permission denied.') from error
    except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
        raise TspmgError(
            f'The saved graph "{path}" is damaged ({" ".join(str(error).split())}). Save it again.'
        ) from error


def _is_saved_graph(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with pa.memory_map(str(path)) as file:
            return _VERSION_KEY in (pa.ipc.open_file(file).schema.metadata or {})
    except (OSError, pa.ArrowException):
        return False


def _checksum(arrays: Iterable[pa.Array], text: bytes) -> bytes:
    checksum = zlib.crc32(text)
    for array in arrays:
        numbers = _numbers(array)
        if array.type == TEXT:
            checksum = zlib.crc32(np.diff(numbers).data, checksum)
            checksum = zlib.crc32(memoryview(array.buffers()[2] or b"")[numbers[0] : numbers[-1]], checksum)
        else:
            checksum = zlib.crc32(numbers.data, checksum)
    return b"%08x" % checksum


def _numbers(array: pa.Array) -> Array:
    """Return a view of an array's integers, or of the offsets of its texts. `to_numpy` would import pandas."""
    kind = np.dtype(np.int32 if array.type == pa.int32() else np.int64)
    if not len(array):
        return np.frombuffer(bytes(8 * (array.type == TEXT)), kind)
    return np.frombuffer(array.buffers()[1], kind, len(array) + (array.type == TEXT), kind.itemsize * array.offset)


def _suffixes(parts: Sequence[object]) -> list[str]:
    identities = [*map(id, parts)]
    return [f".{identities.index(identity)}" for identity in identities]


def _type(column: str) -> pa.DataType:
    return _TYPES[column.partition(".")[0]]


def _graph(batch: pa.RecordBatch, about: dict[bytes, bytes]) -> GraphData:
    _require(all(field.type == pa.large_list(_type(field.name)) for field in batch.schema), "it has other columns")
    batch.validate(full=True)
    arrays = {name: batch[name].values for name in batch.schema.names}
    _require(not any(array.null_count for array in arrays.values()), "values are missing")
    is_first = about[_VERSION_KEY] == b"1"
    text = about[b"read" if is_first else b"graph"]
    _require(_checksum(arrays.values(), text) == about[b"checksum"], "its checksum is wrong")
    layout: dict[str, Any] = _VERSION_1 | {"read": json.loads(text)} if is_first else json.loads(text)
    _require(layout["columns"] == batch.schema.names, "it has other columns")
    own = {name: array if array.type == TEXT else _numbers(array) for name, array in arrays.items()}
    edges = {hop: Edges(own[f"edge_offsets{hop}"], own[f"edge_targets{hop}"]) for hop in layout["hops"]}
    return GraphData(
        own["names"],
        tuple(edges[hop] for hop in layout["hops"]),
        tuple(own[f"transaction_offsets{position}"] for position in layout["held"]),
        Transactions(own["items"], own["offsets"], own["members"], own.get("keys"), own.get("times")),
        ReadReport(**layout["read"]),
        tuple(layout["positions"]),
        tuple(layout["kinds"]),
        Origin(**layout["origin"]),
    )


def _checked(graph: GraphData) -> GraphData:
    table, held, vertices = graph.transactions, graph.transaction_offsets, len(graph.names)
    counts = len(graph.edges), len(held), len(graph.kinds)
    count = len(graph.positions)
    _require(counts == ((count - 1, count, count) if count else (1, 1, 0)) and count != 1, "it lacks a hop or position")
    words = (*graph.positions, *graph.kinds, *vars(graph.origin).values())
    _require(all(isinstance(word, str) for word in words), "a name is not text")
    lengths = {len(offsets) - 1 for offsets in (*held, *(hop.offsets for hop in graph.edges))}
    others = {len(column) for column in (table.keys, table.times) if column is not None}
    _require(lengths == {vertices} and others <= {len(table.offsets) - 1}, "its arrays differ in length")
    _require(_are_sets(table.offsets, table.members, len(table.items)), "its transactions are out of range or order")
    _require(not pc.greater_equal(table.items[:-1], table.items[1:]).true_count, "its items are out of order")
    _require(table.keys is None or table.keys.min(initial=0) >= -1, "its keys are out of range")
    # The positions' stretches lie end to end, and so fill the table of transactions.
    stretches = sorted({id(offsets): offsets for offsets in held}.values(), key=lambda own: (own[0], own[-1]))
    ends = [0, *(own[-1] for own in stretches)]
    are_stretches = all(map(_are_offsets, stretches, ends, ends[1:])) and ends[-1] == len(table)
    _require(are_stretches, "its transactions have no one vertex")
    stands = each_once(lambda offsets: np.diff(offsets) > 0, held)
    _require(np.any(stands, axis=0).all(), "a vertex has no transactions of its own")
    each_once(_check_hop, graph.edges, stands[: len(graph.edges)], stands[-len(graph.edges) :])
    return graph


def _check_hop(hop: Edges, leaving: Mask, arriving: Mask) -> None:
    _require(_are_sets(hop.offsets, hop.targets, len(leaving)), "its edges are out of range or order")
    _require((hop.sources != hop.targets).all(), "it has a self loop")
    is_held = leaving[np.diff(hop.offsets) > 0].all() and (arriving.all() or arriving[hop.targets].all())
    _require(is_held, "an edge has an end without transactions")


def _are_offsets(offsets: Offsets, start: int, end: int) -> bool:
    return bool(len(offsets) and offsets[0] == start and offsets[-1] == end and (offsets[1:] >= offsets[:-1]).all())


def _are_sets(offsets: Offsets, ids: Ids, bound: int) -> bool:
    """Tell whether each row of a ragged array ascends, from 0 at least to below `bound`."""
    if not _are_offsets(offsets, 0, len(ids)) or ids.min(initial=0) < 0 or ids.max(initial=-1) >= bound:
        return False
    rises: Array = np.ones(len(ids) + 1, bool)
    np.greater(ids[1:], ids[:-1], out=rises[1:-1])
    rises[offsets] = True
    return bool(rises.all())


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
