"""Degree tables and sampling against a real Neo4j."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cases import CASES
from naive import Naive, graph_of
from tangle import GUIDES, TANGLE, TANGLE_EDGES, assert_converged, defined_tables, drawn, uniformity

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.sampling import degrees, walks
from tspmg_neo4j.sampling.walks import draw

NAMES = {"label": "V", "relationship_type": "E"}


@pytest.fixture
def view(db):
    return db.view(node_labels="V", relationship_types="E")


@pytest.fixture
def tangle(db, view, monkeypatch):
    """The view of the tangle, in several pages and batches."""
    monkeypatch.setattr(degrees, "PAGE_NODES", 3)
    monkeypatch.setattr(walks, "BATCH_VALUES", 10)
    db.load(graph_of(TANGLE_EDGES, TANGLE), **NAMES)
    return view


def sampled(view, length, **options):
    return tspmg.mine(view, length, 10_000, **{"method": "sample", "samples": 30_000, "random_seed": 1, **options})


def table_names(cypher):
    return [
        row["key"]
        for row in cypher("MATCH (n {id: 'A'}) UNWIND keys(n) AS key WITH key ORDER BY key RETURN key")
        if row["key"].startswith("tspmg_")
    ]


@pytest.mark.parametrize(
    ("orientation", "leaks"), [("NATURAL", False), ("NATURAL", True), ("REVERSE", True), ("UNDIRECTED", True)]
)
def test_tables_follow_the_definitions_inside_the_view(db, tangle, cypher, orientation, leaks):
    cypher("MATCH (a {id: 'A'}), (b {id: 'B'}), (h {id: 'H'}) CREATE (a)-[:E]->(a), (a)-[:E]->(b), (a)-[:X]->(h)")
    if leaks:  # shortcuts through a node of another label, and through one without transactions
        cypher(
            "MATCH (a {id: 'A'}), (f {id: 'F'}), (h {id: 'H'})"
            " CREATE (a)-[:E]->(:W {transactions: ['x']})-[:E]->(h), (a)-[:E]->(:V {id: 'Z'})-[:E]->(f)"
        )
    backwards = [edge[::-1] for edge in TANGLE_EDGES]
    edges = {"NATURAL": TANGLE_EDGES, "REVERSE": backwards, "UNDIRECTED": TANGLE_EDGES + backwards}[orientation]
    for guide in GUIDES:
        frame = db.view(node_labels="V", relationship_types="E", orientation=orientation).degrees(3, guide)
        assert frame.set_index("vertex").T.to_dict("list") == defined_tables(edges, TANGLE, 3, guide)


@pytest.mark.parametrize("guide", ["sequences", "paths"])
def test_a_guide_draws_uniformly(tangle, guide):
    with tangle.walk_source(3, guide) as source:
        assert uniformity(draw(source, 40_000, 1), 3, of=guide) > 0.001


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_each_guide_converges(db, view, case):
    db.load(graph_of(case["edges"], case["transactions"]), **NAMES)
    for guide in GUIDES:
        result = sampled(view, case["length"], guide=guide)
        assert_converged(result, case["edges"], case["transactions"], case["length"])


@pytest.mark.parametrize(
    "options", [{"weight_property": "w"}, {"weight_property": "w", "orientation": "UNDIRECTED"}, {"count_edges": True}]
)
def test_tables_and_samples_follow_weights(db, tangle, cypher, options):
    """There is a parallel relationship, and a shortcut of weight 0."""
    rows = [[*edge, [1, 2.5, 7][at % 3]] for at, edge in enumerate(TANGLE_EDGES)] + [["A", "B", 4], ["A", "F", 0]]
    cypher("MATCH ()-[r]->() DELETE r")
    cypher("UNWIND $rows AS row MATCH (a {id: row[0]}), (b {id: row[1]}) CREATE (a)-[:E {w: row[2]}]->(b)", rows=rows)
    vertices = sorted(TANGLE)
    weights = np.zeros((len(vertices), len(vertices)))
    for source, target, weight in rows:
        weights[vertices.index(source), vertices.index(target)] += 1 if "count_edges" in options else weight
    if "orientation" in options:
        weights += weights.T
    view = db.view(node_labels="V", relationship_types="E", **options)

    frame = view.degrees(2, "paths").set_index("vertex").loc[vertices]
    assert frame["degree_2"].tolist() == pytest.approx((weights @ weights).sum(axis=1))
    edges = [(vertices[source], vertices[target]) for source, target in np.argwhere(weights)]
    layers = view.degrees(3, "distance").set_index("vertex").T.to_dict("list")
    assert layers == defined_tables(edges, TANGLE, 3, "distance")
    exact = tspmg.mine(view, 2, 10_000)
    for guide in GUIDES:
        result = sampled(view, 2, guide=guide, reuse_degrees=True)
        assert "project" not in result.timings
        assert ("degrees" in result.timings, result.total) == (True, pytest.approx(exact.total, rel=0.04))
        estimates = {row["pattern"]: row["frequency"] for row in result.rows}
        assert {row["pattern"] for row in exact.rows} >= estimates.keys()
        assert all(abs(estimates.get(row["pattern"], 0) - row["frequency"]) < 0.01 for row in exact.rows)


def test_a_kept_table_does_not_hide_a_weight_that_has_changed(db, tangle, cypher):
    cypher("MATCH ()-[r]->() SET r.w = 2")
    view = db.view(node_labels="V", relationship_types="E", weight_property="w")
    total = sampled(view, 1).total
    cypher("MATCH ()-[r]->() SET r.w = 6")
    assert sampled(view, 1, reuse_degrees=True).total == pytest.approx(3 * total)
    cypher("MATCH (a {id: 'A'}), (h {id: 'H'}) CREATE (a)-[:E {w: 'heavy'}]->(h)")
    with pytest.raises(tspmg.TspmgError, match="heavy"):
        sampled(view, 1, reuse_degrees=True)


def test_transactions_on_other_nodes_and_vertices_without_keys(db, cypher):
    create = (
        "UNWIND $rows AS row CREATE (v:V {name: row[0]}) FOREACH (tags IN row[1] | CREATE (v)-[:P]->({tags: tags}))"
    )
    cypher(create, rows=list(TANGLE.items()))
    cypher("UNWIND $rows AS row MATCH (a {name: row[0]}), (b {name: row[1]}) CREATE (a)-[:E]->(b)", rows=TANGLE_EDGES)
    cypher("MATCH (a {name: 'A'}), (b {name: 'B'}) CREATE (a)-[:E]->(a), (a)-[:E]->(b), (b)-[:E]->(a)")
    options = {"transactions_via": "P", "items_property": "tags", "orientation": "UNDIRECTED"}
    result = sampled(db.view(node_labels="V", relationship_types="E", **options), 1)
    assert_converged(result, TANGLE_EDGES + [edge[::-1] for edge in TANGLE_EDGES], TANGLE, 1)
    assert result.effective_samples == pytest.approx(result.samples)


def test_a_seed_gives_the_same_rows_however_the_graph_was_written(tangle, cypher):
    first = sampled(tangle, 2, samples=5000)
    cypher("MATCH (n) DETACH DELETE n")
    cypher(
        "UNWIND $rows AS row CREATE (:V {id: row[0], transactions: row[1]})",
        rows=[[v, [items[0] for items in TANGLE[v]]] for v in reversed(TANGLE)],
    )
    cypher(
        "UNWIND $rows AS row MATCH (a:V {id: row[0]}), (b:V {id: row[1]}) CREATE (a)-[:E]->(b)", rows=TANGLE_EDGES[::-1]
    )
    assert sampled(tangle, 2, samples=5000).rows == first.rows
    assert sampled(tangle, 2, samples=5000, random_seed=2).rows != first.rows


def test_only_the_drawn_transactions_are_fetched(db, view):
    db.load(graph_of([("A", "B")], {vertex: [[f"{vertex}{n}"] for n in range(1000)] for vertex in "ABC"}), **NAMES)
    with view.walk_source(1, "sequences") as source:
        sample = draw(source, 10, 1)
    assert len(sample.transactions) == len(np.unique(sample.sequences)) <= 20


def test_epsilon_asks_for_as_many_samples_as_in_memory(tangle, cypher):
    cypher("UNWIND range(1, 3) AS n CREATE (:V {id: '0' + n})")  # a page without a vertex
    options = {"samples": None, "epsilon": 0.05}
    assert sampled(tangle, 2, **options).samples == sampled(tangle.project(), 2, **options).samples
    options["guide"] = "distance"
    assert sampled(tangle, 2, **options).samples == pytest.approx(
        sampled(tangle.project(), 2, **options).samples, rel=0.02
    )


@pytest.mark.parametrize("reuse", [False, True])
@pytest.mark.parametrize("guide", GUIDES)
def test_the_next_run_is_right_after_each_edit(tangle, cypher, guide, reuse):
    edges, transactions = set(TANGLE_EDGES), dict(TANGLE)

    def check():
        assert_converged(sampled(tangle, 2, guide=guide, reuse_degrees=reuse), edges, transactions, 2)

    check()
    cypher("MATCH (h {id: 'H'}) CREATE (h)-[:E]->(:V {id: 'I', transactions: ['I0']}), (:V {id: 'J'})-[:E]->(h)")
    edges, transactions["I"] = edges | {("H", "I"), ("J", "H")}, [["I0"]]
    check()
    # Here and below, the numbers of nodes, relationships and transactions stay as they were.
    cypher("MATCH ({id: 'A'})-[r]->({id: 'D'}), (i {id: 'I'}), (b {id: 'B'}) DELETE r CREATE (i)-[:E]->(b)")
    edges = edges - {("A", "D")} | {("I", "B")}
    check()
    cypher("MATCH (g {id: 'G'}), (j {id: 'J'}) SET g.transactions = [], j.transactions = ['J0']")
    transactions |= {"G": [], "J": [["J0"]]}
    check()


@pytest.mark.parametrize("guide", GUIDES)
def test_tables_are_reused_only_while_they_are_whole(tangle, cypher, guide, capsys):
    tangle.degrees(3, guide)
    for length in (0, 2):
        result = sampled(tangle, length, guide=guide, reuse_degrees=True)
        assert_converged(result, TANGLE_EDGES, TANGLE, length)
    assert "afresh" not in capsys.readouterr().err
    names = table_names(cypher)
    assert len(names) == 4
    for name, damage in zip(names, ["0.0", "null", "0.0"], strict=False):
        cypher(f"MATCH (n {{id: 'E'}}) SET n.{name} = {damage}")
        assert sampled(tangle, 2, guide=guide, reuse_degrees=True).rows == result.rows
        assert "afresh" in capsys.readouterr().err


def test_removing_the_tables_during_a_run_is_noticed(db, tangle):
    def run():
        with tangle.walk_source(2, "sequences") as source:
            db.clean()
            draw(source, 100, 1)

    with pytest.raises(tspmg.TspmgError, match="tables were removed"):
        run()


def test_runs_at_once_at_different_lengths(tangle):
    jobs = list(itertools.product([1, 2, 3], ["sequences", "distance"]))
    with ThreadPoolExecutor(len(jobs)) as pool:
        results = list(pool.map(lambda job: sampled(tangle, job[0], guide=job[1], samples=100_000), jobs))
    for (length, _), result in zip(jobs, results, strict=True):
        assert_converged(result, TANGLE_EDGES, TANGLE, length)


def test_a_node_that_takes_a_drawn_vertexs_place_lends_it_nothing(tangle, cypher):
    """A new key on the same node is what a reused element id looks like."""
    with tangle.walk_source(2, "sequences") as source:
        fetch = source.fetch

        def fetch_late(*drawn):
            cypher("MATCH (d {id: 'D'}) SET d.id = 'X', d.transactions = ['X0', 'X1']")
            cypher("MATCH (f {id: 'F'}) SET f.transactions = ['F0']")
            return fetch(*drawn)

        source.fetch = fetch_late
        sequences = drawn(draw(source, 5000, 1))
    assert set(sequences) == {
        tuple(map(tuple, sequence))
        for path, sequence, _ in Naive(TANGLE_EDGES, TANGLE | {"F": [["F0"]]}, 2).sequences
        if "D" not in path
    }


def test_a_writer_causes_no_crash_and_mixes_no_vertices(db, view, cypher):
    """Each pair is one edge, from `n` to `n'`, and its items say so."""
    create = (
        "UNWIND range($first, $last) AS n CREATE (:V {id: n + '', transactions: [n + ''], n: n})"
        '-[:E]->(:V {id: n + "\'", transactions: [n + "\'"], n: n})'
    )
    cypher("CREATE CONSTRAINT FOR (v:V) REQUIRE v.id IS UNIQUE")
    cypher(create, first=0, last=499)
    done = threading.Event()

    def churn():
        first = 500
        while not done.is_set():
            cypher("MATCH (v:V) WHERE 100 <= v.n < $first - 390 DETACH DELETE v", first=first)
            cypher(create, first=first, last=first + 9)
            first += 10
        return first

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(churn)
        try:
            results = [sampled(view, 1, random_seed=seed, samples=60_000) for seed in range(8)]
        finally:
            done.set()
    assert writer.result() > 550
    for result in results:
        assert len(result) >= 100
        assert all(target == f"{source}'" for (source,), (target,) in (row["pattern"] for row in result.rows))


def test_arxiv_at_two_hops(db, view, data):
    folder = data / "arxiv-hepth"
    db.load(tspmg.Graph.from_files(folder / "edges.csv.gz", folder / "transactions.csv.gz"), **NAMES)
    known = json.loads((folder / "top100-length-2.json").read_text(encoding="utf-8"))
    result = tspmg.mine(view, 2, 100, method="sample", random_seed=1)
    assert result.samples == 800_000
    assert result.total == pytest.approx(known["total"], rel=0.001)
    assert tspmg.ranking_similarity([tuple(map(tuple, row["pattern"])) for row in known["patterns"]], result) >= 0.9
