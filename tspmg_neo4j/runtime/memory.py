"""How much memory this process can still get."""

import sys

import psutil

from tspmg_neo4j.runtime import cgroups


def available_bytes() -> int:
    """Return the least of the machine's free memory and what `ulimit -v`, a container, systemd or Slurm leaves."""
    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available]
    for group in cgroups.groups("memory"):
        limits = cgroups.words(group, "memory.max", "memory.high", "memory.limit_in_bytes")
        bounds = [int(limit) for limit in limits if limit.isdigit()]
        if bounds:
            figures = cgroups.words(group, "memory.stat")
            held = dict(zip(figures[::2], figures[1::2], strict=False))
            # What all of the group's processes hold, without the cached files that the system gives back.
            room.append(min(bounds) - int(held.get("anon") or held.get("total_rss") or used.rss))
    if sys.platform == "linux":
        cap, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            room.append(cap - used.vms)
    return max(0, min(room))
