"""The worker's side of the plugin: being woken by a call, reading it, and giving it its rows."""

import threading
from contextlib import suppress
from typing import Any, Self

from pydantic.alias_generators import to_camel

from tspmg_neo4j.database.session.connection import Connection, QueryError
from tspmg_neo4j.database.session.queries import template
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.jobs.request import Keys
from tspmg_neo4j.result import Result
from tspmg_neo4j.server.plugin import PROTOCOL, release

LISTEN_SECONDS = 10
AWAY_SECONDS = 0.5  # between tries, while the server does not answer
NO_PLUGIN_SECONDS = 60

_COLUMNS = ("rank", "text", "support", "frequency", "lift")
_SHARED_DETAILS = ("reason", "positions", "periods", "period_sequences", "samples")  # where they apply


class Listener:
    """Keeps one query waiting in the plugin, which tells callers that a worker runs, be it idle or busy.

    `woken` is set whenever a call has come. On a server without the plugin it never is.
    """

    def __init__(self, connection: Connection) -> None:
        self.woken = threading.Event()
        self._connection = connection
        self._try_now = threading.Event()
        self._ended = False
        self._listening = False
        self._thread = threading.Thread(target=self._listen, name="tspmg-listener", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended = True
        self.try_now()
        if self._listening:
            with suppress(TspmgError):
                self._connection.write(template("jobs/plugin/ring"))
        self._thread.join(LISTEN_SECONDS)

    def try_now(self) -> None:
        """Look for the plugin again, as there is a sign of one."""
        self._try_now.set()

    def _listen(self) -> None:
        rings = -1
        while not self._ended:
            try:
                with self._connection.session(read_only=False) as session:
                    query = template("jobs/plugin/listen")
                    [(now,)] = session.run(query, heard=rings, milliseconds=1000 * LISTEN_SECONDS)
            except TspmgError as error:
                rings = -1
                self._listening = False
                is_absent = isinstance(error, QueryError) and error.code.endswith(("ProcedureNotFound", "Forbidden"))
                self._try_now.wait(NO_PLUGIN_SECONDS if is_absent else AWAY_SECONDS)
                self._try_now.clear()
            else:
                if now != rings:
                    self.woken.set()
                rings = now
                self._listening = True


def take(connection: Connection, token: Any) -> Keys | None:
    """Return what a call asks, as the keys of a job, or `None` if its caller has gone."""
    calls = connection.write(template("jobs/plugin/take"), token=str(token))
    if not calls:
        return None
    [(protocol, other, question, keys)] = calls
    if protocol != PROTOCOL:
        cure = "Upgrade the worker." if protocol > PROTOCOL else "Run `tspmg plugin` again, and restart Neo4j."
        raise TspmgError(f"The plugin of release {other} does not work with a worker of {release()}. {cure}")
    if keys.get("question", question) != question:
        raise TspmgError(f"tspmg.{question} takes no other question.")
    if "name" in keys:
        raise TspmgError("A call has no name. To keep its result as a run, give write.")
    if keys.get("every") is not None:
        raise TspmgError("A call is answered once. To keep an answer current, give every to a TspmgJob node.")
    return keys | {"question": question}


def rows_of(result: Result, reason_if_empty: bool) -> list[Keys]:
    """Return the rows as the procedures yield them. `details` has the further columns, and what all rows share."""
    shared: dict[str, Any] = {"read_at": min(origin.read_at for origin in result.origins), "total": result.total}
    shared |= {name: getattr(result, name) for name in _SHARED_DETAILS if getattr(result, name)}
    if not result.exact:
        shared["random_seed"] = result.random_seed
    rows: Any = result.rows
    if reason_if_empty and not rows:
        rows = [{}]
    return [_yielded(row, result.exact, shared) for row in rows]


def _yielded(row: dict[str, Any], exact: bool, shared: dict[str, Any]) -> Keys:
    """A theme has neither itemsets nor a support."""
    columns = {name: row.get(name) for name in _COLUMNS}
    further = {name: value for name, value in row.items() if name not in (*_COLUMNS, "pattern")}
    details = _for_cypher(shared | further)
    return _for_cypher(columns) | {"itemsets": row.get("pattern"), "exact": exact, "details": details}


def _for_cypher(values: dict[str, Any]) -> Keys:
    """A count can outgrow Cypher's integers."""
    return {to_camel(key): float(one) if isinstance(one, int) and one >= 2**63 else one for key, one in values.items()}
