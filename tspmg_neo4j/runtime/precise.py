"""Floats of 32 digits, for sums in which nearly everything cancels.

Such a number is the sum of two floats (Dekker's double-length arithmetic), kept as the parts of a complex number so
that numpy and numba can store it. Kernels add and multiply through `plus` and `times`, which serve every number type.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

from tspmg_neo4j.runtime.arrays import Array
from tspmg_neo4j.runtime.kernels import kernel

PRECISE = np.complex128


def plus(a: Any, b: Any) -> Any:
    return a + b


def times(a: Any, b: Any) -> Any:
    """`b` may be of a plainer type than `a`."""
    return a * b


@register_jitable
def _halves(value: float) -> tuple[float, float]:
    scaled = value * 134217729.0  # 2^27 + 1
    high = scaled - (scaled - value)
    return high, value - high


@register_jitable
def _joined(high: float, low: float) -> complex:
    total = high + low
    return complex(total, low - (total - high))


def _precise_sum(a: Any, b: Any) -> Any:
    total = a.real + b.real
    part = total - a.real
    lost = (a.real - (total - part)) + (b.real - part)
    return _joined(total, lost + (a.imag + b.imag))


def _precise_product(a: Any, b: Any) -> Any:
    product = a.real * b.real
    a_high, a_low = _halves(a.real)
    b_high, b_low = _halves(float(b.real))
    lost = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    return _joined(product, lost + (a.real * b.imag + a.imag * b.real))


@overload(plus, strict=False)
def _compiled_plus(a: Any, b: Any) -> Any:
    return _precise_sum if isinstance(a, types.Complex) else plus


@overload(times, strict=False)
def _compiled_times(a: Any, b: Any) -> Any:
    return _precise_product if isinstance(a, types.Complex) else times


class _Precise(np.ndarray):
    """A vector of such numbers, with the three operators that the counting formulas use."""

    def __add__(self, other: Any) -> Any:
        out = np.empty_like(self)
        _combine(self, other, False, out=out)
        return out

    def __mul__(self, other: Any) -> Any:
        out = np.empty_like(self)
        _combine(self, other, True, out=out)
        return out

    def __sub__(self, other: Any) -> Any:
        return self + -other


def as_type(values: Array, dtype: type) -> Array:
    """Return a vector in a number type. `PRECISE` ones keep their digits under `+`, `-` and `*`."""
    if dtype is PRECISE:
        return values.astype(dtype).view(_Precise)
    return values.astype(dtype, copy=False)


def add_to(total: Array, more: Array) -> None:
    """Add `more` to a contiguous array of any number type and shape."""
    if total.dtype == PRECISE:
        flat = total.reshape(-1)
        _combine(flat, more.ravel(), False, out=flat)
    else:
        total += more


@kernel
def _combine(left: Array, right: Array, multiply: bool, out: Array) -> None:
    for at in range(len(out)):
        out[at] = times(left[at], right[at]) if multiply else plus(left[at], right[at])
