"""A view that does not fit the client: `python -m benchmarks.memory [--folder FOLDER]`. Linux only.

Each client is a process of its own, and the server is outside the cap, which is on the address space, as
with `ulimit -v`. It is set once the libraries are loaded, since what they reserve depends on the number of cores.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.database import LARGE, view_of
from benchmarks.targets import Targets

LENGTH, FEW, MORE = 2, 10_000, 100_000
ROOM = 800  # MB, which is less than reading the graph takes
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


def client(server, targets, room=None, samples=None):
    """Mine with `auto`, with `room` MB to spare. Check its route, and return the MB that it added to the peak."""
    options = {"length": LENGTH, "samples": samples, "random_seed": 1, "concurrency": 2}
    asked = json.dumps([server.uri, server.auth, room, options])
    result, idle, peak = json.loads(subprocess.check_output([sys.executable, "-c", CLIENT], input=asked, text=True))
    truth = dict(graphs.answer(LARGE, LENGTH)[0])
    hits = sum(tuple(map(tuple, row["pattern"])) in truth for row in result["patterns"])
    detail = f"peak {peak:.0f} MB, {idle:.0f} of them before; {hits} of the top 100. {result['reason']}"
    if room:
        unread = result["method"] == "sample" and "project" not in result["timings"]
        name = f"{room} MB, samples={samples}: drawn in the database, and says why"
        targets.holds(name, unread and "MB of memory" in result["reason"], detail)
    else:
        targets.holds("no cap: exact", result["method"] == "exact", detail)
    return peak - idle


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keep the server's data here, and reuse the graph in it")
    folder = parser.parse_args().folder
    tspmg.mine(tspmg.datasets.paper_example(), 1)  # compiles, which would count as the first client's memory
    with Targets() as targets, tspmg.local_server(folder) as server:
        with tspmg.connect(server.uri, auth=server.auth) as db:
            view_of(db)
        whole = client(server, targets)
        few, more, default = (client(server, targets, ROOM, samples) for samples in (FEW, MORE, None))
        detail = f"{few:.0f}, {more:.0f} and {default:.0f} MB added, against {whole:.0f}"
        targets.holds(
            "the peak rises with the sample, and stays below the graph's", few < more < default < whole, detail
        )


if __name__ == "__main__":
    main()
