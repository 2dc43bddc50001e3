"""Every feature through Python, the command line and a job: `python -m benchmarks.interfaces [small] [large]`.

Python is timed in this process, with its libraries loaded. A command is timed cold, from its start to its exit, on a
saved graph unless it reads files or a view. A job is timed from `CREATE` to `done`, on an idle worker.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from pydantic.alias_generators import to_camel

import tspmg_neo4j as tspmg
from benchmarks.targets import Targets, timed
from tspmg_neo4j.cli.flags import arguments

GRAPHS = {
    "small": lambda seed: tspmg.datasets.cn1(seed),
    "large": lambda seed: tspmg.datasets.cn2(seed, scale=0.25),
}
SEED = 41  # no other benchmark or test uses it
TSPMG = [sys.executable, "-m", "tspmg_neo4j"]
SAVED, FILES = {"graph": "graph.tspmg"}, {"edges": "edges.csv", "transactions": "transactions.csv"}
VIEW = {"node_labels": "Paper", "relationship_types": "CITES"}
SAMPLE = {"method": "sample", "random_seed": 1}


def command(*words, **options):
    """Return a function that runs the command, and gives what it prints."""
    line = [*TSPMG, *words, *arguments(options)]
    return lambda: subprocess.run(line, capture_output=True, encoding="utf-8", check=True).stdout


def job(db, **options):
    """Return a function that submits a job and waits for it. It writes the run `job`."""

    def run():
        properties = {to_camel(name): value for name, value in options.items()} | {"name": "job", "status": "queued"}
        db.connection.write("MERGE (job:TspmgJob {name: 'job'}) SET job = $properties", properties=properties)
        while (state := db.connection.read("MATCH (job:TspmgJob) RETURN job.status, job.error")[0])[0] != "done":
            if state[0] == "failed":
                raise SystemExit(f"The job failed: {state[1]}")
            time.sleep(0.02)

    return run


def row(feature, *ways):
    """Time one feature in each way that it has, print a row of the table, and return the outcomes."""
    outcomes = [timed(way) if way else (None, None) for way in (*ways, None, None)[:3]]
    print(f"| {feature:<40} |", *(f"{'' if s is None else f'{s:.2f}':>7} |" for _, s in outcomes), flush=True)
    return [outcome for outcome, _ in outcomes]


def same(result, printed):
    return json.loads(json.dumps(result.rows)) == json.loads(printed)["patterns"]


def in_memory(graph, other):
    """Time what needs no database. Yields each feature whose rows differ between Python and the command line."""
    edges, transactions = graph.to_frames()
    edges.to_csv(FILES["edges"], index=False)
    transactions.to_csv(FILES["transactions"], index=False)
    other.save("other.tspmg")
    row(
        "read CSV, save",
        lambda: tspmg.Graph.from_files(*FILES.values()).save(SAVED["graph"]),
        command("project", SAVED["graph"], **FILES),
    )
    row("from_frames", lambda: tspmg.Graph.from_frames(edges, transactions))
    row("open a saved graph", lambda: tspmg.Graph.open(SAVED["graph"]))
    row("estimate, 2 hops", lambda: tspmg.estimate(graph, 2), command("mine", "--estimate", length=2, **SAVED))
    top = tspmg.mine(graph, 2)
    first, last = top.rows[0], top.rows[-1]
    for feature, question, options in [
        ("mine, 0 hops", "mine", {"length": 0}),
        ("mine, 1 hop", "mine", {"length": 1}),
        ("mine, 2 hops", "mine", {"length": 2}),
        ("mine, 3 hops", "mine", {"length": 3}),
        ("mine, 1 hop, k=10,000", "mine", {"length": 1, "k": 10_000}),
        ("mine, 2 hops, starts_with", "mine", {"length": 2, "starts_with": last["pattern"][2]}),
        ("mine, 2 hops, closed", "mine", {"length": 2, "closed": True}),
        ("mine, 2 hops, sampled", "mine", {"length": 2, **SAMPLE}),
        ("discover, 1 hop", "discover", {"length": 1}),
        ("discover, 2 hops", "discover", {"length": 2}),
    ]:
        result, printed, _ = row(
            feature,
            lambda question=question, options=options: getattr(tspmg, question)(graph, **options),
            command(question, format="json", **options, **SAVED),
        )
        if not same(result, printed):
            yield feature
    sides = {"before_graph": "other.tspmg", "after_graph": SAVED["graph"]}
    changes = row(
        "compare, 1 hop", lambda: tspmg.compare(other, graph, 1), command("compare", length=1, format="json", **sides)
    )
    if not same(*changes[:2]):
        yield "compare"
    row("explain", lambda: tspmg.explain(graph, first["pattern"]), command("explain", first["text"], **SAVED))
    Path("top.json").write_text(json.dumps(top.to_dict()))
    row("support, 100 patterns", lambda: tspmg.support(graph, top), command("support", from_file="top.json", **SAVED))
    above = {"length": 2, "above": last["frequency"]}
    row("count_patterns, 2 hops", lambda: tspmg.count_patterns(graph, **above), command("count", **above, **SAVED))
    row("plot, saved as PNG", lambda: top.plot().savefig("top.png"))


def in_database(db, graph):
    """Time what uses Neo4j. Yields each feature whose rows differ between Python, the command line and a job."""
    place = {"label": "Paper", "relationship_type": "CITES"}
    row("load", lambda: db.load(graph, **place))
    row("read CSV, load again", None, command("load", *FILES.values(), **place))
    view = db.view(**VIEW)
    row("inspect", db.inspect, command("inspect"))
    row("project, save", lambda: view.project().save("view.tspmg"), command("project", "view.tspmg", **VIEW))
    row("degrees, 2 hops", lambda: view.degrees(2), command("degrees", length=2, **VIEW))
    for feature, question, options in [
        ("view: mine, 2 hops, write", "mine", {"length": 2}),
        ("view: mine, 2 hops, sampled, write", "mine", {"length": 2, **SAMPLE}),
        ("view: discover, 1 hop, write", "discover", {"length": 1}),
    ]:
        row(
            feature,
            lambda question=question, options=options: db.write(getattr(tspmg, question)(view, **options), "python"),
            command(question, write="command", **options, **VIEW),
            job(db, discover=question == "discover", **options, **VIEW),
        )
        if not db.read("python").rows == db.read("command").rows == db.read("job").rows:
            yield feature
    row("runs", db.runs, command("runs"))
    row("read a run", lambda: db.read("python"), command("show", "command"))
    row(
        "read a run, write its page", lambda: db.read("python").to_html(), command("show", "command", report="run.html")
    )
    row("delete a run", lambda: db.delete("python"), command("delete", "command"))
    row("clean", None, command("clean", "--yes"))


def measure(size, targets):
    graph, other = GRAPHS[size](SEED), GRAPHS[size](SEED + 1)
    tspmg.discover(tspmg.datasets.demo_graph(), 2)  # load the kernels
    print(f"\n{size}: {graph}, in seconds\n")
    print(f"| {'feature':<40} |  Python | command |     job |\n| {'-' * 40} |{' ------: |' * 3}")
    differing = list(in_memory(graph, other))
    with tspmg.local_server(heap="4g") as server, tspmg.connect(server.uri, auth=server.auth) as db:
        user, password = server.auth
        os.environ.update(NEO4J_URI=server.uri, NEO4J_USERNAME=user, NEO4J_PASSWORD=password, NEO4J_DATABASE="neo4j")
        # A job names a row's top vertex only if it may read the key.
        with subprocess.Popen([*TSPMG, "worker", "--allow-properties", "id"], stderr=subprocess.DEVNULL) as worker:
            try:
                differing += in_database(db, graph)
            finally:
                worker.terminate()
    targets.holds(f"{size}: Python, the command line and jobs give the same rows", not differing, "; ".join(differing))


def main():
    with Targets() as targets, tempfile.TemporaryDirectory() as folder, chdir(folder):
        _, seconds = timed(lambda: subprocess.run([sys.executable, "-c", "import tspmg_neo4j"], check=True), repeats=5)
        targets.at_most("seconds to start Python and import tspmg_neo4j", seconds, 0.5)
        targets.at_most("seconds for tspmg --help", timed(command("--help"), repeats=5)[1], 0.5)
        for size in sys.argv[1:] or GRAPHS:
            measure(size, targets)


if __name__ == "__main__":
    main()
