"""Real worker processes that are killed, frozen, crowded, and cut off from the database."""

import os
import random
import select
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest
from memory_hog import memory_held

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.session import connection
from tspmg_neo4j.database.session.queries import template
from tspmg_neo4j.database.storing import drafts
from tspmg_neo4j.datasets import demo_graph
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.jobs.policy import Policy
from tspmg_neo4j.jobs.queue import LostLeaseError, Queue
from tspmg_neo4j.jobs.worker import run_worker

STAGES = ("degrees", "search", "switch")
SAMPLED = {"length": 2, "k": 20, "method": "sample", "samples": 2000}


class Site:
    """A database with the demo graph, and its workers."""

    def __init__(self, db, server, stack):
        self.db, self.stack, self.query = db, stack, db.connection.write
        self.environment = os.environ | {"NEO4J_URI": server.uri, "NEO4J_PASSWORD": server.auth[1]}
        db.load(demo_graph(), label="Paper", relationship_type="CITES")
        self.view = db.view(node_labels="Paper", relationship_types="CITES")

    def submit(self, names, **options):
        self.query(
            """UNWIND $names AS name
               CREATE (j:TspmgJob {name: name, nodeLabels: 'Paper', relationshipTypes: 'CITES'}) SET j += $options""",
            names=list(names),
            options=options,
        )

    def change(self, **properties):
        self.query("MATCH (j:TspmgJob) SET j += $properties", properties=properties)

    def jobs(self, key="status"):
        return [job.get(key) for (job,) in self.query("MATCH (j:TspmgJob) RETURN properties(j) ORDER BY j.name")]

    def drain(self, **options):
        return run_worker(self.db, WorkerOptions.parse(options), once=True)

    def worker(self, *flags, stage="nowhere", lease=2):
        command = [
            Path(__file__).parents[1] / "support" / "paused_worker.py",
            stage,
            "worker",
            "--lease-seconds",
            str(lease),
            *flags,
        ]
        process = subprocess.Popen(
            [sys.executable, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self.environment, bufsize=0
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def paused(self, *stages, flags=(), lease=2):
        workers = [self.worker(*flags, stage=stage, lease=lease) for stage in stages]
        for worker, stage in zip(workers, stages, strict=True):
            assert select.select([worker.stdout], [], [], 120)[0], self.jobs("error")
            assert worker.stdout.readline().decode().strip() == stage
        return workers

    def expected(self, seed):
        return tspmg.mine(self.view, **SAMPLED, random_seed=seed).rows

    def assert_whole(self, names, rows, drafts=0):
        """Each name has one run with these rows and a link from its job, and no other node of ours exists."""
        until(lambda: len(self.query("MATCH (d:TspmgDraft) RETURN d.name")) == drafts)  # old rows go after `done`
        assert all(self.db.read(name).rows == rows for name in names)
        items = {item for row in rows for itemset in row["pattern"] for item in itemset}
        [counts] = self.query("""
            RETURN COUNT { (j:TspmgJob)-[:PRODUCED]->(:TspmgRun {name: j.name}) }, COUNT { (:TspmgRun) },
                   COUNT { (p:TspmgPattern) WHERE NOT EXISTS { (p)<--(:TspmgDraft) } },
                   COUNT { (i:TspmgItem) WHERE NOT EXISTS { (i)<--()<--(:TspmgDraft) } }""")
        assert list(counts) == [len(names) * each for each in (1, 1, len(rows), len(items))]

    def tile(self):
        return [row.data() for row in self.db.connection.read(template("jobs/tile"))]

    def assert_moved(self, tile, rows):
        """The standing job has these rows, has moved them from those of that tile, and is due again."""
        ranks = {row["text"]: row["rank"] for row in tile}
        expected = [(row["text"], ranks[row["text"]] - row["rank"] if row["text"] in ranks else None) for row in rows]
        assert [(row["text"], row["movement"]) for row in self.tile()] == expected
        assert self.jobs("nextAt")[-1] > self.jobs("finishedAt")[-1]

    def queue_again(self, names):
        """Give each name a run with seed 1, then queue its job with seed 2. Returns the rows of both."""
        self.submit(names, **SAMPLED, randomSeed=1)
        self.drain()
        self.change(status="queued", randomSeed=2)
        old, new = self.expected(1), self.expected(2)
        assert old != new
        return old, new


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@contextmanager
def meanwhile(step):
    """Repeat `step` on another thread. Yields the list of what it has returned."""
    stop, done = threading.Event(), []

    def repeat():
        while not stop.is_set():
            done.append(step())

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(repeat)
        try:
            yield done
        finally:
            stop.set()
            writer.result()


def resume(worker):
    worker.stdin.write(b"\n")


@pytest.fixture
def site(db, neo4j, monkeypatch):
    monkeypatch.setattr(drafts, "ABANDONED_SECONDS", 1)
    with ExitStack() as stack:
        yield Site(db, neo4j, stack)


def test_four_workers_share_a_hundred_jobs(site):
    site.query("MATCH (p:Paper) WITH p ORDER BY p.id SKIP 60 DETACH DELETE p")
    names = [f"job {number}" for number in range(100)]
    site.submit(names, length=1, k=3)
    workers = [site.worker("--once", lease=30) for _ in range(4)]
    assert [worker.wait(180) for worker in workers] == [0] * 4
    assert (site.jobs(), site.jobs("attempts")) == (["done"] * 100, [1] * 100)
    assert len({*site.jobs("worker")}) == 4
    site.assert_whole(names, tspmg.mine(site.view, 1, 3).rows)


def test_the_jobs_of_killed_workers_are_taken_over(site):
    old, new = site.queue_again("abc")
    workers = site.paused(*STAGES[:2], lease=4) + site.paused("switch", lease=4)  # last, as that renews no lease
    assert site.drain() == 0
    site.assert_whole("abc", old, drafts=1)
    for worker in workers:
        worker.kill()
        worker.wait()
    site.assert_whole("abc", old, drafts=1)
    until(lambda: site.drain() is not None and site.jobs() == ["done"] * 3)
    assert site.jobs("attempts") == [2] * 3
    site.assert_whole("abc", new)


def test_a_standing_job_loses_nothing_to_workers_that_are_killed_in_a_refresh(site):
    site.submit(["topics"], **SAMPLED, randomSeed=1, every="1h")
    site.drain()
    before = site.tile()
    site.change(randomSeed=2, nextAt=datetime.now(UTC))
    for stage in ("write", "switch"):
        [worker] = site.paused(stage)
        assert site.tile() == before
        worker.kill()
        worker.wait()
        assert site.tile() == before
    until(site.drain)
    assert (site.jobs(), site.jobs("attempts")) == (["done"], [3])
    site.assert_moved(before, site.expected(2))


def test_workers_outlive_a_crash_of_the_database(neo4j_version):
    with ExitStack() as stack:
        server = stack.enter_context(tspmg.local_server(version=neo4j_version))
        site = Site(stack.enter_context(tspmg.connect(server.uri, auth=server.auth)), server, stack)
        old, new = site.queue_again("abc")
        workers = site.paused(*STAGES, lease=300)
        server.stop(kill=True)
        resume(workers[0])  # this one meets a database that is down, the others one that has forgotten them
        server.start()
        for name in "abc":
            assert site.db.read(name).rows in (old, new)
        assert sum(site.db.read(name).rows == old for name in "abc") >= 2
        for worker in workers[1:]:
            resume(worker)
        until(lambda: site.jobs() == ["done"] * 3)
        site.assert_whole("abc", new)
        assert [worker.poll() for worker in workers] == [None] * 3

        for worker in workers:
            worker.kill()
        site.submit(["topics"], **SAMPLED, randomSeed=1, every="1h")
        site.drain()
        before = site.tile()
        site.query("MATCH (j:TspmgJob {name: 'topics'}) SET j.randomSeed = 2, j.nextAt = datetime()")
        [refreshing] = site.paused("switch", lease=300)
        server.restart(kill=True)
        assert site.tile() == before
        resume(refreshing)
        until(lambda: site.jobs() == ["done"] * 4)
        site.assert_moved(before, new)


@pytest.mark.parametrize("stage", ["search", "write", "switch"])
def test_a_frozen_worker_blocks_nobody_and_overwrites_nothing(site, stage):
    site.submit("a", **SAMPLED, randomSeed=1)
    [frozen] = site.paused(stage, flags=["--once"])
    frozen.send_signal(signal.SIGSTOP)
    site.change(randomSeed=2)
    until(site.drain)
    resume(frozen)
    frozen.send_signal(signal.SIGCONT)
    assert frozen.wait(60) == 0
    assert (site.jobs(), site.jobs("attempts")) == (["done"], [2])
    site.assert_whole("a", site.expected(2))


def test_the_write_itself_checks_the_lease_the_cancellation_and_the_name(site):
    site.submit("a", length=0)
    late, other = (tspmg.mine(site.view, 0, k) for k in (1, 2))
    stale = Queue(site.db.connection, "slow", lease_seconds=0).claim()
    current = Queue(site.db.connection, "quick", lease_seconds=60).claim()
    with pytest.raises(LostLeaseError):
        stale.complete(late, "a", dict, print)
    stale.release({"status": "failed"})
    site.db.write(other, "a")
    with pytest.raises(tspmg.TspmgError, match="not this job's to replace"):
        current.complete(late, "a", dict, print)
    site.change(cancel=True)
    with pytest.raises(tspmg.CancelledError):
        current.complete(late, "b", dict, print)
    assert (site.jobs(), list(site.db.runs()["name"]), site.db.read("a").rows) == (["running"], ["a"], other.rows)


def test_a_job_that_kills_its_workers_fails(site):
    site.submit("a", **SAMPLED)
    for _ in range(2):
        site.paused("search", lease=1)[0].kill()
    until(lambda: site.drain(max_attempts=2))
    assert (site.jobs(), site.jobs("attempts")) == (["failed"], [2])
    assert "Gave up after 2 tries" in site.jobs("error")[0]
    site.change(status="queued")
    site.drain(max_attempts=2)
    assert (site.jobs(), site.jobs("attempts"), site.jobs("error")) == (["done"], [1], [None])


def test_sigterm_hands_the_job_back(site):
    site.submit("a", **SAMPLED)
    [worker] = site.paused("degrees", lease=60)
    until(lambda: site.jobs("stage") == ["degrees"])
    worker.terminate()
    until(lambda: site.jobs() == ["queued"])
    resume(worker)
    assert worker.wait(30) == 0
    assert site.drain() == 1
    assert (site.jobs(), site.jobs("attempts")) == (["done"], [1])


def test_cancel_stops_a_running_job_and_a_waiting_one(site):
    old, _ = site.queue_again("a")
    [worker] = site.paused("search", flags=["--once"], lease=30)
    site.submit("b", **SAMPLED)
    until(lambda: site.jobs() == ["running", "queued"])
    site.query("MATCH (j:TspmgJob {name: 'b'}) SET j.cancel = true")
    until(lambda: site.jobs() == ["running", "cancelled"])
    site.query("MATCH (j:TspmgJob {name: 'a'}) SET j.cancel = true")
    until(lambda: site.jobs() == ["cancelled"] * 2)
    resume(worker)
    assert worker.wait(30) == 0
    site.assert_whole("a", old)


def test_a_job_that_is_cancelled_while_it_writes_keeps_its_earlier_run(site):
    old, _ = site.queue_again("a")
    [worker] = site.paused("write", flags=["--once"], lease=30)
    site.change(cancel=True)
    resume(worker)
    assert (worker.wait(30), site.jobs()) == (0, ["cancelled"])
    site.assert_whole("a", old)


@pytest.mark.parametrize(("patience", "attempts"), [(30, 1), (0, 2)])
def test_memory_that_others_hold_fails_no_job_and_no_worker(site, driver, monkeypatch, patience, attempts):
    monkeypatch.setattr(connection, "RETRY_SECONDS", patience)
    run, shortages = Policy.run, [memory_held(driver, seconds=1)]

    def crowded(*arguments):
        if shortages:
            site.stack.enter_context(shortages.pop())
        return run(*arguments)

    monkeypatch.setattr(Policy, "run", crowded)
    site.submit("a", length=1)
    site.drain()
    assert (site.jobs(), site.jobs("attempts")) == (["done"], [attempts])


def test_a_job_whose_query_is_terminated_fails_and_its_worker_goes_on(site, terminate, tmp_path):
    views = tmp_path / "views.toml"
    views.write_text("""[slow]
        edges = "UNWIND range(1, 1000000000) AS endless WITH count(*) AS n RETURN n AS source, n AS target"
        transactions = "RETURN 1 AS vertex, 'x' AS items" """)
    site.query("CREATE (:TspmgJob {name: 'a', view: 'slow', length: 1})")
    site.submit("b", length=0)
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(site.drain, views=views, max_seconds=20)
        until(lambda: site.jobs("stage")[0] == "project")
        terminate("endless")
    assert (worker.result(), site.jobs(), site.jobs("attempts")) == (2, ["failed", "done"], [1, 1])
    assert "Terminated" in site.jobs("error")[0]


def test_the_worker_caps_the_time_of_a_job(site):
    site.submit("a", length=6, method="sample", samples=5_000_000)
    site.drain(max_seconds=0.1)
    assert site.jobs() == ["failed"]
    assert "--max-seconds" in site.jobs("error")[0]


def test_two_jobs_sample_one_view_at_once(site):
    site.submit("a", **SAMPLED | {"length": 3}, randomSeed=1)
    [first] = site.paused("sample", flags=["--once"], lease=30)
    site.submit("b", **SAMPLED, randomSeed=1)
    assert site.drain() == 1
    resume(first)
    assert first.wait(60) == 0
    assert site.db.read("a").rows == tspmg.mine(site.view, **SAMPLED | {"length": 3}, random_seed=1).rows
    assert site.db.read("b").rows == site.expected(1)


def test_a_job_that_is_queued_again_while_it_runs_starts_over(site):
    site.submit("a", **SAMPLED, randomSeed=1)
    [worker] = site.paused("search", flags=["--once"], lease=30)
    site.change(status="queued", randomSeed=2)
    resume(worker)
    assert worker.wait(60) == 0
    site.assert_whole("a", site.expected(2))


def test_jobs_may_be_deleted_at_any_moment(site):
    stop, claims = threading.Event(), []
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(lambda: claims.extend(site.drain() for _ in iter(stop.is_set, True)))
        try:
            for turn in range(600):  # on a busy machine, the worker may take a while to win a job
                site.submit("abc", length=0, k=1)
                time.sleep(0.005 * (1 + turn % 10))
                site.query("MATCH (j:TspmgJob) DETACH DELETE j")
                if turn >= 40 and any(claims):
                    break
        finally:
            stop.set()
    worker.result()
    assert any(claims)
    site.submit(["last"], length=0, k=1)
    assert site.drain() == 1
    assert site.jobs() == ["done"]


def test_a_writer_never_gives_one_node_anothers_data(site):
    """Node i always holds the item i and points to i + 1, while nodes are deleted and their ids are reused."""
    make = """
        UNWIND $ids AS id CREATE (:Link {id: id, transactions: [toString(id)]})
        WITH count(*) AS made UNWIND $ids AS id UNWIND [id - 1, id] AS first
        MATCH (a:Link {id: first}), (b:Link {id: first + 1}) MERGE (a)-[:NEXT]->(b)"""
    site.query("CREATE CONSTRAINT FOR (n:Link) REQUIRE n.id IS UNIQUE")
    site.query(make, ids=[*range(300)])
    draw = random.Random(0)

    def churn():
        ids = draw.sample(range(200), 20)
        site.query("MATCH (n:Link) WHERE n.id IN $ids DETACH DELETE n", ids=ids)
        site.query(make, ids=ids)

    chain = {"nodeLabels": "Link", "relationshipTypes": "NEXT", "length": 2, "k": 1000}
    site.submit("abcdef", **chain, method="exact")
    site.submit("uvwxyz", **chain, method="sample", samples=2000)
    with meanwhile(churn) as rounds:
        site.drain()
    assert len(rounds) > 3
    assert (site.jobs("error"), site.jobs()) == ([None] * 12, ["done"] * 12)
    patterns = [row["pattern"] for name in "abcdefuvwxyz" for row in site.db.read(name).rows]
    assert len(patterns) > 300
    assert all(int(a) + 2 == int(b) + 1 == int(c) for (a,), (b,), (c,) in patterns)
