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


class Listener:
    """Keeps one query waiting in the plugin, which tells callers that a worker runs, be it idle or busy.

    `woken` is set whenever a call has come. On a server without the plugin it never is.
    """

    def __init__(self, connection: Connection) -> None:
        self.woken, self._connection = threading.Event(), connection
        self._try_now, self._ended, self._listening = threading.Event(), False, False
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
                rings, self._listening = -1, False
                is_absent = isinstance(error, QueryError) and error.code.endswith(("ProcedureNotFound", "Forbidden"))
                self._try_now.wait(NO_PLUGIN_SECONDS if is_absent else AWAY_SECONDS)
                self._try_now.clear()
            else:
                if now != rings:
                    self.woken.set()
                rings, self._listening = now, True


def take(connection: Connection, token: Any) -> Keys | None:
    """Return what a call asks, as the keys of a job, or `None` if its caller has gone."""
    for protocol, other, question, keys in connection.write(template("jobs/plugin/take"), token=str(token)):
        if protocol != PROTOCOL:
            cure = "Upgrade the worker." if protocol > PROTOCOL else "Run `tspmg plugin` again, and restart Neo4j."
            raise TspmgError(f"The plugin of release {other} does not work with a worker of {release()}. {cure}")
        if keys.get("question", question) != question:
            raise TspmgError(f"tspmg.{question} takes no other question.")
        if "name" in keys:
            raise TspmgError("A call has no name. To keep its result as a run, give write.")
        return keys | {"question": question}
    return None


def rows_of(result: Result) -> list[Keys]:
    """Return the rows as the procedures yield them. `details` has the further columns, and what all rows share."""
    about: dict[str, Any] = {"read_at": min(origin.read_at for origin in result.origins), "total": result.total}
    for name in ("reason", "positions", "periods", "samples"):
        about |= {name: value} if (value := getattr(result, name)) else {}
    about |= {} if result.exact else {"random_seed": result.random_seed}
    rows: Any = result.rows
    return [
        _for_cypher({name: row[name] for name in _COLUMNS} | {"itemsets": row["pattern"], "exact": result.exact})
        | {"details": _for_cypher(about | {name: row[name] for name in row if name not in (*_COLUMNS, "pattern")})}
        for row in rows
    ]


def _for_cypher(values: dict[str, Any]) -> Keys:
    """A count can outgrow Cypher's integers."""
    return {to_camel(key): float(one) if isinstance(one, int) and one >= 2**63 else one for key, one in values.items()}
