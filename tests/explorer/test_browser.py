"""The explorer as a user meets it, in a real browser."""

import re
import threading
from pathlib import Path
from urllib.parse import urlencode

import pytest
from browser import OVERLAPS, TOO_WIDE, click, drawn, texts, visit

import tspmg_neo4j as tspmg
from tspmg_neo4j.graph.hierarchy import broadened
from tspmg_neo4j.report.wording import percent

ITEM = "?screen=search&search=hallucination"


def steps(page, side):
    return list(zip(texts(page, f"#{side} .name"), texts(page, f"#{side} .figure"), strict=True))


def completed(graph, pattern, blank):
    rows = tspmg.complete(graph, pattern, rank_by="leverage").rows
    return [(row["pattern"][blank][0], percent(row["confidence"])) for row in rows]


def test_from_the_map_to_a_pattern_and_back(page, explorer, library):
    themes = tspmg.themes(library)
    visit(page, explorer.url)
    assert texts(page, ".themes a") == [row["text"] for row in themes.rows]
    ways = dict(zip(texts(page, ".themes a"), texts(page, ".themes .way"), strict=True))
    [language] = [row for row in themes.rows if "hallucination" in row["items"]]
    [wireless] = [row for row in themes.rows if "handover" in row["items"]]
    assert (ways[language["text"]], ways[wireless["text"]]) == ("▲ rising", "▼ falling")
    assert not re.search("vertex|vertices|transaction|sequence", page.inner_text("body"))

    click(page, f".map.wide a:has(text:has(title:text-is('{language['text']}')))")
    assert steps(page, "after") == completed(library.grouped(themes), [[language["text"]], "?"], 1)
    click(page, "#summary a:text-is('hallucination')")
    assert "Papers on “hallucination” cite papers on what?" in page.inner_text("#after")
    assert steps(page, "before") == completed(library, "(?) -> (hallucination)", 0)
    click(page, "#after .name:text-is('knowledge graphs')")
    assert "beats chance" in page.inner_text("#summary")
    extended = completed(library, "(hallucination) -> (knowledge graphs) -> (?)", 2)
    assert steps(page, "after") == extended
    assert set(texts(page, "#after .verdict")) <= {"beats chance", "may be chance"}

    bookmark = page.url
    page.go_back()
    page.wait_for_selector("#after :text('Papers on “hallucination” cite')")
    visit(page, bookmark)
    assert steps(page, "after") == extended
    click(page, ".remove")
    assert page.title().startswith("knowledge graphs ·")


def test_a_span_of_time_narrows_every_screen(page, explorer, library):
    visit(page, explorer.url + ITEM)
    assert "rises" in page.inner_text("#history")
    for end, year in (("#since", "2018"), ("#until", "2022")):
        page.select_option(end, label=year)
        drawn(page)
    assert "since=2018-01-01&until=2023-01-01" in page.url
    narrowed = library.between(2018, 2023)
    assert steps(page, "after") == completed(narrowed, "(hallucination) -> (?)", 1)
    assert all("2018" <= tip < "2023" for tip in texts(page, "#history circle title"))

    click(page, ".tabs :text('Findings')")
    found = tspmg.discover(narrowed, 1)
    shown = [" → ".join(item for (item,) in row["pattern"]) for row in (*found.rows, *found.like_with_like)]
    assert texts(page, ".findings .chips") == shown
    click(page, ".tabs :text('Changes')")
    click(page, "#hops-0")
    changes = tspmg.trend(narrowed, 0, k=20, by="quarter", max_items=1, weighting="paths").rows
    assert texts(page, ".findings .chips") == [row["pattern"][0][0] for row in changes]
    assert [badge == "may be chance" for badge in texts(page, ".lead .badge")] == [
        row["within_chance"] for row in changes
    ]
    click(page, ".tabs :text('Map')")
    assert texts(page, ".themes a") == [row["text"] for row in tspmg.themes(narrowed).rows]


def test_the_keyboard_is_enough(page, explorer):
    def tab_to(selector):
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reached {selector}")

    def enter():
        page.keyboard.press("Enter")
        drawn(page)

    visit(page, explorer.url)
    tab_to("[type=search]")
    page.keyboard.type("HALLU")
    page.wait_for_selector("option[value=hallucination]", state="attached")
    enter()
    tab_to("#search a")
    enter()
    tab_to("#after .name")
    enter()
    assert page.title().startswith("hallucination → ")


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1400, "light")])
def test_it_fits_the_screen_in_light_and_dark(page, explorer, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    for query in (ITEM, "?screen=findings", "?screen=changes", ""):
        visit(page, explorer.url + query)
        assert not page.evaluate(TOO_WIDE), query
    assert page.evaluate(OVERLAPS) == []
    red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert (red < 50) == (scheme == "dark")


def test_rows_are_taken_away_as_csv_python_and_a_report(page, explorer, library):
    visit(page, explorer.url + ITEM + "&since=2016-01-01")
    click(page, "#after .name:text-is('knowledge graphs')")

    def download(text):
        with page.expect_download() as started:
            page.click(f"#after .take a:text-is('{text}')")
        return Path(started.value.path()).read_text(encoding="utf-8")

    page.click("#after .take summary")
    names = {"library": library}
    exec(page.inner_text("#after .python").replace("graph = ...", "graph = library"), names)
    assert len(names["result"]) > 3
    assert download("CSV") == names["result"].to_csv()
    report = download("Report")
    assert 'class="map wide"' in report
    assert "papers on “hallucination” cite papers on “knowledge graphs” that cite" in report
    assert explorer.url.split("/")[3] not in report


def test_vertices_are_named_only_when_asked(page, explorer, library):
    [top, *_] = tspmg.explain(library, ["hallucination"], weighting="paths").vertices
    visit(page, explorer.url + ITEM)
    assert top["vertex"] not in page.content()
    page.fill("#link", "javascript:alert({})")
    click(page, "#apply")
    assert "must start with http" in page.inner_text("#evidence .problem")
    page.fill("#link", "https://example.org/{}")
    click(page, "#apply")
    assert page.get_attribute(".carriers a", "href") == f"https://example.org/{top['vertex']}"


def test_users_text_stays_text(page):
    items = [
        "<img src=x onerror=alert(1)>",
        '"><script>alert(1)</script>',
        "{{ 7 * 7 }}",
        "a, b -> (c)",
        "?",
        "W" * 300,
    ]
    vertices = range(60)
    edges = {"source": [*vertices], "target": [(vertex + 6) % 60 for vertex in vertices]}
    held = {"vertex": [*vertices], "items": [[items[vertex % 6]] for vertex in vertices]}
    page.set_viewport_size({"width": 390, "height": 800})
    with tspmg.explore(tspmg.Graph.from_frames(edges, held), title=items[1], noun=items[0], browser=False) as explorer:
        visit(page, explorer.url)
        assert set(texts(page, "#map .chips a")) == set(items)
        for item in items:
            visit(page, f"{explorer.url}?{urlencode({'screen': 'search', 'search': item})}")
            assert texts(page, "#after .name") == [item]
            assert not page.locator("body img, body script, .problem").count()
            assert not page.evaluate(TOO_WIDE)


def test_noise_is_not_presented_as_a_finding(page, library):
    with tspmg.explore(library.shuffled(seed=1), browser=False) as explorer:
        visit(page, explorer.url)
        assert "No themes" in page.inner_text("#map")
        click(page, "#map .chips a")
        assert set(texts(page, "#after .verdict")) == {"may be chance"}
        click(page, ".tabs :text('Findings')")
        assert "Nothing found" in page.inner_text("#findings")


def test_a_graph_with_positions_speaks_of_them(page):
    forum = tspmg.datasets.forum()
    (first,), (second,) = tspmg.discover(forum).rows[0]["pattern"]
    with tspmg.explore(forum, verb="help", at="asker", browser=False) as explorer:
        visit(page, f"{explorer.url}?screen=search&search={first}")
        assert f"Helpers with “{first}” help askers with what?" in page.inner_text("#after")
        assert f"Which helpers help askers with “{first}”?" in page.inner_text("#before")
        click(page, f"#after .name:text-is('{second}')")
        assert "beats chance" in page.inner_text("#summary")
        assert not page.locator("#before, #after, .problem").count()


def test_an_item_leads_to_its_parents_and_children(page, library):
    graph = broadened(library, ["joins", "indexing", "storage"], ["storage", "storage", "systems"])
    with tspmg.explore(graph, browser=False) as explorer:
        visit(page, explorer.url + "?screen=search&search=storage")
        assert texts(page, ".relatives a") == ["systems", "indexing", "joins"]
        click(page, ".relatives a")
        assert texts(page, ".relatives") == ["Includes storage"]


def test_a_slow_question_blocks_nothing_and_is_cancelled_when_left(page, library, monkeypatch):
    cancelled = threading.Event()

    def endless(graph, *, monitor, **options):
        with pytest.raises(tspmg.CancelledError):  # noqa: PT012
            while not cancelled.wait(0.01):
                monitor.check()
        cancelled.set()
        monitor.check()

    monkeypatch.setattr(tspmg, "trend", endless)
    with tspmg.explore(library, browser=False) as explorer:
        page.goto(explorer.url + ITEM)
        page.wait_for_selector("#after .name")
        assert page.get_attribute("#history", "aria-busy")
        assert not cancelled.is_set()
        click(page, ".tabs :text('Findings')")
        assert cancelled.wait(60)
    click(page, ".tabs :text('Map')")
    assert "does not answer" in page.inner_text(".problem")
