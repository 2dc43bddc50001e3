"""Jobs with `every`, and the queries that read them. Their kills and restarts are in test_faults.py."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from neo4j import RoutingControl
from papers import PAPERS

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.session.queries import FOLDER
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.jobs.queue import Queue
from tspmg_neo4j.jobs.worker import run_worker

OURS = "MATCH (n:TspmgRun|TspmgDraft|TspmgPattern|TspmgItem) RETURN count(n) AS nodes"


class Board:
    """One post cites another, whose transactions decide the rows of the job `topics`."""

    def __init__(self, db, driver, cypher):
        self.db, self.driver, self.cypher = db, driver, cypher
        cypher("CREATE (:Paper {transactions: ['a']})-[:CITES]->(:Paper {cited: true})")
        self.cite("x", "x", "y")
        cypher(self.text("standing"))

    def text(self, name):
        return (FOLDER / "jobs" / f"{name}.cypher").read_text(encoding="utf-8")

    def read(self, name):
        """Run a query to paste, in a session that may only read."""
        records = self.driver.execute_query(self.text(name), routing_=RoutingControl.READ).records
        return [record.data() for record in records]

    def cite(self, *transactions):
        self.cypher("MATCH (p:Paper {cited: true}) SET p.transactions = $held", held=list(transactions))

    def change(self, **properties):
        self.cypher("MATCH (j:TspmgJob) SET j += $properties", properties=properties)

    @property
    def job(self):
        return self.cypher("MATCH (j:TspmgJob) RETURN j")[0]["j"]

    def drain(self, **options):
        return run_worker(self.db, WorkerOptions.parse(options), once=True)

    def turn(self, late="PT1S"):
        """Let the time pass until the next turn has been due for so long, and run it."""
        self.cypher("MATCH (j:TspmgJob) SET j.nextAt = datetime() - duration($late)", late=late)
        return self.drain()

    def tile(self):
        return [(row["text"], row["movement"]) for row in self.read("tile")]

    def news(self):
        [changes] = self.read("new_and_gone")
        return changes["new"], changes["gone"]


@pytest.fixture
def board(db, driver, cypher):
    return Board(db, driver, cypher)


def test_each_turn_says_how_the_rows_moved(board, cypher):
    assert board.read("tile") == []
    assert board.drain() == 1
    assert (board.tile(), board.news()) == ([("(a) → (x)", None), ("(a) → (y)", None)], ([], []))
    job = board.job
    assert job["status"] == "done"
    assert job["nextAt"].to_native() - job["finishedAt"].to_native() == timedelta(hours=1)
    assert board.read("tile")[0]["readAt"].isoformat().startswith(board.db.read("topics").origins[0].read_at[:19])
    assert board.drain() == 0

    cypher("MATCH (p:TspmgPattern) SET p.firstSeen = datetime('2020-01-01')")
    board.cite("y", "y", "z")
    assert board.turn(late="P30D") == 1  # once, and not for each turn that was missed
    assert (board.tile(), board.news()) == ([("(a) → (y)", 1), ("(a) → (z)", None)], (["(a) → (z)"], ["(a) → (x)"]))
    stayed, new = board.read("tile")
    assert (stayed["firstSeen"].year, new["firstSeen"]) == (2020, new["readAt"])

    board.turn()
    assert (board.tile(), board.news()) == ([("(a) → (y)", 0), ("(a) → (z)", 0)], ([], []))
    assert board.read("tile")[0]["firstSeen"].year == 2020
    assert board.db.read("topics").rows == tspmg.mine(board.db.view(**PAPERS), 1).rows


def test_rows_are_matched_by_their_itemsets_and_not_their_text(board):
    board.cite("x, y")
    board.drain()
    board.cite("x|y")
    board.turn()
    assert ("(a) → (x, y)", None) in board.tile()
    assert board.news()[1] == ["(a) → (x, y)"]


def test_a_failure_keeps_the_last_good_run_and_the_schedule(board):
    board.drain()
    good = board.read("tile")
    for fault in ({"nodeLabels": "Nothing"}, {"nodeLabels": "Paper", "misspelt": 1}):
        board.change(**fault)
        assert board.turn() == 1
        assert (board.job["status"], board.read("tile")) == ("failed", good)
        assert board.job["nextAt"] > board.job["finishedAt"]
    board.change(misspelt=None)
    board.turn()
    assert (board.job["status"], board.job.get("error")) == ("done", None)
    assert board.tile() == [("(a) → (x)", 0), ("(a) → (y)", 0)]


@pytest.mark.parametrize(
    ("every", "message"),
    [
        ("often", 'every="often" is not allowed: write a time such as'),
        (60, "write a time such as"),
        (["1h"], "write a time such as"),
        ("0.5s", "below this worker's limit of 1 s, which is set by `tspmg worker --min-every`"),
        ("999999999999w", "above the limit of 366 days"),
    ],
)
def test_a_bad_value_fails_the_job_for_good(board, every, message):
    board.change(every=every)
    assert (board.drain(), board.drain()) == (1, 0)
    assert (board.job["status"], board.job.get("nextAt")) == ("failed", None)
    assert message in board.job["error"]


def test_once_gives_each_job_one_turn_however_soon_the_next_is_due(board, cypher):
    board.change(every="0.001s")
    cypher("MATCH (j:TspmgJob) UNWIND ['b', 'c'] AS name CREATE (copy:TspmgJob) SET copy = j {.*, name: name}")
    cypher("MATCH (j:TspmgJob {name: 'c'}) SET j.nodeLabels = 'Nothing'")
    assert [board.drain(min_every=0.001) for _ in range(2)] == [3, 3]
    statuses = cypher("MATCH (j:TspmgJob) RETURN j.status AS status ORDER BY j.name")
    assert [job["status"] for job in statuses] == ["done", "failed", "done"]


def test_workers_that_race_for_a_turn_run_it_once(board):
    board.drain()
    queues = [Queue(board.db.connection, f"worker {number}", lease_seconds=60) for number in range(6)]
    with ThreadPoolExecutor(len(queues)) as pool:
        for _ in range(10):
            board.cypher("MATCH (j:TspmgJob) SET j.nextAt = datetime()")
            first, second = (list(pool.map(Queue.claim, queues)) for _ in range(2))
            [lease] = filter(None, first + second)
            replace(lease, interval=3600).release({"status": "done"})


@pytest.mark.parametrize("end", ["cancel", "remove every", "delete"])
def test_a_job_that_is_ended_has_no_more_turns_and_leaves_only_its_run(board, cypher, end):
    board.drain()
    one_run = cypher(OURS)
    board.turn()
    if end == "cancel":
        cypher(board.text("cancel"))
    elif end == "remove every":
        board.change(every=None)
    else:
        cypher("MATCH (j:TspmgJob) DETACH DELETE j")
    assert board.turn() == 0
    if end != "delete":
        assert (board.job["status"], board.job.get("nextAt")) == ("cancelled" if end == "cancel" else "done", None)
        assert len(board.tile()) == 2
    board.db.clean()
    assert cypher(OURS) == one_run


def test_a_cancellation_at_the_last_moment_of_a_turn_is_not_lost(board):
    lease = Queue(board.db.connection, "worker", lease_seconds=60).claim()
    board.change(cancel=True)
    replace(lease, interval=3600).release({"status": "failed"})
    assert (board.job["status"], board.job.get("nextAt")) == ("cancelled", None)


def test_a_job_that_is_done_begins_to_stand_when_it_gets_every(board):
    board.change(every=None)
    assert (board.drain(), board.job.get("nextAt")) == (1, None)
    board.change(every="1d")
    assert (board.drain(), board.drain()) == (1, 0)
    assert board.tile() == [("(a) → (x)", 0), ("(a) → (y)", 0)]


def test_replaced_rows_stay_until_the_next_turn_and_then_go(board, cypher):
    board.drain()
    [first] = cypher("MATCH (run:TspmgRun) RETURN run.writeId AS id")
    rows_of_first = "MATCH (:TspmgDraft {writeId: $id})-[:FOUND]->(p) RETURN p"
    board.turn()
    board.db.write(board.db.read("topics"), "other")  # which removes all other debris
    board.db.delete("other")
    assert len(cypher(rows_of_first, **first)) == 2
    sizes = []
    for _ in range(4):
        board.turn()
        sizes.append(cypher("RETURN COUNT { () } AS nodes, COUNT { ()-->() } AS relationships"))
    assert cypher(rows_of_first, **first) == []
    assert sizes == sizes[:1] * 4

    board.db.delete("topics")
    assert (board.read("tile"), cypher(OURS)) == ([], [{"nodes": 0}])
    board.turn()
    board.turn()
    board.db.clean(runs=True)
    assert cypher("MATCH (n:!Paper) RETURN n") == []


def test_a_reader_always_sees_one_whole_run(board):
    board.change(k=40)
    board.cite(*(f"0:{row}" for row in range(40)))
    board.drain()
    stop = threading.Event()

    def watch():
        seen = set()
        while not stop.is_set():
            rows = board.read("tile")
            assert [row["rank"] for row in rows] == list(range(1, 41))
            [(turn, read_at)] = {(row["text"].partition(":")[0], row["readAt"]) for row in rows}
            assert read_at
            seen.add(turn)
        return seen

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(watch) for _ in range(2)]
        try:
            for turn in range(1, 11):
                board.cite(*(f"{turn}:{row}" for row in range(40)))
                board.turn()
        finally:
            stop.set()
    assert all(len(reader.result()) > 3 for reader in readers)
