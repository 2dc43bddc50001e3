"""What `discover` and `compare` call a finding, and what they do not."""

import itertools
import json

import pandas as pd
import pytest
from generated import independent
from naive import graph_of

import tspmg_neo4j as tspmg
from tspmg_neo4j.datasets import forum_tables
from tspmg_neo4j.datasets.demo import FLOWS

DEMO, FORUM = tspmg.datasets.demo_graph(), tspmg.datasets.forum()


def pairs(rows):
    return [tuple(item for (item,) in row["pattern"]) for row in rows]


def edges_between(held, copies=1):
    """Make so many separate edges for each pair of lists of transactions."""
    ends = {f"{n} {copy} {end}": own[end] for n, own in enumerate(held) for copy in range(copies) for end in (0, 1)}
    return graph_of([(name, f"{name[:-1]}1") for name in ends if name.endswith("0")], ends)


def test_shuffles_give_a_row_no_more_often_than_the_significance_allows():
    skewed = independent(400, 6, 30, 3, 2, skew=1)
    runs = itertools.product((DEMO, skewed), (1, 2), (1.5, None), range(8))

    alarms = [bool(tspmg.discover(g.shuffled(100 + seed), length, min_lift=lift)) for g, length, lift, seed in runs]

    assert sum(alarms) <= 0.08 * len(alarms)


def test_without_the_test_a_shuffle_gives_rows():
    shuffled = DEMO.shuffled(1)
    result = tspmg.discover(shuffled, 1, min_lift=None)

    assert (result.rows, result.reason) == ((), "No pattern beats chance at a significance of 0.05.")
    assert len(tspmg.discover(shuffled, 1, min_lift=None, significance=None)) == 20


def test_a_shuffle_keeps_the_edges_and_each_list_of_transactions():
    def lists(frame):
        return sorted(frame.groupby("vertex").apply(lambda own: sorted(map(str, own.values.tolist()))).tolist())

    (edges, held), (same_edges, dealt) = FORUM.canonical.to_frames(), FORUM.shuffled(3).to_frames()

    assert edges[0].equals(same_edges[0])
    for before, after in zip(held, dealt, strict=True):
        assert {*before["vertex"]} == {*after["vertex"]}
        assert lists(before) == lists(after)
        assert not before.equals(after)
    assert FORUM.shuffled(3).equals(FORUM.shuffled(3))


def test_two_edges_that_agree_perfectly_are_no_finding():
    graph = edges_between([([["a"]], [["b"]]), ([["c"]], [["d"]])], copies=2)

    assert not tspmg.discover(graph, 1)
    assert [row["z"] for row in tspmg.discover(graph, 1, significance=None).rows] == [1000, 1000]


def test_the_planted_flows_are_found_with_each_hops_lift():
    result = tspmg.discover(DEMO, 2)

    assert sorted(pairs(result.rows)) == sorted(FLOWS)
    for row in result.rows:
        assert all(
            1.5 < a < b < c
            for a, b, c in zip(row["hop_lifts_low"], row["hop_lifts"], row["hop_lifts_high"], strict=True)
        )
        assert tspmg.explain(DEMO, result, rank=row["rank"]).vertices[0]["vertex"] == row["top_vertex"]
    again = tspmg.discover(tspmg.Graph.from_frames(*(frame[::-1] for frame in DEMO.to_frames())), 2)
    assert [(row["text"], row["z"]) for row in again.rows] == [(row["text"], row["z"]) for row in result.rows]


@pytest.mark.parametrize(
    "options",
    [{"starts_with": "fraud detection"}, {"ends_with": "sampling"}, {"include_items": "pattern mining"}],
    ids=str,
)
@pytest.mark.parametrize(
    "more", [{}, {"method": "sample", "samples": 20_000}, {"max_items": 2, "closed": True, "k": 1}], ids=str
)
def test_constraints_lead_to_their_own_flow(options, more):
    assert pairs(tspmg.discover(DEMO, 2, random_seed=1, **options, **more).rows) == [FLOWS[2]]


def test_the_forum_gives_its_planted_effects_and_says_what_was_left_out():
    result = tspmg.discover(FORUM)

    assert {*pairs(result.rows)} == {*forum_tables.HELPS}
    assert [a == b for a, b in pairs(result.like_with_like)] == [True] * 3
    assert not result.options["fold_mirrors"]
    assert not tspmg.discover(FORUM, distinct_items=False).like_with_like
    with pytest.raises(tspmg.TspmgError, match="helper → asker has length=1"):
        tspmg.discover(FORUM, 2)


def test_a_row_that_rests_on_one_vertex_is_skipped():
    edges, held = DEMO.to_frames()
    fans = [f"fan {number}" for number in range(600)]
    edges = pd.concat([edges, pd.DataFrame({"source": fans, "target": "star"})])
    held = pd.concat([held, pd.DataFrame({"vertex": [*fans, "star"], "items": ["fan"] * 600 + ["star"]})])
    graph = tspmg.Graph.from_frames(edges, held)

    [unchecked] = tspmg.discover(graph, 1, 1, significance=None).rows

    assert (unchecked["text"], unchecked["top_share"], round(unchecked["z"])) == ("(fan) → (star)", 1, 1)
    assert ("fan", "star") not in pairs(tspmg.discover(graph, 1).rows)


def test_echoes_and_halves_are_skipped():
    echoes = [("hole", "holes"), ("theory", "Theories"), ("black hole", "black-hole entropy"), ("box", "boxes")]
    others = [("java", "javascript"), ("c", "cs"), ("v1234", "v12345"), ("art", "party")]
    held = [([[one]], [[other]]) for one, other in echoes + others]
    held += [([["hong", "kong"], ["hong"]], [["hong", "kong"]]), ([["tea"], ["tea"], ["tea", "milk"]], [["milk"]])]
    graph, options = edges_between(held), {"significance": None, "rows_per_item": 9}

    assert {*pairs(tspmg.discover(graph, 1, **options).rows)} == {*others, ("tea", "milk")}
    assert {*echoes, ("hong", "kong")} < {*pairs(tspmg.discover(graph, 1, skip_echoes=False, **options).rows)}


def test_shuffles_that_would_not_fit_the_time_limit_are_left_out(monkeypatch):
    monkeypatch.setattr("tspmg_neo4j.chance.shuffles._DEALING", 10**9)

    result = tspmg.discover(FORUM)

    assert result.exact
    assert "would not fit the time limit" in result.reason
    assert set() < {*pairs(result.rows)} < {*forum_tables.HELPS}
    with pytest.raises(tspmg.TooLargeError, match="learnt from shuffles"):
        tspmg.discover(FORUM, time_order="increasing")


def test_changes_within_chance_are_marked_or_dropped():
    other = tspmg.datasets.demo_graph(2)
    edges, held = other.to_frames()
    changed = tspmg.Graph.from_frames(edges, held.assign(items=held["items"].str.replace("clustering", "novelty")))

    noise, real = tspmg.compare(DEMO, other, 1, 20), tspmg.compare(DEMO, changed, 1, 5, significance=0.05)

    assert [row["within_chance"] for row in noise.rows] == [True] * 20
    assert "yes" in repr(noise)
    assert "none beat chance" in tspmg.compare(DEMO, other, 1, 5, significance=0.05, max_items=1).reason
    assert ["novelty" in row["text"] or "clustering" in row["text"] for row in real.rows] == [True] * 5


def test_compare_takes_a_direction_and_folds_mirrors():
    graphs = [
        tspmg.Graph.from_frames(*tspmg.datasets.demo_graph(seed).to_frames(), orientation="UNDIRECTED")
        for seed in (1, 2)
    ]
    every = [(row["pattern"], row["difference"]) for row in tspmg.compare(*graphs, 1, 60).rows]

    def found(**options):
        return [row["pattern"] for row in tspmg.compare(*graphs, 1, 6, **options).rows]

    assert found(direction="rising") == [pattern for pattern, change in every if change > 0][:6]
    assert found(direction="falling") == [pattern for pattern, change in every if change < 0][:6]
    assert found(fold_mirrors=True) == [pattern for pattern, _ in every if pattern <= pattern[::-1]][:6]


def test_real_findings_are_kept(data):
    def graph(name):
        return tspmg.Graph.from_files(data / name / "edges.csv.gz", data / name / "transactions.csv.gz")

    assert len(tspmg.discover(graph("arxiv-hepth"), 1)) == 20
    assert ("Classical", "Jazz") in pairs(tspmg.discover(graph("deezer-hungary"), 1, 2).rows)
    assert json.dumps(tspmg.discover(graph("python-peps"), 1, 8).to_dict(), allow_nan=False).count('"rank"') >= 8
