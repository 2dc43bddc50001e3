"""How much memory this process can still get."""

import sys
from pathlib import Path

import psutil

_CGROUP_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def available_bytes() -> int:
    """Return the least of the machine's free memory and what a container's limit or `ulimit -v` leaves."""
    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available]
    for path in filter(Path.exists, _CGROUP_LIMITS):
        if (limit := path.read_text().strip()).isdigit():
            room.append(int(limit) - used.rss)
    if sys.platform == "linux" and (cap := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(cap - used.vms)
    return max(0, min(room))
