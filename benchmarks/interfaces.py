"""Every feature through each interface: `python -m benchmarks.interfaces [small] [large]`.

Python is timed in this process, with its libraries loaded. A command is timed cold, from its start to its exit. A job
runs from its CREATE until its rows are read, and the last way is a CALL that accepts the worker's earlier read. Each
size has a citation graph, for files and plain views, and a question-and-answer site, for paths and times.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial

import pandas as pd
from pydantic.alias_generators import to_camel

import tspmg_neo4j as tspmg
from benchmarks.jobs import call, job, worker
from benchmarks.targets import Targets, timed
from tspmg_neo4j.cli.flags import arguments
from tspmg_neo4j.cli.sources import source_arguments
from tspmg_neo4j.datasets.forum_graph import Forum
from tspmg_neo4j.datasets.forum_tables import ForumTables, forum_tables

SEED = 41  # no other benchmark or test uses it
SIZES = {  # the citation graph, and the forums that make up the site
    "small": (partial(tspmg.datasets.cn1, SEED), 1),
    "large": (partial(tspmg.datasets.cn2, SEED, scale=0.25), 5),
}
WAYS = ("Python", "command", "job", "CALL", "with maxAge")
TSPMG = [sys.executable, "-m", "tspmg_neo4j"]
SAVED, FILES = {"graph": "graph.tspmg"}, {"edges": "edges.csv", "transactions": "transactions.csv"}
PAPERS = {"node_labels": "Paper", "relationship_types": "CITES"}
SAMPLE = {"method": "sample", "random_seed": 1}


def command(*words, **options):
    """Return a function that runs the command, and gives what it prints."""
    line = [*TSPMG, *words, *arguments(options)]
    return lambda: subprocess.run(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True).stdout


def row(feature, *ways):
    """Time one feature in each of `WAYS` that it has, print a row of the table, and return the outcomes."""
    outcomes = [timed(way) if way else (None, None) for way in (*ways, *[None] * len(WAYS))[: len(WAYS)]]
    print(f"| {feature:<40} |", *(f"{'' if s is None else f'{s:.2f}':>7} |" for _, s in outcomes), flush=True)
    return [outcome for outcome, _ in outcomes]


def in_cypher(db, name, options):
    """Return the last three ways to ask a question."""
    keys = {to_camel(key): value for key, value in options.items()}
    if "positions" in keys:
        keys["positions"] = {at: {to_camel(key): own[key] for key in own} for at, own in keys["positions"].items()}
    return partial(job, db, name, keys), partial(call, db, name, keys), partial(call, db, name, keys | {"maxAge": 600})


def question(feature, ask, *words, cypher=(), **options):
    """Time what gives a result. Yields the feature if its rows differ between the ways, or if it has none."""
    result, printed, *texts = row(feature, ask, command(*words, format="json", **options), *cypher)
    rows = json.loads(json.dumps(result.rows))
    same = json.loads(printed)["patterns"] == rows and all(one == [r["text"] for r in rows] for one in texts if one)
    if not rows or not same or [] in texts:
        yield feature


def in_files(graph):
    for frame, name in zip(graph.to_frames(), FILES.values(), strict=True):
        frame.to_csv(name, index=False)
    row(
        "read CSV, save",
        lambda: tspmg.Graph.from_files(*FILES.values()).save(SAVED["graph"]),
        command("project", SAVED["graph"], **FILES),
    )
    for feature, name, options in [
        ("saved: mine, 2 hops", "mine", {"length": 2}),
        ("saved: mine, 3 hops", "mine", {"length": 3}),
        ("saved: mine, 2 hops, sampled", "mine", {"length": 2, **SAMPLE}),
        ("saved: discover, 2 hops", "discover", {"length": 2}),
    ]:
        yield from question(feature, partial(getattr(tspmg, name), graph, **options), name, **options, **SAVED)


def in_a_view(db, graph):
    row("load", lambda: db.load(graph, label="Paper", relationship_type="CITES"))
    view = db.view(**PAPERS)
    for feature, name, options in [
        ("view: mine, 2 hops", "mine", {"length": 2}),
        ("view: mine, 2 hops, sampled", "mine", {"length": 2, **SAMPLE}),
        ("view: discover, 1 hop", "discover", {"length": 1}),
    ]:
        ask, cypher = partial(getattr(tspmg, name), view, **options), in_cypher(db, name, options | PAPERS)
        yield from question(feature, ask, name, cypher=cypher, **options, **PAPERS)


def site_of(forums):
    """Return forums of several seeds as one site, in which they share nothing but the tags."""
    parts = [forum_tables(SEED + number) for number in range(forums)]

    def apart(table, number):
        return table.assign(**{id: table[id] + 10**6 * number for id in ("id", "user", "question") if id in table})

    class Site(Forum):
        def tables(self):
            return ForumTables(*(pd.concat(map(apart, own, range(forums))) for own in zip(*parts, strict=True)))

    return Site(**vars(tspmg.datasets.forum(SEED)))


def in_a_path_view(db, site):
    site.load(db)
    view, flags = db.path_view(**site.view), source_arguments(site.view)
    row("inspect", db.inspect, command("inspect"))
    row("path view: project, save", lambda: view.project().save("site.tspmg"), command("project", "site.tspmg", *flags))
    for feature, name, options in [
        ("path view: mine", "mine", {}),
        ("path view: discover", "discover", {}),
        ("path view: time_order, within", "mine", {"time_order": "increasing", "within": "30d"}),
        ("path view: trend", "trend", {"at": "asker"}),
    ]:
        ask, cypher = partial(getattr(tspmg, name), view, **options), in_cypher(db, name, options | site.view)
        yield from question(feature, ask, name, *flags, cypher=cypher, **options)
    compare = partial(tspmg.compare, view.between(None, 2023, "asker"), view.between(2023, None, "asker"))
    cypher = in_cypher(db, "compare", site.view | {"before": {"until": 2023}, "after": {"since": 2023}, "at": "asker"})
    spans = {"before_until": 2023, "after_since": 2023, "at": "asker"}
    yield from question("path view: compare", compare, "compare", *flags, cypher=cypher, **spans)

    top, stored = tspmg.mine(view), {"from_run": "top"}
    row("write a run of 100 rows", lambda: db.write(top, "top"))
    row("read it, write its page", lambda: db.read("top").to_html(), command("show", "top", report="run.html"))
    texts = [one["text"] for one in top.rows]
    ask, cypher = partial(tspmg.support, view, top), in_cypher(db, "support", site.view | {"patterns": texts})
    yield from question("path view: support, 100 rows", ask, "support", *flags, cypher=cypher, **stored)
    cypher = in_cypher(db, "explain", site.view | {"pattern": texts[0]})
    row("path view: explain", lambda: tspmg.explain(view, top), command("explain", *flags, **stored), *cypher)
    row("path view: matches", lambda: tspmg.matches(view, top), command("matches", *flags, format="csv", **stored))
    row(
        "path view: features, 100 rows",
        lambda: tspmg.features(view, top),
        command("features", *flags, format="csv", **stored),
    )
    row(
        "path view: features, write_features",
        lambda: db.write_features(view, tspmg.features(view, top), "fromPython"),
        command("features", *flags, write_property="fromCommand", **stored),
    )
    row("path view: link, 100 rows", lambda: db.link("top", view), command("link", "top", *flags))
    row("path view: mine, write, link", None, None, *in_cypher(db, "mine", site.view | {"write": "job", "link": True}))
    row("clean", None, command("clean", "--yes"))


def measure(size, targets):
    citations, forums = SIZES[size]
    graph = citations()
    tspmg.discover(tspmg.datasets.demo_graph(), 2)  # load the kernels
    print(f"\n{size}: {graph}, and a site of {forums} × the forum. In seconds:\n")
    print(f"| {'feature':<40} |", *(f"{way:>7} |" for way in WAYS))
    print(f"| {'-' * 40} |{' ------: |' * len(WAYS)}")
    differing = list(in_files(graph))
    with tspmg.local_server(heap="4g") as server, tspmg.connect(server.uri, auth=server.auth) as db:
        user, password = server.auth
        os.environ.update(NEO4J_URI=server.uri, NEO4J_USERNAME=user, NEO4J_PASSWORD=password, NEO4J_DATABASE="neo4j")
        with worker(server, "--allow-links", *arguments({"allow_properties": ["id", "name", "created"]})):
            differing += [*in_a_view(db, graph), *in_a_path_view(db, site_of(forums))]
    targets.holds(f"{size}: every interface gives the same rows", not differing, "; ".join(differing))


def main():
    if not {*sys.argv[1:]} <= {*SIZES}:
        raise SystemExit(f"The sizes are {', '.join(SIZES)}.")
    with Targets() as targets, tempfile.TemporaryDirectory() as folder, chdir(folder):
        for size in sys.argv[1:] or SIZES:
            measure(size, targets)


if __name__ == "__main__":
    main()
