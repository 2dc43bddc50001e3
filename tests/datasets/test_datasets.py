import json

import pytest
from cases import CASES
from graph_contents import contents

import tspmg_neo4j as tspmg
from tspmg_neo4j import datasets
from tspmg_neo4j.answers import ReadReport
from tspmg_neo4j.datasets import library
from tspmg_neo4j.datasets.demo import FLOWS


def test_the_papers_example():
    case = CASES[0]
    result = tspmg.mine(datasets.paper_example(), case["length"], case["k"])
    assert [([*map(list, row["pattern"])], row["support"]) for row in result.rows] == [
        (row["pattern"], row["support"]) for row in case["patterns"]
    ]


@pytest.mark.parametrize(
    ("generate", "transactions", "items", "totals"),
    [(datasets.syn1, 480, 96, [11_200, 184_000]), (datasets.syn2, 416, 91, [8_832, 141_312])],
)
def test_the_synthetic_graphs_have_the_papers_statistics(generate, transactions, items, totals):
    graph = generate(seed=3)
    assert graph.read == ReadReport(24, 28, transactions, items)
    assert len(graph.transactions.members) == 5 * transactions
    assert [tspmg.estimate(graph, length).sequences for length in (1, 2)] == totals


def test_cn1_has_the_papers_statistics():
    graph = datasets.cn1()
    assert (graph.read.vertices, graph.read.edges, graph.read.transactions) == (16_198, 60_856, 120_741)
    assert len(graph.transactions.members) / 120_741 == pytest.approx(6.65, abs=0.1)


def test_cn2_is_the_graph_of_the_known_answers(data):
    known = json.loads((data / "cn2-seed-1" / "top100-length-1.json").read_text())
    result = tspmg.support(datasets.cn2(seed=1), [known["patterns"][0]["pattern"]])
    assert (result.total, result.rows[0]["support"]) == (known["total"], known["patterns"][0]["support"])


@pytest.mark.parametrize(
    "generate", [datasets.syn1, datasets.demo_graph, datasets.demo_library, lambda seed: datasets.cn1(seed, 0.001)]
)
def test_a_seed_fixes_the_graph(generate):
    assert contents(generate(5)) == contents(generate(5)) != contents(generate(6))


def test_a_scale_out_of_range():
    with pytest.raises(tspmg.TspmgError, match="scale=0"):
        datasets.cn2(scale=0)


def test_the_demo_has_its_flows():
    rows = tspmg.mine(datasets.demo_graph(), 2, 20).rows
    assert rows[0]["text"] == "(deep learning) → (clustering) → (prediction)"
    assert {tuple((topic,) for topic in flow) for flow in FLOWS} <= {row["pattern"] for row in rows}


def test_the_library_has_its_fields_bridges_and_trends():
    """They are measured with pandas alone."""
    edges, sentences = datasets.demo_library().to_frames()
    held = sentences.assign(topic=sentences["items"].str.split("|")).explode("topic")
    held["field"] = held["topic"].map({topic: name for name, topics in library.TOPICS.items() for topic in topics})
    papers = held.dropna().groupby("vertex").agg(field=("field", "first"), time=("time", "first"))
    citing, cited = (papers.reindex(edges[end]).reset_index() for end in ("source", "target"))

    assert not (citing["time"] < cited["time"]).any()
    assert 0.7 < (citing["field"] == cited["field"]).mean() < 0.85
    for pair in library.BRIDGES:
        first, second = (
            edges[end].isin(held["vertex"][held["topic"] == topic]) for end, topic in zip(edges, pair, strict=True)
        )
        peers = citing["field"] == citing["field"][first].iloc[0]
        assert second[first].mean() > 2 * second[peers & ~first].mean(), pair
    shares = papers.groupby(papers["time"].dt.year > 2018)["field"].value_counts(normalize=True)
    growth = shares[True] / shares[False]
    assert set(growth.nlargest(2).index) == {"language", "quantum computing"}
    assert set(growth.nsmallest(2).index) == {"wireless", "semantic web"}
