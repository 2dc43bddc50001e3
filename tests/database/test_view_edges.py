"""What the edges of a view weigh and pass through, and the parents of its items, against a real server."""

import random
import re
from collections import Counter

import numpy as np
import pytest
from graph_contents import contents

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits
from tspmg_neo4j.database.projecting import lookup

VIEW = {"node_labels": "V", "items_property": "tags"}
TAGS = {"items_property": "tags"}
OWN = {"transactions": "MATCH (n:V) WHERE n.tags IS NOT NULL RETURN n.id AS vertex, n.tags AS items"}
PLACES = {"node_labels": "V", "relationship_types": "R", "items_via": "IN", "items_property": "name"}


class Notes(tspmg.Monitor):
    def __init__(self):
        super().__init__()
        self.notes = []

    def note(self, message):
        self.notes.append(message)


@pytest.fixture
def tangle(db, cypher):
    """Five vertices, a node that lacks transactions, and three others, with loops, repeats and weights of 0."""
    for label in "VH":
        cypher(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE")
    cypher("UNWIND range(0, 5) AS id CREATE (:V {id: id, tags: CASE WHEN id > 0 THEN ['x'] END})")
    cypher("UNWIND range(6, 8) AS id CREATE (:H {id: id})")
    rng = random.Random(1)
    cypher(
        "UNWIND $rows AS row MATCH (a {id: row[0]}), (b {id: row[1]}) CREATE (a)-[:R {weight: row[2]}]->(b)",
        rows=[[rng.randrange(9), rng.randrange(9), rng.choice([0, 1, 2, 0.25])] for _ in range(50)],
    )


def weights_of(graph, hop=0):
    edges, names = graph.edges[hop], graph.names.to_pylist()
    weights = edges.weights if len(edges.weights) else np.ones(len(edges.targets))
    return {(names[a], names[b]): own for a, b, own in zip(edges.sources, edges.targets, weights, strict=True)}


def matched(cypher, hop, weight, orientation="NATURAL"):
    """Let the server list each match between two vertices: its ends, its weight, and the names of its inner nodes."""
    rows = cypher(
        f"MATCH p = (a:V){hop}(b:V) WHERE a <> b AND a.id > 0 AND b.id > 0 AND {weight} > 0"
        f" RETURN toString(a.id) AS a, toString(b.id) AS b, {weight} AS weight,"
        " [n IN nodes(p)[1..-1] | CASE WHEN n.tags IS NULL THEN labels(n)[0] + ':' ELSE '' END + n.id] AS inner"
    )
    forward = [((row["a"], row["b"]), row["weight"], row["inner"]) for row in rows]
    backward = [(ends[::-1], weight, inner) for ends, weight, inner in forward]
    return {"NATURAL": forward, "REVERSE": backward, "UNDIRECTED": forward + backward}[orientation]


def summed(matches):
    totals = Counter()
    for ends, weight, _ in matches:
        totals[ends] += weight
    return totals


@pytest.mark.usefixtures("tangle")
def test_every_kind_of_view_sums_weights_and_counts_matches(db, cypher):
    for orientation in ("NATURAL", "REVERSE", "UNDIRECTED"):
        for options, weight in (({"weight_property": "weight"}, "r.weight"), ({"count_edges": True}, "1")):
            graph = db.view(**VIEW, relationship_types="R", orientation=orientation, **options).project()
            assert weights_of(graph) == summed(matched(cypher, "-[r:R]->", weight, orientation))
            assert graph.origin.weighted
    edges = "MATCH (a:V)-[r:R]->(b:V) RETURN a.id AS source, b.id AS target, r.weight AS `how much`"
    for options, weight in (({"weight_column": "how much"}, "r.weight"), ({"count_edges": True}, "1")):
        graph = db.cypher_view(edges=edges, **OWN, **options).project()
        assert weights_of(graph) == summed(matched(cypher, "-[r:R]->", weight))
    graph = db.path_view(
        "(a:V)-[:R]->(b:V)<-[:R]-()-[r:R]->(c:V)", dict.fromkeys("abc", TAGS), weight_property="r.weight"
    ).project()
    assert weights_of(graph, 0) == dict.fromkeys(summed(matched(cypher, "-[:R]->", "1")), 1)
    assert weights_of(graph, 1) == summed(matched(cypher, "<-[:R]-()-[r:R]->", "r.weight"))


@pytest.mark.usefixtures("tangle")
@pytest.mark.parametrize(
    ("hop", "orientation", "options", "weight"),
    [
        ("<-[:R]-()-[:R]->", "NATURAL", {}, "1"),
        ("-[:R]->(:H)-[r:R]->", "UNDIRECTED", {"weight_property": "r.weight"}, "r.weight"),
        ("-[:R]->()-[:R]-()<-[:R]-", "REVERSE", {"count_edges": True}, "1"),
    ],
)
def test_an_edge_is_split_among_the_nodes_that_it_passes(db, cypher, tmp_path, hop, orientation, options, weight):
    db.view(**VIEW, edge_pattern=hop, orientation=orientation, **options).project().save(tmp_path / "graph")
    graph = tspmg.Graph.open(tmp_path / "graph").canonical
    matches = matched(cypher, hop, weight, orientation)
    totals = summed(matches)
    assert weights_of(graph) == (totals if options else dict.fromkeys(totals, 1))

    expected = Counter()
    for ends, own, inner in matches:
        for node in inner:
            expected[node] += int(ends[0]) * own / (1 if options else totals[ends])
    names = graph.names.to_pylist()
    through = graph.weight_through(0, (np.array(names, float), np.ones(len(names))))
    found = dict(zip(names + graph.passages.names.to_pylist(), through, strict=True))
    assert {name: own for name, own in found.items() if own} == pytest.approx(expected)


@pytest.mark.parametrize(("value", "found"), [("null", "none"), ("-2", "'?-2'?"), ("'many'", "'many'"), ("[1]", ".*")])
def test_a_bad_weight_names_its_edge(db, cypher, value, found):
    cypher("CREATE CONSTRAINT FOR (n:V) REQUIRE n.id IS UNIQUE")
    cypher(
        "CREATE (:V {id: 'a', tags: 'x'})-[:R {w: 1}]->(:V {id: 'b', tags: 'x'})"
        f"-[:R {{w: {value}}}]->(:V {{id: 'c', tags: 'x'}})"
    )
    plain = db.view(**VIEW, relationship_types="R", weight_property="w")
    edges = "MATCH (a)-[r]->(b) RETURN a.id AS source, b.id AS target, r.w AS w"
    for read in (
        plain.project,
        lambda: plain.degrees(1),
        db.view(**VIEW, edge_pattern="<-[r:R]-()<-[:R]-", weight_property="r.w").project,
        db.cypher_view(edges=edges, **OWN, weight_column="w").project,
    ):
        with pytest.raises(tspmg.TspmgError, match=f"edge from '(V:)?b' to '(V:)?c' has {found} in") as raised:
            read()
        assert not re.search("'|-2", str(raised.value.anonymous))


@pytest.mark.usefixtures("tangle")
def test_weights_that_cannot_be_meant_are_refused_and_an_unasked_one_is_noted(db):
    two = {"edge_pattern": "-[a:R]->()-[b:R]->"}
    for options, cause in (
        ({"relationship_types": "R", "weight_property": "weight", "count_edges": True}, "not both"),
        ({"relationship_types": "R", "weight_property": "wieght"}, 'Did you mean "weight"'),
        ({"relationship_types": [], "count_edges": True}, "no edges to weigh"),
        (two | {"weight_property": "weight"}, 'set weight_property="r.weight"'),
        (two | {"weight_property": ["a.weight", "b.weight"]}, "two weights for one hop"),
    ):
        with pytest.raises(tspmg.TspmgError, match=cause):
            db.view(**VIEW, **options).project()
    edges = "MATCH (a:V)-[r]->(b:V) WHERE a.id * b.id > 0 RETURN a.id AS source, b.id AS target, r.weight AS weight"
    with pytest.raises(tspmg.TspmgError, match='must return "w"'):
        db.cypher_view(edges=edges, **OWN, weight_column="w").project()
    for view, notes in (
        (db.view(**VIEW, relationship_types="R"), 1),
        (db.view(**VIEW, **two), 1),
        (db.cypher_view(edges=edges, **OWN), 1),
        (db.view(**VIEW, relationship_types="R", weight_property="weight"), 0),
        (db.cypher_view(edges=edges, **OWN, weight_column="weight"), 0),
    ):
        monitor = Notes()
        assert view.project(monitor).weighted == (not notes)
        assert ['have a "weight"' in note for note in monitor.notes] == [True] * notes


@pytest.mark.usefixtures("tangle")
def test_the_origin_has_labels_and_types_but_no_value(db):
    def origin(view):
        found = view.project().origin
        return found.labels, found.relationships

    assert origin(db.view(**VIEW, relationship_types="R")) == (("V",), ("-[:R]->",))
    assert origin(db.view(**VIEW, relationship_types="R", orientation="REVERSE")) == (("V",), ("<-[:R]-",))
    hop = "-[r:R WHERE r.weight > 0.1]->(h:H WHERE h.id > 6)-[:R]-"
    assert origin(db.view(**VIEW, edge_pattern=hop, orientation="REVERSE"))[1] == ("-[:R]-()<-[:R]-",)
    view = db.path_view(f"(a:V){hop}(b)", {"a": TAGS, "b": {"items_property": "id"}})
    assert origin(view.grouped({"x": "y"})) == (("V", "H|V"), ("-[:R]->()-[:R]-",))
    assert view.grouped({"x": "y", 7: "z"}).project().transactions.items.to_pylist() == ["y", "z"]
    assert view.grouped({"x": "y"}).property_names(0) == ["id", "tags"]
    with pytest.raises(tspmg.TspmgError, match=re.escape("give a list: node_labels=['V', 'H']")):
        db.view(node_labels="V|H", relationship_types="R").project()


@pytest.fixture
def places(db, cypher):
    cypher("CREATE CONSTRAINT FOR (n:V) REQUIRE n.id IS UNIQUE")
    cypher("""
        CREATE (a:V {id: 'a', tags: ['Tokyo']})-[:R]->(b:V {id: 'b', tags: ['Istanbul', 'Monaco']}),
               (a)-[:IN]->(:Place {name: 'Tokyo'})-[:PART_OF]->(japan:Land {name: 'Japan'}),
               (japan)-[:PART_OF]->(asia {name: 'Asia'}),
               (b)-[:IN]->(i:Place {name: 'Istanbul'})-[:PART_OF]->(asia), (i)-[:PART_OF]->(europe {name: 'Europe'}),
               (b)-[:IN]->(:Place {name: 'Monaco'})-[:PART_OF]->(:Land {name: 'Monaco'})-[:PART_OF]->(europe),
               (:Place {name: 'Lima'})-[:PART_OF]->(:Land {name: 'Peru'})
    """)


@pytest.mark.usefixtures("places")
def test_every_kind_of_view_takes_parents(db, cypher, tmp_path):
    parents = {"Tokyo": "Japan", "Japan": "Asia", "Istanbul": ["Asia", "Europe"], "Monaco": "Europe", "Lima": "Peru"}
    (tmp_path / "parents.csv").write_text("Tokyo,Japan\nJapan,Asia\nIstanbul,Asia|Europe\nMonaco,Europe\n")
    view = db.view(**PLACES, broader_via="PART_OF", fold_case=True)
    graph = view.project()
    held = {"a": [["asia", "japan", "tokyo"]], "b": [["asia", "europe", "istanbul", "monaco"]]}
    assert contents(graph)[1] == held
    assert graph.transactions.sizes.tolist() == [1, 2]
    edges = "MATCH (a)-[:R]->(b) RETURN a.id AS source, b.id AS target"
    for other in (
        db.view(**VIEW, relationship_types="R", broader=parents, fold_case=True),
        db.view(**PLACES, broader=tmp_path / "parents.csv", fold_case=True),
        db.cypher_view(edges=edges, **OWN, broader=parents, fold_case=True),
    ):
        assert other.project().equals(graph)
    via = {"items_via": "IN", "items_property": "name", "broader_via": "PART_OF"}
    path = db.path_view("(a:V)-[:R]->(b)", {"a": TAGS, "b": via}).project()
    assert [row["text"] for row in tspmg.mine(path, k=1, max_items=1).rows] == ["(Asia) → (Asia)"]
    sampled = tspmg.mine(view, 1, k=1, max_items=1, method="sample", samples=100)
    assert sampled.rows[0]["text"] == "(asia) → (asia)"
    [japan] = cypher("MATCH (n {name: 'Japan'}) RETURN elementId(n) AS id")
    assert lookup.item_nodes(view.layout(), ["japan", "peru"]) == {"japan": [japan["id"]]}


@pytest.mark.usefixtures("places")
def test_a_hierarchy_that_cannot_be_read_is_refused(db, cypher, monkeypatch):
    def refusal(**options):
        with pytest.raises(tspmg.TspmgError) as raised:
            db.view(**PLACES | {"broader_via": "PART_OF"} | options).project()
        assert "'" not in str(raised.value.anonymous)
        return str(raised.value)

    assert "needs items_via" in refusal(items_via=None)
    assert "single items_property" in refusal(items_property=["name"])
    assert 'Try broader_via="PART_OF"' in refusal(broader_via="<-[:PART_OF]-")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_HIERARCHY_DEPTH", 1)
        assert "more than 1 levels" in refusal()
    cypher("MATCH (asia {name: 'Asia'}), (tokyo {name: 'Tokyo'}) CREATE (asia)-[:PART_OF]->(tokyo)")
    assert "cycle: 'Asia', 'Tokyo', 'Japan', 'Asia'" in refusal()
    cypher("MATCH (n {name: 'Japan'}) REMOVE n.name")
    assert re.search('"name" as its name, but Land:.* has none', refusal())


def test_views_have_the_checks_of_files(db, cypher):
    cypher("UNWIND range(1, 120) AS id CREATE (:V {title: 'no. ' + id, tags: [['Java'], ['java']][id % 2]})")
    alone = {"node_labels": "V", "relationship_types": []}
    with pytest.raises(tspmg.TspmgError, match="differ only in case") as raised:
        db.view(**alone, items_property="tags").project()
    assert "ava" not in str(raised.value.anonymous)
    assert db.view(**alone, items_property="tags", fold_case=False).project().read.items == 2
    with pytest.raises(tspmg.TspmgError, match=r"occurs nowhere else.*items_property.*text_property"):
        db.view(**alone, items_property="title", separator="|").project()
    assert db.view(**alone, items_property="title", separator="|", check_input=False).project().read.items == 120


def test_text_takes_a_least_count_or_a_vocabulary(db, cypher):
    cypher("CREATE (:V {text: 'Jazz and blues. Jazz again.'})-[:R]->(:V {text: 'Free jazz with drums.'})")
    text = {"node_labels": "V", "relationship_types": "R", "text_property": "text"}
    table = db.view(**text, text_items="words", min_count=3).project().transactions
    assert (table.items.to_pylist(), table.from_text.tolist()) == (["jazz"], [True])
    chosen = db.view(**text, vocabulary=["free jazz", "blues"]).project()
    assert chosen.transactions.items.to_pylist() == ["blues", "free jazz"]
    with pytest.raises(tspmg.TspmgError, match="min_count needs text_property"):
        db.view(**VIEW, relationship_types="R", min_count=3)
