"""Stored runs, and cleaning up after them."""

import json
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import fields, replace
from pathlib import Path

import pytest
from memory_hog import memory_held
from papers import everything

import tspmg_neo4j as tspmg
from tspmg_neo4j.answers import Origin, ReadReport, Row, Tie, pattern_text
from tspmg_neo4j.database.session.connection import ServerMemoryError, no_waiting_for_memory
from tspmg_neo4j.database.storing import drafts, runs
from tspmg_neo4j.database.storing.clean import CleanReport
from tspmg_neo4j.database.storing.drafts import Draft
from tspmg_neo4j.result import Result


def row(rank, pattern, support, **more):
    figures = {"support": support, "frequency": 0.25, "low": 0.125, "high": 0.5, "lift": None}
    return {"rank": rank, "pattern": pattern, "text": pattern_text(pattern), **figures, **more}


def nodes(cypher):
    return cypher("MATCH (n) RETURN count(n) AS nodes")[0]["nodes"]


def result_of(count, item="x"):
    rows = tuple(row(rank, ((f"{item}{rank}",), (item,)), 100 - rank) for rank in range(1, count + 1))
    return Result(rows, length=1, total=400, method="exact", exact=True)


# The stored form of the first release. Never edit it: every later release must read it as FIRST_RESULT.
FORMAT_1 = """
CREATE (run:TspmgRun {
  name: 'old', formatVersion: 1, written: datetime('2027-01-02T10:00:00Z'), writeId: 'b3c1', patterns: 2,
  length: 1, total: 3.6893488147419103E19, totalDigits: '36893488147419103233', method: 'sample', exact: false,
  reason: 'asked for', randomSeed: 7, samples: 1000, effectiveSamples: 990.5,
  columns: ['rank', 'pattern', 'text', 'support', 'frequency', 'low', 'high', 'lift', 'top_vertex'],
  options: '{"k": 2, "include_items": ["c"]}', timings: '{"search": 0.5}',
  read: '{"vertices": 3, "edges": null, "transactions": 5, "items": null, "self_loops": 0, "repeated_edges": 1, '
      + '"vertices_without_transactions": 2}'
})
CREATE (run)-[:FOUND]->(second:TspmgPattern {
  row: 1, rank: 2, text: '(c) → (c)', itemsets: ['["c"]', '["c"]'], support: 12, frequency: 0.25, low: 0.125, high: 0.5
})
CREATE (run)-[:FOUND]->(first:TspmgPattern {
  row: 0, rank: 1, text: '(a, é|b) → (c)', itemsets: ['["a", "é|b"]', '["c"]'], support: 9.223372036854776E18,
  supportDigits: '9223372036854775809', frequency: 0.25, low: 0.125, high: 0.5, lift: 1.5, topVertex: 'v1'
})
CREATE (first)-[:HAS_ITEM {position: 0}]->(:TspmgItem {name: 'a'}),
       (first)-[:HAS_ITEM {position: 0}]->(:TspmgItem {name: 'é|b'}),
       (first)-[:HAS_ITEM {position: 1}]->(c:TspmgItem {name: 'c'}),
       (second)-[:HAS_ITEM {position: 0}]->(c), (second)-[:HAS_ITEM {position: 1}]->(c)
"""
FIRST_RESULT = Result(
    (
        row(1, (("a", "é|b"), ("c",)), 2**63 + 1, lift=1.5, top_vertex="v1"),
        row(2, (("c",), ("c",)), 12, top_vertex=None),
    ),
    length=1,
    total=2**65 + 1,
    method="sample",
    exact=False,
    reason="asked for",
    options={"k": 2, "include_items": ["c"]},
    random_seed=7,
    samples=1000,
    effective_samples=990.5,
    read=ReadReport(3, None, 5, None, 0, 1, 2),
    timings={"search": 0.5},
    chance="any vertices",
)


def test_format_1_still_opens(db, cypher):
    cypher(FORMAT_1)
    assert db.read("old") == FIRST_RESULT
    assert db.runs().astype(str).to_numpy().tolist() == [
        ["old", "2027-01-02 10:00:00+00:00", "1", "sample", "False", "2", "1"]
    ]


QUESTIONS = {
    "compared": "compare",
    "discovered": "discover",
    "nothing discovered": "discover",
    "trend": "trend",
    "named": "support",
    "explained": "support",
}


def as_far_as(now, then):
    """Leave out the fields that later releases have added."""
    if isinstance(then, dict):
        return {key: as_far_as(now[key], then[key]) for key in then}
    if isinstance(then, list):
        return [as_far_as(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize(("version", "stored", "jobs"), [(1, 4, 3), (2, 9, 4)])
def test_the_runs_and_jobs_of_earlier_releases_open_whole(db, cypher, version, stored, jobs):
    fixture = Path(__file__).with_name(f"format-{version}")
    cypher(fixture.with_suffix(".cypher").read_text(encoding="utf-8"))
    assert db.runs()["format_version"].tolist() == [version] * stored
    for name, then in json.loads(fixture.with_suffix(".json").read_text(encoding="utf-8")).items():
        result = db.read(name)
        assert as_far_as(json.loads(json.dumps(result.to_dict())), then) == then
        assert [list(row) for row in result.rows] == [list(row) for row in then["patterns"]]
        assert (result.question, result.chance) == (QUESTIONS.get(name, "mine"), "any vertices")
        for shown in (repr(result), result.to_html(), result.to_csv()):
            assert all(item in shown for row in then["patterns"] for itemset in row["pattern"] for item in itemset)
        db.write(result, "copy")
        assert db.read("copy") == result
    cypher("MATCH (job:TspmgJob {name: 'done'}) SET job.status = 'queued', job.k = 1")
    assert tspmg.run_worker(db, once=True) == 2
    produced = cypher("""MATCH (job:TspmgJob)-->(run {formatVersion: 3})
                         RETURN job.name, job.status, run.patterns ORDER BY job.name""")
    assert [list(job.values()) for job in produced] == [["done", "done", 1], ["waiting", "done", 1]]
    removed = db.clean(runs=True)
    assert (removed.tables, removed.runs, removed.jobs) == (2, stored + 2, jobs)
    assert nodes(cypher) == 4


ODD_CELLS = [(1.5, 2.0), (1.5, None), (None,), (), (1, 2.5), (2**70, 1), ("a", "b"), (("a",), ()), {"a": (1,)}, None]
ODD_ROWS = replace(result_of(0), rows=tuple(row(1, (("a",), ()), 1, odd_one=cell) for cell in ODD_CELLS))

THEME = {"rank": 1, "text": "a / b", "items": ("a", "b", "c"), "frequency": 0.5, "lift": 3.0}
THEMES = Result((THEME,), 1, 400, "exact", True, question="themes", ties=(Tie("a", "b", 2.5),))


@pytest.mark.parametrize("result", [FIRST_RESULT, THEMES, ODD_ROWS, result_of(0), result_of(7, '"`\\$[')])
def test_what_is_written_is_read(db, result, monkeypatch):
    monkeypatch.setattr(drafts, "BATCH_PATTERNS", 3)
    db.write(result, "a `run`")
    again = db.read("a `run`")
    assert again == result
    assert repr(again) == repr(result)
    assert repr([again.rows, again.timings]) == repr([result.rows, result.timings])  # also order, and 1 against 1.0


def test_nested_fields_come_back_as_they_were(db):
    result = replace(
        FIRST_RESULT,
        origins=(Origin("here", "2027-01-02T10:00:00+00:00", labels=("Paper",)),),
        like_with_like=(row(1, (("c",), ("c",)), 12, confidence=None, hop_lifts=(1.5, 2.0), z=3.0, unknown=(1,)),),
        period_numbers=(50, 52),
        period_sequences=(3.0, 4.5),
        ties=THEMES.ties,
    )
    db.write(result, "nested")
    assert repr(vars(db.read("nested"))) == repr(vars(result))


def test_no_field_or_column_has_a_name_that_the_format_uses():
    of_runs = {"name", "written", "write_id", "format_version", "patterns", "job", "added", "discarded"}
    of_runs |= {"read_at", "gone"}
    assert not of_runs & {field.name for field in fields(Result)}
    assert not {"row", "itemsets", "previous_rank", "first_seen"} & Row.__annotations__.keys()


def test_mined_results_are_read_as_written(db):
    graph, other = tspmg.datasets.demo_graph(), tspmg.datasets.paper_example()
    posts = {"vertex": [*"aab"], "items": [*"xyz"], "year": [2020, 2022, 2020]}
    dated = tspmg.Graph.from_frames({"source": ["a"], "target": ["b"]}, posts, time_column="year")
    for result in (
        tspmg.trend(dated, 1),
        tspmg.discover(graph, 1, method="sample", samples=20_000, random_seed=1),
        tspmg.mine(other, 1),
        tspmg.mine(other, 1, method="sample", samples=500),
        tspmg.mine(other, 1, rank_by="leverage", starts_with="i1"),
        tspmg.discover(graph, 2),
        tspmg.compare(other, graph, 1),
        tspmg.support(other, [[["i1"], ["i3"]], [["i1"], []]]),
    ):
        db.write(result, "mined")
        again = db.read("mined")
        assert len(result)
        assert (again, again.origins) == (result, result.origins)


def test_cypher_reads_a_run(db, cypher):
    db.write(FIRST_RESULT, "topics")
    found = cypher("MATCH (:TspmgRun {name: 'topics'})-[:FOUND]->(p) RETURN p.rank, p.support ORDER BY p.rank")
    assert found == [{"p.rank": 1, "p.support": 2.0**63}, {"p.rank": 2, "p.support": 12}]
    assert cypher("MATCH (p)-[:HAS_ITEM {position: 0}]->(:TspmgItem {name: 'c'}) RETURN p.text") == [
        {"p.text": "(c) → (c)"}
    ]
    db.write(ODD_ROWS, "odd")
    firsts = cypher("MATCH ({name: 'odd'})-->(p) WHERE p.row < 2 RETURN p.oddOne[0] AS first")
    assert firsts == [{"first": 1.5}] * 2
    db.write(THEMES, "themes")
    assert cypher("MATCH ({name: 'themes'})-->(p)-[:HAS_ITEM]->({name: 'c'}) RETURN p.text") == [{"p.text": "a / b"}]


def test_replacing_and_deleting_leave_other_runs_and_nothing_else(db, cypher):
    db.write(result_of(2), "other")
    before = everything(cypher)
    db.write(result_of(5), "topics")
    cypher("MATCH (run:TspmgRun {name: 'topics'}) CREATE (:TspmgJob)-[:PRODUCED]->(run)")
    db.write(result_of(1, "y"), "topics")
    assert db.read("topics") == result_of(1, "y")
    assert db.runs()["name"].tolist() == ["other", "topics"]
    cypher("MATCH (job:TspmgJob) DELETE job")  # fails if it is still linked
    db.delete("topics")
    assert everything(cypher) == before
    for use in (db.read, db.delete):
        with pytest.raises(tspmg.TspmgError, match=r'no run "Other"\. Did you mean "other"'):
            use("Other")


def test_what_users_attach_to_a_run_outlives_its_rows(db, cypher):
    db.write(result_of(2), "topics")
    cypher("""MATCH (run:TspmgRun)-->(p {rank: 1})-[{position: 1}]->(item) SET run:Reviewed
              CREATE (mine:Project)-[:USES {since: 1}]->(run)-[:`IS FOR`]->(mine),
                     (p)-[:NOTE]->(mine)<-[:NOTE]-(item)""")
    db.write(result_of(3), "topics")
    links = cypher("MATCH (:Project)-[r]-(n) RETURN type(r) AS type, r.since, n:Reviewed AND n:TspmgRun ORDER BY type")
    assert [[*link.values()] for link in links] == [["IS FOR", None, True], ["USES", 1, True]]
    db.delete("topics")
    assert nodes(cypher) == 1


def test_a_users_node_that_also_has_one_of_our_labels_is_left_alone(db, cypher):
    db.write(result_of(1), "topics")
    cypher("""MATCH (run:TspmgRun)
              CREATE (:Ticket:TspmgRun {name: 'ticket'}), (:Ticket:TspmgDraft {discarded: true}), (:Ticket:TspmgDraft),
                     (:Ticket:TspmgJob)-[:ABOUT]->(run)""")
    tickets = (
        "MATCH (n:Ticket) RETURN labels(n), properties(n), [(n)-->(run:TspmgRun) | run.name] ORDER BY elementId(n)"
    )
    before = cypher(tickets)
    db.write(result_of(2), "topics")
    with pytest.raises(tspmg.TspmgError, match="A node of yours has the label TspmgRun"):
        db.write(result_of(2), "ticket")
    with pytest.raises(tspmg.TspmgError, match="There is no run"):
        db.delete("ticket")
    assert db.runs()["name"].tolist() == ["topics"]
    assert cypher(tickets) == before


def test_a_failed_write_leaves_the_earlier_run_whole(db, cypher, monkeypatch):
    monkeypatch.setattr(drafts, "BATCH_PATTERNS", 1)
    before = everything(cypher)
    db.check_write("topics")
    assert everything(cypher) == before
    db.write(result_of(3), "topics")
    before = everything(cypher)
    unstorable = replace(result_of(1), rows=(*result_of(1).rows, row(2, (("a",), ("b",)), object())))
    with pytest.raises((TypeError, ValueError)):
        db.write(unstorable, "topics")

    class Refusing(runs.Writer):
        def before_switch(self, ask, existed):
            self.existed = existed

        def after_switch(self, ask):
            raise tspmg.TspmgError(f"existed={self.existed}")

    for name, existed in (("topics", True), ("new", False)):
        with pytest.raises(tspmg.TspmgError, match=f"existed={existed}"):
            runs.write_as(Refusing(), db.connection, result_of(1), name, lambda rows: None)
        db.check_write(name)
    assert everything(cypher) == before


@pytest.mark.parametrize("then", ["write", "clean"])
def test_what_a_crash_leaves_is_never_seen_and_goes_later(db, cypher, monkeypatch, then):
    monkeypatch.setattr(drafts, "ABANDONED_SECONDS", 0.3)
    with monkeypatch.context() as crash:  # after the switch
        crash.setattr(drafts, "remove_discarded", lambda *_: None)
        db.write(result_of(4, "old"), "topics")
        db.write(result_of(3), "topics")
    halfway = Draft(result_of(5, "new"), "topics")
    halfway.begin(db.connection.write)
    halfway.add(db.connection.write, range(2))
    assert (db.read("topics"), db.runs()["name"].tolist()) == (result_of(3), ["topics"])
    assert len(cypher("MATCH (:TspmgRun {name: 'topics'})-[:FOUND]->(p) RETURN p")) == 3
    db.write(result_of(0), "other") if then == "write" else db.clean()
    assert nodes(cypher) == 1 + 3 + 4 + (then == "write")


@pytest.mark.parametrize(("patience", "rounds"), [(60, 1), (0, 2)])
def test_a_slow_writer_keeps_its_draft_or_starts_again(db, cypher, monkeypatch, patience, rounds):
    monkeypatch.setattr(drafts, "BATCH_PATTERNS", 1)
    monkeypatch.setattr(drafts, "ABANDONED_SECONDS", patience)
    begun, begin, cleaners = [], Draft.begin, []
    monkeypatch.setattr(Draft, "begin", lambda draft, ask: (begun.append(draft), begin(draft, ask)))

    def dawdle(rows):
        cleaners.extend([] if cleaners else [pool.submit(db.clean)])
        wait(cleaners, 0.3 if patience else None)

    with ThreadPoolExecutor(1) as pool:
        runs.write_as(runs.Writer(), db.connection, result_of(40), "topics", dawdle)
    assert cleaners[0].result() == CleanReport(0)
    assert (db.read("topics"), nodes(cypher), len(begun)) == (result_of(40), 1 + 40 + 41, rounds)


def test_a_run_too_large_for_one_transaction_is_written_and_rewritten(db, driver, cypher):
    large = result_of(2000)
    with memory_held(driver, but_megabytes=4):
        draft = Draft(large, "topics")
        draft.begin(db.connection.write)
        with no_waiting_for_memory(), pytest.raises(ServerMemoryError):
            draft.add(db.connection.write, range(len(large)))
        draft.give_up(db.connection)
        db.write(large, "topics")
        assert db.read("topics") == large
        db.write(result_of(1), "topics")
    assert nodes(cypher) == 1 + 1 + 2


def test_a_write_waits_for_memory_that_others_hold(db, driver):
    with memory_held(driver, seconds=0.5):
        db.write(result_of(100), "topics")
    assert db.read("topics") == result_of(100)


def test_rival_writers_and_a_reader_see_only_whole_runs(db, cypher, monkeypatch):
    monkeypatch.setattr(drafts, "BATCH_PATTERNS", 7)
    results = [result_of(20, item) for item in "abc"]

    def rewrite(result):
        for _ in range(8):
            db.write(result, "topics")
            assert db.read("topics") in results

    with ThreadPoolExecutor() as pool:
        list(pool.map(rewrite, results))
    assert nodes(cypher) == 1 + 20 + 21


def test_an_unknown_format_is_refused_by_name(db, cypher):
    cypher(FORMAT_1 + "SET run.formatVersion = 4, run.written = 'some day'")
    for use in (db.read, db.check_write, lambda name: db.write(result_of(1), name)):
        with pytest.raises(tspmg.TspmgError, match='"old" has formatVersion 4'):
            use("old")
    assert db.runs()["format_version"].tolist() == [4]


def test_a_damaged_run_gets_one_line_and_hides_no_other(db, cypher, capsys):
    db.write(result_of(1), "other")
    for damage, in_listing, in_reading in [
        ("SET run.written = 'yesterday'", "written", None),
        ("SET run.written = date({year: 999999})", "written", None),
        ("SET run.written = datetime({year: 2027, timezone: 'Europe/Oslo'})", None, None),
        ("SET run.length = [1]", "length", "its length"),
        ("REMOVE run.total", None, "its total"),
        ("SET run.options = '{'", None, "its options"),
        ("SET run.read = '{\"vertices\": 1}'", None, "its read"),
        ("SET run.columns = ['rank']", None, "its columns"),
        ("SET p.frequency = 'high'", None, "its patterns' frequency"),
        ("SET p.itemsets = ['7']", None, "its patterns' pattern"),
        ("SET p.row = 0", None, "not whole"),
        ("DETACH DELETE p", None, "not whole"),
        ("REMOVE run.formatVersion", "format_version", "no formatVersion"),
    ]:
        db.write(result_of(3), "edited")
        cypher("MATCH (run {name: 'edited'})-->(p {rank: 2}) CALL (run, p) { " + damage + " }")
        assert db.runs()["name"].tolist() == ["edited", "other"]
        told = capsys.readouterr().err
        assert (f"'edited' is damaged: its {in_listing}" in told and told.count("\n") == 1) if in_listing else not told
        if in_reading:
            with pytest.raises(tspmg.TspmgError, match=f"^The run .edited. is damaged: [^\n]*{in_reading}[^\n]*$"):
                db.read("edited")
        else:
            assert db.read("edited") == result_of(3)
    db.delete("edited")
    assert db.runs()["name"].tolist() == ["other"]


@pytest.mark.parametrize("name", ["", " ", None, "x" * 9000])
def test_bad_run_names(db, name):
    with pytest.raises(tspmg.TspmgError, match="run's name"):
        db.write(result_of(1), name)


def test_clean_restores_the_users_graph(db, cypher):
    db.load(tspmg.datasets.paper_example(), label="Paper", relationship_type="CITES")
    cypher("MATCH (p:Paper) SET p.tspmg_note = 'the user’s own'")
    before = everything(cypher)
    view = db.view(node_labels="Paper", relationship_types="CITES")
    for guide in ("sequences", "distance"):
        view.degrees(2, guide)
        db.write(tspmg.mine(view, length=2, method="sample", samples=100, guide=guide), guide)
    assert everything(cypher)[0][0] != before[0][0]
    cypher("CREATE (:TspmgJob {name: 'job'})")

    assert db.clean().tables > 0
    assert len(db.runs()) == 2
    assert db.clean(runs=True) == CleanReport(tables=0, runs=2, jobs=1)
    assert everything(cypher) == before
