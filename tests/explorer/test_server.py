"""Starting the explorer, whom it answers, and what it makes of a bad address."""

import json
import signal
import subprocess
import sys
import threading
import webbrowser
from contextlib import closing
from html import unescape
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import psutil
import pytest
from shell import FILES, Shell

import tspmg_neo4j as tspmg
from tspmg_neo4j.explorer.memo import Memo


def get(url, **headers):
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=120)) as connection:
        connection.request("GET", f"{parts.path}?{parts.query}", headers=headers)
        response = connection.getresponse()
        return response.status, unescape(response.read().decode()), response.headers


def once_read(explorer):
    """Wait as the page does, which asks for no panel before the graph is read."""
    while "Reading the graph" in get(explorer.url)[1]:
        pass
    return explorer


@pytest.fixture(scope="module")
def explorer(explorer):
    return once_read(explorer)


def test_only_the_whole_address_on_this_machine_is_answered(explorer):
    parts = urlsplit(explorer.url)
    status, _, headers = get(explorer.url)
    assert (status, headers["Referrer-Policy"]) == (200, "no-referrer")
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    for path in ("/", "/explorer.js", "/panel-map", parts.path[:-2] + "/", parts.path[:-1] + "x/", "/%C3%A9/"):
        assert get(f"http://{parts.netloc}{path}")[0] == 403, path
    assert get(explorer.url, Host=f"elsewhere.test:{parts.port}")[0] == 403
    assert get(explorer.url, Host=f"localhost:{parts.port}")[0] == 200
    listening = [one.laddr for one in psutil.Process().net_connections() if one.status == "LISTEN"]
    assert [ip for ip, port in listening if port == parts.port] == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("path", "query", "words"),
    [
        ("", {"cypher": "RETURN 1"}, '"cypher" of this address is not valid'),
        ("", {"screen": "pattern", "pattern": "[["}, '"pattern" of this address'),
        ("", {"screen": "pattern", "pattern": json.dumps([["a"]] * 500)}, '"pattern" of this address'),
        ("", {"screen": "pattern", "pattern": "[[]]"}, "names no pattern"),
        ("", {"screen": "pattern", "pattern": '[["joinz"]]'}, 'Did you mean "joins"?'),
        ("", {"view": "0"}, "not suggested"),
        ("panel-map", {"since": "2020-01-01", "until": "2019-01-01"}, "must come before"),
        ("panel-after", {}, "names no pattern"),
        ("panel-after", {"pattern": '[["joins"], [], ["indexing"]]', "since": "x"}, '"since"'),
        ("panel-frame", {}, "no panel"),
        ("csv-summary", {"pattern": '[["joins"]]'}, "has rows"),
    ],
)
def test_a_bad_address_gets_a_sentence(explorer, path, query, words):
    status, text, _ = get(f"{explorer.url}{path}?{urlencode(query)}")
    assert status == 422
    assert words in text


@pytest.mark.parametrize("panel", ["map", "findings", "changes", "summary", "before", "after", "history", "evidence"])
def test_a_span_with_nothing_in_it_is_no_fault(explorer, panel):
    query = urlencode({"since": "2040-01-01", "pattern": '[["joins"]]', "show": "*"})
    assert get(f"{explorer.url}panel-{panel}?{query}")[0] == 200


def test_an_estimate_says_that_it_is_one(library, monkeypatch):
    complete = tspmg.complete
    monkeypatch.setattr(
        tspmg, "complete", lambda *given, **more: complete(*given, **more, method="sample", samples=20_000)
    )
    with tspmg.explore(library, browser=False) as explorer:
        once_read(explorer)
        text = get(f"{explorer.url}panel-after?{urlencode({'pattern': json.dumps([['joins']])})}")[1]
    assert "Every figure is an estimate" in text
    assert text.count('class="figure">≈') == text.count('class="figure">') > 0


def test_a_start_that_cannot_work_is_refused(explorer, library):
    for graph, options, words in [
        ("papers.csv", {}, "Expected a Graph"),
        (library, {"vertex_property": "title"}, "needs a view"),
        (library, {"link": "file:///{}"}, "must start with http"),
        (library, {"link": "https://doi.org/{doi}"}, "needs a view"),
        (library, {"port": urlsplit(explorer.url).port}, "Cannot listen on port="),
    ]:
        with pytest.raises(tspmg.TspmgError, match=words):
            tspmg.explore(graph, browser=False, **options)


def test_it_opens_a_browser_or_shows_in_a_notebook(library, monkeypatch, capsys):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with tspmg.explore(library) as first:
        assert first.url in capsys.readouterr().out
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    with tspmg.explore(library) as second:
        assert f'<iframe src="{second.url}"' in second._repr_html_()
    assert opened == [first.url]
    assert urlsplit(first.url).path != urlsplit(second.url).path
    with pytest.raises(ConnectionRefusedError):
        get(second.url)


@pytest.mark.slow
def test_the_demo_serves_until_ctrl_c():
    # A process that was started in the background inherits a Ctrl-C that is ignored.
    start = "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    start += "runpy.run_module('tspmg_neo4j', run_name='__main__')"
    command = [sys.executable, "-c", start, "explore", "--demo", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            while "Reading the graph" in (text := get(url)[1]):
                pass
            assert "6,000 papers" in text
            assert "graph = tspmg.datasets.demo_library()" in get(url + "code-map")[1]
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert "Traceback" not in process.stderr.read()


def test_flags_that_do_not_fit_are_refused(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell = Shell(capsys)
    assert "name no other" in shell.refused("explore", "--demo", *FILES)
    assert "--since is for a graph" in shell.refused("explore", "--since", "2020")
    assert "needs --transactions" in shell.refused("explore", "--edges", "edges.csv")


def test_an_answer_is_worked_out_once_and_only_the_latest_are_kept():
    memo = Memo(most=2)
    started = threading.Event()
    release = threading.Event()

    def slow():
        started.set()
        release.wait()
        return "first"

    thread = threading.Thread(target=memo.get, args=("a", slow, tspmg.Monitor()))
    thread.start()
    started.wait()
    impatient = tspmg.Monitor()
    impatient.cancel()
    with pytest.raises(tspmg.CancelledError):
        memo.get("a", pytest.fail, impatient)
    release.set()
    assert memo.get("a", pytest.fail, tspmg.Monitor()) == "first"
    for key in "bc":
        memo.get(key, str, tspmg.Monitor())
    assert memo.get("a", lambda: "again", tspmg.Monitor()) == "again"
