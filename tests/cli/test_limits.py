"""The stated limits, each passed by a command whose memory and time are capped."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from shell import FILES

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on the address space"),
    pytest.mark.slow,
]

KILOBYTES, CPU_SECONDS = 2_500_000, 15
THREADS = {"OMP_NUM_THREADS": "2", "MALLOC_ARENA_MAX": "2"}  # each reserves address space, and many cores bring many


def capped(*words):
    script = f'ulimit -v {KILOBYTES} && ulimit -t {CPU_SECONDS} && exec "$@"'
    command = ["sh", "-c", script, "sh", sys.executable, *map(str, words)]
    return subprocess.run(command, env=os.environ | THREADS, capture_output=True, encoding="utf-8", timeout=120)


@pytest.fixture(scope="module", autouse=True)
def compiled():
    """Compiling, which a user waits for once, is not under the cap."""
    tspmg.mine(tspmg.datasets.paper_example(), 1)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """Run `tspmg mine` on the edge a → b, each of whose ends has `held` transactions of the same `items` items."""
    monkeypatch.chdir(tmp_path)

    def run(flags, items=2, held=1):
        transaction = "|".join(f"item{number:06}" for number in range(items))
        Path("edges.csv").write_text("source,target\na,b\n")
        Path("transactions.csv").write_text("vertex,items\n" + f"a,{transaction}\nb,{transaction}\n" * held)
        return capped("-m", "tspmg_neo4j", "mine", *FILES, "--concurrency", 2, *flags.split())

    return run


@pytest.mark.parametrize(
    ("flags", "graph", "cause", "limit"),
    [
        (f"--length {limits.MAX_LENGTH + 1}", {}, "--length", limits.MAX_LENGTH),
        (f"--length 1 -k {limits.MAX_ROWS + 1}", {}, "k", limits.MAX_ROWS),
        (f"--length 1 --samples {limits.MAX_SAMPLES + 1}", {}, "--samples", limits.MAX_SAMPLES),
        ("--length 1 --method sample --epsilon 0.0001", {}, "--epsilon", limits.MAX_SAMPLES),
        ("--length 1", {"items": limits.MAX_TRANSACTION_ITEMS + 1}, "items", limits.MAX_TRANSACTION_ITEMS),
        ("--length 1 --min-frequency 0.5", {"items": 10}, "patterns", limits.MAX_ROWS),  # 1,023² patterns
        ("--length 1 --method baseline", {"held": 4473}, "baseline", limits.MAX_BASELINE_SEQUENCES),
    ],
    ids=["length", "k", "samples", "epsilon", "items", "rows", "baseline"],
)
def test_past_a_limit_comes_one_line_that_states_it(mine, flags, graph, cause, limit):
    refusal = mine(flags, **graph)

    assert (refusal.returncode, refusal.stdout) == (1, ""), refusal.stderr
    [line] = refusal.stderr.splitlines()
    assert cause in line
    assert str(limit) in line.replace(",", " ").replace(".", " ").split() or f" {limit:,}" in line


def test_a_sample_within_the_limit_but_past_the_memory_is_refused(mine):
    [line] = mine(f"--length 1 --method sample --samples {limits.MAX_SAMPLES}").stderr.splitlines()

    assert "MB are free. Ask for fewer --samples." in line


def test_a_transaction_of_ten_thousand_items_is_mined(mine):
    done = mine("--length 1 --format json", items=10_000)

    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["exact"]
    assert [row["pattern"] for row in result["patterns"]] == [[["item000000"], [f"item{n:06}"]] for n in range(100)]


def test_auto_refuses_a_view_that_does_not_fit_and_writes_nothing(db, cypher, neo4j_env):
    """The ring's four million transactions would take over 200 MB, and the cap leaves 150."""
    cypher(
        """
        UNWIND range(1, 1000) AS id
        CREATE (n:Paper {transactions: [place IN range(1, 4000) | CASE place % 4 WHEN 0 THEN 'b' ELSE 'a' END]})
        WITH collect(n) AS ring UNWIND range(0, 999) AS at
        WITH ring[at - 1] AS source, ring[at] AS target CREATE (source)-[:CITES]->(target)
        """
    )
    script = """
import functools, json, psutil, tspmg_neo4j as tspmg
sample = functools.partial(tspmg.mine, method="sample")
tspmg.mine(tspmg.datasets.paper_example(), 1, method="sample", concurrency=2)  # loads the libraries
with tspmg.connect() as db:
    client = psutil.Process()
    client.rlimit(psutil.RLIMIT_AS, [client.memory_info().vms + 150_000_000] * 2)
    view = db.view(node_labels="Paper", relationship_types="CITES")
    own = db.view(node_labels="Paper", relationship_types="CITES", text_property="transactions")
    for question, graph, argument in [(tspmg.mine, view, 1), (tspmg.support, view, ['a'.split()]), (sample, own, 1)]:
        try:
            question(graph, argument)
        except tspmg.TooLargeError as refusal:
            print(refusal)
    print(db.clean().tables)
    print(json.dumps(tspmg.mine(view, 1, 1, method="sample", samples=10_000, random_seed=1, concurrency=2).to_dict()))
"""
    done = capped("-c", script)

    assert done.returncode == 0, done.stderr
    mined, named, own, tables, printed = done.stdout.splitlines()
    assert mined.startswith("An exact answer needs about 210 MB of memory")
    assert ['method="sample"' in refusal for refusal in (mined, named, own)] == [True, False, False]
    assert (tables, "narrow the view" in own) == ("0", True)
    result = json.loads(printed)
    assert "degrees" in result["timings"]
    assert "project" not in result["timings"]
    assert result["patterns"][0]["pattern"] == [["a"], ["a"]]
    assert result["patterns"][0]["frequency"] == pytest.approx(9 / 16, abs=0.02)
