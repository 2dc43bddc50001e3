"""Patterns as text, and filling in a blank."""

import dataclasses
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial

import naive
import noise
import numpy as np
import pytest
import strategies
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from naive import Naive, NaivePaths, graph_of, path_graph_of

import tspmg_neo4j as tspmg
from tspmg_neo4j import complete
from tspmg_neo4j.answers import pattern_text
from tspmg_neo4j.chance import kept_peers

DEMO = tspmg.datasets.demo_graph()


def close(value):
    return pytest.approx(float(value), rel=1e-9)


def items_at(result, position):
    return [row["pattern"][position][0] for row in result.rows]


def check_against(truth, graph, drawn, **rules):
    """Draw a pattern with a blank and some options, and compare the rows with the definitions."""
    assume(truth.total)
    positions = range(truth.length + 1)
    blank = drawn.draw(st.sampled_from(positions))
    itemsets = st.sampled_from([(), (), ("a",), ("a",), ("b",), ("c",), ("a", "b")])
    rest = [() if position == blank else drawn.draw(itemsets) for position in positions]
    filters = {"exclude_items": st.just(["b"]), "distinct_items": st.just(True), "min_frequency": st.just(0.1)}
    filters["min_confidence"] = st.just(0.5)
    if truth.length:
        filters |= {"min_lift": st.sampled_from([1, 1.1]), "rank_by": st.just("leverage")}
    options = drawn.draw(strategies.sometimes(filters))
    k = drawn.draw(st.sampled_from([1, 2, 20]))

    def filled(item):
        return (*rest[:blank], (item,), *rest[blank + 1 :])

    def frequency(pattern):
        return truth.frequency(pattern, positions)

    def score(pattern):
        return frequency(pattern) - (truth.expected(pattern) if "rank_by" in options else 0)

    barred = set(options.get("exclude_items", ())).union(*(rest if "distinct_items" in options else ()))
    hops = [sorted([blank, other]) for other in positions if abs(other - blank) == 1 and rest[other]]
    least = {name: Fraction(str(options.get(f"min_{name}", 0))) for name in ("frequency", "confidence", "lift")}
    expected = [
        pattern
        for pattern in map(filled, sorted(set(strategies.ITEMS) - barred))
        if score(pattern) > 0
        and frequency(pattern) >= max(least["frequency"], least["confidence"] * frequency(rest))
        and all(truth.lift(pattern, hop) >= least["lift"] for hop in hops)
    ]
    expected.sort(key=lambda pattern: (-score(pattern), -frequency(pattern)))

    result = complete(graph, pattern_text(filled("?")), k, **rules, **options)

    assert result.exact
    assert [row["pattern"] for row in result.rows] == expected[:k]
    for row in result.rows:
        pattern = row["pattern"]
        assert row["support"] == close(frequency(pattern) * truth.total)
        assert row["confidence"] == close(frequency(pattern) / frequency(rest))
        assert row["lift"] == close(frequency(pattern) / truth.expected(pattern))


@settings(max_examples=50)
@given(st.data(), strategies.lengths, strategies.weightings)
def test_a_blank_at_any_position(drawn, length, weighting):
    graph = drawn.draw(strategies.graphs(length))

    check_against(Naive(*graph, length, weighting), graph_of(*graph), drawn, weighting=weighting)


@settings(max_examples=35)
@given(st.data(), st.sampled_from([1, 1, 2, 3]), strategies.rules())
def test_a_blank_under_rules(drawn, length, rules):
    hops, held, kinds = drawn.draw(strategies.path_graphs(length))

    check_against(NaivePaths(hops, held, **rules), path_graph_of(hops, held, kinds), drawn, **rules)


def test_the_defaults_count_each_path_once_and_give_20_rows():
    result = complete(DEMO, "(deep learning) -> (?)")

    ranked = tspmg.mine(DEMO, 1, 20, starts_with="deep learning", max_items=1, weighting="paths")
    assert [(row["text"], row["support"]) for row in result.rows] == [(r["text"], r["support"]) for r in ranked.rows]
    assert (result.question, result.options["blank"], result.options["distinct_transactions"]) == ("complete", 1, True)


def test_a_sampled_blank_is_an_estimate_with_intervals():
    pattern = "(deep learning) -> () -> (?)"

    estimated = complete(DEMO, pattern, 3, method="sample", samples=50_000, random_seed=1)

    exact = tspmg.support(DEMO, estimated, weighting="paths")
    assert (estimated.exact, len(estimated)) == (False, 3)
    assert all(
        row["low"] < true["frequency"] < row["high"] for row, true in zip(estimated.rows, exact.rows, strict=True)
    )


def test_z_is_that_of_the_weaker_hop_beside_the_blank():
    options = {"starts_with": "deep learning", "ends_with": "prediction", "min_lift": None}
    [finding] = tspmg.discover(DEMO, 2, 1, **options).rows

    rows = complete(DEMO, "(deep learning) -> (?) -> (prediction)").rows

    assert (rows[0]["text"], rows[0]["z"], rows[0]["within_chance"]) == (finding["text"], finding["z"], False)
    assert rows[-1]["within_chance"]
    open_hop = complete(DEMO, "(deep learning) -> () -> (?)").rows
    assert {(row["z"], row["within_chance"]) for row in open_hop} == {(None, None)}


def test_on_noise_few_blanks_have_an_item_that_beats_chance():
    graph = noise.graph(*noise.eras(np.random.default_rng(0)))

    answers = [complete(graph, f"(t{number}) -> (?)").rows for number in range(20)]

    assert max(row["lift"] for rows in answers for row in rows) > 2
    assert sum(any(not row["within_chance"] for row in rows) for rows in answers) <= 2


def test_threads_share_a_graph_and_what_is_kept_dies_with_it():
    graph = tspmg.datasets.demo_graph(2)
    questions = [
        partial(complete, graph, [item, *[[]] * open_positions, item, "?"], weighting=weighting)
        for item in ("clustering", "prediction")
        for open_positions in (0, 1)
        for weighting in ("paths", "sequences")
    ]
    alone = [question().rows for question in questions]

    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda question: question().rows, questions * 2))

    assert together == alone * 2
    kept = [weakref.ref(peers) for peers in kept_peers._kept[graph].values()]
    assert len(kept) == kept_peers.MOST_KEPT
    del graph, questions
    gc.collect()
    assert [peers() for peers in kept] == [None] * len(kept)


def test_supports_beyond_the_digits_of_a_float_are_exact():
    held = {vertex: [["x"]] * 9999 + [["y"]] * 2 for vertex in "ABCD"}

    result = complete(graph_of(["AB", "BC", "CD"], held), "(x) -> (?) -> (x) -> (x)", weighting="sequences")

    assert [row["support"] for row in result.rows] == [9999**4, 2 * 9999**3]


@pytest.mark.slow
@settings(max_examples=20)
@given(st.data(), st.integers(1, 3), strategies.weightings)
def test_a_blank_with_weights(drawn, length, weighting):
    edges, held = drawn.draw(strategies.graphs(length))
    weights = drawn.draw(strategies.edge_weights([edges] * length, alike=True))

    truth = Naive(edges, held, length, weighting, edge_weights=weights)
    check_against(truth, naive.with_weights(graph_of(edges, held), weights), drawn, weighting=weighting)


def test_a_broader_item_may_fill_the_blank():
    held = {"A": [["tokyo"]], "B": [["kyoto"], ["tokyo"], ["paris"]]}
    graph = naive.with_parents(graph_of(["AB"], held), [("tokyo", "japan"), ("kyoto", "japan")])

    result = complete(graph, "(japan) -> (?)")

    assert items_at(result, 1) == ["japan", "kyoto", "paris", "tokyo"]
    assert result.rows[0]["confidence"] == close(2 / 3)
    assert items_at(complete(graph, "(tokyo) -> (?)", distinct_items=True), 1) == ["kyoto", "paris"]


def test_an_item_may_be_a_question_mark_or_hold_a_comma():
    graph = graph_of(["AB", "CD"], {"A": [["?"]], "B": [["x"]], "C": [["a, b"]], "D": [["y"]]})

    assert items_at(complete(graph, [["?"], "?"]), 1) == ["x"]
    assert items_at(complete(graph, [["a, b"], "?"]), 1) == ["y"]
    assert tspmg.support(graph, "(?) -> (x)").rows[0]["support"] == 1


@pytest.mark.parametrize(
    ("pattern", "options", "reason"),
    [
        ("(y) -> (?)", {}, "No sequence matches (y) → ()."),
        ("(z) -> (?)", {}, "The sequences that match (z) → () have no item at the blank."),
        ("(x) -> (?)", {"exclude_items": "y"}, "1 item can fill the blank, but none meets exclude_items."),
    ],
)
def test_an_empty_answer_says_why(pattern, options, reason):
    graph = graph_of(["AB", "CD"], {"A": [["x"]], "B": [["y"]], "C": [["z"]], "D": [[]]})

    assert complete(graph, pattern, **options).reason == reason


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(deep lerning) -> (?)", 'Did you mean "deep learning"'),
        ("(deep learning) -> (clustering)", r"Write one \? .* has none"),
        ("(?) -> (?)", r"Write one \? .* has 2"),
        ("(deep learning, ?) -> ()", "must stand alone"),
        (" ", "The pattern is empty"),
        (7, "A pattern is text such as"),
    ],
)
def test_a_bad_pattern_names_its_fault(pattern, message):
    with pytest.raises(tspmg.TspmgError, match=message):
        complete(DEMO, pattern)


def test_every_function_that_takes_a_pattern_takes_text():
    text = "(deep learning) -> (clustering)"
    itemsets = ["deep learning", ["clustering"]]

    assert tspmg.support(DEMO, text).rows == tspmg.support(DEMO, [text]).rows == tspmg.support(DEMO, [itemsets]).rows
    assert tspmg.explain(DEMO, text).support == tspmg.explain(DEMO, itemsets).support > 0
    assert tspmg.matches(DEMO, text).equals(tspmg.matches(DEMO, itemsets))
    assert tspmg.features(DEMO, text).equals(tspmg.features(DEMO, [itemsets]))


@pytest.mark.parametrize("function", [tspmg.support, tspmg.explain, tspmg.matches, tspmg.features, complete])
def test_themes_are_no_patterns(function):
    themes = dataclasses.replace(tspmg.mine(DEMO, 1, 1), question="themes")

    with pytest.raises(tspmg.TspmgError, match=r"graph\.grouped\(themes\)"):
        function(DEMO, themes)
