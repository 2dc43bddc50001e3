"""The one seam to the Neo4j driver."""

import os
import random
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Self, TypeVar

import neo4j
from dotenv import dotenv_values
from neo4j import Record, Transaction, exceptions

from tspmg_neo4j.errors import TooLargeError, TspmgError

T = TypeVar("T")

CONNECT_SECONDS = 10.0
RETRY_SECONDS = 30.0  # for deadlocks, elections and memory that another client holds
UNREACHABLE_RETRY_SECONDS = 1.0

FORBIDDEN = "Neo.ClientError.Security.Forbidden"
TERMINATED = "Neo.ClientError.Transaction.Terminated"

_IGNORED: Any = ["GENERIC", "HINT", "PERFORMANCE"]
_OUT_OF_MEMORY = ("OutOfMemoryError", "TransactionMemoryLimit")
_DELETED_MEANWHILE = "Neo.ClientError.Statement.EntityNotFound"
_waits_for_memory = ContextVar("waits_for_memory", default=True)


class UnavailableError(TspmgError):
    """The server cannot be reached, or cannot serve the database just now. A later try may succeed."""


class ServerMemoryError(TooLargeError):
    """The server lacks the memory for a query. If `shared`, the limit is one for all clients, so this may pass."""

    shared = False


class QueryError(TspmgError):
    """The server refused a query. `code` is its status code, such as `Neo.ClientError.Security.Forbidden`."""

    code = ""


@contextmanager
def no_waiting_for_memory() -> Iterator[None]:
    """Make this thread's queries raise `ServerMemoryError` at once, for a caller that has a way that needs less."""
    token = _waits_for_memory.set(False)
    try:
        yield
    finally:
        _waits_for_memory.reset(token)


class Connection:
    """Runs queries on one database, from any thread. Each sees the writes before it, on a cluster too."""

    def __init__(self, driver: neo4j.Driver, database: str | None = None, uri: str | None = None) -> None:
        """With a `uri` the driver is our own, and is closed with the connection."""
        self.driver = driver
        self.database = database
        self.uri = uri
        self._closed = False

    @classmethod
    def open(
        cls,
        uri: str | neo4j.Driver | None,
        auth: Any,
        username: str | None,
        database: str | None,
        env_file: str | os.PathLike[str] | None,
    ) -> Self:
        """Connect as `tspmg.connect` describes, and make sure that the database answers."""
        if isinstance(uri, neo4j.Driver):
            connection = cls(uri, database)
        else:
            settings: Mapping[str, str | None] = os.environ
            if env_file:
                settings = _read_env_file(env_file)
            elif uri and auth:
                settings = {}
            uri = uri or settings.get("NEO4J_URI")
            password = settings.get("NEO4J_PASSWORD")
            if auth is None and password:
                auth = (username or settings.get("NEO4J_USERNAME") or "neo4j", password)
            connection = cls(_driver(uri, auth), database or settings.get("NEO4J_DATABASE") or None, uri)
        try:
            with connection.session(read_only=True) as session:
                session.run("RETURN 1").consume()
        except BaseException:
            connection.close()
            raise
        return connection

    def close(self) -> None:
        self._closed = True
        if self.uri:
            self.driver.close()

    def read(self, query: str, /, **parameters: Any) -> list[Record]:
        """Run a query in a transaction that is routed as a read, and in which the server refuses writes."""
        return self.transact(lambda tx: list(tx.run(query, parameters)), read_only=True)

    def write(self, query: str, /, **parameters: Any) -> list[Record]:
        """Run a query in a transaction of its own. It may be run again, so it must be safe to repeat."""
        return self.transact(lambda tx: list(tx.run(query, parameters)))

    def auto_commit(self, query: str, /, **parameters: Any) -> list[Record]:
        """Run a query that commits its own batches, with `CALL … IN TRANSACTIONS`. It must be safe to repeat."""
        return self._retry(lambda session: list(session.run(query, parameters)), read_only=False)

    def transact(self, work: Callable[[Transaction], T], *, read_only: bool = False, timeout: float | None = None) -> T:
        """Call `work` in one transaction, which is committed if it returns and rolled back if it raises.

        After a passing fault `work` is called again, so it must keep no state outside the transaction. After
        `timeout` seconds the server ends it, so that a frozen client holds no lock for long.
        """

        def attempt(session: neo4j.Session) -> T:
            with session.begin_transaction(timeout=timeout) as tx:
                return work(tx)

        return self._retry(attempt, read_only)

    @contextmanager
    def session(self, *, read_only: bool, unknown_names: bool = False) -> Iterator[neo4j.Session]:
        """Open a session whose faults are raised as `TspmgError`. Nothing in it is retried.

        The driver logs each notification, so only deprecations are asked for, and `unknown_names` if wanted.
        """
        if self._closed:
            raise TspmgError("The connection to Neo4j is closed. Use a view inside the `with` block that opened it.")
        try:
            with self.driver.session(
                database=self.database,
                default_access_mode=neo4j.READ_ACCESS if read_only else neo4j.WRITE_ACCESS,
                bookmark_manager=self.driver.execute_query_bookmark_manager,
                notifications_min_severity="WARNING",
                notifications_disabled_classifications=_IGNORED if unknown_names else [*_IGNORED, "UNRECOGNIZED"],
            ) as session:
                yield session
        except (exceptions.Neo4jError, exceptions.DriverError) as fault:
            # Rolling back after the server's refusal can raise this, which hides whether another try may succeed.
            real: Any = fault
            if isinstance(fault, exceptions.ResultFailedError) and fault.__cause__:
                real = fault.__cause__
            raise self._explain(real) from real

    def _retry(self, attempt: Callable[[neo4j.Session], T], read_only: bool) -> T:
        # The driver's own retries wait half a minute for a server that is down, and log each try.
        first_fault = None
        pause = 0.02
        while True:
            try:
                with self.session(read_only=read_only) as session:
                    return attempt(session)
            except TspmgError as error:
                first_fault = first_fault or time.monotonic()
                if time.monotonic() + pause - first_fault > _patience(error):
                    raise
            time.sleep(pause * random.SystemRandom().uniform(0.5, 1))
            pause = min(2 * pause, 2.0)

    def _explain(self, fault: exceptions.Neo4jError | exceptions.DriverError) -> TspmgError:
        server = f"Neo4j at {self.uri}" if self.uri else "Neo4j"
        if isinstance(fault, exceptions.DriverError):
            return _driver_error(fault, server)
        return _server_error(fault, server, self.database)


def _driver_error(fault: exceptions.DriverError, server: str) -> TspmgError:
    underlying = list(causes(fault))
    root = _first_line(underlying[-1])
    distrust = [one for one in underlying if isinstance(one, ssl.SSLCertVerificationError)]
    if distrust:
        return TspmgError(
            f"The certificate of {server} is not trusted: {distrust[0].verify_message.rstrip('.')}. If your own"
            " authority signed it, set SSL_CERT_FILE to that authority's certificate. The scheme neo4j+ssc://"
            " encrypts without checking."
        )
    if any(isinstance(one, ssl.SSLError) for one in underlying):  # also what a dropped connection can raise
        return UnavailableError(f"Cannot talk to {server} over TLS. If it has none, leave +s out of the URI. ({root})")
    if fault.is_retryable() or isinstance(fault, exceptions.IncompleteCommit | exceptions.ConnectionPoolError):
        return UnavailableError(f"Cannot reach {server}. Is it running? ({root})")
    return TspmgError(f"The Neo4j driver failed: {_first_line(fault)}")


def _server_error(fault: exceptions.Neo4jError, server: str, database: str | None) -> TspmgError:
    code = fault.code or ""
    message = _first_line(fault.message)
    if code.endswith(_OUT_OF_MEMORY):
        shortage = ServerMemoryError(f"{server} ran out of memory: {message}")
        shortage.shared = fault.is_retryable()
        return shortage
    if fault.is_retryable():
        return UnavailableError(f"{server} cannot serve the query just now: {message}")
    if code.endswith("Security.Unauthorized"):
        error = QueryError(f"{server} refused the user name or password. Check NEO4J_USERNAME and NEO4J_PASSWORD.")
    elif code.endswith("DatabaseNotFound"):
        error = QueryError(f'{server} has no database "{database}". Check NEO4J_DATABASE.')
    elif code == TERMINATED:
        error = QueryError(f"An administrator of {server} terminated the query.")
    elif code == FORBIDDEN:
        error = QueryError(f"This user lacks a right, which an administrator of {server} must grant: {message}")
    else:
        error = QueryError(f"Neo4j refused the query: {message}")
    error.code = code
    return error


def _patience(error: TspmgError) -> float:
    """Return for how many seconds it is worth trying again after `error`."""
    if isinstance(error, ServerMemoryError):
        return RETRY_SECONDS if error.shared and _waits_for_memory.get() else 0
    if isinstance(error, UnavailableError):
        passing = isinstance(error.__cause__, exceptions.Neo4jError | exceptions.SessionExpired)
        leaderless = isinstance(error.__cause__, exceptions.WriteServiceUnavailable | exceptions.ReadServiceUnavailable)
        return RETRY_SECONDS if passing or leaderless else UNREACHABLE_RETRY_SECONDS
    if isinstance(error, QueryError) and error.code == _DELETED_MEANWHILE:
        return RETRY_SECONDS
    return 0


def causes(fault: BaseException | None) -> Iterator[BaseException]:
    """Yield a fault and all that led to it. With routing, the driver groups the faults of the servers that it tried."""
    while fault:
        yield fault
        fault = fault.exceptions[0] if isinstance(fault, ExceptionGroup) else fault.__cause__


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0]


def _read_env_file(path: str | os.PathLike[str]) -> Mapping[str, str | None]:
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as stream:
            settings = dotenv_values(stream=stream, interpolate=False)  # a password may hold ${…}
    except OSError as fault:
        raise TspmgError(f"Cannot read the credentials file {path}: {fault.strerror}.") from None
    except UnicodeError:
        raise TspmgError(f"The credentials file {path} is not UTF-8 text.") from None
    return settings


def _driver(uri: str | None, auth: Any) -> neo4j.Driver:
    if not uri:
        raise TspmgError("No Neo4j address is known. Set NEO4J_URI, or give a URI or a credentials file that has it.")
    if not isinstance(uri, str):
        raise TspmgError(f"Give a URI or a synchronous neo4j.Driver, not a {type(uri).__name__}.")
    if "@" in uri:
        raise TspmgError("The Neo4j URI must not hold a user or password. Use NEO4J_USERNAME and NEO4J_PASSWORD.")
    if not (auth is None or hasattr(auth, "__dict__") or (isinstance(auth, tuple) and len(auth) in (2, 3))):
        raise TspmgError("auth must be a tuple (user, password), or a neo4j.Auth.")  # the driver would quote it
    try:
        return neo4j.GraphDatabase.driver(
            uri,
            auth=auth,
            connection_timeout=CONNECT_SECONDS / 2,
            connection_acquisition_timeout=CONNECT_SECONDS,
            telemetry_disabled=True,
        )
    except (exceptions.ConfigurationError, ValueError) as fault:
        raise TspmgError(f'"{uri}" is not a Neo4j URI such as neo4j://localhost:7687 or neo4j+s://host.') from fault
