"""Sparse rows of figures over units, centred within groups of peers and merged into a few dozen bins.

A row r gives unit u of group g the figure r(u) − ratio(g) · base(u). The ratio makes each group's figures sum to 0.
The units that a row does not reach differ only by their base, so they are sorted into classes once for all rows.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets
from tspmg_neo4j.runtime.kernels import inlined, kernel

_LEVELS = 32  # on either side of 0. Each spans a factor of √2
_SMALL = 0.0713  # figures whose square is below this share of the mean square have one level. It is no power of 2


class Rows(NamedTuple):
    """A `csr_array`, as kernels take it."""

    offsets: Offsets
    units: Ids
    values: Floats

    @classmethod
    def of(cls, matrix: csr_array) -> "Rows":
        units = matrix.indices.astype(np.int32, copy=False)
        return cls(matrix.indptr.astype(np.int64), units, matrix.data.astype(np.float64, copy=False))


class Bins(NamedTuple):
    offsets: Offsets  # row · groups + group → its stretch of bins
    means: Floats  # bin → the mean of its figures
    counts: Floats  # bin → its units
    ratios: Floats  # [row, group]
    squares: Floats  # [row, group] → the sum of the squares of its figures


class Base(NamedTuple):
    """Units in groups, each with a positive base. Those of one group and about one base form a class."""

    groups: Ids  # unit → its group
    values: Floats  # unit → its base
    classes: Ids  # unit → its class
    class_groups: Ids
    class_counts: Floats
    class_sums: Floats
    group_counts: Floats
    group_sums: Floats
    group_squares: Floats

    @classmethod
    def of(cls, groups: Ids, values: Array) -> "Base":
        levels = np.frexp(np.square(values / values.max()) * _SMALL)[1]
        levels = np.minimum(levels.max() - levels, 2 * _LEVELS - 1)
        cells = groups * (2 * _LEVELS) + levels
        used = np.bincount(cells) > 0
        classes = (np.cumsum(used, dtype=np.int32) - 1)[cells]
        return cls(
            groups.astype(np.int32, copy=False),
            values,
            classes,
            class_groups=(np.flatnonzero(used) // (2 * _LEVELS)).astype(np.int32),
            class_counts=np.bincount(classes).astype(np.float64),
            class_sums=np.bincount(classes, values).astype(np.float64),
            group_counts=np.bincount(groups).astype(np.float64),
            group_sums=np.bincount(groups, values).astype(np.float64),
            group_squares=np.bincount(groups, np.square(values)).astype(np.float64),
        )


def binned(rows: Rows, base: Base) -> Bins:
    """Centre and bin each row. No row may name a unit twice."""
    shape = (len(rows.offsets) - 1, len(base.group_counts))
    room = np.minimum(np.diff(rows.offsets) + len(base.class_groups), 2 * _LEVELS * shape[1]).sum()
    offsets = np.zeros(shape[0] * shape[1] + 1, np.int64)
    bins = Bins(offsets, np.empty(room), np.empty(room), np.zeros(shape), np.zeros(shape))
    _bin_rows(rows, base, bins=bins)
    return bins


@inlined
def _slot(figure: float, small: float) -> int:
    level = min(max(math.frexp(figure * figure / small)[1], 0), _LEVELS - 1)
    return 2 * level + (1 if figure > 0 else 0)


@kernel
def _bin_rows(rows: Rows, base: Base, bins: Bins) -> None:
    groups = len(base.group_counts)
    counts = np.zeros((groups, 2 * _LEVELS))
    sums = np.zeros((groups, 2 * _LEVELS))
    products = np.zeros(groups)
    written = 0
    for row in range(len(rows.offsets) - 1):
        ratios = bins.ratios[row]
        squares = bins.squares[row]
        products[:] = 0
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            unit = rows.units[entry]
            group = base.groups[unit]
            ratios[group] += rows.values[entry]
            squares[group] += rows.values[entry] ** 2
            products[group] += rows.values[entry] * base.values[unit]
        mean_square = 0.0
        for group in range(groups):
            ratios[group] /= base.group_sums[group]
            centred = squares[group] - ratios[group] * (2 * products[group] - ratios[group] * base.group_squares[group])
            squares[group] = centred if centred > 1e-10 * squares[group] else 0.0  # or it is only rounding
            mean_square += squares[group] / len(base.groups)
        small = max(_SMALL * mean_square, 1e-300)

        left_counts = base.class_counts.copy()
        left_sums = base.class_sums.copy()
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            unit = rows.units[entry]
            group = base.groups[unit]
            left_counts[base.classes[unit]] -= 1
            left_sums[base.classes[unit]] -= base.values[unit]
            figure = rows.values[entry] - ratios[group] * base.values[unit]
            slot = _slot(figure, small)
            counts[group, slot] += 1
            sums[group, slot] += figure
        for left in range(len(left_counts)):
            if left_counts[left] > 0:
                group = base.class_groups[left]
                total = -ratios[group] * left_sums[left]
                slot = _slot(total / left_counts[left], small)
                counts[group, slot] += left_counts[left]
                sums[group, slot] += total

        for group in range(groups):
            for slot in range(2 * _LEVELS):
                if counts[group, slot] > 0 and squares[group] > 0:
                    bins.means[written] = sums[group, slot] / counts[group, slot]
                    bins.counts[written] = counts[group, slot]
                    written += 1
                counts[group, slot] = 0
                sums[group, slot] = 0
            bins.offsets[row * groups + group + 1] = written
