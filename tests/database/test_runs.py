"""Stored runs, and cleaning up after them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from papers import everything

import tspmg_neo4j as tspmg
from tspmg_neo4j.answers import ReadReport, pattern_text
from tspmg_neo4j.database import runs
from tspmg_neo4j.database.clean import CleanReport
from tspmg_neo4j.result import Result


def row(rank, pattern, support, **more):
    figures = {"support": support, "frequency": 0.25, "low": 0.125, "high": 0.5, "lift": None}
    return {"rank": rank, "pattern": pattern, "text": pattern_text(pattern), **figures, **more}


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
)


def test_format_1_still_opens(db, cypher):
    cypher(FORMAT_1)
    assert db.read("old") == FIRST_RESULT
    assert db.runs().astype(str).to_numpy().tolist() == [
        ["old", "2027-01-02 10:00:00+00:00", "1", "sample", "False", "2", "1"]
    ]


@pytest.mark.parametrize("result", [FIRST_RESULT, result_of(0), result_of(7, '"`\\$[')])
def test_what_is_written_is_read(db, result, monkeypatch):
    monkeypatch.setattr(runs, "PATTERNS_PER_QUERY", 3)
    db.write(result, "a `run`")
    again = db.read("a `run`")
    assert again == result
    assert repr(again) == repr(result)  # also the timings, the order of the columns, and 1 against 1.0


@pytest.mark.parametrize(
    "options", [{}, {"method": "sample", "samples": 500}, {"rank_by": "leverage", "starts_with": "i1"}]
)
def test_mined_results_are_read_as_written(db, options):
    result = tspmg.mine(tspmg.datasets.paper_example(), length=1, **options)
    db.write(result, "mined")
    assert len(result)
    assert db.read("mined") == result


def test_cypher_reads_a_run(db, cypher):
    db.write(FIRST_RESULT, "topics")
    found = cypher("MATCH (:TspmgRun {name: 'topics'})-[:FOUND]->(p) RETURN p.rank, p.support ORDER BY p.rank")
    assert found == [{"p.rank": 1, "p.support": 2.0**63}, {"p.rank": 2, "p.support": 12}]
    assert cypher("MATCH (p)-[:HAS_ITEM {position: 0}]->(:TspmgItem {name: 'c'}) RETURN p.text") == [
        {"p.text": "(c) → (c)"}
    ]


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


def test_a_failed_write_leaves_the_earlier_run_whole(db, cypher, monkeypatch):
    monkeypatch.setattr(runs, "PATTERNS_PER_QUERY", 1)
    db.write(result_of(3), "topics")
    before = everything(cypher)
    unstorable = replace(result_of(1), rows=(*result_of(1).rows, row(2, (("a",), ("b",)), {"a": "map"})))
    with pytest.raises(tspmg.TspmgError):
        db.write(unstorable, "topics")

    def refuse(existed):
        raise tspmg.TspmgError(f"existed={existed}")

    for name, existed in (("topics", True), ("new", False)):
        with pytest.raises(tspmg.TspmgError, match=f"existed={existed}"):
            db.connection.transact(lambda tx, name=name: runs.write_run(tx, result_of(1), name, refuse))
        db.check_write(name)
    assert everything(cypher) == before


def test_rival_writers_and_a_reader_see_only_whole_runs(db, cypher):
    results = [result_of(20, item) for item in "abc"]

    def rewrite(result):
        for _ in range(8):
            db.write(result, "topics")
            assert db.read("topics") in results

    with ThreadPoolExecutor() as pool:
        list(pool.map(rewrite, results))
    assert cypher("MATCH (n) RETURN count(n) AS nodes") == [{"nodes": 1 + 20 + 21}]


def test_an_unknown_format_is_refused_by_name(db, cypher):
    cypher(FORMAT_1 + "SET run.formatVersion = 2, run.written = 'some day'")
    for use in (db.read, db.check_write, lambda name: db.write(result_of(1), name)):
        with pytest.raises(tspmg.TspmgError, match='"old" has formatVersion 2'):
            use("old")
    assert db.runs()["format_version"].tolist() == [2]


def test_a_run_that_lost_a_pattern_is_refused(db, cypher):
    db.write(result_of(3), "topics")
    cypher("MATCH (p:TspmgPattern {rank: 2}) DETACH DELETE p")
    with pytest.raises(tspmg.TspmgError, match="not whole"):
        db.read("topics")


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
