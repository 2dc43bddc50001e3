"""The commands on files. Those that need Neo4j are in test_database_commands.py."""

import csv
import io
import json
import re
import signal
import socket
import subprocess
import sys
from itertools import chain

import pytest
from shell import EDGES, FILES, TRANSACTIONS, Shell

import tspmg_neo4j as tspmg
from tspmg_neo4j import cli
from tspmg_neo4j.cli.flags import spell
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.rows.notation import parse_pattern


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)


@pytest.fixture
def graph(shell):
    return tspmg.Graph.from_files("edges.csv", "transactions.csv")


def as_json(value):
    return json.loads(json.dumps(value))


def test_mine_prints_a_table_json_or_csv(shell):
    mine = ["mine", *FILES, "--length", "1", "-k", "2"]
    assert shell(*mine).splitlines()[3].split() == ["1", "40.0%", "4", "1.33", "(jazz)", "→", "(pop)"]
    answer = shell.json(*mine)
    assert (answer["length"], answer["total"], answer["method"], answer["exact"]) == (1, 10, "exact", True)
    assert [(row["pattern"], row["support"]) for row in answer["patterns"]] == [
        ([["jazz"], ["pop"]], 4),
        ([["jazz"], ["rock"]], 4),
    ]
    rows = list(csv.DictReader(io.StringIO(shell(*mine, "--format", "csv"))))
    assert [(row["text"], row["support"]) for row in rows] == [("(jazz) → (pop)", "4"), ("(jazz) → (rock)", "4")]
    assert "self loops 1" in shell.told


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--exclude-items jazz --exclude-items rock", {"exclude_items": ["jazz", "rock"]}),
        ("--distinct-items --weighting paths", {"distinct_items": True, "weighting": "paths"}),
        ("--min-frequency 0.2 --closed", {"min_frequency": 0.2, "closed": True}),
        ("--method SAMPLE --samples 500 --random-seed 0", {"method": "sample", "samples": 500, "random_seed": 0}),
    ],
)
@pytest.mark.parametrize("question", ["mine", "discover"])
def test_flags_are_the_options_of_python(shell, graph, question, flags, options):
    expected = getattr(tspmg, question)(graph, 1, **options)
    answer = shell.json(question, *FILES, "--length", "1", *flags.split())
    assert [answer["patterns"], answer["options"]] == as_json([expected.rows, expected.options])


def test_each_default_of_discover_can_be_lifted(shell):
    lifted = ["--min-lift", "none", "--max-items", "none", "--no-distinct-items", "--no-fold-mirrors"]
    for flags, values in (([], [False, False, True, True]), (lifted, [True, True, False, False])):
        used = shell.json("discover", *FILES, "--length", "1", *flags)["options"]
        unset = [used.get(name) is None for name in ("min_lift", "max_items")]
        assert [*unset, used["distinct_items"], used["fold_mirrors"]] == values


def test_every_option_of_mine_is_in_its_help(shell):
    assert all(f"--{name.replace('_', '-')} " in shell("mine", "--help") for name in MineOptions.model_fields)


def test_help_opens_with_a_dozen_flags_and_lists_each_flag_once(shell):
    groups = [re.findall(r"^  (?:-k, )?(--[\w-]+)", part, re.M) for part in shell("discover", "-h").split("\n\n")]
    first, *others = filter(None, groups)

    assert len(first) == 12
    assert {"--node-labels", "--edges", "--length", "--report"} <= set(first)
    assert max(map(len, others)) <= 12
    flags = [spell(flag.name) for flag in cli.tspmg.commands["discover"].params]
    assert sorted(chain(first, *others)) == sorted(flags)


def test_options_of_files(shell, tmp_path):
    (tmp_path / "bare.csv").write_text("bob,ann\ncy,bob\ncy,ann\ndee,cy\n")
    bare = ["--edges", "bare.csv", "--edges-header", "target,source", *FILES[2:]]
    assert (
        shell.json("mine", *bare, "--length", "2")["patterns"]
        == shell.json("mine", *FILES, "--length", "2")["patterns"]
    )


def test_a_saved_graph_gives_the_answer_of_its_files(shell):
    assert "--graph 'my graph'" in shell("project", "my graph", *FILES)
    assert shell("mine", "--graph", "my graph", "--length", "2") == shell("mine", *FILES, "--length", "2")


def test_a_report_is_written_beside_the_table(shell, tmp_path):
    assert "([bold])" in shell("mine", *FILES, "--length", "1", "--report", "out.html")
    assert "<span>=1+1</span>" in (tmp_path / "out.html").read_text(encoding="utf-8")


def test_estimate(shell):
    estimate = ["mine", *FILES, "--length", "2", "--estimate"]
    assert [line.split() for line in shell(*estimate).splitlines()[:2]] == [["paths", "3"], ["sequences", "10"]]
    assert shell.json(*estimate)["method"] == "exact"


def test_compare(shell, graph, tmp_path):
    (tmp_path / "later.csv").write_text("source,target\nbob,cy\ncy,dee\n")
    expected = tspmg.compare(graph, tspmg.Graph.from_files("later.csv", "transactions.csv"), 1, 4)
    answer = shell.json("compare", *FILES, "--after-edges", "later.csv", "--length", "1", "-k", "4")
    assert answer["patterns"] == as_json(expected.rows)
    assert answer["patterns"][0]["difference"] == pytest.approx(-0.4)


def test_explain(shell, graph):
    assert shell.json("explain", "jazz -> pop", *FILES) == as_json(tspmg.explain(graph, ["jazz", "pop"]).to_dict())
    text = shell("explain", "(jazz) → (pop)", *FILES, "--top", "1", "--examples", "1")
    assert "Support 4, frequency 40.0%, on 2 paths." in text
    assert "100%         0  ann" in text
    assert text.count("Example") == 1


def test_support_takes_typed_and_saved_patterns(shell, tmp_path):
    (tmp_path / "old.json").write_text(shell("mine", *FILES, "--length", "1", "-k", "1", "--format", "json"), "utf-8")
    answer = shell.json("support", "(pop, jazz) -> rock", '[["rock"], ["=1+1"]]', "--from-file", "old.json", *FILES)
    supports = {row["text"]: row["support"] for row in answer["patterns"]}
    assert supports == {"(jazz, pop) → (rock)": 2, "(rock) → (=1+1)": 1, "(jazz) → (pop)": 4}


def test_count(shell):
    assert shell("count", *FILES, "--length", "1", "--above", "0.3") == "2\n"


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("(a, b) → (c)", [["a", "b"], ["c"]]),
        ("a,b->c d", [["a", "b"], ["c d"]]),
        ("(su(2)) -> so(3)", [["su(2)"], ["so(3)"]]),
        ("[bold] -> =1+1", [["[bold]"], ["=1+1"]]),
        ('[["a, b"], "->"]', [["a, b"], "->"]),
    ],
)
def test_how_a_pattern_is_typed(text, pattern):
    assert parse_pattern(text) == pattern


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("mine FILES --length 1 -k 0", "-k 0 is not allowed"),
        ("mine FILES --length two", "'two' is not a valid integer"),
        ("mine FILES", "--length"),
        ("mine FILES --lenght 1", "--length"),
        ("mine FILES --length 1 --maximal", "needs --min-frequency."),
        ("mine FILES --length 1 --min-frequency nan", "--min-frequency nan is not allowed"),
        ("mine FILES --length 1 --starts-with jaz", 'Did you mean "jazz"?'),
        ("mine FILES --length 1 --starts-with min_lift", '"min_lift"'),
        ("mine FILES --length 1 --starts-with \x1b[2J", "u001b[2J"),
        ("mine FILES --length 1 --password x", "No such option"),
        ("mine FILES --length 1 --estimate --write x", "--estimate finds no patterns"),
        ("mine FILES --length 1 --items-property tags", "--items-property does not go with --edges"),
        ("mine FILES --length 1 --node-labels Paper", "does not go with --node-labels"),
        ("mine --length 1", "Name a graph"),
        ("mine --length 1 --edges edges.csv", "--edges needs --transactions"),
        ("mine --length 1 --edges lost.csv --transactions transactions.csv", "lost.csv"),
        ("mine --length 1 --graph edges.csv", "is not a saved graph"),
        ("mine --length 1 --edges-query q --transactions-query q --parameter x", "NAME=VALUE"),
        ("compare FILES --length 1", "The two graphs are the same"),
        ("explain [[jazz FILES", "not valid JSON"),
        ("support FILES", "Name a pattern"),
        ("support FILES --from-file edges.csv", "is not a result"),
        ("server --temporary --folder x", "not both"),
        ("mien", "No such command"),
    ],
)
def test_bad_input_gets_one_line(shell, words, cause):
    assert cause in shell.refused(*words.replace("FILES", " ".join(FILES)).split())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--report lost/out.html", "Cannot write"),
        ("--report edges.csv", "must end in .html"),
        ("--write topics", "not a Neo4j URI"),
        ("--samples 5 --epsilon 0.1", "not both"),
    ],
)
def test_a_fault_is_found_before_the_graph_is_read(shell, monkeypatch, tmp_path, flags, cause):
    monkeypatch.setattr(tspmg.Graph, "from_files", lambda *_, **__: pytest.fail("the graph was read"))
    assert cause in shell.refused("mine", *FILES, "--length", "1", *flags.split())
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "edges.csv": EDGES,
        "transactions.csv": TRANSACTIONS,
    }


@pytest.mark.slow
def test_a_scheduler_gives_the_same_answer_or_one_line(shell, monkeypatch):
    from distributed import LocalCluster

    mine = ["mine", *FILES, "--length", "2"]
    settings = {"n_workers": 1, "processes": False, "dashboard_address": None, "protocol": "tcp", "host": "127.0.0.1"}
    with LocalCluster(**settings) as cluster:
        assert shell.json(*mine, "--scheduler", cluster.scheduler_address)["patterns"] == shell.json(*mine)["patterns"]
    monkeypatch.setattr(cli.questions, "CLUSTER_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "Cannot reach" in shell.refused(*mine, "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}")


def test_help_loads_no_heavy_library():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tspmg_neo4j", "--help"], capture_output=True, text=True, check=True
    )
    assert "discover" in ran.stdout
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "pyarrow", "scipy", "numba", "neo4j", "duckdb", "matplotlib", "jinja2"}


def test_ctrl_c_ends_a_native_call():
    """The call would take hours, and Python cannot raise inside it."""
    program = """
import hashlib, signal
from tspmg_neo4j.cli.interrupt import prompt_interrupt
signal.signal(signal.SIGINT, signal.default_int_handler)
with prompt_interrupt():
    print(flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1, 4096)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
