"""Reaching the server, and what is said when that fails."""

import socket
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.session.connection import Connection, QueryError, UnavailableError
from tspmg_neo4j.database.storing import runs


@pytest.fixture
def dead_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours.getsockname()[1]


def test_the_environment(neo4j_env):
    with tspmg.connect() as db:
        assert db.connection.read("RETURN $x AS x", x=1)[0]["x"] == 1
    with pytest.raises(tspmg.TspmgError, match="closed"):
        db.runs()


def test_auras_credentials_file_wins_over_the_environment(neo4j, tmp_path, monkeypatch):
    monkeypatch.setenv("NEO4J_DATABASE", "of-another-server")
    lines = [
        "# Wait 60 seconds before connecting using these details",
        f"NEO4J_URI={neo4j.uri.replace('bolt:', 'neo4j:')}",
        f"NEO4J_USERNAME={neo4j.auth[0]}",
        f"NEO4J_PASSWORD={neo4j.auth[1]}",
        "AURA_INSTANCENAME=Free instance",
    ]
    file = tmp_path / "Neo4j-credentials.txt"
    file.write_text("\r\n".join(lines), encoding="utf-8-sig")
    with tspmg.connect(env_file=file) as db:
        assert db.connection.read("RETURN 1")[0][0] == 1
    with pytest.raises(tspmg.TspmgError, match="Cannot read the credentials file"):
        tspmg.connect(env_file=tmp_path / "missing")


def test_faults_are_one_line_without_the_password(neo4j, dead_port, monkeypatch):
    monkeypatch.delenv("NEO4J_URI")
    secret = "not-the-" + "password"
    wrong = ("neo4j", secret)
    faults = [
        ({"uri": neo4j.uri, "auth": wrong}, "refused the user name or password"),
        ({"uri": neo4j.uri, "auth": neo4j.auth, "database": "nowhere"}, 'has no database "nowhere"'),
        ({"uri": f"bolt://127.0.0.1:{dead_port}", "auth": wrong}, "Cannot reach"),
        ({"uri": f"neo4j://127.0.0.1:{dead_port}", "auth": wrong}, "Cannot reach"),
        ({"uri": f"bolt://neo4j:{secret}@127.0.0.1:{dead_port}"}, "must not hold"),
        ({"uri": f"127.0.0.1:{dead_port}"}, "not a Neo4j URI"),
        ({"uri": neo4j.uri, "auth": secret}, "auth"),
        ({"uri": neo4j.uri}, "password"),
        ({}, "Set NEO4J_URI"),
    ]
    for arguments, message in faults:
        with pytest.raises(tspmg.TspmgError, match=message) as raised:
            tspmg.connect(**arguments)
        assert "\n" not in str(raised.value)
        assert secret not in "".join(traceback.format_exception(raised.value))


def test_a_server_that_has_gone_is_given_up(dead_port):
    from neo4j import GraphDatabase

    with GraphDatabase.driver(f"bolt://127.0.0.1:{dead_port}") as driver, pytest.raises(UnavailableError):
        Connection(driver).write("RETURN 1")


def test_a_callers_driver_stays_open_and_shares_its_bookmarks(db, driver):
    before = set(driver.execute_query_bookmark_manager.get_bookmarks())
    with tspmg.connect(driver) as theirs:
        theirs.connection.write("CREATE (:Paper)")
    assert set(driver.execute_query_bookmark_manager.get_bookmarks()) != before
    assert driver.execute_query("MATCH (p:Paper) RETURN count(p)").records[0][0] == 1


def test_a_read_cannot_write(db):
    with pytest.raises(QueryError) as raised:
        db.connection.read("CREATE (:Paper)")
    assert raised.value.code.endswith("AccessMode")


def test_a_terminated_query_is_not_sent_again(db, terminate):
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(db.connection.read, "UNWIND range(1, 1000000000) AS endless RETURN count(*)")
        terminate("endless")
        with pytest.raises(QueryError, match=r"administrator .* terminated"):
            reading.result(10)


def test_a_constraint_is_created_only_if_it_is_missing(db, driver, cypher):
    class NoSchemaRights(Connection):
        """Community has no roles, but it refuses a change of schema in a reading session."""

        def session(self, *, read_only):
            return super().session(read_only=True)

    limited = tspmg.Database(NoSchemaRights(driver))
    with pytest.raises(tspmg.TspmgError, match="administrator to run") as raised:
        limited.check_write("topics")
    cypher(str(raised.value).partition(": ")[2])
    runs.prepare(limited.connection)
    with pytest.raises(tspmg.TspmgError, match="read access mode"):
        limited.check_write("topics")


def test_tls_that_the_server_lacks_is_named(neo4j):
    with pytest.raises(tspmg.TspmgError, match="over TLS"):
        tspmg.connect(neo4j.uri.replace("bolt:", "neo4j+s:"), auth=neo4j.auth)


def test_a_result_that_has_failed_is_reported_by_its_cause(db):
    def read_twice(tx):
        result = tx.run("UNWIND [1, 0] AS n RETURN 1 / n")
        with pytest.raises(Exception, match="by zero"):
            list(result)
        list(result)

    with pytest.raises(tspmg.TspmgError, match=r"refused the query: .*by zero"):
        db.connection.transact(read_twice)
