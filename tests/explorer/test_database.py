"""The explorer and its reports on a real Neo4j."""

import csv
import io
import threading
from contextlib import contextmanager

import pytest
from browser import click, drawn, texts, visit
from neo4j import GraphDatabase

import tspmg_neo4j as tspmg
from tspmg_neo4j.explorer.opening import PageMonitor
from tspmg_neo4j.jobs.worker import working

ITEM = "?screen=search&search=deep+learning"


@pytest.fixture
def papers(db, cypher):
    db.load(tspmg.datasets.demo_graph(), label="Paper", relationship_type="CITES")
    cypher("""MATCH (p:Paper) WITH p, right(p.id, 3) AS number
              SET p.title = '<b>On</b> ' + number, p.doi = '10.1/a b?' + number,
                  p.year = 2010 + toInteger(number) / 100,
                  p.owner = "o'hara@example.org", p.home = 'javascript:alert(1)'""")
    return db.view(node_labels="Paper", relationship_types="CITES", time_property="year")


@pytest.fixture
def owned(db, papers):
    return db.path_view(
        "(citing:Paper WHERE citing.owner = $owner)-[:CITES]->(cited:Paper)",
        {"citing": {"time_property": "year"}, "cited": {}},
        parameters={"owner": "o'hara@example.org"},
    )


def test_from_a_bare_connection_to_the_papers_behind_a_pattern(page, db, papers, cypher, driver):
    before = driver.execute_query_bookmark_manager.get_bookmarks()
    with tspmg.explore(db, browser=False) as explorer:
        visit(page, explorer.url)
        click(page, "a.card:has-text('Paper nodes, joined by CITES')")
        assert page.inner_text("h1") == "Which papers cite which"
        page.fill("[type=search]", "deep learning")
        page.keyboard.press("Enter")
        page.wait_for_selector("#after .name")
        click(page, "#after .name:text-is('clustering')")
        assert "papers on “deep learning” cite papers on “clustering”" in page.inner_text("#summary")
        page.fill("#link", "https://doi.org/{doi}")
        page.select_option("#show", "title")
        drawn(page)
        explained = tspmg.explain(papers, ["deep learning", "clustering"], weighting="paths", top=8)
        numbers = [row["vertex"][-3:] for row in explained.vertices]
        assert texts(page, ".carriers a") == [f"<b>On</b> {number}" for number in numbers]
        assert page.get_attribute(".carriers a", "href") == f"https://doi.org/10.1/a%20b%3F{numbers[0]}"
        page.fill("#link", "{home}")
        click(page, "#apply")
        assert not page.locator(".behind a").count()
        page.fill("#link", "https://doi.org/{dio}")
        click(page, "#apply")
        assert '"dio"' in page.inner_text("#evidence .problem")
    cypher("RETURN 1")  # whose bookmark names the last transaction that wrote
    assert driver.execute_query_bookmark_manager.get_bookmarks() == before


def test_the_python_and_the_cypher_give_the_same_rows(page, db, papers, owned, cypher, neo4j_env):
    worker = tspmg.WorkerOptions(allow_properties=("owner", "year"))
    with (
        tspmg.explore(papers, browser=False) as of_view,
        tspmg.explore(owned, vertex_property="title", browser=False) as of_paths,
        working(db, worker),
    ):
        for explorer, query, panels in [
            (of_paths, ITEM, ["after", "history"]),
            (of_view, "?screen=findings", ["findings"]),
            (of_view, "?screen=changes", ["changes"]),
            (of_view, "?screen=map", ["map"]),
        ]:
            visit(page, f"{explorer.url}{query}&since=2011-01-01")
            assert "hara" not in page.content()
            assert not page.locator(".problem").count()
            for panel in panels:
                table = page.request.get(page.locator(f"#{panel} [download]").first.evaluate("link => link.href"))
                shown = [(row["text"], float(row["frequency"])) for row in csv.DictReader(io.StringIO(table.text()))]
                assert shown, panel
                page.click(f"#{panel} .take summary")
                names = {}
                exec(page.inner_text(f"#{panel} .python"), names)
                names["db"].close()
                for rows in (names["result"].rows, cypher(page.inner_text(f"#{panel} .cypher"))):
                    assert [(row["text"], row["frequency"]) for row in rows] == shown, panel


def test_reading_shows_its_progress_and_can_be_cancelled(page, papers, monkeypatch):
    proceed = threading.Event()
    display = PageMonitor.display

    @contextmanager
    def held_up(monitor, name, total):
        with display(monitor, name, total) as show:
            proceed.wait(120)
            yield show

    monkeypatch.setattr(PageMonitor, "display", held_up)
    with tspmg.explore(papers, browser=False) as explorer:
        page.goto(explorer.url + ITEM)
        page.wait_for_selector("progress")
        click(page, "button:text('Cancel')")
        assert page.inner_text(".problem") == "Reading was cancelled."
        proceed.set()
        click(page, "button:text('Read it again')")
        assert "clustering" in texts(page, "#after .name")


def test_a_lost_database_is_a_sentence_and_the_rest_goes_on(page, papers, neo4j):
    with GraphDatabase.driver(neo4j.uri, auth=neo4j.auth) as own:
        view = tspmg.connect(own).view(node_labels="Paper", relationship_types="CITES")
        explorer = tspmg.explore(view, vertex_property="title", browser=False)
        visit(page, explorer.url + ITEM)
        assert "On" in page.inner_text(".carriers")
    with explorer:
        click(page, "#after .name")
        assert "Neo4j" in page.inner_text("#evidence .problem")
        assert texts(page, "#after .name")


def test_a_report_names_no_vertex_query_or_value_unless_asked(db, owned):
    own = db.cypher_view(
        edges="MATCH (a:Paper {owner: $owner})-[:CITES]->(b) RETURN a.id AS source, b.id AS target",
        transactions="MATCH (p:Paper) UNWIND p.transactions AS items RETURN p.id AS vertex, items",
        parameters={"owner": "o'hara@example.org"},
    )
    for view in (own, owned):
        found = tspmg.discover(view, 1, k=2)
        for html in (found.to_html(), found.to_html(graph=view)):
            assert not [secret for secret in ("paper-", "hara", "owner", "MATCH") if secret in html]
    assert "Paper nodes in Neo4j, joined by -[:CITES]-&gt;" in html
    titled = found.to_html(graph=owned, vertex_property="title", link="https://doi.org/{doi}")
    assert titled.count("<details>") == len(found) + len(found.like_with_like)
    assert f"&lt;b&gt;On&lt;/b&gt; {found.rows[0]['top_vertex'][-3:]}" in titled
    assert "paper-" not in titled
