"""A view that does not fit the client: `python -m benchmarks.memory [--folder FOLDER]`. Linux only.

Each client is a process of its own, and the server is outside the cap, which is on the address space, as
with `ulimit -v`. It is set once the libraries are loaded, since what they reserve depends on the number of cores.
"""

import argparse
import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.database import LARGE, view_of
from benchmarks.targets import Targets

LENGTH, SAMPLES = 2, (10_000, 100_000, None)
ROOM = 0.8  # of what reading the view is expected to take
CLIENT = """
import json, sys, psutil, tspmg_neo4j as tspmg
def peak():
    return next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line) * 1024 / 1e6
uri, auth, room, options = json.load(sys.stdin)
with tspmg.connect(uri, auth=tuple(auth)) as db:
    tspmg.mine(tspmg.datasets.paper_example(), 2, method="sample", samples=1000)  # loads the libraries
    idle, process = peak(), psutil.Process()
    if room:
        process.rlimit(psutil.RLIMIT_AS, [process.memory_info().vms + room * 10**6] * 2)
    try:
        result = tspmg.mine(db.view(node_labels="Paper", relationship_types="CITES"), **options).to_dict()
    except tspmg.TooLargeError as refusal:
        result = {"method": "refused", "reason": str(refusal), "patterns": [], "timings": {}}
print(json.dumps([result, idle, peak()]))
"""


def client(server, room=None, **options):
    """Mine with `room` MB to spare. Return the result, the MB that it added to the peak, and a line about it."""
    options |= {"length": LENGTH, "random_seed": 1, "concurrency": 2}
    asked = json.dumps([server.uri, server.auth, room, options])
    result, idle, peak = json.loads(subprocess.check_output([sys.executable, "-c", CLIENT], input=asked, text=True))
    truth = dict(graphs.answer(LARGE, LENGTH)[0])
    hits = sum(tuple(map(tuple, row["pattern"])) in truth for row in result["patterns"])
    return result, peak - idle, f"{peak - idle:.0f} MB beyond {idle:.0f}; {hits} of the top 100. {result['reason']}"


def measure(server, db, targets):
    result, whole, detail = client(server)
    targets.holds("no cap: auto is exact", result["method"] == "exact", detail)
    room = int(ROOM * view_of(db).memory_needed() / 1e6)
    result, _, detail = client(server, room)
    names_the_way = result["method"] == "refused" and 'method="sample"' in result["reason"]
    targets.holds(f'{room} MB: auto refuses, and names method="sample"', names_the_way, detail)
    targets.holds("auto has written nothing", not db.clean().tables)
    added = []
    for samples in SAMPLES:
        result, more, detail = client(server, room, method="sample", samples=samples)
        unread = result["method"] == "sample" and "project" not in result["timings"]
        targets.holds(f"{room} MB, samples={samples}: drawn in the database", unread, detail)
        added.append(more)
    rising = all(less < more for less, more in pairwise([*added, whole]))
    targets.holds("the peak rises with the sample, and stays below the graph's", rising)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keep the server's data here, and reuse the graph in it")
    folder = parser.parse_args().folder
    tspmg.mine(tspmg.datasets.paper_example(), 1)  # compiles, which would count as the first client's memory
    with Targets() as targets, tspmg.local_server(folder) as server, tspmg.connect(server.uri, auth=server.auth) as db:
        view_of(db)
        db.clean()
        measure(server, db, targets)


if __name__ == "__main__":
    main()
