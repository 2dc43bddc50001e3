"""What a job can ask for, and what it cannot."""

import gc
import json
import re
import subprocess
import sys
import tomllib
import weakref
from unittest.mock import patch

import pytest

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.session.queries import FOLDER
from tspmg_neo4j.database.views.view import DeclaredView
from tspmg_neo4j.datasets import demo_graph
from tspmg_neo4j.jobs import views as job_views
from tspmg_neo4j.jobs.attempt import Attempt
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.jobs.request import JOB_KEYS
from tspmg_neo4j.jobs.worker import run_worker

PAPERS = {"nodeLabels": ["Paper"], "relationshipTypes": ["CITES"], "length": 1}
NO_LABELS = {"nodeLabels": None, "relationshipTypes": None}
NAMED = {"question": "support", "length": None}
ITEM_NODES = {"itemsVia": "-[:CITES]->(:Paper)", "itemsProperty": "transactions"}


def path(text="(a:Paper)-[:CITES]->(b)", **at_b):
    return NO_LABELS | {"path": text, "positions": json.dumps({"a": {}, "b": at_b})}


@pytest.fixture
def papers(db, cypher):
    cypher("""
        CREATE (a:Paper {id: 'key-a', transactions: ['x|y', 'x'], salary: 'secret-1'}),
               (b:Paper {id: 'key-b', transactions: ['y|z'], salary: 'secret-2'}),
               (c:Paper {id: 'key-c', transactions: ['z', 'x'], salary: 'secret-2'}),
               (a)-[:CITES]->(b), (b)-[:CITES]->(c), (a)-[:CITES]->(c)""")
    return db.view(node_labels="Paper", relationship_types="CITES")


@pytest.fixture
def drain(db):
    return lambda **options: run_worker(db, WorkerOptions.parse(options), once=True)


@pytest.fixture
def job(cypher, drain):
    """Submit a job, drain the queue, and return the job's properties."""

    def run(properties, **worker):
        [created] = cypher("CREATE (j:TspmgJob) SET j = $properties RETURN elementId(j) AS id", properties=properties)
        drain(**worker)
        return cypher("MATCH (j) WHERE elementId(j) = $id RETURN j", id=created["id"])[0]["j"]

    return run


def test_the_queries_to_paste(db, papers, cypher, drain):
    def paste(name):
        return cypher((FOLDER / "jobs" / f"{name}.cypher").read_text())

    def texts():
        return [row["text"] for row in paste("result")]

    paste("submit")
    assert paste("status")[0]["status"] == "queued"
    assert drain() == 1
    [status] = paste("status")
    assert (status["status"], status["progress"], status["error"]) == ("done", 1, None)
    first = texts()
    assert first == [row["text"] for row in tspmg.mine(papers, 2).rows] != []

    cypher("MATCH (p:Paper {id: 'key-c'}) SET p.transactions = ['new']")
    paste("rerun")
    paste("cancel")
    assert drain() == 0
    assert (paste("status")[0]["status"], texts()) == ("cancelled", first)

    paste("rerun")
    assert drain() == 1
    assert texts() == [row["text"] for row in tspmg.mine(papers, 2).rows] != first
    assert len(db.runs()) == 1


@pytest.mark.parametrize(
    ("on_job", "in_python"),
    [
        ({"k": 3, "startsWith": "x", "weighting": "paths"}, {"k": 3, "starts_with": "x", "weighting": "paths"}),
        ({"minFrequency": 0.2, "concurrency": 1000}, {"min_frequency": 0.2}),
        ({"method": "sample", "samples": 99, "randomSeed": 4}, {"method": "sample", "samples": 99, "random_seed": 4}),
    ],
)
def test_a_job_gives_what_python_gives(db, papers, job, on_job, in_python):
    done = job(PAPERS | on_job, concurrency=1)
    assert done["status"] == "done", done
    assert json.loads(done["timings"])
    assert done["startedAt"] <= done["finishedAt"]
    found, expected = db.read(done["name"]), tspmg.mine(papers, 1, **in_python)
    assert found.rows == expected.rows != ()
    assert found.options.get("k") == expected.options.get("k")
    assert found.options["concurrency"] == 1


def test_discover_names_vertices_only_by_an_allowed_key(db, job):
    db.load(demo_graph(), label="Paper", relationship_type="CITES")
    expected = tspmg.discover(db.view(node_labels="Paper", relationship_types="CITES"), 1).rows
    assert all(row["top_vertex"] for row in expected)
    assert db.read(job(PAPERS | {"discover": True}, allow_properties="id")["name"]).rows == expected != ()
    hidden = db.read(job(PAPERS | {"discover": True})["name"])
    assert hidden.rows == tuple(row | {"top_vertex": None} for row in expected)
    assert '--allow-properties "id"' in hidden.reason
    explain = PAPERS | NAMED | {"question": "explain", "pattern": expected[0]["text"]}
    [named], [unnamed] = (db.read(job(explain, allow_properties=key)["name"]).rows for key in ("id", ()))
    assert named["vertices"][0]["vertex"] in named["examples"][0]["path"]
    assert unnamed["vertices"] == tuple(one | {"vertex": None} for one in named["vertices"])
    assert {example["path"] for example in unnamed["examples"]} == {None}
    stored = db.read(job(explain)["name"])
    assert all(named["text"] in shown for shown in (repr(stored), stored.to_csv(), stored.to_html()))


@pytest.mark.parametrize(
    ("properties", "worker", "message"),
    [
        ({"minFrequncy": 0.1}, {}, 'no option "minFrequncy". Did you mean "minFrequency"'),
        ({"random_seed": 1}, {}, 'no option "random_seed". Did you mean "randomSeed"'),
        ({"length": None}, {}, "length is required"),
        ({"k": 0}, {}, "k=0 is not allowed"),
        ({"maximal": True}, {}, "maximal needs minFrequency"),
        ({"name": 7}, {}, "name=7 is not allowed"),
        ({"status": "Queued"}, {}, "set it to 'queued'"),
        ({"nodeLabels": "paper"}, {}, 'Did you mean "Paper"'),
        ({"nodeLabels": "TspmgJob"}, {}, "never part of a graph"),
        ({"nodeLabels": "Paper`) DETACH DELETE n //"}, {}, "No node has the label"),
        ({"nodeLabels": ["Paper"] * 200}, {}, "at most 100 labels"),
        ({"edges": "MATCH (n) RETURN n.salary"}, {}, "tspmg worker --views FILE"),
        ({"uri": "elsewhere"}, {}, 'no option "uri"'),
        ({"view": "papers"}, {}, "Give view or nodeLabels"),
        ({"itemsProperty": "salary"}, {}, '--allow-properties "salary"'),
        ({"transactionsProperty": "salary"}, {"allow_properties": "id"}, '--allow-properties "salary"'),
        ({"textProperty": "salary"}, {}, "as textProperty would"),
        ({"keyProperty": "salary"}, {}, "as keyProperty would"),
        ({"itemsVia": "CITES", "itemsProperty": "salary"}, {}, "as itemsProperty would"),
        ({"itemsProperty": ["transactions", "salary"]}, {}, '"salary", as itemsProperty would'),
        ({"timeProperty": "salary"}, {}, "as timeProperty would"),
        ({"relationshipTypes": None, "edgePattern": "-->(n WHERE n.salary > 's')"}, {}, "as a WHERE would"),
        (path("(a WHERE a.salary > 's')-->(b)"), {}, "as a WHERE would"),
        (path("(a)-[r WHERE 1 < r.salary]->(b)"), {}, "as a WHERE would"),
        (path(itemsVia="-->(n WHERE n.salary > 's')", itemsProperty="transactions"), {}, "as a WHERE would"),
        (path(keyProperty="salary"), {}, "as keyProperty would"),
        (path(synonyms="views.toml"), {}, "cannot name a file"),
        (path(broader="parents.csv"), {}, "cannot name a file"),
        ({"broader": "parents.csv"}, {}, "broader must be JSON text"),
        ({"broader": '"parents.csv"'}, {}, "cannot name a file"),
        ({"question": "compare", "after": json.dumps({"broader": '"parents.csv"'})}, {}, "cannot name a file"),
        ({"weightProperty": "salary"}, {}, "as weightProperty would"),
        (path("(a)-[r:CITES]->(b)") | {"weightProperty": "r.salary"}, {}, "as weightProperty would"),
        (ITEM_NODES | {"broaderVia": "-->(n WHERE n.salary > 's')"}, {}, "as a WHERE would"),
        (ITEM_NODES | {"broaderVia": "CITES"}, {"allow_labels": "Paper"}, "every node"),
        (ITEM_NODES | {"broaderVia": "-->(:Author)"}, {"allow_labels": "Paper"}, '--allow-labels "Author"'),
        (path("(a)-->(b) DETACH DELETE a"), {}, "In path, at character 11"),
        (path("(a)-->(:TspmgJob)-->(b)"), {}, "never part of a graph"),
        (path(f"(a:{'|'.join(f'L{n}' for n in range(101))})-->(b)"), {}, "at most 100 labels"),
        (path() | {"positions": "{a: {}}"}, {}, "positions must be JSON text"),
        (path() | {"itemsProperty": "transactions"}, {}, "itemsProperty does not go with path"),
        ({"k": 10_001}, {}, "limit of 10,000, which is set by `tspmg worker --max-k`"),
        ({"minFrequency": 0.01}, {"max_k": 3}, "--max-k"),
        ({"question": "complete", "length": None}, {}, "such as pattern: '(a) -> (?)'"),
        ({"question": "complete", "length": None, "pattern": "(x) -> (y)"}, {}, "Write one ?"),
        ({"question": "complete", "length": None, "pattern": "x -> ?", "k": 4}, {"max_k": 3}, "--max-k"),
        ({"question": "complete", "length": None, "pattern": "x -> " * 7 + "?"}, {}, "length=7 is above"),
        ({"length": 7}, {}, "--max-length"),
        ({"samples": 101}, {"max_samples": 100}, "--max-samples"),
        ({"method": "sample", "epsilon": 0.05}, {"max_samples": 100}, "--max-samples"),
        ({"timeLimit": 3601}, {}, "timeLimit=3601 is above"),
        ({"question": "themes", "link": True}, {"allow_links": True}, "groups of items"),
        ({"link": True}, {}, "`--allow-links`"),
        ({"link": -1}, {"allow_links": True}, "top=-1 is not allowed"),
        ({"question": "count"}, {}, 'question="count" is not allowed'),
        ({"question": "trend", "discover": True}, {}, "does not go with the question trend"),
        ({"by": "year"}, {}, 'mine has no option "by". It is for trend.'),
        ({"question": "compare"}, {}, "The two graphs are the same"),
        ({"question": "compare", "before": '{"itemsProperty": "salary"}'}, {}, '--allow-properties "salary"'),
        ({"question": "compare", "after": '{"edges": "MATCH (n) RETURN n"}'}, {}, "cannot carry Cypher"),
        ({"question": "compare", "after": "[1]"}, {}, "after must be a map"),
        (NAMED, {}, "Give one pattern"),
        (NAMED | {"pattern": ["x"] * 8}, {}, "length=7 is above"),
        (NAMED | {"patterns": ["x", "y"]}, {"max_k": 1}, "more patterns than"),
        (NAMED | {"question": "explain", "pattern": "x", "top": 10_001}, {}, "--max-k"),
        ({}, {"allow_labels": "Author"}, '--allow-labels "Paper"'),
        (path("(a:Paper)-->(:Author)-->(b:Paper)"), {"allow_labels": "Paper"}, '--allow-labels "Author"'),
        (path("(a:Paper)-->()-->(b:Paper)"), {"allow_labels": "Paper"}, "give every node of the view one"),
        (path(), {"allow_labels": "Paper"}, "give every node"),
        ({"transactionsVia": "CITES", "transactionsProperty": "transactions"}, {"allow_labels": "Paper"}, "every node"),
        ({"itemsVia": "CITES", "itemsProperty": "transactions"}, {"allow_labels": "Paper"}, "every node"),
    ],
)
def test_a_refused_job_says_why_and_changes_nothing(db, papers, job, cypher, properties, worker, message):
    failed = job(PAPERS | properties, **worker)
    assert failed["status"] == "failed"
    assert message in failed["error"]
    assert "secret" not in failed["error"]
    assert cypher("MATCH (n:!TspmgJob) RETURN count(n) AS nodes") == [{"nodes": 3}]


def test_a_job_and_the_workers_file_take_a_path(db, papers, job, tmp_path):
    text = "(a:Paper)-[:CITES]->(x WHERE x.id = $through)-[:CITES]->(b)"
    expected = tspmg.mine(
        db.path_view(text, {"a": {}, "b": {"items_property": ["id"]}}, parameters={"through": "key-b"})
    )
    assert expected.rows[0]["text"] == "(x) → (id=key-c)"
    done = job(path(text, itemsProperty=["id"]) | {"parameters": '{"through": "key-b"}'}, allow_properties="id")
    assert (db.read(done["name"]).rows, db.read(done["name"]).positions) == (expected.rows, ("a", "b"))
    views = tmp_path / "views.toml"
    views.write_text(f"""
        [onward]
        path = "{text}"
        positions = {{a = {{}}, b = {{items_property = ["id"]}}}}
        parameters = {{through = "key-b"}}
    """)
    assert db.read(job({"view": "onward"}, views=views)["name"]).rows == expected.rows


def test_a_node_that_a_hop_passes_through_is_named_only_by_an_allowed_key(db, job, cypher):
    cypher("CREATE CONSTRAINT FOR (u:User) REQUIRE u.email IS UNIQUE")
    cypher("""UNWIND range(1, 40) AS user CREATE (u:User {email: user + '@example.org'})
              WITH u, user UNWIND range(1, 3) AS post
              CREATE (u)-[:ASKED]->(:Post {transactions: [['x', 'v'][user % 2]]}),
                     (u)-[:ANSWERED]->(:Post {transactions: [['y', 'w'][user % 2]]})""")
    asked = {"nodeLabels": "Post", "edgePattern": "<-[:ASKED]-(:User)-[:ANSWERED]->", "length": 1, "discover": True}
    named, hidden = (
        db.read(job(asked | {"significance": "none"}, allow_properties=key)["name"]) for key in ("email", ())
    )
    assert [row["top_vertex"].partition("@")[2] for row in named.rows] == ["example.org"] * 2
    assert [row["top_vertex"] for row in hidden.rows] == [None] * 2


def test_every_key_of_a_job_has_been_judged():
    """A new option reaches jobs by itself. Before listing it here, ask what it lets a stranger read or spend."""
    judged = """name discover view nodeLabels relationshipTypes orientation separator transactionsVia itemsVia
        transactionsOn keyProperty transactionsProperty itemsProperty textProperty textItems length k includeItems
        excludeItems startsWith endsWith maxItems distinctItems weighting minFrequency minLift closed maximal rankBy
        method timeLimit samples epsilon delta guide reuseDegrees randomSeed concurrency foldMirrors rowsPerItem
        skipEchoes sampleLimit distinctTransactions timeOrder within minConfidence significance
        edgePattern path positions parameters bands timeProperty timeFormat foldCase synonyms language stopWords
        question write link maxAge since until at before after pattern patterns direction by top examples
        every reasonIfEmpty hop varied minCount vocabulary checkInput weightProperty countEdges broader broaderVia"""
    assert {*judged.split()} == JOB_KEYS


def test_defaults_keep_within_the_caps(db, papers, job):
    result = db.read(job(PAPERS | {"method": "sample"}, max_k=2, max_samples=500)["name"])
    assert (len(result), result.samples) == (2, 500)


def test_the_worker_allows_properties_and_views(db, papers, job, tmp_path):
    salaries = db.read(job(PAPERS | {"itemsProperty": "salary"}, allow_properties="salary")["name"])
    assert salaries.rows[0]["text"] == "(secret-1) → (secret-2)"
    views = tmp_path / "views.toml"
    views.write_text("""
        [salaries]
        node_labels = "Paper"
        relationship_types = "CITES"
        items_property = "salary"

        [from-b]
        edges = "MATCH (a:Paper {id: $first})-->(b) RETURN a.id AS source, b.id AS target"
        transactions = "MATCH (p:Paper) RETURN p.id AS vertex, p.salary AS items"
        parameters = {first = "key-b"}

        [broken]
        edges = "MATCH (secret) RETURN secret AS source, secret_name AS target"
        transactions = "RETURN 1 AS vertex, 'x' AS items"
    """)
    assert db.read(job({"view": "salaries", "length": 1}, views=views)["name"]).rows == salaries.rows
    [row] = db.read(job({"view": "from-b", "length": 1}, views=views)["name"]).rows
    assert (row["text"], row["support"]) == ("(secret-2) → (secret-2)", 1)
    assert 'Did you mean "from-b"' in job({"view": "fromb", "length": 1}, views=views)["error"]
    error = job({"view": "broken", "length": 1}, views=views)["error"]
    assert "SyntaxError" in error
    assert "secret" not in error


@pytest.mark.parametrize(
    ("text", "message"),
    [("[a", "Cannot read the views"), ("k = 1", "name of a view"), ("[a]\nedges = 'x'", "transactions is required")],
)
def test_a_bad_file_of_views_stops_the_worker_at_once(drain, tmp_path, text, message):
    (tmp_path / "views.toml").write_text(text)
    with pytest.raises(tspmg.TspmgError, match=message):
        drain(views=tmp_path / "views.toml")


HIDING_VIEWS = """
    [condition]
    path = "(a:Paper WHERE a.salary = 'hidden-1')-[:CITES]->(b:Paper)"
    positions = {a = {}, b = {}}

    [conditions]
    path = "(a:Paper WHERE a.salary = 'secret-1' AND a.id = 'key-b')-[:CITES]->(b:Paper)"
    positions = {a = {}, b = {}}

    [parameter]
    node_labels = "Paper"
    edge_pattern = "-[:CITES]->(x WHERE x.salary = $pay)-[:CITES]->"
    parameters = {pay = "hidden-2"}

    [direction]
    path = "(a:Paper WHERE a.id = 'key-c')-[:CITES]->(b:Paper WHERE b.salary <> 'hidden-3')"
    positions = {a = {}, b = {}}

    [unset]
    path = "(a:Paper WHERE a.salary <> 'hidden-4' AND a.id = $first)-[:CITES]->(b:Paper)"
    positions = {a = {}, b = {}}

    [time]
    node_labels = "Paper"
    relationship_types = "CITES"
    time_property = "salary"

    [key]
    node_labels = "Paper"
    relationship_types = "CITES"
    key_property = "salary"

    [names]
    edges = "MATCH (a:Paper {salary: 'hidden-5'})-[:CITES]->(b) RETURN a.id AS source, b.id AS target"
    transactions = "MATCH (p:Paper) RETURN p.salary AS vertex, p.id AS items, p.salary AS time"

    [columns]
    edges = "MATCH (a:Paper)-[:CITES]->(b) RETURN a.id AS source, b.id + 'hidden-6'"
    transactions = "MATCH (p:Paper) RETURN p.id AS vertex, p.id AS items"
"""


def test_an_error_quotes_neither_a_workers_view_nor_a_value(papers, cypher, drain, tmp_path, caplog):
    (tmp_path / "views.toml").write_text(HIDING_VIEWS)
    names = list(tomllib.loads(HIDING_VIEWS))
    cypher("UNWIND $names AS name CREATE (:TspmgJob {view: name, length: 1})", names=names)
    drain(views=tmp_path / "views.toml")
    errors = {job["view"]: job["error"] for job in cypher("MATCH (j:TspmgJob) RETURN j.view AS view, j.error AS error")}
    assert [name for name in names if not errors[name]] == []
    assert {name: error for name, error in errors.items() if re.search("hidden-|secret-|key-|MATCH", error)} == {}
    assert "hidden-1" in caplog.text


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_an_error_names_no_vertex(papers, job, cypher, caplog, method):
    cypher("CREATE CONSTRAINT FOR (p:Paper) REQUIRE p.id IS UNIQUE")
    cypher("MATCH (p:Paper {id: 'key-b'}) SET p.transactions = 12345")
    error = job(PAPERS | {"method": method})["error"]
    assert "must be a list of strings" in error
    assert "key-b" not in error
    assert "key-b" in caplog.text


def test_where_there_are_roles_a_worker_must_be_told_what_jobs_may_read(papers, job, drain, monkeypatch, tmp_path):
    monkeypatch.setattr(job_views, "WITHOUT_ROLES", "an edition that this server is not")
    with pytest.raises(tspmg.TspmgError, match="with allow_labels or views"):
        drain()
    assert job(PAPERS, allow_labels="Paper")["status"] == "done"
    assert job(path("(a:Paper)-->(:Paper)-->(b:Paper)"), allow_labels="Paper")["status"] == "done"
    views = tmp_path / "views.toml"
    views.write_text('[papers]\nnode_labels = "Paper"\nrelationship_types = "CITES"')
    assert job({"view": "papers", "length": 1}, views=views)["status"] == "done"
    assert '--allow-labels "Paper"' in job(PAPERS, views=views)["error"]


def test_a_job_sets_only_the_parameters_that_the_file_leaves_open(db, papers, job, tmp_path):
    views = tmp_path / "views.toml"
    views.write_text("""
        [own]
        edges = "MATCH (a:Paper {id: $first})-->(b) WHERE b.salary <> $hidden RETURN a.id AS source, b.id AS target"
        transactions = "MATCH (p:Paper) RETURN p.id AS vertex, p.id AS items"
        parameters = {hidden = "secret-1"}

        [declared]
        path = "(a:Paper WHERE a.id = $first)-->(b:Paper)"
        positions = {a = {items_property = "id"}, b = {items_property = "id"}}
    """)
    for view in ("own", "declared"):
        asked = {"view": view, "length": 1}
        result = db.read(job(asked | {"parameters": '{"first": "key-b"}'}, views=views)["name"])
        assert [row["text"] for row in result.rows] == ["(key-b) → (key-c)"]
        assert result.origins[0].description == f"the worker's view \"{view}\"; $first is 'key-b'"
        assert "first" in job(asked, views=views)["error"]
        assert "cannot set $hidden" in job(asked | {"parameters": '{"hidden": ""}'}, views=views)["error"]


def test_a_job_that_is_restored_or_made_again_replaces_its_run(db, papers, job, cypher, drain):
    job(PAPERS | {"name": "board", "k": 1})
    cypher("MATCH (j:TspmgJob)-->(r) SET r.job = '4:the-id-before-a-restore:7', j.status = 'queued', j.k = 2")
    drain()
    assert len(db.read("board")) == 2
    cypher("MATCH (j:TspmgJob) DETACH DELETE j")
    assert job(PAPERS | {"name": "board", "k": 3})["status"] == "done"
    assert len(db.read("board")) == 3


@pytest.mark.parametrize(
    "whole",
    [
        {"k": 2, "since": 2020, "until": 2022, "at": 1},
        {"question": "trend", "at": 1},
        {"question": "compare", "before": {"until": 2021}, "after": {"since": 2021}},
        {"startsWith": 7, "link": 1},
        NAMED | {"patterns": [[7, 8]]},
    ],
)
def test_whole_floats_are_taken_for_whole_numbers(db, job, cypher, whole):
    cypher("""UNWIND range(0, 2) AS n
              CREATE (:Paper {tags: [7, n], year: 2020 + n})-[:CITES]->(:Paper {tags: [8, n], year: 2020 + n})""")
    as_javascript = json.loads(json.dumps(PAPERS | whole), parse_int=float)
    rows = []
    for keys in (PAPERS | whole, as_javascript):
        keys = {key: json.dumps(one) if key in ("before", "after", "patterns") else one for key, one in keys.items()}
        keys |= {"itemsProperty": "tags", "timeProperty": "year"}
        done = job(keys, allow_properties=["tags", "year"], allow_links=True)
        assert done["status"] == "done", done["error"]
        rows.append(db.read(done["name"]).rows)
    assert rows[0] == rows[1] != ()
    assert any(row["support"] for row in rows[0])


def test_a_job_checks_its_view_once_and_counts_an_explanation_once(papers, job, monkeypatch):
    stages, stage = [], Attempt.stage
    monkeypatch.setattr(Attempt, "stage", lambda self, name, *total: stages.append(name) or stage(self, name, *total))
    with (
        patch.object(DeclaredView, "definition", autospec=True, side_effect=DeclaredView.definition) as bindings,
        patch.object(DeclaredView, "project", autospec=True, side_effect=DeclaredView.project) as reads,
    ):
        assert job(PAPERS | {"link": True}, allow_links=True)["status"] == "done"
    assert (bindings.call_count, reads.call_count) == (1, 2)  # links need a read during which ids are held
    stages.clear()
    assert job(PAPERS | NAMED | {"question": "explain", "pattern": "x -> z"})["status"] == "done"
    assert stages.count("index") == 1


@pytest.mark.parametrize(
    "more",
    [{}, {"discover": True}, {"link": True}, {"minFrequency": 0.01}, {"startsWith": "unknown"}],
    ids=["mine", "discover", "link", "too many rows", "unknown item"],
)
def test_a_jobs_graph_is_freed_when_it_ends_without_waiting_for_the_collector(papers, job, monkeypatch, more):
    arrays, project = [], DeclaredView.project

    def watched(*arguments):
        graph = project(*arguments)
        arrays.append(weakref.ref(graph.transactions.members))
        return graph

    monkeypatch.setattr(DeclaredView, "project", watched)
    gc.disable()
    try:
        job(PAPERS | more, cache_megabytes=0, allow_links=True, max_k=3)
        assert {array() is None for array in arrays} == {True}
    finally:
        gc.enable()


@pytest.mark.parametrize("more", [{"link": True}, {"link": 1, "method": "sample", "samples": 500}])
def test_a_job_links_its_run_as_python_does(db, papers, job, cypher, more):
    links = "MATCH (p)-[l:CARRIED_BY]->(n) RETURN p.text, l.position, l.share, n.id ORDER BY p.text, l.position, n.id"
    assert job(PAPERS | more | {"name": "linked"}, allow_links=True)["status"] == "done"
    made = cypher(links)
    db.link("linked", papers, top=25 if more["link"] is True else 1)
    assert made == cypher(links) != []


def test_progress_moves_during_a_search(db, job, monkeypatch):
    db.load(demo_graph(), label="Paper", relationship_type="CITES")
    reports, expect = [], Attempt.expect
    monkeypatch.setattr(Attempt, "expect", lambda self, share: (expect(self, share), reports.append(self.report())))
    job(PAPERS | {"length": 2, "k": 2000})
    shares = [report["progress"] for report in reports if report["stage"] == "search"]
    assert shares == sorted(shares)
    assert len({share for share in shares if 0 < share < 1}) > 2


def test_a_job_replaces_no_run_of_another_job_or_from_python(db, papers, job, cypher, drain):
    assert job(PAPERS | {"name": "first"})["status"] == "done"
    db.write(tspmg.mine(papers, 0), "by hand")
    before = {name: db.read(name) for name in ("first", "by hand")}
    for name in before:
        assert "not this job's to replace" in job(PAPERS | {"name": name, "k": 1})["error"]
    cypher("""MATCH (j:TspmgJob {status: 'failed'}), (r:TspmgRun {name: j.name})
              CREATE (j)-[:PRODUCED]->(r) SET j.status = 'queued'""")
    assert drain() == 2
    assert {name: db.read(name) for name in before} == before

    db.write(before["by hand"], "first")
    cypher("MATCH (j:TspmgJob {status: 'done'}) SET j.status = 'queued'")
    drain()
    assert db.read("first") == before["by hand"]
    assert cypher("MATCH (j:TspmgJob) RETURN DISTINCT j.status AS status") == [{"status": "failed"}]


def test_a_job_leaves_its_run_alone_if_the_format_is_unknown(papers, job, cypher, drain):
    job(PAPERS | {"name": "later"})
    cypher("MATCH (j:TspmgJob)-->(r) SET r.formatVersion = 99, j.status = 'queued'")
    drain()
    [found] = cypher("MATCH (j:TspmgJob)-->(r) RETURN j.error AS error, r.formatVersion AS version")
    assert '"later" has formatVersion 99' in found["error"]
    assert found["version"] == 99


def test_odd_jobs_do_not_block_the_queue(papers, job, cypher):
    cypher(
        """UNWIND [{status: 'running', attempts: 'many', leaseUntil: 'soon'}, {status: 3}, {cancel: 'yes'},
                   {status: 'queued', queuedAt: [1], attempts: 9223372036854775807}, {k: point({x: 1, y: 2})},
                   {startsWith: date({year: 999999, month: 1, day: 1})}] AS odd
           CREATE (j:TspmgJob) SET j = $papers, j += odd""",
        papers=PAPERS,
    )
    cypher("CREATE (:Order:TspmgJob {card: 'secret'})")
    assert job(PAPERS)["status"] == "done"
    assert not cypher("MATCH (j:TspmgJob&!Order) WHERE NOT j.status IN ['done', 'failed', 'cancelled'] RETURN 1")
    assert cypher("MATCH (o:Order) RETURN o") == [{"o": {"card": "secret"}}]


def test_a_cancellation_that_came_too_late_does_not_stop_the_next_run(papers, job, cypher, drain):
    job(PAPERS)
    cypher("MATCH (j:TspmgJob) SET j.cancel = true")
    drain()
    cypher("MATCH (j:TspmgJob {status: 'done'}) SET j.status = 'queued'")
    assert drain() == 1


def test_clean_restores_the_graph(papers, job, cypher, neo4j_env):
    def everything():
        nodes = cypher("MATCH (n) RETURN labels(n) AS labels, properties(n) AS properties ORDER BY elementId(n)")
        edges = cypher("MATCH (a)-[r]->(b) RETURN a.id, type(r), properties(r), b.id ORDER BY elementId(r)")
        return nodes, edges, cypher("SHOW INDEXES YIELD name"), cypher("SHOW CONSTRAINTS YIELD name")

    before = everything()
    for guide in ("sequences", "paths", "distance"):
        assert job(PAPERS | {"method": "sample", "samples": 50, "guide": guide})["status"] == "done"
    job({"misspelt": 1})
    assert everything() != before
    subprocess.run([sys.executable, "-m", "tspmg_neo4j", "clean", "--yes"], check=True)
    assert everything() == before
