"""Kernels: loops that numba compiles on first use, caches on disk, and runs without the GIL."""

import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from tspmg_neo4j.runtime.stopwatch import now

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

_PACKAGE = Path(__file__).parents[1]
_ROOMS = ("runtime", "counting", "chance")  # those with kernels. Each imports only from the ones before it
_COMPILED = (b"@kernel", b"@inlined", b"from numba")  # a source with one of these holds compiled code

# In a kernel, integers are unsigned: indexing then needs no sign check, and arithmetic wraps by definition.
ZERO: Any = np.uint64(0)
ONE: Any = np.uint64(1)
NONE = np.uint32(0xFFFFFFFF)  # how a kernel sees an id of -1


def inlined(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Compile `function` into each kernel that calls it. It may not allocate, and so counts no references."""
    return numba.njit(
        forceinline=True, error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)


@numba.extending.intrinsic
def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, into every cache, as data

    return numba.void(array, numba.uint64), emit


# `prefetch(array, index)` starts loading an element that is needed soon, and may point past the end. A loop over
# neighbours otherwise spends most of its time waiting for memory.
prefetch: Any = _prefetch
AHEAD = np.uint64(12)  # neighbours between a prefetch and its use


def _as_argument(value: Any, writeable: bool) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(_as_argument(part, writeable) for part in value))
    if isinstance(value, int | np.integer):
        return np.uint64(value)
    if not isinstance(value, np.ndarray):
        return value
    dense = np.asarray(value) if writeable else np.ascontiguousarray(value)
    unsigned = f"u{dense.itemsize}" if dense.dtype.kind == "i" else dense.dtype
    view = dense.view(unsigned)
    view.flags.writeable = writeable
    return view


@cache
def _fingerprint(room: str) -> int:
    """Return a checksum of all sources that the kernels of a room can compile in: its own, and those below it."""
    rooms = _ROOMS[: _ROOMS.index(room) + 1] if room in _ROOMS else _ROOMS
    sources = [path.read_bytes() for name in rooms for path in sorted((_PACKAGE / name).rglob("*.py"))]
    return zlib.crc32(b"".join(source for source in sources if any(sign in source for sign in _COMPILED)))


def _cached(function: Any) -> Any:
    """numba watches one file, and fails on a cache whose types have moved. So name it by all sources."""
    room = function.__module__.removeprefix(f"{_PACKAGE.name}.").partition(".")[0]
    function.__qualname__ += f"_{_fingerprint(room):08x}"
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled.compile = now.stopped()(compiled.compile)  # numba calls this when it meets new types of argument
    chosen = numba.config.CACHE_DIR
    try:
        compiled.enable_caching()
    except RuntimeError:  # neither the package's folder nor a home can be written to
        with suppress(OSError, RuntimeError):  # then each process compiles for itself
            numba.config.CACHE_DIR = _private_folder()
            compiled.enable_caching()
    finally:
        numba.config.CACHE_DIR = chosen
    return compiled


def _private_folder() -> str:
    """Return a temporary folder that no other user can write to, since what is cached there is run."""
    user = os.getuid() if os.name == "posix" else None  # Windows gives each user a temporary folder of their own
    folder = Path(tempfile.gettempdir(), f"tspmg-neo4j-kernels-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if user is not None and (folder.lstat().st_uid != user or folder.lstat().st_mode & 0o077):
        raise PermissionError(folder)
    return str(folder)


def kernel(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Compile `function`, which reads its positional arguments and writes to its keyword arguments.

    Inputs all become read-only, so that one compilation serves fresh, memory-mapped and Arrow-owned arrays alike.
    """
    compiled = _cached(function)

    @wraps(function)
    def call(*inputs: Parameters.args, **outputs: Parameters.kwargs) -> Returned:
        return compiled(
            *(_as_argument(value, writeable=False) for value in inputs),
            **{name: _as_argument(value, writeable=True) for name, value in outputs.items()},
        )

    return call


def first_use(canary: Callable[[], None]) -> Callable[[], bool]:
    """Turn an empty function into a test of whether the kernels of its room are about to be compiled.

    The test is true once at most: in the first process that asks since the package was installed.
    """
    compiled = _cached(canary)

    @wraps(canary)
    def is_first() -> bool:
        if compiled.signatures:
            return False
        compiled()
        return bool(compiled.stats.cache_misses)

    return is_first
