"""Exports overlap. This finds the records of a file that an earlier file of the same table had too."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.reading.formats.table import Field, Table, WholeBatch, fold
from tspmg_neo4j.runtime.arrays import Array, Mask


def with_digests(table: Table) -> tuple[Table, Field]:
    """Return the table with one more column, a hash of each whole record, and the field of that column."""
    own = len(table.columns)

    def read(places: list[int]) -> Iterator[list[Any]]:
        for batch in table.whole_batches():
            yield [_digests(batch) if place == own else batch[place][1] for place in places]

    return replace(table, columns=[*table.columns, ""], read=read), Field(own, only=lambda _: True)


class EarlierRecords:
    """The digests of the files so far. A record is kept as often as the file that has it most often."""

    def __init__(self) -> None:
        self._runs: list[Array] = []  # each sorted, and under half as long as the one before
        self._new: list[Array] = []
        self._met: Counter[int] = Counter()  # the earlier records that the current file has repeated

    def next_file(self) -> None:
        run = np.concatenate([np.zeros(0, np.int64), *self._new])
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
        self._runs.append(np.sort(run))
        self._new = []
        self._met.clear()

    def are_new(self, digests: Array) -> Mask:
        earlier = np.zeros(len(digests), np.int64)
        for run in self._runs:
            earlier += np.searchsorted(run, digests, "right") - np.searchsorted(run, digests, "left")
        are_new = earlier == 0
        for row in np.flatnonzero(earlier).tolist():
            self._met[digests[row]] += 1
            are_new[row] = self._met[digests[row]] > earlier[row]
        self._new.append(digests[are_new])
        return are_new


def _digests(batch: WholeBatch) -> pa.Array:
    """The order of the columns does not matter, and an empty cell, whose hash is 0, is as good as none."""
    digests = np.zeros(len(batch[0][1]), np.int64)
    for name, cells in batch:
        hashes = np.fromiter(map(hash, _texts(cells)), np.int64, len(digests))
        digests += hashes * (hash(fold(name)) | 1)
    return pa.array(digests)


def _texts(cells: Any) -> list[str]:
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        is_plain = cells.type in (TEXT, pa.string()) or pa.types.is_primitive(cells.type)
        if is_plain:
            return cells.cast(TEXT).fill_null("").to_pylist()
        cells = cells.to_pylist()
    return [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    if cell is None:
        return ""
    return cell if isinstance(cell, str) else json.dumps(cell, sort_keys=True, default=str)
