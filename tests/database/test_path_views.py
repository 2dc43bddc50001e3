"""Views of graphs with several kinds of node, against a real server."""

import itertools
import json
import random
import re
from collections import Counter

import pytest
from graph_contents import contents
from naive import Naive
from physics_qa import HELPS

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits
from tspmg_neo4j.database.projecting import lookup, pages
from tspmg_neo4j.graph import codec

SITE = """
    CREATE (ann:User {name: 'ann', reputation: 5})-[:ASKED]->(q1:Question {id: 1, created: date('2020-01-01')}),
           (bob:User {name: 'bob', reputation: 500})-[:ASKED]->(q2:Question {id: 2, created: date('2021-01-01')}),
           (bob)-[:PROVIDED]->(:Answer {score: 3})-[:ANSWERED]->(q1),
           (cy:User {name: 'cy'})-[:PROVIDED]->(:Answer {score: 0})-[:ANSWERED]->(q2),
           (q1)-[:TAGGED]->(light:Tag {name: 'light'})<-[:TAGGED]-(q2)-[:TAGGED]->(:Tag {name: 'a|b'})
"""
TAGS = {"items_via": "TAGGED", "items_property": "name"}
ASKS = {"transactions_via": "ASKED", **TAGS}
HOP = "-[:PROVIDED]->()-[:ANSWERED]->()<-[:ASKED]-"


@pytest.fixture
def site(db, cypher):
    for label, key in (("User", "name"), ("Question", "id"), ("Tag", "name")):
        cypher(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.{key} IS UNIQUE")
    cypher(SITE)


def random_graph(cypher, rng):
    """Nodes of three kinds, some of two, whose keys collide across kinds. There are loops and repeats."""
    cypher("MATCH (n) DETACH DELETE n")
    for labels, count in (("A", 5), ("B", 4), ("C", 4), ("A:B", rng.randrange(2))):
        rows = [
            {"id": at + 9 * len(labels), "size": rng.randrange(4), "tags": rng.sample("xyz", rng.randrange(1, 3))}
            for at in range(count)
        ]
        cypher(f"UNWIND $rows AS row CREATE (n:{labels}) SET n = row", rows=[*rows, {"id": -len(labels), "size": 1}])
    nodes = [row["id"] for row in cypher("MATCH (n) RETURN elementId(n) AS id ORDER BY labels(n), n.id")]
    for kind in "RS":
        cypher(
            "UNWIND $rows AS row MATCH (a) WHERE elementId(a) = row[0] MATCH (b) WHERE elementId(b) = row[1]"
            f" CREATE (a)-[:{kind} {{weight: row[2]}}]->(b)",
            rows=[[*rng.choices(nodes, k=2), rng.randrange(3)] for _ in range(22)],
        )


def random_fragment(rng, name, most):
    steps = []
    for at in range(rng.randint(1, most)):
        types, where = (
            rng.choice([":R", ":S", ":R|S", ""]),
            rng.choice(["", "", f" WHERE {name}r{at}.weight >= $least"]),
        )
        arrow = rng.choice(["-[{}]->", "<-[{}]-", "-[{}]-"]).format(f"{name}r{at}{types}{where}")
        steps += [arrow, rng.choice(["()", "()", "(:B|C)", f"({name}n{at} WHERE {name}n{at}.size < 3)"])]
    return "".join(steps[:-1])


def by_the_definitions(cypher, nodes, hops, vias):
    """Let the server match each hop and fragment as Cypher does, and list every sequence with its holders."""

    def rows(match, columns):
        return [tuple(row.values()) for row in cypher(f"MATCH {match} RETURN {columns}", least=1)]

    held = []
    for at, (node, via) in enumerate(zip(nodes, vias, strict=True)):
        match = f"{node}{via}(t)" if via else f"{node} WHERE p{at}.tags IS NOT NULL WITH p{at}, p{at} AS t"
        held.append({})
        for vertex, *holder in rows(match, f"elementId(p{at}) AS vertex, elementId(t), coalesce(t.tags, [])"):
            held[-1].setdefault(vertex, []).append(holder)
    paths = [(vertex,) for vertex in held[0]]
    for at, hop in enumerate(hops):
        edges = {*rows(nodes[at] + hop + nodes[at + 1], f"elementId(p{at}), elementId(p{at + 1})")}
        paths = [
            (*path, v) for path in paths for u, v in edges if u == path[-1] and v not in path and v in held[at + 1]
        ]
    return [each for path in paths for each in itertools.product(*(own[v] for own, v in zip(held, path, strict=True)))]


@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_random_paths_agree_with_the_definitions(db, cypher, length, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_NODES", 7)
    rng, answered = random.Random(length), 0
    for label in "ABC":
        cypher(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE")
    while answered < 2:
        random_graph(cypher, rng)
        kinds = [rng.choice([":A", ":A", ":B", ":A|C", "", f":A WHERE p{at}.size > 0"]) for at in range(length + 1)]
        nodes = [f"(p{at}{kind})" for at, kind in enumerate(kinds)]
        hops = [random_fragment(rng, f"h{at}", 4 if length == 1 else 2) for at in range(length)]
        vias = [rng.choice([None] * length + [random_fragment(rng, "v", 3 if length == 1 else 1)] * 2) for _ in nodes]
        view = db.path_view(
            "".join(node + hop for node, hop in zip(nodes, [*hops, ""], strict=True)),
            {f"p{at}": {"transactions_via": via, "items_property": "tags"} for at, via in enumerate(vias)},
            parameters={"least": 1},
        )
        sequences = by_the_definitions(cypher, nodes, hops, vias)
        try:
            graph = view.project()
        except tspmg.TspmgError:
            assert not sequences, view
            continue
        for distinct in (False, True):
            kept = [each for each in sequences if not distinct or len({holder for holder, _ in each}) == len(each)]
            weights = Counter(tuple(frozenset(tags) for _, tags in each) for each in kept)
            truth, rules = Naive.of_sequences(weights, length), {"distinct_transactions": True} if distinct else {}
            result = tspmg.mine(graph, k=50, **rules)
            assert [(row["pattern"], row["support"]) for row in result.rows] == [
                (pattern, truth.supports[pattern]) for pattern in truth.top(50)
            ], view
            assert result.total == len(kept), view
        if result.rows:
            answered += 1
            for row in tspmg.mine(view, k=5, method="sample", samples=20_000, random_seed=1, **rules).rows:
                assert row["frequency"] == pytest.approx(float(truth.frequency(row["pattern"])), abs=0.02)


def test_an_edge_pattern_repeats_at_any_length(db, site):
    knows = {"node_labels": "User", "transactions_via": "-[:ASKED|PROVIDED]->", "items_property": ["score", "id"]}
    view = db.view(edge_pattern=HOP, **knows)
    held = {"ann": [["id=1"]], "bob": [["id=2"], ["score=3"]], "cy": [["score=0"]]}
    assert contents(view.project()) == ([("bob", "ann"), ("cy", "bob")], held)
    assert tspmg.mine(view, 2).total == tspmg.mine(view, 2, method="sample", samples=1000).total == 2
    assert contents(db.view(edge_pattern=HOP, orientation="REVERSE", **knows).project())[0][0] == ("ann", "bob")
    rich = db.view(edge_pattern=HOP + "(u WHERE u.reputation > $least)", parameters={"least": 9}, **knows)
    assert contents(rich.project())[0] == [("cy", "bob")]


def test_items_may_lie_several_relationships_away(db, site):
    via = "-[:PROVIDED]->()-[:ANSWERED]->(q WHERE q.created < date('2022-01-01'))-[:TAGGED]->(:Tag)"
    view = db.view(node_labels="User", edge_pattern=HOP, items_via=via, items_property="name")
    assert contents(view.project()) == ([("cy", "bob")], {"bob": [["light"]], "cy": [["a|b", "light"]]})


def test_own_nodes_are_never_passed_through(db, site, cypher):
    views = [
        db.view(
            node_labels="User", edge_pattern="--()--()--", transactions_via="--", items_via="--", items_property="name"
        ),
        db.path_view("(a:User)--(b)", {"a": {"transactions_on": "ASKED", "items_property": "x"}, "b": TAGS}),
    ]
    cypher("MATCH ()-[r:ASKED]->() SET r.x = 'x'")
    before = [view.project() for view in views]
    cypher("""
        CREATE (p:TspmgPattern:Question {name: 'own'})-[:HAS_ITEM]->(i:TspmgItem:User {name: 'item'})
        WITH p, i MATCH (n:User|Question|Tag) WHERE NOT n IN [p, i]
        CREATE (p)-[:CARRIED_BY]->(n), (i)-[:STANDS_FOR]->(n), (n)-[:ASKED {x: 'own'}]->(p), (n)-[:TAGGED]->(i)
    """)
    for view, graph in zip(views, before, strict=True):
        assert view.project().equals(graph)
        assert view.project().read == graph.read
    assert "Tspmg" not in json.dumps(db.inspect().to_dict())


def test_an_empty_answer_names_its_cause(db, site):
    def path(text, **parameters):
        return db.path_view(text, {"a": ASKS, "b": TAGS}, parameters=parameters)

    def users(**options):
        return db.view(node_labels="User", **ASKS | options)

    causes = [
        (
            users(relationship_types="PROVIDED"),
            "PROVIDED leads from User to Answer, which is not a vertex of this view. In place of relationship_types,"
            f' try edge_pattern="{HOP}".',
        ),
        (users(relationship_types="PROVIDE"), 'Did you mean "PROVIDED"?'),
        (users(edge_pattern="-[:PROVIDED]->()-[:ANSWERED]->()-[:ASKED]->"), f'Try edge_pattern="{HOP}".'),
        (users(edge_pattern="-[:ASKED]->()<-[:ASKED]-"), "only back to where it starts"),
        (users(edge_pattern=HOP, transactions_via="-[:ASKED]->(q WHERE q.id = 1)"), "no two nodes that both have"),
        (users(edge_pattern=HOP, transactions_via="PROVIDED"), 'Try items_via="-[:ANSWERED]->()-[:TAGGED]->".'),
        (path("(a:User)<-[:ASKED]-(b:Question)"), 'Try path="(a:User)-[:ASKED]->(b:Question)".'),
        (path("(a:User)-[:ASKED]->(:Answer)-->(b)"), "ASKED leads from User to Question, which is not Answer."),
        (path("(a:User)-[:ASKED]->(b:Questions)"), 'Did you mean "Question"?'),
        (path("(a:User WHERE a.reputaton > 1)-[:ASKED]->(b)"), 'Did you mean "reputation"?'),
        (path("(a:User WHERE a.reputation > 9 AND a.name = 'ann')-[:ASKED]->(b)"), "meets all of"),
        (
            path("(a:User)-[r:ASKED WHERE r.x = 1]->(b)"),
            '"ASKED" relationship that is reached by ASKED has the property',
        ),
        (path("(a:User)-[:ASKED]->(b WHERE b.created > $t)", t="2020"), 'b.created > $t. There, "created" is DATE'),
        (path("(a:User)-[:PROVIDED]->(b)"), 'At the position "b": No "Answer" node has an outgoing "TAGGED"'),
    ]
    for view, cause in causes:
        with pytest.raises(tspmg.TspmgError, match=re.escape(cause)):
            view.project()
    assert tspmg.mine(users(relationship_types=[]), 0).total == 2


def test_a_hub_is_refused_by_name_and_both_ways_out_work(db, cypher):
    cypher(
        "CREATE (:Shop {name: 'mega', tags: 'big'}),"
        " (:Buyer {tags: 'a'})-[:IN]->(:Shop {name: 'corner'})-[:OUT]->(:Maker {tags: 'b'})"
    )
    for create in ("(:Buyer {tags: 'x'})-[:IN]->(hub)", "(hub)-[:OUT]->(:Maker {tags: 'y'})"):
        cypher(f"MATCH (hub:Shop {{name: 'mega'}}) UNWIND range(1, 50000) AS _ CREATE {create}")
    tags = {"items_property": "tags"}
    ends, through = {"a": tags, "b": tags}, "-[:IN]->()-[:OUT]->"
    buyers = {"node_labels": "Buyer", "relationship_types": []}
    for view in (
        db.path_view(f"(a:Buyer){through}(b:Maker)", ends),
        db.view(**buyers, transactions_via=through, **tags),
        db.view(**buyers, items_via=through, **tags),
    ):
        with pytest.raises(tspmg.TooLargeError) as raised:
            view.project()
        assert "2,500,000,001 matches" in str(raised.value)
        assert "(:Shop {name: 'mega'}), with 50,000 ways in and 50,000 ways out" in str(raised.value)
        assert "mega" not in str(raised.value.anonymous)
    without = re.search(r"as in (\(.*?\))", str(raised.value))[1]
    assert tspmg.mine(db.path_view(f"(a:Buyer)-[:IN]->{without}-[:OUT]->(b:Maker)", ends)).total == 1
    [row] = tspmg.mine(db.path_view("(a:Buyer)-[:IN]->(s)-[:OUT]->(b:Maker)", ends | {"s": tags})).rows
    assert row["support"] == 50_000**2 > limits.MAX_FRAGMENT_MATCHES


def test_a_node_at_two_positions_is_one_vertex_with_one_name(db, site, cypher):
    cypher("MATCH (u:User {name: 'bob'}) SET u:Moderator CREATE (u)-[:WARNED]->(u)")
    cypher("MATCH (u:Moderator), (other:User {name: 'ann'}) CREATE (u)-[:WARNED]->(other)")
    graph = db.path_view("(m:Moderator)-[:WARNED]->(u:User)", {"m": ASKS, "u": ASKS}).project()
    assert (graph.names.to_pylist(), graph.read.edges, graph.read.self_loops) == (["ann", "bob"], 1, 1)
    with pytest.raises(tspmg.TspmgError, match="must agree in key_property"):
        db.path_view(HELPS["path"], {"helper": {"key_property": "a"}, "asker": {"key_property": "b"}}).project()


def test_lists_of_own_queries_give_the_path_view(db, site):
    tagged = "RETURN u.name AS vertex, [(q)-->(t:Tag) | t.name] AS items, q.id AS transactionKey, q.created AS time"
    own = db.cypher_view(
        edges=[f"MATCH (a){HOP}(b) RETURN a.name AS source, b.name AS target"],
        transactions=[f"MATCH (u){via}(q) {tagged}" for via in ("-[:PROVIDED]->()-->", "-[:ASKED]->")],
        positions={"helper": "User", "asker": "User"},
    )
    graph, expected = own.project(), db.path_view(**HELPS).project()
    assert own.positions == graph.positions == expected.positions
    assert codec.to_lists(graph.canonical.transactions) == codec.to_lists(expected.canonical.transactions)
    for table in (graph.canonical.transactions, expected.canonical.transactions):  # bob's, cy's; ann's, bob's
        assert table.times.view("datetime64[us]").astype("datetime64[Y]").astype(str).tolist() == ["2020", "2021"] * 2
        assert table.keys[0] == table.keys[2] != table.keys[1] == table.keys[3]
    with pytest.raises(tspmg.TspmgError, match="values, not nodes"):
        own.property_of(0, ["bob"], "reputation")
    with pytest.raises(tspmg.TspmgError, match="one for each hop"):
        db.cypher_view(edges=["a", "b"], transactions="c")


def test_names_lead_back_to_their_nodes(db, site, cypher):
    view = db.path_view("(u:User)-[:ASKED]->(q)", {"u": ASKS, "q": TAGS})
    assert view.property_of(0, ["ann", "cy", "1"], "reputation") == {"ann": "5"}
    assert view.property_of(1, ["1", "2.0", "ann", "9" * 30], "created") == {"1": "2020-01-01"}
    for position, name, message in ((1, "create", 'Did you mean "created"'), (2, "id", "positions 0 to 1")):
        with pytest.raises(tspmg.TspmgError, match=message):
            view.property_of(position, [], name)
    [tag] = cypher("MATCH (t:Tag {name: 'a|b'}) RETURN elementId(t) AS id")
    assert lookup.item_nodes(view.layout(0), ["a|b", "a"]) == {"a|b": [tag["id"]]}

    cypher("MATCH (u:User {name: 'ann'}) SET u.name = '1' WITH 1 AS _ MATCH (n) SET n.kind = labels(n)")
    mixed = db.view(node_labels=["User", "Question", "Answer"], relationship_types="ASKED", items_property="kind")
    graph = mixed.project()
    kinds = {name: own[0][0] for name, own in contents(graph)[1].items()}
    assert (kinds["User:1"], kinds["Question:1"], len(kinds)) == ("User", "Question", 7)
    assert mixed.property_of(3, graph.names.to_pylist(), "kind") == kinds


def test_inspect_offers_views_that_work_and_no_titles(db, cypher):
    cypher("""
        UNWIND range(0, 29) AS n CREATE (:Customer {email: n + '@x'}), (:Product {name: 'p' + n % 9, sku: 's' + n})
        WITH count(*) AS _ MATCH (c:Customer) UNWIND range(1, 3) AS n
        CREATE (c)-[:PLACED]->(o:Order {title: 'Order of ' + c.email + n, codes: [c.email + n]})
        WITH o, n MATCH (p:Product) WHERE toInteger(substring(p.sku, 1)) % 10 = n CREATE (o)-[:CONTAINS]->(p)
    """)
    found = db.inspect()
    assert found.view == {
        "node_labels": "Order",
        "edge_pattern": "<-[:PLACED]-()-[:PLACED]->",
        "items_via": "CONTAINS",
        "items_property": "name",
    }
    for view in found.views:
        assert not re.search("title|email|codes", view["python"])
        assert tspmg.mine(getattr(db, view["method"])(**view["options"]), 1).rows


@pytest.mark.parametrize("time", ["'2020-01-01'", "2020", "toInteger('2020')", "date('2020-01-01')"])
def test_own_cypher_may_give_a_time_as_text_or_a_year(db, time):
    held = f"UNWIND [1, 2] AS vertex RETURN vertex, 'a' AS items, {time} AS time"
    graph = db.cypher_view(edges="RETURN 1 AS source, 2 AS target", transactions=held).project()
    assert graph.times.view("datetime64[us]").astype("datetime64[D]").astype(str).tolist() == ["2020-01-01"] * 2
