"""Runs the examples of the README and the manual, and checks their commands and links.

A page runs from top to bottom, on an empty database, in a folder that holds the demo graph as `edges.csv` and
`transactions.csv`. What happens to a fenced block depends on its language:

- `python` and `cypher` are run. A `text` block right after a `python` one is what that must print.
- `console` holds `$ tspmg …` commands, which are run, each followed by what it must print, if that is shown.
- `sh` is not run, but its `tspmg` commands must exist and have the flags that are given.

In printed text, `...` stands for anything. A page that names TSPMG_DATA is skipped without the real graphs. The
tutorial is handed the tests' server in place of a new one, which saves a start.
"""

import dataclasses
import doctest
import os
import re
import shlex
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import generate
import pytest
from markdown_it import MarkdownIt

import tspmg_neo4j as tspmg
from tspmg_neo4j import cli
from tspmg_neo4j.answers import Origin, ReadReport
from tspmg_neo4j.datasets import demo_graph
from tspmg_neo4j.jobs.worker import working

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def assert_printed(printed, shown, where):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, printed, flags), f"{where} printed:\n{printed}"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edges, transactions = demo_graph().to_frames()
    edges.to_csv("edges.csv", index=False)
    transactions.to_csv("transactions.csv", index=False)


@each_page
def test_examples(page, request, monkeypatch, folder, db, neo4j, neo4j_env, cypher, capsys):
    blocks = tokens(page)
    if any("TSPMG_DATA" in block.content for block in blocks if block.info in ("python", "console")):
        monkeypatch.chdir(request.config.invocation_params.dir)  # the variable may be relative to it
        monkeypatch.setenv("TSPMG_DATA", str(request.getfixturevalue("data")))
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
    if page.name == "README.md":  # which starts from the reader's own graph
        db.load(demo_graph(), label="Paper", relationship_type="CITES")
        cypher("MATCH (p:Paper) SET p.abstract = reduce(s = '', t IN p.transactions | s + replace(t, '|', ',') + '. ')")
    if page.name == "tutorial.md":
        server = SimpleNamespace(uri=neo4j.uri, auth=neo4j.auth, close=lambda: None)
        monkeypatch.setattr(tspmg, "local_server", lambda: server)
    names = {"__name__": "__main__"}
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        where = block.map and f"{page.name}:{block.map[0] + 1}"
        capsys.readouterr()
        if block.info == "python":
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), names)
            if following and following.info == "text":
                assert_printed(capsys.readouterr().out, following.content, where)
        elif block.info == "cypher":
            for statement in filter(str.strip, re.split(r";\s*$", block.content, flags=re.MULTILINE)):
                options = tspmg.WorkerOptions(allow_properties="abstract")
                with working(db, options) if "CALL tspmg." in statement else nullcontext():
                    cypher(statement)
        elif block.info == "console":
            for exchange in re.split(r"^\$ ", block.content.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                line, _, shown = exchange.partition("\n")
                program, *words = map(os.path.expandvars, shlex.split(line, comments=True))
                assert (program, cli.run(words)) == ("tspmg", 0), where
                assert_printed(capsys.readouterr().out, shown or "...", where)


@each_page
def test_commands_exist(page):
    scripts = "".join(block.content for block in tokens(page) if block.info in ("sh", "bash", "shell"))
    spans = [span.content for block in tokens(page) for span in block.children or () if span.type == "code_inline"]
    for line in [*scripts.replace("\\\n", "").splitlines(), *spans]:
        if mention := re.match(r"tspmg ([a-z]+)(.*)", line):
            flags = {flag for option in cli.tspmg.commands[mention[1]].params for flag in option.opts}
            assert set(re.findall(r"(?<= )--[a-z][\w-]*", mention[2].partition(" #")[0])) <= {*flags, "--help"}, line


@each_page
def test_links_lead_somewhere(page):
    for span in (span for block in tokens(page) for span in block.children or ()):
        link = span.attrs.get("href") or span.attrs.get("src")
        if link and "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), flags=re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], link


@each_page
def test_source_files_exist(page):
    for path in re.findall(r"`(\w[\w/]*/\w+\.(?:py|cypher))`", page.read_text(encoding="utf-8")):
        assert (ROOT / path).exists() or (ROOT / "tspmg_neo4j" / path).exists(), path


def test_the_reference_is_in_step_with_the_code():
    assert generate.PAGE.read_text(encoding="utf-8") == generate.regenerated(), "run: python docs/generate.py"
    assert generate.KEYWORDS.read_text(encoding="utf-8") == generate.keywords(), "run: python docs/generate.py"


@pytest.mark.parametrize("kind", [tspmg.Result, tspmg.Explanation, tspmg.Estimate, ReadReport, Origin])
def test_the_reference_has_every_field(kind):
    results = generate.PAGE.read_text(encoding="utf-8").partition("\n## Results")[2].partition("\n## ")[0]
    assert {field.name for field in dataclasses.fields(kind)} <= set(re.findall(r"`(\w+)`", results))


def test_the_reference_has_every_method_of_a_database():
    page = generate.PAGE.read_text(encoding="utf-8")
    assert [name for name in vars(tspmg.Database) if name[0] != "_" and f"| `{name}(" not in page] == ["close"]


@pytest.mark.slow
def test_a_misspelt_option_fails_mypy(tmp_path):
    calls = [
        "mine(graph, 1, min_frequncy=0.1)",
        "discover(graph, 1, weighting='path')",
        "mine(graph, 1).rows[0]['suport']",
    ]
    calls += [
        "Graph.from_files('a', 'b', seperator=';')",
        "mine(graph, 1, starts_with=['a'], min_lift=None).rows[0]['lift']",
    ]
    script = tmp_path / "script.py"
    script.write_text(
        "import tspmg_neo4j as tspmg\ngraph = tspmg.datasets.demo_graph()\n"
        + "".join(f"tspmg.{call}\n" for call in calls)
    )

    report = subprocess.run(
        [sys.executable, "-m", "mypy", "--follow-imports=silent", script], cwd=ROOT, capture_output=True, text=True
    )

    assert re.findall(r"script.py:(\d): error", report.stdout) == ["3", "4", "5", "6"], report.stdout


@pytest.mark.parametrize("name", [name for name in tspmg.__all__ if name != "datasets"])
def test_docstring_examples(name, request, folder):
    found = doctest.DocTestFinder().find(getattr(tspmg, name), name, globs={"tspmg": tspmg})
    for test in (test for test in found if test.examples):
        if any("db." in example.source for example in test.examples):
            test.globs["db"] = request.getfixturevalue("db")
        assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed
    assert getattr(tspmg, name).__doc__
