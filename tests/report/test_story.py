"""What the page says to a reader who has nothing else."""

import html
import re
from collections import Counter
from dataclasses import replace

import pytest
from matplotlib import pyplot

import tspmg_neo4j as tspmg
from tspmg_neo4j.answers import Origin
from tspmg_neo4j.report.drawing import Line
from tspmg_neo4j.report.page import told_rows
from tspmg_neo4j.report.picture import draw
from tspmg_neo4j.report.terms import Terms

FORUM = tspmg.datasets.forum()
LIBRARY = tspmg.datasets.demo_library()


@pytest.fixture(scope="module")
def found():
    return tspmg.discover(FORUM)


def words(result, **options):
    page = re.sub(r"<(script|style)>.*?</\1>", "", result.to_html(**options), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def test_findings_stand_in_sentences_with_their_source():
    result = tspmg.discover(FORUM)
    row, text = result.rows[0], words(result)
    (first,), (second,) = row["pattern"]

    assert f"Helpers with “{first}” link to askers with “{second}” {row['hop_lifts'][0]:.2f} times" in text
    assert re.search(r"generated forum, with seed 1, read on \d{4}-\d\d-\d\d at", text)
    assert "Every row beats chance" in text
    assert "Helpers with “{0}” link to askers with “{0}”".format(*result.like_with_like[0]["pattern"][0]) in text
    assert "position 0" not in text


def test_only_settings_that_applied_are_listed():
    shared = "No transaction counts at two positions"

    assert shared in words(tspmg.discover(FORUM))
    assert shared not in words(tspmg.discover(tspmg.datasets.demo_graph(), 1))
    assert "not tested against chance" in words(tspmg.mine(FORUM, k=1))


def test_a_comparison_names_its_periods():
    text = words(tspmg.compare(FORUM.between(None, 2023, "asker"), FORUM.between(2023, None, "asker"), k=2))

    assert re.search("Before: .* before 2023, at asker.* After: .* from 2023, at asker", text)


def test_a_trend_is_drawn_as_a_line_for_each_row():
    result = tspmg.trend(FORUM, k=3, at="asker")
    row = result.rows[0]

    assert "Periods: 2021 to 2024, by the year of the askers." in words(result)
    assert f"{'rises' if row['slope'] > 0 else 'falls'} by" in words(result)
    lines = [(shape.ranks, len(shape.points)) for shape in draw(result).marks if isinstance(shape, Line)]
    assert lines == [((1,), 4), ((2,), 4), ((3,), 4)]


def trend_of(series, sequences, slope, **columns):
    row = {"rank": 1, "pattern": (("a",), ("b",)), "text": "(a) → (b)", "support": 9, "frequency": 0.01, "lift": 2.0}
    row |= {"slope": slope, "within_chance": False, "series": series, **columns}
    years = tuple(range(1991, 1991 + len(series)))
    about = {"periods": tuple(map(str, years)), "period_numbers": years, "period_sequences": sequences}
    return tspmg.Result((row,), 1, 9, "exact", True, options={"by": "year", "at": 0}, question="trend", **about)


def test_no_sentence_quotes_a_period_that_is_too_small():
    series = 0.0, 0.03, 0.02, 0.01, 0.00833
    sizes = 12, 9000, 9000, 9000, 120
    text = words(trend_of(series, sizes, -0.01, series_lift=(None, 6.0, 4.0, 2.0, 90.0)))
    assert "falls by 1.00 percentage points a year. It was 3.00% in 1992 and 1.00% in 1994." in text
    assert "the tie itself, went from 6.00 to 2.00" in text
    assert "0.833" not in text

    vague = {"series_low": (0, 0.0, 0.019, 0.009, 0), "series_high": (1, 0.4, 0.021, 0.011, 1)}
    assert "It was 2.00% in 1993 and" in words(trend_of(series, sizes, -0.01, **vague))
    assert "It was" not in words(trend_of(series, (), -0.01))  # as in a run of an earlier release
    assert "to a peak of 5.00% in 1992, and was 1.10% in 1994." in words(
        trend_of((0.01, 0.05, 0.001, 0.011), (900,) * 4, -0.005)
    )


def test_a_page_under_an_order_of_time_says_so(found):
    timed = tspmg.discover(FORUM, k=1, time_order="increasing", within="30d")
    assert "That counts only where each step goes forward in time, by at most 30d." in words(timed)
    assert "forward in time" not in words(found)


def test_no_vertex_is_named_unless_asked_for(found):
    top = f">{found.rows[0]['top_vertex']}<"
    assert top not in found.to_html()
    assert "<details>" not in found.to_html(graph=FORUM)
    assert top in found.to_html(show_keys=True)


def test_an_earlier_runs_query_and_values_stay_off_its_page(found):
    stored = replace(found, origins=(Origin("the edges of MATCH (u:User {mail: $mail}); $mail is 'ann@example.org'"),))
    assert "The data: a graph in Neo4j." in words(stored)
    assert not re.search("MATCH|ann@", stored.to_html())


def test_an_earlier_runs_chance_is_described_as_what_it_is(found):
    stored = replace(found, chance="any vertices")
    for text in (words(stored), repr(stored), stored._repr_html_()):
        assert "compare with any vertices, not with peers" in text
    assert "as expected" not in words(stored)
    assert "any vertices" not in words(found)


def test_where_the_two_lifts_differ_much_the_page_says_why(found):
    def told(plain):
        return words(replace(found, rows=({**found.rows[0], "lift": plain, "hop_lifts": (2.5,)},), like_with_like=()))

    assert "Against all askers it would be 8.40, but “expected” allows for their size and age." in told(8.4)
    assert "Against all" not in told(2.7)


def test_like_with_like_comes_first_where_it_is_all_there_is(found):
    alike = replace(found, rows=())
    title, _, _, first, *_ = repr(alike).splitlines()
    assert "like-with-like patterns" in title
    assert first.endswith(found.like_with_like[0]["text"])
    assert "Left out" not in repr(alike) + words(alike) + alike._repr_html_()
    assert "No pattern" not in words(alike)


def test_tables_say_what_beats_chance():
    lines = repr(trend_of((0.1, 0.2), (99, 99), 0.1)).splitlines()
    assert lines[3].index("yes") == lines[2].index("beats chance")


def test_weights_are_mentioned_only_where_they_count():
    def weighted(length):
        result = tspmg.mine(tspmg.datasets.demo_graph(), length, k=1)
        return replace(result, total=2.5, origins=(replace(result.origins[0], weighted=True),))

    text = words(weighted(1))
    assert "Counted over sequences that weigh 2.50 in all." in text
    assert "Every sequence counts as the product of its links' weights." in text
    assert "weigh " not in words(weighted(0))


def without_vertices(result):
    """As a job gives it."""
    return replace(result, rows=tuple({**row, "top_vertex": None} for row in result.rows))


@pytest.mark.parametrize(
    "ask",
    [
        lambda graph: tspmg.discover(graph, 0, k=2, min_lift=None, rank_by="frequency"),
        lambda graph: without_vertices(tspmg.discover(graph, 1, k=2)),
        lambda graph: tspmg.complete(graph, "(joins) -> () -> (?)", k=2),
        lambda graph: tspmg.themes(graph, k=3),
        lambda graph: tspmg.themes(graph.shuffled(seed=1)),
        lambda graph: tspmg.trend(graph, 0, k=2),
        lambda graph: tspmg.trend(graph.between(2020, 2021), patterns=["(joins)"]),
    ],
)
def test_every_kind_of_result_prints_exports_plots_and_makes_a_page(ask):
    result = ask(LIBRARY)
    figure = result.plot()
    assert figure.axes[0].texts
    pyplot.close(figure)
    for text in (repr(result), html.unescape(result._repr_html_()), result.to_csv(), str(result.to_pandas()["text"])):
        assert all(row["text"][:20] in text for row in result.rows)
    for text in (repr(result), words(result, show_keys=True)):
        assert "None" not in text


@pytest.mark.parametrize(
    ("label", "relationship", "clause"),
    [
        ("Paper", "-[:CITES]->", "papers on “a” cite papers on “b”"),
        ("Person", "-[:FRIENDS_WITH]-", "people with “a” are friends with people with “b”"),
        ("Company", "-[:SUPPLIES]->", "companies with “a” supply companies with “b”"),
        ("ForumUser", "-[:REPLIED_TO]->", "forum users with “a” replied to forum users with “b”"),
        ("Class|Box", "-[:IS_PART_OF]->", "classes and boxes with “a” are part of classes and boxes with “b”"),
        ("Airport", "-[:ROUTE]->", "airports with “a” link to airports with “b”"),
        ("Paper", "<-[:CITES]-", "papers on “a” link to papers on “b”"),
        ("User", "<-[:ASKED]-()-[:ASKED]->", "users with “a” link to users with “b”"),
    ],
)
def test_labels_and_types_become_words(label, relationship, clause):
    terms = Terms.of(Origin(labels=(label,), relationships=(relationship,)), ())
    assert terms.clause((("a",), ("b",))) == clause


def test_a_page_of_changes_does_not_repeat_one_pattern():
    result = tspmg.trend(LIBRARY, 1, k=12, direction="rising")
    told = [item for row in told_rows(result) for item in {*row["pattern"][0], *row["pattern"][1]}]
    assert max(Counter(told).values()) == 2
    assert f"{len(told_rows(result))} of the 12 rows in words" in words(result)
    assert "The figures of 12 rows" in words(result)


def test_a_finding_of_the_first_release_has_only_its_plain_lift(found):
    row = {name: value for name, value in found.rows[0].items() if not name.startswith(("hop_", "z", "top_position"))}
    stored = replace(found, rows=({**row, "lift": 3.21},), like_with_like=(), chance="any vertices")
    assert "Its lift is 3.21." in words(stored, show_keys=True)
    assert "3.21" in repr(stored)


def test_a_map_that_cannot_be_made_does_not_cost_the_report():
    late = LIBRARY.between(2020, None, at=2)
    text = words(tspmg.support(late, ["(joins) -> () -> (joins)"]), graph=late, show_keys=True)
    assert "The map is left out." in text
    assert "What is behind it" in text
