"""One real Neo4j for the whole session. The tests empty it freely, so they never see the user's own."""

import gc
import logging
import os
import secrets
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from neo4j import GraphDatabase

from tspmg_neo4j.database.database import connect
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.server.plugin import install
from tspmg_neo4j.server.process import DEFAULT_VERSION, local_server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile("new", settings.get_profile("seeded"), derandomize=False, print_blob=True)
settings.load_profile("seeded")

# A test with one of these needs a server, a browser or the real graphs, so `--quick` leaves it out.
SLOW_FIXTURES = {"neo4j_version", "chromium", "data"}

SMALL_MEMORY = {"dbms.memory.transaction.total.max": "250m"}  # as on a small Aura instance
LEAN_JAVA = "-XX:+UseSerialGC"
# The optimising compiler takes most of a young server's processor time. Only the session's lives to gain by it.
QUICK_JAVA = f"{LEAN_JAVA} -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"


def pytest_addoption(parser):
    parser.addoption("--neo4j", choices=["local", "docker"], default="local", help="where the test server runs")
    parser.addoption("--neo4j-version", default=DEFAULT_VERSION, help="the version of the test server")
    parser.addoption("--quick", action="store_true", help="leave out servers, browsers, real graphs and slow tests")
    parser.addoption("--no-skips", action="store_true", help="fail a test that lacks what it needs")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes several seconds, so --quick leaves it out")
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]
    # Subprocesses inherit this. It is no address, so a test that forgets the fixture reaches no default one either.
    os.environ["NEO4J_URI"] = "use-the-neo4j-env-fixture://"
    os.environ.setdefault("JAVA_TOOL_OPTIONS", QUICK_JAVA)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of many subprocesses compiles the package again


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """One process has all the tests of the server, which plans each query once and warms up once."""
    for item in items:
        if needs_the_server(item):
            item.add_marker(pytest.mark.xdist_group("neo4j"))
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[item for item in items if is_slow(item)])
        items[:] = [item for item in items if not is_slow(item)]


def needs_the_server(item):
    return "neo4j" in item.fixturenames or item.originalname == "test_docstring_examples"


def is_slow(item):
    return needs_the_server(item) or SLOW_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and item.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"--no-skips: {report.longrepr[2]}"
    return report


def pytest_collection_finish():
    """The property tests make millions of small objects, and a tenth of their time went to looking for cycles."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def _shared_kernels(tmp_path_factory, worker_id):
    """numba takes no lock, so two processes that save one kernel for different types could mix up their files.

    Any test may be a process's first, so the first run's compiling is done here, before a test lowers a limit.
    """
    if worker_id == "master":
        yield
        return
    from numba.core.caching import Cache

    from tspmg_neo4j.planning.warmup import compile_kernels

    with pytest.MonkeyPatch.context() as patch:
        lock = FileLock(tmp_path_factory.getbasetemp().parent / "kernels.lock")
        patch.setattr(Cache, "save_overload", lock(Cache.save_overload))
        compile_kernels(Monitor())
        yield


@pytest.fixture(scope="session")
def neo4j_version(pytestconfig):
    return pytestconfig.getoption("--neo4j-version")


@pytest.fixture(scope="session")
def neo4j(pytestconfig, neo4j_version, tmp_path_factory):
    """The server, with `uri` and `auth`."""
    if pytestconfig.getoption("--neo4j") == "local":
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("JAVA_TOOL_OPTIONS", LEAN_JAVA)
            server = local_server(version=neo4j_version, settings=SMALL_MEMORY)
        with server:
            yield server
        return
    from testcontainers.community.neo4j import Neo4jContainer

    auth = ("neo4j", secrets.token_hex(12))
    container = Neo4jContainer(f"neo4j:{neo4j_version}", username=auth[0], password=auth[1])
    container.with_env("NEO4J_dbms_usage__report_enabled", "false").with_env("NEO4J_client_allow__telemetry", "false")
    for name, value in SMALL_MEMORY.items():
        container.with_env(f"NEO4J_{name.replace('.', '_')}", value)
    if not neo4j_version.startswith("5."):
        container.with_env("NEO4J_dbms_fleet__manager_enabled", "false")
        container.with_env("NEO4J_server_fleet__discovery_enabled", "false")
    plugins = tmp_path_factory.mktemp("plugins")
    install(plugins, Monitor())
    plugins.chmod(0o755)
    container.with_volume_mapping(plugins, "/plugins")
    with container:
        yield SimpleNamespace(uri=container.get_connection_url(), auth=auth)


@pytest.fixture(scope="session")
def driver(neo4j):
    with GraphDatabase.driver(neo4j.uri, auth=neo4j.auth) as driver:
        yield driver


@pytest.fixture
def cypher(driver):
    """`cypher(query, **parameters)` runs a user's own query, past the package, and returns its rows as dicts."""
    return lambda query, **parameters: [row.data() for row in driver.execute_query(query, parameters).records]


@pytest.fixture
def terminate(cypher):
    """`terminate(word)` waits for a query with that word in it, and ends it as an administrator would."""

    def end(word):
        running = (
            "SHOW TRANSACTIONS YIELD transactionId AS id, currentQuery AS query WHERE query CONTAINS $word RETURN id"
        )
        deadline = time.monotonic() + 60
        while not (found := cypher(running, word=word)):
            assert time.monotonic() < deadline
        cypher("TERMINATE TRANSACTION $id", id=found[0]["id"])

    return end


@pytest.fixture
def db(neo4j, driver):
    """A `Database` with no nodes, constraints or property indexes."""
    for everything in ("()-[x]->()", "(x)"):  # relationships first, as detaching a hub is slow
        delete = f"MATCH {everything} CALL (x) {{ DETACH DELETE x }} IN TRANSACTIONS OF $rows ROWS"
        Batches(5000).fit(lambda rows, delete=delete: Connection(driver).auto_commit(delete, rows=rows))
    with driver.session(bookmark_manager=driver.execute_query_bookmark_manager) as session:
        for kind, which in (("CONSTRAINT", ""), ("INDEX", "WHERE type <> 'LOOKUP'")):
            for name in session.run(f"SHOW {kind} {which}").value("name"):
                session.run(f"DROP {kind} `{name.replace('`', '``')}`").consume()
    with connect(neo4j.uri, auth=neo4j.auth) as database:
        yield database


@pytest.fixture
def neo4j_env(neo4j, monkeypatch):
    """Point `connect()` and the command line, also in subprocesses, at the test server."""
    variables = {"NEO4J_URI": neo4j.uri, "NEO4J_USERNAME": neo4j.auth[0], "NEO4J_PASSWORD": neo4j.auth[1]}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return variables


@pytest.fixture(scope="session")
def data():
    """The folder of the real graphs."""
    if not os.environ.get("TSPMG_DATA"):
        pytest.skip("needs the real graphs: set TSPMG_DATA to their folder")
    return Path(os.environ["TSPMG_DATA"]).resolve(strict=True)


@pytest.fixture(scope="session")
def chromium():
    """The path of the browser."""
    return shutil.which("chromium") or pytest.skip("needs chromium on the PATH")


@pytest.fixture(autouse=True)
def deprecations():
    """Fail a test during which Neo4j calls a query deprecated."""
    notices = []
    handler = logging.Handler()
    handler.addFilter(lambda record: "DEPRECATION" in record.getMessage())
    handler.emit = lambda record: notices.append(record.getMessage())
    logger = logging.getLogger("neo4j.notifications")
    logger.addHandler(handler)
    yield notices
    logger.removeHandler(handler)
    assert not notices, notices[0]
