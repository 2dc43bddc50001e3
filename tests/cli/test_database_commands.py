"""The commands on a real Neo4j, and the queries for browsing its results."""

import csv
import io
import re
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from shell import FILES, Shell

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.projecting import projection
from tspmg_neo4j.database.session.queries import FOLDER
from tspmg_neo4j.datasets import demo_graph

LABEL = "Fan `de` café"
LOAD = ["load", "edges.csv", "transactions.csv", "--label", LABEL, "--relationship-type", "FOLLOWS"]
VIEW = ["--node-labels", LABEL, "--relationship-types", "FOLLOWS"]
MINE = ["mine", *VIEW, "--length", "1"]
EVERYTHING = "MATCH (n) RETURN labels(n), properties(n), COUNT { (n)--() } ORDER BY elementId(n)"


@pytest.fixture
def shell(db, neo4j_env, tmp_path, monkeypatch, capsys):
    """The graph is loaded already."""
    monkeypatch.chdir(tmp_path)
    shell = Shell(capsys)
    assert shell(*LOAD).startswith("Loaded: vertices 4, edges 4, nodes created 4")
    return shell


def test_a_view_a_cypher_view_and_a_projection_give_the_answer_of_the_files(shell):
    assert "nodes created 0" in shell(*LOAD)
    shell("project", "saved", *VIEW)
    queries = [
        *("--edges-query", "MATCH (a)-->(b) WHERE a.id <> $nobody RETURN a.id AS source, b.id AS target"),
        *("--transactions-query", "MATCH (a) UNWIND a.transactions[..$most] AS items RETURN a.id AS vertex, items"),
        *("--parameter", "nobody=eve", "--parameter", "most=9"),
    ]
    expected = shell.json("mine", *FILES, "--length", "2")["patterns"]
    assert expected
    for source in (VIEW, queries, ["--graph", "saved"]):
        assert shell.json("mine", *source, "--length", "2")["patterns"] == expected
    sides = ["--before-parameter", "nobody=eve", "--after-parameter", "nobody=ann"]
    first = shell.json("compare", *queries, *sides, "--length", "1")["patterns"][0]
    assert (first["text"], first["before"], first["frequency"]) == ("(jazz) → (pop)", 0.4, 0)


def test_weights_and_parents_reach_every_kind_of_graph(shell):
    Path("heavy.csv").write_text("source,target,n\nann,bob,40\nbob,cy,1\nann,cy,2\ncy,dee,3\n")
    Path("genres.csv").write_text("item,parent\njazz,music\nrock,music\n")
    shell("load", "heavy.csv", *LOAD[2:], "--weight-column", "n")
    broader = ["--broader", "genres.csv"]
    sources = [
        ["--edges", "heavy.csv", *FILES[2:], "--weight-column", "n", *broader],
        [*VIEW, "--weight-property", "weight", *broader],
        [
            *("--path", "(a)-[r:FOLLOWS]->(b)", "--weight-property", "r.weight"),
            *("--positions", "a.broader=genres.csv", "--positions", "b.broader=genres.csv"),
        ],
        [
            *("--edges-query", "MATCH (a)-[r]->(b) RETURN a.id AS source, b.id AS target, r.weight AS n"),
            *("--transactions-query", "MATCH (a) UNWIND a.transactions AS items RETURN a.id AS vertex, items"),
            *("--weight-column", "n", *broader),
        ],
    ]
    for source in sources:
        assert shell.json("support", "music -> music", *source)["patterns"][0]["support"] == 2 * 40 + 1 + 2 * 2


def test_inspect_suggests_a_command_that_works(shell):
    listing = shell("inspect")
    assert re.search(f"{LABEL} +4 +id", listing)
    assert shell(*shlex.split(listing.splitlines()[-1])[1:]) == shell(*MINE)
    assert shell.json("inspect")["relationships"][0]["type"] == "FOLLOWS"


def test_paths_come_from_a_view_queries_or_files(shell, cypher):
    cypher("MATCH (n) SET n.plan = left(n.id, 1), n.size = size(n.id)")
    path = ["--path", "(a)-[:FOLLOWS]->(x WHERE x.id <> $nobody)-[:FOLLOWS]->(b)", "--parameter", "nobody=cy"]
    path += ["--positions", "a.items-property=plan", "--positions", "a.items_property=size", "--positions", "b={}"]
    found = shell.json("mine", *path, "--positions", 'a.bands={"size": [3]}')
    assert found["positions"] == ["a", "b"]
    assert found["patterns"][-1]["text"] == "(plan=a, size>=3) → (rock)"

    Path("hop.csv").write_text("source,target\nann,cy\n")
    Path("first.csv").write_text("vertex,items\nann,plan=a|size>=3\n")
    files = ["--edges", "hop.csv", "--transactions", "first.csv", "--transactions", "transactions.csv"]
    queries = [
        *("--edges-query", "RETURN 'ann' AS source, 'cy' AS target"),
        *("--transactions-query", "RETURN 'ann' AS vertex, ['plan=a', 'size>=3'] AS items"),
        *("--transactions-query", "MATCH (a) UNWIND a.transactions AS items RETURN a.id AS vertex, items"),
    ]
    for source in (files, queries):
        assert shell.json("mine", *source, "--positions", '{"a": "Fan", "b": "Fan"}')["patterns"] == found["patterns"]

    hops = ["--node-labels", LABEL, "--edge-pattern", "-[:FOLLOWS]->()-[:FOLLOWS]->", "--length", "1"]
    assert "(size>=3) → (size<3)" in shell("mine", *hops, "--items-property", "size", "--bands", "size=[3]")
    assert "(a) → (c)" in shell("mine", *hops, "--items-property", "plan")
    for flags, cause in [
        ([*path, "--length", "2"], "has --length 1"),
        ([*path, "--separator", ";"], "--separator does not go with --path"),
        (path[:2], "--path needs --positions"),
        (["--path", "(a)-[:FOLLOWS]>(b)", *path[2:]], "In --path, at character 15"),
        ([*path, "--positions", "{a: 1}"], "not a JSON object"),
        ([*hops, "--relationship-types", "FOLLOWS"], "--edge-pattern does not go with"),
    ]:
        assert cause in shell.refused("mine", *flags)


def test_inspect_suggests_a_path_that_works(shell, cypher):
    cypher("MATCH ()-[r]->() DELETE r WITH count(*) AS _ MATCH (n) CREATE (n)-[:OWNS]->(:Pet {kinds: ['cat', n.id]})")
    words = shlex.split(shell("inspect").splitlines()[-1])
    assert "--path" in words
    assert "(cat)" in shell(*words[1:])


def test_a_run_is_written_listed_shown_and_deleted(shell):
    printed = shell(*MINE, "-k", "3", "--write", "=top")
    assert shell("show", "=top", "--report", "top.html") == printed
    assert "jazz" in Path("top.html").read_text(encoding="utf-8")
    assert [(run["name"], run["patterns"], run["exact"]) for run in shell.json("runs")] == [("=top", 3, True)]
    assert shell("runs", "--format", "csv").splitlines()[1].startswith("'=top,")
    assert len(shell.json("support", "--from-run", "=top", *FILES)["patterns"]) == 3
    assert 'Did you mean "=top"?' in shell.refused("delete", "top")
    shell("delete", "=top")
    assert shell.json("runs") == []


def test_a_report_reads_its_view_once_and_names_vertices_only_if_asked(shell, cypher, monkeypatch):
    cypher("MATCH (n) SET n.title = 'Dr ' + n.id")
    reads, project = [], projection.project
    monkeypatch.setattr(projection, "project", lambda *given: reads.append(1) or project(*given))
    report = [*MINE, "-k", "1", "--report", "page.html"]

    shell(*report, "--vertex-property", "title", "--link", "https://example.org/{id}", "--noun", "listeners")
    page = Path("page.html").read_text(encoding="utf-8")
    assert len(reads) == 1
    assert all(part in page for part in ("Dr ann", 'href="https://example.org/ann"', "listeners"))
    shell(*report)
    assert not re.search(r"\bann\b", Path("page.html").read_text(encoding="utf-8"))
    shell(*report, "--method", "sample", "--samples", "100")
    assert "must start with http" in shell.refused(*report, "--link", "example.org/{id}")
    assert len(reads) == 2


def test_a_run_of_a_later_format_is_listed_and_not_shown(shell, cypher):
    shell(*MINE, "--write", "known")
    cypher("CREATE (:TspmgRun {name: 'later', formatVersion: 99})")
    assert [(run["name"], run["length"]) for run in shell.json("runs")] == [("known", 1), ("later", None)]
    assert shell("runs").splitlines()[-1].split() == ["later", "99"]
    assert "formatVersion 99" in shell.refused("show", "later")


def test_a_reader_that_stops_early_does_not_cost_the_run(shell, db):
    command = [sys.executable, "-m", "tspmg_neo4j", *MINE, "--write", "kept"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert "Traceback" not in process.stderr.read()
    assert len(db.read("kept")) > 0


def test_degrees_are_reused_and_clean_takes_everything_out_again(shell, cypher):
    before = cypher(EVERYTHING)
    table = shell("degrees", *VIEW, "--length", "2", "--guide", "paths", "--format", "csv")
    assert {row[0]: float(row[-1]) for row in list(csv.reader(io.StringIO(table)))[1:]}["ann"] == 2
    sampled = ["--method", "sample", "--guide", "paths", "--reuse-degrees", "--samples", "100"]
    assert "estimate" in shell("mine", *VIEW, "--length", "2", *sampled, "--write", "sampled")
    shell("clean")
    assert "--yes" in shell.told
    assert len(shell.json("runs")) == 1
    assert "runs 1" in shell("clean", "--yes")
    assert cypher(EVERYTHING) == before


def test_a_credentials_file_takes_the_place_of_the_environment(shell, neo4j_env, monkeypatch):
    Path("aura.txt").write_text("# Aura\n" + "".join(f"{name}={value}\n" for name, value in neo4j_env.items()))
    for name in neo4j_env:
        monkeypatch.delenv(name)
    assert "NEO4J_URI" in shell.refused("inspect")
    assert shell("inspect", "--env-file", "aura.txt").rstrip().endswith("--env-file aura.txt --length 1")


def test_bad_input_gets_one_line_and_changes_nothing(shell, cypher, monkeypatch):
    cypher("MATCH (n) SET n.active = true")
    before = cypher(EVERYTHING)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for flags, cause in [
            (["--uri", f"bolt://127.0.0.1:{closed.getsockname()[1]}"], "Cannot reach"),
            (["--database", "lost"], 'no database "lost"'),
            (["--node-labels", LABEL.lower()], f'Did you mean "{LABEL}"?'),
            (["--items-property", "tags"], '"tags"'),
            (["--transactions-property", "active", "--method", "sample"], '"active"'),
            (["-k", "0"], "-k 0"),
            (["--write", " "], "name"),
        ]:
            assert cause in shell.refused(*MINE, "--write", "run", *flags)
    monkeypatch.setenv("NEO4J_PASSWORD", "not-the-password")
    # Three wrong passwords in a row would lock the tests' own user out.
    for words in (MINE, [*LOAD, "--username", "ann"], ["worker", "--once", "--username", "bob"]):
        assert "not-the-password" not in (line := shell.refused(*words))
        assert "refused the user name or password" in line
    assert cypher(EVERYTHING) == before


@pytest.mark.slow
def test_the_demo_shows_the_exact_answer_beside_its_estimate(tmp_path):
    command = [sys.executable, "-m", "tspmg_neo4j", "demo"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path, check=True).stdout
    rows = re.findall(r"^ ?\d+ +([\d,]+) +([\d.]+)% +([\d.]+)% +[\d.]+% +[\d.]+% +(\(.*)$", printed, re.MULTILINE)
    truth = tspmg.mine(demo_graph(), 2, 10).rows
    assert [(support, text) for support, _, _, text in rows] == [(f"{r['support']:,}", r["text"]) for r in truth]
    assert all(float(estimate) == pytest.approx(float(exact), rel=0.15) for _, exact, estimate, _ in rows)
    assert "MATCH (:TspmgRun {name: 'topics'})" in printed
    assert tspmg.discover(demo_graph(), 1, 5).rows[0]["text"] in printed.partition("CALL tspmg.discover")[2]
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_server_keeps_its_password_private_and_stops_when_told(tmp_path):
    command = [sys.executable, "-m", "tspmg_neo4j", "server", "--worker", "--port=0", "--folder", tmp_path / "my data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            _, credentials = shlex.split(process.stdout.readline())
            with tspmg.connect(env_file=credentials) as db:
                db.connection.write("CREATE (:Post {transactions: ['a']})")
                call = "CALL tspmg.mine({nodeLabels: 'Post', relationshipTypes: [], length: 0}) YIELD text"
                assert [*map(tuple, db.connection.write(call))] == [("(a)",)]
        finally:
            process.send_signal(signal.SIGTERM)
        said = "".join(process.communicate())
    assert process.returncode == 0
    assert Path(credentials).stat().st_mode & 0o077 == 0
    assert re.search("PASSWORD=(.+)", Path(credentials).read_text())[1] not in said


def test_the_queries_for_browsing_run_as_they_are(db, cypher):
    graph = demo_graph()
    db.load(graph, label="Paper", relationship_type="CITES")
    result = tspmg.mine(graph, 2, 30)
    db.write(result, "topics")
    db.write(tspmg.mine(graph, 2, 3), "topics last year")
    found = {file.stem: cypher(file.read_text(encoding="utf-8")) for file in (FOLDER / "browse").iterdir()}

    assert [run["name"] for run in found.pop("runs")] == ["topics last year", "topics"]
    assert [(p["pattern"], p["support"]) for p in found.pop("patterns")] == [
        (row["text"], row["support"]) for row in result.rows
    ]
    assert len(found.pop("picture")) == sum(len(itemset) for row in result.rows[:15] for itemset in row["pattern"])
    ranks = [row["rank"] for row in result.rows if any("sampling" in itemset for itemset in row["pattern"])]
    assert [p["rank"] for p in found.pop("with_item") if p["run"] == "topics"] == ranks != []
    steps = {(step["item"], step["following"]): step["bestRank"] for step in found.pop("steps")}
    assert steps["deep learning", "clustering"] == steps["clustering", "prediction"] == 1
    assert [p["otherRank"] for p in found.pop("two_runs")] == [1, 2, 3] + [None] * 27
    assert found == {name: [] for name in ("edges", "carriers", "main_nodes", "with_node")}  # these need links
