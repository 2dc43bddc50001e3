"""How many threads this process can keep busy."""

import math
import os

from tspmg_neo4j.runtime import cgroups


def usable_cores() -> int:
    """Return the number of cores that this process may run on, or its CPU quota if that is less."""
    cores = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    for group in cgroups.groups("cpu"):
        match cgroups.words(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period] if quota.isdigit():
                cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores
