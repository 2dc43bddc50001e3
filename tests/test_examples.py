import runpy
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

import tspmg_neo4j as tspmg

EXAMPLES = Path(__file__).parents[1] / "examples"
FLOW = "(deep learning) → (clustering) → (prediction)"


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return [part.splitlines() for part in capsys.readouterr().out.split("\n\n")]

    return run


@pytest.fixture
def shared_server(db, neo4j, monkeypatch):
    """Hand the scripts the session's emptied server, which saves starting one for each."""
    monkeypatch.setattr(tspmg, "local_server", lambda: nullcontext(neo4j))


def test_paper_pipeline(run, shared_server, db):
    _, estimates = run("paper_pipeline.py")
    exact = tspmg.mine(tspmg.datasets.demo_graph(), 2, 1).rows[0]
    assert estimates[1].endswith(FLOW)
    assert float(estimates[1].split()[0]) == pytest.approx(exact["frequency"], rel=0.03)
    assert db.read("topics").method == "sample"


def test_citations(run, shared_server, db):
    _, chains, builds_on, built_on, _ = run("citations.py")
    assert chains[1].endswith(FLOW)
    assert builds_on[1].endswith("(deep learning) → (clustering)")
    assert built_on[1].endswith("(prediction) → (clustering)")
    assert len(db.read("findings")) == 5


def test_social_network(run, shared_server):
    plain, discovered = run("social_network.py")
    assert all(line.endswith("(giveaway)") for line in plain[1:])
    planted = {"(running) → (nutrition)", "(travel) → (photography)", "(baking) → (coffee)"}
    assert {line[line.index("(") :] for line in discovered[1:]} == planted


def test_openflights(run, data):
    (lines,) = run("openflights.py", data / "openflights" / "routes.dat")
    known = tspmg.Graph.from_files(*(data / "openflights" / f"{name}.csv.gz" for name in ("edges", "transactions")))
    others = [item for item in known.transactions.items.to_pylist() if not item.startswith("eq:")]
    expected = tspmg.mine(known, 2, 10, distinct_items=True, exclude_items=others)
    assert f"{expected.total:,} sequences" in lines[1]
    assert [line[line.index("(") :] for line in lines[2:]] == [row["text"].replace("eq:", "") for row in expected.rows]
