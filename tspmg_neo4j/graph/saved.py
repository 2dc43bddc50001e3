"""A graph on disk: one Arrow IPC file with a single row, in which each column is one of the graph's arrays."""

import json
import os
import shutil
import uuid
import zlib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.answers import ReadReport
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.data import Edges, GraphData
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Array, Ids, Offsets, entry_rows

FORMAT_VERSION = 1
_VERSION_KEY = b"tspmg.formatVersion"
_TYPES = {
    "names": TEXT,
    "edge_offsets": pa.int64(),
    "edge_targets": pa.int32(),
    "transaction_offsets": pa.int64(),
    "items": TEXT,
    "offsets": pa.int64(),
    "members": pa.int32(),
}
_SCHEMA = pa.schema({name: pa.large_list(kind) for name, kind in _TYPES.items()})


def save_graph(graph: GraphData, path: Path) -> None:
    """Write beside `path` and then rename, so that readers see the old graph or the new one, whole."""
    ((edge_offsets, edge_targets),), (transaction_offsets,) = graph.edges, graph.transaction_offsets
    fields = vars(graph.transactions) | {"names": graph.names, "edge_offsets": edge_offsets}
    fields |= {"edge_targets": edge_targets, "transaction_offsets": transaction_offsets}
    arrays = [pa.array(fields[name], kind) for name, kind in _TYPES.items()]
    read = json.dumps(asdict(graph.read)).encode()
    about = {_VERSION_KEY: str(FORMAT_VERSION), "read": read, "checksum": _checksum(arrays, read)}
    row = [pa.LargeListArray.from_arrays([0, len(array)], array) for array in arrays]
    batch = pa.record_batch(row, schema=_SCHEMA.with_metadata(about))
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not _is_saved_graph(target):
            raise TspmgError(f'"{path}" exists and is not a saved graph, so it was left alone. Choose another name.')
        draft = target.with_name(f".{uuid.uuid4().hex}.tspmg-draft")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                with pa.ipc.new_file(file, batch.schema) as writer:
                    writer.write(batch)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TspmgError(f'Cannot write "{path}": {error.strerror or error}.') from error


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
            if (version := about[_VERSION_KEY].decode()) != str(FORMAT_VERSION):
                raise TspmgError(
                    f'"{path}" has format version {version!r}, and this release reads only version {FORMAT_VERSION}. '
                    "Upgrade tspmg-neo4j, or save the graph again."
                )
            _require(reader.schema.equals(_SCHEMA), "it has other columns")
            return _checked_graph(reader.get_batch(0), about)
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


def _checksum(arrays: list[pa.Array], read: bytes) -> bytes:
    checksum = zlib.crc32(read)
    for array in arrays:
        if array.type == TEXT:
            checksum = zlib.crc32(pc.binary_length(array).to_numpy(), checksum)
            array = pc.binary_join(pa.LargeListArray.from_arrays([0, len(array)], array), pa.scalar("", TEXT))
            checksum = zlib.crc32(array[0].as_buffer(), checksum)
        else:
            checksum = zlib.crc32(array.to_numpy(), checksum)
    return b"%08x" % checksum


def _checked_graph(batch: pa.RecordBatch, about: dict[bytes, bytes]) -> GraphData:
    batch.validate(full=True)
    arrays = [column.values for column in batch.columns]
    _require(not any(array.null_count for array in arrays), "values are missing")
    _require(_checksum(arrays, about[b"read"]) == about[b"checksum"], "its checksum is wrong")
    names, edge_offsets, targets, transaction_offsets, items, offsets, members = (
        array if array.type == TEXT else array.to_numpy() for array in arrays
    )
    _require(len(edge_offsets) == len(transaction_offsets) == len(names) + 1, "its arrays differ in length")
    _require(_are_sets(edge_offsets, targets, len(names)), "its edges are out of range or order")
    _require((entry_rows(np.diff(edge_offsets)) != targets).all(), "it has a self loop")
    _require(_are_sets(offsets, members, len(items)), "its transactions are out of range or order")
    _require(_are_offsets(transaction_offsets, len(offsets) - 1, least=1), "a vertex has no transactions of its own")
    _require(not pc.greater_equal(items[:-1], items[1:]).true_count, "its items are out of order")
    read = ReadReport(**json.loads(about[b"read"]))
    return GraphData(
        names, (Edges(edge_offsets, targets),), (transaction_offsets,), Transactions(items, offsets, members), read
    )


def _are_offsets(offsets: Offsets, end: int, least: int) -> bool:
    in_range = len(offsets) and offsets[0] == offsets.min() == 0 and offsets[-1] == offsets.max() == end
    return bool(in_range and (np.diff(offsets) >= least).all())


def _are_sets(offsets: Offsets, ids: Ids, bound: int) -> bool:
    """Tell whether each row of a ragged array ascends, from 0 at least to below `bound`."""
    if not _are_offsets(offsets, len(ids), least=0) or ids.min(initial=0) < 0 or ids.max(initial=-1) >= bound:
        return False
    rises: Array = np.ones(len(ids) + 1, bool)
    np.greater(ids[1:], ids[:-1], out=rises[1:-1])
    rises[offsets] = True
    return bool(rises.all())


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
