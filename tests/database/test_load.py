"""Loading a graph, and the known answers through Neo4j."""

from contextlib import contextmanager

import pyarrow as pa
import pytest
from cases import CASES
from graph_contents import contents
from memory_hog import memory_held
from papers import PAPERS, SEVERAL, everything, in_memory

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.storing import load
from tspmg_neo4j.database.storing.load import LoadReport

INTO = {"label": "Paper", "relationship_type": "CITES"}


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_cases_through_neo4j(db, case):
    db.load(in_memory(case["transactions"], case["edges"]), **INTO)
    for method in ("baseline", "exact"):
        result = tspmg.mine(db.view(**PAPERS), length=case["length"], k=case["k"], method=method)
        found = [{"pattern": [*map(list, row["pattern"])], "support": row["support"]} for row in result.rows]
        assert (found, result.total) == (case["patterns"], case["total"])


def test_loading_twice_is_loading_once(db, cypher):
    graph = in_memory(SEVERAL | {"e": [["a|b", "c"], ['["x"]'], []]})
    assert db.load(graph, **INTO) == LoadReport(5, 7, 5, 0, 7)
    once = everything(cypher)
    assert db.load(graph, **INTO) == LoadReport(5, 7, 0, 0, 0)
    assert everything(cypher) == once
    assert contents(db.view(**PAPERS).project()) == contents(graph)


def weighted(*weights):
    edges = {"source": ["a", "a", "b"], "target": ["b", "c", "c"], "w": weights}
    return tspmg.Graph.from_frames(edges, {"vertex": ["a", "b", "c"], "items": ["x", "x", "y"]}, weight_column="w")


def test_weights_are_loaded_and_not_overwritten_unasked(db, cypher):
    view = db.view(**PAPERS, weight_property="weight")
    db.load(in_memory({"a": [["x"]], "b": [["x"]]}, [("a", "b")]), **INTO)
    cypher("MATCH (a)-[:CITES]->(b) CREATE (a)-[:CITES {mine: true}]->(b)")

    assert [db.load(weighted(2, 40, 1), **INTO).relationships_created for _ in range(2)] == [2, 0]
    assert view.project().edges[0].weights.tolist() == [2, 40, 1]
    before = everything(cypher)
    with pytest.raises(tspmg.TspmgError, match=r"from 'a' to 'c' already has another weight than 0.25. .* replace"):
        db.load(weighted(2, 0.25, 1), **INTO)
    assert (everything(cypher), view.project().edges[0].weights.tolist()) == (before, [2, 40, 1])
    db.load(weighted(3, 0.25, 1), **INTO, replace=True)
    assert view.project().edges[0].weights.tolist() == [3, 0.25, 1]


def test_parents_are_loaded_beside_each_transactions_own_items(db, cypher):
    parents = {"tokyo": ["capital", "japan"], "kyoto": ["japan"], "japan": ["asia"]}
    held = {"vertex": ["a", "b"], "items": ["tokyo|rain", "kyoto"]}
    graph = tspmg.Graph.from_frames({"source": ["a"], "target": ["b"]}, held, broader=parents)

    for _ in range(2):
        db.load(graph, **INTO)

    assert db.parents("Paper") == parents
    assert cypher("MATCH (:PaperItem)-[r:BROADER]->(:PaperItem) RETURN count(r) AS n") == [{"n": 4}]
    with pytest.raises(tspmg.TspmgError, match="No graph with broader items"):
        db.parents("Person")
    assert db.view(**PAPERS).project().transactions.items.to_pylist() == ["kyoto", "rain", "tokyo"]
    assert db.view(**PAPERS, broader=db.parents("Paper")).project().equals(graph)


def test_a_hub_is_loaded_once(db):
    graph = in_memory({str(leaf): [["x"]] for leaf in range(301)}, [("0", str(leaf)) for leaf in range(1, 301)])
    assert [db.load(graph, **INTO).relationships_created for _ in range(2)] == [300, 0]


@pytest.mark.parametrize("stage", ["load vertices", "load edges"])
def test_an_interrupted_load_can_be_run_again(db, monkeypatch, stage):
    monkeypatch.setattr(load, "BATCH_NODES", 1)
    monkeypatch.setattr(load, "BATCH_EDGES", 1)

    class Interrupting(tspmg.Monitor):
        def display(self, name, total):
            if name == stage:
                self.cancel()
            return super().display(name, total)

    graph = in_memory(SEVERAL)
    with pytest.raises(tspmg.CancelledError):
        db.load(graph, monitor=Interrupting(), **INTO)
    assert db.load(graph, **INTO).relationships_created > 0
    projected = db.view(**PAPERS).project()
    assert contents(projected) == contents(graph)
    assert projected.read.repeated_edges == 0


def test_transactions_are_replaced_only_when_asked(db, cypher):
    cypher("""
        CREATE (:Paper {id: 'a', transactions: ['2', '2 | 1', '["2"]']}), (:Paper {id: 'b', title: 'kept'}),
               (:Paper {id: 'c', transactions: ['other']}), (:Paper {id: 'd', transactions: 3})
    """)
    before, graph = everything(cypher), in_memory(SEVERAL)
    with pytest.raises(tspmg.TspmgError, match="2 \"Paper\" nodes already have other transactions, such as 'c'"):
        db.load(graph, **INTO)
    assert everything(cypher) == before
    assert db.load(graph, replace=True, **INTO) == LoadReport(5, 7, 1, 2, 7)
    assert contents(db.view(**PAPERS).project()) == contents(graph)
    assert cypher("MATCH (p {title: 'kept'}) RETURN p.id") == [{"p.id": "b"}]


def test_numeric_keys_get_no_twins(db, cypher):
    cypher("CREATE (:Paper {id: 1})")
    before, graph = everything(cypher), in_memory({"1": [["x"]], "2": [["y"]]}, [("1", "2")])
    with pytest.raises(tspmg.TspmgError, match=r"has the INTEGER 1 .* twins.* integer_keys"):
        db.load(graph, **INTO)
    assert everything(cypher) == before
    assert db.load(graph, integer_keys=True, **INTO) == LoadReport(2, 1, 1, 0, 1)
    assert contents(db.view(**PAPERS).project()) == contents(graph)


def timed(rows):
    """Make a graph of rows of a vertex, its items, and their key and time."""
    table = pa.table(dict(zip(("vertex", "items", "transaction_key", "time"), zip(*rows, strict=True), strict=False)))
    edges = pa.table({"source": [rows[0][0]], "target": [rows[-1][0]]})
    columns = {f"{name}_column": name for name in table.column_names[2:]}
    return tspmg.Graph.from_frames(edges, table, **columns)


TIMED = [
    ("a", "x", "shared", "2020-01-02T03:04:05.5+01:00"),
    ("a", "y", "twin", None),
    ("a", "y", "other twin", None),
    ("a", "z", None, "1969-07-20"),
    ("b", "y", "twin", None),
    ("b", "y", "other twin", None),
    ("b", "x", "shared", "2020-01-02T02:04:05.5Z"),
]
STORED = "MATCH (p:Paper) RETURN p.transactionTimes AS times, p.transactionKeys AS keys ORDER BY p.id"


def test_times_and_keys_are_stored_beside_the_transactions(db, cypher):
    db.load(timed(TIMED), **INTO)
    a, b = cypher(STORED)
    assert a["times"] == ["2020-01-02T02:04:05.500000Z", "", "", "1969-07-20T00:00:00Z"]
    assert (len({*a["keys"]}), a["keys"][3]) == (4, "")
    assert b["keys"] == [a["keys"][at] for at in (1, 2, 0)]

    others = [(vertex.upper(), items, key and key.upper(), time) for vertex, items, key, time in TIMED]
    db.load(timed(others), **INTO)
    assert len({key for node in cypher(STORED) for key in node["keys"] if key}) == 6
    assert db.load(timed(others + TIMED[::-1]), **INTO).nodes_changed == 0


def test_times_and_keys_are_compared_and_replaced_with_the_transactions(db, cypher):
    db.load(timed(TIMED), **INTO)
    later, unshared = [*TIMED[:3], ("a", "z", None, "1970"), *TIMED[4:]], [*TIMED[:-1], ("b", "x", "own", TIMED[-1][3])]
    for rows in (later, unshared, [row[:3] for row in TIMED], [row[:2] for row in TIMED]):
        with pytest.raises(tspmg.TspmgError, match="other transactions"):
            db.load(timed(rows), **INTO)
    assert db.load(timed([row[:2] for row in TIMED]), replace=True, **INTO).nodes_changed == 2
    assert cypher(STORED) == [{"times": None, "keys": None}] * 2


def test_a_graph_with_positions_is_refused(db):
    edges, transactions = in_memory(SEVERAL).to_frames()
    graph = tspmg.Graph.from_frames([edges], [transactions] * 2, positions={"citing": "Paper", "cited": "Paper"})
    with pytest.raises(tspmg.TspmgError, match="has the positions 'citing', 'cited'"):
        db.load(graph, **INTO)


def test_nodes_too_large_for_one_batch_are_compared_and_replaced(db, driver, cypher):
    """The graph's own size is no guide here, since the nodes in the database are far larger."""
    cypher("UNWIND range(0, 199) AS id CREATE (:Paper {id: toString(id), transactions: [$text]})", text="x" * 100_000)
    graph = in_memory({str(name): [["x"]] for name in range(200)}, [("0", "1")])
    with memory_held(driver, but_megabytes=8):
        assert db.load(graph, replace=True, **INTO) == LoadReport(200, 1, 0, 200, 1)
    assert contents(db.view(**PAPERS).project()) == contents(graph)


@pytest.mark.parametrize("stage", ["load vertices", "load edges"])
def test_a_load_waits_for_memory_that_others_hold(db, driver, stage):
    class Crowded(tspmg.Monitor):
        def display(self, name, total):
            return crowded() if name == stage else super().display(name, total)

    @contextmanager
    def crowded():
        with memory_held(driver, seconds=0.5):
            yield lambda done: None

    graph = tspmg.datasets.demo_graph()
    db.load(graph, monitor=Crowded(), **INTO)
    assert contents(db.view(**PAPERS).project()) == contents(graph)


def test_a_refused_load_changes_nothing(db, cypher):
    cypher("CREATE (:Twin {id: 'x'}), (:Twin {id: 'x'}), (:Own {id: 'x', transactionKeys: 7})")
    cypher("CREATE INDEX `by id` FOR (n:Indexed) ON n.id")
    before = everything(cypher)
    faults = [
        ("x", {"label": "TspmgJob"}, "kept for runs and jobs"),
        ("x", {"relationship_type": ""}, "cannot be a name"),
        ("x", {"key_property": "transactions"}, "cannot be the key_property"),
        ("x", {"label": "Twin"}, "unique"),
        ("x", {"label": "Indexed"}, "run DROP INDEX `by id` and"),
        ("x", {"label": "Own"}, "already have"),
        ("007", {"integer_keys": True}, "'007' is not"),
        ("9" * 20, {"integer_keys": True}, "64 bits"),
        ("x" * 9000, {}, "too long for a key"),
    ]
    for name, options, message in faults:
        with pytest.raises(tspmg.TspmgError, match=message):
            db.load(in_memory({name: [["item"]]}, [(name, name)]), **INTO | options)
    assert everything(cypher) == before
