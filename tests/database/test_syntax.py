"""Paths and fragments are parsed before any server is asked."""

import datetime

import pytest

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.database import Database
from tspmg_neo4j.database.describing.routes import parameters_of, pattern, route_text
from tspmg_neo4j.database.describing.syntax import parse_fragment

DB = Database(None)
ENDS = {"a": {}, "b": {}}


@pytest.mark.parametrize(
    ("text", "rebuilt"),
    [
        ("-->()<--() -- (:A|:B)", "-[]->()<-[]-()-[]-(:A|B)"),
        ("<-[ :`a``b`|C ]->(`where` where 3 <`where`.`x y`)", "-[:`a``b`|C]-(`where` WHERE `where`.`x y` > 3)"),
        ("-[r WHERE r.a<-1 and r.b<>true]->\n(:And|Where)", "-[r WHERE r.a < -1 AND r.b <> true]->(:And|`Where`)"),
        ("-[:É]->(android WHERE android.on >= date($day))", "-[:É]->(android WHERE android.on >= date($day))"),
    ],
)
def test_a_fragment_is_rebuilt(text, rebuilt):
    route = parse_fragment(text, "edge_pattern", {"day": "2020-01-01"})
    assert route_text(route) == rebuilt
    assert parse_fragment(rebuilt, "edge_pattern", {"day": "2020-01-01"}) == route


def test_values_and_variables_never_become_query_text():
    day = datetime.date(2020, 1, 2)
    text = r"""-->(mine WHERE mine.a = 'it\'s\u00e9\n' AND mine.b = "}) DELETE" AND mine.c < .5e1 AND mine.d = $day)"""
    route = parse_fragment(text, "edge_pattern", {"day": day})
    assert [*parameters_of(route).values()] == ["it'sé\n", "}) DELETE", 5.0, day]
    assert not any(word in pattern("n", route, "m") for word in ("mine", "DELETE", "it", "$day"))


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("(a:User)-[:R]▶>(b)", 'expected "-".'),
        ("(a)-[:R]->(b▶", 'expected ")" or ":" or WHERE.'),
        ("(a)-[:R]->▶", 'expected "(".'),
        ("▶", 'expected "(".'),
        ("▶MATCH (a)-->(b)", 'expected "(".'),
        ("(a)-->(b) ▶RETURN b", "or the end."),
        ("(a)-[:R▶*2]->(b)", "your own Cypher"),
        ("(a ▶{name: 'x'})-->(b)", "your own Cypher"),
        ("(a WHERE a.x = 1 ▶OR a.x = 2)-->(b)", "your own Cypher"),
        ("(a WHERE a.x = ▶'open)-->(b)", "expected a name or a value."),
        ("(a WHERE a.x = ▶pro)-->(b)", "Text stands in quotes"),
        ("(a WHERE a.x = ▶'\\q')-->(b)", "backslash"),
        ("(a WHERE a.x = ▶'\\ud800')-->(b)", "backslash"),
        ("(a WHERE a.x = ▶99999999999999999999)-->(b)", "64 bits"),
        ("(a WHERE a.x = ▶$snce)-->(b)", 'has no value in parameters. Did you mean "since"?'),
        ("(a WHERE a.x = ▶$list)-->(b)", "a value must be"),
        ("(a WHERE a.x = ▶randomUUID('x'))-->(b)", "the only functions"),
        ("(a)-->(b WHERE ▶a.x = 1)", "same brackets"),
        ("(a)-->(b)-->(▶a)", "used twice"),
        ("(a:▶`x\\u0060`)-->(b)", "backslash"),
    ],
)
def test_a_syntax_error_points_at_its_place(marked, message):
    with pytest.raises(tspmg.TspmgError) as raised:
        DB.path_view(marked.replace("▶", ""), ENDS, parameters={"since": 1, "list": [1]})
    place = marked.index("▶")
    assert f"In path, at character {place + 1} of " in str(raised.value)
    assert marked[max(0, place - 5) : place + 5] in str(raised.value)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("path", "positions", "message"),
    [
        ("(a)-->(b)", {"a": {}}, "it has (b) at one end"),
        ("(a)-->(:B)", {"a": {}}, "it has (:B) at one end"),
        ("(a)", {"a": {}}, "from one position to another"),
        ("(a)-[r]->(b)", ENDS | {"r": {}}, '"r", which is no node'),
        ("(a)-->(b:TspmgItem)", ENDS, "kept for runs and jobs"),
        ("(a)-->(b)", {"a": {}, "b": {"node_labels": "B"}}, 'At the position "b": There is no option "node_labels"'),
        ("(a)-->(b)", {"a": "User", "b": {}}, "positions="),
        ("(a)-->(b)", {"a": {"items_via": "-[:R", "items_property": "x"}, "b": {}}, "In items_via, at character 5"),
        ("(a)" + "-->()" * 16 + "-->(b)", ENDS, "at most 16 relationships"),
        ("(a)" + " " * 4000 + "-->(b)", ENDS, "4,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_path_and_its_positions_must_fit(path, positions, message):
    with pytest.raises(tspmg.TspmgError) as raised:
        DB.path_view(path, positions)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "relationship_types or edge_pattern is required"),
        ({"relationship_types": "R", "edge_pattern": "-->"}, "not both"),
        ({"relationship_types": "-[:R]->"}, 'Give edge_pattern="-[:R]->"'),
        ({"edge_pattern": "(a)-->"}, "at character 1"),
        ({"edge_pattern": "R", "items_property": "a", "bands": {"b": [1]}}, '"b", which is not in items_property'),
        ({"edge_pattern": "R", "items_property": "a", "bands": {"a": [2, 1]}}, "ascending"),
        ({"edge_pattern": "R", "items_property": "a", "bands": {"a": [float("nan")]}}, "not allowed"),
        ({"edge_pattern": "R", "items_property": "a", "transactions_on": "<-[:R]-"}, "not a fragment"),
    ],
)
def test_a_views_options_must_fit(options, message):
    with pytest.raises(tspmg.TspmgError) as raised:
        DB.view(node_labels="User", **options)
    assert message in str(raised.value)


def test_the_description_says_what_is_mined():
    view = DB.path_view(
        "(a:User WHERE a.age > $age)-[:ASKED]->(b)",
        {
            "b": {"text_property": "body", "time_property": "created"},
            "a": {"items_property": ["plan", "age"], "bands": {"age": [30, 60]}},
        },
        parameters={"age": 17, "unused": "secret"},
    )
    assert view.positions == ("a", "b")
    assert view.description == (
        "the paths (a:User WHERE a.age > $age)-[:ASKED]->(b); a has one transaction, with items from plan and age in "
        "bands at 30, 60; b has a transaction for each sentence in body, with its terms as items, timed by created; "
        "$age is 17"
    )
    reversed_view = DB.view(node_labels="Paper", relationship_types="CITES", orientation="REVERSE")
    assert reversed_view.description == "Paper nodes joined by CITES, reversed"
