"""What the page says to a reader who has nothing else."""

import html
import re

import tspmg_neo4j as tspmg
from tspmg_neo4j.report.drawing import Line
from tspmg_neo4j.report.picture import draw

FORUM = tspmg.datasets.forum()


def words(result):
    page = re.sub(r"<(script|style)>.*?</\1>", "", result.to_html(), flags=re.DOTALL)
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

    assert re.search("Before: .* at asker before 2023.* After: .* at asker from 2023", text)


def test_a_trend_is_drawn_as_a_line_for_each_row():
    result = tspmg.trend(FORUM, k=3, at="asker")
    row = result.rows[0]

    assert "Periods: 2021 to 2024, by the year of the askers." in words(result)
    assert f"{'rises' if row['slope'] > 0 else 'falls'} by" in words(result)
    lines = [(shape.ranks, len(shape.points)) for shape in draw(result).marks if isinstance(shape, Line)]
    assert lines == [((1,), 4), ((2,), 4), ((3,), 4)]
