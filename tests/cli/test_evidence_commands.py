"""The commands on time, and those that lead from a result back to the graph."""

from pathlib import Path

import pytest
from shell import Shell

import tspmg_neo4j as tspmg

FORUM = tspmg.datasets.forum()
GRAPH = ["--graph", "forum.tspmg"]


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FORUM.save("forum.tspmg")
    return Shell(capsys)


def column(answer, name):
    return [row[name] for row in (answer["patterns"] if isinstance(answer, dict) else answer.rows)]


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

    assert "<h1>Who &lt;helps&gt; whom</h1>" in Path("page.html").read_text(encoding="utf-8")
    assert "needs --report" in shell.refused("discover", *GRAPH, "--title", "x")
    assert "needs a view" in shell.refused("discover", *GRAPH, "--report", "page.html", "--vertex-property", "name")
