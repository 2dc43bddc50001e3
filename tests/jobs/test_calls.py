"""The plugin's procedures, on a real server with real workers."""

import json
import pickle
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack
from datetime import date
from importlib.metadata import version
from unittest.mock import patch

import pandas as pd
import pytest
from neo4j import READ_ACCESS, Query
from neo4j.exceptions import Neo4jError
from pydantic.alias_generators import to_camel

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.jobs import calls, policy, queue
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.jobs.policy import Policy
from tspmg_neo4j.jobs.reads import Read, Reads
from tspmg_neo4j.jobs.worker import working

PAPERS = {"nodeLabels": "Paper", "relationshipTypes": "CITES"}
ONE_HOP = PAPERS | {"length": 1}
OURS = "MATCH (n:TspmgJob|TspmgRun|TspmgDraft|TspmgPattern|TspmgItem) RETURN labels(n)"
QUESTIONS = ("mine", "discover", "themes", "complete", "compare", "trend", "support", "explain")


@pytest.fixture
def papers(db):
    edges, held = tspmg.datasets.demo_graph().to_frames()
    held["year"] = [2020 + place % 4 for place in range(len(held))]
    db.load(tspmg.Graph.from_frames(edges, held, time_column="year"), label="Paper", relationship_type="CITES")
    return db.view(node_labels="Paper", relationship_types="CITES")


@pytest.fixture
def few(db, cypher):
    cypher("""
        CREATE (a:Paper {id: 'a', transactions: ['x|y', 'x'], secret: 's', day: date('2020-01-01')}),
               (b:Paper {id: 'b', transactions: ['y|z'], secret: 't', day: date('2021-01-01')}),
               (c:Paper {id: 'c', transactions: ['z', 'x'], secret: 'u', day: date('2022-01-01')}),
               (a)-[:CITES]->(b), (b)-[:CITES]->(c), (a)-[:CITES]->(c)""")
    return db.view(node_labels="Paper", relationship_types="CITES")


@pytest.fixture
def start(db):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(working(db, WorkerOptions.parse(options)))


@pytest.fixture
def call(driver):
    def run(question, keys, timeout=None):
        with driver.session() as session:
            return session.run(Query(f"CALL tspmg.{question}($keys)", timeout=timeout), keys=keys).data()

    return run


@pytest.fixture
def gate(start, monkeypatch):
    """Holds every job until it is `open`. `entered` and `dropped` tell of a job that waits there, and is cancelled."""
    gate, run = threading.Event(), Policy.run
    gate.entered, gate.dropped = threading.Event(), threading.Event()

    def held(self, request, monitor):
        gate.entered.set()
        while not gate.wait(0.02):
            try:
                monitor.check()
            except tspmg.CancelledError:
                gate.dropped.set()
                raise
        return run(self, request, monitor)

    monkeypatch.setattr(Policy, "run", held)
    start()
    return gate


def refusal(call, *arguments):
    with pytest.raises(Neo4jError) as caught:
        call(*arguments)
    return caught.value.message


def plain(value):
    return json.loads(json.dumps(value))


def assert_same(yielded, result):
    assert len(yielded) == len(result) > 0
    for found, row in zip(yielded, result.rows, strict=True):
        figures = {to_camel(name): value for name, value in row.items() if name != "pattern"}
        assert {name: (found | found["details"])[name] for name in figures} == plain(figures)
        assert (found["itemsets"], found["exact"]) == (plain(row.get("pattern")), result.exact)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_each_procedure_gives_the_rows_of_its_twin(papers, start, call, cypher):
    start(allow_properties="id")
    graph, flow = papers.project(), [["deep learning"], ["clustering"]]
    early, late = graph.between(None, 2022), graph.between(2022, None)
    spans = {"before": {"until": 2022}, "after": {"since": 2022}}
    sampled = {"method": "sample", "samples": 3000}
    for question, keys, twin in [
        ("mine", {"length": 2, "k": 30}, tspmg.mine(graph, 2, 30)),
        ("mine", {"length": 1, "randomSeed": 1, **sampled}, tspmg.mine(papers, 1, random_seed=1, **sampled)),
        ("mine", {"length": 1, "since": date(2022, 1, 1)}, tspmg.mine(late, 1)),
        ("discover", {"length": 1}, tspmg.discover(graph, 1)),
        ("discover", {"length": 1, "significance": None}, tspmg.discover(graph, 1, significance=None)),
        ("compare", spans | {"length": 1}, tspmg.compare(early, late, 1)),
        ("trend", {"length": 1, "k": 5, "at": 1}, tspmg.trend(graph, 1, 5, at=1)),
        ("trend", {"patterns": [flow, "(sampling) -> ()"]}, tspmg.trend(graph, patterns=[flow, "(sampling) -> ()"])),
        ("trend", {"length": 1, "k": 5, "varied": True}, tspmg.trend(graph, 1, 5, varied=True)),
        ("compare", spans | {"pattern": "deep learning -> clustering"}, tspmg.compare(early, late, patterns=[flow])),
        ("complete", {"pattern": "(deep learning) -> (?)", "k": 5}, tspmg.complete(graph, "deep learning -> ?", 5)),
        ("complete", {"pattern": ["?", [], ["prediction"]]}, tspmg.complete(graph, "(?) -> () -> (prediction)")),
        ("support", {"patterns": [flow, "(nothing) -> ()"]}, tspmg.support(graph, [flow, ["nothing", []]])),
        ("explain", {"pattern": "(deep learning) → (clustering)"}, tspmg.support(graph, [flow])),
    ]:
        assert_same(yielded := call(question, PAPERS | keys), twin)
    explained = tspmg.explain(graph, flow).to_dict()
    for name in ("paths", "vertices", "examples"):
        assert yielded[0]["details"][name] == plain(explained[name])
    assert not cypher(OURS)


def test_themes_are_yielded_stored_and_followed_like_patterns(db, start, call, cypher):
    edges, held = [], []
    for group, items in enumerate(("abcd", "efgh", "ijkl")):
        draw, members = random.Random(group), range(100 * group, 100 * group + 100)
        edges += [(member, other) for member in members for other in draw.sample(members, 4) if other != member]
        held += [(member, draw.choice(items)) for member in members]
    graph = tspmg.Graph.from_frames(
        pd.DataFrame(edges, columns=["source", "target"]), pd.DataFrame(held, columns=["vertex", "items"])
    )
    db.load(graph, label="Paper", relationship_type="CITES")
    expected = tspmg.themes(graph)
    assert len(expected) == 3
    cypher("CREATE (j:TspmgJob {name: 'map', question: 'themes', every: '1h'}) SET j += $keys", keys=PAPERS)
    for _ in range(2):
        tspmg.run_worker(db, once=True)
        cypher("MATCH (j:TspmgJob) SET j.nextAt = datetime()")
    stored = db.read("map")
    assert (stored.question, stored.rows, stored.ties) == ("themes", expected.rows, expected.ties)
    assert cypher("MATCH (:TspmgRun)-->(p) WHERE p.previousRank = p.rank RETURN count(p) AS same") == [{"same": 3}]
    cypher("MATCH (j:TspmgJob) DETACH DELETE j")
    start()
    assert_same(call("themes", PAPERS), expected)


def test_weights_and_parents_reach_calls_and_jobs(db, start, call, cypher):
    cypher("""CREATE (japan:Tag {name: 'japan'}), (tokyo:Tag {name: 'tokyo'})-[:PART_OF]->(japan),
                     (kyoto:Tag {name: 'kyoto'})-[:PART_OF]->(japan), (rail:Tag {name: 'rail'}),
                     (a:Post)-[:TAGGED]->(tokyo), (b:Post)-[:TAGGED]->(kyoto), (c:Post)-[:TAGGED]->(rail),
                     (a)-[:LINKS {clicks: 30}]->(c), (a)-[:LINKS {clicks: 10}]->(c), (b)-[:LINKS {clicks: 2}]->(c)""")
    start(allow_properties=["name", "clicks"])
    tags = {"itemsVia": "TAGGED", "itemsProperty": "name"}
    posts = tags | {"nodeLabels": "Post", "relationshipTypes": "LINKS", "length": 1}
    path = {"path": "(a:Post)-[r:LINKS]->(b:Post)", "positions": {"a": tags | {"broaderVia": "PART_OF"}, "b": tags}}
    parents = {"tokyo": "japan", "kyoto": ["japan"]}
    for keys, expected in [
        (posts | {"weightProperty": "clicks"}, {"tokyo": 40, "kyoto": 2}),
        (posts | {"countEdges": True}, {"tokyo": 2, "kyoto": 1}),
        (posts | {"broader": parents}, {"japan": 2, "tokyo": 1, "kyoto": 1}),
        (posts | {"broaderVia": "PART_OF", "weightProperty": "clicks"}, {"japan": 42, "tokyo": 40, "kyoto": 2}),
        (path | {"weightProperty": "r.clicks"}, {"japan": 42, "tokyo": 40, "kyoto": 2}),
    ]:
        supports = {f"({item}) → (rail)": support for item, support in expected.items()}
        assert {row["text"]: row["support"] for row in call("mine", keys)} == supports
        flat = {key: json.dumps(value) if isinstance(value, dict) else value for key, value in keys.items()}
        cypher("CREATE (j:TspmgJob {name: 'job'}) SET j += $keys", keys=flat)
        until(lambda: cypher("MATCH (j:TspmgJob) WHERE j.status IN ['done', 'failed'] RETURN j"))
        assert {row["text"]: row["support"] for row in db.read("job").rows} == supports
        cypher("MATCH (j:TspmgJob) DETACH DELETE j")


def test_a_call_works_inside_a_larger_query(db, few, start, cypher):
    start(allow_properties="id")
    found = cypher(
        """UNWIND [0, 1, 2] AS hops
           CALL tspmg.mine({nodeLabels: 'Paper', relationshipTypes: 'CITES', length: hops, k: 1}) YIELD itemsets, text
           CALL tspmg.explain({nodeLabels: 'Paper', relationshipTypes: 'CITES', keyProperty: 'id', pattern: itemsets})
           YIELD details
           MATCH (top:Paper {id: details.vertices[0].vertex})
           RETURN text, top.id AS top ORDER BY hops"""
    )
    keyed = db.view(node_labels="Paper", relationship_types="CITES", key_property="id")
    bests = [tspmg.mine(keyed, hops, 1) for hops in range(3)]
    assert found == [
        {"text": best.rows[0]["text"], "top": tspmg.explain(keyed, best).vertices[0]["vertex"]} for best in bests
    ]


def test_the_procedures_describe_themselves(cypher):
    described = cypher("SHOW PROCEDURES YIELD name, description WHERE name STARTS WITH 'tspmg.' RETURN *")
    assert {f"tspmg.{name}" for name in QUESTIONS} < {row["name"] for row in described if row["description"]}
    release = [{"version": version("tspmg-neo4j")}]
    assert cypher("RETURN tspmg.version() AS version") == cypher("CALL tspmg.version()") == release


def test_an_error_is_the_workers_one_line(few, start, call, cypher, driver):
    start()
    assert refusal(call, "mine", ONE_HOP | {"100%s": 1}) == 'There is no option "100\uff05s".'
    assert '--allow-properties "secret"' in refusal(call, "mine", ONE_HOP | {"itemsProperty": "secret"})
    assert "no other question" in refusal(call, "mine", ONE_HOP | {"question": "trend"})
    assert "give write" in refusal(call, "mine", ONE_HOP | {"name": "kept"})
    assert "give every to a TspmgJob node" in refusal(call, "mine", ONE_HOP | {"every": "1h"})
    assert "is required" in refusal(call, "mine", None)
    assert "no node" in refusal(cypher, "MATCH (p:Paper) CALL tspmg.mine({a: [{b: p}]}) YIELD text RETURN text")
    with driver.session(default_access_mode=READ_ACCESS) as session, pytest.raises(Neo4jError, match=r"(?i)read"):
        session.run("CALL tspmg.mine($keys)", keys=ONE_HOP).consume()
    assert not cypher(OURS)


def test_a_call_without_rows_gives_its_reason_if_asked(few, start, call):
    start()
    assert call("discover", ONE_HOP) == []
    [row] = call("discover", ONE_HOP | {"reasonIfEmpty": True})
    assert row.pop("details")["reason"] == tspmg.discover(few, 1).reason
    assert row == dict.fromkeys(("rank", "text", "itemsets", "support", "frequency", "lift")) | {"exact": True}
    assert_same(call("mine", ONE_HOP | {"reasonIfEmpty": True}), tspmg.mine(few, 1))


def test_write_keeps_the_run_and_spares_one_from_python(db, few, start, call, cypher):
    start(allow_links=True)
    for k in (2, 3):
        assert_same(call("mine", ONE_HOP | {"k": k, "write": "kept", "link": k == 3}), db.read("kept"))
    assert cypher("MATCH (p:TspmgPattern)-[:CARRIED_BY]->(:Paper) RETURN count(DISTINCT p) AS rows") == [{"rows": 3}]
    assert "link needs write" in refusal(call, "mine", ONE_HOP | {"link": True})
    assert not cypher("MATCH (job:TspmgJob) RETURN job")
    db.write(tspmg.mine(few, 0), "kept")
    assert "not this job's to replace" in refusal(call, "mine", ONE_HOP | {"write": "kept"})


def test_max_age_takes_an_earlier_read_of_the_same_view_only(few, start, call, cypher, tmp_path):
    (tmp_path / "views.toml").write_text("""[recent]
        edges = "MATCH (a:Paper)-->(b) WHERE a.day >= $since RETURN a.id AS source, b.id AS target"
        transactions = "MATCH (p:Paper) RETURN p.id AS vertex, p.secret AS items" """)
    start(views=tmp_path / "views.toml")

    def texts(keys, age=600):
        return [row["text"] for row in call("mine", keys | {"length": 1, "maxAge": age})]

    early, late = ({"view": "recent", "parameters": {"since": date(year, 1, 1)}} for year in (2020, 2021))
    assert (len(texts(early)), texts(late)) == (3, ["(t) → (u)"])
    assert "may not read" in refusal(texts, PAPERS | {"itemsProperty": "secret"})
    first = call("mine", ONE_HOP)
    cypher("MATCH (p:Paper) SET p.transactions = ['new'], p.secret = 'new'")
    assert call("mine", dict(reversed(ONE_HOP.items())) | {"maxAge": 600}) == first  # with the time of that read
    assert texts(late) == ["(t) → (u)"]
    assert texts(late, 0.001) == texts(PAPERS, 0) == texts(PAPERS) == ["(new) → (new)"]


def test_the_same_question_on_the_same_read_is_not_mined_again(few, start, call, cypher):
    start(allow_properties=["day", "id"])
    timed = ONE_HOP | {"timeProperty": "day", "maxAge": 600}
    two_views = {"before": {"orientation": "REVERSE"}}
    with patch.object(policy, "_ask", side_effect=policy._ask) as asked:
        for question, keys, mined in [
            ("mine", timed, 1),
            ("mine", dict(reversed(timed.items())), 0),
            ("mine", timed | {"k": 2}, 1),
            ("mine", timed | {"since": 2021}, 1),
            ("mine", timed | {"since": 2021, "at": 1}, 1),
            ("discover", timed, 1),
            ("support", timed | {"length": None, "pattern": "x -> z"}, 1),
            ("support", timed | {"length": None, "pattern": "x -> y"}, 1),
            ("mine", timed | {"k": 2, "write": "kept"}, 0),
            ("compare", timed | two_views, 1),
            ("compare", timed | two_views, 0),
            ("mine", timed | {"orientation": "REVERSE", "maxAge": 0}, 1),
            ("compare", timed | two_views, 1),  # one of its two reads has been replaced
            ("mine", timed | {"maxAge": 0}, 1),
            ("mine", timed | {"k": 2}, 1),
        ]:
            asked.reset_mock()
            keys = {key: value for key, value in keys.items() if value is not None}
            first = call(question, keys)
            assert asked.call_count == mined, (question, keys)
            assert call(question, keys | {"maxAge": 600}) == first
            assert asked.call_count == mined, (question, keys)


def test_answers_count_toward_the_memory_limit():
    graph = tspmg.datasets.paper_example()
    result = tspmg.mine(graph, 1)
    reads, read = Reads(100_000), Read(graph, set(), time.time())
    reads.keep("view", read)
    for number in range(200):
        read.keep_answer(f"question {number}", result)
        assert read.answer_to("question 0") == result  # which keeps it among the latest
        reads.trim()
    kept = [number for number in range(200) if read.answer_to(f"question {number}")]
    assert reads.recent("view", 600) is read
    assert (kept[0], kept[-1]) == (0, 199)
    assert 50_000 < len(kept) * len(pickle.dumps(result)) < 100_000


def test_reads_are_kept_within_the_memory_limit(few, start, call, cypher):
    start(cache_megabytes=0)
    call("mine", ONE_HOP)
    cypher("MATCH (p:Paper) SET p.transactions = ['new']")
    assert [row["text"] for row in call("mine", ONE_HOP | {"maxAge": 600})] == ["(new) → (new)"]


def test_without_a_worker_a_call_says_how_to_start_one(few, call, cypher):
    assert "`tspmg worker`" in refusal(call, "mine", ONE_HOP, 5)
    assert not cypher(OURS)


@pytest.mark.parametrize("end", ["timeout", "terminate", "cancel"])
def test_a_call_that_ends_cancels_its_job(few, gate, call, cypher, terminate, end):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(refusal, call, "mine", ONE_HOP | {"write": "never"}, 2 if end == "timeout" else None)
        until(lambda: gate.entered.is_set() or waiting.done())
        if end == "terminate":
            terminate("tspmg.mine")
        elif end == "cancel":
            cypher("MATCH (job:TspmgJob) SET job.cancel = true")
    assert ("cancelled" if end == "cancel" else "terminated") in waiting.result()
    until(lambda: gate.dropped.is_set() or not gate.entered.is_set())
    until(lambda: not cypher(OURS))


def test_a_calls_node_that_got_a_second_label_is_not_deleted(few, gate, call, cypher):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(call, "mine", ONE_HOP)
        until(gate.entered.is_set)
        cypher("MATCH (job:TspmgJob) SET job:Ticket")
        gate.set()
    assert_same(waiting.result(), tspmg.mine(few, 1))
    assert len(cypher("MATCH (ticket:Ticket) RETURN ticket")) == 1


def test_callers_wait_for_a_busy_worker_up_to_the_limit(few, gate, call, cypher):
    with ThreadPoolExecutor(64) as pool:
        waiting = [pool.submit(call, "mine", ONE_HOP | {"maxAge": 600}) for _ in range(64)]
        try:
            until(lambda: len(cypher(OURS)) == 64)
            assert "64 calls already wait" in refusal(call, "mine", ONE_HOP)
            time.sleep(3.2)  # longer than the plugin waits for a worker that is absent
        finally:
            gate.set()
    expected = tspmg.mine(few, 1)
    for one in waiting:
        assert_same(one.result(), expected)


def test_a_worker_of_another_release_says_why_it_cannot_answer(few, start, call, monkeypatch):
    start()
    monkeypatch.setattr(calls, "PROTOCOL", calls.PROTOCOL + 1)
    assert "Run `tspmg plugin` again" in refusal(call, "mine", ONE_HOP)
    monkeypatch.setattr(queue.Lease, "asked", lambda lease: {"call": lease.call})  # as 0.1.0 reads every job
    assert "If it is of release 0.1.0, upgrade it" in refusal(call, "mine", ONE_HOP)


def test_listening_is_capped_in_time_and_in_number(db, cypher):
    listen = "CALL tspmg.worker.listen($heard, $milliseconds)"
    assert "at most 30000 milliseconds" in refusal(lambda: cypher(listen, heard=-1, milliseconds=30_001))
    [now] = cypher(listen, heard=-1, milliseconds=0)
    with ThreadPoolExecutor(33) as pool:
        listeners = [pool.submit(cypher, listen, heard=now["rings"], milliseconds=30_000) for _ in range(33)]
        [refused], _ = wait(listeners, return_when=FIRST_COMPLETED)
        cypher("CALL tspmg.worker.ring()")
    assert "32 workers already listen" in refused.exception().message
    assert sum(listener.exception() is None for listener in listeners) == 32
    assert cypher("MATCH (n) RETURN n") == []


def test_the_job_of_a_caller_who_has_gone_is_deleted(db, cypher):
    cypher("CREATE (:TspmgJob {call: 'from before a restart', status: 'queued', queuedAt: datetime()})")
    tspmg.run_worker(db, once=True)
    assert not cypher(OURS)


def test_an_idle_worker_sends_at_most_a_query_a_second(db, start, monkeypatch):
    sent, session = [], Connection.session
    monkeypatch.setattr("tspmg_neo4j.jobs.worker.POLL_SECONDS", 1)  # as after a while without jobs

    def counted(*arguments, **options):
        sent.append(time.monotonic())
        return session(*arguments, **options)

    monkeypatch.setattr(Connection, "session", counted)
    start()
    until(lambda: len(sent) >= 9)
    assert sent[8] - sent[6] > 1  # one of these may be the listener's, which comes every ten seconds


def test_many_clients_with_workers_killed_and_calls_timed_out(few, call, cypher, neo4j_env):
    expected = {k: tspmg.mine(few, 1, k) for k in range(1, 9)}
    command = [sys.executable, "-m", "tspmg_neo4j", "worker", "--lease-seconds", "2", "--max-attempts", "9"]
    answered = []

    def client(k):
        draw = random.Random(k)
        for _ in range(25):
            hasty = draw.random() < 0.2
            try:
                assert_same(call("mine", ONE_HOP | {"k": k, "maxAge": 600}, 0.01 if hasty else 60), expected[k])
                answered.append(k)
            except Neo4jError as error:
                if not hasty:
                    raise AssertionError(error.message) from error

    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        workers = [stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE)) for _ in "abc"]
        for worker in workers:
            stack.callback(worker.kill)
        for worker in workers:
            next(line for line in worker.stderr if b"Waiting for jobs" in line)
        clients = [pool.submit(client, k) for k in expected]
        for worker, after in zip(workers, (30, 80), strict=False):
            until(lambda after=after: len(answered) > after or any(one.done() for one in clients))
            worker.kill()
        for one in clients:
            one.result()
        assert len(answered) > 140
        until(lambda: not cypher(OURS))
        workers[-1].kill()
        assert "No worker is running" in refusal(call, "mine", ONE_HOP, 5)
