"""Taking lists from a ragged array, several times faster than Arrow does."""

import numpy as np

from tspmg_neo4j.runtime.arrays import Array, Ids, Offsets, offsets_of
from tspmg_neo4j.runtime.kernels import ONE, kernel


def take_lists(offsets: Offsets, values: Ids, numbers: Array) -> tuple[Offsets, Ids]:
    """Return the offsets and the values of the lists with these numbers."""
    taken = offsets_of(offsets[numbers + 1] - offsets[numbers])
    out = np.empty(taken[-1], np.int32)
    _copy(offsets, values, numbers.astype(np.int64, copy=False), taken, out=out)
    return taken, out


@kernel
def _copy(offsets: Offsets, values: Ids, numbers: Array, taken: Offsets, out: Ids) -> None:
    for place in range(len(numbers)):
        start = offsets[numbers[place]]
        for step in range(offsets[numbers[place] + ONE] - start):
            out[taken[place] + step] = values[start + step]
