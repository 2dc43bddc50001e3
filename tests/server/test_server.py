import os
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import psutil
import pytest
import trustme
from neo4j import GraphDatabase

from tspmg_neo4j import Monitor, TspmgError, cli, connect
from tspmg_neo4j.jobs.worker import Worker
from tspmg_neo4j.server import jars
from tspmg_neo4j.server.java import find_java
from tspmg_neo4j.server.process import DEFAULT_VERSION, local_server


def processes_in(folder):
    return [found for found in psutil.process_iter(["cmdline"]) if str(folder) in " ".join(found.info["cmdline"] or ())]


def with_tls(folder):
    """Return the settings for a certificate from an authority of our own, which is in `authority.pem`."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(folder / "public.crt")
    certificate.private_key_pem.write_to_path(folder / "private.key")
    policy = {"enabled": True, "base_directory": folder, "client_auth": "NONE"}
    return {"server.bolt.tls_level": "OPTIONAL"} | {f"dbms.ssl.policy.bolt.{key}": policy[key] for key in policy}


def test_a_folder_keeps_its_data_and_password_and_takes_settings(tmp_path, neo4j_version, monkeypatch):
    folder, password = tmp_path / "my database", '-a "b\\ #é@'
    with local_server(folder, password=password, version=neo4j_version) as server:
        with GraphDatabase.driver(server.uri, auth=("neo4j", password)) as driver:
            driver.execute_query("CREATE (:Kept)")
        with pytest.raises(TspmgError, match="Another server is running"):
            local_server(folder, version=neo4j_version)
        with pytest.raises(TspmgError, match=f"Port {server.port} is in use"):
            local_server(port=server.port, version=neo4j_version)
    assert not processes_in(folder)
    assert not [path for path in folder.rglob("*") if path.is_file() and password.encode() in path.read_bytes()]
    with pytest.raises(TspmgError, match="a password of your own"):
        local_server(folder, version=neo4j_version)
    with (
        local_server(folder, port=server.port, password=password, version=neo4j_version, settings=with_tls(tmp_path)),
        GraphDatabase.driver(server.uri, auth=server.auth) as driver,
    ):
        assert len(driver.execute_query("MATCH (n:Kept) RETURN n").records) == 1
        for scheme in ("bolt+s", "neo4j+s"):
            with pytest.raises(TspmgError, match=r"certificate of .* is not trusted: unable to get local issuer"):
                connect(server.uri.replace("bolt", scheme), auth=server.auth)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        connect(server.uri.replace("bolt", "neo4j+s"), auth=server.auth).close()


def test_it_is_private_and_ends_with_a_killed_parent(neo4j_version):
    script = f"""if True:
        import tspmg_neo4j as tspmg
        server = tspmg.local_server(version="{neo4j_version}")
        print(server.folder, server.port, server.auth[1], sep="\\n", flush=True)
        server.wait()"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as parent:
        try:
            folder, port, password = (parent.stdout.readline().strip() for _ in range(3))
            family = psutil.Process(parent.pid).children(recursive=True)
            sockets = [found for process in family for found in process.net_connections()]
            assert {(found.laddr.ip.removeprefix("::ffff:"), found.laddr.port) for found in sockets} == {
                ("127.0.0.1", int(port))
            }
            assert all(password not in str([process.cmdline(), process.environ()]) for process in family)
            assert stat.S_IMODE(Path(folder, "password").stat().st_mode) == 0o600
        finally:
            os.kill(parent.pid, signal.SIGKILL)
    deadline = time.monotonic() + 40
    while processes_in(folder) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not processes_in(folder)
    assert not Path(folder).exists()


def test_the_server_says_at_once_that_its_worker_has_died(monkeypatch, capsys, caplog, neo4j_version):
    def die(worker):
        raise TspmgError("The queue is out of reach.")

    monkeypatch.setattr(Worker, "run", die)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    status = cli.run(["server", "--worker", "--temporary", "--port=0", f"--neo4j-version={neo4j_version}"])
    assert status != 0  # and without a signal
    assert "The worker has stopped" in caplog.text
    assert "The queue is out of reach." in capsys.readouterr().err


def test_the_workers_procedures_need_a_real_write(neo4j_version):
    """Community has no readers. A database that is read-only also lets a procedure run, and refuses its writes."""
    with local_server(version=neo4j_version) as server, connect(server.uri, auth=server.auth) as db:
        calls = ["listen(-1, 0)", "ring()", "take('token')", "answer('token', [])"]
        for call in calls:
            db.connection.write(f"CALL tspmg.worker.{call}")
        with (server.folder / "conf" / "neo4j.conf").open("a") as settings:
            settings.write("server.databases.read_only=neo4j\n")
        server.restart()
        for call in calls:
            with pytest.raises(TspmgError, match=r"(?i)read.only"):
                db.connection.write(f"CALL tspmg.worker.{call}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"version": "4.4"}, 'no Neo4j "4.4". Choose 2026.08.1 or 5.26.30'),
        ({"password": "short"}, "at least 8"),
        ({"heap": "lots"}, "not a size"),
        ({"port": 70000}, "Port 70000"),
        ({"settings": {"dbms.usage_report.enabled": True}}, "stays silent"),
        ({"settings": {"dbms.connector.http.enabled": True}}, "stays silent"),
        ({"settings": {"db.x=1\nserver.http.enabled": True}}, "stays silent"),
        ({"settings": {"db.transaction.timeout": "1s\nserver.http.enabled=true"}}, "one line"),
        ({"settings": {"server.memory.heap.max_size": "1g"}}, "Give heap"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(TspmgError, match=message):
        local_server(**options)


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(TspmgError, match="holds other files"):
        local_server(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_missing_java_is_named(tmp_path, monkeypatch):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TspmgError, match="needs Java 17"):
        local_server()


@pytest.mark.parametrize(
    ("says", "fault"),
    [
        ('openjdk version "21.0.10-internal" 2026-01-20', None),
        ('Picked up JAVA_TOOL_OPTIONS: -Xss1m\nopenjdk version "26-ea" 2026-03-17', None),
        ('java version "1.8.0_402"', "needs Java 21 or later, but .* is 1.8.0_402"),
        ("Unable to locate a Java Runtime.", "does not run: Unable to locate"),
    ],
)
def test_any_build_of_java_is_recognised(tmp_path, monkeypatch, says, fault):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f"#!/bin/sh\necho '{says}' >&2")
    java.chmod(0o700)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(TspmgError, match=fault) if fault else nullcontext():
        assert find_java(21, "Neo4j 2026") == str(java)


def test_the_suite_notices_deprecated_cypher(db, deprecations):
    db.connection.read("CYPHER 5 MATCH (n) RETURN id(n)")
    assert deprecations
    deprecations.clear()


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """Three real jars, served from the real cache into an empty one. `served` lists the downloads."""
    pinned = sorted(jars.pinned_jars(DEFAULT_VERSION), key=lambda jar: jar.size)[:3]
    paths = jars.cached_jars(pinned, Monitor())
    contents = {jar.coordinates: path.read_bytes() for jar, path in zip(pinned, paths, strict=True)}
    served = []

    def download(coordinates, folder):
        served.append(coordinates)
        folder.mkdir(exist_ok=True)
        path = folder / coordinates.replace(":", "-")
        path.write_bytes(contents[coordinates])
        return path

    monkeypatch.setattr(jars, "download", download)
    monkeypatch.setattr(jars.platformdirs, "user_cache_path", lambda name: tmp_path)
    return pinned, contents, served


def test_jars_are_downloaded_once_and_again_if_damaged(repository):
    pinned, contents, served = repository
    with ThreadPoolExecutor(4) as pool:
        paths, *_ = pool.map(lambda _: jars.cached_jars(pinned, Monitor()), range(4))
    assert sorted(served) == sorted(contents)
    paths[1].write_bytes(paths[1].read_bytes()[:-1])
    assert [path.read_bytes() for path in jars.cached_jars(pinned, Monitor())] == list(contents.values())
    assert served[3:] == [pinned[1].coordinates]


def test_a_download_with_the_wrong_checksum_never_enters_the_cache(repository, tmp_path):
    pinned, contents, _ = repository
    contents[pinned[1].coordinates] += b"!"
    with pytest.raises(TspmgError, match="does not match its pinned checksum"):
        jars.cached_jars(pinned, Monitor())
    assert [path.name for path in tmp_path.rglob("*") if path.is_file() and path.name != "lock"] == [pinned[0].name]
