"""A graph on disk: one Arrow IPC file with a single row, in which each column is one of the graph's arrays."""

import json
import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa

from tspmg_neo4j.answers import Origin, ReadReport, Record
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.chains import Chain, Links
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.edges import UNWEIGHTED, Edges
from tspmg_neo4j.graph.passages import Passages
from tspmg_neo4j.graph.soundness import check_sound, require
from tspmg_neo4j.graph.transactions import Ancestors, Transactions
from tspmg_neo4j.runtime.arrays import Array
from tspmg_neo4j.runtime.files import written_whole

FORMAT_VERSION = 3
_READABLE = ("1", "2", "3")
_VERSION_KEY = b"tspmg.formatVersion"
_TYPES = {
    "names": TEXT,
    "edge_offsets": pa.int64(),
    "edge_targets": pa.int32(),
    "transaction_offsets": pa.int64(),
    "items": TEXT,
    "offsets": pa.int64(),
    "members": pa.int32(),
    # Since format 2, if the graph has any:
    "keys": pa.int32(),
    "times": pa.int64(),
    # Since format 3, if the graph has any:
    "edge_weights": pa.float64(),
    "from_text": pa.uint8(),
    "ancestor_offsets": pa.int64(),
    "ancestor_members": pa.int32(),
    "own_sizes": pa.int32(),
    "passed_names": TEXT,
    "link_sources": pa.int32(),
    "link_targets": pa.int32(),
    "link_relationships": pa.int32(),
    "link_weights": pa.float64(),
}
_DTYPES = {pa.uint8(): "u1", pa.int32(): "i4", pa.int64(): "i8", pa.float64(): "f8", TEXT: "i8"}
# `hops` and `held` give, for each hop and position, the suffix of its columns. Equal ones share them.
_VERSION_1 = {"positions": [], "kinds": [], "origin": {}, "hops": [""], "held": [""], "columns": [*_TYPES][:7]}


def save_graph(graph: GraphData, path: Path) -> None:
    """Write the graph whole or not at all, and over nothing but another saved graph."""
    hops = _suffixes(graph.edges)
    held = _suffixes(graph.transaction_offsets)
    columns = {"names": graph.names} | _transaction_columns(graph.transactions)
    for suffix, hop in zip(hops, graph.edges, strict=True):
        columns[f"edge_offsets{suffix}"] = hop.offsets
        columns[f"edge_targets{suffix}"] = hop.targets
        columns[f"edge_weights{suffix}"] = hop.weights if len(hop.weights) else None
    for suffix, offsets in zip(held, graph.transaction_offsets, strict=True):
        columns[f"transaction_offsets{suffix}"] = offsets
    header: Record = {"positions": graph.positions, "kinds": graph.kinds, "hops": hops, "held": held}
    if graph.passages:
        columns |= _passage_columns(graph.passages)
        chains = [chain and {"steps": len(chain.steps), "clashes": chain.clashes} for chain in graph.passages.chains]
        header["passages"] = {"chains": chains, "both_ways": graph.passages.both_ways}
    arrays = {name: pa.array(values, _type(name)) for name, values in columns.items() if values is not None}
    header |= {"columns": list(arrays), "read": asdict(graph.read), "origin": asdict(graph.origin)}
    text = json.dumps(header).encode()
    about = {_VERSION_KEY: str(FORMAT_VERSION), "graph": text, "checksum": _checksum(arrays.values(), text)}
    row = [pa.LargeListArray.from_arrays([0, len(array)], array) for array in arrays.values()]
    batch = pa.record_batch(row, list(arrays), metadata=about)
    if os.path.exists(path) and not _is_saved_graph(path):  # noqa: PTH110 (this one raises nothing)
        raise TspmgError(f'"{path}" exists and is not a saved graph, so it was left alone. Choose another name.')
    with written_whole(path) as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write(batch)


def _transaction_columns(table: Transactions) -> Record:
    columns = {name: getattr(table, name) for name in ("items", "offsets", "members", "keys", "times", "own_sizes")}
    if table.from_text is not None:
        columns["from_text"] = table.from_text.view(np.uint8)
    if table.ancestors is not None:
        columns["ancestor_offsets"] = table.ancestors.offsets
        columns["ancestor_members"] = table.ancestors.members
    return columns


def _passage_columns(passages: Passages) -> Record:
    columns = {"passed_names": passages.names}
    for hop, chain in enumerate(passages.chains):
        for step, links in enumerate(chain.steps if chain else ()):
            columns |= {f"link_{name}.{hop}.{step}": column for name, column in links._asdict().items()}
    return columns


def open_graph(path: Path) -> GraphData:
    """Map a saved graph into memory, and check all that compiled code takes on trust."""
    if not path.is_file():
        raise TspmgError(f'There is no file "{path}".')
    try:
        with pa.memory_map(str(path)) as file:
            if file.read(6) != b"ARROW1":
                raise _not_a_graph(path)
            reader = pa.ipc.open_file(file)
            about = reader.schema.metadata or {}
            if _VERSION_KEY not in about:
                raise _not_a_graph(path)
            version = about[_VERSION_KEY].decode()
            if version not in _READABLE:
                raise TspmgError(
                    f'"{path}" has format version {version!r}, and this release reads only up to {FORMAT_VERSION}. '
                    "Upgrade tspmg-neo4j, or save the graph again."
                )
            graph = _graph(reader.get_batch(0), about)
            check_sound(graph)
            return graph
    except PermissionError as error:
        raise TspmgError(f'Cannot read "{path}": permission denied.') from error
    except (OSError, ValueError, LookupError, TypeError, AttributeError, pa.ArrowException) as error:
        raise TspmgError(
            f'The saved graph "{path}" is damaged ({" ".join(str(error).split())}). Save it again.'
        ) from error


def _not_a_graph(path: Path) -> TspmgError:
    return TspmgError(f'"{path}" is not a saved graph. Graph.save writes one.')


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
    """Return a view of an array's numbers, or of the offsets of its texts. `to_numpy` would import pandas."""
    kind = np.dtype(_DTYPES[array.type])
    count = len(array) + 1 if array.type == TEXT else len(array)
    if not len(array):
        return np.frombuffer(bytes(count * kind.itemsize), kind)
    return np.frombuffer(array.buffers()[1], kind, count, kind.itemsize * array.offset)


def _suffixes(parts: Sequence[object]) -> list[str]:
    identities = [*map(id, parts)]
    return [f".{identities.index(identity)}" for identity in identities]


def _type(column: str) -> pa.DataType:
    return _TYPES[column.partition(".")[0]]


def _graph(batch: pa.RecordBatch, about: dict[bytes, bytes]) -> GraphData:
    require(all(field.type == pa.large_list(_type(field.name)) for field in batch.schema), "it has other columns")
    batch.validate(full=True)
    arrays = {name: batch[name].values for name in batch.schema.names}
    require(not any(array.null_count for array in arrays.values()), "values are missing")
    is_first = about[_VERSION_KEY] == b"1"
    text = about[b"read" if is_first else b"graph"]
    require(_checksum(arrays.values(), text) == about[b"checksum"], "its checksum is wrong")
    header: Record = _VERSION_1 | {"read": json.loads(text)} if is_first else json.loads(text)
    require(header["columns"] == batch.schema.names, "it has other columns")
    columns = {name: array if array.type == TEXT else _numbers(array) for name, array in arrays.items()}
    edges = {suffix: _edges(columns, suffix) for suffix in header["hops"]}
    origin: Record = {name: tuple(own) if isinstance(own, list) else own for name, own in header["origin"].items()}
    return GraphData(
        columns["names"],
        tuple(edges[suffix] for suffix in header["hops"]),
        tuple(columns[f"transaction_offsets{suffix}"] for suffix in header["held"]),
        _transactions(columns),
        ReadReport(**header["read"]),
        tuple(header["positions"]),
        tuple(header["kinds"]),
        Origin(**origin),
        passages=_passages(columns, header["passages"]) if "passages" in header else None,
    )


def _edges(columns: Record, suffix: str) -> Edges:
    weights = columns.get(f"edge_weights{suffix}", UNWEIGHTED)
    return Edges(columns[f"edge_offsets{suffix}"], columns[f"edge_targets{suffix}"], weights)


def _transactions(columns: Record) -> Transactions:
    has_ancestors = "ancestor_offsets" in columns
    return Transactions(
        columns["items"],
        columns["offsets"],
        columns["members"],
        keys=columns.get("keys"),
        times=columns.get("times"),
        from_text=columns["from_text"] > 0 if "from_text" in columns else None,
        ancestors=Ancestors(columns["ancestor_offsets"], columns["ancestor_members"]) if has_ancestors else None,
        own_sizes=columns.get("own_sizes"),
    )


def _passages(columns: Record, header: Record) -> Passages:
    def chain(hop: int, about: Record) -> Chain:
        steps = [[columns[f"link_{name}.{hop}.{step}"] for name in Links._fields] for step in range(about["steps"])]
        return Chain(tuple(Links(*links) for links in steps), tuple(map(tuple, about["clashes"])))

    chains = tuple(chain(hop, about) if about else None for hop, about in enumerate(header["chains"]))
    return Passages(len(columns["names"]), columns["passed_names"], chains, bool(header["both_ways"]))
