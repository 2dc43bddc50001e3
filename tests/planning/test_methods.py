"""How the method is chosen, what stops a search, and what is refused."""

import itertools
import os
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from generated import flat
from naive import Naive, graph_of

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits

SMALL = graph_of([("u", "v")], {"u": [["sampling", "graph"]], "v": [["graph"]]})


def clique(size):
    chance = random.Random(1)
    held = {v: [["common", chance.choice("abc")] for _ in range(2)] for v in range(size)}
    return list(itertools.permutations(range(size), 2)), held


@pytest.fixture(scope="module")
def hard():
    """Thousands of equally common items, so that bounds prune next to nothing."""
    return flat(vertices=20_000)


def python(code, **arguments):
    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[1] / "support",
        text=True,
        stdout=subprocess.PIPE,
        **arguments,
    )


@pytest.mark.slow
def test_auto_samples_where_paths_cannot_be_listed():
    graph = graph_of(*clique(30))

    result = tspmg.mine(graph, 8, k=5, samples=20_000)

    assert (result.method, result.exact, result.samples) == ("sample", False, 20_000)
    assert "too many to list" in result.reason
    assert result.rows[0]["pattern"] == (("common",),) * 9
    assert tspmg.mine(graph, 8, k=5, samples=20_000, random_seed=result.random_seed) == result
    with pytest.raises(tspmg.TooLargeError, match=r'too many to list.*"sample"'):
        tspmg.mine(graph, 8, method="exact")


def test_auto_lists_the_paths_of_a_graph_with_too_many_triangles(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRIANGLES", 10)

    result = tspmg.mine(graph_of(*clique(5)), 3)

    assert result.exact
    assert [row["pattern"] for row in result.rows] == Naive(*clique(5), 3).top()


def test_a_named_method_raises_at_its_time_limit(hard):
    with pytest.raises(tspmg.TimeLimitError, match=r"time_limit=0\.3.*max_items=1"):
        tspmg.mine(hard, 3, method="exact", time_limit=0.3)


def test_cancelling_stops_the_search_and_its_threads(hard):
    monitor = tspmg.Monitor()
    threading.Timer(0.5, monitor.cancel).start()

    with pytest.raises(tspmg.CancelledError):
        tspmg.mine(hard, 3, method="exact", monitor=monitor)

    for thread in threading.enumerate():
        if thread.name.startswith("tspmg_"):
            thread.join(10)
            assert not thread.is_alive()


@pytest.mark.slow
def test_ctrl_c_ends_an_endless_search():
    process = python(
        "import signal, tspmg_neo4j as t; from generated import flat\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "g = flat(); t.mine(g, 0); print(flush=True); t.mine(g, 3, method='exact')",
        stderr=subprocess.PIPE,
    )
    process.stdout.readline()
    time.sleep(1)
    process.send_signal(signal.SIGINT)

    assert "KeyboardInterrupt" in process.communicate(timeout=10)[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{}, {"weighting": "paths"}, {"rank_by": "leverage", "k": 20}, {"method": "sample", "guide": "paths"}],
    ids=str,
)
def test_rows_do_not_depend_on_the_thread_count(options):
    graph = tspmg.datasets.cn1(seed=2, scale=1.5)

    rows = [tspmg.mine(graph, 2, concurrency=n, random_seed=1, samples=400_000, **options).rows for n in (1, 2, 5)]

    assert rows[0]
    assert rows[0] == rows[1] == rows[2]


@pytest.mark.slow
def test_only_the_first_run_compiles(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first = python("import tspmg_neo4j as t; t.discover(t.datasets.demo_graph(), 2)", env=environment, stderr=-1)
    assert first.communicate()[1].count("Compiling") == 2  # the mining kernels, and the test of chance

    later = python(
        "import tspmg_neo4j as t; from numba.core import event; from generated import independent\n"
        "g = independent(300, 7, 50, 600, 3, skew=1)\n"
        "with event.install_recorder('numba:run_pass') as passes:\n"
        "    for length in range(5): t.mine(g, length, k=3, samples=999)\n"
        "    t.mine(g, 2, method='sample', guide='paths', closed=True); t.explain(g, ['0', '0'])\n"
        "    t.discover(t.datasets.demo_graph(), 2); t.mine(t.datasets.paper_example(), 3, method='baseline')\n"
        "print({e.data['qualname'] for _, e in passes.buffer})",
        env=environment,
        stderr=subprocess.STDOUT,
    )
    assert later.communicate()[0] == "set()\n"


def test_a_named_item_is_found_in_any_unicode_form():
    typed = "cafe\u0301\xa0noir"
    graph = graph_of(["uv"], {"u": [[typed], ["tea"]], "v": [["tea"]]})

    assert tspmg.support(graph, [[typed, "tea"]]).rows[0]["support"] == 1
    assert [row["pattern"] for row in tspmg.mine(graph, 1, starts_with=typed).rows] == [(("café noir",), ("tea",))]


def test_estimate_counts_without_mining():
    graph = graph_of(*clique(30))

    near, far = tspmg.estimate(graph, 3), tspmg.estimate(graph, 8)

    assert (near.paths, near.sequences, near.counts_exact, near.method) == (657_720, 657_720 * 16, True, "exact")
    assert (far.paths, far.counts_exact, far.method) == (30 * 29**8, False, "sample")
    assert 0 < near.memory_bytes < 10**6


def test_the_baseline_refuses_with_the_number_of_sequences():
    with pytest.raises(tspmg.TooLargeError, match=r"about 5\.21e\+07 sequences"):
        tspmg.mine(graph_of(*clique(44)), 3, method="baseline")


@pytest.mark.slow
def test_too_many_rows_are_refused():
    items = [str(number) for number in range(50)]

    with pytest.raises(tspmg.TooLargeError, match="More than 1,000,000 patterns"):
        tspmg.mine(graph_of([(0, 1)], {0: [items], 1: [items]}), 1, min_frequency=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k=0"),
        ({"k": limits.MAX_ROWS + 1}, "1000000"),
        ({"length": limits.MAX_LENGTH + 1}, "length=33"),
        ({"samples": limits.MAX_SAMPLES + 1}, "50000000"),
        ({"samples": 5, "epsilon": 0.1}, "not both"),
        ({"min_frequncy": 0.1}, 'Did you mean "min_frequency"'),
        ({"include_items": "Samplng"}, 'Did you mean "sampling"'),
        ({"exclude_items": ["graphs"], "method": "sample"}, 'Did you mean "graph"'),
        ({"starts_with": "graph", "exclude_items": "graph"}, "both required and excluded"),
        ({"maximal": True}, "needs min_frequency"),
        ({"length": 0, "rank_by": "leverage"}, "at least 1"),
        ({"client": "localhost"}, "Client"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(tspmg.TspmgError, match=message):
        tspmg.mine(SMALL, **{"length": 1} | options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tspmg.mine("edges.csv", 1), "Graph or a view"),
        (lambda: tspmg.support(SMALL, [["graph"], ["graph", "graph"]]), "same number of itemsets"),
        (lambda: tspmg.support(SMALL, [1, 2]), "sequence of itemsets"),
        (lambda: tspmg.explain(SMALL, [["graph"], [" "]]), "no item may be blank"),
        (lambda: tspmg.explain(SMALL, ["graph", "grahp"]), 'Did you mean "graph"'),
        (lambda: tspmg.count_patterns(SMALL, 1, above=2), "above=2"),
        (lambda: tspmg.compare(SMALL, SMALL, 1, rank_by="leverage"), "rank_by"),
    ],
)
def test_bad_questions_name_their_cause(call, message):
    with pytest.raises(tspmg.TspmgError, match=message):
        call()


@pytest.mark.parametrize("question", [tspmg.mine, tspmg.discover])
def test_an_order_of_time_against_the_edges_is_named_as_the_cause(question):
    held = {"vertex": range(50), "items": ["x"] * 50, "year": range(1950, 2000)}
    graph = tspmg.Graph.from_frames({"source": range(1, 50), "target": range(49)}, held, time_column="year")

    reason = question(graph, 1, time_order="increasing").reason

    assert reason.startswith('No sequence of length 1 is left by time_order="increasing"')
    assert 'time_order="decreasing" would keep about 100.0%' in reason
    with pytest.raises(tspmg.TooLargeError, match='time_order="decreasing" would keep'):
        question(graph, 1, time_order="increasing", method="sample", samples=100)
    assert "other way" not in question(graph, 1, time_order="decreasing", min_lift=2).reason


def test_a_rule_that_removes_every_sequence_is_not_called_a_lack_of_paths():
    held = {"vertex": [*"ab"], "items": [*"xx"], "paper": [1, 1]}
    graph = tspmg.Graph.from_frames({"source": ["a"], "target": ["b"]}, held, transaction_key_column="paper")

    reasons = [tspmg.mine(graph, length, distinct_transactions=True).reason for length in (1, 2)]

    assert reasons == [
        "No sequence of length 1 is left by distinct_transactions.",
        "The graph has no path of length 2.",
    ]


def test_an_empty_span_of_time_is_named_as_the_cause():
    held = {"vertex": [*"ab"], "items": [*"xx"], "year": [2020, 2020]}
    graph = tspmg.Graph.from_frames({"source": ["a"], "target": ["b"]}, held, time_column="year")

    assert "no path of length 1 in its span of time: from 2050" in tspmg.mine(graph.between(2050, None), 1).reason
