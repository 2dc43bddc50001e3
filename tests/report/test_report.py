import csv
import io
import json
import re
import sys
from dataclasses import replace
from html.parser import HTMLParser
from itertools import combinations

import pytest
from browser import TOO_WIDE, launched, texts, watched_page
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tspmg_neo4j import TspmgError
from tspmg_neo4j.answers import ReadReport, pattern_text
from tspmg_neo4j.report import flow, page, wording
from tspmg_neo4j.report.export import to_csv, to_json
from tspmg_neo4j.report.picture import DEFAULT_ROWS, draw, plot
from tspmg_neo4j.report.table import table
from tspmg_neo4j.result import Result

HOSTILE = ["<script>alert(1)</script>", "=1+1", "[bold]", "$a_$ and $b^", "{{ 7 * 7 }}", '"><img src=x>', "a&amp;b"]


def result_of(*patterns, exact=True, **columns):
    rows = tuple(
        {"rank": rank, "pattern": pattern, "text": pattern_text(pattern), "support": 1200 // rank}
        | {"frequency": 0.12 / rank, "low": 0.11 / rank, "high": 0.13 / rank, "lift": 1.5}
        | {name: values[rank - 1] for name, values in columns.items()}
        for rank, pattern in enumerate(patterns, 1)
    )
    how = {} if exact else {"samples": 5000, "effective_samples": 1234.4, "random_seed": 7}
    length = len(patterns[0]) - 1 if patterns else 1
    read = ReadReport(3, 2, 5, 4, self_loops=1)
    return Result(rows, length, 10_000, "exact" if exact else "sample", exact, read=read, **how)


def pair(first, second):
    return ((first,), (second,))


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture
def drawn():
    """Plot a result, render it, and return its texts."""
    from matplotlib import pyplot

    def written(result, **options):
        figure = plot(result, **options)
        figure.savefig(io.BytesIO(), format="png")
        return [text.get_text() for text in figure.axes[0].texts]

    yield written
    pyplot.close("all")


def test_table():
    assert table(result_of(pair("a", "b"), (("b", "c"), ("a",)))).splitlines() == [
        "2 patterns at 1 hop: exact",
        "",
        "#  frequency  support  lift  pattern",
        "1     12.00%    1,200  1.50  (a) → (b)",
        "2      6.00%      600  1.50  (b, c) → (a)",
        "",
        "Counted over 10,000 sequences.",
        "Read: vertices 3, edges 2, transactions 5, items 4. Set aside: self loops 1.",
    ]


def test_wide_letters_keep_a_table_in_line():
    lines = table(result_of(pair("a", "b"), pair("c", "d"), top_vertex=["東京", "x"])).splitlines()[3:5]
    assert len({cell_len(line.partition("(")[0]) for line in lines}) == 1


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ([2**63 - 1], ["9,223,372,036,854,775,807"]),
        ([1234.567, 0.5], ["1,234.567", "0.500"]),
        ([3e-12], ["3.000e-12"]),
        ([1e30], ["1.000e+30"]),
        ([0.0], ["0.00"]),
    ],
)
def test_integers_are_whole_and_small_figures_do_not_round_to_zero(values, written):
    assert wording.numbers(values) == written


def test_an_estimate_says_so_in_every_output(drawn):
    exact, estimate = (result_of(pair("a", "b"), exact=exact) for exact in (True, False))
    for write in (table, page.page, page.notebook_html, lambda result: " ".join(drawn(result))):
        assert "estimated" in write(estimate)
        assert "estimated" not in write(exact)
        assert "≈" in write(estimate)
        assert "≈" not in write(exact)
    assert "5,000 samples, worth 1,234 of equal weight" in table(estimate)
    assert re.search(r"12.0% +11.0% +13.0%", table(estimate))
    assert json.loads(to_json(estimate))["exact"] is False
    assert [next(csv.DictReader(io.StringIO(to_csv(result))))["exact"] for result in (exact, estimate)] == [
        "True",
        "False",
    ]


def test_a_mirrored_row_shows_both_directions(drawn):
    result = result_of(pair("a", "b"), pair("c", "c"), reverse_frequency=[0.0987, None], reverse_lift=[1.23, None])
    for text in (table(result), page.page(result), page.notebook_html(result)):
        assert all(part in text for part in ("← frequency", "9.87%", "← lift", "1.23"))
        assert "None" not in text
    assert {"#1 · 12.00% · lift 1.50, reversed 1.23", "#2 · 6.00% · lift 1.50"} <= set(drawn(result))


def test_a_comparison_shows_rises_and_falls():
    result = result_of(pair("a", "b"), pair("c", "d"), before=[0.02, 0.11], difference=[0.1, -0.05])
    result = replace(result, question="compare")
    assert "by change in frequency" in table(result)
    assert re.search(r"\+10.00% +2.00% +12.00%.*\n.* -5.00% +11.00% +6.00%", table(result))
    rise, fall = draw(result).marks[:2]
    assert (fall.fill, rise.fill) == tuple(colour for _, colour, _ in flow.CHANGE_COLOURS)


def test_items_stay_text(drawn):
    result = result_of(*(pair(item, "x") for item in HOSTILE), top_vertex=HOSTILE)
    result = replace(result, reason=HOSTILE[0], options={"starts_with": HOSTILE, HOSTILE[0]: HOSTILE[5]})
    assert all(f"({item})" in table(result) for item in HOSTILE)
    assert set(HOSTILE) <= set(drawn(result))
    for html, scripts in ((page.page(result), 1), (page.notebook_html(result), 0)):
        parsed = Parsed(html)
        assert set(HOSTILE) <= set(parsed.texts)
        assert parsed.tags.count("script") == scripts
        assert not parsed.attributes & {"src", "href"}


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_text_is_safe_to_print_and_survives_in_json_and_csv(item, vertex):
    result = result_of(pair(item, "\x1b[2J\x9b\r\u202e"), top_vertex=[vertex])
    for text in (table(result), to_csv(result), to_json(result), page.page(result)):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)
    assert len(table(result).splitlines()) == 7
    pattern = [list(itemset) for itemset in result.rows[0]["pattern"]]
    assert json.loads(to_json(result))["patterns"][0]["pattern"] == pattern
    [row] = csv.DictReader(io.StringIO(to_csv(result)))
    assert json.loads(row["pattern"]) == pattern


@pytest.mark.parametrize("formula", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1+1", "\t=1+1"])
def test_no_cell_of_a_csv_is_a_formula(formula):
    [row] = csv.DictReader(io.StringIO(to_csv(result_of(((formula,),), top_vertex=[formula], difference=[-0.5]))))
    assert row.pop("difference") == "-0.5"
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row.values())
    assert row["top_vertex"].endswith(formula.strip())


def test_an_empty_result_gives_its_reason(drawn):
    result = replace(result_of(), reason="The graph has no path of 1 hop.")
    assert all(result.reason in write(result) for write in (table, page.page, page.notebook_html))
    assert to_csv(result) == "rank,pattern,text,support,frequency,low,high,lift,confidence,exact\n"
    assert drawn(result) == ["No pattern at 1 hop"]


def test_what_is_left_out_is_told(monkeypatch):
    result = result_of(*(pair(f"a{number}", "b") for number in range(30)))
    monkeypatch.setattr(page, "PAGE_ROWS", 25)
    assert table(result, 3).startswith("The first 3 of 30 patterns")
    assert "The first 20 of 30 patterns" in page.notebook_html(result)
    assert "The first 25 of 30 rows" in page.page(result)
    assert Parsed(page.page(result)).tags.count("tr") == 1 + 25


itemsets = st.lists(
    st.sampled_from(["a", "b", "a, b", "W" * 99, "long words " * 20, "東京" * 30]), min_size=1, max_size=2
)


@given(st.integers(0, 3).flatmap(lambda hops: st.lists(st.tuples(*[itemsets.map(tuple)] * (hops + 1)), min_size=1)))
def test_a_picture_has_a_box_for_each_itemset_and_none_overlap(patterns):
    picture = draw(result_of(*patterns))
    boxes = [shape for shape in picture.marks if shape.fill == "box"]
    shown = patterns[:DEFAULT_ROWS]
    assert len(boxes) == len({place for pattern in shown for place in enumerate(pattern)})
    for rank, pattern in enumerate(shown, 1):
        assert [box.tip for box in boxes if rank in box.ranks] == [", ".join(itemset) for itemset in pattern]
    for (left, top, right, bottom), (x0, y0, x1, y1) in combinations([(*b.points[0], *b.points[2]) for b in boxes], 2):
        assert right < x0 or x1 < left or bottom < y0 or y1 < top
    assert all(0 < x < picture.width and 0 < y < picture.height for shape in picture.marks for x, y in shape.points)


def test_in_a_browser_the_table_sorts_and_filters_and_long_names_leave_it_whole(chromium):
    patterns = pair("b", HOSTILE[0]), pair("c", "x"), pair("a", "x"), pair("d", "X")
    result = result_of(*patterns, paths=[9, None, 1000, 80], top_vertex=["A long title " * 30, "W" * 500, "", "v"])
    with launched(chromium) as browser, watched_page(browser) as tab:
        tab.set_content(result.to_html("W" * 200, show_keys=True))

        def ranks():
            return "".join(texts(tab, "tbody tr:not([hidden]) td:first-child"))

        for heading, order in (("paths", "3412"), ("paths", "1432"), ("pattern", "3124")):
            tab.click(f"th :text-is('{heading}')")
            assert ranks() == order
        tab.fill("input", "x")
        assert ranks() == "324"
        assert tab.locator(".scroll").evaluate("box => box.scrollWidth == box.clientWidth && box.clientHeight < 200")
        tab.set_viewport_size({"width": 390, "height": 800})
        assert not tab.evaluate(TOO_WIDE)


def test_plot_names_what_it_needs(monkeypatch):
    with pytest.raises(TspmgError, match="from 1 to 200 rows"):
        plot(result_of(), rows=0)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(TspmgError, match='extra "plot"'):
        plot(result_of())
    assert "<svg" in page.page(result_of(pair("a", "b")))
