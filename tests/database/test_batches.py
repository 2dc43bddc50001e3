"""Batches on a server that is short of memory."""

import time

import pytest
from memory_hog import memory_held

from tspmg_neo4j.database.session import connection
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import ServerMemoryError

TEXT = "x" * 500_000
COLLECT = "UNWIND $numbers AS number WITH collect($text + number) AS held RETURN size(held)"


def collector(db, tried, text=TEXT):
    def run(numbers):
        tried.append(len(numbers))
        [(held,)] = db.connection.read(COLLECT, numbers=list(numbers), text=text)
        assert held == len(numbers)
        return numbers

    return run


def test_a_batch_that_is_too_large_shrinks_and_stays_small(db):
    tried = []
    done = list(Batches(1000).map(collector(db, tried), range(2000)))
    assert [number for batch in done for number in batch] == list(range(2000))
    assert len(done) < len(tried) < 2 * len(done) + 4


def test_memory_that_another_client_holds_is_waited_for(db, driver):
    tried, batches = [], Batches(64)
    with memory_held(driver, seconds=1):
        done = batches.split(collector(db, tried, "x" * 50_000), range(1000))
    assert [number for batch in done for number in batch] == list(range(1000))
    assert (min(tried), batches.size) == (1, 64)


def test_the_wait_has_an_end(db, driver, monkeypatch):
    monkeypatch.setattr(connection, "RETRY_SECONDS", 0.3)
    with memory_held(driver):
        started = time.monotonic()
        with pytest.raises(ServerMemoryError, match="ran out of memory"):
            Batches(8).split(collector(db, []), range(8))
        assert time.monotonic() - started < 20
