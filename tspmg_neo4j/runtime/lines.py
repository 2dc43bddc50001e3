"""Sums over short rows, a cache line at a time.

The compiler turns a loop into vector instructions only where it is long. These rows are a few lines, so they are padded
to whole lines, and each line is added by one instruction.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from tspmg_neo4j.runtime.arrays import Array
from tspmg_neo4j.runtime.precise import plus, times

_LINE_BYTES = 64
_LANES = 8
LINE = np.uint64(_LANES)  # numbers of 64 bits in a cache line


def padded(width: int) -> int:
    """Return the width of so many numbers as whole lines."""
    return -(-width // _LANES) * _LANES


def aligned_zeros(count: int, dtype: type) -> Array:
    """Return zeros that start where a cache line does."""
    size = count * np.dtype(dtype).itemsize
    room = np.zeros(size + _LINE_BYTES, np.uint8)
    start = -room.ctypes.data % _LINE_BYTES
    return room[start : start + size].view(dtype)


def add_line(sums: Array, at: int, values: Array, start: int, weight: Any) -> None:
    """Add `weight` times the line of `values` from `start` to the line of `sums` from `at`."""
    for lane in range(LINE):
        sums[at + lane] = plus(sums[at + lane], times(values[start + lane], weight))


@intrinsic
def _add_vector(typing: Any, sums: Any, at: Any, values: Any, start: Any, weight: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(context.get_data_type(sums.dtype), _LANES)

        def address(array: int, index: int) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            return builder.bitcast(builder.gep(data, [arguments[index]]), vector.as_pointer())

        weights = ir.Constant(vector, None)
        for lane in range(_LANES):
            weights = builder.insert_element(weights, arguments[4], cgutils.int32_t(lane))
        floats = isinstance(sums.dtype, types.Float)
        add, multiply = (builder.fadd, builder.fmul) if floats else (builder.add, builder.mul)
        target = address(0, 1)
        product = multiply(builder.load(address(2, 3), align=8), weights)
        builder.store(add(builder.load(target, align=8), product), target, align=8)

    return types.void(sums, types.uint64, values, types.uint64, sums.dtype), emit


def _add_line_at_once(sums: Array, at: int, values: Array, start: int, weight: Any) -> None:
    _add_vector(sums, at, values, start, weight)


@overload(add_line, strict=False, jit_options={"forceinline": True, "_nrt": False})
def _compiled_add_line(sums: Any, at: Any, values: Any, start: Any, weight: Any) -> Any:
    return add_line if isinstance(sums.dtype, types.Complex) else _add_line_at_once
