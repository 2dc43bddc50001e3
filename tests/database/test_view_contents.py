"""Items from several properties, keys and times, and what bounds a read, against a real server."""

import time
from contextlib import ExitStack

import numpy as np
import pytest
from graph_contents import contents
from memory_hog import memory_held

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.describing import survey
from tspmg_neo4j.database.projecting import pages
from tspmg_neo4j.database.session.connection import ServerMemoryError, no_waiting_for_memory
from tspmg_neo4j.database.session.held_ids import ids_held
from tspmg_neo4j.graph import codec
from tspmg_neo4j.runtime import memory
from tspmg_neo4j.sampling.walks import draw

VIEW = {"node_labels": "V", "relationship_types": "E", "key_property": "id"}


@pytest.fixture
def chain(cypher):
    """Store a path whose vertices have these properties, written in Cypher, and the ids a, b and on."""

    def store(*properties):
        nodes = (f"(:V {{id: '{chr(97 + at)}', {own}}})" for at, own in enumerate(properties))
        cypher(f"CREATE {'-[:E]->'.join(nodes)}")

    return store


def column(graph, name):
    """Return the keys or times of the transactions, by their vertex and items."""
    table = graph.transactions
    values = table.keys.tolist() if name == "keys" else table.times.view("datetime64[us]").astype(str).tolist()
    owners, items = graph.names.take(graph.owners).to_pylist(), codec.encode(table).to_pylist()
    return {f"{owner} {own}": value for owner, own, value in zip(owners, items, values, strict=True)}


def test_several_properties_and_bands(db, chain):
    chain(
        "plan: 'pro', accepted: true, reputation: 99.5, tags: 'x|y'",
        "accepted: false, reputation: 100, tags: ['x|y']",
        "reputation: [1000, 0.0 / 0.0], tags: [1, 2]",
        "other: 1",
    )
    view = db.view(**VIEW, items_property=["plan", "accepted", "reputation", "tags"], bands={"reputation": [100, 1e3]})
    held = {
        "a": [["accepted=true", "plan=pro", "reputation<100", "tags=x", "tags=y"]],
        "b": [["100<=reputation<1000", "accepted=false", "tags=x|y"]],
        "c": [["reputation>=1000", "tags=1", "tags=2"]],
    }
    assert contents(view.project())[1] == held
    with view.walk_source(2, "sequences") as source:
        assert codec.to_lists(draw(source, 5, 1).transactions).to_pylist() == [own for (own,) in held.values()]
    assert view.missing_items(["plan=pro", "pro"]) == ["pro"]
    banded = db.view(**VIEW, items_property="reputation", bands={"reputation": [99.75]})
    assert banded.project().transactions.items.to_pylist() == ["reputation<99.75", "reputation>=99.75"]
    with pytest.raises(tspmg.TspmgError, match=r"must be a number.*'a' it is STRING"):
        db.view(**VIEW, items_property="plan", bands={"plan": [1]}).project()


def test_nan_is_no_item(db, chain):
    chain("x: 0.0 / 0.0", "x: [1.5, 0.0 / 0.0, 2.0]")
    own = db.cypher_view(
        edges="MATCH (a)-->(b) RETURN a.id AS source, b.id AS target",
        transactions="MATCH (n) RETURN n.id AS vertex, n.x AS items",
    )
    for view in (db.view(**VIEW, items_property="x"), own):
        assert contents(view.project())[1] == {"a": [[]], "b": [["1.5", "2"]]}


def test_strings_are_never_taken_for_more_or_fewer(db, chain):
    chain("transactions: ['a\\u001eb', '']", "transactions: ['']", "transactions: [n IN range(1, 70) | 'x']")
    assert contents(db.view(**VIEW).project())[1] == {"a": [[], ["a\x1eb"]], "b": [[]], "c": [["x"]] * 70}


def test_times_of_every_type(db, chain, cypher):
    times = {
        "date('1969-05-06')": "1969-05-06T00:00:00.000000",
        "datetime('2020-01-01T01:00:00.000005+02:00')": "2019-12-31T23:00:00.000005",
        "localdatetime('1960-01-01T01:02:03.5')": "1960-01-01T01:02:03.500000",
        "1999": "1999-01-01T00:00:00.000000",
        "'2001-02-03T04:05:06Z'": "2001-02-03T04:05:06.000000",
        "[date('2002-02-02')]": "2002-02-02T00:00:00.000000",
        "null": "NaT",
    }
    chain(*(f"x: 'x', at: {value}" for value in times))
    view = db.view(**VIEW, items_property="x", time_property="at")
    assert [*column(view.project(), "times").values()] == [*times.values()]
    for value, message in (("true", "'a' it is BOOLEAN"), ("[2001, 2002]", "LIST<INTEGER> of 2"), ("17", "'17' in")):
        cypher(f"MATCH (n {{id: 'a'}}) SET n.at = {value}")
        with pytest.raises(tspmg.TspmgError, match=message) as raised:
            view.project()
        assert "'" not in str(raised.value.anonymous)
    cypher("MATCH (n) SET n.at = 86400000")
    stamped = db.view(**VIEW, items_property="x", time_property="at", time_format="unix_milliseconds")
    assert column(stamped.project(), "times")["a x"].startswith("1970-01-02T00")


def test_a_plain_view_reads_the_keys_and_times_beside_its_transactions(db, chain, cypher):
    chain(
        "transactions: ['x', 'y'], transactionKeys: ['k', ''], transactionTimes: ['2020-01-01T00:00Z', ''], at: 2001",
        "transactions: ['y', 'x'], transactionKeys: ['', 'k']",
        "transactions: ['z']",
    )
    view = db.view(**VIEW)
    graph = view.project()
    assert column(graph, "keys") == {"a x": 0, "a y": -1, "b y": -1, "b x": 0, "c z": -1}
    assert [time[:4] for time in column(graph, "times").values()] == ["2020", "NaT", "NaT", "NaT", "NaT"]
    once = column(db.view(**VIEW, time_property="at").project(), "times")
    assert [time[:4] for time in once.values()] == ["2001", "2001", "NaT", "NaT", "NaT"]
    assert tspmg.mine(view, 1, method="sample", distinct_transactions=True, samples=20_000).total == pytest.approx(
        5, 0.05
    )
    cypher("MATCH (n {id: 'b'}) SET n.transactions = n.transactions + 'new'")
    with pytest.raises(tspmg.TspmgError, match=r'"transactionKeys" must be .* one for each transaction.* \'b\''):
        view.project()


def test_keys_and_times_come_back_from_a_load(db):
    rows = {
        "vertex": [1, 1, 2],
        "items": ["x", "y", "x"],
        "transaction_key": [7, None, 7],
        "at": ["2020", None, "1960"],
    }
    graph = tspmg.Graph.from_frames({"source": [1], "target": [2]}, rows, time_column="at")
    db.load(graph, label="V", relationship_type="E")
    assert db.view(**VIEW).project().equals(graph)


@pytest.mark.parametrize(
    ("form", "pairs"),
    [({"items_property": "tags"}, 1), ({"transactions_property": "lines"}, 2), ({"text_property": "body"}, 3)],
)
def test_a_transaction_is_known_by_its_node_and_its_index(db, cypher, form, pairs):
    cypher("""
        CREATE (a:V {id: 'a'})-[:E]->(b:V {id: 'b'}), (a)-[:WROTE]->(both:Paper)<-[:WROTE]-(b), (b)-[:WROTE]->(:Paper)
        WITH 1 AS _ MATCH (p:Paper)
        SET p.tags = 'x', p.lines = ['x', 'x'], p.body = ['Holes radiate. Holes radiate.', 'Holes radiate.'],
            p.year = 2020
    """)
    view = db.view(**VIEW, transactions_via="WROTE", text_items="words", time_property="year", **form)
    assert len(view.project().transactions.times) == 3 * pairs
    for method in ("exact", "sample"):
        result = tspmg.mine(view, 1, method=method, distinct_transactions=True, samples=20_000, random_seed=1)
        assert result.total == pytest.approx(pairs * 2 * pairs - pairs, rel=0.03)


def test_no_id_is_reused_while_ids_are_held(db, cypher):
    def replaced(seconds):
        """Delete and make nodes until an id comes back, and tell whether one did."""
        seen, deadline = set(), time.monotonic() + seconds
        while time.monotonic() < deadline:
            ids = {row["id"] for row in cypher("UNWIND range(1, 500) AS _ CREATE (n:V) RETURN elementId(n) AS id")}
            cypher("MATCH (n:V) DELETE n")
            if ids & seen:
                return True
            seen |= ids
        return False

    started = time.monotonic()
    assert replaced(30)
    with ids_held(db.connection):
        assert not replaced(max(2.2, 2 * (time.monotonic() - started)))


@pytest.mark.parametrize("cut", [False, True])
def test_a_projection_holds_the_ids_to_its_end(db, chain, cypher, monkeypatch, cut):
    chain("transactions: ['x']", "transactions: ['y']")
    cells_of, holding = pages.cells_of, []

    def meanwhile(*answer):
        holding.extend(
            cypher("SHOW TRANSACTIONS YIELD transactionId AS id, currentQuery WHERE currentQuery = '' RETURN id")
        )
        if cut:
            cypher("TERMINATE TRANSACTIONS $ids", ids=[row["id"] for row in holding])
        return cells_of(*answer)

    monkeypatch.setattr(pages, "cells_of", meanwhile)
    view = db.view(node_labels="V", relationship_types="E")
    if cut:
        with pytest.raises(tspmg.TspmgError, match="terminated"):
            view.project()
    else:
        assert view.project().read.edges == 1
    assert holding


def test_memory_that_another_client_takes_during_a_read_does_not_end_it(db, driver):
    with ExitStack() as hog, ids_held(db.connection):
        hog.enter_context(memory_held(driver, 5))
        with no_waiting_for_memory(), pytest.raises(ServerMemoryError):
            db.connection.read("UNWIND range(1, 500000) AS n RETURN size(collect(toString(n)))")


def test_what_is_read_decides_whether_a_view_fits_the_client(db, cypher, monkeypatch):
    cypher("""
        UNWIND range(1, 3000) AS n CREATE (:V {id: n, transactions: ['x']})-[:E]->(:V {id: -n, transactions: ['y']})
    """)
    edges = "MATCH (a)-[:E]->(b) RETURN a.id AS source, b.id AS target"
    # The planner expects billions of rows of the first, and ten of the second.
    few = "MATCH (n:V) WITH n UNWIND [1] AS a UNWIND [a] AS b" + "".join(
        f" UNWIND n.transactions AS t{n}" for n in range(7)
    )
    many = "UNWIND range(1, $rows) AS n RETURN n AS vertex, 'a transaction of some length, number ' + n AS items"
    monkeypatch.setattr(memory, "available_bytes", lambda: 20_000_000)
    small = db.cypher_view(edges=edges, transactions=f"{few} RETURN n.id AS vertex, t0 AS items")
    assert tspmg.mine(small, 1).total == 3000
    with pytest.raises(tspmg.TooLargeError, match=r"does not fit the client's memory.*Narrow the view\.$"):
        tspmg.mine(db.cypher_view(edges=edges, transactions=many, parameters={"rows": 200_000}), 1)
    # One vertex that a guess would most likely miss.
    cypher("MATCH (n:V {id: 7}) SET n.transactions = [n IN range(1, 300000) | 'a transaction of some length ' + n]")
    with pytest.raises(tspmg.TooLargeError, match='method="sample"'):
        tspmg.mine(db.view(**VIEW), 1)


def test_large_values_are_read_in_batches_that_the_server_can_hold(db, cypher):
    """One page of them has more bytes than the test server allows all its transactions."""
    cypher(
        "CREATE (large {tags: $text}) WITH large UNWIND range(1, 2000) AS n"
        " CREATE (large)<-[:HAS]-(:V {id: n})-[:E]->(:V {id: -n})-[:HAS]->(large)",
        text="x" * 70_000,
    )
    view = db.view(**VIEW, transactions_via="HAS", items_property="tags")
    for method in ("exact", "sample"):
        assert tspmg.mine(view, 1, method=method, samples=20_000).total == 2000


def test_inspect_scales_a_sample_up(db, cypher, monkeypatch):
    monkeypatch.setattr(survey, "SAMPLE", 50)
    cypher(
        "UNWIND range(1, 200) AS n CREATE (:V {tags: ['a', toString(n % 3)], code: 'c' + n})-[:E]->(:V {tags: ['b']})"
    )
    found = db.inspect()
    assert found.relationships == [{"type": "E", "source": "V", "target": "V", "relationships": 200}]
    counts = {row["property"]: (row["count"], row["holds"]) for row in found.properties}
    assert counts["tags"] == (400, "items")
    assert np.isclose(counts["code"][0], 200, rtol=1)


def test_own_queries_may_be_in_any_version_that_the_server_has(db, chain, neo4j_version):
    chain("x: 'x'", "x: 'y'")
    later = "MATCH (n:V) LET items = n.x RETURN n.id AS vertex, items"
    edges = "// mine\ncypher 5 runtime=slotted MATCH (a)-->(b) RETURN a.id AS source, b.id AS target"
    for query, refusal in ((later, "Invalid input 'LET'"), (f"CYPHER 25 {later}", "25")):
        view = db.cypher_view(edges=edges, transactions=query)
        if neo4j_version.startswith("5."):
            with pytest.raises(tspmg.TspmgError, match=refusal):
                view.project()
        else:
            assert contents(view.project()) == ([("a", "b")], {"a": [["x"]], "b": [["y"]]})


def test_the_rules_for_cells_are_those_of_frames(db, chain):
    chain(
        "x: 'A; b', y: ['a; b'], z: \"['a', 'b']\", tags: '<a><b>', forms: ['cafe\u0301\xa0noir']",
        "x: 'a; c', y: ['a; c'], z: 'a', tags: '<a><c>', forms: 'café noir'",
    )

    def views(name, **options):
        edges = "MATCH (a)-->(b) RETURN a.id AS source, b.id AS target"
        own = db.cypher_view(edges=edges, transactions=f"MATCH (n) RETURN n.id AS vertex, n.{name} AS items", **options)
        return db.view(**VIEW, items_property=name, **options), own

    for view in views("x"):
        with pytest.raises(tspmg.TspmgError, match='Set separator=";"'):
            view.project()
    for name, options, items in [
        ("x", {"separator": ";", "fold_case": True, "synonyms": {"c": "b"}}, ["a", "b"]),
        ("y", {}, ["a; b", "a; c"]),
        ("z", {}, ["a", "b"]),
        ("tags", {"separator": "><"}, ["a", "b", "c"]),
        ("forms", {}, ["café noir"]),
    ]:
        assert [view.project().transactions.items.to_pylist() for view in views(name, **options)] == [items] * 2


def test_text_in_a_view_takes_a_language_stop_words_and_synonyms(db, chain, tmp_path):
    chain("x: 'Wir arbeiten mit dem Netz und mit der Maschine.'", "x: 'Die Netze und das Netz.'")
    (tmp_path / "synonyms").write_text("netze,netz\n")
    text = VIEW | {"text_property": "x", "text_items": "words"}
    view = db.view(**text, language="de", stop_words="arbeiten", synonyms=tmp_path / "synonyms")
    assert contents(view.project())[1] == {"a": [["maschine", "netz"]], "b": [["netz"]]}
    with pytest.raises(tspmg.TspmgError, match='not in the language "en"'):
        db.view(**text).project()


def test_inspect_finds_the_separator(db, chain):
    chain("x: 'a; b'", "x: 'a; c'", "x: 'b; c'")
    assert db.inspect().view == {"node_labels": "V", "relationship_types": "E", "items_property": "x", "separator": ";"}
