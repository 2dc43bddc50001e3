"""What compiling a kernel may and may not do to the process."""

import subprocess
import sys
import time

import numba
import numpy as np

from tspmg_neo4j.runtime import clock
from tspmg_neo4j.runtime.kernels import kernel

LISTENERS = """
from numba.core import event

def listeners():
    return sum(map(len, event._registered.values()))

before = listeners()
import tspmg_neo4j.runtime.clock, tspmg_neo4j.runtime.kernels
print(listeners() - before)
"""


def test_compiling_a_kernel_does_not_use_up_the_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    @kernel
    def total(values):
        return values.sum()

    before = clock.now()
    started = time.monotonic()

    assert total(np.ones(3)) == 3
    assert 0 <= clock.now() - before < (time.monotonic() - started) / 2


def test_importing_registers_no_listener_with_numba():
    assert int(subprocess.check_output([sys.executable, "-c", LISTENERS])) == 0
