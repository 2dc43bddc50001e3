"""How much memory mining needs, and how much this process can still get."""

import sys
from pathlib import Path

import psutil

from tspmg_neo4j.graph.graph import Graph

_CGROUP_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def exact_search_bytes(graph: Graph, length: int) -> int:
    """Guess the most that an exact search holds beside the graph itself."""
    occurrences, transactions = len(graph.transactions.members), len(graph.transactions)
    return 16 * (occurrences + transactions + len(graph.edge_targets)) + 200 * (length + 1) * len(graph.names)


def affordable_samples(length: int) -> int:
    """Guess how many walks can be drawn and mined in the free memory. Fewer than 10,000 would save next to nothing."""
    return max(10_000, (available_bytes() - 250_000_000) // (330 * (length + 1)))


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
