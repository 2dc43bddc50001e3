"""Which changes of `trend` and `compare` beat chance, and which rows they show."""

import naive
import noise
import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from naive import Naive, graph_of
from one_sum import surprise

import tspmg_neo4j as tspmg
from tspmg_neo4j.chance.tails import z_of
from tspmg_neo4j.datasets.forum_tables import FALLING, RISING
from tspmg_neo4j.report.variety import varied_places
from tspmg_neo4j.search.overlap import differing_weight

FORUM = tspmg.datasets.forum()
EARLY, LATE = FORUM.between(None, 2023, "asker"), FORUM.between(2023, None, "asker")
TIES = {"weighting": "paths", "distinct_items": True, "max_items": 1, "min_lift": 1.5}


def trend(graph=FORUM, **options):
    return tspmg.trend(graph, at="asker", **options)


def compare(graph=FORUM, **options):
    return tspmg.compare(graph.between(None, 2023, "asker"), graph.between(2023, None, "asker"), **options)


both_questions = pytest.mark.parametrize("question", [trend, compare])


def column(result, name):
    return [row[name] for row in result.rows]


def as_pattern(pair):
    return tuple((item,) for item in pair)


def sequences_of(edges, first, second):
    """List every sequence of one hop. The columns of its first transaction end in 0, and those of its second in 1."""
    ends = [
        end.assign(unit=end.get("transaction_key", end.index), year=end["time"].dt.year).add_suffix(str(position))
        for position, end in enumerate((first, second))
    ]
    edges = edges[edges["source"] != edges["target"]].drop_duplicates(["source", "target"])
    listed = edges.merge(ends[0], left_on="source", right_on="vertex0")
    listed = listed.merge(ends[1], left_on="target", right_on="vertex1")
    return listed.assign(weight=listed.get("weight", 1.0))


def holds(sequences, pattern):
    held = np.ones(len(sequences), bool)
    for position, itemset in enumerate(pattern):
        codes, texts = pd.factorize(sequences[f"items{position}"])
        held &= np.array([set(itemset) <= set(text.split("|")) for text in texts])[codes]
    return held


def naive_z(sequences, pattern, positions):
    """The weakest of dealing the column `moment` among the transactions, and of the parts of the vertices."""
    weights = sequences["weight"]
    held = holds(sequences, pattern)
    scores = weights * (held - np.average(held, weights=weights))
    parts = scores * (sequences["moment"] - np.average(sequences["moment"], weights=weights))
    by_vertex = pd.concat([parts.groupby(sequences[f"vertex{at}"]).sum() for at in positions]).groupby(level=0).sum()
    found = [abs(parts.sum()) / np.linalg.norm(by_vertex)]
    sign = np.sign(parts.sum())
    for position in positions:
        units = scores.groupby([sequences[f"unit{position}"], sequences["moment"]]).sum()
        moments = units.index.get_level_values("moment").to_numpy(float)
        found.append(z_of(surprise(sign * units.to_numpy(), moments, np.zeros(len(units)))))
    return pytest.approx(sign * min(found), rel=0.02)


@pytest.mark.parametrize(("at", "weighted"), [(0, False), (1, False), (0, True)])
@pytest.mark.parametrize("kind", [noise.passing_users, noise.three_hubs, noise.twenty_papers])
def test_z_is_that_of_the_definition(kind, at, weighted):
    edges, held, _ = kind(np.random.default_rng(1))
    held = held.groupby("vertex").head(4)  # so that the sequences can be listed
    edges = edges.drop_duplicates()
    if weighted:
        edges = edges.assign(weight=1 + np.random.default_rng(2).pareto(1.2, len(edges)))
    graph = noise.graph(edges, held, held, weight_column="weight" if weighted else None)
    sequences = sequences_of(edges, held, held)
    years = sequences[f"year{at}"]

    slopes = tspmg.trend(graph, 1, 3, at=at)
    differences = tspmg.compare(graph.between(None, 2022, at), graph.between(2022, None, at), 1, 3)

    for result, moments in ((slopes, years), (differences, 1 * (years >= 2022))):
        dated = sequences.assign(moment=moments)
        assert column(result, "z") == [naive_z(dated, pattern, [at]) for pattern in column(result, "pattern")]


def test_the_copies_of_a_transaction_share_their_time():
    """Forty helpers of one question are many vertices, but only one time was dealt."""
    years = np.r_[2020 + np.arange(200) % 4, [2023] * 40]
    held = pd.DataFrame({"vertex": range(240), "items": ["a"] * 200 + ["x"] * 40, "year": years})

    def z(keys):
        graph = tspmg.Graph.from_frames(
            {"source": [0], "target": [1]}, held.assign(transaction_key=keys), time_column="year"
        )
        return tspmg.trend(graph, patterns="(x)").rows[0]["z"]

    assert z(np.minimum(np.arange(240), 200)) < 2 < 5 < z(np.arange(240))


def test_between_unrelated_graphs_every_position_counts():
    ring = pd.DataFrame({"source": range(20), "target": [*range(1, 20), 0]})
    drawn = [noise.twenty_papers(np.random.default_rng(seed)) for seed in (1, 2)]
    tables = [(pd.concat([edges, ring]), first, second) for edges, first, second in drawn]
    listed = [sequences_of(*each) for each in tables]
    # The weights are scaled so that a transaction has 1 on average, at either end of these graphs.
    scaled = [each.assign(weight=20 / len(each), moment=moment) for moment, each in enumerate(listed)]
    pooled = pd.concat(scaled, ignore_index=True)

    result = tspmg.compare(*(noise.graph(*each) for each in tables), 1, 5)

    assert column(result, "z") == [naive_z(pooled, pattern, [0, 1]) for pattern in column(result, "pattern")]


def test_changes_within_chance_are_marked_or_dropped():
    one, other = tspmg.datasets.demo_graph(1), tspmg.datasets.demo_graph(2)
    edges, held = other.to_frames()
    changed = tspmg.Graph.from_frames(edges, held.assign(items=held["items"].str.replace("clustering", "novelty")))

    real = tspmg.compare(one, changed, 1, 5, significance=0.05)

    assert ["novelty" in text or "clustering" in text for text in column(real, "text")] == [True] * 5
    assert column(tspmg.compare(one, other, 1, 20), "within_chance") == [True] * 20
    assert "none beat chance" in tspmg.compare(one, other, 1, 5, significance=0.05, max_items=1).reason


def test_a_rise_among_many_citing_papers_is_real_though_they_cite_one():
    papers = pd.DataFrame({"vertex": range(602), "year": [2020, 2024] * 301})
    papers["items"] = ["a", "x"] * 75 + ["a"] * 450 + ["b", "y"]
    edges = pd.DataFrame({"source": range(600), "target": 600 + (papers["items"][:600] == "x")})
    graph = tspmg.Graph.from_frames(edges, papers, time_column="year")
    apart = [tspmg.Graph.from_frames(edges[first::2], papers) for first in (0, 1)]

    def within_chance(result):
        return result.rows[0]["within_chance"]

    assert not within_chance(tspmg.trend(graph, patterns="(x) -> (y)"))
    assert not within_chance(tspmg.compare(graph.between(None, 2022), graph.between(2022, None), patterns="(x) -> (y)"))
    assert within_chance(tspmg.compare(*apart, patterns="(x) -> (y)"))


def test_two_papers_are_no_trend():
    held = {"vertex": [*"abc"], "items": [*"xyz"], "year": [2020, 2021, 2020]}
    graph = tspmg.Graph.from_frames({"source": [*"ab"], "target": [*"cc"]}, held, time_column="year")

    result = tspmg.trend(graph, 1)

    assert column(result, "within_chance") == [True, True]
    assert max(map(abs, column(result, "z"))) < 1.5


@pytest.mark.parametrize("kind", noise.NO_CHANGE)
def test_noise_has_no_change(kind):
    for seed in range(2):
        graph = noise.graph(*kind(np.random.default_rng(seed)))
        slopes = tspmg.trend(graph, 1)
        differences = tspmg.compare(graph.between(None, 2022), graph.between(2022, None), 1)

        assert {*column(slopes, "within_chance"), *column(differences, "within_chance")} == {True}


@both_questions
def test_the_planted_rise_and_fall_beat_chance(question):
    result = question(significance=0.05, k=5, **TIES)

    signs = {row["pattern"]: np.sign(row["z"]) for row in result.rows}
    assert (signs[as_pattern(RISING)], signs[as_pattern(FALLING)]) == (1, -1)


@pytest.mark.parametrize("graphs", [(EARLY, LATE), (tspmg.datasets.demo_graph(1), tspmg.datasets.demo_graph(2))])
def test_swapping_the_graphs_mirrors_the_rows(graphs):
    forward, backward = tspmg.compare(*graphs, 1, 30), tspmg.compare(*graphs[::-1], 1, 30)

    for name in ("pattern", "within_chance"):
        assert column(forward, name) == column(backward, name)
    for name in ("difference", "z"):
        assert column(forward, name) == [-value for value in column(backward, name)]
    assert column(forward, "before_lift") == column(backward, "lift")


@pytest.mark.slow
@both_questions
def test_names_an_isolated_vertex_and_k_change_no_row(question):
    edges, tables = FORUM.to_frames()

    def renamed(names):
        return names.str[::-1]

    edges = [hop.assign(source=renamed(hop["source"]), target=renamed(hop["target"])) for hop in edges]
    tables = [table.assign(vertex=renamed(table["vertex"])) for table in tables]
    tables = [pd.concat([table, table[:50].assign(vertex="alone")]) for table in tables]
    other = tspmg.Graph.from_frames(edges, tables, positions={"helper": "User", "asker": "User"}, time_column="time")

    def verdicts(result):
        return [(row["pattern"], row["z"], row["within_chance"]) for row in result.rows]

    plain = verdicts(question(k=150))

    assert {within for *_, within in plain} == {False, True}
    assert verdicts(question(other, k=150)) == plain
    assert verdicts(question(k=40)) == plain[:40]
    beating = [verdict for verdict in plain if not verdict[-1]]
    assert verdicts(question(k=len(beating), significance=0.05)) == beating


def modest_rise():
    """Among 300 items that do not change, (x) → (x) rises by just enough for a pattern that was chosen beforehand."""
    random = np.random.default_rng(0)
    items = np.array([f"t{number}" for number in random.integers(300, size=1200)], object)
    items[[*range(3), *range(300, 314)]] = "x"
    items[600:] = np.where(items[:600] == "x", "x", "y")
    held = pd.DataFrame({"vertex": range(1200), "items": items, "year": [2020] * 300 + [2021] * 900})
    return tspmg.Graph.from_frames({"source": range(600), "target": range(600, 1200)}, held, time_column="year")


def test_the_bar_allows_only_for_the_patterns_that_could_have_been_returned():
    graph = modest_rise()

    among_all = tspmg.trend(graph, 1).rows[0]
    [alone] = tspmg.trend(graph, 1, starts_with="x", ends_with="x", max_items=1).rows
    [named] = tspmg.trend(graph, patterns=["(x) -> (x)"]).rows

    assert among_all["text"] == "(x) → (x)"
    assert 1.96 < among_all["z"] == alone["z"] == named["z"] < 3.2
    assert [row["within_chance"] for row in (among_all, alone, named)] == [True, False, False]


@both_questions
def test_named_patterns_get_the_rows_that_a_search_gives(question):
    searched = question(k=4, weighting="paths")

    named = question(patterns=searched)

    assert [row | {"within_chance": None} for row in named.rows] == [r | {"within_chance": None} for r in searched.rows]
    assert named.options["named"]


@both_questions
def test_each_named_pattern_gets_a_row(question):
    result = question(patterns=["() -> ()", "(unheard of) -> ()", f"() -> ({RISING[1]})"])

    assert column(result, "text") == [f"() → ({RISING[1]})", "() → ()", "(unheard of) → ()"]
    assert column(result, "z")[1:] == [0, 0]
    assert column(result, "within_chance")[1:] == [True, True]
    assert len(question(patterns=result, direction="rising")) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patterns": "(sql) -> (css)", "min_lift": 2}, "take no min_lift"),
        ({"patterns": "(sql) -> (css)", "length": 2}, "The patterns have length=1, not 2"),
        ({"patterns": "(sql)"}, "no pattern of 0 hops"),
        ({"patterns": []}, "none was given"),
    ],
)
def test_named_patterns_refuse_what_does_not_fit(options, message):
    with pytest.raises(tspmg.TspmgError, match=message):
        trend(**options)


@pytest.mark.parametrize("rules", [{}, {"distinct_transactions": True}, {"time_order": "increasing"}], ids=str)
def test_each_period_has_the_figures_of_its_span(rules):
    result = trend(k=3, **rules)

    spans = [tspmg.support(FORUM.between(int(year), int(year) + 1, "asker"), result) for year in result.periods]
    assert result.period_sequences == tuple(span.total for span in spans)
    for place, row in enumerate(result.rows):
        assert row["series"] == pytest.approx([span.rows[place]["frequency"] for span in spans])
        assert row["series_lift"] == pytest.approx([span.rows[place]["lift"] for span in spans])


def test_the_intervals_of_periods_cover_where_nothing_changes():
    result = tspmg.trend(
        noise.graph(*noise.answers(np.random.default_rng(1))),
        by="quarter",
        patterns=[f"(t{first}) -> (t{second})" for first in range(6) for second in range(6)],
    )

    low, high = np.array(column(result, "series_low")), np.array(column(result, "series_high"))
    overall = np.array(column(result, "frequency"))[:, None]
    assert ((low <= overall) & (overall <= high)).mean() > 0.93
    assert np.median(high / low) < 8


def test_a_period_with_two_sequences_has_a_wide_interval():
    held = {"vertex": range(402), "items": ["x", "y"] * 200 + ["x", "x"], "year": [2020] * 400 + [2021] * 2}
    graph = tspmg.Graph.from_frames({"source": [0], "target": [1]}, held, time_column="year")

    result = tspmg.trend(graph, patterns="(x)")

    [row] = result.rows
    assert result.period_sequences == (400, 2)
    assert row["series_low"][1] < 0.4 < row["series_low"][0] < 0.5 < row["series_high"][0] < 0.6


@pytest.mark.slow
@both_questions
@pytest.mark.parametrize("options", [{}, {"starts_with": RISING[0]}, {"closed": True}], ids=str)
def test_varied_rows_are_those_of_the_whole_ranking(question, options):
    ranking = column(question(k=400, **options), "pattern")

    varied = column(question(k=20, varied=True, **options), "pattern")

    required = [options["starts_with"]] if "starts_with" in options else []
    assert varied == [ranking[place] for place in varied_places(ranking, required)[:20]]
    assert varied != ranking[:20]


def test_varied_rows_neither_nest_nor_repeat_an_item_thrice():
    ranking = [(("a",), ("b",)), (("a", "c"), ("b",)), (("a",), ("c",)), (("a",), ("d",)), (("d",), ("e",))]

    assert varied_places(ranking) == [0, 2, 4]
    assert varied_places(ranking, required=["a"]) == [0, 2, 3, 4]


def test_compare_takes_a_direction_and_folds_mirrors():
    graphs = [
        tspmg.Graph.from_frames(*tspmg.datasets.demo_graph(seed).to_frames(), orientation="UNDIRECTED")
        for seed in (1, 2)
    ]
    every = [(row["pattern"], row["difference"]) for row in tspmg.compare(*graphs, 1, 60).rows]

    def found(**options):
        return column(tspmg.compare(*graphs, 1, 6, **options), "pattern")

    assert found(direction="rising") == [pattern for pattern, change in every if change > 0][:6]
    assert found(direction="falling") == [pattern for pattern, change in every if change < 0][:6]
    assert found(fold_mirrors=True) == [pattern for pattern, _ in every if pattern <= pattern[::-1]][:6]


def test_a_fall_is_no_mirror_image_of_a_rise():
    held = {"vertex": [*"ABCD"], "items": [*"baab"], "year": [2020, 2020, 2021, 2021]}
    graph = tspmg.Graph.from_frames({"source": [*"AC"], "target": [*"BD"]}, held, time_column="year")

    slopes = tspmg.trend(graph, 1, fold_mirrors=True)
    differences = tspmg.compare(graph.between(None, 2021), graph.between(2021, None), 1, fold_mirrors=True)

    assert column(slopes, "text") == column(differences, "text") == ["(a) → (b)", "(b) → (a)"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"direction": "falling"}, "No pattern falls."),
        ({"min_lift": 2}, "No pattern that meets min_lift rises or falls."),
        ({"significance": 0.05}, "The only change does not beat chance at significance=0.05."),
    ],
)
def test_an_empty_result_names_its_cause(options, reason):
    before = graph_of(["AB"], {"A": [["a"], []], "B": [["b"]]})
    after = graph_of(["AB"], {"A": [["a"]], "B": [["b"]]})

    assert tspmg.compare(before, after, 1, **options).reason == reason


@settings(max_examples=25)
@given(st.data(), st.integers(0, 2), strategies.weightings)
def test_graphs_that_are_nearly_equal(drawn, length, weighting):
    edges, held = drawn.draw(strategies.graphs(length))
    other_held = held | {"v0": drawn.draw(st.just(held["v0"]) | strategies.holdings(length))}
    tables = [(edges, held), (edges[drawn.draw(st.integers(0, 1)) :], dict(reversed(other_held.items())))]
    before, after = (Naive(*each, length, weighting) for each in tables)
    assume(before.total and after.total)
    graphs = [graph_of(*each) for each in tables]

    result = tspmg.compare(*graphs, length, 5, weighting=weighting)

    expected = naive.changes(before, after, 5)
    assert [(row["pattern"], row["difference"]) for row in result.rows] == [
        (pattern, pytest.approx(float(rise))) for pattern, rise in expected
    ]
    most = differing_weight(*graphs, length, weighting) / float(max(before.total, after.total))
    assert all(abs(rise) <= most for _, rise in expected)


def test_a_hopeless_comparison_is_refused_at_once_and_an_easy_one_is_not():
    random = np.random.default_rng(0)
    edges = pd.DataFrame(random.integers(500, size=(10_000, 2)), columns=["source", "target"])

    def less_one_edge(items):
        held = {"vertex": range(500), "items": items}
        graphs = [tspmg.Graph.from_frames(edges[first:], held) for first in (0, 1)]
        return tspmg.compare(*graphs, 2, 5, method="exact", time_limit=30)

    with pytest.raises(tspmg.TooLargeError, match=r"more than 4,000,000 patterns.*max_items=1"):
        less_one_edge([random.choice(40, 20, replace=False).tolist() for _ in range(500)])
    assert len(less_one_edge(random.integers(40, size=500))) == 5


def test_a_sample_is_not_searched_for_what_it_cannot_tell():
    edges, held = tspmg.datasets.demo_graph().to_frames()
    graphs = [tspmg.Graph.from_frames(edges[first:], held) for first in (0, 1)]

    result = tspmg.compare(*graphs, 1, weighting="paths", method="sample", samples=10_000)

    assert not result.rows
    assert f"no frequency differs by more than {100 / len(edges):.2g}%" in result.reason


@settings(max_examples=20)
@given(st.data(), st.integers(1, 2), strategies.rules())
def test_slopes_with_weights(drawn, length, rules):
    hops, held, kinds = drawn.draw(strategies.path_graphs(length))
    weights = drawn.draw(strategies.edge_weights(hops, alike=kinds is None))
    truth = naive.NaivePaths(hops, held, timed=[0], edge_weights=weights, **rules)
    assume(0 < len(truth.sequences) < 150)
    graph = naive.with_weights(naive.path_graph_of(hops, held, kinds), weights, kinds or "UU")

    result = tspmg.trend(graph, length, 3, max_items=1, **rules)

    slopes = {pattern: float(truth.slope(pattern, 0)) for pattern in truth.eligible(max_items=1)}
    steepest = sorted(filter(None, map(abs, slopes.values())), reverse=True)[:3]
    assert [abs(slope) for slope in column(result, "slope")] == pytest.approx(steepest)
    assert column(result, "slope") == pytest.approx([slopes[pattern] for pattern in column(result, "pattern")])


@settings(max_examples=20)
@given(st.data(), strategies.weightings, strategies.hierarchies())
def test_differences_with_weights_and_broader_items(drawn, weighting, parents):
    length = 1
    edges, held = drawn.draw(strategies.graphs(3))  # which holds less, as the ancestors add to it
    weights = [drawn.draw(strategies.edge_weights([edges] * length, alike=True)) for _ in range(2)]
    before, after = (Naive(edges, held, length, weighting, edge_weights=each).broadened(parents) for each in weights)
    assume(before.total)
    graphs = [naive.with_parents(naive.with_weights(graph_of(edges, held), each), parents) for each in weights]

    result = tspmg.compare(*graphs, length, 5, weighting=weighting)

    expected = [abs(float(rise)) for _, rise in naive.changes(before, after, 5)]
    assert [abs(difference) for difference in column(result, "difference")] == pytest.approx(expected)


def test_a_parent_rises_with_its_children_and_varied_rows_show_it_once():
    held = {"vertex": [*"ABCDEF"], "items": ["tokyo", "kyoto", *["rome"] * 4], "year": [2021] * 3 + [2020] * 3}
    parents = {"tokyo": "japan", "kyoto": "japan"}
    graph = tspmg.Graph.from_frames({"source": ["A"], "target": ["B"]}, held, time_column="year", broader=parents)

    rising = tspmg.trend(graph, 0, direction="rising")

    assert column(rising, "text") == ["(japan)", "(kyoto)", "(tokyo)"]
    assert column(rising, "slope") == pytest.approx([2 / 3, 1 / 3, 1 / 3])
    assert column(tspmg.trend(graph, 0, direction="rising", varied=True), "text") == ["(japan)"]
