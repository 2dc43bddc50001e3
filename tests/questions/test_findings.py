"""What `discover` calls a finding, and what it does not."""

import itertools
import json

import noise
import numpy as np
import pandas as pd
import pytest
from naive import graph_of

import tspmg_neo4j as tspmg
from tspmg_neo4j.datasets import forum_tables
from tspmg_neo4j.datasets.demo import FLOWS

DEMO, FORUM = tspmg.datasets.demo_graph(), tspmg.datasets.forum()
NOTHING = "No pattern beats chance at a significance of 0.05."


def pairs(rows):
    return [tuple(item for (item,) in row["pattern"]) for row in rows]


def edges_between(held, copies=1):
    """Make so many separate edges for each pair of lists of transactions."""
    ends = {f"{n} {copy} {end}": own[end] for n, own in enumerate(held) for copy in range(copies) for end in (0, 1)}
    return graph_of([(name, f"{name[:-1]}1") for name in ends if name.endswith("0")], ends)


def pointing(items, first, second, extra, edges=12_000, **options):
    """Make random edges among vertices with these items, and `extra` from the holders of one item to another's."""
    random = np.random.default_rng(1)
    ends = [
        random.choice([v for v, own in enumerate(items) if item in own.split("|")], extra) for item in (first, second)
    ]
    source, target = np.c_[random.integers(len(items), size=(2, edges)), ends]
    held = {"vertex": range(len(items)), options.get("text_column", "items"): items}
    return tspmg.Graph.from_frames({"source": source, "target": target}, held, check_input=False, **options)


@pytest.mark.slow
def test_graphs_with_everyday_structure_seldom_give_a_row():
    alarms = []
    for make, seed in itertools.product(noise.NO_TIES, (1, 2)):
        edges, first, second = make(np.random.default_rng(seed))
        graph = noise.graph(edges, first, second)
        order = "decreasing" if seed == 2 and "time" in first else None
        result = tspmg.discover(graph, 1 if graph.positions or order else seed, time_order=order)
        alarms.append(bool(result.rows or result.like_with_like))

    assert sum(alarms) <= 1


def test_items_of_one_era_have_a_plain_lift_but_none_among_peers():
    graph = noise.graph(*noise.eras(np.random.default_rng(1)))

    rows = tspmg.discover(graph, 1, significance=None, min_lift=None).rows

    assert np.mean([row["lift"] for row in rows]) > 1.5 * np.mean([row["hop_lifts"][0] for row in rows])
    assert not tspmg.discover(graph, 1)


def test_a_real_hop_does_not_carry_a_hop_of_noise():
    graph = noise.real_then_noise(np.random.default_rng(1))

    longer = tspmg.discover(graph, 2, starts_with="a", min_lift=None)

    assert pairs(tspmg.discover(graph, 1, starts_with="a", min_lift=None).rows) == [("a", "b")]
    assert not longer
    assert "1 pair of neighbouring itemsets beat chance" in longer.reason


def test_without_the_test_a_shuffle_gives_rows():
    shuffled = DEMO.shuffled(1)
    result = tspmg.discover(shuffled, 1, min_lift=None)

    assert (result.rows, result.reason) == ((), NOTHING)
    assert len(tspmg.discover(shuffled, 1, min_lift=None, significance=None)) == 20


def test_two_edges_that_agree_perfectly_are_no_finding():
    graph = edges_between([([["a"]], [["b"]]), ([["c"]], [["d"]])], copies=2)

    assert not tspmg.discover(graph, 1)
    assert [row["z"] for row in tspmg.discover(graph, 1, significance=None).rows] == [2, 2]


def test_cliques_with_a_label_each_are_like_with_like():
    edges = [(u, v) for u, v in itertools.permutations(range(40), 2) if u // 10 == v // 10]

    result = tspmg.discover(graph_of(edges, {v: [["abcd"[v // 10]]] for v in range(40)}), 1)

    assert (result.rows, pairs(result.like_with_like)) == ((), [("a", "a"), ("b", "b"), ("c", "c")])
    assert "distinct_items=False" in result.reason
    assert NOTHING not in result.reason


def test_the_planted_flows_are_found_with_each_hops_lift():
    result = tspmg.discover(DEMO, 2)

    assert sorted(pairs(result.rows)) == sorted(FLOWS)
    for row in result.rows:
        for low, lift, high in zip(row["hop_lifts_low"], row["hop_lifts"], row["hop_lifts_high"], strict=True):
            assert 1.5 < low < lift < high
        assert tspmg.explain(DEMO, result, rank=row["rank"]).vertices[0]["vertex"] == row["top_vertex"]


def same_rows_however_asked(graph, length):
    edges, held = graph.to_frames()
    names = {name: f"n{number}" for number, name in enumerate(held["vertex"].sample(frac=1, random_state=1).unique())}
    edges = edges.map(names.get).dropna()[::-1]
    isolated = pd.DataFrame({"vertex": ["alone"] * 50, "items": [*held["items"][:49], "unheard of"]})
    renamed = pd.concat([isolated, held.assign(vertex=held["vertex"].map(names))[::-1]])

    def figures(result):
        return [(row["text"], row["z"], row["hop_lifts"]) for row in result.rows]

    rows = figures(tspmg.discover(graph, length))
    assert figures(tspmg.discover(tspmg.Graph.from_frames(edges, renamed), length)) == rows
    assert figures(tspmg.discover(graph, length, 2)) == rows[:2]
    assert figures(tspmg.discover(graph, length, 200))[: len(rows)] == rows
    return rows


@pytest.mark.parametrize("length", [1, 2])
def test_names_an_isolated_vertex_and_k_change_no_row(length):
    assert len(same_rows_however_asked(DEMO, length)) >= 4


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


def test_the_forums_timed_pair_is_found_and_items_of_one_era_are_not():
    found = pairs(tspmg.discover(FORUM, time_order="increasing", within="30d").rows)

    assert found[0] == forum_tables.FOLLOWS
    assert {*found[1:]} <= {*forum_tables.HELPS}


def test_a_row_that_rests_on_one_vertex_is_skipped_though_it_beats_chance():
    """Forty ordinary edges bear the pair out, and then one star brings most of its support."""
    fans = [f"fan {number}" for number in range(140)]
    edges = [(fan, f"idol {n}") for n, fan in enumerate(fans[:40])] + [(f"u{n}", f"v{n}") for n in range(2000)]
    held = {v: [[v.split()[0] if " " in v else f"t{len(v) + int(v[1:]) % 7}"]] for edge in edges for v in edge}
    held |= {fan: [["fan"]] for fan in fans} | {"star": [["idol"]]}

    def ask(devoted):
        graph = graph_of(edges + [(fan, "star") for fan in fans[40 : 40 + devoted]], held)
        return tspmg.discover(graph, 1, starts_with="fan")

    [shared] = ask(59).rows
    assert (shared["top_vertex"], shared["top_share"]) == ("star", pytest.approx(59 / 99))
    assert not ask(61)
    assert "1 pattern with over 60% of the support on one node" in ask(61).reason


def test_halves_are_skipped_but_not_an_item_that_is_merely_common():
    random = np.random.default_rng(2)
    yoga, f, hong = random.random((3, 2000)) < np.array([[0.2], [0.55], [0.1]])
    items = ["|".join(["z", "yoga" * a, "f" * b, "hong|kong" * c]) for a, b, c in np.c_[yoga, f, hong].tolist()]
    halves = pointing(items, "hong", "kong", 600)

    assert not tspmg.discover(halves, 1)
    assert "2 patterns two of whose items are one thing, which skip_echoes=False" in tspmg.discover(halves, 1).reason
    assert {*pairs(tspmg.discover(halves, 1, skip_echoes=False).rows)} <= {("hong", "kong"), ("kong", "hong")}
    others = np.flatnonzero(~yoga)
    source = np.r_[np.repeat(np.flatnonzero(yoga), 5), np.repeat(others, 5)]
    target = np.r_[random.choice(np.flatnonzero(f), 5 * yoga.sum()), random.integers(2000, size=5 * len(others))]
    graph = tspmg.Graph.from_frames({"source": source, "target": target}, {"vertex": range(2000), "items": items})
    assert pairs(tspmg.discover(graph, 1).rows) == [("yoga", "f")]


@pytest.mark.parametrize(
    ("one", "other", "echo"),
    [
        ("hole", "black holes", True),
        ("theory", "theories", True),
        ("box", "boxes", True),
        ("sql", "sql-server", True),
        ("java", "javascript", False),
        ("art", "party", False),
    ],
)
def test_rules_about_words_hold_only_for_items_made_from_text(one, other, echo):
    items = [one, other, "tea", "milk", "rice", "soup"] * 200
    text = pointing(items, one, other, 900, text_column="text", vocabulary=sorted({*items}))

    assert pairs(tspmg.discover(pointing(items, one, other, 900), 1).rows) == [(one, other)]
    assert len(tspmg.discover(text, 1)) == (0 if echo else 1)
    assert len(tspmg.discover(text, 1, skip_echoes=False)) == 1


def test_an_empty_result_names_min_lift_where_that_removed_a_true_pair():
    graph = pointing([*"abcd"] * 500, "a", "b", 2400, edges=40_000)

    result = tspmg.discover(graph, 1)

    assert not result
    assert "min_lift=1.5 removed" in result.reason
    assert "the strongest has a lift of 1.3" in result.reason
    assert pairs(tspmg.discover(graph, 1, min_lift=1.3).rows) == [("a", "b")]


def test_an_empty_result_names_bands_where_items_are_numbers():
    graph = pointing([f"income={1000 + 7 * n}" for n in range(900)], "income=1000", "income=1007", 0)

    assert "900 of the 900 items are numbers" in tspmg.discover(graph, 1).reason
    assert "bands" in tspmg.themes(graph).reason


def test_asymmetry_puts_the_one_sided_tie_first():
    held = [([["a"]], [["b"]]), ([["b"]], [["a"]])] * 3 + [([["c"]], [["d"]])]
    held += [([[one]], [[other]]) for one, other in itertools.product("abcd", repeat=2)][::5]
    graph = edges_between(held, copies=40)

    by_leverage, by_asymmetry = (tspmg.discover(graph, 1, rank_by=name) for name in ("leverage", "asymmetry"))

    assert pairs(by_leverage.rows) == [("a", "b"), ("c", "d")]
    assert pairs(by_asymmetry.rows) == [("c", "d"), ("a", "b")]
    assert [row["asymmetry"] > 1 for row in by_asymmetry.rows] == [True, False]
    with pytest.raises(tspmg.TspmgError, match="needs a length of 1"):
        tspmg.discover(graph, 2, rank_by="asymmetry")


def test_real_findings_are_kept(data):
    def graph(name):
        return tspmg.Graph.from_files(data / name / "edges.csv.gz", data / name / "transactions.csv.gz")

    assert len(tspmg.discover(graph("arxiv-hepth"), 1)) == 20
    assert ("Classical", "Jazz") in pairs(tspmg.discover(graph("deezer-hungary"), 1, 5).rows)
    assert json.dumps(tspmg.discover(graph("python-peps"), 1, 8).to_dict(), allow_nan=False).count('"rank"') >= 8
    same_rows_however_asked(graph("python-peps"), 1)
