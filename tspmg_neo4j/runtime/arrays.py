"""Names for the array types that cross module borders, and the index arithmetic of ragged arrays."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]  # row r of a ragged array is [offsets[r], offsets[r + 1])
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Array = NDArray[Any]
Made = TypeVar("Made")


def offsets_of(lengths: Array) -> Offsets:
    """Return the offsets of a ragged array whose rows have these lengths."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def entry_rows(lengths: Array) -> Array:
    """Return the row of each entry: 0, 0, 2, 2, 2 for rows of lengths 2, 0 and 3."""
    return np.repeat(np.arange(len(lengths)), lengths)


def entry_places(lengths: Array, starts: Array | int = 0) -> Array:
    """Return each entry's place in its row, counted from the row's start: 0, 1, 0, 1, 2 for lengths 2, 0 and 3."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def batches(costs: Array, most: int) -> list[slice]:
    """Cut rows into ranges that cost about `most` each."""
    ends = np.searchsorted(np.cumsum(costs), np.arange(most, costs.sum(), most))
    cuts = np.unique(np.r_[0, ends, len(costs)])
    return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]


def each_once(function: Callable[..., Made], *columns: Sequence[Any]) -> list[Made]:
    """Like `map`, but arguments that are the same objects as earlier ones give the same object, without a call."""
    made: dict[tuple[int, ...], Made] = {}
    keys = [tuple(map(id, arguments)) for arguments in zip(*columns, strict=True)]
    for key, arguments in zip(keys, zip(*columns, strict=True), strict=True):
        if key not in made:
            made[key] = function(*arguments)
    return [made[key] for key in keys]


def sort_with_order(values: Ids) -> tuple[Ids, Array]:
    """Return `values` sorted, and where each came from. This is several times faster than a stable `argsort`."""
    packed = np.sort(values.astype(np.int64) << 32 | np.arange(len(values)))
    return (packed >> 32).astype(np.int32), packed & 0xFFFFFFFF
