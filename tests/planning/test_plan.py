"""Each branch of the plan. The wall clock is injected and work is priced, so no test needs a graph to be slow."""

import itertools

import pytest
from generated import independent
from naive import graph_of

import tspmg_neo4j as tspmg
from tspmg_neo4j.counting.edges import EdgePaths
from tspmg_neo4j.counting.listed_paths import ListedPaths
from tspmg_neo4j.runtime import clock, memory
from tspmg_neo4j.search.topk import Search

DEMO = tspmg.datasets.demo_graph()
CLIQUE = graph_of(itertools.permutations(range(30), 2), {v: [["x"], ["x", "y"]] for v in range(30)})
SMALL = {"samples": 20_000, "random_seed": 1}


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: 0.0)
    monkeypatch.setattr("tspmg_neo4j.planning.run.now", lambda: 0.0)


@pytest.fixture
def dear_exact(monkeypatch):
    monkeypatch.setattr(EdgePaths, "flow_cost", 10**12)


@pytest.fixture
def dear_search(monkeypatch, dear_exact):
    """Make the sample's first search too dear as well."""
    allow, budgets = clock.Clock.allow, iter([None, 0])
    monkeypatch.setattr(
        clock.Clock, "allow", lambda self, budget: allow(self, 0 if next(budgets, None) == 0 else budget)
    )


def test_exact_comes_first():
    assert (tspmg.mine(DEMO, 2).reason, tspmg.estimate(DEMO, 2).method) == ("", "exact")


@pytest.mark.slow
def test_paths_that_cannot_be_counted_are_sampled():
    result, size = tspmg.mine(CLIQUE, 8, k=3, **SMALL), tspmg.estimate(CLIQUE, 8, **SMALL)

    assert result.method == size.method == "sample"
    assert result.reason.startswith(size.reason)
    assert tspmg.estimate(CLIQUE, 8, method="exact").method == "refuse"


def test_counted_work_and_not_the_clock_ends_the_exact_search(dear_exact):
    result = tspmg.mine(DEMO, 2, k=5, **SMALL)

    assert (result.method, len(result)) == ("sample", 5)
    assert result.reason == "The exact search would take too long. So this is an estimate from a sample."
    assert result.rows == tspmg.mine(DEMO, 2, k=5, method="sample", **SMALL).rows


def test_a_busy_machine_takes_the_same_method(monkeypatch):
    idle = tspmg.mine(DEMO, 2)
    times = itertools.chain([0.0, 0.0], itertools.repeat(59.0))
    monkeypatch.setattr(clock, "now", lambda: next(times))

    assert tspmg.mine(DEMO, 2) == idle


def test_the_work_does_not_depend_on_the_threads(monkeypatch):
    graph, counted = tspmg.datasets.cn1(seed=2, scale=1.5), []
    charge = clock.Clock.charge
    monkeypatch.setattr(clock.Clock, "charge", lambda self, work: (counted[-1].append(work), charge(self, work)))
    for threads in (1, 2, 5):
        counted.append([])
        tspmg.mine(graph, 2, k=2000, concurrency=threads)

    assert counted[0] == counted[1] == counted[2] != []


def test_a_beam_comes_last_and_shows_the_question_that_it_answered(dear_search):
    result = tspmg.mine(DEMO, 2, k=5, rank_by="leverage", **SMALL)

    assert (result.options["max_items"], len(result)) == (1, 5)
    assert "Only the likeliest" in result.reason
    assert "max_items=1" in result.reason
    assert not any(row["certain"] for row in result.rows)


def test_a_beam_by_support_keeps_the_question(dear_search):
    result = tspmg.mine(DEMO, 2, k=5, **SMALL)

    assert (result.options["max_items"], len(result)) == (None, 5)


@pytest.mark.parametrize("options", [{"k": 5}, {"min_frequency": 0.01}], ids=str)
def test_no_method_is_left(dear_exact, monkeypatch, options):
    monkeypatch.setattr(ListedPaths, "flow_cost", 10**12)

    with pytest.raises(tspmg.TooLargeError, match=r"exact search would take too long.*sample.*Try max_items=1"):
        tspmg.mine(DEMO, 2, **SMALL, **options)


def costing(monkeypatch, exact, sample):
    """Make each search cost so much more work, in shares of the limit of 60 s."""
    run = Search.run

    def dearer(self, *given, **options):
        share = sample if self.counter._over_sequences else exact
        for _ in range(100):
            self.counter.clock.charge(0.6 * share)
        return run(self, *given, **options)

    monkeypatch.setattr(Search, "run", dearer)


def test_an_exact_search_of_under_half_the_limit_is_finished(monkeypatch):
    costing(monkeypatch, exact=0.48, sample=0)

    assert tspmg.mine(DEMO, 2, k=5, **SMALL).exact


def test_the_last_step_gets_what_exact_counting_left(monkeypatch):
    costing(monkeypatch, exact=0, sample=0.48)

    assert len(tspmg.mine(CLIQUE, 8, k=3, **SMALL)) == 3


def test_work_that_is_cheaper_than_its_price_is_not_refused(monkeypatch):
    costing(monkeypatch, exact=0.9, sample=5)

    result = tspmg.mine(DEMO, 2, k=5, **SMALL)

    assert (result.exact, result.reason) == (True, "")


def test_work_that_takes_as_long_as_its_price_is_refused_before_the_limit(monkeypatch):
    costing(monkeypatch, exact=0.9, sample=5)
    elapsed = [0.0]
    charge = clock.Clock.charge
    monkeypatch.setattr("tspmg_neo4j.planning.run.now", lambda: sum(elapsed))
    monkeypatch.setattr(clock.Clock, "charge", lambda self, work: (elapsed.append(work), charge(self, work)))

    with pytest.raises(tspmg.TooLargeError, match="would take too long"):
        tspmg.mine(DEMO, 2, k=5, **SMALL)
    assert sum(elapsed) < 50


def test_all_steps_share_one_deadline(dear_exact, monkeypatch):
    """Each step begins 35 s after the last, so none alone passes the limit."""
    elapsed, allow = [0.0], clock.Clock.allow
    monkeypatch.setattr(clock, "now", lambda: elapsed[-1])
    monkeypatch.setattr(clock.Clock, "allow", lambda *given: (elapsed.append(elapsed[-1] + 35), allow(*given)))

    with pytest.raises(tspmg.TimeLimitError, match="time_limit=60"):
        tspmg.mine(DEMO, 2, **SMALL)
    assert elapsed == [0, 35, 70]


def test_a_short_limit_takes_a_smaller_sample_and_shows_it():
    result = tspmg.mine(CLIQUE, 8, k=1, time_limit=2)

    assert result.options["samples"] == result.samples < 200_000
    assert f"samples={result.samples}" in result.reason


def test_free_memory_changes_no_sample(monkeypatch):
    graph = independent(2000, 3, 4, 100, 2)
    roomy = tspmg.mine(graph, 1, k=3, method="sample", **SMALL)
    monkeypatch.setattr(memory, "available_bytes", lambda: 5_000_000)

    tight = tspmg.mine(graph, 1, k=3, **SMALL)

    assert (tight.rows, tspmg.estimate(graph, 1).method) == (roomy.rows, "sample")
    assert 'the same seed gives these rows only by method="sample"' in tight.reason
    with pytest.raises(tspmg.TooLargeError, match="Ask for fewer samples"):
        tspmg.mine(graph, 1, random_seed=1)


def test_a_refusal_names_only_options_that_the_function_has(monkeypatch):
    monkeypatch.setattr("tspmg_neo4j.limits.MAX_CANDIDATES", 50)
    for graph, length, says in ((DEMO, 1, "above|set max_items"), (CLIQUE, 8, "smaller length")):
        with pytest.raises(tspmg.TooLargeError, match=says) as refusal:
            tspmg.count_patterns(graph, length, above=0, max_items=2)
        named = {part.name for part in refusal.value.args if not isinstance(part, str)}
        assert named <= {*tspmg.CountOptions.model_fields}


@pytest.mark.slow
@pytest.mark.parametrize("length", [1, 2])
def test_leverage_among_a_thousand_shared_items_ends_with_no_row(length):
    graph = graph_of(itertools.pairwise(range(20)), {v: [list(map(str, range(1000)))] for v in range(20)})

    try:
        assert not tspmg.mine(graph, length, rank_by="leverage", time_limit=5).rows
    except tspmg.TooLargeError as refusal:
        assert "would take too long" in str(refusal)  # noqa: PT017


def test_fourteen_items_without_any_lift_end_with_no_row():
    items = list("abcdefghijklmn")
    graph = graph_of(["AB"], {vertex: [items, *([item] for item in items)] for vertex in "AB"})

    result = tspmg.mine(graph, 1, min_lift=1.5, time_limit=5, random_seed=1)

    assert (result.rows, result.exact, result.options["max_items"]) == ((), False, 1)
