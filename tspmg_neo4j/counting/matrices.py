"""Holder × itemset count matrices. A holder is a vertex or, in a sample, a single transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.kernels import NONE, ONE, ZERO, kernel

_LANES = 4  # weight vectors summed in one pass
_PIECE_ENTRIES = 1 << 17
_SUMMING_THREADS = 4  # sums that reach a result are cut the same way at any thread count, so they round alike
_FLAT_HOLDERS = np.uint64(256)


class Sparse(NamedTuple):
    """A sparse matrix. In a list of occurrences a column may repeat. Without values, each entry is worth 1."""

    offsets: Offsets
    columns: Ids
    values: Array = np.zeros(0, np.int32)


def pieces(offsets: Offsets, threads: int, least_entries: int = 0) -> list[tuple[int, int]]:
    """Cut holders into ranges of about equal entries, a few for each thread."""
    wanted = min(int(offsets[-1]) // max(_PIECE_ENTRIES, least_entries), 4 * threads)
    count = 1 << max(wanted.bit_length() - 1, 0)  # a power of two
    inner = np.searchsorted(offsets, offsets[-1] * np.arange(1, count) // count)
    return list(pairwise([0, *inner.tolist(), len(offsets) - 1]))


def stack(parts: Sequence[Sparse], executor: Executor) -> Sparse:
    """Stack matrices, each of which may have spare room at the end of its arrays."""
    holders = np.cumsum([0, *(len(part.offsets) - 1 for part in parts)])
    entries = np.cumsum([0, *(part.offsets[-1] for part in parts)])
    valued = any(len(part.values) for part in parts)
    values = np.empty(entries[-1] if valued else 0, np.int32)
    whole = Sparse(np.zeros(holders[-1] + 1, np.int64), np.empty(entries[-1], np.int32), values)

    def copy(number: int) -> None:
        part = parts[number]
        start, stop = entries[number], entries[number + 1]
        np.add(part.offsets[1:], start, out=whole.offsets[holders[number] + 1 : holders[number + 1] + 1])
        whole.columns[start:stop] = part.columns[: stop - start]
        whole.values[start:stop] = part.values[: stop - start]

    executor.map(copy, range(len(parts)))
    return whole


@dataclass(frozen=True, eq=False)
class CountMatrix:
    """How many of each holder's transactions contain each of some itemsets, which are its columns."""

    counts: Sparse
    labels: Ids  # column → what its maker calls it
    tops: Floats  # holder → its largest count
    reach: Offsets  # column → at most this many states meet it; empty for occurrences

    @classmethod
    def of_occurrences(cls, matrix: Sparse, width: int, executor: Executor) -> "CountMatrix":
        """Wrap occurrences of `width` columns without merging them, which is enough to bound them."""
        tops = np.empty(len(matrix.offsets) - 1)

        def fill(piece: tuple[int, int]) -> None:
            _most_repeats(matrix, width, piece[0], tops=tops[slice(*piece)])

        executor.map(fill, pieces(matrix.offsets, executor.threads, 8 * width))
        return cls(matrix, np.arange(width, dtype=np.int32), tops, np.zeros(0, np.int64))


def select(
    matrix: Sparse, labels: Ids, kept: Array, uses: Offsets, executor: Executor, merged: bool = False
) -> CountMatrix:
    """Return the columns `kept` of `matrix`, in order, with repeats merged. Holder h stands in `uses[h]` states."""
    renumbered = np.full(len(labels), -1, np.int32)
    renumbered[kept] = np.arange(len(kept))
    tops = np.empty(len(matrix.offsets) - 1)

    def part(piece: tuple[int, int]) -> tuple[Sparse, Offsets]:
        start, stop = piece
        room = matrix.offsets[stop] - matrix.offsets[start] + 1
        out = Sparse(np.zeros(stop - start + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.int32))
        reach = np.zeros(len(kept), np.int64)
        _select(matrix, renumbered, uses, merged, start, out=out, tops=tops[start:stop], reach=reach)
        return out, reach

    parts, reaches = zip(*executor.map(part, pieces(matrix.offsets, executor.threads, 8 * len(kept))), strict=True)
    return CountMatrix(stack(parts, executor), labels[kept], tops, np.sum(reaches, axis=0))


def renumber(matrix: Sparse, numbers: Ids, executor: Executor) -> Sparse:
    """Return occurrences with each column replaced by its number, less those whose number is -1."""

    def part(piece: tuple[int, int]) -> Sparse:
        start, stop = piece
        room = matrix.offsets[stop] - matrix.offsets[start] + 1
        out = Sparse(np.empty(stop - start + 1, np.int64), np.empty(room, np.int32))
        _renumber(matrix, numbers, start, out=out)
        return out

    return stack(executor.map(part, pieces(matrix.offsets, executor.threads)), executor)


def column_sums(matrix: Sparse, width: int, weights: Sequence[Floats] | Floats, executor: Executor) -> list[Floats]:
    """Return Σ_h weight(h) · matrix[h, column] for each weight vector."""
    found: list[Floats] = []
    for first in range(0, len(weights), _LANES):
        lanes = [weights[min(lane, len(weights) - 1)] for lane in range(first, first + _LANES)]

        def part(piece: tuple[int, int], lanes: list[Floats] = lanes) -> Floats:
            sums = np.zeros((width, _LANES))
            _column_sums(matrix, _Lanes(*lanes), *piece, sums=sums)
            return sums

        total, *others = executor.map(part, pieces(matrix.offsets, _SUMMING_THREADS, 32 * width))
        for other in others:
            total += other
        found.extend(total.T)
    return found[: len(weights)]


class _Lanes(NamedTuple):
    a: Floats
    b: Floats
    c: Floats
    d: Floats


@kernel
def _most_repeats(matrix: Sparse, width: int, start: int, tops: Floats) -> None:
    # A count starts from the holder's own offset, which exceeds all that earlier holders left, so none is ever cleared.
    counts = np.zeros(width, np.uint64)
    for place in range(len(tops)):
        base = top = matrix.offsets[start + place]
        for entry in range(base, matrix.offsets[start + place + 1]):
            count = max(counts[matrix.columns[entry]], base) + ONE
            counts[matrix.columns[entry]] = count
            top = max(top, count)
        tops[place] = top - base


@kernel
def _select(
    matrix: Sparse, renumbered: Ids, uses: Offsets, merged: bool, start: int, out: Sparse, tops: Floats, reach: Offsets
) -> None:
    counts = np.zeros(len(reach), np.uint32)
    valued = len(matrix.values) > 0
    written = ZERO
    for place in range(len(tops)):
        first = stop = written
        for entry in range(matrix.offsets[start + place], matrix.offsets[start + place + 1]):
            column = renumbered[matrix.columns[entry]]
            out.columns[stop] = column
            if valued:
                out.values[stop] = matrix.values[entry]
            stop += np.uint64(column != NONE)
        if merged:
            written = stop
        else:
            for entry in range(first, stop):
                column = out.columns[entry]
                out.columns[written] = column
                written += np.uint64(counts[column] == 0 and (not valued or out.values[entry] > 0))
                counts[column] += out.values[entry] if valued else np.uint32(1)
        top = np.uint32(0)
        for entry in range(first, written):
            column = out.columns[entry]
            if not merged:
                out.values[entry] = counts[column]
                counts[column] = 0
            top = max(top, out.values[entry])
            reach[column] += uses[start + place]
        tops[place] = top
        out.offsets[place + 1] = written


@kernel
def _renumber(matrix: Sparse, numbers: Ids, start: int, out: Sparse) -> None:
    # One flat loop over many holders' entries notes how many were kept before each, so no holder's end is a branch.
    count = np.uint64(len(out.offsets) - 1)
    kept_before = np.empty(1 << 14, np.uint64)
    written = ZERO
    out.offsets[0] = ZERO
    for first in range(ZERO, count, _FLAT_HOLDERS):
        last = min(first + _FLAT_HOLDERS, count)
        base = matrix.offsets[start + first]
        end = matrix.offsets[start + last]
        if end - base >= len(kept_before):
            kept_before = np.empty(2 * (end - base), np.uint64)
        for entry in range(base, end):
            kept_before[entry - base] = written
            out.columns[written] = numbers[matrix.columns[entry]]
            written += np.uint64(numbers[matrix.columns[entry]] != NONE)
        kept_before[end - base] = written
        for holder in range(first + ONE, last + ONE):
            out.offsets[holder] = kept_before[matrix.offsets[start + holder] - base]


@kernel
def _column_sums(matrix: Sparse, lanes: _Lanes, start: int, stop: int, sums: Floats) -> None:
    valued = len(matrix.values) > 0
    for holder in range(start, stop):
        a, b, c, d = lanes.a[holder], lanes.b[holder], lanes.c[holder], lanes.d[holder]
        if a != 0 or b != 0 or c != 0 or d != 0:
            for entry in range(matrix.offsets[holder], matrix.offsets[holder + ONE]):
                column = matrix.columns[entry]
                count = float(matrix.values[entry]) if valued else 1.0
                sums[column, 0] += a * count
                sums[column, 1] += b * count
                sums[column, 2] += c * count
                sums[column, 3] += d * count
