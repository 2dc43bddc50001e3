"""Ten times CN2, and a cluster: `python -m benchmarks.scale FOLDER [size] [cluster]`.

The graphs are made once and kept in FOLDER. Making the large one takes about a minute and 5 GB.
"""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

import tspmg_neo4j as tspmg
from benchmarks.targets import Targets, timed

MINE = """
import json, sys, tspmg_neo4j as tspmg
tspmg.mine(tspmg.datasets.paper_example(), 2)
graph = tspmg.Graph.open(sys.argv[1])
results = [tspmg.mine(graph, int(sys.argv[2])) for _ in range(2)]
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line)
print(json.dumps([min(result.timings["total"] for result in results), peak * 1024 / 1e9, results[0].exact]))
"""


def saved(folder, scale):
    path = folder / f"cn2-{scale}"
    if not path.exists():
        tspmg.datasets.cn2(seed=1, scale=scale).save(path)
    return path


def size(targets, folder):
    for length in (1, 2):
        (small, _, _), (large, memory, exact) = (
            json.loads(subprocess.check_output([sys.executable, "-c", MINE, saved(folder, scale), str(length)]))
            for scale in (1, 10)
        )
        targets.holds(f"ten times CN2, {length} hops: exact by default", exact)
        targets.at_most(f"ten times CN2, {length} hops: peak memory in GB", memory, 10)
        targets.at_most(
            f"ten times CN2, {length} hops: over CN2's time", large / small, 12, f"{large:.2f} s, {small:.2f} s"
        )


def cluster(targets, folder):
    from distributed import Client, LocalCluster, get_task_stream

    graph = tspmg.Graph.open(saved(folder, 1))
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as workers, Client(workers) as client:
        tspmg.mine(tspmg.datasets.cn1(seed=1), 2, client=client)  # the workers load the kernels
        for k in (100, 10_000):
            job = partial(tspmg.mine, graph, 2, k, method="exact")
            local, alone = timed(job)
            with get_task_stream() as stream:
                remote, seconds = timed(partial(job, client=client))
            busy = {}
            for task in stream.data:
                spans = [span["stop"] - span["start"] for span in task["startstops"] if span["action"] == "compute"]
                busy.setdefault(task["worker"], []).append(sum(spans))
            loads = np.array([sum(times) for times in busy.values()])
            detail = (
                f"threads {alone:.2f} s, cluster {seconds:.2f} s; {len(stream.data)} tasks of {loads.sum():.2f} s, "
                f"longest {max(map(max, busy.values())):.2f} s; busiest worker {loads.max() / loads.mean():.2f} × mean"
            )
            targets.holds(f"CN2's size, 2 hops, k={k}: a cluster gives the same rows", remote == local, detail)


if __name__ == "__main__":
    where = Path(sys.argv[1])
    where.mkdir(parents=True, exist_ok=True)
    with Targets() as targets:
        for part in sys.argv[2:] or ("size", "cluster"):
            {"size": size, "cluster": cluster}[part](targets, where)
