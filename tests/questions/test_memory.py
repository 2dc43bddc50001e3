"""Memory returns as soon as a question ends, without waiting for the collector of cycles."""

import contextlib
import gc
from functools import cache

import numpy as np
import pytest
from generated import independent

import tspmg_neo4j as tspmg
from tspmg_neo4j.counting import counter
from tspmg_neo4j.runtime.executor import Executor


@cache
def plain():
    return independent(300, 4, 12, 2, 3, skew=1)


@cache
def forum():
    return tspmg.datasets.forum()


PATTERN = [["0"], ["1"], ["0"]]
QUESTIONS = {
    "mine at 1 hop": lambda: tspmg.mine(plain(), 1, 5, min_lift=1),
    "mine at 2 hops": lambda: tspmg.mine(plain(), 2, 5, min_lift=1, closed=True, include_items=["3"]),
    "mine at 4 hops": lambda: tspmg.mine(plain(), 4, 2),
    "mine in order of time": lambda: tspmg.mine(forum(), k=5, time_order="increasing"),
    "mine a sample": lambda: tspmg.mine(plain(), 2, 5, method="sample", samples=2000, random_seed=1),
    "count_patterns": lambda: tspmg.count_patterns(plain(), 1, 0.1),
    "support": lambda: tspmg.support(plain(), [PATTERN]),
    "explain": lambda: tspmg.explain(plain(), PATTERN),
    "matches": lambda: tspmg.matches(plain(), PATTERN),
    "features": lambda: tspmg.features(plain(), [PATTERN]),
    "complete": lambda: tspmg.complete(plain(), "(0) -> (?)"),
    "estimate": lambda: tspmg.estimate(plain(), 2),
    "discover": lambda: tspmg.discover(forum(), k=3),
    "discover at 2 hops": lambda: tspmg.discover(plain(), 2, 3),
    "compare": lambda: tspmg.compare(plain(), plain().shuffled(1), 1, 3),
    "trend": lambda: tspmg.trend(forum(), k=3),
}


def arrays_left_by(work):
    """Return the kinds of object that only the collector would free, and that hold an array."""
    work()  # compiling and importing leave cycles of their own
    gc.collect()
    gc.disable()
    try:
        work()
        gc.set_debug(gc.DEBUG_SAVEALL)
        gc.collect()
        return {type(one).__qualname__ for one in gc.garbage if any(map(holds_an_array, gc.get_referents(one)))}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
        gc.enable()


def holds_an_array(value):
    """The collector does not list a tuple or a dict that holds nothing but arrays and other plain values."""
    if isinstance(value, tuple | dict) and not gc.is_tracked(value):
        return any(map(holds_an_array, gc.get_referents(value)))
    return isinstance(value, np.ndarray) and value.size > 1


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_a_question_leaves_no_array_behind(question):
    assert arrays_left_by(question) == set()


def test_a_question_that_fails_on_a_thread_leaves_no_array_behind(monkeypatch):
    def out_of_memory(*_):
        raise MemoryError

    def ask():
        with contextlib.suppress(tspmg.TooLargeError):
            tspmg.mine(plain(), 2, method="exact")
            pytest.fail("The question was answered.")

    monkeypatch.setattr(counter, "_extend", out_of_memory)
    assert arrays_left_by(ask) == set()


def test_a_cycle_would_be_noticed():
    def leak():
        with Executor(1) as executor:
            executor.cycle = executor, np.zeros(9)

    assert arrays_left_by(leak)
