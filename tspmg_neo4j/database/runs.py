"""Write, read, list and delete stored runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from neo4j import Transaction

from tspmg_neo4j.database import run_format, schema
from tspmg_neo4j.database.connection import Connection
from tspmg_neo4j.database.queries import template
from tspmg_neo4j.errors import TspmgError, did_you_mean
from tspmg_neo4j.result import Result

if TYPE_CHECKING:
    import pandas as pd

PATTERNS_PER_QUERY = 5_000
READ_TRIES = 10
LISTING_COLUMNS = ("name", "written", "length", "method", "exact", "patterns", "format_version")


def check_name(name: str) -> None:
    if not isinstance(name, str) or not name.strip() or len(name.encode()) > schema.MAX_KEY_BYTES:
        raise TspmgError(f"A run's name must be text, not blank, and at most {schema.MAX_KEY_BYTES:,} bytes long.")


def prepare(connection: Connection) -> None:
    """Make run names unique. Neo4j allows no change of schema in the transaction that writes a run."""
    if schema.unique_keys(connection).get("TspmgRun") != "name":
        schema.make_unique(connection, "TspmgRun", "name")


def check_write(connection: Connection, name: str) -> None:
    def rehearse(tx: Transaction) -> None:
        _lock(tx, name)
        tx.rollback()

    check_name(name)
    connection.transact(rehearse)


def write(connection: Connection, result: Result, name: str) -> None:
    if not isinstance(result, Result):
        raise TspmgError(f"write takes a result and then a name, but its first argument is a {type(result).__name__}.")
    check_name(name)
    prepare(connection)
    connection.transact(lambda tx: write_run(tx, result, name))


def write_run(tx: Transaction, result: Result, name: str, guard: Callable[[bool], object] | None = None) -> None:
    """Write a run inside the caller's transaction, which must come after `prepare`.

    `guard` is told whether the run existed, once it is locked and before it is touched. It may raise to refuse.
    """
    check_name(name)
    existed = _lock(tx, name)
    if guard:
        guard(existed)
    if existed:
        tx.run(template("runs/empty"), name=name).consume()
    items = sorted({item for row in result.rows for itemset in row["pattern"] for item in itemset})
    [created] = tx.run(template("runs/describe"), name=name, properties=run_format.run_properties(result), items=items)
    ids = dict(created["items"])
    for start in range(0, len(result), PATTERNS_PER_QUERY):
        rows = [
            {
                "properties": run_format.pattern_properties(row, place),
                "items": [[position, ids[item]] for position, itemset in enumerate(row["pattern"]) for item in itemset],
            }
            for place, row in enumerate(result.rows[start : start + PATTERNS_PER_QUERY], start)
        ]
        tx.run(template("runs/add_patterns"), name=name, rows=rows).consume()


def read(connection: Connection, name: str) -> Result:
    # Readers take no locks and see no snapshot, so the patterns count only if the run is the same before and after.
    for _ in range(READ_TRIES):
        run = _header(connection, name)
        run_format.check_version(name, run.get("formatVersion"))
        patterns = [pattern for (pattern,) in connection.read(template("runs/patterns"), name=name)]
        if len(patterns) == run.get("patterns") and _header(connection, name) == run:
            try:
                return run_format.to_result(run, patterns)
            except (KeyError, TypeError, ValueError):
                continue
    raise TspmgError(f'The run "{name}" is not whole: its nodes were edited, or it is being rewritten without pause.')


def listing(connection: Connection) -> pd.DataFrame:
    import pandas as pd

    frame = pd.DataFrame(_list(connection), columns=LISTING_COLUMNS)
    return frame.assign(written=pd.to_datetime(frame["written"], format="ISO8601", utc=True))


def delete(connection: Connection, name: str) -> None:
    def remove(tx: Transaction) -> None:
        for step in ("runs/lock", "runs/empty", "runs/delete"):
            tx.run(template(step), name=name).consume()

    _header(connection, name)
    connection.transact(remove)


def _lock(tx: Transaction, name: str) -> bool:
    [(existed, version)] = tx.run(template("runs/lock"), name=name)
    if existed:
        run_format.check_version(name, version)
    return existed


def _list(connection: Connection) -> list[dict[str, object]]:
    return [run.data() for run in connection.read(template("runs/list"), version=run_format.FORMAT_VERSION)]


def _header(connection: Connection, name: str) -> run_format.Properties:
    check_name(name)
    for (run,) in connection.read(template("runs/header"), name=name):
        return run
    raise TspmgError(f'There is no run "{name}".{did_you_mean(name, [str(run["name"]) for run in _list(connection)])}')
