"""Graphs whose answers are known: the cases, the real graphs, and shapes with a closed form."""

import itertools
import json
import math

import pandas as pd
import pytest
from cases import CASES
from naive import graph_of

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits


def figures(result):
    return [{"pattern": list(map(list, row["pattern"])), "support": row["support"]} for row in result.rows]


def chain(hops, items, held=1):
    names = [f"item{number:05}" for number in range(items)]
    return graph_of([(v, v + 1) for v in range(hops)], dict.fromkeys(range(hops + 1), [names] * held)), names


@pytest.mark.parametrize("method", ["auto", "exact", "baseline"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_cases(case, method):
    result = tspmg.mine(graph_of(case["edges"], case["transactions"]), case["length"], case["k"], method=method)

    assert (figures(result), result.total, result.exact) == (case["patterns"], case["total"], True)
    assert result.method == method.replace("auto", "exact")
    assert ("no path" in result.reason) == (case["total"] == 0)


@pytest.mark.parametrize("name", ["arxiv-hepth", "deezer-hungary", "openflights", "python-peps", "cn2-seed-1"])
def test_real_graphs(data, name):
    folder = data / name
    if name == "cn2-seed-1":
        graph = tspmg.datasets.cn2(seed=1)
    else:
        graph = tspmg.Graph.from_files(folder / "edges.csv.gz", folder / "transactions.csv.gz")
    answers = [json.loads(path.read_text(encoding="utf-8")) for path in folder.glob("top100-length-*.json")]
    assert len(answers) >= 3
    for answer in answers:
        result = tspmg.mine(graph, answer["length"])
        assert (figures(result), result.total, result.exact) == (answer["patterns"], answer["total"], True)


@pytest.mark.slow
@pytest.mark.parametrize(("leaves", "weighting"), [(20_000, "sequences"), (200_000, "sequences"), (20_000, "paths")])
def test_a_mutual_star_adds_nothing_at_three_hops(leaves, weighting):
    """Its walks outweigh the one path by 10^17, and with 200,000 leaves they pass 2^63."""
    spokes = [("hub", str(leaf)) for leaf in range(leaves)]
    edges = [*spokes, *(spoke[::-1] for spoke in spokes), *itertools.pairwise("abcd")]
    holders = ["hub"] * 30_001 + [leaf for _, leaf in spokes] + list("abcd")
    graph = tspmg.Graph.from_frames(
        pd.DataFrame(edges, columns=["source", "target"]), pd.DataFrame({"vertex": holders, "items": "x"})
    )

    result = tspmg.mine(graph, 3, weighting=weighting)

    assert (result.total, result.exact) == (1, True)
    assert [(row["text"], row["support"], row["lift"]) for row in result.rows] == [("(x) → (x) → (x) → (x)", 1, 1)]


@pytest.mark.parametrize(("held", "length"), [(4001, 3), (9001, 3), (20_001, 3), (1001, 4), (9001, 4)])
def test_large_totals_on_a_clique(held, length):
    """Totals on both sides of 2^63, by formula and by listing. One transaction at each vertex has the rare item."""
    vertices = range(7)
    graph = graph_of(itertools.permutations(vertices, 2), dict.fromkeys(vertices, [["a", "z"]] + [["a"]] * (held - 1)))
    paths = math.perm(7, length + 1)

    result = tspmg.mine(graph, length, k=2)
    rare = tspmg.support(graph, [["z"] * (length + 1)])

    expected = [paths * held ** (length + 1)] * 2 + [paths * held**length, paths]
    found = [result.total, *(row["support"] for row in (*result.rows, *rare.rows))]
    assert expected[0] > 2**53
    assert found == (expected if expected[0] < 2**63 else pytest.approx(expected, rel=1e-9))
    assert {type(figure) for figure in found} == {int if expected[0] < 2**63 else float}


def test_an_acyclic_graph_is_exact_at_any_length():
    vertices = range(60)
    graph = graph_of(itertools.combinations(vertices, 2), {v: [["any", f"is {v % 2}"]] for v in vertices})

    result = tspmg.mine(graph, 12, k=1)

    assert (result.exact, result.total, result.rows[0]["support"]) == (True, math.comb(60, 13), math.comb(60, 13))


@pytest.mark.parametrize("options", [{}, {"method": "baseline"}, {"method": "sample"}, {"weighting": "paths"}])
@pytest.mark.parametrize("hops", [1, 3])
def test_countless_ties_are_broken_by_order(hops, options):
    graph, names = chain(hops, 50, held=3)

    result = tspmg.mine(graph, hops, k=10, time_limit=30, **options)

    assert [row["pattern"] for row in result.rows] == [((names[0],),) * hops + ((name,),) for name in names[:10]]


def test_two_long_transactions_make_one_closed_pattern():
    graph, names = chain(1, 50)

    for options in ({"closed": True}, {"maximal": True, "min_frequency": 0.5}):
        result = tspmg.mine(graph, 1, method="exact", time_limit=30, **options)
        assert [row["pattern"] for row in result.rows] == [(tuple(names),) * 2]


def test_a_transaction_may_hold_ten_thousand_items():
    graph, names = chain(2, 10_000)

    assert tspmg.mine(graph, 2, method="exact", time_limit=30).rows[-1]["pattern"][2] == (names[99],)


def test_a_pattern_on_the_threshold_is_kept():
    graph = graph_of([], {"v": [["a"]] * 7 + [["b"]] * 6 + [[]] * 12})

    assert [row["text"] for row in tspmg.mine(graph, 0, min_frequency=0.28).rows] == ["(a)"]
    assert [tspmg.count_patterns(graph, 0, above=above) for above in (0.23, 0.24, 0.28)] == [2, 1, 0]


def test_naming_a_pattern_twice_changes_nothing():
    graph = tspmg.datasets.demo_graph()
    rows = tspmg.mine(graph, 2, k=300).rows

    again = tspmg.support(graph, [row["pattern"] for row in rows] * 2)

    assert [row["support"] for row in again.rows] == [row["support"] for row in rows] * 2


def test_a_graph_with_few_cycles_is_exact_at_four_hops(data, monkeypatch):
    def read(name):
        return tspmg.Graph.from_files(data / name / "edges.csv.gz", data / name / "transactions.csv.gz")

    papers, peps = read("arxiv-hepth"), read("python-peps")
    counted, unfolded = tspmg.mine(papers, 4, 3), tspmg.mine(peps, 4, 50)
    monkeypatch.setattr(limits, "MAX_UNFOLDED", 0)
    estimated, listed = tspmg.support(papers, counted, random_seed=1), tspmg.mine(peps, 4, 50)

    assert (counted.exact, estimated.exact, listed.exact) == (True, False, True)
    assert counted.to_pandas()["support"].tolist() == pytest.approx(estimated.to_pandas()["support"], rel=0.005)
    assert (unfolded.rows, unfolded.total) == (listed.rows, listed.total)
