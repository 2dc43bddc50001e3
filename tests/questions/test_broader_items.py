"""Items with parents in the search, against the naive reference."""

import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import Naive, graph_of, with_parents

import tspmg_neo4j as tspmg

PLACES = [("tokyo", "japan"), ("kyoto", "japan"), ("japan", "asia")]


def texts(result):
    return [row["text"] for row in result.rows]


@pytest.mark.slow
@pytest.mark.usefixtures("steps")
@settings(max_examples=45)
@given(st.data(), st.sampled_from([0, 0, 1, 1, 1, 2]), strategies.weightings, strategies.hierarchies())
def test_mine(drawn, length, weighting, parents):
    graph = drawn.draw(strategies.graphs(length + 1))  # which holds less, as the ancestors add to it
    options = drawn.draw(strategies.options(length))
    options |= drawn.draw(st.sampled_from([{}, {"closed": True}, {"maximal": True, "min_frequency": 0.1}]))
    options |= drawn.draw(st.sampled_from([{}, {}, {"distinct_items": True}]))
    truth = Naive(*graph, length, weighting).broadened(parents)

    result = tspmg.mine(with_parents(graph_of(*graph), parents), length, method="exact", weighting=weighting, **options)

    expected = [(pattern, pytest.approx(float(truth.supports[pattern]))) for pattern in truth.top(**options)]
    assert [(row["pattern"], row["support"]) for row in result.rows] == expected


@pytest.mark.parametrize("method", ["exact", "baseline", "sample"])
def test_an_item_never_stands_beside_its_ancestor(method):
    graph = with_parents(graph_of(["AB"], {"A": [["tokyo", "food"]], "B": [["kyoto"]]}), PLACES)

    result = tspmg.mine(graph, 1, method=method, ends_with=["kyoto"], distinct_items=True)

    assert texts(result) == ["(food) → (kyoto)", "(tokyo) → (kyoto)", "(food, tokyo) → (kyoto)"]


@pytest.mark.parametrize("max_items", [None, 1])
def test_a_descendant_outgrows_its_ancestor(max_items):
    graph = with_parents(graph_of([], {"A": [["tokyo"], ["tokyo"], ["kyoto"]]}), PLACES)

    assert texts(tspmg.mine(graph, 0, closed=True, max_items=max_items)) == ["(japan)", "(tokyo)", "(kyoto)"]
    assert texts(tspmg.mine(graph, 0, maximal=True, min_frequency=0.5, max_items=max_items)) == ["(tokyo)"]


def test_an_included_item_may_give_way_to_its_descendant_where_it_also_stands_elsewhere():
    graph = with_parents(graph_of(["AB"], {"A": [["tokyo"]], "B": [["japan"]]}), PLACES)

    assert texts(tspmg.mine(graph, 1, closed=True, include_items=["japan"])) == ["(tokyo) → (japan)"]
