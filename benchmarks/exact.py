"""The exact top 100 against both peers: `python -m benchmarks.exact [PART ...]`, by default every part."""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

from neo4j import GraphDatabase

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.peers import cypher_peer, sampling_peer
from benchmarks.targets import Targets, timed

CN2 = "cn2-seed-1"
SPEEDUPS = {
    "real": [("arxiv-hepth", 1, 20), ("arxiv-hepth", 2, 20), ("deezer-hungary", 2, 30)],
    "deep": [("arxiv-hepth", 3, 20)],
    "cn2": [(CN2, 1, 4), (CN2, 2, 15)],
    "unseen": [("forum", 1, 10), ("forum", 2, 15), ("cn1-seed-5", 2, 10)],
}
BARE_START = """
import numba, numpy, pyarrow
@numba.njit(cache=True)
def total(values):
    return values.sum()
total(numpy.ones(3))
"""


def mine(name, length, repeats=3, **options):
    """A `Graph` keeps no index, so every run pays for all of its own."""
    return timed(partial(tspmg.mine, graphs.load(name), length, **{"method": "exact"} | options), repeats)


@cache
def peer(name, length):
    truth = tspmg.mine(graphs.load(name), length, method="exact").rows
    found, seconds = sampling_peer(graphs.load(name), length, 100, truth[-1]["frequency"])
    return len({row["pattern"] for row in truth} & set(found)), seconds


def against_sampling(targets, rows):
    for name, length, speedup in rows:
        (result, ours), (found, theirs) = mine(name, length), peer(name, length)
        if name in (*graphs.REAL, CN2):
            answer = [(row["pattern"], row["support"]) for row in result.rows], result.total
            targets.holds(f"{name}, {length} hops: the known answer", answer == graphs.answer(name, length))
        detail = f"we {ours:.3f} s; peer {theirs:.2f} s, {found} of 100"
        targets.at_least(f"{name}, {length} hops: exact against the peer", theirs / ours, speedup, detail)
        sampled, seconds = mine(name, length, 2, method="sample", random_seed=0)
        found = len({row["pattern"] for row in result.rows} & {row["pattern"] for row in sampled.rows})
        targets.at_least(
            f"{name}, {length} hops: sample against the peer", theirs / seconds, 3, f"{seconds:.2f} s, {found} of 100"
        )


def cycles(targets):
    """A citation graph has a few cycles, which must not cost it the exact answer."""
    three, (result, four) = mine("arxiv-hepth", 3)[1], mine("arxiv-hepth", 4, method="auto")
    targets.holds("arxiv-hepth, 4 hops: exact by default", result.exact)
    targets.at_most("arxiv-hepth: 4 hops over 3", four / three, 10, f"{four:.2f} s, {three:.2f} s")


def long_paths(targets):
    for name in ("deezer-hungary", "openflights"):
        result, seconds = mine(name, 5, 1, method="auto")
        ratio = seconds / peer("deezer-hungary", 2)[1]
        targets.at_most(
            f"{name}, 5 hops, over the peer's 2 on deezer-hungary", ratio, 2, f"{seconds:.2f} s, {result.method}"
        )


def against_cypher(targets):
    with tspmg.local_server() as server, tspmg.connect(server.uri, auth=server.auth) as db:
        db.load(graphs.load("arxiv-hepth"), label="Paper", relationship_type="CITES")
        view = db.view(node_labels="Paper", relationship_types="CITES")

        def job():
            db.write(result := tspmg.mine(view, 1), "topics")
            return result

        with GraphDatabase.driver(server.uri, auth=server.auth) as driver:
            answer, theirs = timed(lambda: driver.execute_query(cypher_peer("Paper", "CITES", 1, 100)).records)
        result, ours = timed(job, 3)
    truth = [pattern for pattern, _ in graphs.answer("arxiv-hepth", 1)[0]]
    found = len({((row["i0"],), (row["i1"],)) for row in answer} & set(truth))
    targets.holds("arxiv-hepth through Neo4j: the known answer", [row["pattern"] for row in result.rows] == truth)
    detail = f"we {ours:.2f} s; peer {theirs:.1f} s, {found} of 100"
    targets.at_least("arxiv-hepth, 1 hop: project, mine, write against Cypher", theirs / ours, 10, detail)


def scaling(targets):
    for name, length in (("arxiv-hepth", 2), ("deezer-hungary", 2), (CN2, 1), (CN2, 2)):
        plain, many = mine(name, length)[1], mine(name, length, 1, k=10_000)[1]
        targets.at_most(f"{name}, {length} hops: k=10,000 over k=100", many / plain, 15, f"{many:.2f} s")
        for k in (100,) if name == CN2 else (100, 10_000):
            one, two = (mine(name, length, 3 if k == 100 else 1, k=k, concurrency=threads)[1] for threads in (1, 2))
            detail = f"{one:.2f} s, {two:.2f} s"
            targets.at_least(f"{name}, {length} hops, k={k}: two threads against one", one / two, 1.6, detail)


def in_fresh_process(code, **environment):
    """Return the seconds that a new Python takes to run `code`, and its peak memory in GB."""
    report = "; print(*[line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line])"
    run = partial(subprocess.check_output, [sys.executable, "-c", code + report], env=os.environ | environment)
    output, seconds = timed(run)
    return seconds, int(output.split()[-1]) * 1024 / 1e9


def footprint(targets):
    with tempfile.TemporaryDirectory() as folder:
        graphs.load(CN2).save(saved := Path(folder) / "cn2")
        memory = in_fresh_process(f"import tspmg_neo4j as t; t.mine(t.Graph.open({str(saved)!r}), 2)")[1]
        targets.at_most("CN2's size, 2 hops: peak memory in GB", memory, 2)
        first = "import tspmg_neo4j as t; t.mine(t.datasets.paper_example(), 2)"
        cold, warm = (in_fresh_process(first, NUMBA_CACHE_DIR=folder)[0] for _ in range(2))
    targets.at_most("seconds that the first run compiles", cold - warm, 20, f"a later run takes {warm:.2f} s in all")
    targets.at_most("seconds to import", in_fresh_process("import tspmg_neo4j")[0], 0.5)
    run_help = partial(subprocess.check_output, [sys.executable, "-m", "tspmg_neo4j", "--help"])
    targets.at_most("seconds for --help", timed(run_help, 3)[1], 0.5)


def cold_start(targets):
    """The peer only imports numba and pyarrow, and calls one cached kernel."""
    with tempfile.TemporaryDirectory() as folder:
        saved, script = Path(folder, "graph.tspmg"), Path(folder, "bare.py")
        tspmg.datasets.paper_example().save(saved)
        script.write_text(BARE_START)
        commands = ([script], ["-m", "tspmg_neo4j", "mine", "--graph", saved, "--length", "1"])
        # An installed package has its bytecode, which a checkout may not.
        settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}

        def seconds(words):
            return timed(lambda: subprocess.check_output([sys.executable, *words], env=settings))[1]

        _, *rounds = ([seconds(words) for words in commands] for _ in range(12))  # the first fills the caches
    bare, ours = map(statistics.median, zip(*rounds, strict=True))
    targets.at_most(
        "a cold command on a saved graph, over numba, pyarrow and one kernel",
        ours / bare,
        1.1,
        f"{ours:.2f} s, {bare:.2f} s",
    )


PARTS = {name: partial(against_sampling, rows=rows) for name, rows in SPEEDUPS.items()}
PARTS |= {"cycles": cycles, "long": long_paths, "cypher": against_cypher, "scaling": scaling}
PARTS |= {"footprint": footprint, "cold": cold_start}

if __name__ == "__main__":
    tspmg.mine(tspmg.datasets.paper_example(), 2)
    with Targets() as targets:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](targets)
