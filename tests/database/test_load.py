"""Loading a graph, and the known answers through Neo4j."""

import pytest
from cases import CASES
from graph_contents import contents
from papers import PAPERS, SEVERAL, everything, in_memory

import tspmg_neo4j as tspmg
from tspmg_neo4j.database import load
from tspmg_neo4j.database.load import LoadReport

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


def test_a_refused_load_changes_nothing(db, cypher):
    cypher("CREATE (:Twin {id: 'x'}), (:Twin {id: 'x'})")
    before = everything(cypher)
    faults = [
        ("x", {"label": "TspmgJob"}, "kept for runs and jobs"),
        ("x", {"relationship_type": ""}, "cannot be a name"),
        ("x", {"key_property": "transactions"}, "cannot be the key_property"),
        ("x", {"label": "Twin"}, "unique"),
        ("007", {"integer_keys": True}, "'007' is not"),
        ("9" * 20, {"integer_keys": True}, "64 bits"),
        ("x" * 9000, {}, "too long for a key"),
    ]
    for name, options, message in faults:
        with pytest.raises(tspmg.TspmgError, match=message):
            db.load(in_memory({name: [["item"]]}, [(name, name)]), **INTO | options)
    assert everything(cypher) == before
