"""A result's rows have the same figures when they are traced."""

import pytest

import tspmg_neo4j as tspmg
from tspmg_neo4j.planning import gathering

FORUM = tspmg.datasets.forum()
EDGE = {"source": ["a"], "target": ["b"]}
PARTLY_TIMED = tspmg.Graph.from_frames(
    EDGE, {"vertex": [*"aaaab"], "items": [*"xxxyz"], "year": [2020, None, None, 2022, None]}, time_column="year"
)


def figures(result):
    return [(row["pattern"], row["support"], row["lift"], row["confidence"]) for row in result.rows]


def test_support_takes_the_weighting_and_rules_of_a_result():
    found = tspmg.mine(FORUM, k=5, weighting="paths", distinct_transactions=True, time_order="increasing", within="30d")

    traced = tspmg.support(FORUM, found)
    plain = tspmg.support(FORUM, [row["pattern"] for row in found.rows])

    assert figures(traced) == figures(found)
    assert traced.total == found.total != plain.total
    assert tspmg.support(FORUM, found, weighting="sequences").options["weighting"] == "sequences"


def test_a_trends_row_counts_only_the_sequences_that_have_a_period():
    trend = tspmg.trend(PARTLY_TIMED, 1, direction="falling")
    assert [(row["text"], row["support"]) for row in trend.rows] == [("(x) → (z)", 1)]

    for result in (trend, tspmg.support(PARTLY_TIMED, trend)):
        assert figures(tspmg.support(PARTLY_TIMED, result)) == figures(trend)
        assert tspmg.explain(PARTLY_TIMED, result).support == 1
        assert tspmg.matches(PARTLY_TIMED, result)["weight"].sum() == 1
        assert tspmg.features(PARTLY_TIMED, result)["(x) → (z)"].sum() == 1
    assert tspmg.explain(PARTLY_TIMED, "(x) -> (z)").support == 3


def test_a_trends_rows_can_be_taken_to_a_graph_without_times():
    trend = tspmg.trend(PARTLY_TIMED, 1, direction="falling")
    untimed = tspmg.Graph.from_frames(EDGE, {"vertex": [*"aab"], "items": [*"xxz"]})

    assert tspmg.support(untimed, trend).rows[0]["support"] == 2


def test_an_explanation_has_the_figures_of_its_row_from_one_count(monkeypatch):
    found = tspmg.mine(FORUM, k=3, rank_by="leverage", weighting="paths")
    counts = []
    counted = gathering.counted
    monkeypatch.setattr(gathering, "counted", lambda *given: counts.append(1) or counted(*given))

    explanation = tspmg.explain(FORUM, found, rank=3)

    pattern, *expected = figures(found)[2]
    assert explanation.pattern == pattern
    assert [explanation.support, explanation.lift, explanation.confidence] == pytest.approx(expected)
    assert f"Lift {explanation.lift:.2f}, confidence" in repr(explanation)
    assert len(counts) == 1
