"""One graph, stored in each form that a view can read, against a real server."""

import json
import threading

import numpy as np
import pyarrow as pa
import pytest
from graph_contents import contents
from neo4j import Transaction
from papers import EDGES, PAPERS, SEVERAL, SINGLE, in_memory

import tspmg_neo4j as tspmg
from tspmg_neo4j.answers import ReadReport
from tspmg_neo4j.database.projecting import pages
from tspmg_neo4j.database.session.connection import ServerMemoryError

EACH = "UNWIND own AS items"
TAGS = "UNWIND items AS item MERGE (tag:Tag {name: item})"
TEXT = "substring(reduce(text = '', item IN items | text + %r + item), 1)"
# name → (the transactions, Cypher that stores `own` on `p`, the view's options)
FORMS = {
    "plain": (SEVERAL, f"SET p.transactions = [items IN own | {TEXT % '|'}]", {}),
    "separator": (
        SEVERAL,
        f"SET p.lines = [items IN own | {TEXT % ';'}]",
        {"transactions_property": "lines", "separator": ";"},
    ),
    "json": (SEVERAL, "SET p.transactions = $json[p.id]", {}),
    "flat list": (SINGLE, "SET p.keywords = own[0]", {"items_property": "keywords"}),
    "string": (SINGLE, f"{EACH} SET p.tags = {TEXT % ','}", {"items_property": "tags", "separator": ","}),
    "numbers": (SINGLE, "SET p.codes = toIntegerList(own[0])", {"items_property": "codes"}),
    "mixed": (
        SINGLE,
        f"{EACH} SET p.codes = CASE p.id WHEN 'a' THEN {TEXT % '|'} WHEN 'b' THEN 1 WHEN 'c' THEN toFloatList(items)"
        " WHEN 'd' THEN toIntegerList(items) ELSE items END",
        {"items_property": "codes"},
    ),
    "transaction nodes": (
        SEVERAL,
        f"{EACH} CREATE (p)-[:POSTED]->(:Post {{tags: CASE WHEN items <> [] THEN items END}})",
        {"transactions_via": "POSTED", "items_property": "tags"},
    ),
    "transaction and item nodes": (
        SEVERAL,
        f"{EACH} CREATE (p)-[:POSTED]->(post:Post) WITH * {TAGS} CREATE (post)-[:TAGGED]->(tag)",
        {"transactions_via": "POSTED", "items_via": "TAGGED", "items_property": "name"},
    ),
    "item nodes": (
        SINGLE,
        f"{EACH} UNWIND toIntegerList(items) AS item MERGE (tag:Tag {{name: item}}) CREATE (p)-[:HAS]->(tag)",
        {"items_via": "HAS", "items_property": "name"},
    ),
    "relationships": (
        SEVERAL,
        f"{EACH} CREATE (p)-[:FLIGHT {{about: items}}]->(:Airport)",
        {"transactions_on": "FLIGHT", "items_property": "about"},
    ),
    "own queries": (SEVERAL, f"{EACH} CREATE (p)-[:POSTED]->(:Post {{tags: items}})", None),
}
OWN_QUERIES = {
    "edges": "MATCH (a:Paper)-[:CITES]->(b) RETURN a.id AS source, b.id AS target;",
    "transactions": "MATCH (p:Paper)-->(post:Post) RETURN p.id AS vertex, post.tags AS items // the posts",
}


def test_text_is_read_from_vertices_or_their_neighbours(db, cypher):
    cypher("""
        CREATE (a:Paper {id: 'a', abstract: 'Holes radiate. Horizons shrink.'})-[:CITES]->
               (b:Paper {id: 'b', abstract: ['Entropy grows.']})-[:CITES]->(:Paper {id: 'c'}),
               (a)-[:POSTED]->(:Post {body: 'Holes radiate.'}), (a)-[:POSTED]->(:Post {body: 'Horizons shrink.'}),
               (b)-[:POSTED]->(:Post {body: 'Entropy grows.'}), (b)-[:POSTED]->(:Post)
    """)
    texts = pa.table({"vertex": ["a", "b"], "text": ["Holes radiate. Horizons shrink.", "Entropy grows."]})
    edges = pa.table({"source": ["a"], "target": ["b"]})
    expected = tspmg.Graph.from_frames(edges, tspmg.text_transactions(texts, items="words"))
    assert expected.sizes(0)[0].tolist() == [2, 1]
    for form in ({"text_property": "abstract"}, {"text_property": "body", "transactions_via": "POSTED"}):
        view = db.view(**PAPERS, **form, key_property="id", text_items="words")
        assert contents(view.project()) == contents(expected)
        assert tspmg.mine(view, length=1, method="sample", samples=100).total == 2


@pytest.fixture
def store(db, cypher):
    """Store the graph in one of `FORMS`, and return its view."""

    def store(form="plain", edges=EDGES, **more):
        transactions, setting, options = FORMS[form]
        cypher("CREATE CONSTRAINT FOR (p:Paper) REQUIRE p.id IS UNIQUE")
        cypher(
            f"UNWIND $ids AS id CREATE (p:Paper {{id: id}}) WITH p, $own[id] AS own {setting}",
            ids=sorted(transactions, reverse=True),
            own=transactions,
            json={vertex: [json.dumps(items) for items in own] for vertex, own in transactions.items()},
        )
        cypher("UNWIND $e AS e MATCH (a:Paper {id: e[0]}), (b:Paper {id: e[1]}) CREATE (a)-[:CITES]->(b)", e=edges)
        return db.cypher_view(**OWN_QUERIES) if options is None else db.view(**PAPERS | options | more)

    return store


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_one_graph_with_one_answer_by_every_method(store, form, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_NODES", 2)
    view, expected = store(form), in_memory(FORMS[form][0])
    graph = view.project()
    assert contents(graph) == contents(expected)
    assert graph.names.to_pylist() == list("abcde")
    assert graph.read == expected.read
    assert view.missing_items(["3", "4", "1"]) == ["4"]
    assert (view.memory_needed() > 0) == (form != "own queries")

    truth = tspmg.mine(expected, length=2, k=1000, method="baseline")
    for method in ("auto", "exact", "baseline"):
        result = tspmg.mine(view, length=2, k=1000, method=method)
        assert (result.rows, result.total) == (truth.rows, truth.total)
    sampled = tspmg.mine(view, length=2, k=1000, method="sample", samples=40_000, random_seed=1)
    frequencies = {row["pattern"]: row["frequency"] for row in truth.rows}
    assert {row["pattern"]: row["frequency"] for row in sampled.rows} == pytest.approx(frequencies, abs=0.015)


@pytest.mark.parametrize("orientation", ["NATURAL", "REVERSE", "UNDIRECTED"])
def test_orientation_and_the_read_report(store, orientation):
    view = store(edges=[*EDGES, ("a", "a"), ("a", "b"), ("a", "b")], orientation=orientation)
    backwards = [edge[::-1] for edge in EDGES]
    expected = in_memory(
        SEVERAL, {"NATURAL": EDGES, "REVERSE": backwards, "UNDIRECTED": EDGES + backwards}[orientation]
    )
    graph = view.project()
    assert contents(graph) == contents(expected)
    assert graph.read == ReadReport(5, 10 if orientation == "UNDIRECTED" else 7, 10, 3, 1, 2, 1)


def test_labels_that_share_keys_stay_apart(db, cypher):
    for label in ("Paper", "Book"):
        cypher(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE")
    cypher("""
        CREATE (p:Paper {id: 1, transactions: ['p']})-[:CITES]->(b:Book {id: 2, transactions: ['b']})-[:QUOTES]->(p),
               (p)-[:CITES]->(:Film {id: 2, transactions: ['f']}), (p)-[:LIKES]->(b)
    """)
    view = db.view(node_labels=["Paper", "Book"], relationship_types=["CITES", "QUOTES"])
    assert contents(view.project()) == ([("1", "2"), ("2", "1")], {"1": [["p"]], "2": [["b"]]})
    cypher("MATCH (b:Book) SET b.id = 1")
    assert contents(view.project())[1] == {"Paper:1": [["p"]], "Book:1": [["b"]]}


def test_a_vertex_without_a_key_is_named_by_its_element_id(store, cypher):
    view = store()
    [row] = cypher("MATCH (p:Paper {id: 'a'}) REMOVE p.id RETURN elementId(p) AS id")
    edges, transactions = contents(view.project())
    assert transactions[row["id"]] == sorted(SEVERAL["a"])
    assert ("c", row["id"]) in edges


def test_own_nodes_are_never_part_of_a_view(store, cypher):
    view = store("item nodes")
    cypher("MATCH (p:Paper {id: 'a'}) CREATE (p)-[:HAS]->(item:TspmgItem {name: 'x'})<-[:HAS]-(:Paper:TspmgRun)")
    assert view.project().read == in_memory(SINGLE).read


@pytest.mark.parametrize("name", ["two words", "back`tick", "Société", "`) DETACH DELETE n //", "a\n{{key}} $x"])
def test_awkward_names(db, name):
    db.load(in_memory(SEVERAL), label=name, relationship_type=name, key_property=name)
    view = db.view(node_labels=name, relationship_types=name)
    assert contents(view.project()) == contents(in_memory(SEVERAL))


def test_faults_in_a_view_are_named(store, db, cypher):
    store("transaction and item nodes")
    cypher("MATCH (p:Paper) SET p.transactions = ['x'], p.kind = 'same', p.day = date(), p.codes = [1], p.title = 'x'")
    via = {"transactions_via": "POSTED", "items_property": "name"}
    faults = [
        ({"node_labels": "paper"}, 'No node has the label "paper". Did you mean "Paper"?'),
        ({"node_labels": "TspmgRun"}, "kept for runs and jobs"),
        ({"node_labels": "a\\u0060"}, "backslash"),
        ({"relationship_types": ["CITES", "CITE"]}, 'the type "CITE". Did you mean "CITES"?'),
        ({"key_property": "ID"}, 'No "Paper" node has the property "ID". Did you mean "id"'),
        ({"key_property": "kind"}, "6 nodes have 'same' as their \"kind\""),
        ({"transactions_property": "transaction"}, 'Did you mean "transactions"?'),
        ({"transactions_property": "title"}, "it is STRING. If it is a single transaction, name it as items_property"),
        ({"transactions_property": "codes"}, "it is LIST<INTEGER>"),
        ({"items_property": "day"}, "it is DATE"),
        ({"text_property": "codes"}, "it is LIST<INTEGER>"),
        ({"items_property": "a", "transactions_property": "b"}, "not both"),
        ({"transactions_via": "POSTED"}, "needs items_property"),
        (via | {"transactions_via": "POST"}, 'Did you mean "POSTED"?'),
        (via | {"transactions_via": "TAGGED"}, 'No "Paper" node has an outgoing "TAGGED" relationship'),
        (via | {"items_via": "TAGGED", "items_property": "names"}, 'has the property "names". Did you mean "name"?'),
    ]
    for options, message in faults:
        with pytest.raises(tspmg.TspmgError) as raised:
            db.view(**PAPERS | options).project()
        assert message in str(raised.value)
        assert "\n" not in str(raised.value)


def test_one_value_of_the_wrong_type_stops_sampling_before_it_writes(store, cypher):
    view = store()
    cypher("MATCH (p:Paper {id: 'd'}) SET p.transactions = 7")
    with pytest.raises(tspmg.TspmgError, match="at the vertex 'd' it is INTEGER"):
        tspmg.mine(view, length=1, method="sample")
    assert cypher("MATCH (n) UNWIND keys(n) AS key RETURN DISTINCT key ORDER BY key") == [
        {"key": "id"},
        {"key": "transactions"},
    ]


def test_a_graph_without_edges_can_be_viewed(db):
    db.load(in_memory(SEVERAL, [("a", "a")]), label="Paper", relationship_type="CITES")
    assert db.view(**PAPERS).project().read == ReadReport(5, 0, 10, 3)


def test_own_queries_filter_and_derive(db, cypher):
    cypher("""
        CREATE (a:Author {id: 1})-[:WROTE]->(p:Paper {year: 2021, tags: 'x|y'})<-[:WROTE]-(b:Author {id: 2.0}),
               (b)-[:WROTE]->(:Paper {year: 2019, tags: 'old'})<-[:WROTE]-(:Author {id: 3}),
               (a)-[:WROTE]->(:Paper {year: 2022, tags: ['x|y']})
    """)
    view = db.cypher_view(
        edges="MATCH (a)-->(p WHERE p.year >= $since)<--(b) RETURN a.id AS source, b.id AS target",
        transactions="MATCH (a)-->(p WHERE p.year >= $since) RETURN a.id AS vertex, p.tags AS items",
        parameters={"since": 2020},
    )
    assert contents(view.project()) == ([("1", "2"), ("2", "1")], {"1": [["x", "y"], ["x|y"]], "2": [["x", "y"]]})


@pytest.mark.parametrize("form", ["plain", "own queries"])
def test_what_does_not_fit_the_servers_heap_is_read_in_smaller_pieces(store, db, monkeypatch, form):
    """The server is real, and only its refusal of the large queries is staged."""
    view, run, refused = store(form), Transaction.run, []

    def run_if_small(tx, query, parameters=None):
        if "collect(owner) AS owners, collect(columns)" in query or len((parameters or {}).get("ids", ())) > 2:
            refused.append(query)
            raise ServerMemoryError("out of memory")
        return run(tx, query, parameters)

    monkeypatch.setattr(Transaction, "run", run_if_small)
    assert contents(view.project()) == contents(in_memory(SEVERAL))
    assert refused


def test_faults_in_own_queries_are_named(store, db, cypher):
    store("own queries")
    faults = [
        ({"edges": "MATCH (a) DETACH DELETE a RETURN 1 AS source, 2 AS target"}, "may only read"),
        ({"edges": "MATCH (a)-->(b) RETURN a.id, b.id"}, "must return source and target"),
        ({"edges": "MATCH (a RETURN"}, "The edges query cannot be run"),
        ({"edges": "RETURN $x AS source, 1 AS target"}, "parameter"),
        ({"edges": "MATCH (a)-->(b) RETURN a.idd AS source, b.id AS target"}, "source that is null"),
        ({"edges": "MATCH (a:Paper)-[:CITES]->(b) RETURN a.id AS source, b AS target"}, "neither text nor a number"),
        ({"transactions": "MATCH (p:Paper) RETURN p.id AS vertex, p.tag AS items"}, "spelt right"),
        ({"transactions": "MATCH (p:Paper) RETURN p.id AS vertex, {a: 1} AS items"}, "not a list"),
        ({"transactions": "MATCH (p:Papers) RETURN p.id AS vertex, 'x' AS items"}, "Papers"),
        ({"edges": "RETURN 1 AS source, 2 AS target", "transactions": "RETURN '1.0' AS vertex, 1 AS items"}, "ways"),
        ({"parameters": {"x": object()}}, "cannot be sent"),
    ]
    for changes, message in faults:
        with pytest.raises(tspmg.TspmgError, match=message):
            db.cypher_view(**OWN_QUERIES | changes).project()
    assert cypher("MATCH (p:Paper) RETURN count(p) AS papers") == [{"papers": 6}]


@pytest.mark.parametrize(
    "form", ["plain", "flat list", "transaction nodes", "transaction and item nodes", "item nodes"]
)
def test_inspect_suggests_the_view(store, db, form):
    store(form)
    found = db.inspect()
    assert found.view == PAPERS | FORMS[form][2]
    assert {"label": "Paper", "nodes": 6, "key": "id"} in found.labels
    assert {"type": "CITES", "source": "Paper", "target": "Paper", "relationships": 8} in found.relationships
    assert {"owner": "(:Paper)", "property": "id", "type": "STRING", "count": 6, "holds": "key"} in found.properties


def test_a_writer_never_makes_one_node_take_anothers_data(db, cypher, monkeypatch):
    """Node i always has the item i and edges to i + 1 and i + 2, while nodes are deleted and made again."""
    monkeypatch.setattr(pages, "PAGE_NODES", 20)
    make = """
        UNWIND $ids AS id CREATE (:Paper {id: id, transactions: [toString(id)]})
        WITH count(*) AS made UNWIND $ids AS id UNWIND [[id, id + 1], [id, id + 2], [id - 1, id]] AS edge
        MATCH (a:Paper {id: edge[0]}), (b:Paper {id: edge[1]}) MERGE (a)-[:CITES]->(b)
    """
    cypher("CREATE CONSTRAINT FOR (p:Paper) REQUIRE p.id IS UNIQUE")
    cypher(make, ids=list(range(400)))
    stop, rounds = threading.Event(), []

    def churn():
        rng = np.random.default_rng(0)
        while not stop.is_set():
            ids = rng.choice(300, 60, replace=False).tolist()
            cypher("MATCH (p:Paper) WHERE p.id IN $ids DETACH DELETE p", ids=ids)
            cypher(make, ids=ids)
            rounds.append(ids)

    writer = threading.Thread(target=churn)
    writer.start()
    try:
        while len(rounds) < 40 and writer.is_alive():
            edges, transactions = contents(db.view(**PAPERS).project())
            assert all(own == [[name]] for name, own in transactions.items())
            assert all(int(target) - int(source) in (1, 2) for source, target in edges)
            assert {(str(at), str(at + 1)) for at in range(300, 399)} <= set(edges)
    finally:
        stop.set()
        writer.join()
    assert len(rounds) >= 40


def test_ids_that_go_to_other_nodes_between_listing_and_reading(store, cypher, monkeypatch):
    """The worst that reuse can do, made certain: every listed id now stands for another node, or is listed twice."""
    from tspmg_neo4j.database.projecting import projection

    view = store()
    stranger = cypher("CREATE (n:Film {id: 'b', transactions: ['film']}) RETURN elementId(n) AS id")[0]["id"]
    ids = pages.element_ids(view.layout())
    monkeypatch.setattr(projection, "element_ids", lambda layout: [stranger, *ids[::-1], *ids[:3]])
    graph = view.project()
    assert contents(graph) == contents(in_memory(SEVERAL))
    assert graph.read == in_memory(SEVERAL).read
