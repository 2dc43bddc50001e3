"""The commands on time, and those that lead from a result back to the graph."""

import json
from pathlib import Path

import pytest
from shell import Shell

import tspmg_neo4j as tspmg
from tspmg_neo4j.datasets.forum_tables import COMPANIONS

FORUM = tspmg.datasets.forum()
GRAPH = ["--graph", "forum.tspmg"]


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FORUM.save("forum.tspmg")
    return Shell(capsys)


def column(answer, name):
    return [row[name] for row in (answer["patterns"] if isinstance(answer, dict) else answer.rows)]


@pytest.mark.slow
def test_trends_spans_and_orders_of_time_are_those_of_python(shell):
    rising = shell.json("trend", *GRAPH, "-k", "3", "--by", "quarter", "--at", "asker", "--direction", "rising")
    changes = shell.json("compare", *GRAPH, "--at", "1", "--before-until", "2023", "--after-since", "2023", "-k", "3")
    ordered = shell.json("mine", *GRAPH, "--time-order", "increasing", "--within", "30d", "--since", "2024-06-01")

    assert column(rising, "slope") == column(tspmg.trend(FORUM, k=3, by="quarter", at=1, direction="rising"), "slope")
    halves = FORUM.between(None, 2023, "asker"), FORUM.between(2023, None, "asker")
    assert column(changes, "z") == column(tspmg.compare(*halves, k=3), "z")
    late = tspmg.mine(FORUM.between("2024-06-01", None), time_order="increasing", within="30d")
    assert column(ordered, "support") == column(late, "support")


def test_a_kept_result_leads_to_its_vertices_paths_and_features(shell):
    Path("found.json").write_text(shell("discover", *GRAPH, "--format", "json"), encoding="utf-8")
    second, kept = tspmg.discover(FORUM).rows[1], ["--from-file", "found.json", *GRAPH]

    explained = shell.json("explain", *kept, "--rank", "2")
    paths = shell.json("matches", *kept, "--rank", "2")
    parts = shell.json("features", *kept, "--at", "asker")

    assert (explained["weighting"], explained["vertices"][0]["vertex"]) == ("paths", second["top_vertex"])
    assert (len(paths), list(paths[0])) == (second["paths"], ["helper", "asker", "weight"])
    assert sum(path["weight"] for path in paths) == pytest.approx(second["support"])
    assert sum(p["support"] for p in parts if p["pattern"] == second["text"]) == pytest.approx(second["support"])


def test_the_page_takes_a_title(shell):
    shell("discover", *GRAPH, "--report", "page.html", "--title", "Who <helps> whom")

    assert "<h1>Who &lt;helps&gt; whom" in Path("page.html").read_text(encoding="utf-8")
    assert "needs --report" in shell.refused("discover", *GRAPH, "--title", "x")
    assert "needs a view" in shell.refused("discover", *GRAPH, "--report", "page.html", "--vertex-property", "name")


def test_themes_are_kept_and_then_asked_about(shell):
    Path("themes.json").write_text(shell("themes", *GRAPH, "--format", "json"), encoding="utf-8")
    found = tspmg.themes(FORUM)

    grouped = shell.json("mine", *GRAPH, "--grouped", "themes.json", "-k", "5")

    assert column(grouped, "support") == column(tspmg.mine(FORUM.grouped(found), k=5), "support")
    assert grouped["patterns"][0]["pattern"][0][0] in column(found, "text")
    assert {frozenset(items) for items in column(found, "items")} == {
        frozenset([field, *tags]) for field, tags in COMPANIONS.items()
    }
    assert "groups of items, not patterns" in shell.refused("support", "a -> b", "--from-file", "themes.json", *GRAPH)
    Path("mined.json").write_text(json.dumps(grouped), encoding="utf-8")
    assert "result of `tspmg themes`" in shell.refused("mine", *GRAPH, "--grouped", "mined.json")


def test_complete(shell):
    answer = shell.json("complete", "(sql) -> (?)", *GRAPH, "-k", "3", "--rank-by", "leverage")

    assert column(answer, "support") == column(tspmg.complete(FORUM, "sql -> ?", 3, rank_by="leverage"), "support")
    assert "(sql) → (django)" in column(answer, "text")
    assert "Write one ?" in shell.refused("complete", "sql -> django", *GRAPH)


@pytest.mark.parametrize("question", [["trend"], ["compare", "--before-until", "2023", "--after-since", "2023"]])
def test_changes_take_named_patterns_and_vary_in_a_report(shell, question):
    named = shell.json(*question, *GRAPH, "--patterns", "pytorch -> llm", "--patterns", "sql -> django")
    assert column(named, "text") == ["(pytorch) → (llm)", "(sql) → (django)"]
    Path("named.json").write_text(json.dumps(named), encoding="utf-8")
    assert shell.json(*question, *GRAPH, "--from-file", "named.json")["patterns"] == named["patterns"]

    report = ["--report", "page.html"]
    for flags, varied in (([], False), (report, True), ([*report, "--no-varied"], False)):
        assert shell.json(*question, *GRAPH, "-k", "2", *flags)["options"].get("varied", False) == varied
